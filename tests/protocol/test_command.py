from dataclasses import dataclass

import altair as alt
import pandas as pd
import pytest

import wuglab
from wuglab.models.spec import model_specs
from wuglab.protocol.command import Command


@dataclass(frozen=True)
class Settings:
    times: int = 2


def counting():
    command = Command("count", question="How long?", takes=["texts"])

    @command.measure(save=False)
    def scores(model, texts):
        return wuglab.surprisal(pd.DataFrame({"sentence": texts}), model, by="sentence")

    @command.table
    def lengths(texts, settings, scores):
        return pd.DataFrame({"n": [settings.times * len(texts)], "scored": len(scores)})

    @command.figure
    def figures(lengths):
        yield "bars", alt.Chart(lengths).mark_bar().encode(y="n:Q"), "Bars."

    command.text(lambda texts: f"How long are {len(texts)} texts?", name="question")
    command.text(lambda: "Long.", name="answer")
    command.text(lambda: None, name="refit.R")
    command.record(lambda specs: {"title": f"{len(specs)} models"})
    return command


@pytest.mark.parametrize("n_models", [0, 1])
def test_a_command_needs_no_table_of_items_and_no_model(causal, n_models):
    specs = model_specs(causal, {})[:n_models]
    run = counting().run(specs, {}, Settings(), texts=["The cat sleeps.", "A dog."])
    assert list(run.tables) == ["lengths"] and list(run.figures) == ["bars"]
    assert run.tables["lengths"].to_numpy().tolist() == [[4, 2 * n_models]]
    assert run.record["settings"] == {"seed": 0, "times": 2}
    assert run.record["title"] == f"{n_models} models"
