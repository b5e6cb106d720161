"""Edits that are not accepted yet, as the page sends them."""

import json

import pytest

from pyro_embedalign import InputError, Review
from pyro_embedalign.tools.review.background import Background
from pyro_embedalign.tools.review.server import create_app
from tests.tools.review.conftest import PAIRS

EDITS = {"line": 2, "id": "a", "revision": 1, "saved": None, "shown": "0~0", "links": "0~0 1?0", "steps": ["1x0"]}


def client_of(review):
    return create_app(Background(review)).test_client()


def send(review, replaces=None, source=None, **changes):
    client = client_of(review)
    source = source or client.get("/api/status").json["source"]
    return client.put("/api/edits", json={"source": source, "edits": EDITS | changes, "replaces": replaces})


def kept(review):
    return [(edits.id, edits.revision) for edits in review.pending_edits]


def test_edits_outlast_the_review_and_never_count_as_reviewed(aligner, tmp_path):
    with Review(aligner, PAIRS, tmp_path / "gold") as review:
        lines, files = list(review.lines()), {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert send(review).status_code == 200
        assert all(path.read_bytes() == content for path, content in files.items())
    with Review(aligner, PAIRS, tmp_path / "gold") as review:
        answer = client_of(review).get("/api/pairs/1").json
        assert answer["pair"]["edits"] == EDITS and answer["pair"]["saved"] is None
        assert (answer["status"]["edited"], answer["status"]["done"]) == ([1], 0)
        assert not review.known and review.next("text", after=0) == 1 and list(review.lines()) == lines


def test_a_version_replaces_only_what_its_tab_has_seen(review):
    send(review)
    send(review, id="b", replaces={"id": "a", "revision": 1})
    assert kept(review) == [("b", 1)]
    send(review, revision=3)
    send(review, revision=2)
    send(review, id="b", revision=2, replaces={"id": "a", "revision": 1})
    assert kept(review) == [("a", 3), ("b", 2)]


def test_edits_go_once_they_are_accepted_or_undone(review):
    send(review)
    send(review, id="b", links="")
    review.accept(1, "0-0 1?0")
    assert kept(review) == [("b", 1)]
    send(review, id="b", revision=2, links=EDITS["shown"])
    assert not kept(review) and not review.file.edits.path.exists()


@pytest.mark.parametrize(
    "change",
    [{"line": 31}, {"line": "2"}, {"links": "0-99"}, {"links": "0x0"}, {"shown": 1}, {"steps": [""]}, {"more": 1}],
)
def test_malformed_edits_are_refused(review, change):
    assert send(review, **change).status_code == 400 and not kept(review)


def test_edits_of_another_review_are_refused(review):
    assert send(review, source="another").status_code == 409 and not kept(review)


@pytest.mark.parametrize(
    "change, cause",
    [({"format_version": 2}, "newer version"), ({"fingerprint": "0"}, "another text"), ({"edits": [1]}, "is damaged")],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_alone(aligner, tmp_path, change, cause):
    with Review(aligner, PAIRS, tmp_path / "gold") as review:
        send(review)
    path = review.file.edits.path
    path.write_text(content := json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"gold.review.edits.json.*{cause}"):
        Review(aligner, PAIRS, tmp_path / "gold")
    assert path.read_text() == content
