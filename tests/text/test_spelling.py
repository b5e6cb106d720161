from pyro_embedalign.text.spelling import MAX_PIECES, Speller


def test_the_pieces_and_their_hashes_are_pinned():
    """A saved model finds the rows of an unseen word by them."""
    assert Speller().pieces("école") == ["<ecole>", "<eco", "<ecole", "<ec", "eco", "col", "ole", "le>"]
    assert Speller().pieces("中国")[:3] == ["<zhongguo>", "中", "国"]
    assert Speller(ngram=1, romanize=False).rows("a", 2**32)[2] == 0xE8B7BE43  # the CRC-32 of "a"


def test_cognates_share_pieces_across_scripts():
    assert len(set(Speller().pieces("президент")) & set(Speller().pieces("president"))) >= 6


def test_a_huge_token_has_a_small_spelling():
    assert len(Speller().pieces("".join(map(str, range(10_000))))) == MAX_PIECES
