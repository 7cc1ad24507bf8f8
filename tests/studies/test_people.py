"""The two studies that set models beside people."""

import made_responses
import numpy as np
import pandas as pd
import plain
import pytest
import tiny_models

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")


def test_predictability_finds_the_model_that_the_times_follow(causal, tmp_path):
    random = np.random.default_rng(0)
    words = made_responses.texts(random, 20, 12).rename(columns={"bits": "cloze_s"})
    bits = wuglab.surprisal(words, causal, words="word", group="text")["surprisal"]
    rows = made_responses.readings(words.assign(bits=bits), random, 6, slope=12)
    rows = rows.rename(columns={"rt": "RTfirstpass"})
    others = [tiny_models.build("gpt2", causal.tokenizer, seed=seed) for seed in (1, 2)]
    others = [
        tiny_models.save(tmp_path / n, o, causal.tokenizer)
        for n, o in zip("ab", others, strict=True)
    ]
    run = wuglab.study("predictability", [causal, *others], stimuli=rows)
    verdicts = run.tables["claims"].groupby("model", sort=False)["verdict"].agg(list).tolist()
    assert verdicts[0] == ["replicated", "replicated"] and verdicts[1][0] == "inconclusive"
    power = run.tables["power"].dropna(subset="perplexity")
    assert power["perplexity"].iloc[0] == pytest.approx(2 ** bits.mean(), rel=1e-4)
    assert run.tables["claims"]["estimate"][0] == pytest.approx(power["delta_loglik"].iloc[0])
    slope = np.polyfit(np.log2(power["perplexity"]), power["delta_loglik"], 1)[0]
    assert run.tables["perplexity_slopes"]["estimate"].item() == pytest.approx(slope)


def test_predictability_does_not_take_one_readers_effect_for_everyones(causal):
    random = np.random.default_rng(0)
    words = made_responses.texts(random, 30, 12)
    bits = wuglab.surprisal(words, causal, words="word", group="text")["surprisal"]
    rows = made_responses.readings(words.assign(bits=bits), random, 4)
    rows["rt"] += 60 * rows["bits"] * rows["reader"].eq("r0")
    run = wuglab.study("predictability", causal, stimuli=rows.drop(columns="bits"))
    assert run.tables["claims"]["verdict"].tolist() == ["inconclusive"]


def test_effect_sizes_are_the_slopes_times_the_differences_in_surprisal(causal, tmp_path):
    items = made_responses.garden_paths()
    times = made_responses.stories(tmp_path)
    run = wuglab.study("effect-sizes", causal, stimuli=items, times=times, size="paper")
    slopes, row = run.tables["conversion"]["estimate"][:3].to_numpy(), items.iloc[0]
    pair = wuglab.unmark(plain.table(row["sentence"], row["control"]))
    bits = wuglab.surprisal(
        plain.table(*pair["text"]), causal, start_token="spaced", correction=False
    )
    hard, easy = (own.to_numpy()[-2:-5:-1] for _, own in bits.groupby("row")["surprisal"])
    effect = run.tables["effects"].iloc[0]
    assert effect["frozen"] == pytest.approx(slopes @ (hard - easy), abs=1e-3)
    assert effect["adapted"] != pytest.approx(effect["frozen"], abs=1e-3)
    read = run.tables["words"].query("position == 1")
    assert read.groupby("list").size().tolist() == [3 + 2] * 4
    assert read["sentence"].nunique() == 12 + 2

    def slope(rows):
        predictors = pd.get_dummies(rows[["frozen", "construction"]]).to_numpy(float)
        return np.linalg.lstsq(predictors, rows["people"])[0][0]

    effects, hard = run.tables["effects"], run.tables["tests"].set_index("analysis").loc["by item"]
    without = [slope(effects[effects["item"] != item]) for item in effects["item"].unique()]
    expected = [slope(effects), np.sqrt(2 * np.var(without)), 2]
    assert hard[["estimate", "se", "df"]].tolist() == pytest.approx(expected)
