import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyro_embedalign.links.files import parse_links
from pyro_embedalign.links.retokenizing import moved, on_pieces
from pyro_embedalign.text import sample
from pyro_embedalign.text.tokenizers import PIECE_SCHEMES, join_pieces

TEXT = "▁un tie ▁two ▁knots ||| ▁dé faire ▁deux ▁nœuds\n▁go ▁. ||| ▁va ▁.\n"
LINKS = "0-0 1-1 2-2 3-3\n0-0 1-1\n"
MARIAN = "0-0 1-1 2-2 3-3 4-4\n0-0 1-1 1-2\n"  # the second L2 end mark is linked to the full stop
ODD_PIECES = ["a", "@", "@@", "a@@", "@@@", "#", "##", "###", "##a", "▁", "▁a", "▁@"]


def cut(words):
    """The pieces, and the word of each."""
    pieces = [(piece, k) for k, word in enumerate(words) for piece in ("▁" + word[:3], word[3:]) if piece]
    return " ".join(piece for piece, _ in pieces), [k for _, k in pieces]


def test_links_between_pieces_fold_back_to_those_of_the_words(files, embedalign):
    pairs = [(cut(pair.l1), cut(pair.l2)) for pair in sample.generate(30, 0)]
    files(text="".join(f"{x} ||| {y}\n" for (x, _), (y, _) in pairs) + " ||| ▁a\n")
    run = "align", "-i", "text", "--join-pieces", "sentencepiece", "--counts-only"
    words, pieces = embedalign(*run)[1], embedalign(*run, "--links-count", "pieces")[1]
    assert len(pieces) == 31 and any(words) and not pieces[-1]
    for ((_, x), (_, y)), of_words, of_pieces in zip(pairs, words, pieces, strict=False):
        linked = parse_links(of_words, "").sure
        wanted = {(i, j) for i in range(len(x)) for j in range(len(y)) if (x[i], y[j]) in linked}
        assert parse_links(of_pieces, "").sure == wanted
    first = json.loads(embedalign(*run, "--links-count", "pieces", "--output-format", "jsonl")[1][0])
    assert first["l1"] == pairs[0][0][0].split() and set(map(tuple, first["links"])) == parse_links(pieces[0], "").sure
    assert "needs --join-pieces" in embedalign("align", "-i", "text", "--links-count", "pieces")[2]


@given(st.sampled_from(PIECE_SCHEMES), st.lists(st.sampled_from(ODD_PIECES)))
def test_a_piece_that_looks_like_a_mark_stays_in_its_word(scheme, pieces):
    line = " ".join(pieces)
    words = join_pieces(scheme, line)
    links = {(k, k): 1.0 for k in range(len(words))}
    spread = on_pieces(links, (line, line), words, words, scheme)
    assert moved(spread, (line, line), words, words, scheme) == links


@pytest.mark.parametrize(
    "flags", ["", "--join-pieces sentencepiece", "--join-pieces sentencepiece --links-count pieces"]
)
def test_marians_links_are_read_without_the_end_marks(flags, files, embedalign):
    files(text=TEXT, links=LINKS, marian=MARIAN)
    run = "lexicon", "-i", "text", *flags.split(), "--links"
    status, lines, _ = embedalign(*run, "marian")
    assert status == 0 and len(lines) > 4 and lines == embedalign(*run, "links")[1]


@pytest.mark.parametrize(
    "command",
    ["score links {} -i text", "score {} links -i text", "show -i text --links links --gold {}",
     "align -i text --counts-only --known-links {}"],
)  # fmt: skip
def test_gold_links_may_have_end_marks(command, files, embedalign):
    files(text=TEXT, links=LINKS, marian=MARIAN)
    status, lines, _ = embedalign(*command.format("marian").split())
    assert status == 0 and lines == embedalign(*command.format("links").split())[1]


@pytest.mark.parametrize(
    "links",
    ["1-1 2-2 3-3 4-4\n1-1 2-2\n", "0-0 3-4 4-3\n0-0\n", "0-0 4-4\n0-0 3-3\n"],
    ids=["1-based", "apart", "past"],
)
def test_other_links_past_the_end_are_refused(links, files, embedalign):
    files(text=TEXT, links=links)
    assert "is outside sentences" in embedalign("lexicon", "-i", "text", "--links", "links")[2]
