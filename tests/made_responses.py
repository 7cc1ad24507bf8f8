"""Simulated readers, whose times follow a known rule."""

from functools import cache

import numpy as np
import pandas as pd
import tiny_models
import wordfreq


@cache
def lexicon():
    words = [word for word in tiny_models.common_words()[:1500] if word.isalpha()]
    frame = pd.DataFrame({"word": words, "len": map(len, words)})
    return frame.assign(zipf=[wordfreq.zipf_frequency(word, "en") for word in words])


def texts(random, n_texts, n_words):
    """`bits` is like surprisal: it goes with frequency, and with its text."""
    words = lexicon().sample(n_texts * n_words, replace=True, random_state=random)
    words = words.reset_index(drop=True)
    words["text"], words["position"] = words.index // n_words + 1, words.index % n_words + 1
    of_text = random.normal(0, 1, n_texts)[words["text"] - 1]
    return words.assign(bits=20 - 2 * words["zipf"] + of_text + random.gamma(2, 1.5, len(words)))


def readings(words, random, readers, slope=0.0):
    """Texts, words and readers each have their own speed, so no two rows are independent."""
    own = random.normal(0, 25, len(words))
    own += random.normal(0, 15, words["text"].max())[words["text"] - 1]
    expected = 400 + 6 * words["len"] - 15 * words["zipf"] + slope * words["bits"]
    words = words.assign(rt=expected + own)
    rows = pd.concat([words.assign(reader=f"r{n}") for n in range(readers)], ignore_index=True)
    speeds = random.normal(0, 40, readers).repeat(len(words))
    return rows.assign(rt=(rows["rt"] + speeds + random.normal(0, 30, len(rows))).round(1))


def small(seed=0, slope=4.0, readers=3):
    random = np.random.default_rng(seed)
    return readings(texts(random, 8, 14), random, readers, slope)


def garden_paths():
    """As `effect-sizes` takes them."""
    rows = []
    for item, (noun, verb) in enumerate([("man", "left"), ("girl", "saw"), ("team", "lost")]):
        for name, middles, effect in [
            ("MV/RR", ["sent the book", "who was sent the book"], 130 + 9 * item**2),
            ("NP/S", ["knew the boy", "knew that the boy"], 60 + 5 * item),
        ]:
            pair = [f"The {noun} {middle} {verb} {{critical:it}} there." for middle in middles]
            rows.append((item, name, *pair, effect))
    frame = pd.DataFrame(rows, columns=["item", "construction", "sentence", "control", "effect"])
    fillers = pd.DataFrame({"item": [8, 9], "sentence": ["We went home.", "It was very late."]})
    return pd.concat(
        [frame.assign(roi=1), fillers.assign(construction="filler")], ignore_index=True
    )


def stories(folder):
    rows = small(readers=1).rename(columns={"text": "story", "position": "zone"})
    rows.assign(sentence=rows["zone"] // 8).to_csv(folder / "times.csv", index=False)
    return str(folder / "times.csv")
