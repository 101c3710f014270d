"""Arrays that know their units."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


class Array(np.ndarray[Any, np.dtype[np.float64]]):
    """A numpy array with `units`, such as "N m", which pint can read.

    A part or a copy keeps them. Arithmetic gives a plain array, so that none is ever labelled wrongly.
    """

    units: str

    def __new__(cls, values: ArrayLike, units: str) -> "Array":
        array = np.asarray(values, dtype=np.float64).view(cls)
        array.units = units
        return array

    def __array_finalize__(self, source: object) -> None:
        self.units = getattr(source, "units", "")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = _plain(options["out"])
        return getattr(ufunc, method)(*_plain(inputs), **options)

    def __array_function__(self, function: Any, types: Any, words: Any, options: Any) -> Any:
        return function(*_plain(words), **{name: _plain(value) for name, value in options.items()})

    def dot(self, other: Any, out: Any = None) -> Any:
        return np.dot(self, other, out)

    def __reduce__(self) -> tuple[Any, ...]:
        return Array, (np.asarray(self), self.units)

    def __repr__(self) -> str:
        return f"{np.asarray(self)!r} {self.units}"


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    return np.asarray(value) if isinstance(value, Array) else value


# Of the columns of a sweep's tables. The rest are ratios, counts or text.
COLUMN_UNITS = {
    "error_metres": "m",
    "lag": "s",
    "peak_frequency": "Hz",
    "axis_angle_deg": "deg",
    "dynamic_axis_angle_deg": "deg",
    "first_frequency": "Hz",
    "sway_frequency": "Hz",
    "mean_drag": "N",
    "mean_drag_error": "N",
    "peak_base_moment": "N m",
    "peak_base_moment_error": "N m",
    "breaking_speed": "m/s",
    "breaking_speed_error": "m/s",
    "uprooting_speed": "m/s",
    "uprooting_speed_error": "m/s",
    "breaking_height": "m",
    "storm_duration": "s",
    "rms_displacement": "m",
    "rms_sway": "m",
    "top_wind_speed": "m/s",
    "top_wind_deviation": "m/s",
    "state_bytes": "byte",
    "update_seconds": "s",
    "pose_seconds": "s",
    "simulated_seconds": "s",
    "wall_seconds": "s",
    "fluid_seconds": "s",
    "tree_seconds": "s",
    "peak_memory_bytes": "byte",
}


def column_units(columns: Container[str]) -> dict[str, str]:
    """Of those that have one."""
    return {column: unit for column, unit in COLUMN_UNITS.items() if column in columns}
