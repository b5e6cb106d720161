"""Property tests: line k is pair k, and only LF, CRLF, space and tab separate anything."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyro_embedalign import InputError, read_links
from pyro_embedalign.cli import main
from pyro_embedalign.formats.term_tables import read_glossary
from pyro_embedalign.links.files import stream_links
from pyro_embedalign.text.bitext import read_joined
from pyro_embedalign.tools.labels.conll import read_conll
from pyro_embedalign.tools.labels.json_files import read_records

WORDS = ["the", "car", "NULL", "<unk>", "nan", "é", "e\u0301", '"', "|", "#", "😀"]
WORDS += ["a\u00a0b", "\u3000", "a\u2028b", "a\x85", "\x0c", "a\rb"]
SIDES = st.lists(st.sampled_from(WORDS), max_size=4)
GAPS, ENDS = st.sampled_from([" ", "  ", "\t"]), st.sampled_from(["\n", "\r\n"])


@settings(max_examples=20)
@given(
    pairs=st.lists(st.tuples(SIDES, SIDES), min_size=10, max_size=20),
    start=st.sampled_from(["", "\ufeff"]),
    data=st.data(),
)
def test_output_line_k_and_index_i_belong_to_input_line_k_and_token_i(pairs, start, data, model, tmp_path, capsys):
    def spaced(tokens):
        return "".join(data.draw(GAPS) + token for token in tokens) + " "

    lines = [spaced(x) + "|||" + spaced(y) + data.draw(ENDS) for x, y in pairs]
    (tmp_path / "text").write_bytes((start + "".join(lines)).encode())
    (tmp_path / "tokens").unlink(missing_ok=True)  # the last example's
    # Known links come back as they are, so they show which line and token each index reached.
    known = "".join(f"{len(x) - 1}-{len(y) - 1}\n" if x and y else "\n" for x, y in pairs)
    (tmp_path / "known").write_text(known)
    files = {"input": "text", "known-links": "known", "write-tokens": "tokens"}
    main(["align", f"--model={model}", *(f"--{flag}={tmp_path / name}" for flag, name in files.items())])
    assert capsys.readouterr().out == known
    assert (tmp_path / "tokens").read_bytes().decode() == "".join(
        f"{' '.join(x)} ||| {' '.join(y)}\n" for x, y in pairs
    )


@pytest.mark.parametrize("reader", [read_joined, read_links, stream_links, read_glossary, read_conll, read_records])
def test_a_reader_reads_any_bytes_or_names_the_file(reader, tmp_path):
    parts = [b"0-1", b"1 2 3 S", b"2?0", b":0.5", b"9" * 5000, b"|||", b"a", b"B-X", b"O", b"#", b"\xff", b"\0"]
    parts += [b"\xd9\xa3", b'{"text":"a b","spans":[{"start":0,"end":1}]}', b"{", b"null", b" ", b"\t", b"\n", b"\r"]
    outcomes = set()

    @settings(max_examples=500)
    @given(chosen=st.lists(st.sampled_from(parts), max_size=6))
    def read(chosen):
        (tmp_path / "input").write_bytes(b"".join(chosen))
        try:
            list(reader(tmp_path / "input"))
            outcomes.add("read")
        except InputError as error:
            assert "input" in str(error)
            outcomes.add("refused")

    read()
    assert outcomes == {"read", "refused"}


IS_SURE = st.dictionaries(st.tuples(st.integers(0, 8), st.integers(0, 8)), st.booleans(), min_size=1, max_size=5)


@given(gold=st.lists(IS_SURE, min_size=1, max_size=4))
def test_every_link_format_holds_the_same_links(gold, tmp_path):
    forms = {
        (False, False): lambda k, i, j, sure: f"{i}{'-' if sure else '?'}{j}  ",
        (True, True): lambda k, i, j, sure: f"\t{j + 1}{'-' if sure else 'p'}{i + 1}",
        (False, None): lambda k, i, j, sure: f"{k + 1:04} {i + 1} {j + 1} {'S' if sure else 'P'}\n",
    }
    for flags, form in forms.items():
        lines = ("".join(form(k, *link, sure) for link, sure in pair.items()) for k, pair in enumerate(gold))
        (tmp_path / "gold").write_text("\n".join(lines))
        found = read_links(tmp_path / "gold", *map(bool, flags))
        assert [{link: link in pair.sure for link in pair.possible} for pair in found] == gold
