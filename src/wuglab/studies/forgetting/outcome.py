"""The paper's claims about forgetting, and the run's tables, findings and methods."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from wuglab.errors import listing
from wuglab.runs.plan import Outcome, Tables
from wuglab.stats.r_script import refit_script
from wuglab.studies import adaptation
from wuglab.studies.claims import Claim, tally
from wuglab.studies.forgetting import analysis, charts
from wuglab.studies.forgetting.settings import Settings
from wuglab.studies.request import Request

PAPER_SENTENCES = 1000

CLAIMS = {
    analysis.LEARNT: Claim("Adapting to a genre lowers its perplexity", "about 240 to 38", 1),
    analysis.FORGOTTEN: Claim("A second genre undoes part of that", "about 38 to 73", 1),
    analysis.KEPT: Claim("Perplexity stays below where it began", "about 240 to 73", 1),
}
_TREEBANK = "Silveira, N., et al. (2014). A gold standard dependency corpus for English."
_CAPTIONS = {
    "claims": adaptation.CLAIMS_CAPTION,
    "perplexity": "Perplexity per token on held-out text of the first genre.",
    "tests": adaptation.TESTS_CAPTION,
}


@dataclass(frozen=True)
class Design:
    source: str
    n_genres: int  # in the source
    n_repeated: int
    n_primes: list[int]  # for each first adaptation
    n_tests: list[int]


def combine(request: Request, settings: Settings, design: Design, tables: Tables) -> Outcome:
    trials = tables["trials"]
    models = trials["model"].unique().tolist()
    pairs = analysis.by_pair(trials)
    adaptations = analysis.by_adaptation(pairs)
    overall = 2 ** adaptations.groupby("model").mean()
    estimates = analysis.estimates(adaptations)
    tests = adaptation.one_sample_tests(estimates, CLAIMS)
    deviations = [
        f"learning rate {settings.lr:g}",
        f"the genres of {design.source}",
        f"{_span(design.n_primes)} sentences a genre",
    ]
    claims = adaptation.judge(CLAIMS, tests, models, partial(_observed, overall), deviations)
    perplexity = (2**pairs).reset_index()
    findings = [text for model in models for text in _findings(model, overall, tests)]
    return Outcome(
        findings=[*findings, *tally(claims)],
        tables={
            "claims": claims,
            "perplexity": perplexity,
            "tests": tests,
            "estimates": estimates,
            "trials": trials,
        },
        figures={"stages": charts.stages_figure(perplexity)},
        methods=_methods(request, settings, design, trials),
        captions=_CAPTIONS,
        notes=_notes(request, design, trials),
        files={"refit.R": refit_script(adaptation.one_sample_refits(tests))},
        references=[adaptation.PAPER, *[_TREEBANK] * (request.materials != "own")],
    )


def _observed(overall: pd.DataFrame, model: str, name: str, test: pd.Series | None) -> str:
    earlier, later = sorted(analysis.CONTRASTS[name], key=analysis.STAGES.index)
    return f"{overall.loc[model, earlier]:.1f} to {overall.loc[model, later]:.1f}"


def _findings(model: str, overall: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    before, after_first, after_both = overall.loc[model, analysis.STAGES]
    results = adaptation.results_of(tests, model)
    learnt, forgotten = results[analysis.LEARNT], results[analysis.FORGOTTEN]
    return [
        f"On held-out text of a genre, the perplexity of {model} is {before:.1f} before adapting, "
        f"{after_first:.1f} after that genre, and {after_both:.1f} after a second genre too.",
        f"In bits a token, {model} gains {learnt['estimate']:.3f} from the first genre "
        f"({adaptation.describe(learnt)}), and its loss to the second is "
        f"{forgotten['estimate']:.3f} ({adaptation.describe(forgotten)}).",
    ]


def _span(counts: list[int]) -> str:
    low, high = min(counts), max(counts)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _n_pairs(trials: pd.DataFrame) -> int:
    return len(trials.drop_duplicates(["first", "second"]))


def _notes(request: Request, design: Design, trials: pd.DataFrame) -> list[str]:
    notes = []
    if request.size == "quick":
        notes.append(
            f"This quick run has {_n_pairs(trials)} of {design.n_genres * (design.n_genres - 1)} "
            f"ordered pairs of genres and {_span(design.n_primes)} sentences a genre. So few may "
            "teach the model more about lone sentences than about a genre. --size paper runs "
            f"every pair, with up to {PAPER_SENTENCES:,} sentences."
        )
    if design.n_repeated:
        notes.append(
            f"{design.n_repeated:,} repeats of earlier sentences were left out, so that no "
            "held-out sentence is also adapted to."
        )
    return notes


def _methods(request: Request, settings: Settings, design: Design, trials: pd.DataFrame) -> str:
    step = adaptation.describe_step(trials["model"].unique(), settings.lr, request.start_token)
    return (
        f"{step} The texts were from {design.source}, in the genres "
        f"{listing(trials['first'].unique(), 50)}. For {_n_pairs(trials)} ordered pairs of genres, "
        f"the model adapted to {_span(design.n_primes)} randomly drawn sentences of the first and "
        f"then to a sample of the second. We scored {_span(design.n_tests)} held-out sentences of "
        "the first genre, with the weights frozen, before adapting, after the first genre and "
        "after both.\n\n"
        f"Each of the {len(design.n_primes)} adaptations to a first genre was one observation, "
        "averaged over the second genres that followed it. Differences between stages in surprisal "
        "per token were tested against zero by t tests with Holm's correction. Perplexities are "
        "geometric means over those adaptations."
    )
