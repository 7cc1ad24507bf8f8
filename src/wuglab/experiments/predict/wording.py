"""What a run of `predict` says."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from wuglab.corpora.response_sets import credit
from wuglab.errors import listing
from wuglab.experiments.predict.options import FOLDS
from wuglab.experiments.predict.responses import Responses, predictor_name
from wuglab.experiments.predict.variables import lag_names
from wuglab.measures.attention_predictors import PREDICTORS
from wuglab.models.head_names import with_names
from wuglab.options import Arguments
from wuglab.protocol.wording import masked_methods
from wuglab.stats.predictive import FEWEST_GROUPS
from wuglab.stats.result import Result
from wuglab.stats.results import Results
from wuglab.stats.wording import counted, rounded
from wuglab.tables.columns import column_list
from wuglab.tables.reading import TableSource

UNIT = "nats per observation"
_LONGEST_EXAMPLE = 160  # characters
_MOST_ANSWERED, _MOST_LISTED = 3, 15  # responses; predictors
_REASONS = {
    "inaccurate": "from participants under --min-accuracy",
    "excluded": "",  # worded by its rule
    "wrong_answer": "with a wrong answer",
    "missing": "with no response, as for a skipped word",
    "skipped": "skipped, with a time of 0 (see --keep-zeros)",
    "out_of_range": "outside --within",
    "outlier": "beyond --trim",
    "punctuated": "on a word with punctuation, where people pause (see --keep-punctuated)",
    "no_baseline": "on a word that lacks something the baseline needs, such as earlier words at "
    "the start of a text",
    "no_predictor": "without a value of some predictor",
}
Names = Mapping[str, str]


def attention_names(attention_results: Results, labels: Names) -> Names:
    """Such as "attention entropy of gpt2"."""
    return {
        predictor_name(model, measure): f"{measure.replace('_', ' ')} of {labels.get(model, model)}"
        for model in attention_results.by("beyond")
        for measure in PREDICTORS
    }


def names(labels: Names, attention_names: Names, people: Responses) -> Names:
    """Each predictor as a sentence names it."""
    attention = {name: f"the {text}" for name, text in attention_names.items()}
    return {**labels, **attention} | {name: f"“{name}”" for name in people.column_predictors}


def question(people: Responses) -> str:
    what = "What helps" if people.column_predictors else "Does a model's surprisal help"
    return f"{what} to predict people's responses to what they read?"


def example(people: Responses, specs: list) -> Iterator[str]:
    if specs:  # without a model, the table need not hold a text
        text = people.reading.texts[0].text
        yield f"what people read: {text[:_LONGEST_EXAMPLE]}{'…' if text[_LONGEST_EXAMPLE:] else ''}"
    yield f"the responses in the table: {listing(people.formulas)}"


def _is_borderline(gain: Result) -> bool:
    """The one-sided test is significant, but the two-sided interval includes zero."""
    return gain.significant and gain.low < 0


def answer(
    gain_results: Results,
    attention_results: Results,
    difference_results: Results,
    names: Names,
    people: Responses,
    counts: pd.DataFrame,
    correlation_results: Results,
) -> Iterator[str]:
    yield (
        f"{'A second analysis asks' if correlation_results else 'We ask'} what each predictor adds "
        f"to a baseline of {_baseline(people)}."
    )
    for response, gains in list(gain_results.by("response").items())[:_MOST_ANSWERED]:
        best, words = _ranked(gains)[0], _best_predictor(gains, difference_results, names, people)
        is_column = best.model in people.column_predictors
        is_clear = best.significant and not _is_borderline(best)
        yield f"{words} {_slope(best, names, is_column)}" if is_clear else words
        yield from (_attention(each, names) for each in attention_results.where(response=response))
    if attention_results:
        yield (
            "Attention entropy is how evenly a word attends to the earlier words. Attention shift "
            "is how much its attention differs from that of the word before."
        )
    if (fewest := counts["units"].min()) < FEWEST_GROUPS:
        unit = people.reading.unit_name
        yield f"A test needs {FEWEST_GROUPS} {unit} or more, and there are {fewest}."
    elif people.reading.few_texts:
        yield (
            f"With fewer than {FEWEST_GROUPS} texts, folds and tests go by sentence, so the "
            "results hold for these texts and say nothing of others. --group tells texts apart."
        )


def _baseline(people: Responses) -> str:
    punctuated = any(
        name in people.columns for name in lag_names("punctuation", people.settings.lag)
    )
    usual, lag = "length and frequency", people.settings.lag
    if lag:
        usual += f", of each word and of the {lag} before it"
    if punctuated:
        usual += ", and punctuation nearby"
    terms = re.sub(r"^\.(?![\w.])", usual, people.settings.baseline.strip("~ "))
    return "an intercept alone" if terms == "1" else terms


def results_paragraph(
    gain_results: Results, attention_results: Results, names: Names, people: Responses
) -> Iterator[str]:
    for gains, baseline in ((gain_results, "the baseline"), (attention_results, "surprisal")):
        for response, of_response in gains.tested.by("response").items():
            for each in _ranked(of_response)[:_MOST_LISTED]:
                verb = "improved" if each.significant else "did not significantly improve"
                yield (
                    f"Adding {_predictor(each, names, people)} to {baseline} {verb} the "
                    f"prediction of {response}, gain in log-likelihood = {each.describe_apa()}."
                )


def findings(
    gain_results: Results,
    attention_results: Results,
    difference_results: Results,
    names: Names,
    people: Responses,
    specs: list,
) -> Iterator[str]:
    adapting = {predictor_name(spec.label, "adapted") for spec in specs}
    for response, gains in gain_results.by("response").items():
        yield _best_predictor(gains, difference_results, names, people)
        # An adapted model is set against the frozen one that read as it did, which is just before.
        pairs = {each["against"]: each for each in difference_results.where(response=response)}
        for adapted in (name for name in pairs if name in adapting):
            pair = f"{names[adapted]} less {names[pairs[adapted].model]}"
            yield f"For {response}, the gain of {pair} is {-pairs[adapted]}."
        ranked = _ranked(gains)[:_MOST_LISTED]
        yield _slope(ranked[0], names, ranked[0].model in people.column_predictors)
        if len(ranked) > 1:
            listed = "; ".join(f"{names[each.model]} {rounded(each.estimate)}" for each in ranked)
            yield f"For {response}, the gains in order are: {listed}."
        for each in attention_results.where(response=response):
            yield _attention(each, names)
            yield _slope(each, names, is_column=True)


def notes(
    counts: pd.DataFrame, people: Responses, gain_results: Results, names: Names
) -> Iterator[str]:
    if weak := dict.fromkeys(names[each.model] for each in filter(_is_borderline, gain_results)):
        yield f"The evidence for a gain is weak for {listing(weak)}, so report it as borderline."
    reasons = _REASONS | {"excluded": f"{people.screening.reasons.get('excluded')} (see --exclude)"}
    for row in counts.to_dict("records"):
        if parts := [f"{row[name]:,} {text}" for name, text in reasons.items() if row.get(name)]:
            yield (
                f"The analysis of {row['response']} uses {row['n']:,} of the {row['rows']:,} rows. "
                f"The answer says nothing about the rows that were left out: {'; '.join(parts)}."
            )


def methods(
    people: Responses,
    settings: Arguments,
    source: TableSource,
    specs: list,
    counts: pd.DataFrame,
    reader_gains: pd.DataFrame,
    models: pd.DataFrame,
) -> Iterator[str]:
    unit, units, readers = people.reading.unit_name, counts["units"].max(), counts["readers"].max()
    if specs:
        yield (
            f"Each text was scored once, in bits, "
            f"{'with' if people.settings.correction else 'without'} the word-boundary correction "
            "for subword causal models."
        )
        yield from masked_methods(models)
        if getattr(people.reading, "control", None) is not None:
            yield "Each surprisal was a difference: that of the sentence minus that of its control."
    if settings.adapt:
        reset = "" if people.reading.sentences[1] is None else ", starting afresh on each text"
        yield (
            "An adapted model scored each sentence alone and then took a step on it, in the order "
            f"of the table{reset}."
        )
    if credited := credit(source):
        yield f"The responses came from {credited}."
    for row in counts.to_dict("records") if people.screening.reasons else ():
        yield people.screening.sentence(row["response"], row)
    lag = people.settings.lag
    lags = f", with its values at the {counted(lag, 'word')} before," if lag else ""
    yield f"Each predictor{lags} joined the least-squares baseline {people.baseline}."
    if settings.attention:
        heads = "the heads of the last layer"
        if settings.head is not None:
            heads = f"these heads: {', '.join(column_list(with_names(settings.head)))}"
        yield (
            "Attention entropy and shift (Oh & Schuler, 2022) were summed over a word's tokens and "
            f"over {heads}. Their baseline also had the model's surprisal and the word's number "
            "of tokens, with the same lags, and the number of earlier tokens in the model's "
            "window and its logarithm. Their tests were corrected as a family of their own."
        )
    if counts["punctuated"].any():
        yield "Responses to words that begin or end with punctuation were left out."
    if readers:
        yield f"All variables were centred within each of the {readers:,} readers."
    folds = f"{min(settings.folds or FOLDS, units)} folds of whole {unit}"
    gain = f"held out in {folds}" if settings.folds else f"in sample; tests held out {folds}"
    clusters = f"{unit} and readers" if len(reader_gains) else unit
    yield f"Predictive power was the gain in Gaussian log-likelihood for each observation, {gain}."
    yield (
        f"Standard errors were clustered by {clusters}. Those of slopes came from leaving out each "
        f"of the {unit} in turn."
    )
    if units >= FEWEST_GROUPS:
        yield (
            f"Gains were tested by permutation: the sign of the gain in each of the {units:,} "
            f"{unit} was reversed at random, 9,999 times. Tests were one-sided against the "
            "baseline and two-sided between predictors. To correct for the several tests of a "
            "response, each t was compared with the largest t of each permutation."
        )
        if len(reader_gains):
            yield (
                "Each gain also had a t test with the clustered standard error, and we report the "
                "larger of the two p values."
            )


def _ranked(gains: Results) -> list[Result]:
    return sorted(gains, key=lambda each: -each.estimate)


def _best_predictor(gains: Results, differences: Results, names: Names, people: Responses) -> str:
    best, *others = _ranked(gains)
    name, opening = _predictor(best, names, people), f"For {best['response']},"
    gain = f"The gain is {best.describe_value()}"
    if not gains.tested:
        size = f"{rounded(best.estimate)} {UNIT}"
        return f"{opening} the gain of {name} is {size}, and is not tested."
    if not best.significant:
        adding = [names[each.model] for each in others if each.significant]
        text = f"{opening} {name} is not shown to improve on the baseline. {gain}."
        return f"{text} The gain is smaller but reliable for {listing(adding)}." if adding else text
    if _is_borderline(best):
        name = f"there is weak evidence that {name}"
        gain += f". This is borderline: a one-sided test gives {best.describe_p()}, but the "
        gain += "interval, which is two-sided, includes zero"
    if not others:
        return f"{opening} {name} improves the prediction. {gain}."
    reliable = differences.where(response=best["response"], significant=True)
    beaten = sum(best.model in (each.model, each["against"]) for each in reliable)
    if len(others) == 1:
        lead = f"{'reliably' if beaten else 'not shown to be'} more than {names[others[0].model]}"
    elif beaten:
        lead = f"reliably more than {beaten} of the other {len(others)}"
    else:
        lead = "not shown to be more than any other"
    return f"{opening} {name} improves the prediction most. {gain}. It is {lead}."


def _predictor(gain: Result, names: Names, people: Responses) -> str:
    """A column's name is quoted, and a measure of attention is named with its model."""
    if gain.model in people.column_predictors or pd.notna(gain.labels.get("beyond")):
        return names[gain.model]
    return f"the surprisal of {names[gain.model]}"


def _attention(gain: Result, names: Names) -> str:
    name, opening = names[gain.model], f"For {gain['response']},"
    if not gain.tested:
        size = f"{rounded(gain.estimate)} {UNIT}"
        return f"{opening} the gain of {name} beyond surprisal is {size}, and is not tested."
    if gain.significant:
        return f"{opening} {name} adds to that model's surprisal: {gain}."
    return f"{opening} {name} is not shown to add to that model's surprisal ({gain})."


def _slope(gain: Result, names: Names, is_column: bool) -> str:
    slope = Result(estimate=gain["slope"], low=gain["slope_low"], high=gain["slope_high"])
    curve = Result(estimate=gain["curve_gain"], p=gain["curve_p"])
    step = "unit of" if is_column else "bit of surprisal in"
    change = f"is not shown to change {gain['response']}: the slope is {slope.describe_value()}"
    if has_direction := slope.exceeds(0) or (-slope).exceeds(0):
        verb = "raises" if slope.estimate > 0 else "lowers"
        change = f"{verb} {gain['response']} by {slope.describe_size()}"
    opening = "Each" if has_direction else "An extra"
    scale = "on that scale" if "(" in gain["response"] else "in that column's units"
    text = f"{opening} {step} {names[gain.model]} {change}, {scale}."
    if curve.tested:
        better = "fits better" if curve.significant else "is not shown to fit better"
        text += f" That treats the relation as a straight line, and a curved one {better}."
    if has_direction and gain.tested and not gain.significant:
        text += " A gain on held-out rows is a stricter test than this interval."
    return text
