from dataclasses import replace

import numpy as np
import pytest

from pyro_embedalign import train
from pyro_embedalign.hints.glossary import Glossary
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.normalization import LOWER, TURKIC


def favoured(entry, line, normalization=None):
    """The L1 tokens of `line` whose links an entry favours."""
    bitext = UserHints(glossary=[(entry, "x")]).added_to(Bitext.from_pairs([(line, "x")]))
    if normalization:
        bitext = replace(bitext, l1=bitext.l1.normalized(normalization))
    return np.flatnonzero(bitext.hint_grids(np.array([0]), len(line.split()), 1)[0, 1:, 1]).tolist()


@pytest.mark.parametrize(
    "entry, line, tokens",
    [
        ("L’ami", "est l' ami", [1, 2]),
        ("l'ami", "est l ’ ami", [1, 2, 3]),
        ("東京都", "は 東京 都 です", [1, 2]),
        ("東京 都", "東京都", [0]),
        ("U.S. dollar", "u.s . dollar", [0, 1, 2]),
        ("2019년", "2019 년", [0, 1]),
        ("red car", "a (red car).", [1, 2]),
        ("東京", "東京都", []),
        ("apart", "a part", []),
        ("a part", "apart", []),
        ("red car", "a red", []),
    ],
)
def test_an_entry_matches_whole_tokens_however_they_were_cut(entry, line, tokens):
    assert favoured(entry, line) == tokens


def test_an_entry_is_normalized_as_the_text_is():
    assert favoured("Irmak", "irmak ırmak", TURKIC) == [1]
    assert favoured("l'ami", "l’ami l' ami L'ami", LOWER) == [1, 2, 3]


def test_a_checkpoint_of_format_1_knows_its_glossary():
    assert repr(Glossary([("L’ami Bob", "x")])) == "Glossary(entries={'l’ami': [(('l’ami', 'bob'), ('x',))]})"


@pytest.mark.parametrize(
    "entries, advice",
    [
        ([("dog", "chien")], "both sides"),
        ([("red", "chat")], "both sides"),
        ([("rouge", "red")], "swapped"),
        ([], "no entries"),
        ([("dog", "chien"), ("Cat", "chat")], None),
    ],
)
def test_a_glossary_that_matches_nothing_gets_a_warning(entries, advice, caplog):
    UserHints(glossary=entries).added_to(Bitext.from_pairs([("red car", "auto rouge"), ("a cat", "un chat")]))
    assert "matches nothing" in caplog.text and advice in caplog.text if advice else not caplog.text


@pytest.mark.slow
def test_an_entry_weighs_less_the_more_common_both_its_words_are():
    pairs = [(f"the x{k}", f"le y{k}") for k in range(200)]
    bitext = UserHints(glossary=[("the", "le"), ("x0", "y0"), ("the", "y0")]).added_to(Bitext.from_pairs(pairs))
    bitext = train(pairs, counts_only=True, progress=False).encode(bitext)
    (common, mixed), (unlisted, rare) = bitext.hint_grids(np.array([0]), 2, 2)[0, 1:, 1:]
    assert rare == pytest.approx(3, abs=0.05) and 0 < common == mixed < 0.1 and unlisted == 0
