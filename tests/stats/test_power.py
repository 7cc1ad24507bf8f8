import io
import json

import numpy as np
import pandas as pd
import pytest
from after_fit_cases import table
from command_line import run_wuglab
from scipy import stats

import wuglab
from wuglab import WuglabError

ROWS = table("seed2")
PAIRED = {"levels": "c=easy,hard", "sd": {"item": 2, "residual": 1}}


def near(found, expected, n):
    return abs(found - expected) < 3 * np.sqrt(expected * (1 - expected) / n)


def test_paired_items_have_the_power_of_the_paired_t_test():
    found = wuglab.power(
        "y ~ c + (1|item)", effect="c=1", vary="item=12", simulations=100, **PAIRED
    )
    exact = stats.nct.sf(stats.t.ppf(0.975, 11), 11, np.sqrt(12 / 2))
    assert near(found["power"][0], exact, 100)


def test_no_effect_is_found_at_the_rate_alpha():
    how = {"levels": "c=a,b,c", "effect": "cb=0", "sd": "residual=1", "vary": "rows=12"}
    assert near(wuglab.power("y ~ c", alpha=0.2, simulations=200, **how)["power"][0], 0.2, 200)


@pytest.mark.parametrize(("family", "information"), [("binomial", 0.24), ("poisson", 0.98)])
def test_other_families_have_the_power_that_their_information_gives(family, information):
    effect = 2 / np.sqrt(400 * information / 4)  # two standard errors
    how = {"effect": {"Intercept": -effect / 2, "c": effect}, "vary": "rows=400", "family": family}
    found = wuglab.power("y ~ c", levels="c=a,b", simulations=100, **how)
    assert near(found["power"][0], stats.norm.sf(1.96 - 2), 100)


@pytest.mark.parametrize(
    ("formula", "how"),
    [
        ("cbind(count, n) ~ a + (1|item)", {"family": "binomial"}),
        ("count/(count + n) ~ a + (1|item)", {"family": "binomial", "weights": "count + n"}),
        ("count ~ a + offset(log(n)) + (1|item)", {"family": "poisson"}),
        ("y ~ a + (1|item)", {"weights": "n"}),
    ],
)
@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
def test_a_stated_effect_replaces_the_pilots(formula, how):
    how = how | {"pilot": ROWS, "vary": "item=20", "simulations": 4, "alpha": 1e-3}
    found = pd.concat(wuglab.power(formula, effect={"a": size}, **how) for size in (0, 2.5))
    assert found[["power", "failed"]].to_numpy().tolist() == [[0, 0], [1, 0]]


def two_by_two_pilot():
    item, a, b = np.indices((12, 2, 2)).reshape(3, -1)
    y = np.random.default_rng(0).normal(item * 30 + 60 * a * b, 50)
    return (
        pd.DataFrame({"item": item, "a": a, "b": b, "y": y})
        .replace({0: "no", 1: "yes"})
        .assign(item=item)
    )


@pytest.mark.parametrize("contrasts", ["treatment", "simple"])
@pytest.mark.parametrize("effect", [0, -30])
def test_the_stated_effect_is_the_one_that_is_tested(contrasts, effect):
    how = {"pilot": two_by_two_pilot(), "term": "a", "sd": "residual=50", "vary": "item=20"}
    found = wuglab.power(
        "y ~ a * b + (1|item)", effect={"a": effect}, contrasts=contrasts, simulations=30, **how
    )
    reach, t = stats.t.ppf(0.975, 57), abs(effect) / 50 * np.sqrt(20)
    assert near(found["power"][0], stats.nct.sf(reach, 57, t) + stats.nct.cdf(-reach, 57, t), 30)
    assert f"the effect a (yes) = {effect}" in found.attrs["answer"]


def test_a_coefficient_that_is_tested_alone_is_set_alone():
    how = {"pilot": two_by_two_pilot(), "term": "ayes", "vary": "item=4", "simulations": 1}
    assert (
        "a (yes) = 10, in"
        in wuglab.power("y ~ a * b + (1|item)", effect="a=10", **how).attrs["note"]
    )


def test_the_only_term_with_a_stated_effect_is_tested():
    how = {"pilot": two_by_two_pilot(), "vary": "item=4", "simulations": 1}
    for term in ("b", "a:b"):
        found = wuglab.power("y ~ a * b + (1|item)", effect={term: 10}, **how)
        assert f"power for {term}" in found.attrs["answer"]
    with pytest.raises(WuglabError, match="Name the --term"):
        wuglab.power("y ~ a * b + (1|item)", effect={"a": 10, "b": 10}, **how)


def test_the_limit_counts_rows():
    with pytest.raises(WuglabError, match="item = 600000, an experiment has 2,400,000 rows"):
        wuglab.power("y ~ a + (1|item)", pilot=two_by_two_pilot(), vary="item=600000")


def test_the_search_stops_when_there_are_enough_and_the_command_agrees(tmp_path, capsys):
    how = {"levels": "c=a,b", "effect": "c=1.5", "sd": "residual=1", "simulations": 20}
    found = wuglab.power("y ~ c", plot=tmp_path / "curve.json", **how)
    assert found["enough"].tolist() == [False] * (len(found) - 1) + [True]
    assert f"rows = {found[found['enough']]['rows'].min()} (" in found.attrs["answer"]
    drawn = max(json.loads((tmp_path / "curve.json").read_text())["datasets"].values(), key=len)
    assert [row["power"] for row in drawn] == found["power"].tolist()
    flags = [text for name, value in how.items() for text in (f"--{name}", str(value))]
    assert run_wuglab(["power", "y ~ c", "--vary", "rows=12", *flags]) == 0
    alone = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(alone, found[found["rows"] == 12].reset_index(drop=True))


def test_a_power_near_the_target_is_too_close_to_call_on_either_side_of_it(caplog):
    caplog.set_level("INFO", "wuglab")
    how = {"levels": "c=a,b", "effect": "c=1", "sd": "residual=1", "simulations": 20}
    power = wuglab.power("y ~ c", vary="rows=16", **how)["power"][0]
    assert "Simulating rows = 16." in caplog.text
    for target in (power - 0.02, power + 0.02):
        found = wuglab.power("y ~ c", vary="rows=16", target=target, **how)
        answer = found.attrs["answer"]
        assert not found["enough"][0]
        assert answer.startswith("No size tried clearly") and "too close to call at rows" in answer


def test_with_no_pilot_a_group_that_is_varied_unasked_is_announced(caplog):
    caplog.set_level("INFO", "wuglab")
    how = {"levels": "c=a,b", "effect": "c=9", "sd": ["item=1", "reader=1", "residual=1"]}
    found = wuglab.power("y ~ c + (1|item) + (1|reader)", vary="reader=8", simulations=10, **how)
    assert "add --vary item=24" in caplog.text and found["item"][0] == 8


@pytest.mark.parametrize(
    ("how", "problem"),
    [
        ({"effect": None}, "--effect NAME=NUMBER for chard"),
        ({"effect": "speed=1"}, "cannot be for 'speed'"),
        ({"effect": "c=big"}, "takes NAME=NUMBER"),
        ({"sd": "item=1"}, "for residual"),
        ({"family": "binomial", "sd": "item=1"}, "depends on the baseline"),
        ({"vary": "reader=10"}, "Choose from: item"),
        ({"vary": "item=1.5"}, "whole numbers"),
        ({"vary": "item=1500000"}, "3,000,000 rows"),
        ({"term": "x"}, "Name the --term"),
        ({"between": "c=reader"}, "groups are: item"),
        ({"between": "c=item"}, "cannot be told from the residual"),
        ({"pilot": ROWS.assign(c=1)}, "pilot gives the design"),
        ({"trim": 2}, "apply to a pilot"),
        ({"alpha": 5}, "between 0 and 1"),
    ],
)
def test_refusals(how, problem):
    with pytest.raises(WuglabError, match=problem):
        wuglab.power("y ~ c + (1|item)", **{"effect": "c=1"} | PAIRED | how)
