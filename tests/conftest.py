import gc

import pandas as pd
import pytest
from hypothesis import settings

import wuglab

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# Text is stored as in a plain installation. pyarrow, which Parquet's tests need, would take over.
pd.set_option("mode.string_storage", "python")


def pytest_collection_finish():
    """Otherwise each full collection of garbage walks all that the tests have imported."""
    gc.freeze()
    gc.set_threshold(100_000)  # as the command line does


@pytest.fixture
def plant(tmp_path, monkeypatch):
    import made_datasets

    return made_datasets.planter(tmp_path, monkeypatch)


@pytest.fixture(scope="session")
def causal_folder(tmp_path_factory):
    """A random GPT-2 of 3 layers and 4 heads, on disk."""
    import tiny_models

    tokenizer = tiny_models.byte_tokenizer()
    network = tiny_models.build("gpt2", tokenizer)
    return tiny_models.save(tmp_path_factory.mktemp("tiny-causal"), network, tokenizer)


@pytest.fixture(scope="session")
def masked_folder(tmp_path_factory):
    """A random BERT of 3 layers and 4 heads, on disk."""
    import tiny_models

    tokenizer = tiny_models.wordpiece_tokenizer()
    network = tiny_models.build("bert", tokenizer, masked=True, intermediate_size=64)
    return tiny_models.save(tmp_path_factory.mktemp("tiny-masked"), network, tokenizer)


@pytest.fixture(scope="session")
def causal(causal_folder):
    return wuglab.load(causal_folder)


@pytest.fixture(scope="session")
def masked(masked_folder):
    return wuglab.load(masked_folder)


@pytest.fixture(scope="session")
def gpt2():
    return wuglab.load("openai-community/gpt2")


@pytest.fixture(scope="session")
def bert():
    return wuglab.load("google-bert/bert-base-uncased")
