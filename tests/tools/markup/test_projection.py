import pytest

from pyro_embedalign import Alignment, InputError, project_markup, strip_markup


def links(line):
    return [tuple(map(int, link.split("-"))) for link in line.split()]


@pytest.mark.parametrize(
    ("l1", "pharaoh", "expected"),
    [
        ("the <b>red</b> <i>car</i>", "0-0 1-2 2-1", "la <i>voiture</i> <b>rouge</b>"),
        ("a <a href='x>y'>red <b>car</b></a>.", "0-0 1-2 2-1 3-3", "une <a href='x>y'><b>voiture</b> rouge</a>."),
        ("<p>one two</p>", "", "<p>un deux trois</p>"),
        ("one <b>two</b> three", "0-0 2-2", "un <b>deux</b> trois"),
        ("one <b>two</b> three", "", "un <b>deux</b> trois"),
        ("<b>one </b>two", "0-0 1-1", "<b>un </b>deux"),
        ("<b>one</b><i> two</i>", "0-0 1-2", "<b>un</b><i> et deux</i>"),
        ("<0>one</0> two", "0-1 1-0", "deux <0>un</0>"),
        ("one<br>two", "0-0 1-1", "un<br> deux"),
        ("Exchange rate<br/>July", "0-0 1-0 2-0", "Wechselkurs<br/>Juli"),
        ("one <x/> <y/> two", "0-0 1-1", "un <x/> <y/> deux"),
        ("the red<x/> car", "0-0 1-2 2-1", "la voiture rouge<x/>"),
        ("one <!-- <b> -->two", "0-0 1-1", "un <!-- <b> -->deux"),
        ("GDP <b>growth</b>", "0-0 1-0", "BIP-<b>Wachstum</b>"),
        ("states of the <b>EU</b>", "0-0 3-0", "<b>EU</b>-Staaten"),
        ("a <b>well-known</b> e-mail", "0-0 1-1 2-2", "eine <b>bekannte</b> E-Mail"),
        ("an <b>email</b>", "0-0 1-1", "eine <b>E-Mail</b>"),
        ("less CO<sub>2</sub>", "0-0 1-1", "weniger CO<sub>2</sub>"),
        ("<b>tea</b> &amp; coffee", "0-2 1-1 2-0", "caf&eacute; &#38; <b>th&#xE9;</b>"),
        ("I like <b>music</b>.", "0-0 1-1 2-2 3-3", "我喜欢<b>音乐</b>。"),
        ("one</b> two <i>three", "0-2 1-1 2-0", "trois deux un</b><i>"),
    ],
)
def test_tags_follow_their_words(l1, pharaoh, expected):
    l2 = expected.replace("<!-- <b> -->", "").replace("<a href='x>y'>", "")
    l2 = "".join(part.rpartition(">")[2] for part in l2.split("<"))
    assert project_markup(l1, l2, links(pharaoh)) == expected


def test_a_placeholder_goes_to_the_hole_that_it_left():
    found = project_markup('<ph id="0"/> added files', "Dateien von  hinzugefügt", links("0-2 1-0"))
    assert found == 'Dateien von <ph id="0"/> hinzugefügt'


def test_native_code_is_not_text_and_its_halves_are_a_pair():
    start, end = '<bpt id="1">&lt;b></bpt>', '<ept id="1">&lt;/b></ept>'
    assert strip_markup(f"{start}red{end} car") == "red car"
    assert project_markup(f"{start}red{end} car", "auto rossa", links("0-1 1-0")) == f"auto {start}rossa{end}"


def test_only_a_bare_less_than_sign_changes():
    assert project_markup("<b>a</b> < b", "a < b & c > &lt;", links("0-0")) == "<b>a</b> &lt; b & c > &lt;"


def test_pairs_that_cross_come_out_nested():
    assert project_markup("<b>a <i>b</b> c</i>", "a b c", links("0-0 1-1 2-2")) == "<b>a <i>b</i></b> c"


def test_no_tag_is_lost_for_want_of_words():
    assert project_markup("<b>a</b> <i>b</i><x/>", "", []) == "<b></b><i></i><x/>"


def test_a_translation_that_has_the_tags_is_left():
    assert project_markup("<b>a</b> b", "x <b>y</b>", links("0-0")) == "x <b>y</b>"


def test_an_alignment_brings_its_own_tokens():
    alignment = Alignment({(1, 0): 0.9}).of(["a,", "b"], ["y,", "x"])
    assert project_markup("a, <b>b</b>", "y, x", alignment) == "<b>y,</b> x"


def test_links_of_another_text_are_refused():
    with pytest.raises(InputError, match="link 2-0 is outside"):
        project_markup("<b>a</b> b", "x", [(2, 0)])
    with pytest.raises(InputError, match="strip_markup"):
        project_markup("<b>a</b>", "x", Alignment({}).of(["<b>", "a", "</b>"], ["x"]))
