"""Runs of a study that loads no model, and hands back given tables, figures and sentences."""

import numpy as np
import pandas as pd
from made_studies import ITEMS

import wuglab

HOSTILE = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'> {{7*7}} [bold]"


def given_study(rows=None, *, question="Is it so?", **more):
    """Its `scores` are the `rows`, which name their models. It has the settings `lr` and `note`."""
    study = wuglab.Study("made", question=question, materials=wuglab.Materials(ITEMS), **more)

    @study.settings
    class Settings:
        given: bool = False
        lr: float = 0.02
        note: str = ""

    @study.measure(save=rows is not None)
    def scores(model):
        raise AssertionError("no model should run")

    study.stand_in(lambda: pd.DataFrame({"model": ["m"]}) if rows is None else rows, when="given")
    return study


def run_given(study, **options):
    return wuglab.study(study, given=True, **options)


def add_table(study, name, frame, caption="Shown."):
    def table():
        return frame

    table.__doc__ = caption
    study.table(table, name=name)


def add_figure(study, name, chart, caption="Drawn."):
    def figure():
        yield name, chart, caption

    study.figure(figure, name=name)


def run_of(out=None, **tables):
    study = given_study()
    for name, frame in tables.items():
        add_table(study, name, frame)
    return run_given(study, out=out)


def run_with_chart(chart, out=None):
    """Its one figure is named f."""
    add_figure(study := given_study(), "f", chart)
    return run_given(study, out=out)


def small_run(*models, mean=5, **options):
    """A claim, a figure and two tables, with text that a page must not run."""
    models, random = models or ["m"], np.random.default_rng(0)
    trials = pd.concat(
        pd.DataFrame({"model": model, "item": ["007", "NA", "1.10", ""]}).assign(
            condition=["a", "b", "a", HOSTILE[:18]],
            sentence=HOSTILE,
            value=random.normal(mean, 0.5, 4),
        )
        for model in models
    ).reset_index(drop=True)
    study = given_study(trials)
    claim = wuglab.Claim("Values are high.", expect="positive", published="t = 9")
    study.test("value ~ 1", on="scores", claim=claim)
    means = trials.groupby("model", sort=False)["value"].mean().reset_index(name="effect")
    add_table(study, "means", means)
    add_table(study, "trials", trials)
    how = {"x": "condition", "y": "value", "tooltip": ["sentence"], "column": "model"}
    add_figure(study, "values", wuglab.charts.means(trials, **how), f"Values. {HOSTILE}")
    study.text(lambda: HOSTILE, name="answer")
    study.text(lambda: HOSTILE, name="results_paragraph")
    study.text(lambda: [f"The mean is {trials['value'].mean():.3f}.", HOSTILE], name="findings")
    return run_given(study, **options)


def assert_same_tables(first, second):
    assert list(first.tables) == list(second.tables)
    for name, frame in first.tables.items():
        pd.testing.assert_frame_equal(frame, second.tables[name], check_exact=True)
