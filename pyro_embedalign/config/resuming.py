"""The config of a resumed run: the one in its checkpoint, since the defaults may have changed after it began."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import require

# Training ends the same whatever these are. The text has a fingerprint of its own.
_FREE = ("data", "decode", "device", "threads", "resume", "preset", "trainer.checkpoint_seconds", "trainer.capture")


def resumed_config(path: Path, stored: Config, given: Mapping[str, Any]) -> Config:
    """`given` has the value of each dotted key that the user set. Those that training reads must be as `stored`."""
    before, values, changed = dict(flattened(asdict(stored))), asdict(stored), []
    for key, value in given.items():
        if key == "preset":  # format 1 tells `fast` from the rest, and no more
            same = value == stored.preset or (stored.preset is None and value not in ("fast", "counts_only"))
            changed += [] if same else [f"it did not use {value}"]
        elif key == "encoder":
            changed += [] if value == before.get("similarity.name", before.get("guide.name")) else ["encoder"]
        elif _is_free(key):
            _put(values, key, value)
        elif value != before.get(key) and (key, value) != ("ensemble", None):  # that one is stored as a number
            changed.append(key.removesuffix("._target_"))
    _require_unchanged(path, changed)
    return replace(Config.stored(values), resume=True)


def require_same_training(path: Path, stored: Config, ours: Config) -> None:
    before, now = dict(flattened(asdict(stored))), dict(flattened(asdict(ours)))
    _require_unchanged(path, [key for key in before | now if not _is_free(key) and before.get(key) != now.get(key)])


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _is_free(key: str) -> bool:
    return any(key == free or key.startswith(f"{free}.") for free in _FREE)


def _put(values: dict[str, Any], key: str, value: Any) -> None:
    *groups, last = key.split(".")
    for group in groups:
        values = values.setdefault(group, {})
    values[last] = value


def _require_unchanged(path: Path, changed: list[str]) -> None:
    listed = ", ".join(changed)
    require(not changed, f"{path} is from a run with other settings ({listed}); repeat that run's, or leave them out")
