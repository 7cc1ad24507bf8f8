"""From the scored sentences to tables, findings and a methods section."""

from functools import partial

import pandas as pd

from wuglab.errors import listing
from wuglab.runs.plan import Outcome, Tables
from wuglab.stats.r_script import refit_script
from wuglab.studies import adaptation
from wuglab.studies.claims import tally
from wuglab.studies.datives import analysis, charts
from wuglab.studies.datives.claims import CLAIMS, describe_gain, observed
from wuglab.studies.datives.design import SIZES, Size
from wuglab.studies.datives.settings import Settings
from wuglab.studies.datives.stimuli import STRUCTURES
from wuglab.studies.request import Request

_MATERIALS = {
    "bundled": "model-written datives and fillers",
    "published": "the authors' datives, with fillers from WikiText-2",
    "own": "own sentences",
}
_WIKITEXT = "Merity, S., et al. (2017). Pointer sentinel mixture models."
_CAPTIONS = {
    "claims": adaptation.CLAIMS_CAPTION,
    "sweep": "The mean gain in bits a token at each rate, and the share by which perplexity fell.",
    "tests": adaptation.TESTS_CAPTION,
}


def combine(
    request: Request, settings: Settings, size: Size, cautions: list[str], tables: Tables
) -> Outcome:
    trials = analysis.trials_table(tables["frozen"], tables["adapted"])
    models = trials["model"].unique().tolist()
    gains = analysis.gains_table(trials)
    estimates = analysis.estimates(gains, settings.lr)
    tests = adaptation.one_sample_tests(estimates, CLAIMS)
    deviations = [
        f"learning rate {settings.lr:g}, fixed in advance",
        *([] if request.materials == "published" else [_MATERIALS[request.materials]]),
        *_shortfalls(size),
    ]
    wording = partial(observed, gains, settings.lr)
    claims = adaptation.judge(CLAIMS, tests, models, wording, deviations)

    finished = gains.dropna(subset="gain")
    figures = {"sweep": charts.sweep_figure(finished)} if len(finished) else {}
    if (finished["lr"] == settings.lr).any():
        figures["same_test"] = charts.same_test_figure(finished, settings.lr)
    findings = [text for model in models for text in _findings(model, tests, gains)]
    return Outcome(
        findings=[*findings, *tally(claims)],
        tables={
            "claims": claims,
            "sweep": analysis.sweep_table(gains),
            "tests": tests,
            "estimates": estimates,
            "gains": gains,
            "trials": trials,
        },
        figures=figures,
        methods=_methods(request, settings, size, models),
        captions=_CAPTIONS,
        notes=[*_notes(request, size), *cautions],
        files={"refit.R": refit_script(adaptation.one_sample_refits(tests))} if len(tests) else {},
        references=[adaptation.PAPER, *[_WIKITEXT] * (request.materials == "published")],
    )


def _findings(model: str, tests: pd.DataFrame, gains: pd.DataFrame) -> list[str]:
    results, found = adaptation.results_of(tests, model), []
    for form in STRUCTURES:
        words = results.get(analysis.gain_name(analysis.WORDS, form))
        syntax = results.get(analysis.gain_name(analysis.SYNTAX, form))
        if words is not None and syntax is not None:
            found.append(
                f"After {form} primes, the perplexity of {model} shows a "
                f"{describe_gain(words['estimate'])} on the same words in the other form, and a "
                f"{describe_gain(syntax['estimate'])} on new words in the same form."
            )
    for form in STRUCTURES:
        if (test := results.get(analysis.advantage_name(form))) is not None:
            found.append(
                f"On the same new {form} sentences, {model} gains {abs(test['estimate']):.2f} bits "
                f"a token {'more' if test['estimate'] > 0 else 'less'} from {form} primes than "
                f"from {analysis.OTHER[form]} ones ({adaptation.describe(test)})."
            )
    own = gains[(gains["model"] == model) & (gains["shared"] == analysis.WORDS)]
    for lr, diverged in own.groupby("lr")["diverged"]:
        if diverged.any():
            found.append(
                f"At the rate {lr:g}, {diverged.sum()} of {len(diverged)} adaptations of {model} "
                "diverged. Their results are missing."
            )
    return found


def _shortfalls(size: Size) -> list[str]:
    counts = {"primes": "primes", "tests": "tests", "fillers": "fillers", "repeats": "repetitions"}
    return [
        f"{getattr(size, name)} {noun}, not {getattr(SIZES['paper'], name):,}"
        for name, noun in counts.items()
        if getattr(size, name) != getattr(SIZES["paper"], name)
    ]


def _notes(request: Request, size: Size) -> list[str]:
    shortfalls = "; ".join(_shortfalls(size))
    if request.size == "quick":
        return [
            f"This quick run is smaller than the paper's: {shortfalls}. It tries {len(size.rates)} "
            "rates. --size paper runs the whole protocol, as far as the materials reach."
        ]
    return [f"This run differs from the paper's in size: {shortfalls}."] if shortfalls else []


def _methods(request: Request, settings: Settings, size: Size, models: list[str]) -> str:
    rates = listing((f"{rate:g}" for rate in size.rates), 50)
    return (
        f"{adaptation.describe_step(models, settings.lr, request.start_token)} The materials were "
        f"{_MATERIALS[request.materials]}. In each of {size.repeats} repetitions we drew "
        f"{size.primes} prime items, {size.tests} test items and {size.fillers:,} fillers. The "
        "model adapted once to the double-object primes shuffled among the fillers and, from its "
        "original weights, once to the prepositional primes in the same order. It was then frozen "
        "and scored on the primes in the other form (shared words), and on the test items in the "
        f"primed form (shared syntax) and in the other form. The sweep had the rates {rates}.\n\n"
        "The gain is the fall in surprisal per token on a test set. As a fall alone may only show "
        "that the model has met short, simple sentences, we also compared the two adapted models "
        "on the same test sentences. Each repetition gave one estimate, tested against zero by a "
        f"t test with Holm's correction, at the rate {settings.lr:g}, which was fixed in advance. "
        "The cost of a high rate was measured at the highest one at which no adaptation diverged."
    )
