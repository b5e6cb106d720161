import pytest

from pyro_embedalign.errors import InputError

VERSION_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en-US" target-language="fr"><body><group>
  <trans-unit id="a"><source>a <g id="1">red</g> car<x id="2"/>now</source>
    <target><mrk mtype="seg">une <bpt id="1">&lt;b></bpt>voiture<ept id="1">&lt;/b></ept></mrk></target>
    <note>no</note></trans-unit></group>
  <trans-unit id="b"><source>b</source><alt-trans><target>a suggestion</target></alt-trans></trans-unit>
  <trans-unit id="c"><source>c</source><target><mrk mtype="seg"/></target></trans-unit>
  <trans-unit id="d"><source>d</source><target state="new">d</target></trans-unit>
  <trans-unit id="e"><source>OK</source><target state="final">OK</target></trans-unit>
</body></file></xliff>"""

VERSION_2 = """<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="de" trgLang="en">
<x:file id="f"><x:unit id="u">
  <m:matches xmlns:m="m"><m:match><x:source>no</x:source><x:target>no</x:target></m:match></m:matches>
  <x:segment id="s"><x:source><x:pc id="1">Ja</x:pc><x:ph id="2"/>.</x:source><x:target>Yes.</x:target></x:segment>
  <x:ignorable><x:source> </x:source></x:ignorable>
  <x:segment><x:source>a\nb</x:source><x:target><x:sc id="1"/>c<x:ec startRef="1"/></x:target></x:segment>
</x:unit><x:unit id="v"><x:segment id="1"><x:source>d</x:source><x:target>e</x:target></x:segment></x:unit>
</x:file></x:xliff>"""


def test_version_1(opened, caplog):
    records = opened("a.xlf", VERSION_1)
    assert (records.is_raw, records.languages) == (True, ("en", "fr"))
    assert list(records) == [("a red car now", "une voiture", "a"), ("OK", "OK", "e")]
    assert len(caplog.records) == 1 and "3 untranslated" in caplog.text


def test_version_2(opened):
    records = opened("a.xliff", VERSION_2)
    assert (records.languages, list(records)) == (
        ("de", "en"),
        [("Ja.", "Yes.", "u/s"), ("a b", "c", "u/2"), ("d", "e", "v")],
    )


@pytest.mark.parametrize("fields", [("en", "German"), ("target", "source"), (2, 1)])
def test_fields_can_reverse_the_sides(opened, fields):
    records = opened("a.xlf", VERSION_2, *fields)
    assert (records.languages, list(records)[-1]) == (("en", "de"), ("e", "d", "v"))


def test_files_in_several_languages_are_never_mixed(read, caplog):
    unit = "<trans-unit><source>a</source><target>{0}</target></trans-unit>"
    file = f'<file source-language="en" target-language="{{0}}"><body>{unit}</body></file>'
    text = f"<xliff>{file.format('fr')}{file.format('de')}</xliff>"
    assert read("a.xlf", text, "en", "de") == [("a", "de")]
    assert "1 in other languages" in caplog.text
    with pytest.raises(InputError, match="en-fr and en-de; choose .*--fields"):
        read("a.xlf", text)
    with pytest.raises(InputError, match="'ja' is not a field"):
        read("a.xlf", text, "en", "ja")


def test_a_file_without_translations(read):
    with pytest.raises(InputError, match=r"a.xlf has no translated units \(1 untranslated\)"):
        read("a.xlf", "<xliff><file><trans-unit><source>a</source></trans-unit></file></xliff>")


def version_1(body):
    return (
        f'<xliff xmlns:mq="MQXliff"><file source-language="en" target-language="de"><body>{body}</body></file></xliff>'
    )


def marks(*texts):
    return "".join(f'<mrk mtype="seg" mid="{number}">{text}</mrk>' for number, text in enumerate(texts, 1))


def test_each_marked_sentence_is_a_pair(opened, caplog):
    sources, targets = marks("Sit.", "Wait.", "Go."), marks("Sitz.", "", "Geh.")
    unit = f'<source>Sit.Wait.Go.</source><seg-source><g id="1">{sources}</g></seg-source><target>{targets}</target>'
    records = opened("a.sdlxliff", version_1(f'<trans-unit id="u">{unit}</trans-unit>'))
    assert list(records) == [("Sit.", "Sitz.", "u/1"), ("Go.", "Geh.", "u/3")]
    assert "1 untranslated" in caplog.text


def test_a_target_without_marks_translates_the_whole_source(read):
    unit = f"<source>Sit. Go.</source><seg-source>{marks('Sit.', 'Go.')}</seg-source><target>Sitz und geh.</target>"
    assert read("a.xlf", version_1(f"<trans-unit>{unit}</trans-unit>")) == [("Sit. Go.", "Sitz und geh.")]


@pytest.mark.parametrize(
    "deleted, added",
    [
        ('mtype="x-mq-tc" mq:tctype="del"', 'mtype="x-mq-tc" mq:tctype="ins"'),
        ('mtype="x-sdl-deleted"', 'mtype="x-sdl-added"'),
    ],
)
def test_deleted_text_is_no_text(read, deleted, added):
    source, target = f"a <mrk {deleted}>big </mrk>dog", f"ein <mrk {deleted}>Köter</mrk><mrk {added}>Hund</mrk>"
    unit = f"<trans-unit><source>{source}</source><target>{target}</target></trans-unit>"
    assert read("a.mqxliff", version_1(unit)) == [("a dog", "ein Hund")]


def test_what_is_no_pair_in_version_1(read, caplog):
    body = """<group translate="no"><trans-unit><source>ls</source><target>ls</target></trans-unit>
      <trans-unit translate="yes"><source>list</source><target>Liste</target></trans-unit></group>
    <trans-unit translate="no"><source>cd</source><target>cd</target></trans-unit>
    <trans-unit><source>Save</source><target state="needs-translation">Öffnen</target></trans-unit>
    <trans-unit><source><x id="1"/></source><target><x id="1"/></target></trans-unit>
    <trans-unit><source>Say<x id="1" ctype="lb"/>"hi"</source><target state="new">Sag hi</target></trans-unit>"""
    assert read("a.xlf", version_1(body)) == [("list", "Liste"), ('Say "hi"', "Sag hi")]
    assert "2 not to be translated, 1 untranslated, 1 without text" in caplog.text


def test_what_is_no_pair_in_version_2(read):
    segment = '<unit><segment state="initial"><source>Save</source><target>{}</target></segment></unit>'.format
    files = f'<file translate="no">{segment("Nein")}</file><file>{segment("Save")}{segment("Sichern")}</file>'
    assert read("a.xlf", f'<xliff srcLang="en" trgLang="de">{files}</xliff>') == [("Save", "Sichern")]


def test_an_embedded_document_may_be_large(read):
    header = f"<header><internal-file>{'QUJD' * 2_600_000}</internal-file></header>"
    text = version_1("<trans-unit><source>a</source><target>b</target></trans-unit>").replace(
        "<body>", header + "<body>"
    )
    assert read("a.sdlxliff", text) == [("a", "b")]
