"""Limits on size. The internal limits are lowered, since files that large would be slow to make."""

import io
import sys
from pathlib import Path

import pandas as pd
import pytest

import wuglab
from wuglab import WuglabError
from wuglab.tables import files, grid
from wuglab.tables.suites import json_text


@pytest.mark.parametrize(
    ("end", "encoding"), [("\n", "utf-8"), ("\r", "utf-8"), ("\r\n", "utf-16")]
)
def test_the_limit_on_rows_is_exact(tmp_path, monkeypatch, end, encoding):
    monkeypatch.setattr(files, "MAX_ROWS", 10)
    lines = ["sentence" + end, *[f"上 ਕਲ.{end}"] * 11]  # in UTF-16, these hold a line feed's byte
    (path := tmp_path / "items.csv").write_bytes("".join(lines[:-1]).encode(encoding))
    assert len(wuglab.table(path, columns=["sentence"])) == 10
    path.write_bytes("".join(lines).encode(encoding))
    with pytest.raises(WuglabError, match="more than 10 lines"):
        wuglab.table(path, columns=["sentence"])


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "lines"), ("MAX_BYTES", "MB")])
def test_standard_input_is_read_no_further_than_the_limit(monkeypatch, limit, message):
    monkeypatch.setattr(files, limit, 100)
    monkeypatch.setattr(files, "_CHUNK", 64)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"A.\n" * 10_000)))
    with pytest.raises(WuglabError, match=f"standard input .* {message}, the limit"):
        wuglab.table("-", columns=["sentence"])
    assert sys.stdin.buffer.tell() < 400


def test_limits_on_files_and_what_they_unpack_to(tmp_path, monkeypatch):
    frame = pd.DataFrame({"sentence": ["It snowed."]})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_csv(tmp_path / "a.csv", index=False)
    monkeypatch.setattr(grid, "MAX_BYTES", 500)
    for packed in (tmp_path / "a.xlsx", Path(__file__).parent / "r_data/gzip.rds"):
        with pytest.raises(WuglabError, match="unpacks to over"):
            wuglab.table(packed)
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(WuglabError, match="MB, the limit"):
        wuglab.table(tmp_path / "a.csv")


def test_json_with_too_many_objects_is_not_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(json_text, "MAX_OBJECTS", 2)
    (path := tmp_path / "a.jsonl").write_text('{"not JSON, but never parsed ' * 3)
    with pytest.raises(WuglabError, match="more than 2 objects"):
        wuglab.table(path)
