"""The findings, tables, figures and methods of the implicit-causality study."""

from collections.abc import Iterator

import pandas as pd

from wuglab.materials.tables import Table
from wuglab.runs.plan import Outcome, Tables
from wuglab.stats.r_script import refit_script
from wuglab.stats.wording import describe_test
from wuglab.studies.claims import ALPHA, claims_table, tally
from wuglab.studies.implicit_causality import analysis, charts
from wuglab.studies.implicit_causality.claims import describe_cells, evidence, shared_deviations
from wuglab.studies.implicit_causality.languages import LANGUAGES
from wuglab.studies.implicit_causality.scoring import split_notes, trial_table

REFERENCE = (
    "Davis, F. & van Schijndel, M. (2021). Uncovering constraint-based behavior in neural models "
    "via targeted fine-tuning. Proceedings of ACL-IJCNLP."
)
ROWS_NOTE = (
    "Verdicts on a pronoun follow the paper's t-test over rows. Rows that share a verb are not "
    "independent, so trust the mixed model beside it where the two disagree."
)


def outcome(
    stimuli: Table, language: str, materials: str, left_out: list[str], tables: Tables
) -> Outcome:
    trials = trial_table(stimuli, tables["scores"])
    fitted = {"pairs": analysis.pair_means(trials, ["model"]), "trials": trials}
    analyses = analysis.bias_analyses(fitted["pairs"])
    tests = analysis.run_tests(analyses, fitted)
    cells, verbs = analysis.cell_means(trials, ["model"]), analysis.verb_means(trials, ["model"])
    deviations = {
        model: shared_deviations(model, language, materials, bool(left_out))
        for model in trials["model"].unique()
    }
    claims = claims_table(evidence(language, cells, tests, deviations))
    return Outcome(
        findings=[*_findings(trials, cells, verbs, tests), *tally(claims)],
        tables={"claims": claims, "cells": cells, "tests": tests, "verbs": verbs, **fitted},
        figures={"cells": charts.cells_figure(verbs), "verbs": charts.verbs_figure(verbs)},
        methods=f"{describe_materials(stimuli, language, materials)}\n\n{_STATISTICS}",
        captions={
            "claims": "The paper's claims beside this run. Printed p-values are uncorrected.",
            "cells": "The mean probability of each pronoun after each class of verb.",
            "tests": "The subject_biased term is subject-biased minus object-biased verbs.",
        },
        notes=[*left_out, *split_notes(tables["scores"]), ROWS_NOTE],
        files={"refit.R": refit_script(each.refit for each in analyses)},
        references=[REFERENCE],
    )


def describe_bias(test: pd.Series) -> str:
    """What the test on the log odds shows, to follow a model's name."""
    if pd.isna(test["p"]):
        return "could not be tested for an implicit-causality bias"
    if test["p"] >= ALPHA:
        shown = "no reliable implicit-causality bias"
    else:
        shown = "an implicit-causality bias" if test["estimate"] > 0 else "a reversed bias"
    return f"shows {shown} ({test['estimate']:z.2f} in log odds, {describe_test(test)})"


def describe_materials(stimuli: Table, language: str, materials: str) -> str:
    verbs = stimuli.frame.drop_duplicates("verb")["bias"].value_counts()
    paper = LANGUAGES[language]
    source = {
        "bundled": f"The {paper.name} sentences were model-written and the verb classes "
        "model-labelled.",
        "published": f"The {paper.name} sentences were the authors', with verbs classed by the "
        f"norms of {paper.norms}.",
        "own": f"The sentences and verb classes came from {stimuli.name}.",
    }
    return (
        f"Following Davis and van Schijndel (2021), we scored {len(stimuli):,} sentences: "
        f"{verbs['subject']} subject-biased and {verbs['object']} object-biased verbs, with "
        f"{stimuli.frame['pair'].nunique()} pairs of nouns. {source[materials]} In each sentence "
        "we took the probability, over the whole vocabulary, of the pronoun that refers to the "
        "subject and of the one that refers to the object. A model's bias is the natural log odds "
        "of the subject's pronoun over the object's after subject-biased verbs, minus the same "
        "after object-biased verbs."
    )


_STATISTICS = (
    "As in the paper, each pronoun's probability was compared between the verb classes by a t-test "
    "over sentences, here with a Bonferroni correction for the two pronouns. We also fitted linear "
    "mixed models of each probability and of the log odds, averaged over the two orders of the "
    "nouns, with random intercepts for verbs and noun pairs (REML, Satterthwaite degrees of "
    "freedom)."
)


def _findings(
    trials: pd.DataFrame, cells: pd.DataFrame, verbs: pd.DataFrame, tests: pd.DataFrame
) -> Iterator[str]:
    for model, rows in trials.groupby("model", sort=False):
        own = cells[cells["model"] == model]
        test = analysis.tested_row(tests, str(model), "log odds mixed")
        yield (
            f"{model} {describe_bias(test)}. The object's pronoun has a mean probability of "
            f"{describe_cells(own, 'object')} after object-biased and subject-biased verbs; the "
            f"subject's, {describe_cells(own, 'subject')} after subject-biased and "
            "object-biased ones."
        )
        agreement = (
            f"In {model}, the pronoun that the verb's bias predicts is the likelier of the two in "
            f"{rows['congruent'].mean():.1%} of sentences."
        )
        r = analysis.norm_correlation(verbs[verbs["model"] == model])
        norms = f" Over verbs, its log odds correlate with the human norms at r = {r:.2f}."
        yield agreement + ("" if pd.isna(r) else norms)
