import importlib.util
import sys

import numba
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the user's cache")

SOURCE = """
from pyro_embedalign.system.compiling import compiled

@compiled
def double(x):
    return 2 * x
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports a package's one function afresh and calls it. Returns whether its code came from a cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "package").mkdir()
    (tmp_path / "package" / "kernel.py").write_text(SOURCE)

    def run():
        spec = importlib.util.spec_from_file_location("kernel", tmp_path / "package" / "kernel.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "kernel", module)
        spec.loader.exec_module(module)
        assert module.double(21) == 42
        return bool(module.double.stats.cache_hits)

    return run


def block(folder):
    """Permissions do not stop root, but nobody can make a folder where a file is."""
    folder.touch()


def test_compiled_code_is_cached_beside_its_source(run, tmp_path):
    assert [run(), run()] == [False, True]
    assert any((tmp_path / "package").rglob("*.nbc"))


def test_compiled_code_goes_to_the_users_cache_if_the_package_cannot_be_written(run, tmp_path):
    block(tmp_path / "package" / "__pycache__")
    assert [run(), run()] == [False, True]
    assert any((tmp_path / "cache").rglob("*.nbc"))


def test_code_is_compiled_each_time_if_nowhere_can_be_written(run, tmp_path):
    block(tmp_path / "package" / "__pycache__")
    block(tmp_path / "cache")
    assert [run(), run()] == [False, False]
