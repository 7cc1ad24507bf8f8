"""From the words' surprisals to tables, findings and a methods section."""

import pandas as pd

from wuglab.materials.frequencies import Frequencies
from wuglab.runs.plan import Outcome, Tables
from wuglab.stats.r_script import refit_script
from wuglab.studies import adaptation
from wuglab.studies.claims import tally
from wuglab.studies.reading import charts, perplexity, regression
from wuglab.studies.reading.claims import CLAIMS, Wording
from wuglab.studies.reading.regression import ADAPTED, FROZEN, REGRESSIONS, slope_name
from wuglab.studies.reading.settings import Settings
from wuglab.studies.reading.stimuli import Corpus
from wuglab.studies.request import Request

_CORPUS = "Futrell, R., et al. (2021). The Natural Stories corpus."
_SHIFT = (
    "Natural Stories' file of mean times lists each time one word early. The times were moved to "
    "the next word, which leaves each story's first word without one. The files were read with "
    "quoting off, as words begin with quotation marks. Readers' own times are not in that file."
)
_CAPTIONS = {
    "claims": adaptation.CLAIMS_CAPTION,
    "perplexity": "Perplexity per word: frozen, adapted through all of these texts, and adapted "
    "afresh to each story.",
    "comparisons": "Likelihood-ratio tests as in the paper. They take every word as independent, "
    "so the verdicts rest on the tests over stories instead.",
    "tests": f"{adaptation.TESTS_CAPTION} The pooled coefficients follow, uncorrected.",
}


def combine(
    request: Request,
    settings: Settings,
    corpus: Corpus,
    all_words: int,
    frequencies: Frequencies,
    tables: Tables,
) -> Outcome:
    words = perplexity.words_table(corpus, tables["scores"])
    models = words["model"].unique().tolist()
    times = regression.times_table(words, corpus.times, frequencies)
    fits = regression.fit_all(times)
    slopes = fits.slope_table()
    estimates = _joined([perplexity.gain_estimates(corpus, words), slopes])
    tests = adaptation.one_sample_tests(estimates, CLAIMS)
    wording = Wording(perplexity.perplexity_table(corpus, words), fits.comparison_table())
    deviations = _deviations(request, settings, corpus, all_words)
    claims = adaptation.judge(CLAIMS, tests, models, wording.observed, deviations)

    figures = {"perplexity": charts.perplexity_figure(perplexity.story_perplexities(words))}
    if len(slopes):
        figures["slopes"] = charts.slope_figure(slopes)
    findings = [text for model in models for text in _findings(model, wording, tests, words)]
    published = request.materials != "own"
    return Outcome(
        findings=[*findings, *tally(claims)],
        tables={
            "claims": claims,
            "perplexity": wording.perplexity,
            "comparisons": wording.comparisons,
            "tests": _joined([tests, *fits.terms]),
            "estimates": estimates,
            "words": words,
            "times": times,
        },
        figures=figures,
        methods=_methods(request, settings, corpus, models, frequencies),
        captions=_CAPTIONS,
        notes=[*[_SHIFT] * published, *_notes(corpus, all_words, times), *fits.failures],
        files={"refit.R": refit_script([*adaptation.one_sample_refits(tests), *fits.refits])},
        references=[adaptation.PAPER, *[_CORPUS] * published],
    )


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)


def _findings(model: str, wording: Wording, tests: pd.DataFrame, words: pd.DataFrame) -> list[str]:
    results = adaptation.results_of(tests, model)
    gain = results[perplexity.gain_name(perplexity.ALL)]
    found = [
        f"Adapting takes the perplexity of {model} from {wording.fall(model, perplexity.ALL)}. The "
        f"mean story gains {gain['estimate']:.2f} bits a word ({adaptation.describe(gain)})."
    ]
    own = words[words["model"] == model]
    for each in REGRESSIONS:
        adapted, frozen = (results.get(slope_name(each, "both", p)) for p in (ADAPTED, FROZEN))
        if adapted is None or frozen is None:
            continue
        kind = f"In the {each.name} regression"
        ratio = wording.ratio_test(model, each, "adapted")
        found.append(
            f"{kind}, a standard deviation of {model}'s adapted surprisal changes reading time by "
            f"{adapted['estimate']:+.2f} ms ({adaptation.describe(adapted)}), and one of frozen "
            f"surprisal by {frozen['estimate']:+.2f} ms ({adaptation.describe(frozen)})."
            + (f" Pooling all words, adding adapted surprisal gives {ratio}." if ratio else "")
        )
    correlation = own[FROZEN].corr(own[ADAPTED])
    return [*found, f"Frozen and adapted surprisal correlate at r = {correlation:.3f} in {model}."]


def _deviations(request: Request, settings: Settings, corpus: Corpus, all_words: int) -> list[str]:
    found = [f"learning rate {settings.lr:g}", "tested over stories"]
    if request.materials == "own":
        found.append("your own texts and times")
    if "reader" not in corpus.times:
        found.append("mean times, not each reader's")
    if len(corpus.words) < all_words:
        found.append(f"{len(corpus.words):,} of {all_words:,} words")
    return found


def _notes(corpus: Corpus, all_words: int, times: pd.DataFrame) -> list[str]:
    notes = []
    if len(corpus.words) < all_words:
        notes.append(
            f"This quick run read only the first {corpus.words.frame['sentence'].max()} sentences "
            f"of {len(corpus.stories)} stories: {len(corpus.words):,} of {all_words:,} words. "
            "--size paper reads them all."
        )
    own = times[times["model"].isin(times["model"].head(1))]
    for each in REGRESSIONS:
        if left_out := int((~own[each.flag]).sum()):
            notes.append(
                f"The {each.name} regression leaves out {left_out:,} of {len(own):,} reading times "
                f"that lack a predictor, such as a frequency; {each.flag} in times.csv says which."
            )
    return notes


def _methods(
    request: Request,
    settings: Settings,
    corpus: Corpus,
    models: list[str],
    frequencies: Frequencies,
) -> str:
    n_sentences = len(corpus.words.frame.drop_duplicates(["story", "sentence"]))
    source = "" if request.materials == "own" else " of Natural Stories (Futrell et al., 2021)"
    shift = " The corpus's mean times, listed one word early, were realigned." * bool(source)
    groups = "word and reader" if "reader" in corpus.times else "word"
    return (
        f"{adaptation.describe_step(models, settings.lr, request.start_token)} The texts were "
        f"{n_sentences:,} sentences ({len(corpus.words):,} words) from {len(corpus.stories)} "
        f"stories{source}. Each sentence was scored before its step. Word surprisal had the "
        "word-boundary correction, and perplexity is per word. The model adapted afresh to each "
        "story, and separately through all the stories, and through each genre, without a "
        "reset.\n\n"
        "Untrimmed reading times were regressed on standardised word length, position in the "
        "sentence, frozen surprisal and adapted surprisal (reset for each story), with random "
        f"intercepts for {groups}; nested maximum-likelihood fits were compared by likelihood "
        f"ratio.{shift} A controlled regression added the word's Zipf frequency "
        f"({frequencies.name}), the log of its place in the story, and the previous word's length, "
        "frequency and surprisals. Because "
        "the words of a story share one adaptation, we also fitted the fixed effects to each story "
        f"of at least {regression.MIN_WORDS} timed words by least squares. The stories' slopes and "
        "gains in surprisal were tested against zero by t tests with Holm's correction. Resetting "
        f"was taken to keep most of the gain if the stories' gains exceeded "
        f"{perplexity.KEPT_SHARE:.0%} of the mean gain without it."
    )
