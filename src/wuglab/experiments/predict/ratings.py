"""Responses to whole sentences, against each model's measures of acceptability."""

import math
import shlex
from collections.abc import Iterator, Mapping

import altair as alt
import numpy as np
import pandas as pd

from wuglab import charts
from wuglab.corpora.frequencies import load_frequencies
from wuglab.experiments.predict.responses import Responses
from wuglab.measures.acceptability import acceptability
from wuglab.runs.plan import Tables
from wuglab.sentences.counterbalancing import FILLER
from wuglab.sentences.scripts import is_unspaced
from wuglab.stats.correlations import correlations
from wuglab.stats.results import Results
from wuglab.stats.wording import rounded

CAPTIONS = {
    "correlations": "The correlation of each measure with the sentences' mean responses: "
    "Pearson's r with its 95% interval, and Spearman's rho.",
    "sentences": "",
}
_NAMES = {
    "lp": "log probability",
    "mean_lp": "mean log probability",
    "pen_lp": "length-penalised log probability",
    "norm_lp": "normalised log probability",
    "slor": "SLOR",
}
_NUMBERS = ["n", "estimate", "low", "high", "p"]
_MOST_PANELS = 4
_TABLES = ("correlations", "pairs", "sentences")
_PAIR = ["of_model", "measure", "against_model", "against_measure"]


def has_ratings(people: Responses) -> bool:
    """Whether the responses are to whole sentences, whose words can be counted."""
    reading = people.reading
    return reading.whole_sentences and not any(map(is_unspaced, reading.words))


def rating_tables(people: Responses, scores: pd.DataFrame, compared: Tables) -> Tables:
    if scores.empty or not has_ratings(people):
        return dict.fromkeys(_TABLES, pd.DataFrame())
    measures, rows = _measures(people, scores), compared["observations"]
    found: dict[str, list[pd.DataFrame]] = {name: [] for name in _TABLES}
    for response, formula in people.formulas.items():
        name = formula.response.columns()[0]
        used = rows.assign(part=people.reading.read)[rows[f"used_{response}"]]
        means = used.groupby("part").agg(unit=("unit", "first"), mean=(name, "mean"))
        wide = measures.unstack("model").reindex(means.index).dropna().swaplevel(axis=1)
        means = means.loc[wide.index]
        alone, pairs = correlations(wide, means["mean"].to_numpy(), means["unit"].to_numpy())
        table = _labelled(alone, ["model", "measure"]).rename(columns={"estimate": "r"})
        table["rho"] = wide.corrwith(means["mean"], method="spearman").to_numpy()
        flat = {(*first, *second): result for (first, second), result in pairs.items()}
        sentences = measures.reset_index("model").join(means["mean"], how="inner")
        sentences.insert(1, "sentence", np.array(people.reading.words)[sentences.index])
        tables = (
            table.sort_values("r", ascending=False),
            _labelled(flat, _PAIR),
            sentences,
        )
        for kind, each in zip(_TABLES, tables, strict=True):
            each.insert(0, "response", name)
            found[kind].append(each)
    return {name: pd.concat(parts, ignore_index=True) for name, parts in found.items()}


def correlation_results(correlations: pd.DataFrame) -> Results:
    return Results(correlations, estimate="r") if len(correlations) else Results()


def pair_results(rating_tables: Tables) -> Results:
    """They name no model, so that those of all the models are corrected together."""
    return Results(rating_tables["pairs"])


def correlation_differences(pair_results: Results) -> pd.DataFrame | None:
    table = pair_results.table("response", *_PAIR, *_NUMBERS, "p_adjusted")
    return table.rename(columns={"of_model": "model"}) if pair_results else None


def rating_answer(
    correlation_results: Results,
    pair_results: Results,
    labels: Mapping[str, str],
    people: Responses,
) -> Iterator[str]:
    for response, results in correlation_results.by("response").items():
        best = next(iter(results))
        reliable = pair_results.where(response=response, significant=True)
        beaten = len(reliable.where(of_model=best.model, measure=best["measure"]))
        beaten += len(reliable.where(against_model=best.model, against_measure=best["measure"]))
        model = labels.get(best.model, best.model)
        others = len(results) - 1
        lead = f"reliably higher than {'all' if beaten == others else beaten}"
        fillers = ", fillers included" if _filler_columns(people) else ""
        yield (
            f"Over {best.n:,} sentences{fillers}, the measure that correlates most positively with "
            f"{response} is the {_NAMES[best['measure']]} under {model}, "
            f"with r = {best.describe_value()}. Its correlation is "
            f"{lead if beaten else 'not shown to be higher than any'} of the {others} others."
        )


def rating_notes(correlation_results: Results, people: Responses) -> Iterator[str]:
    for column in _filler_columns(people)[:1] if correlation_results else ():
        where = shlex.quote(f"{column}!={FILLER}")
        yield f"The results include the fillers. To leave them out, add --where {where}."


def _filler_columns(people: Responses) -> list[str]:
    table = people.reading.table
    return [name for name in table.frame if FILLER in table.texts(name)]


def rating_results(correlation_results: Results) -> Iterator[str]:
    for results in correlation_results.by("response").values():
        for best, *_ in results.by("model").values():
            yield (
                f"For {best.model}, the measure that correlated most positively with "
                f"{best['response']} was the {_NAMES[best['measure']]}, r = {best.describe_apa()}."
            )


def rating_methods(rating_tables: Tables, people: Responses) -> Iterator[str]:
    if len(rating_tables["correlations"]):
        yield (
            "Each sentence's mean response was correlated with its log probability and with the "
            "four acceptability measures of Lau et al. (2020). Length was counted in words, and "
            f"unigram probabilities came from {people.settings.frequencies}. Standard errors came "
            f"from leaving out each of the {people.reading.unit_name} in turn, and the differences "
            "between correlations were corrected by Holm's method."
        )


def scatter(rating_tables: Tables, labels: Mapping[str, str]) -> alt.TopLevelMixin | None:
    """Each sentence's mean response against the measure that correlates most positively with it
    under each model, with the least-squares line. At most four panels are drawn."""
    if (table := rating_tables["correlations"]).empty:
        return None
    panels, sentences = [], rating_tables["sentences"].groupby(["response", "model"])
    for best in table.drop_duplicates(["response", "model"]).head(_MOST_PANELS).to_dict("records"):
        rows = sentences.get_group((best["response"], best["model"]))
        base = alt.Chart(rows[["sentence", best["measure"], "mean"]]).encode(
            x=alt.X(
                f"{best['measure']}:Q", title=_NAMES[best["measure"]], scale=alt.Scale(zero=False)
            ),
            y=alt.Y("mean:Q", title=f"Mean {best['response']}", scale=alt.Scale(zero=False)),
        )
        dots = base.mark_circle(size=26, opacity=0.5).encode(tooltip="sentence:N")
        line = base.transform_regression(best["measure"], "mean").mark_line(color=charts.INK)
        title = f"{labels.get(best['model'], best['model'])}, r = {rounded(best['r'])}"
        panels.append(alt.layer(dots, line).properties(title=title, width=220, height=200))
    return alt.concat(*panels, columns=2)


def correlation_chart(rating_tables: Tables) -> alt.TopLevelMixin | None:
    """Each measure's correlation with the sentences' mean responses, with its 95% interval."""
    if (table := rating_tables["correlations"]).empty:
        return None
    shown = table.rename(columns={"r": "estimate"}).replace({"measure": _NAMES})
    return charts.intervals(shown, y="measure", group="response", title="Pearson's r")


def _measures(people: Responses, scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and sentence."""
    settings, scores = people.settings, scores[scores["variant"].fillna("") == ""]
    lp = -scores["surprisal"].replace(np.inf, np.nan).to_numpy() * math.log(2)
    frequencies = load_frequencies(settings.frequencies, settings.language)
    sentences = [people.reading.words[part] for part in scores["part"]]
    measures = acceptability(sentences, lp, frequencies).assign(lp=lp)[list(_NAMES)]
    return measures.set_axis(pd.MultiIndex.from_frame(scores[["model", "part"]]))


def _labelled(results: dict, names: list[str]) -> pd.DataFrame:
    labels = pd.DataFrame(list(results), columns=names)
    return labels.join(Results(results.values()).table(*_NUMBERS))
