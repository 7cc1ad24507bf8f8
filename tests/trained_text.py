"""What `wuglab.train` read, as its n-gram model's file shows it."""

import gzip
import re
import warnings
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pandas as pd

import wuglab

OTHER = pd.DataFrame({"sentence": ["The wug."]})


def trained(corpus, **options):
    """The `arpa` file, its `words`, the `sentences` that fit in an n-gram, and the table `text`."""
    defaults = {"kind": "ngram", "order": 10, "min_count": 1, "validation": OTHER}
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The text is too small")
        run = wuglab.train(corpus, out=folder, **defaults | options)
        arpa = gzip.decompress((run.folder / run.tables["trained"]["path"].item()).read_bytes())
    ngrams = re.findall(r"^\S+\t([^\t\n]+)", arpa.decode(), re.MULTILINE)
    return SimpleNamespace(
        arpa=arpa,
        words=[ngram for ngram in ngrams if " " not in ngram and ngram != "<s>"],
        sentences={whole[1] for each in ngrams if (whole := re.fullmatch("<s> (.*) </s>", each))},
        text=run.tables["text"].set_index("split"),
    )
