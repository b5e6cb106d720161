import re
from html.parser import HTMLParser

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


def untagged(line):
    return re.sub("<[^<>]*>", "", line)


class Texts(HTMLParser):
    """Each stretch of text, with the elements that it is in."""

    def __init__(self, line):
        super().__init__()
        self.path, self.found = [], []
        self.feed(line)
        self.close()

    def handle_starttag(self, name, attributes):
        self.path.append(name)

    def handle_endtag(self, name):
        assert self.path.pop() == name

    def handle_data(self, text):
        self.found.append((" ".join(self.path), text.strip()))


@pytest.mark.parametrize("space", ["{}", " {}", "{} ", " {} "])
@pytest.mark.parametrize(
    "tag", ["<br>", "<BR />", '<x id="1" ctype="lb"/>', '<ph id="1">&lt;br/&gt;</ph>', "</p><p>", "</h1>", r"\N"]
)
def test_a_line_break_is_never_inside_a_phrase(tag, space):
    found = project_markup(f"green tea{space.format(tag)}black coffee", "thé vert café noir", links("0-1 1-0 2-3 3-2"))
    assert [part.strip() for part in found.split(tag)] == ["thé vert", "café noir"]


def test_a_line_break_before_a_dash_parts_the_words():
    assert strip_markup(r"-tea\N-no") == "-tea -no"


def test_each_reading_of_a_word_follows_it():
    found = project_markup("<ruby>学<rt>がっ</rt>校<rt>こう</rt></ruby>へ", "to school", links("0-1 1-0"))
    assert found == "to <ruby>school<rt>がっ</rt><rt>こう</rt></ruby>"


def test_a_line_break_follows_the_punctuation():
    assert project_markup("tea<br>coffee", "thé, café", links("0-0 1-2")) == "thé,<br> café"


def test_items_of_a_list_keep_their_unlinked_words():
    l1, l2 = "Drinks<li>green tea</li><li>black coffee</li>", "Boissons du thé vert du café noir"
    found = Texts(project_markup(l1, l2, links("0-0 1-3 2-2 3-6 4-5"))).found
    assert found == [("", "Boissons"), ("li", "du thé vert"), ("li", "du café noir")]


@pytest.mark.parametrize(
    ("l1", "pharaoh", "expected"),
    [
        ("a <b>c</b><i>a</i><u>t</u> eats", "0-0 1-1 2-2", "un <b>minou</b><i></i><u></u> mange"),
        ("a <b>c</b><i>a</i><u>t</u> eats", "0-0 2-2", "un <b>minou</b><i></i><u></u> mange"),
        ("<b>c</b><i>at</i> eats it", "0-2 1-1 2-0", "le mange <b>minou</b><i></i>"),
        ("c<wbr>at eats", "0-1 1-0", "mange minou<wbr> ici"),
        ("a <b>c</b><i>at eats</i>", "0-0 1-1 2-2", "un <b>minou</b> <i>mange</i>"),
    ],
)
def test_tags_inside_one_word_stay_with_its_translation(l1, pharaoh, expected):
    assert project_markup(l1, untagged(expected), links(pharaoh)) == expected


def test_a_weak_link_does_not_take_a_part_of_a_word_elsewhere():
    alignment = Alignment({(0, 0): 0.9, (1, 1): 0.9, (1, 2): 0.05})
    assert project_markup("a <b>c</b><i>at</i>", "un minou gris", alignment) == "un <b>minou</b><i></i> gris"


@pytest.mark.parametrize("reading", ["<rt>ねこ</rt>", "<rp>(</rp><rt>ねこ</rt><rp>)</rp>", "<rt>ねこ"])
def test_a_reading_is_no_text(reading):
    l1 = f"<ruby>猫{reading}</ruby>が<b>寝る</b>"
    assert strip_markup(l1) == "猫が寝る"
    assert project_markup(l1, "Cats sleep", links("0-0 2-1")) == f"<ruby>Cats{reading}</ruby> <b>sleep</b>"


@pytest.mark.parametrize(
    ("l1", "pharaoh", "expected"),
    [
        ("Click <b>Delete Photo</b>", "0-6 1-3", "[<b>写真を削除する</b>]をクリック"),
        ("Click <b>Delete Photo</b>", "0-6 1-3 1-4 2-1 0-1", "「<b>写真を削除する</b>」をクリック"),
        ("Click <b>Delete Photo</b>", "0-0 1-2", "选择“<b>删除照片</b>”"),
        ("Click <b>Delete Photo</b>", "0-0 1-2", "Cliquez « <b>Supprimer la photo</b> »"),
        ("Open <b>Photo Delete</b>", "0-8 1-1 2-5", "<b>[写真] → [削除]</b>を開く"),
        ("the <b>Delete button</b>", "1-1 2-3", "<b>[削除]ボタン</b>"),
        ('"a <b>red</b> car"', "2-1", "「<b>赤い</b>車」"),
        ("I saw <b>red</b> cars", "0-1 2-3 3-4", "「私は<b>赤い</b>車」"),
        ("tea, see <b>annex</b>", "0-0 2-2 3-3", "thé (voir <b>annexe</b>)"),
        ("Open <b>settings</b>", "0-3 1-1", "<b>カメラ設定</b>を開く"),
        ("camera <b>settings</b>", "0-0 1-1", "カメラ<b>設定</b>を開く"),
    ],
)
def test_a_label_or_compound_is_not_cut_unless_the_source_cuts_it(l1, pharaoh, expected):
    assert project_markup(l1, untagged(expected), links(pharaoh)) == expected


@pytest.mark.parametrize(
    ("l1", "l2", "pharaoh", "expected"),
    [
        (r"the \add old\add* king", "le roi âgé", "0-0 1-2 2-1", r"le roi \add âgé\add*"),
        (r"\v 12 \wj my \+nd God\+nd*\wj*", "Dieu mien", "0-1 1-0", r"\v 12 \wj \+nd Dieu\+nd* mien\wj*"),
        (r'old \w king|strong="H1"\w*', "roi âgé", "0-1 1-0", r'\w roi|strong="H1"\w* âgé'),
        (r"old king\f + \ft Or lord\f* is", "roi âgé est", "0-1 1-0 2-2", r"roi\f + \ft Or lord\f* âgé est"),
        (r"\q1 old king \q2 sat", "roi âgé siégea", "0-1 1-0 2-2", r"\q1 roi âgé \q2 siégea"),
        (r"\v 3 \nd God\nd* sat", r"\v 3 Dieu siégea", "0-0 1-1", r"\v 3 \nd Dieu\nd* siégea"),
        (r'\qt-s |who="Eli"\*go\qt-e\* on', "donc va", "0-1", r'donc \qt-s |who="Eli"\*va\qt-e\*'),
        (r"{\an8}old king", "roi âgé <3", "0-1 1-0", r"{\an8}roi âgé <3"),
        (r"{\pos(10, 20)}{\i1}old{\i0} king", "roi âgé", "0-1 1-0", r"{\pos(10, 20)}roi {\i1}âgé{\i0}"),
        (r"{\an8\b1}old{\b0} king", "roi âgé", "0-1 1-0", r"{\an8}roi {\b1}âgé{\b0}"),
        (r"{\c&H0000FF&}old{\r} king", "roi âgé", "0-1 1-0", r"roi {\c&H0000FF&}âgé{\r}"),
        (r"{\an8}a <i>king</i>\Nsat", r"{\an8}un roi\Nsiégea", "0-0 1-1 2-2", r"{\an8}un <i>roi</i>\Nsiégea"),
        ("<c.red>old</c> king", "roi âgé", "0-1 1-0", "roi <c.red>âgé</c>"),
    ],
)  # fmt: skip
def test_codes_of_usfm_and_subtitles(l1, l2, pharaoh, expected):
    assert project_markup(l1, l2, links(pharaoh)) == expected


@pytest.mark.parametrize(
    "line", [r"C:\New\p files", r"use \d* or \w here", r"one\ntwo", r"{\em a} \textbf{b}", "{name}"]
)
def test_other_backslashes_are_text(line):
    assert strip_markup(line) == line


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
