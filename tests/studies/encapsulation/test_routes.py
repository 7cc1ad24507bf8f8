import pytest

import wuglab


@pytest.fixture(scope="module")
def stimuli():
    frame = wuglab.stimuli("encapsulation").query("relation == 'dobj' and set != '3'")
    frame = frame[frame["condition"].isin(["plausible", "implausible"])]
    return frame[frame["set"].eq("2") | frame["item"].astype(int).le(8)]


@pytest.mark.filterwarnings("ignore:.*splits")
def test_the_study_traces_as_the_command_does(stimuli, masked):
    pairs = stimuli.groupby(["set", "condition"]).head(6)
    run = wuglab.study("encapsulation", masked, stimuli=pairs, head="1-2", routes=True)
    watch = {"head": "1-2", "source": "dependent", "target": "governor"}
    alone = wuglab.trace(
        pairs[pairs["set"] == "1"], masked, through="inputs,layers", **watch
    ).tables
    sign = 1 if alone["difference"]["first_label"][0] == "plausible" else -1
    ours = run.tables["sites"].query("stimulus_set == '1'")["estimate"] * sign
    assert ours.tolist() == pytest.approx(
        alone["effects"]["estimate"].tolist(), abs=1e-4, nan_ok=True
    )
    assert "dobj route in other sets" in set(run.tables["tests"]["analysis"])
