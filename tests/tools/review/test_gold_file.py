import json
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from pyro_embedalign import InputError, read_links
from pyro_embedalign.links.files import parse_links
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.tools.review.gold_file import Conflict, GoldFile

PAIRS = [("a b", "x y"), ("b c", "y z"), ("c", "z")]
GOLD, NOTES = Path("gold"), Path("gold.review.json")
STATES = None, "", "0-0", "0-1 1?0"  # of a pair: not reviewed, accepted with no links, and with some

pytestmark = pytest.mark.usefixtures("files")


@contextmanager
def opened(pairs=PAIRS, path=GOLD):
    with closing(GoldFile(path)) as file:
        file.read(Bitext.from_pairs(pairs))
        yield file


def put(file, k, line, corrections=0):
    file.put(k, None if line is None else parse_links(line, ""), corrections)


def lines_on_disk():
    with opened() as file:
        return [file.line(k) for k in range(len(PAIRS))]


def test_the_file_is_pharaoh_and_the_notes_have_the_rest():
    with opened() as file:
        assert GOLD.read_text() == "\n\n\n"
        put(file, 1, "1?0 0-1", corrections=2)
        put(file, 2, "")
    assert GOLD.read_text() == "\n0-1 1?0\n\n" and read_links(GOLD)[1].sure == {(0, 1)}
    notes = json.loads(NOTES.read_text())
    assert notes.pop("fingerprint") and notes == {"no_links": [3], "recent": [[2, 2], [3, 0]], "format_version": 1}
    assert lines_on_disk() == [None, "0-1 1?0", ""]


@pytest.mark.parametrize("old", STATES)
@pytest.mark.parametrize("new", STATES)
def test_a_crash_between_the_two_files_leaves_a_pair_old_or_new(old, new, monkeypatch):
    def replace_once(path, target):
        monkeypatch.setattr(Path, "replace", lambda *paths: 1 / 0)
        return replace(path, target)

    replace = Path.replace
    with opened() as file:
        put(file, 0, "1-1")
        put(file, 1, old)
        monkeypatch.setattr(Path, "replace", replace_once)
        with pytest.raises(ZeroDivisionError):
            put(file, 1, new)
    monkeypatch.undo()
    assert lines_on_disk() in (["1-1", old, None], ["1-1", new, None])


def test_a_full_disk_changes_nothing_and_the_pair_can_be_saved_later(monkeypatch):
    def fsync(descriptor):
        raise OSError("No space left on device")

    with opened() as file:
        with monkeypatch.context() as patch, pytest.raises(OSError):
            patch.setattr("os.fsync", fsync)
            put(file, 0, "0-0")
        assert not file.pairs and GOLD.read_text() == "\n\n\n" and not list(Path().glob(".partial-*"))
        put(file, 0, "0-0")
    assert lines_on_disk() == ["0-0", None, None]


def test_a_second_review_is_refused_until_the_first_ends():
    with opened(), pytest.raises(InputError, match="another review has"):
        GoldFile(GOLD.resolve())
    assert lines_on_disk() == [None] * 3


@pytest.mark.parametrize("pairs", [PAIRS[::-1], PAIRS[:2], [("a B", "x y"), *PAIRS[1:]]])
def test_a_changed_text_is_refused(pairs):
    with opened() as file:
        put(file, 0, "0-0")
    with pytest.raises(InputError, match="made for another text"), opened(pairs):
        pass
    assert lines_on_disk() == ["0-0", None, None]


@pytest.mark.parametrize("path", [GOLD, NOTES])
def test_an_edit_from_outside_is_not_overwritten(path):
    with opened() as file:
        path.write_text(edited := path.read_text() + "\n")
        with pytest.raises(Conflict, match="another program has changed"):
            put(file, 0, "0-0")
    assert path.read_text() == edited and lines_on_disk() == [None] * 3


@pytest.mark.parametrize("content", ["1-1:0.9  0p0\n", "\ufeff1-1:0.9  0p0\r\n\r\n\r\n\r\n", "1-1:0.9  0p0"])
def test_an_existing_pharaoh_file_is_adopted_and_its_lines_are_kept(content):
    GOLD.write_bytes(content.encode())
    with opened() as file:
        assert file.line(0) == "0?0 1-1" and GOLD.read_bytes() == content.encode()
        put(file, 2, "0-0")
    assert GOLD.read_text() == "1-1:0.9  0p0\n\n0-0\n"


@pytest.mark.parametrize(
    "content, cause",
    [("\n2-0\n", "line 2"), ("\n\n\n0-0\n", "line 4 has links, but the text has 3"), ("a b ||| x y\n", "line 1")],
)
def test_a_file_that_is_not_this_texts_links_is_refused_and_left_alone(content, cause):
    GOLD.write_text(content)
    with pytest.raises(InputError, match=cause), opened():
        pass
    assert GOLD.read_text() == content and not NOTES.exists()


@pytest.mark.parametrize(
    "change, cause",
    [({"format_version": 2}, "newer version"), ({"no_links": [4]}, "no line 4"), ({"recent": 1}, "is damaged")],
)
def test_notes_that_cannot_be_trusted_are_refused(change, cause):
    lines_on_disk()
    NOTES.write_text(json.dumps(json.loads(NOTES.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        lines_on_disk()


@pytest.mark.parametrize("left", ["", "0-0\n"])
def test_a_file_that_was_cut_short_is_refused_and_left_alone(left):
    with opened() as file:
        put(file, 0, "0-0")
        put(file, 1, "0-0")
    GOLD.write_text(left)
    with pytest.raises(InputError, match="cut short: line 2 was reviewed"):
        lines_on_disk()
    assert GOLD.read_text() == left
    NOTES.unlink()
    assert lines_on_disk() == [left.strip() or None, None, None]


def test_a_line_that_was_blanked_is_unreviewed_again(caplog):
    with opened() as file:
        put(file, 1, "0-0")
    assert lines_on_disk()[1] and not caplog.text
    GOLD.write_text("\n\n\n")
    assert lines_on_disk() == [None] * 3 and "line 2: reviewed before, but empty now" in caplog.text


def test_a_lost_file_is_not_silently_begun_again():
    lines_on_disk()
    GOLD.unlink()
    with pytest.raises(InputError, match="gold is missing"):
        lines_on_disk()


@pytest.mark.parametrize("path, cause", [("-", "ordinary"), ("a.gz", "ordinary"), (".", "ordinary"), ("a/b", "folder")])
def test_what_cannot_be_rewritten_is_refused(path, cause):
    with pytest.raises(InputError, match=cause):
        GoldFile(path)
