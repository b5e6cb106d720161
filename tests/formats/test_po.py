import pytest

from pyro_embedalign.errors import InputError

CATALOGUE = r"""# A comment
#, fuzzy
msgid ""
msgstr ""
"Language: fr_CA\n"
"Content-Type: text/plain; charset=UTF-8\n"

#: main.c:1
#, c-format
msgid ""
"Say \"%s\"\n"
"now\\n"
msgstr "Dis " "é"

#, c-format, fuzzy
#| msgid "older"
msgid "unsure"
msgstr "incertain"

msgctxt "menu"
msgid "file"
msgid_plural "files"
msgstr[0] "fichier"
msgstr[1] "fichiers"

msgid "untranslated"
msgstr ""

#, fuzzy
#~| msgid "older"
#~ msgid "old"
#~ msgstr ""
#~ "vieux"

msgid "last"
msgstr "dernier"
"""
PAIRS = [('Say "%s" now\\n', "Dis é"), ("file", "fichier"), ("last", "dernier")]


def test_translated_entries_and_one_warning(opened, caplog):
    records = opened("a.po", CATALOGUE)
    assert (records.is_raw, records.languages, [record[:2] for record in records]) == (True, ("en", "fr"), PAIRS)
    assert len(caplog.records) == 1 and "1 fuzzy, 1 obsolete, 1 untranslated" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CATALOGUE.replace("\n", "\r\n"),
        CATALOGUE.replace("\n", "\r"),
        CATALOGUE.replace("\n\n", "\n"),
        CATALOGUE.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        CATALOGUE.replace("UTF-8", "CHARSET"),
        CATALOGUE.replace("é", r"\303\251"),
    ],
    ids=["windows", "mac", "dense", "latin-1", "template", "octal"],
)
def test_ways_to_save_the_same_catalogue(read, content):
    assert read("a.po", content) == read("a", content) == PAIRS


@pytest.mark.parametrize("fields", [("fr", "en"), ("msgstr", "msgid")])
def test_fields_can_reverse_the_sides(read, fields):
    assert read("a.po", CATALOGUE, *fields) == [(y, x) for x, y in PAIRS]


@pytest.mark.parametrize(
    "text, message",
    [
        ('msgid "a"\nmsgstr "b\n', "a.po, line 2: expected msgid, msgstr or a string"),
        ('msgid "a"\n\nmsgid "b"\nmsgstr "c"\n', "a.po, line 3: an entry needs one msgid and then one msgstr"),
        ('msgid "a"\nmsgstr "b"\nmsgstr "c"\n', "a.po, line 3: an entry needs one msgid"),
        ('msgid "a"\nmsgstr "b"\n\nmsgid "cut"\n', "a.po, line 4: an entry needs one msgid"),
        ('msgid "a.b"\nmsgstr "One"\nmsgid "a.c"\nmsgstr "Two"\n', "a.po: its ids, such as 'a.b', are keys.* -s"),
        ('msgid "a"\nmsgstr ""\n', r"a.po has no translated entries \(1 untranslated\)"),
    ],
)
def test_errors_name_the_file_and_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.po", text)


@pytest.mark.parametrize(
    "rule, form",
    [("plural=(n==0 ? 0 : n==1 ? 1 : 2);", "one"), ("plural=n != 1", "zero"), ("plural=EXPRESSION;", "zero")],
)
def test_msgid_goes_with_the_form_for_one(read, rule, form):
    header = f'msgid ""\nmsgstr "Plural-Forms: nplurals=3; {rule}\\n"\n'
    entry = 'msgid "a day"\nmsgid_plural "days"\nmsgstr[0] "zero"\nmsgstr[1] "one"\nmsgstr[2] "many"\n'
    assert read("a.po", header + entry) == [("a day", form)]


@pytest.mark.parametrize(
    "text",
    [
        'msgid\n"sun"\nmsgstr\n  "So" "nne"\n',
        'msgid"sun"\nmsgid_plural\n"suns"\nmsgstr [ 0 ] "Sonne" # a remark\nmsgstr [1] "Sonnen"',
        'domain "sky"\n#no space\nmsgid "sun"\nmsgstr "Sonne"\n#:\n',
    ],
)
def test_what_msgfmt_reads(read, text):
    assert read("a.po", text) == read("a", text) == [("sun", "Sonne")]


def test_only_a_line_feed_ends_a_line(read):
    assert read("a.po", 'msgid "a\u2028b"\nmsgstr "c\x85d\x0ce"\n') == [("a b", "c d e")]
