import importlib.util
import sys

import numba
import pytest
from numba.core.caching import FunctionCache

from pyro_embedalign.system import compiling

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

    def run(number=21):
        spec = importlib.util.spec_from_file_location("kernel", tmp_path / "package" / "kernel.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "kernel", module)
        spec.loader.exec_module(module)
        assert module.double(number) == 2 * number
        return bool(module.double.stats.cache_hits)

    return run


def block(folder):
    """Permissions do not stop root, but nobody can make a folder where a file is."""
    folder.touch()


def test_compiled_code_is_cached_beside_its_source(run, tmp_path):
    assert [run(), run()] == [False, True]
    assert any((tmp_path / "package").rglob("*.nbc"))


def test_it_says_once_that_it_is_compiling(run, caplog, monkeypatch):
    caplog.set_level("INFO", "pyro_embedalign")
    monkeypatch.setattr(compiling.log, "disabled", False)
    compiling._say_once.cache_clear()
    run(21), run(0.25)
    assert len(caplog.messages) == 1 and "compiling" in caplog.text
    compiling._say_once.cache_clear()
    caplog.clear()
    assert run(21) and not caplog.messages
    compiling._say_once()


def test_compiled_code_goes_to_the_users_cache_if_the_package_cannot_be_written(run, tmp_path):
    block(tmp_path / "package" / "__pycache__")
    assert [run(), run()] == [False, True]
    assert any((tmp_path / "cache").rglob("*.nbc"))


def test_code_is_compiled_each_time_if_nowhere_can_be_written(run, tmp_path):
    block(tmp_path / "package" / "__pycache__")
    block(tmp_path / "cache")
    assert [run(), run()] == [False, False]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"], ids=["index", "data"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:5], lambda data: data[:-9], lambda data: bytes(len(data))],
    ids=["empty", "cut early", "cut late", "zeros"],
)
def test_a_damaged_cache_is_compiled_again_and_mended(pattern, damage, run, tmp_path):
    run()
    (file,) = (tmp_path / "package").rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [False, True]


def test_a_damaged_data_file_costs_no_other_signature_its_code(run, tmp_path):
    run(21), run(0.25)
    (first,) = (tmp_path / "package").rglob("*.1.nbc")
    first.write_bytes(b"")
    assert [run(21), run(0.25), run(21)] == [False, True, True]


def test_a_new_index_gives_no_signature_the_code_of_another(run, tmp_path):
    run(21), run(0.25)
    (index,) = (tmp_path / "package").rglob("*.nbi")
    index.write_bytes(b"")
    assert [run(0.25), run(21), run(0.25), run(21)] == [False, False, True, True]


def test_numba_still_has_the_private_names_that_we_use():
    assert type(numba.njit(cache=True)(block)._cache) is FunctionCache
    assert all(hasattr(FunctionCache, name) for name in ("load_overload", "save_overload", "flush"))
