import bz2
import gzip
import lzma
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.bitext import MAX_TOKENS, Bitext, read_joined
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

CLEAN = "a b ||| x y\nc ||| é\n"
PAIRS = [(["a", "b"], ["x", "y"]), (["c"], ["é"])]


def words(bitext):
    return [tuple([side.words[w] for w in side.ids(k)] for side in (bitext.l1, bitext.l2)) for k in range(len(bitext))]


@pytest.fixture
def read(tmp_path):
    def read(content, name="corpus", encoding="utf-8-sig"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return words(Bitext.from_pairs(read_joined(tmp_path / name, encoding)))

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "a b|||x y\nc|||é\n",
        "a b\tx y\nc\té\n",
        "a\tb ||| x\ty\nc\t|||\té\n",
        "  a  b   |||  x y \nc ||| é  \n",
        "\ufeffa b ||| x y\r\nc ||| é",
        "A B ||| X y\nC ||| E\u0301\n",
    ],
)
def test_ways_to_write_the_same_pairs(read, text, caplog):
    assert read(text) == PAIRS
    assert not caplog.records


@pytest.mark.parametrize("suffix, module", [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
def test_compressed_files(read, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert read(packed, f"corpus.{suffix}") == PAIRS
    with pytest.raises(InputError, match=f"cannot read .*corpus.{suffix}"):
        read(packed[:-10], f"corpus.{suffix}")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_must_be_named(read, encoding):
    assert read(CLEAN.encode(encoding), encoding=encoding) == PAIRS
    with pytest.raises(InputError, match="corpus, line [12]: not utf-8 text.*--encoding"):
        read(CLEAN.encode(encoding))


@pytest.mark.parametrize("inside", ["\u00a0", "\u202f", "\u3000", "\u2028", "\x85", "\f", "\r"])
def test_other_spaces_and_breaks_stay_inside_their_token(read, inside, caplog):
    assert read(f"10{inside}000 a ||| b\n") == [([f"10{inside}000", "a"], ["b"])]
    assert len(caplog.records) == 1 and "other tools" in caplog.text


def test_empty_sides_keep_their_lines(read, caplog):
    assert read("\na b ||| \n ||| x\nc ||| y\n") == [([], []), (["a", "b"], []), ([], ["x"]), (["c"], ["y"])]
    assert caplog.messages == ["3 line(s) with an empty side get no links: line 1, 2, 3"]


@pytest.mark.parametrize("long", ["a " * (MAX_TOKENS + 1), "a" * 3 * MAX_LINE_CHARACTERS], ids=["tokens", "characters"])
def test_a_pair_past_the_limits_keeps_its_line(read, long, caplog):
    assert read(f"a b ||| x y\n{long} ||| x\nc ||| é\n") == [PAIRS[0], ([], []), PAIRS[1]]
    assert caplog.messages[0].endswith("line 2")


@pytest.mark.parametrize(
    "text, message",
    [
        ("a ||| b\nc d\n", "corpus, line 2: expected one .* found 0"),
        ("a ||| b ||| c\n", "corpus, line 1: expected one .* found 2"),
        ("a ||| b\nc\td\n", "corpus, line 2: expected one .* found 0"),
        ("a\tb\nc ||| d\n", "corpus, line 1: no .* line 2 has one"),
        ("a\tb\tc\n", "corpus, line 1: expected one tab"),
        ("", "corpus is empty"),
    ],
)
def test_errors_name_the_file_and_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text, is_refused",
    [
        ("我们今天去公园散步。", True),
        ("我们 今天 去 公园 散步 。", False),
        ("วันนี้เราจะไปเดินเล่นที่สวน", True),
        ("วันนี้ เรา จะ ไป", False),
    ],
)
def test_unsegmented_text_is_refused(read, text, is_refused):
    with pytest.raises(InputError, match="add --raw") if is_refused else nullcontext():
        read(f"we walk today ||| {text}\n")


SIDES = st.lists(st.sampled_from(["a", "null", "<unk>", "x\u00a0y", "p\rq", "\u2028", "|", "#", "é"]), max_size=3)
GAPS, ENDS = st.sampled_from([" ", "  ", "\t"]), st.sampled_from(["\n", "\r\n"])


@given(lines=st.lists(st.tuples(SIDES, GAPS, SIDES, GAPS, ENDS), min_size=1))
def test_no_line_or_token_moves(read, lines):
    text = "".join(f"{l1_gap.join(l1)} ||| {l2_gap.join(l2)}{end}" for l1, l1_gap, l2, l2_gap, end in lines)
    assert read(text) == [(l1, l2) for l1, _, l2, _, _ in lines]


def test_lines_from_an_open_file_lose_their_endings():
    assert words(Bitext.from_pairs([("a b \n", "x y\r\n"), ("c\n", "é")])) == PAIRS


def test_a_byte_order_mark_from_joined_files_moves_no_token(read):
    assert read("a ||| x\n\ufeffa ||| x\n\ufeff a ||| x\n")[1:] == [(["a"], ["x"]), (["", "a"], ["x"])]


def test_a_stray_nul_is_not_taken_for_utf_16(read):
    assert read("a\0b ||| x\n") == [(["a\0b"], ["x"])]
