import pytest

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.two_files import open_two_files


def catalogue(language, entries):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n'
    return header + "".join(f'\nmsgid "{key}"\nmsgstr "{text}"\n' for key, text in entries.items())


def test_catalogues_are_joined_by_key(write, caplog):
    l1 = write("de.po", catalogue("de", {"app.quit": "Beenden", "app.new": "Neu", "app.help": "Hilfe", "a.b": "Ja"}))
    l2 = write("it.po", catalogue("it", {"app.help": "Aiuto", "app.old": "Vecchio", "app.quit": "Esci", "a.b": ""}))
    records = open_two_files(l1, l2, None)
    assert (records.is_raw, records.languages) == (True, ("de", "it"))
    assert list(records) == [("Beenden", "Esci", "app.quit"), ("Hilfe", "Aiuto", "app.help")]
    assert "3 not translated in both" in caplog.text


def test_a_template_has_nothing_to_join(write):
    l1, l2 = write("a.pot", catalogue("", {"Go on": ""})), write("it.po", catalogue("it", {"Go on": "Avanti"}))
    with pytest.raises(InputError, match="a.pot and .*it.po have no key that is translated in both.* -i"):
        open_two_files(l1, l2, None)


@pytest.mark.parametrize(
    "name, text, kind",
    [
        ("a.po", 'msgid "a"\nmsgstr "b"\n', "PO"),
        ("a", '<?xml version="1.0"?>\n<xliff/>', "XLIFF"),
        ("a.tmx", "<tmx>\n</tmx>", "TMX"),
        ("strings.xml", "<resources>\n</resources>", "XML with the root <resources>"),
        ("en.json", '{\n"quit": "Quit"}', "JSON"),
        ("a", '{"text": "a"}\n{"text": "b"}\n', "JSON"),
        ("a.csv", "id,text\n1,a\n", "CSV"),
        ("a.tsv", "1\ta\n2\tb\n", "TSV"),
        ("en.properties", "quit=Quit\nnew=New\n", "strings with keys"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n", "subtitles"),
    ],
)
def test_another_structured_file_is_refused_by_name(write, name, text, kind):
    paths = write(name, text), write("plain", "a\nb\n")
    for l1, l2 in paths, paths[::-1]:
        with pytest.raises(InputError, match=f"{name} looks like {kind}"):
            open_two_files(l1, l2, None)


@pytest.mark.parametrize("name", ["train.po", "a.tsv", "a.csv", "a"])
@pytest.mark.parametrize("line", ["Tak, to on", "<b>Tak</b>", "[ Tak ]"])
def test_sentences_are_read_whatever_the_name(write, name, line):
    assert [record.l1 for record in open_two_files(write(name, f"{line}\nNie\n"), write("b", "a\nb\n"), None)] == [
        line,
        "Nie",
    ]
