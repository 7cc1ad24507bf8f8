"""Made files in place of a published data set's, so that its reader needs no download."""

import hashlib
from dataclasses import replace

import pandas as pd
import rdata

from wuglab.tables.datasets import DATASETS, DataFile


def planter(tmp_path, monkeypatch):
    """Gives a data set these files, each a text, bytes or a table. No other file can be fetched."""
    known = {name: set(dataset.files) for name, dataset in DATASETS.items()}
    monkeypatch.setenv("WUGLAB_DATA", str(tmp_path / "data"))
    for name, dataset in DATASETS.items():
        monkeypatch.setitem(DATASETS, name, replace(dataset, files={}))

    def plant_files(name, files):
        assert files.keys() <= known[name], "the real data set has other files"
        for file, content in files.items():
            _write(path := tmp_path / "data" / name / file, content)
            DATASETS[name].files[file] = DataFile(hashlib.sha256(path.read_bytes()).hexdigest(), "")

    return plant_files


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, pd.DataFrame):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    elif path.suffix == ".rds":
        rdata.write_rds(path, content)
    else:
        content.to_csv(path, index=False, sep="," if path.suffix == ".csv" else "\t")
