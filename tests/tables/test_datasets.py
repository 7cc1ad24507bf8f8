"""Published data sets. The internal list of them gains one, to mock a download."""

import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest
from made_studies import ITEMS, new_study

import wuglab
from wuglab import WuglabError
from wuglab.tables.datasets import DATASETS, DataFile, Dataset

CONTENT = b"word,count\nwug,2\n" * 200
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        body = {"cut off": CONTENT[:100], "corrupt": CONTENT.upper()}.get(
            self.server.fault, CONTENT
        )
        self.send_response(404 if self.server.fault == "gone" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the data set `wugs` on loopback, with an empty cache and an empty WUGLAB_DATA."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.fault, server.requests = None, 0
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    file = DataFile(SHA256, f"http://127.0.0.1:{server.server_port}/wugs.csv")
    monkeypatch.setitem(DATASETS, "wugs", Dataset("Wugs", "Us", "MIT", {"a/wugs.csv": file}))
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("WUGLAB_DATA", str(tmp_path / "own"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def status():
    return wuglab.data().set_index("dataset").loc["wugs", "status"]


def test_a_file_is_fetched_once(server, tmp_path):
    assert status() == "to fetch"
    assert wuglab.data("wugs")["path"].tolist() == [str(tmp_path / "cache/wugs/a/wugs.csv")]
    assert wuglab.data_file("wugs", "a/wugs.csv").read_bytes() == CONTENT
    assert (server.requests, status()) == (1, "here")


@pytest.mark.parametrize(
    ("fault", "cause"), [("cut off", "cut off"), ("corrupt", "SHA-256"), ("gone", "answered 404")]
)
def test_a_bad_download_leaves_nothing_and_says_what_to_put_where(server, tmp_path, fault, cause):
    server.fault = fault
    place = re.escape(str(tmp_path / "own/wugs/a/wugs.csv"))
    with pytest.raises(WuglabError, match=f"{cause}.*download http://127.*put it at {place}"):
        wuglab.data_file("wugs", "a/wugs.csv")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    server.fault = None
    assert wuglab.data_file("wugs", "a/wugs.csv").read_bytes() == CONTENT


def test_with_no_connection_the_error_says_what_to_put_where(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(WuglabError, match=r"connection failed.*put it at .*wugs\.csv"):
        wuglab.data_file("wugs", "a/wugs.csv")


def test_a_damaged_cache_is_fetched_again(server, tmp_path):
    put(tmp_path / "cache/wugs/a/wugs.csv", b"half")
    assert wuglab.data_file("wugs", "a/wugs.csv").read_bytes() == CONTENT


def test_the_users_folder_comes_first_and_is_checked_but_never_changed(server, tmp_path):
    own = put(tmp_path / "own/wugs/a/wugs.csv", CONTENT)
    assert wuglab.data_file("wugs", "a/wugs.csv") == own
    own.write_bytes(b"edited")
    with pytest.raises(WuglabError, match=SHA256):
        wuglab.data_file("wugs", "a/wugs.csv")
    assert (server.requests, own.read_bytes()) == (0, b"edited")


def test_a_set_with_no_address(server):
    DATASETS["wugs"].files["a/wugs.csv"] = DataFile(SHA256, "")
    assert status() == "no address"
    with pytest.raises(WuglabError, match=r"Put a/wugs\.csv at .*own"):
        wuglab.data("wugs")


def test_every_address_is_pinned_to_a_commit():
    for dataset in DATASETS.values():
        assert dataset.files and dataset.credit and dataset.licence
        for file in dataset.files.values():
            assert re.fullmatch(r"[0-9a-f]{64}", file.sha256)
            assert re.fullmatch(r"(https://.*/[0-9a-f]{40}/.*)?", file.address)


def test_a_study_records_the_data_file_that_it_asks_for(server, causal, tmp_path):
    own, study = put(tmp_path / "own/wugs/a/wugs.csv", CONTENT), new_study()

    @study.measure
    def scores(model):
        assert wuglab.data_file("wugs", "a/wugs.csv") == own
        return ITEMS

    assert SHA256 in wuglab.study(study, causal).record["inputs"].values()
