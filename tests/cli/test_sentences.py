"""`--raw` on the commands that read one language."""

from pathlib import Path


def test_embed_cuts_raw_text_and_writes_what_can_be_read_again(embedalign, model, files):
    files(text="Doctors, {{ limit }} 喜欢音乐。\n")
    flags = "--model", model, "-i", "text", "--types", "--write-tokens", "tokens"
    assert embedalign("embed", "--raw", *flags, "-o", "vectors") == (0, [], "")
    assert Path("tokens").read_text("utf-8") == "Doctors , {{\xa0limit\xa0}} 喜欢 音乐 。\n"
    header, *rows = Path("vectors").read_text("utf-8").splitlines()
    assert {len(row.split(" ")) for row in rows} == {1 + int(header.split()[1])}


def test_substitute_counts_raw_tokens(embedalign, model):
    command = "substitute", "--model", model, "--candidates", "car", "--position"
    assert embedalign(*command, 2, "--raw", "Yes, doctors.") == embedalign(*command, 2, "Yes , doctors .")
    assert "add --raw" in embedalign(*command, 1, "Yes, doctors.")[2]
    assert embedalign(*command, 1, "--raw", "--tokenize", "Yes, doctors.")[0] == 2
