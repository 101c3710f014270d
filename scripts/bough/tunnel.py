"""An experiment in motion, in this process."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bough.compiled import (
    checked_floats,
    checked_index,
    checked_number,
    checked_vectors,
    core,
    encoded_path,
    encoded_settings,
    progress_bar,
    unpacked,
    warn_of,
)
from bough.program import AnyPath, BoughError, Settings
from bough.units import Array, Floats

if TYPE_CHECKING:
    from bough import _core

WindFunction = Callable[[Array, float], ArrayLike]
"""Takes P x 3 points and the time, and gives P x 3 velocities, or one for all."""


class WindGrid:
    """A wind function from velocities on a grid: X x Y x Z x 3, or T x X x Y x Z x 3 with `time`.

    It goes linearly between the nodes, and beyond them is as at the edge.
    """

    def __init__(
        self, velocity: ArrayLike, x: ArrayLike, y: ArrayLike, z: ArrayLike, time: ArrayLike | None = None
    ) -> None:
        from scipy.interpolate import RegularGridInterpolator  # which takes half a second to import

        given = {"x": x, "y": y, "z": z} if time is None else {"time": time, "x": x, "y": y, "z": z}
        axes = {name: checked_floats(name, values, None) for name, values in given.items()}
        for name, axis in axes.items():
            if len(axis) == 0 or (np.diff(axis) <= 0).any():
                raise BoughError(f"the grid's {name} must have a value, and each must be above the last")
        values = checked_floats("velocity", velocity, *map(len, axes.values()), 3)
        self._low, self._high = ([axis[end] for axis in axes.values()] for end in (0, -1))
        self._read = RegularGridInterpolator(tuple(axes.values()), values)

    def __call__(self, points: ArrayLike, time: float) -> Array:
        places = np.insert(checked_floats("points", points, None, 3), 0, time, axis=1)[:, -len(self._low) :]
        return Array(self._read(np.clip(places, self._low, self._high)), "m/s")


class LiveTree:
    """One of a tunnel's trees, with N segments. Vectors are in the world's axes."""

    def __init__(self, tunnel: "_core.Tunnel", index: int) -> None:
        self._tunnel, self._index = tunnel, index
        self.name = tunnel.name(index)

    def __repr__(self) -> str:
        return f"<LiveTree {self.name!r}, of {len(self._rest)} segments>"

    @cached_property
    def _rest(self) -> Array:
        return unpacked(self._tunnel.rest(self._index), "m", 8)

    def _pose(self) -> Floats:
        return np.frombuffer(self._tunnel.pose(self._index)).reshape(-1, 8)

    @property
    def parent(self) -> NDArray[np.intp]:
        """N, with -1 for the root. Long cylinders have been cut, so the indices are not those given."""
        return np.asarray(self._rest[:, 0], dtype=np.intp)

    @property
    def radius(self) -> Array:
        return Array(self._rest[:, 7].copy(), "m")

    @property
    def rest_starts(self) -> Array:
        return Array(self._rest[:, 1:4].copy(), "m")

    @property
    def rest_ends(self) -> Array:
        return Array(self._rest[:, 4:7].copy(), "m")

    @property
    def top(self) -> int:
        """The segment whose far end is highest at rest."""
        return int(np.argmax(self._rest[:, 6]))

    @property
    def starts(self) -> Array:
        """N x 3, where they now are."""
        return Array(self._pose()[:, 1:4], "m")

    @property
    def ends(self) -> Array:
        """N x 3, likewise."""
        return Array(self._pose()[:, 4:7], "m")

    @property
    def displacement(self) -> Array:
        """N x 3, of those ends from rest."""
        return Array(self.ends - self._rest[:, 4:7], "m")

    @property
    def drag(self) -> Array:
        return Array(self._tunnel.drag(self._index), "N")

    @property
    def base_moment(self) -> Array:
        """Less that of the weight at rest."""
        return Array(self._tunnel.base_moment(self._index), "N m")

    @property
    def peak_stress_ratio(self) -> Array:
        """N, the greatest bending stress since time zero, over the wood's strength."""
        return unpacked(self._tunnel.peak_stress_ratios(self._index), "1")

    def strain(self, height: float = 1.3) -> Array:
        """2, on the sides of the stem that face +x and +y, so far above its base. Tension is positive."""
        return Array(self._tunnel.strain(self._index, checked_number("height", height))[:2], "1")

    def push(self, segment: int, force: ArrayLike) -> None:
        """In N, at that segment's far end, until it is changed. Zeros let go."""
        index = checked_index("segment", segment, 0, len(self._rest) - 1)
        self._tunnel.push(self._index, index, *checked_floats("force", force, 3))


@dataclass(frozen=True)
class State:
    """From Tunnel.save(), for that tunnel alone."""

    time: float
    _saved: "_core.State" = field(repr=False)


class Tunnel:
    """An experiment file, a tree file or Cylinders, with `settings` as for --set.

    It runs the spin-up, so the time is then zero. `wind` is as for set_wind(), and blows through that too.
    """

    def __init__(
        self,
        source: AnyPath,
        settings: Settings | None = None,
        *,
        wind: WindFunction | ArrayLike | None = None,
        backend: Literal["auto", "cpu"] = "auto",
        progress: bool | None = None,
    ) -> None:
        if backend not in ("auto", "cpu"):
            raise BoughError(
                f'backend cannot be {backend!r}. Use "auto", which takes a GPU if there is one, or "cpu"'
            )
        self._tunnel = core.Tunnel(encoded_path(source), encoded_settings(settings), backend == "auto")
        self._progress = progress
        warn_of(self._tunnel.warnings())
        trees = (LiveTree(self._tunnel, index) for index in range(self._tunnel.count()))
        self.trees: Mapping[str, LiveTree] = MappingProxyType({tree.name: tree for tree in trees})
        """By name. Scattered copies are NAME/0, NAME/1 and so on."""
        if wind is not None:
            self.set_wind(wind)
        self.advance(-self.time)

    def __repr__(self) -> str:
        return (
            f"<Tunnel of {len(self.trees)} {'tree' if len(self.trees) == 1 else 'trees'}, at {self.time:g} s>"
        )

    @property
    def time(self) -> float:
        """s."""
        return self._tunnel.time()

    def advance(self, seconds: float) -> None:
        """To the step nearest to the sum of all the times given. It can go on after Ctrl-C."""
        with progress_bar(self._progress) as show:
            self._tunnel.advance(checked_number("seconds", seconds), show)

    def wind(self, points: ArrayLike) -> Array:
        """P x 3 at P x 3 points, or 3 at one. With a solver, they must be in its box."""
        places = checked_vectors("points", points)
        return Array(np.frombuffer(self._tunnel.wind(places.tobytes())).reshape(places.shape), "m/s")

    def set_wind(
        self,
        wind: WindFunction | ArrayLike | None = None,
        *,
        speed: float | None = None,
        heading_deg: float | None = None,
        turbulence_intensity: float | None = None,
    ) -> None:
        """From now on. The keywords change the experiment's own wind. Or give a wind of your own:

        - T x 4, whose rows are the time and u, v, w at wind.reference_height. It goes through the solver as a
          record does, with no more gusts unless `turbulence_intensity` adds them.
        - A function of P x 3 points and the time, such as a WindGrid. No solver runs.
        """
        given = {"speed": speed, "heading_deg": heading_deg, "turbulence_intensity": turbulence_intensity}
        numbers = {name: checked_number(name, value) for name, value in given.items() if value is not None}
        if wind is None:
            return self._tunnel.set_wind(*map(numbers.get, given))
        intensity = 0 if callable(wind) else numbers.pop("turbulence_intensity", 0)
        if numbers:
            raise BoughError(f"{next(iter(numbers))} cannot go with a wind of your own. Leave one out")
        if callable(wind):
            return self._tunnel.supply_wind(_in_bytes(wind))
        if np.isscalar(wind):
            raise BoughError(f"the wind must be a function or an array. For a speed, write speed={wind!r}")
        rows = checked_floats("wind", wind, None, 4)
        return self._tunnel.follow_wind(rows[:, 0].tobytes(), rows[:, 1:].tobytes(), intensity)

    def failures(self) -> pd.DataFrame:
        """A row for each break and each uprooting so far. Places are those at rest."""
        names, kinds = list(self.trees), ("stem", "branch", "root")
        rows = [
            (names[tree], time, kinds[kind], *rest) for tree, time, kind, *rest in self._tunnel.failures()
        ]
        table = pd.DataFrame(
            rows, columns=["tree", "time", "kind", "height", "x", "y", "z", "segment", "mass"]
        )
        table.attrs["units"] = {"time": "s", "mass": "kg", **dict.fromkeys(["height", "x", "y", "z"], "m")}
        return table

    def save(self) -> State:
        """The time, the motion, the air, the wind and the pushes, in memory."""
        return State(self.time, self._tunnel.save())

    def restore(self, state: State) -> None:
        """It then goes on with the very bits that it did before."""
        if not isinstance(state, State):
            raise BoughError(f"{state!r:.60} is not a state from Tunnel.save()")
        self._tunnel.restore(state._saved)

    def draw(
        self, width: int = 960, height: int = 540, settings: Settings | None = None
    ) -> NDArray[np.uint8]:
        """A height x width x 3 picture of the trees, with no display. `settings` are keys of [view]."""
        sides = checked_index("width", width, 64, 8192), checked_index("height", height, 64, 8192)
        pixels = self._tunnel.draw(*sides, encoded_settings(settings))
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 3)


def _in_bytes(wind: WindFunction) -> Callable[[bytearray, float], bytes]:
    def read(packed: bytearray, time: float) -> bytes:
        points = unpacked(packed, "m", 3)
        winds = checked_vectors(f"at {time:g} s, the wind", wind(points, time), len(points))
        return np.broadcast_to(winds, points.shape).tobytes()

    return read
