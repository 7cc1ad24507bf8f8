"""The fast ways to count, look up and store n-grams equal the plain ones.

They are called directly, since a run for each of so many texts would be too slow.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wuglab.models.ngram import kneser_ney
from wuglab.models.ngram.reading import read_arpa
from wuglab.models.ngram.writing import write_arpa

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
WORDS = ["<eos>", "<unk>", "a", "b", "c", "unseen"]
TEXTS = st.lists(st.lists(st.integers(1, 4), min_size=1, max_size=6), min_size=1, max_size=12).map(
    lambda sentences: np.array([0, *(i for sentence in sentences for i in (*sentence, 0))])
)


@given(TEXTS, TEXTS, st.integers(1, 6))
def test_each_distribution_sums_to_one_and_agrees_with_looking_up(training, other, order):
    ngrams = kneser_ney.estimate(training, WORDS, order)
    ids = np.r_[training, 5, other]
    contexts, log_ps = ngrams.contexts(ids, np.array([0])), ngrams.running_log_p(ids)
    for place, following in enumerate(ids[1:]):
        whole = ngrams.distribution([context[place] for context in contexts])
        assert (10**whole).sum() == pytest.approx(1, abs=1e-5)
        assert whole[following] == pytest.approx(log_ps[place])


@settings(max_examples=12)
@given(TEXTS, st.integers(1, 5), st.integers(1, 9))
def test_chunks_and_a_trip_through_a_file_change_nothing(tmp_path_factory, ids, order, chunk):
    path = tmp_path_factory.getbasetemp() / ("trip.arpa.gz" if chunk % 2 else "trip.arpa")
    expected = kneser_ney.estimate(ids, WORDS, order).running_log_p(ids[::-1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kneser_ney, "_CHUNK", chunk)
        patch.setattr("wuglab.models.ngram.reading._BLOCK", 10 * chunk + 50)
        write_arpa(kneser_ney.estimate(ids, WORDS, order), path)
        assert read_arpa(path).running_log_p(ids[::-1]) == pytest.approx(expected, abs=1e-5)
