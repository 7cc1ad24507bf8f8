"""What the four adaptation studies have in common."""

import pandas as pd
import pytest
from study_designs import SMALL

import wuglab
from wuglab import WuglabError


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("lr", [0, float("inf")])
def test_a_rate_that_cannot_adapt_is_refused(causal, name, lr):
    with pytest.raises(WuglabError, match="above 0"):
        wuglab.study(name, causal, stimuli=SMALL[name], lr=lr)


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
@pytest.mark.parametrize("name", SMALL)
def test_a_second_model_changes_nothing_for_the_first(name, causal):
    other = causal.untrained_copy(1)
    options = {"stimuli": SMALL[name]} | ({} if name == "reading" else {"repeats": 1})
    alone, both = (wuglab.study(name, models, **options) for models in (causal, [other, causal]))
    for table in ("claims", "tests", "estimates"):
        rows = both.tables[table]
        assert set(rows["model"]) == {other.label, causal.label}
        own = rows[rows["model"] == causal.label].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone.tables[table], check_dtype=False)
    assert all(chart.to_dict() for chart in both.figures.values())
