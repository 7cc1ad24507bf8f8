"""The sentences that the engine writes for every study."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from wuglab.errors import listing
from wuglab.models.families import DEFAULT_RATE
from wuglab.protocol.fitting import INTERCEPT, JOINT_MODES
from wuglab.protocol.seeds import METHOD
from wuglab.protocol.settings import departures, shown
from wuglab.rendering.claims import as_claimed, claim_result, is_lost_to_correction
from wuglab.rendering.theme import short_labels, with_short_models
from wuglab.stats import sampled
from wuglab.stats.formula import parse_formula
from wuglab.stats.intervals import ALPHA
from wuglab.stats.result import Result
from wuglab.stats.results import Results
from wuglab.stats.wording import counted, joined

_SHOWS = {
    "replicated": "supports",
    "reversed": "shows the opposite of",
    "inconclusive": "neither supports nor contradicts",
    "within_bound": "does not support",
    "new_effect": "contradicts",
    "untested": "is not enough to test",
}
_WAS = {
    "replicated": "was supported",
    "reversed": "was contradicted by an effect in the opposite direction",
    "inconclusive": "was neither supported nor contradicted",
    "within_bound": "was not supported, as any effect was negligible",
    "new_effect": "was contradicted by a significant effect",
}
_NEVER_A_NAME = re.compile(
    r"(A|An|The|In|With|Within|Before|After|Beyond|Unlike|Surprisal|[A-Z][a-z]+(t|ch)ing) "
)
SOURCES = {
    "bundled": "The materials came with wuglab. They are model-written and model-labelled, by a "
    "language model that we did not test, and were not normed on people.",
    "published": "We used published materials.",
    "own": "We supplied our own materials.",
}
_MATERIALS = {"bundled": "materials other than the paper's", "own": "your own materials"}
_SEEDS = (
    "Models that differed only in their random seed were tested together, on the mean of their "
    "estimates. The variance of that mean was the average of their squared standard errors, plus "
    "the variance between seeds divided by their number. Its degrees of freedom were "
    "Satterthwaite's."
)
_SAMPLES = (
    "Where observations shared a sampled unit, such as an item, the standard error of their mean "
    "was clustered by each kind of unit (Cameron et al., 2011), and the interval allowed for the "
    "number of units of each kind (Banerjee, 1960)."
)
_SINGULAR = (
    ". This means that the data could not measure some of the variation between items, or other "
    "groups. That is common and need not make the result wrong, but a paper should mention it"
)
_LOST = "The interval excludes zero, but it is not corrected for the number of tests."
_MOST_FORMULAS = 4
_MOST_NAMED = 3  # claims in one note
_IN_FULL = 2  # models whose numbers fit in one passage
_LEADING = 3  # claims or tests in an answer, where no claim is marked as a main one
_FEW_DF = 4  # below this, an estimate must be about three standard errors from zero


def answer(claims: pd.DataFrame, tests: pd.DataFrame, main: Collection[str]) -> list[str]:
    """The main claims in full, and then how the others fared."""
    results = _claim_results(claims)
    if not (by_claim := results.by("claim")):
        nothing = "This run tested nothing. Its tables hold what it measured."
        return test_sentences(tests)[:_LEADING] or [nothing]
    leading = [text for text in by_claim if text in main] or list(by_claim)[:_LEADING]
    if len(others := [text for text in by_claim if text not in leading]) <= _MOST_NAMED:
        return [_passage(by_claim[text]) for text in (*leading, *others)]
    rest = _tally(results.where(claim=others))
    return [*(_passage(by_claim[text]) for text in leading), rest]


def naming_once(passages: Sequence[str], model: str) -> list[str]:
    """For a run of one model, in which only the first sentence needs to open with its name."""
    opening = re.compile(rf"(?:^|(?<=\. ))In {re.escape(model)}, (.)")
    is_named, shown = False, []
    for passage in passages:
        kept = 0 if is_named or not (first := opening.search(passage)) else first.end()
        shown.append(passage[:kept] + opening.sub(lambda found: found[1].upper(), passage[kept:]))
        is_named = is_named or kept > 0
    return shown


def claim_sentences(claims: pd.DataFrame) -> list[str]:
    return [_passage(results) for results in _claim_results(claims).by("claim").values()]


def _passage(results: Results) -> str:
    """What each model shows about one claim, and the evidence if the models are few."""
    sentences: list[str] = []
    for shows, alike in results.by("shows").items():
        models, that = joined(alike.column("model")), alike.column("that")[0]
        if sentences:
            sentences.append(f"In {models}, the result {_SHOWS[shows]} this claim.")
        elif shows == "replicated" and that.startswith("that "):
            sentences.append(f"In {models}, {that.removeprefix('that ')}.")
        else:
            sentences.append(f"In {models}, the result {_SHOWS[shows]} the claim {that}.")
        for each in alike if len(results) <= _IN_FULL else ():
            text = f"in {each.model}, {_evidence(each)}" if len(alike) > 1 else _evidence(each)
            sentences.append(f"{text[0].upper()}{text[1:]}{_p(each)}.")
            if shows == "inconclusive" and is_lost_to_correction(each):
                sentences.append(_LOST)
        if all(each.equivalent and not each.significant for each in alike):
            bound = next(iter(alike)).describe_bound()
            sentences.append(f"Any effect is shown to be too small to matter ({bound}).")
    return " ".join(sentences)


def _evidence(result: Result) -> str:
    """Labels of several words do not fit into "the … condition"."""
    if " " not in result.first_label + result.second_label:
        return result.describe_difference()
    means = f"the means are {means}, and " if (means := result.describe_means()) else ""
    return f"{means}the difference ({result.comparison}) is {result.describe_value()}"


def _tally(results: Results) -> str:
    """Claims that are not supported are named, as they could change a reader's conclusion."""
    counts = []
    for model, each in results.by("model").items():
        n = len(each.where(verdict="inconclusive"))
        undecided = f" (with {n} undecided)" if n else ""
        counts.append(f"{each.describe_count(verdict='replicated')} in {model}{undecided}")
    against = list(results.where(verdict=["reversed", "new_effect"]).by("claim").values())
    where = "which the report lists below its first figure"
    sentences = [f"Of the other claims, {where}, the results support {joined(counts)}."]
    sentences += [
        f"In {joined(each.column('model'))}, they contradict the claim {each.column('that')[0]}."
        for each in against[:_MOST_NAMED]
    ]
    if more := len(against[_MOST_NAMED:]):
        sentences.append(f"They also contradict {counted(more, 'further claim')}.")
    unshown = results.where(verdict=["inconclusive", "within_bound"]).by("claim").values()
    sentences += [
        f"In {joined(each.column('model'))}, they do not show {each.column('that')[0]}."
        for each in (unshown if len(unshown) <= _MOST_NAMED else ())
    ]
    return " ".join(sentences)


def test_sentences(tests: pd.DataFrame) -> list[str]:
    """For a study that makes no claim."""
    return [
        f"In {each.model}, for “{_name(each)}”, {each.describe_difference()}{_p(each)}."
        for each in _test_results(tests)
    ]


def results_paragraphs(claims: pd.DataFrame, tests: pd.DataFrame) -> str:
    """A paragraph for each model in APA style: of the claims, or without any, of the tests."""
    paragraphs = []
    for model, results in (_claim_results(claims) or _test_results(tests)).by("model").items():
        first, *others = (f"{_outcome(each)}{_apa(each)}." for each in results)
        sentences = [f"In {model}, the {first}", *(f"The {other}" for other in others)]
        paragraphs.append(" ".join(sentences))
    return "\n\n".join(paragraphs)


def fit_limits(
    claims: pd.DataFrame, tests: pd.DataFrame, n_rows: Mapping[tuple[str, str], int]
) -> Iterator[str]:
    """Singular fits and rows left out, in the analyses that the claims rest on, or else in all."""
    fits, kind = tests[tests["tested_term"]], "claim" if len(claims) else "analysis"
    if len(claims):  # a reader knows an analysis by its claim
        named = claims[["model", "analysis", "claim"]]
        fits = fits.drop(columns="claim", errors="ignore").merge(named)
    names, meaning = short_labels(fits["model"]), _SINGULAR
    for model, results in Results(fits.drop_duplicates(["model", "analysis"])).by("model").items():
        if singular := results.where(singular=True):
            which = _first_of(kind, list(singular.column(kind)))
            yield f"For {names[model]}, the fit was singular for {which}{meaning}."
            meaning = ""  # it is told once
        lacking: dict[str, list[str]] = {}
        for each in results:
            if each.n and each.n < (n := n_rows.get((model, each.analysis), 0)):
                lacking.setdefault(f"{n - each.n:,.0f} of {n:,}", []).append(each[kind])
        if lacking:
            counts = (f"{count} for {_first_of(kind, which)}" for count, which in lacking.items())
            left_out = listing(counts, _MOST_NAMED)
            yield f"For {names[model]}, rows that lacked a value were left out: {left_out}."


def _first_of(kind: str, names: Sequence[str]) -> str:
    others = f" and for {counted(len(names) - 1, 'other')}" if names[1:] else ""
    return f"the {kind} “{names[0]}”{others}"


def correction_limit(claims: pd.DataFrame, tests: pd.DataFrame) -> Iterator[str]:
    """For a study that makes no claim. A claim's own line says this."""
    if claims.empty and any(map(is_lost_to_correction, _test_results(tests))):
        yield (
            "Some 95% intervals exclude zero although their effects are not significant. The "
            "p-values are corrected for the number of tests, but the intervals are not."
        )


def sample_limit(claims: pd.DataFrame) -> Iterator[str]:
    undecided = _claim_results(claims).tested.where(verdict="inconclusive")
    if any(each.df < _FEW_DF for each in undecided):
        yield (
            f"Some inconclusive tests have fewer than {_FEW_DF} degrees of freedom. With so small "
            "a sample, a test can show only a very consistent effect."
        )


def deviations(
    model: Mapping[str, Any], published: str | Sequence[str], stimuli: str, settings: Any
) -> Iterator[str]:
    """`model` is a row of the models table."""
    papers = [published] if isinstance(published, str) else list(published)
    if papers and model["model"].removesuffix("@main") not in [
        name for paper in papers for name in (paper, paper.partition("/")[2])
    ]:
        yield f"a different model, where the paper had {listing(papers)}"
    if stimuli in _MATERIALS:
        yield _MATERIALS[stimuli]
    elif stimuli != "published":
        yield f"the {stimuli} materials"
    for name, value, theirs in departures(settings):
        value = model["lr"] if name == "lr" and value is None else value
        if value != theirs:
            flag = f"--{name.replace('_', '-')}"
            yield f"{flag} set to {shown(value)}, where the paper had {shown(theirs)}"


def masked_methods(models: pd.DataFrame) -> Iterator[str]:
    if models["kind"].eq("masked").any():
        yield (
            "Masked models were scored by pseudo-log-likelihood, masking each token with the rest "
            "of its word (Kauf & Ivanova, 2023)."
        )


def surprisal_methods(models: pd.DataFrame, correction: bool) -> Iterator[str]:
    if models["kind"].eq("causal").any():
        yield (
            f"Surprisal was measured {'with' if correction else 'without'} the word-boundary "
            "correction for subword causal models (Oh & Schuler, 2024; Pimentel & Meister, 2024)."
        )
    yield from masked_methods(models)


def adaptation_methods(models: pd.DataFrame, settings: Any, start_token: str) -> str:
    lr = getattr(settings, "lr", None)
    rates = models["lr"] if lr is None else pd.Series(lr, models.index)
    rate = shown(rates.iloc[0])
    if rates.nunique() > 1:
        rate = ", ".join(f"{shown(r)} for {m}" for m, r in zip(models["model"], rates, strict=True))
    if lr is None and rates.ne(DEFAULT_RATE).any():
        rate += ", chosen for each LSTM by perplexity on a text that is not tested"
    return (
        "To adapt a model, all its weights took one step of plain stochastic gradient descent on "
        "each sentence's mean token cross-entropy (van Schijndel & Linzen, 2018; learning rate "
        f"{rate}, gradient norm clipped to 0.25, dropout off). Each sentence was presented alone"
        f"{', with no start token' if start_token == 'none' else ''}, so only the weights carried "
        "anything from one to the next."
    )


def statistical_methods(tests: pd.DataFrame, correction: str) -> str:
    formulas = tests["formula"].dropna().unique()
    if not len(formulas):
        return ""
    mixed, wald = (
        tests["method"].isin(["mixed", JOINT_MODES]),
        tests["df"].isna() & tests["t"].notna(),
    )
    bounds = tests["bound"].dropna().unique() if "bound" in tests else []
    kind = "Linear mixed" if wald.any() else "Mixed"
    fitted = joined(formulas)
    only_means = all(map(_is_mean, formulas)) and not any(wald)
    if len(formulas) > _MOST_FORMULAS:
        fitted = f"{len(formulas)} formulas, of which the first was {formulas[0]}"
    sentences = {
        f"For each model we fitted {fitted}.": not only_means,
        "Each mean was compared with zero by a t test.": only_means,
        f"{kind} models had Satterthwaite's degrees of freedom.": any(mixed & ~wald),
        "Generalised models had Wald's z tests.": any(wald),
        "Their random effects were integrated out by the Laplace approximation.": any(mixed & wald),
        _SAMPLES: any(tests["method"] == sampled.METHOD),
        _SEEDS: any(tests["method"] == METHOD),
        "We report uncorrected 95% confidence intervals.": True,
        f"The p values were corrected by {correction.capitalize()}'s method within each model and "
        f"family of tests, and judged at α = {str(ALPHA).removeprefix('0')}.": True,
        "Equivalence was tested by two one-sided t tests against "
        f"±{joined(f'{bound:.3g}' for bound in bounds)}.": len(bounds),
        "Tests of quantities that only noise can make negative were one-sided.": "side" in tests,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _is_mean(text: str) -> bool:
    formula = parse_formula(text)
    return not (formula.fixed.terms or formula.random or formula.offsets)


def _claim_results(claims: pd.DataFrame) -> Results:
    """With the labels `that`, the claim as a clause, and `shows`, a key of `_SHOWS`."""
    rows, words = with_short_models(claims).dropna(subset="estimate"), " ".join(claims["claim"])
    rows = rows.assign(
        that=[_that(text, words.split()) for text in rows["claim"]],
        shows=rows["verdict"].mask(rows["p"].isna() & rows["p_adjusted"].isna(), "untested"),
    )
    return as_claimed(map(claim_result, rows.to_dict("records")))


def _test_results(tests: pd.DataFrame) -> Results:
    return Results(with_short_models(tests).dropna(subset="estimate")).where(tested_term=True)


def _that(claim: str, words: Collection[str]) -> str:
    """A claim as a clause. It is quoted if its first word might need its capital, which it does
    not if it is among the `words` without one."""
    claim = claim.rstrip(".")
    clause = claim[:1].lower() + claim[1:]
    is_common = _NEVER_A_NAME.match(claim) or clause.partition(" ")[0] in words
    return f"that {clause}" if is_common else f"“{claim}”"


def _name(result: Result) -> str:
    is_plain = result.term in ("", INTERCEPT) or result.first_label
    return result.analysis if is_plain else f"{result.analysis}, {result.term}"


def _p(result: Result) -> str:
    return f", {result.describe_p()}" if result.tested else ""


def _outcome(result: Result) -> str:
    if "claim" in result.labels:
        return f"prediction {result['that']} {_WAS[result['verdict']]}"
    was = result.choose("significant", "significant", "not significant")
    return f"effect for “{_name(result)}” was {was if result.tested else 'not tested'}"


def _apa(result: Result) -> str:
    """What follows a finding: the two means, the estimate and its test."""
    text = f", {result.comparison or 'estimate'} = {result.describe_apa()}"
    if not result.describe_means():
        return text
    first, second = result.rounded_means()
    return f" ({result.first_label}: M = {first}; {result.second_label}: M = {second}){text}"
