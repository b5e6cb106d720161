import pytest

from pyro_embedalign.errors import InputError

COMMENT = "# Sentence pair (1) source length 2 target length 2 alignment score : 0.1\n"
TEXT = f"{COMMENT}das Haus \nNULL ({{ }}) the ({{ 1 }}) NULL ({{ 2 }}) \n{COMMENT}\nNULL ({{ }}) ({{ ({{ }}) \n"


@pytest.mark.parametrize("name", ["en-de.A3.final", "en-de.A3.final.part000", "links"])
def test_l1_is_the_side_with_the_links(read, name):
    assert read(name, TEXT) == [("the NULL", "das Haus"), ("({", "")]


@pytest.mark.parametrize(
    "text, message",
    [
        (f"{TEXT}{COMMENT}a\n", "line 7: the file ends inside"),
        (f"{TEXT}a\n", "line 7: expected GIZA"),
        (f"{COMMENT}a\nNULL ({{ }}) b\n", "line 3: expected words with their links"),
    ],
    ids=["cut", "comment", "links"],
)
def test_errors_name_the_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.A3.final", text)
