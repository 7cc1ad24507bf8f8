import pytest

from wuglab.studies.claims import Claim, Evidence, claims_table

NAN = float("nan")


@pytest.mark.parametrize(
    ("direction", "estimate", "p", "verdict"),
    [
        (1, 0.4, 0.01, "replicated"),
        (-1, -0.4, 0.01, "replicated"),
        (1, -0.4, 0.01, "reversed"),
        (1, 0.4, 0.05, "inconclusive"),
        (1, 0.4, NAN, "inconclusive"),
        (0, 0.4, 0.2, "also_null"),
        (0, -0.4, 0.01, "new_effect"),
        (0, NAN, NAN, "not_run"),
    ],
)
def test_the_verdict_follows_the_sign_and_the_corrected_p(direction, estimate, p, verdict):
    assert Evidence("m", Claim("c", "1", direction), "o", estimate, p).verdict == verdict


def test_signed_figures_do_not_look_like_spreadsheet_formulas():
    table = claims_table([Evidence("m", Claim("c", "-0.89 ms", 0), "+0.31 bits")])
    assert table.loc[0, ["published", "observed"]].tolist() == ["−0.89 ms", "0.31 bits"]
