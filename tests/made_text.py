"""Made-up text with a long tail of rare words and phrases, as real text has."""

from functools import cache
from itertools import accumulate, product
from random import Random


@cache
def made_words(size):
    syllables = [c + v for c in "bdgklmnprstwz" for v in "aeiou"]
    words = ["".join(parts) for n in (1, 2, 3) for parts in product(syllables, repeat=n)]
    return words[:size], list(accumulate(1 / rank for rank in range(1, size + 1)))


def made_sentences(count, seed, size=30_000):
    """A word is drawn by Zipf's law, or is a favourite of the one or two before it."""
    (words, weights), random, sentences = made_words(size), Random(seed), []
    for _ in range(count):
        ids = [0, 0]
        while len(ids) < 5 or random.random() > 0.12:
            drawn, chance = random.choices(range(size), cum_weights=weights)[0], random.random()
            if chance < 0.5:
                drawn = (7 * ids[-1] + (chance < 0.2) * 3 * ids[-2] + drawn % 3 + 1) % 200
            ids.append(drawn)
        sentences.append(" ".join(words[i] for i in ids[2:]) + " .")
    return sentences
