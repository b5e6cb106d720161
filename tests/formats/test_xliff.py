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
