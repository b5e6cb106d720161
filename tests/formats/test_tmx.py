import pytest

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.records import MAX_DEPTH
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.xml_units import BATCH_UNITS, read_units
from pyro_embedalign.text.lines import CHUNK_BYTES


def unit(**segments):
    variants = (f'<tuv xml:lang="{tag.replace("_", "-")}"><seg>{text}</seg></tuv>' for tag, text in segments.items())
    return f"<tu>{''.join(variants)}</tu>\n"


def tmx(*units, prologue="", original="en"):
    return f'{prologue}<tmx version="1.4"><header srclang="{original}"/><body>\n{"".join(units)}</body></tmx>'


def test_units_in_order_with_the_source_language_first(opened, caplog):
    first = unit(FR_ca="un\nchat", EN_US="a cat").replace("<tu>", '<tu tuid="7"><note>no</note>')
    records = opened("a.tmx", tmx(first, unit(en="alone"), unit(en="a", fr=" "), unit(en_GB="b", fr="c")))
    assert (records.format, records.is_raw, records.languages) == ("tmx", True, ("en", "fr"))
    assert list(records) == [("a cat", "un chat", "7"), ("b", "c", None)]
    assert len(caplog.records) == 1 and "2 untranslated" in caplog.text


@pytest.mark.parametrize(
    "segment, text",
    [
        ('a <bpt i="1">&lt;b></bpt>re<ept i="1">&lt;/b></ept>d <hi>car</hi>', "a red car"),
        ("one.<ph>&lt;br/></ph>Two<ph>&lt;img <sub>alt</sub>></ph>.", "one. Two."),
        ('<it pos="begin">{\\b</it>a<ut>}</ut> <!-- no -->&lt;b&gt; <![CDATA[&]]>', "a <b> &"),
        ('Date<ut>\\tab</ut>Time<it pos="end">}</it>Place', "Date Time Place"),
        ('<bpt i="1">&lt;li></bpt>tea<ept i="1">&lt;/li></ept>(hot)', "tea (hot)"),
        ("hot&#x0b;green&#31;tea\x0cnow&#9;<![CDATA[&#xB;&nbsp;]]>&nbsp;", "hot green tea now\t&#xB;&nbsp;\xa0"),
    ],
)
def test_inline_codes_are_not_words(read, segment, text):
    assert read("a.tmx", tmx(unit(en=segment, fr="x"))) == [(text, "x")]


@pytest.mark.parametrize(
    "declared, actual, word",
    [
        ("ISO-8859-1", "latin-1", "é"),
        ("Shift_JIS", "shift_jis", "猫"),
        ("UTF-16", "utf-16", "é"),
        ("UTF-16", "utf-16-be", "é"),
        ("UTF-16", "utf-8", "é"),
        ("ISO-8859-1", "utf-8-sig", "é"),
    ],
)
def test_the_declared_encoding(read, declared, actual, word):
    text = tmx(unit(en="a", fr=word), prologue=f'<?xml version="1.0" encoding="{declared}"?>')
    assert read("a.tmx", text.encode(actual)) == [("a", word)]


def test_a_given_encoding_wins(read):
    content = tmx(unit(en="a", fr="é"), prologue='\n<?xml version="1.0" encoding="utf-8"?>').encode("latin-1")
    assert read("a.tmx", content, encoding="latin-1") == [("a", "é")]
    with pytest.raises(InputError, match="a.tmx, line 3: not utf-8 text.*--encoding"):
        read("a.tmx", content)


def test_choosing_among_languages(read):
    text = tmx(unit(en="bus", pt_PT="autocarro", de="Bus"), unit(en="train", pt_BR="trem", pt_PT="comboio"))
    assert read("a.tmx", text, "German", "eng") == [("Bus", "bus")]
    assert read("a.tmx", text, "en", "pt_br") == [("train", "trem")]
    assert read("a.tmx", text, "pt-PT", "pt-BR") == [("comboio", "trem")]
    assert read("a.tmx", text, 1, "pt") == [("bus", "autocarro"), ("train", "trem")]
    for fields in ((), ("en", "ja"), ("en", "nothing")):
        with pytest.raises(InputError, match="it has 1 en, 2 pt-pt, 3 de, 4 pt-br"):
            read("a.tmx", text, *fields)


def test_a_language_that_first_appears_late(read):
    assert read("a.tmx", tmx(unit(en="a", fr="b") * 1_100, unit(en="c", de="d")), "en", "de") == [("c", "d")]


def test_no_dtd_or_entity_is_fetched(read, write):
    dtd, secret = write("x.dtd", '<!ENTITY word "leaked">'), write("secret", "leaked")
    prologue = f'<!DOCTYPE tmx SYSTEM "{dtd.as_uri()}" [<!ENTITY us "Acme">]>'
    assert read("a.tmx", tmx(unit(en="&us;", fr="&eacute;"), prologue=prologue)) == [("Acme", "é")]
    with pytest.raises(InputError, match="line 2: bad XML: Entity 'word' not defined"):
        read("a.tmx", tmx(unit(en="&word;", fr="x"), prologue=prologue))
    with pytest.raises(InputError, match="Entity 'e' not defined"):
        read("a.tmx", tmx(unit(en="&e;", fr="x"), prologue=f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'))


@pytest.mark.parametrize(
    "entities, uses",
    [
        ('<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(9)), 1),
        (f'<!ENTITY e9 "{"a" * 50_000}">', 50_000),
        (f'<!ENTITY e9 "{"a" * 100}">', 300_000),
    ],
    ids=["nested", "long", "repeated"],
)
def test_entity_bombs_are_refused(read, entities, uses):
    with pytest.raises(InputError, match="a.tmx, line [12]: bad XML: .*amplification"):
        read("a.tmx", tmx(unit(en="&e9;" * uses, fr="x"), prologue=f"<!DOCTYPE tmx [{entities}]>"))


def test_the_limit_on_nesting(read):
    def nested(depth):
        return tmx(unit(en="<hi>" * depth + "a" + "</hi>" * depth, fr="b"))

    assert read("a.tmx", nested(MAX_DEPTH)) == [("a", "b")]
    with pytest.raises(InputError, match=f"a.tmx, line 2: tags are nested more than {MAX_DEPTH} deep"):
        read("a.tmx", nested(MAX_DEPTH + 1))


@pytest.mark.parametrize(
    "text, message",
    [
        (tmx(unit(en="a", fr="b"), unit(en="a & b", fr="c")), "a.tmx, line 3: bad XML"),
        (tmx(unit(en="a", fr="b"))[:-13], "a.tmx, line 3: bad XML: Premature end"),
        (tmx(), "a.tmx has no translated units"),
        ('<?xml version="1.0" encoding="klingon"?><tmx/>', "unknown encoding klingon"),
    ],
    ids=["ampersand", "cut", "empty", "encoding"],
)
def test_errors(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.tmx", text)


@pytest.mark.parametrize("shift", range(0, 54, 3))
def test_repairs_hold_where_a_block_ends(read, shift):
    start = tmx(unit(en="$", fr="x")).index("$")
    padding = "a" * (CHUNK_BYTES - start - shift)
    text = tmx(unit(en=padding + "&#xB;<![CDATA[&#xB;]]>&eacute;&#xD83D;&#56832;&#xB;", fr="x"))
    assert read("a.tmx", text) == [(padding + " &#xB;é😀 ", "x")]


def test_a_unit_of_tags_alone_is_no_pair(read):
    assert read("a.tmx", tmx(unit(en="<ph>a</ph>", fr="<ph>a</ph>"), unit(en="a", fr="b"))) == [("a", "b")]


def test_only_a_batch_of_units_is_held(write):
    path = write("a.tmx", tmx(unit(en="word " * 20, fr="mot " * 20) * 5 * BATCH_UNITS))
    held = [len(batch[0].getparent()) for batch in read_units(Source(path, None), "tmx", ["tu"])]
    assert len(held) > 3 and max(held) < 1.5 * BATCH_UNITS
