"""The studies that set models against people, on made-up surprisals and responses."""

import numpy as np
import pandas as pd
from adaptation_designs import first_tests, named_tests

import wuglab
from null_simulations import Simulation
from null_simulations.predict import SLOPE_SD, SLOPES
from wuglab.protocol.steps import Values
from wuglab.studies.effect_sizes.study import item_slopes
from wuglab.studies.predictability.study import gains as gains_over_rivals
from wuglab.studies.reading import likelihood, perplexity, regression
from wuglab.studies.reading.study import ADAPTED, estimates


def reading(random):
    """Adapting helps some stories and harms others. On average, times follow frozen surprisal."""
    story, zone = np.indices((10, 100)).reshape(2, -1)
    bits = random.gamma(3, 2, 1000)
    gain = random.normal(random.normal(0, 0.07, 10)[story], 0.7)
    columns = {name: random.normal(size=1000) for name in regression.CONTROLS["published"]}
    columns |= {"surprisal": bits, "adapted_surprisal": bits - gain, "corpus_surprisal": bits}
    rows = pd.DataFrame({"model": "m", "story": story, "zone": zone, "genre": "", **columns})
    slopes = random.normal([2, 0], [1, 2], (10, 2))[story]
    rt = random.normal(330, 15, 10)[story] + slopes[:, 0] * bits + slopes[:, 1] * gain
    times = rows.assign(rt=rt + random.gamma(4, 15, 1000), in_published=True, in_controlled=False)
    held_out = likelihood.held_out(times).loc[lambda df: df["analysis"] == ADAPTED]
    table = estimates(perplexity.gains(rows), held_out[:0], held_out)
    gain, added = (
        first_tests(Values({}, estimates=table), "reading", slice(i, i + 1)) for i in (0, 1)
    )
    return {
        "gain": gain["p"].item(),
        "adapted surprisal adds to frozen": added["p_adjusted"].item(),
    }


def predictability(random):
    """A mean time for each word, with the slopes of `predict`'s simulations."""
    text = np.repeat(range(60), 8)
    rows = pd.DataFrame({"text": text, "rt": random.gamma(4, 25, 480)})
    rows["rt"] += random.normal(800, 20, 60)[text]
    for name, slope in SLOPES.items():
        rows[name] = random.gamma(3, 2, 480)
        rows["rt"] += random.normal(slope, SLOPE_SD, 60)[text] * (rows[name] - 6)
    people = wuglab.Responses(
        rows, response="rt", predictor=list(SLOPES), item="text", baseline="1"
    )
    tested = people.compare()["gains"].assign(language="en", text=lambda rows: rows["unit"])
    table = gains_over_rivals({"tested": tested}, pd.DataFrame({"model": ["useless", "first"]}))
    wanted = (table["model"] + " " + table["rival"]).isin(["useless baseline", "first second"])
    found = first_tests(Values({}, gains=table[wanted]), "predictability", slice(2))
    return dict(zip(["gain", "difference"], found["p_adjusted"], strict=True))


def effect_sizes(random):
    """People's effects and the model's both vary by item, but independently."""
    kind, item = np.indices((4, 24)).reshape(2, -1)
    frozen = random.normal(0, 1.5, 24)[item] + random.gamma(4, 1.5, 96) - 6
    people = np.array([200, 64, 150, 57])[kind] + random.normal(0, 15, 24)[item]
    people += random.normal(0, np.array([35, 35, 50, 10])[kind])
    frozen *= np.array([1.3, 0.85, 0.7, 0.2])[kind]
    columns = {"construction": np.array([*"abcd"])[kind], "item": item, "roi": 1}
    rows = pd.DataFrame({"model": "m", **columns, "frozen": frozen, "people": people})
    mean = first_tests(Values({}, effects=rows[kind == 0]), "effect-sizes")
    by_item = named_tests(Values({}, item_slopes=item_slopes(rows)), "effect-sizes", "by item")
    return {"a construction's mean": mean["p"].item(), "hard items": by_item["p"].item()}


SIMULATIONS = [
    Simulation("study effect-sizes", "24 items in 4 constructions", effect_sizes, 1000, quick=4),
    Simulation("study reading", "10 stories of 100 words", reading, full=200, quick=2),
    Simulation("study predictability", "60 texts of 8 words", predictability, full=200, quick=2),
]
