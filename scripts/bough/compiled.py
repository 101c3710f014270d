"""Loads the compiled module, and checks what crosses to it."""

import json
import math
import operator
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bough.program import AnyPath, BoughError, BoughWarning, Settings, as_options
from bough.units import Array, Floats


@cache
def _load() -> Any:
    package = sys.modules["bough"]
    package.__path__.append(str(Path(__file__).resolve().parents[2] / "build" / "module"))  # in a checkout
    mend = "Run scripts/setup, or install Bough into this environment with pip"
    try:
        module = import_module("bough._core")
    except ImportError as error:
        raise BoughError(
            f"this needs Bough's compiled module, which cannot be loaded ({error}). {mend}", 1
        ) from None
    if module.version != package.__version__:
        raise BoughError(
            f"the compiled module is of Bough {module.version}, not {package.__version__}. {mend}", 1
        )
    return module


class _OnFirstUse:
    """So that recordings can be read where nothing was compiled."""

    def __getattr__(self, name: str) -> Any:
        return getattr(_load(), name)


if TYPE_CHECKING:
    from bough import _core as core
else:
    core = _OnFirstUse()

__all__ = ["core"]


def _as_floats(name: str, values: Any) -> Floats:
    try:
        if np.iscomplexobj(values) or isinstance(values, str | bytes | None):
            raise TypeError
        return np.asarray(
            np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else values, np.float64
        )
    except (TypeError, ValueError, OverflowError):
        raise BoughError(f"{name} must be real numbers in even rows, and not {values!r:.60}") from None


def checked_floats(name: str, values: object, *shape: int | None) -> Floats:
    """None stands for any length."""
    array = _as_floats(name, values)
    if array.ndim != len(shape) or any(
        size not in (None, own) for size, own in zip(shape, array.shape, strict=True)
    ):
        wanted = " x ".join("N" if size is None else str(size) for size in shape)
        raise BoughError(f"{name} has the shape {array.shape}, but must be {wanted or 'one number'}")
    if not np.isfinite(array).all():
        place = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise BoughError(f"{name}{list(place) or ''} is {array[place]}, but must be finite")
    return array


def checked_vectors(name: str, values: object, count: int | None = None) -> Floats:
    """So many, or one by itself."""
    array = _as_floats(name, values)
    return checked_floats(name, array, *([3] if array.shape == (3,) else [count, 3]))


def checked_number(name: str, value: object) -> float:
    if isinstance(value, float) and math.isfinite(value):  # as in every frame, so it is kept from numpy
        return float(value)
    return float(checked_floats(name, value))


def checked_index(name: str, value: Any, least: int, most: int) -> int:
    try:
        if least <= (index := operator.index(value)) <= most:
            return index
    except TypeError:
        pass
    raise BoughError(f"{name} is {value!r:.60}, but must be a whole number from {least} to {most}")


def unpacked(values: bytearray, units: str, *shape: int) -> Array:
    return Array(np.frombuffer(values).reshape(-1, *shape), units)


def encoded_path(path: AnyPath) -> bytes:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fsdecode(path):
        shown = f"a {type(path).__name__}" if "\n" in repr(path) else f"{path!r:.60}"
        raise BoughError(f"{shown} is not a path. Give settings by name, and save a table to a file")
    return os.fsencode(path)


def encoded_settings(settings: Settings | None) -> list[bytes]:
    if not isinstance(settings, Mapping | None):
        raise BoughError(
            f'the settings must be a dict, such as {{"wind.speed": 12}}, and not {settings!r:.60}'
        )
    return [os.fsencode(option.removeprefix("--set=")) for option in as_options(settings)]


def warn_of(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, BoughWarning, stacklevel=4)


def parsed(result: tuple[str, list[str]]) -> Any:
    warn_of(result[1])
    return json.loads(result[0])


@contextmanager
def progress_bar(wanted: bool | None) -> Iterator[Callable[[float], None]]:
    """By default it is shown in a terminal or a notebook, once the work has taken a second."""
    start, shown = time.monotonic(), 0.0

    def show(done: float) -> None:
        nonlocal shown
        taken = time.monotonic() - start
        if taken < (shown + 0.2 if shown or wanted else 1) or done <= 0:
            return
        if wanted or (wanted is None and ("ipykernel" in sys.modules or sys.stderr.isatty())):
            shown, left = taken, taken * (1 - done) / done
            sys.stderr.write(f"\r[{'#' * round(30 * done):30}] {done:4.0%}, {left:4.0f} s left ")
            sys.stderr.flush()

    try:
        yield show
    finally:
        if shown:
            sys.stderr.write("\r" + " " * 56 + "\r")
