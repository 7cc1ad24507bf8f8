"""Do cloze, ratings or models best predict times and ERPs? (de Varda et al. 2024)

Each is added to one baseline, on the same words. With --stimuli meco-l1, the question is whether
surprisal predicts reading times in 11 languages (Wilcox et al. 2023).
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import wuglab

LANGUAGES = {"nl": "Dutch", "en": "English", "fi": "Finnish", "de": "German", "el": "Greek"}
LANGUAGES |= {"he": "Hebrew", "it": "Italian", "ko": "Korean", "ru": "Russian", "es": "Spanish"}
LANGUAGES |= {"tr": "Turkish"}
RESPONSES = {
    "RTfirstpass": "first-pass times",
    "self_paced_reading_time": "self-paced times",
    "N400": "the N400",
    "gaze_rt": "gaze durations",
    "rt": "reading times",
}
COLUMNS = {"cloze_s": "cloze", "rating_mean": "ratings", "mgpt_lc": "mGPT, as published"}
MECO = " + ".join(name + lag for name in ("len", "freq") for lag in ("", "_lag1", "_lag2"))
PROTOCOLS: dict[str, dict[str, Any]] = {  # each paper's, known by a column that its table has
    "Subtlex_log10": {"baseline": "(Subtlex_log10 + length + context_length)^2", "lag": 0},
    "freq_lag2": {"baseline": MECO, "keep_zeros": True, "keep_gaps": True},
}
GAINS = {  # GPT-2's, in nats a word
    "RTfirstpass": "0.0141 in sample",
    "self_paced_reading_time": "0.0019 in sample",
    "N400": "0.0166 in sample",
    "gaze_rt": "a gain, for mGPT",
}
CONTESTS = {
    ("RTfirstpass", "cloze_s"): ("better", "0.0141 against 0.0096"),
    ("self_paced_reading_time", "rating_mean"): ("worse", "0.0019 against 0.0069"),
    ("N400", "rating_mean"): ("worse", "0.0166 against 0.0241"),
}
USUAL = "of length, frequency and punctuation, with two lags (punctuated words were left out)"
UNIT, KEYS = "nats a word", ["language", "response"]


def ucl() -> pd.DataFrame:
    return wuglab.Responses("ucl-predictability").table


def meco() -> pd.DataFrame:
    sets = (wuglab.Responses(f"meco-l1:{code}").table for code in LANGUAGES)
    return pd.concat(sets, ignore_index=True)


study = wuglab.Study(
    "predictability",
    question="What best predicts people's reading: cloze, ratings or a model's surprisal?",
    background="Cloze is the share of people who guess a word from its context, and surprisal is "
    "how unexpected the word is for the model. We measure how much each one improves "
    "the prediction of people's responses, beyond word length and frequency.",
    models=["openai-community/gpt2"],
    materials=wuglab.Materials(
        ucl,
        published=ucl,
        named={"meco-l1": meco},
        columns=["text", "word", "language"],
        optional={"language": "en", "excluded": "no"},
        numbers=["position"],
    ),
    published_models=["openai-community/gpt2"],
    references=["devarda2024", "wilcox2023"],
)


@study.settings
class Settings:
    response: tuple[str, ...] = ()
    """The columns to predict. By default, those of the table among RTfirstpass,
    self_paced_reading_time, N400, gaze_rt and rt."""
    predictor: tuple[str, ...] = ()
    """The columns to set beside the models. By default, those among cloze_s, rating_mean and
    mgpt_lc."""
    folds: int = wuglab.setting(10, least=0)
    """0 gives the table of power in sample, as in the paper. Tests are always of held-out texts."""


def _protocol(items: pd.DataFrame) -> dict[str, Any]:
    return next((options for column, options in PROTOCOLS.items() if column in items), {})


@study.step
def people(items: pd.DataFrame, settings: Settings) -> list[dict[str, Any]]:
    how: dict[str, Any] = _protocol(items) | {"words": "word", "group": "text", "order": "position"}
    how["response"] = settings.response or [name for name in RESPONSES if name in items]
    how["predictor"] = settings.predictor or [name for name in COLUMNS if name in items]
    how["reader"] = "reader" if "reader" in items else None
    found = []
    for language, rows in items.groupby("language", sort=False):
        exclude = ["excluded=yes"] if rows["excluded"].eq("yes").any() else []
        responses = wuglab.Responses(rows, language=language, exclude=exclude, **how)
        found.append({"language": language, "responses": responses, "words": rows})
    return found


@study.measure(over="people")
def scores(model: wuglab.Model, responses: wuglab.Responses, words: pd.DataFrame) -> pd.DataFrame:
    return responses.score(model)


@study.step
def compared(people: list[Any], scores: pd.DataFrame, settings: Settings, seed: int) -> Any:
    found: dict[str, list[pd.DataFrame]] = {"power": [], "gains": [], "tested": [], "counts": []}
    for each in people:
        rows = scores[scores["language"] == each["language"]]
        tables = each["responses"].compare(rows, folds=settings.folds, seed=seed)
        by_reader = tables["reader_gains"]
        tested = by_reader if len(by_reader) else tables["gains"]
        tables["tested"] = tested.assign(text=tested["unit"])  # the report counts them by name
        for name, parts in found.items():
            parts.append(tables[name].assign(language=each["language"]))
    return {name: pd.concat(parts, ignore_index=True) for name, parts in found.items()}


@study.table
def power(compared: Any, scores: pd.DataFrame) -> pd.DataFrame:
    """What each predictor adds to the baseline, in nats a word. A model's perplexity is for a word,
    over those that every model knows."""
    lacking = scores["unknown"] | scores["surprisal"].isna()
    known = scores[~lacking.groupby([scores["language"], scores["part"]]).transform("any")]
    perplexity = 2 ** known.groupby(["model", "language"])["surprisal"].mean().rename("perplexity")
    return compared["power"].join(perplexity, on=["model", "language"])


@study.table
def counts(compared: Any) -> pd.DataFrame:
    """The rows that were left out, by their first reason."""
    return compared["counts"]


@study.table
def gains(compared: Any, models: pd.DataFrame) -> pd.DataFrame:
    # Each text's held-out gain for each model, and that less the gain of each column.
    # Readers who read several texts have rows of their own.
    rows = compared["tested"]
    keys = list(rows.columns.drop(["model", "gain"]))
    ours = rows[rows["model"].isin(models["model"])]
    rivals = ours.merge(rows.drop(ours.index).rename(columns={"model": "rival"}), on=keys)
    rivals = rivals.assign(gain=rivals.pop("gain_x") - rivals.pop("gain_y"))
    return pd.concat([ours.assign(rival="baseline"), rivals]).assign(
        reader=lambda df: df.get("reader")
    )


def slope_tests(compared: Any, power: pd.DataFrame) -> wuglab.Results:
    found = []
    for (language, response), fits in power.dropna(subset="perplexity").groupby(KEYS, sort=False):
        bits = np.log2(fits.set_index("model")["perplexity"])
        rows = compared["gains"].query("language == @language and response == @response")
        if bits.nunique() > 2:
            weights = (bits - bits.mean()) / ((bits - bits.mean()) ** 2).sum()
            slopes = rows.pivot(index="unit", columns="model", values="gain")[bits.index] @ weights
            test = wuglab.paired_tests(slopes.to_frame()).iloc[0]
            labels = {"language": language, "response": response, "models": len(bits)}
            # The engine corrects the slopes of all languages and responses together.
            found.append({"model": "all models", **labels, **test.drop("p_adjusted")})
    return wuglab.Results(pd.DataFrame(found))


@study.table
def perplexity_slopes(results: wuglab.Results) -> pd.DataFrame | None:
    """Over these models, the change in gain for each doubling of perplexity, with its test over
    texts. A positive estimate means that the better language models fit people worse."""
    numbers = ["estimate", "se", "t", "p", "p_adjusted", "low", "high"]
    table = results.where(family="perplexity").table(*KEYS, "models", *numbers)
    return table.astype({"models": int}) if len(table) else None


def _panels(rows: pd.DataFrame) -> pd.Series:
    responses = rows["response"].replace(RESPONSES)
    several = rows["language"].nunique() > 1
    return rows["language"].replace(LANGUAGES) + ", " + responses if several else responses


@study.figure
def by_predictor(power: pd.DataFrame) -> alt.TopLevelMixin:
    """What each predictor adds to the baseline, with its 95% interval."""
    rows = power.assign(estimate=power["delta_loglik"], panel=_panels(power))
    rows["model"] = rows["model"].replace(COLUMNS)
    how: dict[str, Any] = {"y": "panel"}
    if power["language"].nunique() == 1:
        rows, how = rows.rename(columns={"model": "name"}), {"y": "name", "group": "panel"}
    return wuglab.charts.intervals(rows, title=f"Gain in log-likelihood ({UNIT})", **how)


@study.figure
def by_perplexity(power: pd.DataFrame, perplexity_slopes: pd.DataFrame) -> Any:
    """Each model's gain against its perplexity."""
    rows = power.assign(panel=_panels(power), bits=np.log2(power["perplexity"]))
    titles: dict[str, Any] = {
        "x_title": "Bits a word (log perplexity)",
        "y_title": f"Gain ({UNIT})",
    }
    rows = rows.rename(columns={"model": "name"})
    chart = wuglab.charts.trend(
        rows, x="bits", y="delta_loglik", color="panel", tooltip=["name"], **titles
    )
    return chart if len(perplexity_slopes) else None


def claims(gains: pd.DataFrame) -> Iterator[wuglab.Claim]:
    several = gains["language"].nunique() > 1
    for row in gains[KEYS].drop_duplicates().to_dict("records"):
        yield wuglab.Claim(
            f"Surprisal predicts {_response(several, row)}",
            expect="positive",
            published=GAINS.get(row["response"]),
            analysis="{language} {response} over baseline".format_map(row),
        )


def contests(gains: pd.DataFrame) -> Iterator[wuglab.Claim]:
    for (response, rival), (how, published) in CONTESTS.items():
        if len(gains.query("language == 'en' and response == @response and rival == @rival")):
            yield wuglab.Claim(
                f"Surprisal predicts {RESPONSES[response]} {how} than {COLUMNS[rival]}",
                expect="positive" if how == "better" else "negative",
                published=f"{published} in sample",
                analysis=f"en {response} over {rival}",
            )


def against_rivals(rows: pd.DataFrame) -> str | None:
    return None if rows["rival"].iloc[0] == "baseline" else "gain ~ 1"


TEST: dict[str, Any] = {"on": gains, "name": "{language} {response} over {rival}", "unit": UNIT}
TEST |= {"sampled": ["text", "reader"], "figure": by_predictor}
study.test("gain ~ 1", where={"rival": "baseline"}, side="positive", claim=claims, **TEST)
study.test(against_rivals, family="rivals", claim=contests, **TEST)
study.test(
    slope_tests,
    name="{language} {response} by perplexity",
    keep="models",
    family="perplexity",
    unit=UNIT,
)


@study.text
def example(items: pd.DataFrame) -> str:
    first = items[items["text"] == items["text"].iloc[0]]
    words = first.drop_duplicates("position") if "position" in first else first
    return f"a text begins: {' '.join(words['word'].head(12))}"


@study.text
def answer(power: pd.DataFrame, results: wuglab.Results) -> Iterator[str]:
    if power["language"].nunique() == 1 and power["model"].nunique() > 1:
        power = power.assign(panel=_panels(power), model=power["model"].replace(COLUMNS))
        best = power.loc[power.groupby("panel", sort=False)["delta_loglik"].idxmax()]
        best = best[best["delta_loglik"] > 0]  # the others do worse than the baseline
        if parts := wuglab.joined(f"{row.model} for {row.panel}" for row in best.itertuples()):
            yield f"The best predictor is {parts}. Its lead over the others may not be reliable."
    name = partial(_response, power["language"].nunique() > 1)
    gains, unsure = results.where(rival="baseline"), "is not shown to help in"
    for response in dict.fromkeys(map(name, gains)):
        found = wuglab.Results(each for each in gains if name(each) == response)
        clauses = found.clauses("{model}", "helps in", unsure, unsure)
        yield f"For predicting {response}, surprisal {', but '.join(clauses)}."


def _response(with_language: bool, row: Any) -> str:
    language, response = row["language"], row["response"]
    where = f" in {LANGUAGES.get(language, language)}" if with_language else ""
    return f"{RESPONSES.get(response, response)}{where}"


@study.text
def notes(people: list[Any]) -> Iterator[str]:
    if few := [each["language"] for each in people if each["responses"].has_few_texts]:
        yield (
            f"The texts are too few to test over ({wuglab.joined(few)}), so each sentence counts "
            "as a text. The results hold for these texts and say nothing of others."
        )


@study.text
def deviations(items: pd.DataFrame) -> Iterator[str]:
    if _protocol(items).get("baseline") == MECO:
        yield "punctuated words left out"
    else:
        yield "gains on held-out texts, where the paper's were on the texts that it fitted"


@study.text
def methods(counts: pd.DataFrame, items: pd.DataFrame, people: Any, settings: Settings) -> str:
    return (
        f"Each predictor joined the baseline {_protocol(items).get('baseline', USUAL)}, "
        f"on the same {counts['n'].min():,} words or more. Gains in Gaussian log-likelihood were "
        "those of held-out texts, in folds, and the verdicts rest on tests over texts, and over "
        "readers if they read several. The table of power has permutation tests of the same gains."
        + "".join(f" {note}" for note in notes(people))
        + ("" if settings.folds else " Its estimates, and the figures, show the gains in sample.")
    )
