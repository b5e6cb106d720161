import bz2
import gzip
import lzma
import os
from pathlib import Path

import pytest
from backports import zstd

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.lines import new_file, read_lines

MODULES = {".gz": gzip, ".xz": lzma, ".bz2": bz2, ".zst": zstd}
LINES = [f"thé {k} ||| tea {k * k}" for k in range(200)]
TEXT = "".join(line + "\n" for line in LINES).encode()

needs_dev_fd = pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="no /dev/fd")


@pytest.fixture
def pipe():
    """The name of a pipe, and its writing end."""
    reading, writing = os.pipe()
    with open(reading), open(writing, "wb", buffering=0) as writer:
        yield f"/dev/fd/{reading}", writer


@pytest.mark.parametrize("suffix", [*MODULES, ".GZ"])
def test_the_suffix_compresses_an_output_which_is_never_overwritten(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    with new_file(path) as file:
        file.write(TEXT.decode())
    with pytest.raises(InputError, match="cannot create .*exists"), new_file(path):
        pass
    assert MODULES[suffix.lower()].decompress(path.read_bytes()) == TEXT and list(read_lines(path)) == LINES


@pytest.mark.parametrize("suffix", [*MODULES, ".txt"])
def test_an_unfinished_output_is_removed(tmp_path, suffix):
    with pytest.raises(KeyError), new_file(tmp_path / f"out{suffix}") as file:
        file.write("a")
        raise KeyError
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", MODULES)
@pytest.mark.parametrize("damage", ["truncated", "corrupted", "not compressed"])
def test_a_damaged_file_is_an_error_of_one_line(tmp_path, suffix, damage):
    packed, path = MODULES[suffix].compress(TEXT), tmp_path / f"a{suffix}"
    corrupted = packed[:10] + b"\xff" * 20 + packed[30:]
    path.write_bytes({"truncated": packed[:-10], "corrupted": corrupted}.get(damage, TEXT))
    with pytest.raises(InputError, match=rf"^cannot read .*a\{suffix}: .+$"):
        list(read_lines(path))


@needs_dev_fd
@pytest.mark.parametrize("suffix", MODULES)
def test_joined_compressed_files_are_read_from_a_pipe(pipe, suffix):
    name, writer = pipe
    writer.write(MODULES[suffix].compress(TEXT) * 2)
    writer.close()
    assert list(read_lines(name)) == LINES * 2


def test_the_output_of_pzstd_is_read_although_it_starts_with_a_skippable_frame(tmp_path):
    frame, path = zstd.compress(TEXT), tmp_path / "a.zst"
    path.write_bytes(b"\x50\x2a\x4d\x18\x04\0\0\0" + len(frame).to_bytes(4, "little") + frame)
    assert list(read_lines(path)) == LINES


@needs_dev_fd
def test_a_line_on_a_pipe_is_given_as_soon_as_it_arrives(pipe):
    name, writer = pipe
    lines = read_lines(name)
    for line in "a", "b":
        writer.write(f"{line}\n".encode())
        assert next(lines) == line
