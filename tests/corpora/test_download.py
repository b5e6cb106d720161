import hashlib
import io
import lzma
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from pyro_embedalign.corpora.download import _ARCHIVE_OF, can_download, download
from pyro_embedalign.errors import InputError

TRAINING, TRIAL, TEST = (f"/English-French.{split}.tar.gz" for split in ("training", "trial", "test"))
GOLD = {
    "trial.e": "<s snum=0101> green tea </s>\n<s snum=0205> rain  </s>\n",
    "trial.f": "<s snum=0101> thé vert </s>\n<s snum=0205> la pluie </s>\n",
    "trial.wa": "0101 1 2 S\n0101 2 1\n\n205 1 1 P 0.4\n0205 1 2 0.9\n0205 0 1 S\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path not in self.server.archives:
            return self.send_error(404)
        body = self.server.archives[self.path]
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "busy":
            return self.send_error(503)
        self.send_response(200)
        if fault != "no length":
            self.send_header("Content-Length", str(len(body)))
        if fault == "labelled as encoded":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write({"cut off": body[:20], "corrupted": bytes(len(body))}.get(fault, body))

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(autouse=True)
def no_wait_between_attempts(monkeypatch):
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.archives, server.requests, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        server.faults = []  # one for each of the next requests
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def pack(members, encoding="latin-1"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, text in members.items():
            info = tarfile.TarInfo(f"corpus/{name}")
            info.size = len(text.encode(encoding))
            tar.addfile(info, io.BytesIO(text.encode(encoding)))
    return buffer.getvalue()


def contents(cache):
    files = {path.relative_to(cache).as_posix(): path.read_bytes() for path in cache.rglob("*") if path.is_file()}
    return {name: (lzma.decompress(data) if name.endswith(".xz") else data).decode() for name, data in files.items()}


def numbered(word, numbers):
    return "".join(f"{word} {number}\n" for number in numbers)


def failure(name, cache, mirror):
    with pytest.raises(InputError) as caught:
        download(name, cache, mirror)
    message = str(caught.value)
    assert "\n" not in message
    assert all(part in message for part in (mirror, "EMBEDALIGN_DATA", "data=files data.l1=", "data=sample"))
    assert not list(cache.iterdir())
    return message


def test_training_members_are_joined_in_name_order_and_every_11th_pair_is_kept(server, tmp_path):
    early, late = range(1, 8), range(8, 25)
    server.archives[TRAINING] = pack(
        {
            "b.e": numbered("summer\x85", late),
            "a.f": numbered("été", early).replace("\n", " \r\n"),
            "b.f": numbered("été", late),
            "a.e": numbered("summer\x85", early).rstrip(),
        }
    )
    download("hansards/train100k.en.xz", tmp_path, server.url)
    assert contents(tmp_path) == {
        "hansards/train.en.xz": numbered("summer\x85", range(1, 25)),
        "hansards/train.fr.xz": numbered("été", range(1, 25)),
        "hansards/train100k.en.xz": numbered("summer\x85", [11, 22]),
        "hansards/train100k.fr.xz": numbered("été", [11, 22]),
    }


@pytest.mark.parametrize("split", ["dev", "test"])
def test_gold_sentences_are_unwrapped_and_links_renumbered(server, tmp_path, split):
    server.archives[TRIAL] = pack(GOLD)
    server.archives[TEST] = pack(
        {
            "test/test.e": GOLD["trial.e"],
            "test/test.f": GOLD["trial.f"],
            "answers/test.wa.nullalign": "0101 1 1 S\n",
            "answers/test.wa.nonullalign": GOLD["trial.wa"],
        }
    )
    download(f"hansards/{split}.naacl", tmp_path, server.url)
    assert contents(tmp_path) == {
        f"hansards/{split}.en": "green tea\nrain\n",
        f"hansards/{split}.fr": "thé vert\nla pluie\n",
        f"hansards/{split}.naacl": "1 1 2 S\n1 2 1 S\n2 1 1 P\n2 1 2 S\n",
    }


@pytest.mark.parametrize("language", ["fr", "de"])
def test_europarl_keeps_its_lines_and_is_fetched_once(server, tmp_path, language, monkeypatch):
    texts = {"en": "One\u2028line.\n\nCoffee?\n", language: "1\n2\nCafé?\n"}
    members = {f"europarl-v7.{language}-en.{side}": text for side, text in texts.items()}
    server.archives[f"/{language}-en.tgz"] = pack(members, "utf-8")
    expected = {f"europarl-en{language}/train.{side}.xz": text for side, text in texts.items()}
    digest = hashlib.sha256(server.archives[f"/{language}-en.tgz"]).hexdigest()
    for name in expected:
        monkeypatch.setitem(_ARCHIVE_OF, name, _ARCHIVE_OF[name]._replace(sha256=digest))
        download(name, tmp_path / "new", server.url + "/")
    assert contents(tmp_path / "new") == expected
    assert server.requests == [f"/{language}-en.tgz"]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"a.e": "x\ny\n", "a.f": "x\n", "b.e": "x\n", "b.f": "x\ny\n"}, "different numbers of lines"),
        ({"a.e": "x\n", "b.f": "x\n"}, "one language only"),
        ({"notes.txt": "x\n"}, "no *.e file"),
    ],
)
def test_training_text_that_is_not_parallel_is_refused(server, tmp_path, members, cause):
    server.archives[TRAINING] = pack(members)
    assert cause in failure("hansards/train.en.xz", tmp_path, server.url)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"trial.wa": "7 1 1 S\n"}, "sentence 7"),
        ({"trial.e": "tea\nrain\n"}, "line 1"),
        ({"trial.e": GOLD["trial.e"].replace("0205", "0206")}, "line 2"),
    ],
)
def test_inconsistent_gold_files_are_refused(server, tmp_path, change, cause):
    server.archives[TRIAL] = pack(GOLD | change)
    assert cause in failure("hansards/dev.en", tmp_path, server.url)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (pack(GOLD)[:-4], "ended before"),
        (pack(GOLD)[:-8] + bytes(8), "CRC"),
        (b"<html>", "Not a gzipped file"),
        (b"", "empty"),
    ],
    ids=["truncated", "checksum", "html", "empty"],
)
def test_a_broken_archive_leaves_nothing(server, tmp_path, body, cause):
    server.archives[TRIAL] = body
    assert cause in failure("hansards/dev.en", tmp_path, server.url)


def test_a_sound_archive_that_is_not_the_known_one_is_refused(server, tmp_path, monkeypatch):
    server.archives["/fr-en.tgz"] = pack({"europarl-v7.fr-en.en": "Yes\n", "europarl-v7.fr-en.fr": "Oui\n"})
    digest = hashlib.sha256(server.archives["/fr-en.tgz"]).hexdigest()
    name = "europarl-enfr/train.en.xz"
    with monkeypatch.context() as patch:
        patch.setitem(_ARCHIVE_OF, name, _ARCHIVE_OF[name]._replace(base_url=server.url))
        assert f"but got {digest}" in failure(name, tmp_path, server.url)
    assert f"but got {digest}" in failure(name, tmp_path, server.url)  # from a mirror


@pytest.mark.parametrize(
    ("fault", "attempts"), [("busy", 2), ("cut off", 2), ("corrupted", 2), ("labelled as encoded", 1), ("no length", 1)]
)
def test_a_failed_attempt_is_retried(server, tmp_path, monkeypatch, capfd, fault, attempts):
    name, server.archives[TRIAL], server.faults = "hansards/dev.en", pack(GOLD), [fault]
    digest = hashlib.sha256(server.archives[TRIAL]).hexdigest()
    monkeypatch.setitem(_ARCHIVE_OF, name, _ARCHIVE_OF[name]._replace(base_url=server.url, sha256=digest))
    download(name, tmp_path, server.url)
    assert server.requests == [TRIAL] * attempts and contents(tmp_path)[name] == "green tea\nrain\n"
    assert capfd.readouterr() == ("", "")


def test_an_http_error_is_reported_after_three_attempts(server, tmp_path):
    assert f"{TRIAL}: 404 Client Error" in failure("hansards/dev.en", tmp_path, server.url)
    assert server.requests == [TRIAL] * 3


@pytest.mark.parametrize(("listening", "cause"), [(False, "refused"), (True, "timed out")])
def test_a_closed_or_silent_port_is_reported(tmp_path, monkeypatch, listening, cause):
    monkeypatch.setattr("pyro_embedalign.corpora.download._TIMEOUT_SECONDS", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        assert cause in failure("hansards/dev.en", tmp_path, f"http://127.0.0.1:{port.getsockname()[1]}")


def test_only_known_names_can_be_downloaded(server, tmp_path):
    assert can_download("hansards/test.naacl") and not can_download("hansards/other.en")
    with pytest.raises(InputError, match="no download for hansards/other.en"):
        download("hansards/other.en", tmp_path, server.url)
    assert not server.requests
