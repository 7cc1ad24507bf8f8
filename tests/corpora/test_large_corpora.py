"""Readers keep little in memory, and can be sent to workers.

They are called directly, since a corpus that fills the memory, or a worker, would be too slow.
"""

import hashlib
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from made_trees import conllu

from wuglab.corpora.frequencies import load_frequencies
from wuglab.corpora.training_text import read_corpus
from wuglab.corpora.treebanks import read_treebank

PLAIN = "Owls NOUN 2 nsubj; hunt VERB 0 root; mice+ NOUN 2 obj; . PUNCT 2 punct"


def test_memory_is_a_few_times_the_ids(tmp_path):
    words = np.random.default_rng(0).choice(list("abcdefgh"), (500, 20))
    (tmp_path / "a.txt").write_text("\n".join(" ".join(w * 5 for w in row) for row in words))
    read_corpus([pd.DataFrame({"sentence": ["A.", "B."]})])  # so that imports are not counted
    tracemalloc.start()
    corpus = read_corpus([tmp_path / "a.txt"], options={"encoding": "utf-8"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * corpus.training.nbytes


def test_sentences_come_before_the_rest_is_read(tmp_path):
    (tmp_path / "t.conllu").write_text(conllu(PLAIN) + "broken\n")
    assert next(iter(read_treebank(tmp_path / "t.conllu"))).text == "Owls hunt mice."


def test_a_treebank_travels(tmp_path):
    (path := tmp_path / "t.conllu").write_text(conllu(PLAIN) * 3)
    sent = pickle.loads(pickle.dumps(read_treebank(path)))
    assert sent.size == (3, 12)
    assert sent.checksum == hashlib.sha256(path.read_bytes()).hexdigest()


def test_frequencies_travel_too():
    english = pickle.loads(pickle.dumps(load_frequencies("wordfreq", "en")))
    assert english.zipf("dog") == pytest.approx(5.1, abs=0.2)
