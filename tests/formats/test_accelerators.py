import pytest

from pyro_embedalign.formats.accelerators import marked_record
from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokenizers import Tokenization


def tokens(record):
    (pair,) = Tokenization("raw")([record[:2]])
    return tuple(" ".join(side) for side in pair)


@pytest.mark.parametrize(
    "l1, l2, expected",
    [
        ("_Print", "_Drucken", ("Print", "Drucken")),
        ("P_rint…", "Dru_cken…", ("Print …", "Drucken …")),
        ("&Print", "Druc&ken", ("Print", "Drucken")),
        ("Select a_ll", "Alles aus_wählen", ("Select all", "Alles auswählen")),
        ("P_ause", "P_ause", ("Pause", "Pause")),
        ("Pen _name", "Stift_name", ("Pen name", "Stiftname")),
        ("&OK", "&OK", ("OK", "OK")),
        ("Cut && &paste", "Einfügen", ("Cut & & paste", "Einfügen")),
        ("&Print", "印刷(&P)", ("Print", "印刷")),
        ("_Rename my_table", "my_table _umbenennen", ("Rename my_table", "my_table umbenennen")),
    ],
)
def test_the_mark_is_in_the_text_and_not_in_the_tokens(l1, l2, expected):
    record = marked_record(l1, l2)
    assert (record[:2], tokens(record)) == ((l1, l2), expected)


@pytest.mark.parametrize(
    "l1, l2",
    [
        ("Use snake_case", "Nimm snake_case"),
        ("bad file_name", "falscher datei_name"),
        ("Our R&D", "Unsere F&E"),
        ("Call _exit", "Ruf _exit auf"),
        ("Tea & cake&nbsp;now", "Tee &amp; Kuchen"),
        ("Set MAX_SIZE", "Setze MAX_WERT"),
        ("an _odd_ word", "ein _seltenes_ Wort"),
        ("Open My_notes.txt", "Öffne Die_notizen.txt"),
    ],
)
def test_other_marks_stay(l1, l2):
    assert tokens(marked_record(l1, l2)) == tokens((l1, l2))


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.po", 'msgid "Now &print"\nmsgstr "Dru&cken"'),
        ("a.po", 'msgid ""\nmsgstr "X-Accelerator-Marker: ~\\n"\nmsgid "Now ~print"\nmsgstr "Dru~cken"'),
        ("a.xlf", "<xliff><trans-unit><source>Now _print</source><target>Dru_cken</target></trans-unit></xliff>"),
        (
            "a.tmx",
            '<tmx><tu><tuv lang="en"><seg>Now _print</seg></tuv><tuv lang="de"><seg>Dru_cken</seg></tuv></tu></tmx>',
        ),
    ],
)
def test_offsets_point_into_the_file_s_own_text(opened, name, text):
    (record,) = opened(name, text)
    assert tokens(record) == ("Now print", "Drucken")
    assert (offsets_of(["Now", "print"], record.l1), offsets_of(["Drucken"], record.l2)) == (
        [(0, 3), (5, 10)],
        [(0, 8)],
    )
