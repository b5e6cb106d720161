import pytest

from pyro_embedalign.errors import InputError
from pyro_embedalign.links.files import Gold, check_fits, format_links, read_links

EXPECTED = [Gold({(0, 1)}, {(0, 1), (2, 0)}), Gold(set(), set()), Gold({(1, 1)}, {(1, 1)})]


@pytest.fixture
def read(tmp_path):
    def read(text, **flags):
        (tmp_path / "gold").write_bytes(text.encode())
        return read_links(tmp_path / "gold", **flags)

    return read


@pytest.mark.parametrize(
    "text, flags",
    [
        ("0-1 2?0\n\n1-1\n", {}),
        ("\ufeff 0-1\t2p0 \r\n\r\n1-1", {}),
        ("0-1:0.9 2?0\n\n1-1:1.000\n", {}),
        ("1-2 3?1\n\n2-2\n", {"one_based": True}),
        ("1-0 0?2\n\n1-1\n", {"flip": True}),
        ("0001 1 2 S\n0001 3 1 P\n0003 2 2\n0003 0 1 S\n\n", {}),
    ],
)
def test_each_format_gives_the_same_links(read, text, flags):
    assert read(text, **flags) == EXPECTED


@pytest.mark.parametrize(
    "text, flags, message",
    [
        ("0-1\n0-x\n", {}, "gold, line 2: '0-x' is not a link"),
        ("0-1\r0-2\r", {}, "gold, line 1: .* is not a link"),
        ("1 1 1 S\n0-1\n", {}, "gold, line 2: expected `sentence i j S`"),
        ("1-1 0-2\n", {"one_based": True}, "line 1: .* not 1-based"),
    ],
)
def test_a_bad_line_is_named(read, text, flags, message):
    with pytest.raises(InputError, match=message):
        read(text, **flags)


@pytest.mark.parametrize(
    "text, hint", [("1-1 2-4\n", "look 1-based"), ("0-0 3-1\n", "look flipped"), ("9-9\n", "check")]
)
def test_a_link_outside_its_sentence_suggests_the_flag(read, text, hint):
    with pytest.raises(InputError, match=f"gold, pair 1: link .* is outside .*{hint}"):
        check_fits(read(text), [2], [4], "gold")


def test_links_are_written_in_order():
    assert format_links([(10, 2), (2, 3)]) == "2-3 10-2"
    assert format_links([(0, 1)], {(0, 1): 0.75}) == "0-1:0.750"
