import pytest

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.term_tables import read_glossary, read_terms

ENTRIES = [("a, b", "c"), ('5" disk', "été")]


@pytest.mark.parametrize(
    "name, content",
    [
        ("glossary", '\ufeff a, b \tc\n\n5" disk\tété\n'),
        ("glossary", 'a, b\tc\r5" disk\tété\r'),
        ("glossary", 'a, b\tc\r\n"5"" disk"\tété\r\n\t\r\n'.encode("utf-16")),
        ("glossary", '"a, b"\t"c"\n"5"" disk"\t"été"\n'),
        ("glossary", 'count\tL2 \tL1\n2\tc\ta, b\n1\tété\t5" disk\n'),
        ("glossary", 'English\tFrench\tNote\na, b\tc\n5" disk\tété\told\n'),
        ("glossary", 'Shop terms\nid\ten\tfr\nx1\ta, b\tc\nx2\t5" disk\tété\n'),
        ("glossary", '# Exported today\nShop terms\t\n\t\na, b\tc\n5" disk\tété\n'),
        ("glossary.csv", '"a, b",c\n"5"" disk",été\n,\n'),
        ("glossary.csv", 'Target,Source\nc,"a, b"\nété,"5"" disk"\n'),
        ("glossary.csv", 'Shop terms, 2024\n\nTerm,Translation\n"a, b",c\n"5"" disk",été\n'),
        ("glossary.csv", 'sep=;\nl1;l2\n"a,\nb";c\n"5"" disk";été\n'),
    ],
)
def test_a_glossary_is_read_as_editors_and_spreadsheets_save_it(name, content, write):
    assert list(read_glossary(write(name, content))) == ENTRIES
    assert read_terms(write(name, content)) == [x for x, _ in ENTRIES]


@pytest.mark.parametrize("name, separator", [("glossary", "\t"), ("glossary.csv", ",")])
@pytest.mark.parametrize("first", [("cat", "chat"), ("English", "anglais"), ("source code", "code source")])
def test_a_first_entry_is_kept(name, separator, first, write):
    entries = [first, *[("front door", "porte avant")] * 3]
    assert list(read_glossary(write(name, "\n".join(map(separator.join, entries))))) == entries


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("terms", "yes, sir\nno, madam\n", "line 1: expected an L1 word"),
        ("glossary", "door porte\nrain\tpluie\n", "line 1: expected an L1 word"),
        ("glossary", "count\tl1\tl2\n3\ta\n", "line 2: expected an L1 word"),
        ("glossary", "rain\tpluie\nfront\tdoor\tporte\n", "line 2: expected 2 columns, found 3"),
        ("glossary", "Source\tCible\nrain\tpluie\n", "line 1: .* could be a header or an entry; .* l1 and l2"),
        ("glossary.csv", 'a,b\n"c,d\n', "line 2: a quotation mark is never closed"),
        ("glossary.xlsx", "PK\x03\x04xl/", "save it as CSV"),
    ],
)
def test_what_is_no_glossary_is_refused(name, content, cause, write):
    with pytest.raises(InputError, match=cause):
        list(read_glossary(write(name, content)))


@pytest.mark.parametrize(
    "top", ["", "Term\n", "en\n", "English term\n", "Shop\n\nl1\n", "# Exported today\n", "Shop glossary\n\n"]
)
def test_one_column_of_terms_may_have_a_header(top, write):
    assert read_terms(write("terms", f'{top}a, b\n\n5" disk')) == ["a, b", '5" disk']
    assert read_terms(write("terms.csv", f'{top}"a, b"\n"5"" disk"\n')) == ["a, b", '5" disk']


@pytest.mark.parametrize(
    "content, cause",
    [("\n\tx\n", "no terms"), ("English\ndoor\n", "line 1: .* could be a header"), (b"a\n\xe9\n", "line 2: not utf-8")],
)
def test_bad_terms_are_refused(content, cause, write):
    with pytest.raises(InputError, match=cause):
        read_terms(write("terms", content))
