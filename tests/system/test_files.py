import os
import signal
from pathlib import Path

import pytest

from pyro_embedalign.system.files import atomic_write


@pytest.fixture(params=["this system", "like Windows"])
def system(request, monkeypatch):
    if request.param == "this system":
        return
    real_replace, real_fsync = Path.replace, os.fsync

    def replace(source, target):
        if target.is_dir():
            raise PermissionError("Windows renames onto no folder")
        return real_replace(source, target)

    def fsync(descriptor):
        os.write(descriptor, b"")  # it must be open for writing
        real_fsync(descriptor)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(os, "fsync", fsync)


def write_folder(folder):
    (folder / "inner").mkdir(parents=True)
    (folder / "inner" / "file").write_text("new")


def test_a_file_is_created_with_its_parents_and_then_replaced(tmp_path, system):
    path = tmp_path / "a" / "b" / "file.txt"
    for text in "old", "new":
        with atomic_write(path) as scratch:
            assert scratch.parent == path.parent and scratch.suffix == ".txt" and not scratch.exists()
            scratch.write_text(text)
        assert path.read_text() == text and list(path.parent.iterdir()) == [path]


def test_a_folder_replaces_only_an_empty_folder(tmp_path, system):
    path = tmp_path / "model"
    path.mkdir()
    with atomic_write(path) as scratch:
        write_folder(scratch)
    with pytest.raises(OSError), atomic_write(path) as scratch:
        scratch.mkdir()
    assert (path / "inner" / "file").read_text() == "new" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("write", [Path.touch, write_folder, lambda scratch: None])
def test_a_failure_leaves_the_old_copy_and_no_scratch(tmp_path, write):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(KeyError), atomic_write(path) as scratch:
        write(scratch)
        raise KeyError
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="only POSIX syncs folders")
def test_everything_is_synced_before_the_rename_and_the_parent_after(tmp_path, monkeypatch):
    path, synced = tmp_path / "model", {}
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.update({os.fstat(descriptor).st_ino: path.exists()}))
    with atomic_write(path) as scratch:
        write_folder(scratch)
    assert synced == {each.stat().st_ino: False for each in tmp_path.rglob("*")} | {tmp_path.stat().st_ino: True}


def test_a_stop_signal_waits_for_the_rename(tmp_path):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "file") as scratch:
            signal.raise_signal(signal.SIGINT)
            scratch.write_text("new")
    finally:
        signal.signal(signal.SIGINT, before)
    assert (tmp_path / "file").read_text() == "new"
