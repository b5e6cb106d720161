import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.bitext import read_parallel
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

ROWS = [["Yes, the car", "Oui ; la voiture"], ['He said "no"', "Non, dit-il"], ["two\nlines", "é"], ["end", "fin"]]
PAIRS = [(x.replace("\n", " "), y) for x, y in ROWS]


def saved(rows, separator=",", end="\n", quoting=csv.QUOTE_MINIMAL):
    text = ""
    for row in rows:
        csv.writer(line := io.StringIO(), delimiter=separator, quoting=quoting).writerow(row)
        text += line.getvalue().removesuffix("\r\n") + end
    return text


@pytest.mark.parametrize(
    "name, fields", [("a.csv", ()), ("a.csv", (1, 2)), ("a.csv", ("en", "fr")), ("a.tsv", ("en", "fr"))]
)
@pytest.mark.parametrize("separator", ",;\t|")
def test_how_a_table_was_saved_does_not_matter(read, name, fields, separator, caplog):
    table = [["en", "fr"], *ROWS]
    texts = [
        *(saved(table, separator, end) for end in ("\n", "\r\n", "\r", "\r\r\n", "\n\n")),
        saved(table, separator, quoting=csv.QUOTE_ALL),
        "\ufeff" + saved(table, separator).rstrip("\n"),
        saved(table, separator).encode("utf-16"),
        saved([[], *table[:2], ["", ""], *table[2:], []], separator),
        saved([[*row, ""] for row in table], separator),
        f"sep={separator}\n" + saved(table, separator),
        "My corpus\n" + saved(table, separator),
        "# Exported today\n# by Ann\n" + saved(table, separator),
        "My corpus, March 2024\n\n" + saved(table, separator),
        saved([["My corpus", ""], ["", ""], *table], separator),
    ]
    for text in texts:
        assert read(name, text, *fields) == PAIRS, text
    assert not caplog.records


@pytest.mark.parametrize("fields", [("english", "French"), ("3", "2"), (3, 2), ("EN", "fra"), ("en-GB", "fr_CA")])
def test_ways_to_name_the_sides(opened, fields):
    records = opened("a.csv", "id,french,english,en_score,german\n7,chat,cat,0.5,Katze\n", *fields)
    assert (records.languages, records.is_raw, list(records)) == (("en", "fr"), False, [("cat", "chat", "7")])


@pytest.mark.parametrize(
    "text, record",
    [
        (",source,target\n0,cat,chat\n", ("cat", "chat", None)),
        ("id,src_text,tgt_text,score\nx1,cat,chat,0.9\n", ("cat", "chat", "x1")),
        ("0,1\ncat,chat\n", ("cat", "chat", None)),
        ('source, target\ncat, "chat, oui"\n', ("cat", "chat, oui", None)),
    ],
)
def test_two_columns_of_text_need_no_fields(opened, text, record, caplog):
    records = opened("a.csv", text)
    assert (list(records), records.languages, caplog.messages) == ([record], None, [])


def test_id_may_be_indonesian(opened):
    assert list(opened("a.csv", "en,id\ncat,kucing\n")) == [("cat", "kucing", None)]
    assert list(opened("a.csv", "id,en,fr\nitu kucing,a cat,un chat\n", "en", "fr")) == [("a cat", "un chat", None)]
    with pytest.raises(InputError, match="choose the two sides"):
        opened("a.csv", "id,en,fr\nitu kucing,a cat,un chat\n")


@pytest.mark.parametrize(
    "fields, message",
    [
        ((), "a.csv: choose the two sides with --fields"),
        (("en", "de"), "'de' is not a field"),
        (("en", "pt"), "'pt' fits several"),
        (("en", "pt-AO"), "'pt-AO' is not a field"),
        ((1, 4), "4 is not a field"),
        ((0, 1), "0 is not a field"),
        (("en", 1), "the same field"),
    ],
)
def test_an_unclear_choice_lists_the_columns(read, fields, message):
    with pytest.raises(InputError, match=f"{message}.*1 en, 2 pt-BR, 3 pt-PT"):
        read("a.csv", "en,pt-BR,pt-PT\nbus,ônibus,autocarro\n", *fields)


BODY = [("a green door", "une porte verte"), ("we sing", "nous chantons"), ("it rains", "il pleut")]


@pytest.mark.parametrize("name, separator", [("a.csv", ","), ("a.tsv", "\t"), ("a.txt", "\t")])
def test_a_header_is_no_pair_and_a_pair_is_no_header(read, name, separator, caplog):
    headers = ["en fr", "EN-us pt_BR", "English Français", "eng kab", "ace_Latn ban_Latn", "sourceText targetText"]
    pairs = [("blue door", "porte bleue"), ("No.", "Ne."), ("2024", "2024"), ("source code!", "code source !")]
    for fields in ((), (1, 2)):
        for header in [*headers, "sentence1 sentence2", "text_en text_fr", "0 1"]:
            assert read(name, saved([header.split(), *BODY], separator), *fields) == BODY, header
        for pair in pairs:
            assert read(name, saved([pair, *BODY], separator), *fields) == [pair, *BODY]
    assert not caplog.records


@pytest.mark.parametrize("name, separator", [("a.csv", ","), ("a.tsv", "\t")])
@pytest.mark.parametrize("row", [("question", "answer"), ("English", "Our dialect"), ("fra", "deu"), ("to", "de")])
def test_a_first_row_that_could_be_either_must_be_chosen(read, name, separator, row):
    text = saved([row, *BODY], separator)
    for fields in ((), (1, 2)):
        with pytest.raises(InputError, match="line 1: .* could be a header or a pair; give --header .* --no-header"):
            read(name, text, *fields)
    assert read(name, text, header=True) == read(name, text, *row) == BODY
    assert read(name, text, header=False) == [row, *BODY]


@pytest.mark.parametrize("first", ["English\tanglais", "cat\tchat", "no\tno", "is\test", "Paris\tParis"])
def test_a_list_of_words_between_tabs_keeps_its_first(read, first):
    assert read("a.tsv", f"{first}\ndoor\tporte\n") == [tuple(first.split()), ("door", "porte")]


@pytest.mark.parametrize("first", [("(Laughter)", "(Rires)"), ("Preface", "Предисловие"), ("Contents", "目次")])
def test_single_words_above_sentences_are_a_pair_if_they_cannot_be_names(read, first):
    assert read("a.tsv", saved([first, *BODY], "\t")) == [first, *BODY]


def test_names_over_numbers_are_a_header(read):
    assert read("a.tsv", "n\tleft\tright\n1\ta\tb\n") == read("a.csv", ",left,right\n0,a,b\n") == [("a", "b")]
    assert read("a.tsv", "a\tb\tNaN\nc\td\t0.5\n", 1, 2) == [("a", "b"), ("c", "d")]


def test_indented_cells_keep_their_spaces(read):
    rows = [("  -a, --all of them", "  -a, --all tous"), ("  -q, --quiet run", "  -q, --quiet sans bruit")]
    assert read("a.csv", saved(rows, ";")) == read("a.csv", saved(rows)) == rows


def test_a_column_of_notes_is_no_side(read):
    assert read("a.csv", "en,fr,Notes\na,b,seen twice\n") == [("a", "b")]


@pytest.mark.parametrize("fields", [(), (1, 2)])
@pytest.mark.parametrize("rest", ["", "\t", "\tnote", "\t0.5"])
@pytest.mark.parametrize("line", [1, 3])
def test_a_stray_tab_is_an_error_that_names_its_line(read, fields, rest, line):
    rows = [f"{x}\t{y}{rest}\n" for x, y in BODY]
    rows[line - 1] = rows[line - 1].replace(" ", "\t", 1)
    with pytest.raises(InputError, match=f"a.tsv, line {line}: expected . columns" if fields or not rest else "a.tsv"):
        read("a.tsv", "".join(rows), *fields)


def test_a_stray_tab_is_found_where_the_last_column_may_be_empty(read):
    assert read("a.tsv", "en\tfr\tnote\na\tb\t\nc\td\n") == read("a.tsv", "a\tb\nc\td\t\n") == [("a", "b"), ("c", "d")]
    with pytest.raises(InputError, match="line 3: expected 3 columns, found 4"):
        read("a.tsv", "en\tfr\tnote\na\tb\t\nc\tc\td\t\n")


def test_a_verse_in_a_range_is_an_empty_side(read, write):
    pairs = [("", "et il chanta"), ("a <range> here", "")]
    text = "<range>{0}et il chanta\na <range> here{0}<range>\n"
    assert read("a.txt", text.format(" ||| ")) == read("a.tsv", text.format("\t")) == pairs
    assert list(read_parallel(write("x", "<range>\na <range> here\n"), write("y", "et il chanta\n<range> \n"))) == pairs


def test_quotation_marks_in_a_plain_tsv_are_text(read):
    rows = [('"Hello', "a"), ("b, c", '"d'), ('bye"', 'e"'), ('"Hi."', '"Oui, toi."'), ('"No," he said.', "f")]
    assert read("a.tsv", "".join(f"{x}\t{y}\tnote\n" for x, y in rows), 1, 2) == rows
    assert read("a.tsv", "".join(f"{x}\t{y}\n" for x, y in rows), 1, 2) == rows


def test_a_spreadsheets_tsv_loses_its_quoting(read):
    text = 'a\t"b, c"\tx\n"d\te"\tf\tx\ng\th\t"y\nz"\n"i ""j"""\tk\tx\n'
    assert read("a.tsv", text, 1, 2) == [("a", "b, c"), ("d\te", "f"), ("g", "h"), ('i "j"', "k")]


@pytest.mark.parametrize("row", [["a\tb\nc", "x"], ["x", "a\nb\tc"]])
def test_a_cell_that_looks_like_two_rows(read, row, caplog):
    table, pair = [["en", "fr"], row], tuple(cell.replace("\n", " ") for cell in row)
    assert read("a.tsv", saved([*table, ['"', "y"]], "\t"), "en", "fr") == [pair, ('"', "y")]
    assert read("a.tsv", saved(table, "\t", quoting=csv.QUOTE_ALL), "en", "fr") == [pair]
    assert read("a.tsv", saved(table, "\t"), "en", "fr", input_format="csv") == [pair]
    assert len(read("a.tsv", saved(table, "\t") + 'say "no"\ty\n', "en", "fr")) == 3
    assert not caplog.records
    assert len(read("a.tsv", saved(table, "\t"), "en", "fr", input_format="pairs")) == 2
    with pytest.raises(InputError, match="line 2: a quotation mark could be quoting or text.*--input-format csv"):
        read("a.tsv", saved(table, "\t"), "en", "fr")


@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
def test_two_columns_from_a_spreadsheet_lose_their_quoting_however_late_it_starts(read, name, caplog):
    rows = [*BODY * 500, ("", ""), ('Say "go"', "Dis « va »"), *BODY * 500, ('"Go"', "« Va »")]
    assert read(name, saved(rows, "\t")) == read(name, "".join(f"{x}\t{y}\n" for x, y in rows)) == rows
    assert read(name, saved(BODY, "\t", quoting=csv.QUOTE_ALL)) == BODY
    assert read(name, 'we go\t"oui, on va"\n') == [("we go", "oui, on va")] and not caplog.records


@pytest.mark.parametrize("title", ["Corpus\n", "Corpus\t\t\n", "Corpus\n\n", "Corpus\t\t\n\t\t\n"])
def test_a_title_with_no_header_under_it_is_an_error(read, title):
    with pytest.raises(InputError, match="line 1: (expected 3 columns|this could be a title)"):
        read("a.tsv", f"{title}a\tb\tc\nd\te\tf\n", 1, 2)


def test_a_title_as_wide_as_the_table_must_be_told_from_a_pair(read):
    text = "My corpus, March 2024\nen,fr\na,b\n"
    with pytest.raises(InputError, match="line 2: 'en, fr' could be a header or a pair"):
        read("a.csv", text)
    assert read("a.csv", text, header=True) == [("a", "b")]


def test_an_empty_side_keeps_its_record(read):
    assert read("a.tsv", "a\t\n\tb\nc\td\n", 1, 2) == [("a", ""), ("", "b"), ("c", "d")]
    assert read("a.csv", "id,en,fr\n1,,\n2,a,\n3,b,c\n") == [("", ""), ("a", ""), ("b", "c")]


def test_a_line_break_keeps_its_length(read):
    assert read("a.csv", 'en,fr\r\n"a\r\nb","c\rd"\r\ne\rf,"g"\r\n') == [("a  b", "c d"), ("e f", "g")]


def test_long_cells_keep_their_records_and_leave_the_limit_of_csv_alone(read):
    limit = csv.field_size_limit()
    text = f'en,fr\na,b\n"{"c" * (limit + 1)}",d\n{"e" * MAX_LINE_CHARACTERS},f\ng,h\n'
    assert [y for _, y in read("a.csv", text)] == ["b", "d", None, "h"]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("a.csv", "en,fr\na,b\nc,d,e\n", "a.csv, line 3: expected 2 columns, found 3"),
        ("a.csv", "en,fr\na, b,c\nd, e,f\n", "a.csv, line 2: expected 2 columns, found 3"),
        ("a.csv", 'en,fr\n"a\nb",c\nd\n', "a.csv, line 4: expected 2 columns, found 1"),
        ("a.csv", 'en,fr\n"a,b\nc,d\n', "a.csv, line 2: a quotation mark is never closed"),
        ("a.csv", 'en,fr\na,b\n"c" d,e\n', "a.csv, line 3: .* must be doubled"),
        ("a.csv", "en,fr\n", "a.csv has a header but no records"),
        ("a.csv", "one\ntwo\n", "a.csv has no two columns"),
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "en,français\na,b\n".encode("latin-1"), "a.csv, line 1: not utf-8 text.*--encoding"),
        ("a.tsv", "a\tb\nc\nd\te\n", "a.tsv, line 2: expected 2 columns, found 1"),
        ("a.tsv", "a\nb\tc\nd\te\n", "a.tsv, line 1: expected 2 columns, found 1"),
        ("a.tsv", "a\tb\nc\td\te\nf\tg\n", "a.tsv, line 2: expected 2 columns, found 3"),
    ],
)
def test_errors_name_the_file_and_line(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


CELLS = st.text('ab ,;"\t\n|', max_size=6).map(lambda text: f"x{text}")


@settings(max_examples=50)
@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), separator=st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(read, rows, separator):
    expected = [(x.replace("\n", " "), y.replace("\n", " ")) for x, y in rows]
    assert read("a.csv", saved([("en", "fr"), *rows], separator), "en", "fr") == expected
