"""A typed view of a recording. docs/recording.md lists everything that the file holds."""

import errno
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bough.own_models import Frame, Step, compare_with
from bough.program import AnyPath, BoughError, Settings, as_options, call
from bough.scores import copy_table, score_table
from bough.units import Array, Floats, column_units

FORMAT_VERSION = 1
REFERENCE_MODEL = "rigid_body"
CLOCKS = {
    "/spin_up/": "spin_up/wind/weather",
    "/wind/volume/": "wind/volume/time",
    "/failures/fall/": "failures/fall/time",
    "/failures/": "failures/time",
    "/": "time",
}
FAILURE_COLUMNS = ["tree", "copy", "time", "kind", "height", "x", "y", "z", "segment", "mass", "twisted"]

Indices = NDArray[np.intp]


class RecordingError(ValueError):
    """The file is not a recording that this package can read, or lacks what was asked for."""


def _is_unclosed(path: Path) -> bool:
    """By the flags of a version 3 superblock. HDF5's own error may call a file that is growing truncated."""
    with path.open("rb") as file:
        start = file.read(12)
    return len(start) == 12 and start[8] == 3 and start[11] & 4 != 0


def _open_with_any_lock(path: Path, swmr: bool = False) -> h5py.File:
    """A cluster's file system may have no locks, and HDF5 excuses only one way of saying so."""
    try:
        return h5py.File(path, "r", swmr=swmr)
    except OSError as error:
        if "unable to lock" not in str(error) or error.errno == errno.EWOULDBLOCK:
            raise
    return h5py.File(path, "r", swmr=swmr, locking=False)


def _open(path: Path) -> h5py.File:
    """Its run may still be going, or have been killed."""
    try:
        return _open_with_any_lock(path)
    except OSError:
        # The shared mode would also open a file that has been cut short.
        if not _is_unclosed(path):
            return _open_with_any_lock(path)  # its run may have ended since
    file = _open_with_any_lock(path, swmr=True)
    for clock in CLOCKS.values():
        file.get(clock)  # Their lengths are read first, so that no series is found shorter.
    return file


def _whole_frames(dataset: h5py.Dataset) -> slice:
    """The series of a file that was not closed may hold rows beyond its last whole frame."""
    if dataset.maxshape[0] is not None:
        return slice(None)
    clock = next(clock for group, clock in CLOCKS.items() if dataset.name.startswith(group))
    return slice(len(dataset.file[clock]))


def _floats(dataset: h5py.Dataset) -> Array:
    return Array(dataset[_whole_frames(dataset)], dataset.attrs.get("units", ""))


def _table(time: Array, series: dict[str, Array]) -> pd.DataFrame:
    """A row for each frame, and a column for each axis of each T x 3 series."""
    columns = {
        f"{name}_{axis}": Array(values[:, n], values.units)
        for name, values in series.items()
        for n, axis in enumerate("xyz")
    }
    table = pd.DataFrame(
        {name: np.asarray(values) for name, values in columns.items()}, index=np.asarray(time)
    )
    table.index.name = "time"
    table.attrs["units"] = {name: values.units for name, values in {"time": time, **columns}.items()}
    return table


class Plant:
    """What a tree and a stand share, for T frames, N segments and M tracked tips. Units are SI."""

    def __init__(self, name: str, group: h5py.Group) -> None:
        self.name = name
        self.group = group

    def __getitem__(self, path: str) -> Array:
        """Any dataset under the tree, such as "top_wind"."""
        return _floats(self.group[path])

    @property
    def first_frequency(self) -> float:
        """Hz."""
        return float(self.group.attrs["first_frequency"])

    @property
    def sway_frequency(self) -> float:
        """Hz, of the whole tree, where the first mode may be one limb's. Bough 0.1 recorded only that."""
        return float(self.group.attrs.get("sway_frequency", np.nan))

    @property
    def models(self) -> list[str]:
        """The physical motion first, and then the cheap models."""
        return list(self.group["models"])

    @property
    def parent(self) -> Indices:
        """N, with -1 for the root."""
        return np.asarray(self.group["rest/parent"], dtype=np.intp)

    @property
    def start(self) -> Array:
        """N x 3, at rest."""
        return _floats(self.group["rest/start"])

    @property
    def end(self) -> Array:
        """N x 3, at rest."""
        return _floats(self.group["rest/end"])

    @property
    def radius(self) -> Array:
        return _floats(self.group["rest/radius"])

    @property
    def tracked(self) -> Indices:
        """M, the segments whose far ends are tracked."""
        return np.asarray(self.group["tracked"], dtype=np.intp)

    @property
    def stations(self) -> Array:
        """S x 3, the points at rest where the cheap models read the wind."""
        return Array(((self.start + self.end) / 2)[np.asarray(self.group["stations/segment"])], "m")

    @property
    def tracked_level(self) -> Indices:
        """M, the level of each one's branch: 0 for the stem, up to 3."""
        branches = np.asarray(self.group["rest/branch"])[self.tracked]
        return np.asarray(np.asarray(self.group["branches/level"])[branches], dtype=np.intp)

    @property
    def drag(self) -> Array:
        """T x 3; of a stand, T x C x 3."""
        return _floats(self.group["drag"])

    @property
    def base_moment(self) -> Array:
        """Likewise, less that of the weight at rest."""
        return _floats(self.group["base_moment"])

    @property
    def strain_height(self) -> Array:
        """G, of the gauges above the stem's base."""
        return _floats(self.group["strain_height"])

    @property
    def strain(self) -> Array:
        """T x G x 2, on the sides that face +x and +y; tension is positive. Of a stand, T x C x G x 2."""
        return _floats(self.group["strain"])

    @property
    def peak_stress_ratio(self) -> Array:
        """N, the greatest bending stress over the wood's strength; of a stand, C x N."""
        return _floats(self.group["peak_stress_ratio"])

    def displacement(self, model: str = REFERENCE_MODEL) -> Array:
        """T x M x 3, of the tracked tips from rest; of a stand, T x C x M x 3."""
        return _floats(self._displacement(model))

    def treetop(self, model: str = REFERENCE_MODEL) -> Array:
        """T x 3, the highest tip's displacement from rest; of a stand, T x C x 3."""
        top = int(np.argmax(self.end[self.tracked, 2]))
        displacement = self._displacement(model)
        return Array(displacement[_whole_frames(displacement), ..., top, :], "m")

    def _displacement(self, model: str) -> h5py.Dataset:
        if f"{model}/displacement" not in self.group["models"]:
            known = ", ".join(self.models)
            raise RecordingError(f"{self.group.file.filename}: {model!r} was not recorded, only {known}")
        return self.group["models"][model]["displacement"]


OwnModel = Callable[[Plant], Step]
"""Is called once for each tree or stand, as a class may be, and gives what is called in each frame."""


class Tree(Plant):
    """A tree that stands by itself. "pivot_painter/own_noise" is one of its models too."""

    def table(self) -> pd.DataFrame:
        """By time: the loads, the wind at the top, and the top's displacement under each model."""
        series = {name: self[name] for name in ("drag", "base_moment", "top_wind")}
        tops = {model: self.treetop(model) for model in self.models}
        return _table(_floats(self.group.file["time"]), series | tops)


class Stand(Plant):
    """The C copies of a scattered tree. Its segments are those of the one model, at the origin."""

    def __len__(self) -> int:
        return len(self.group["copies/scale"])

    @property
    def position(self) -> Array:
        """C x 3, of each copy's base."""
        return self["copies/position"]

    @property
    def scale(self) -> Array:
        return self["copies/scale"]

    @property
    def breaking_speed(self) -> Array:
        """C, in the storm of `[storm]`; NaN for a copy that has none."""
        return self["copies/breaking_speed"]

    @property
    def uprooting_speed(self) -> Array:
        """Likewise."""
        return self["copies/uprooting_speed"]

    def placed(self, points: Floats) -> Array:
        """C x P x 3, where each copy has these P x 3 points of the model, such as `end`."""
        axes = np.stack([self[f"copies/{axis}_axis"] for axis in "xyz"], axis=1)
        return Array(self.position[:, None] + self.scale[:, None, None] * (np.asarray(points) @ axes), "m")


class Recording:
    """Open it in a `with` block. Arrays are read when they are asked for; `file` is the h5py file."""

    def __init__(self, path: AnyPath) -> None:
        self.path = Path(path)
        try:
            self.file = _open(self.path)
        except OSError as error:
            cause = "it cannot be read as HDF5" if self.path.exists() else "there is no such file"
            raise RecordingError(f"{self.path}: {cause}. `bough run` makes recordings") from error
        version = self.file.attrs.get("format_version")
        if version is None or version > FORMAT_VERSION:
            self.close()
            cause = "it is not a recording" if version is None else f"format {version} needs a later Bough"
            raise RecordingError(f"{self.path}: {cause}")

    def close(self) -> None:
        self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Recording {str(self.path)!r}>"

    def __getitem__(self, path: str) -> Array:
        """Any dataset, such as "wind/volume/velocity"."""
        return _floats(self.file[path])

    def scores(
        self,
        settings: Settings | None = None,
        *,
        by_level: bool | None = False,
        models: Mapping[str, OwnModel] | None = None,
    ) -> pd.DataFrame:
        """`bough compare`: a row for each tree and model, or for each of their levels, or with None both.

        `models` are your own, by name, to be scored beside those.
        """
        if not models:
            return score_table(call("compare", self.path, *as_options(settings)), by_level)
        return score_table(self._compare_with(models, settings), by_level)

    def play(self, model: OwnModel, settings: Settings | None = None) -> dict[str, Array]:
        """A model of your own: for each tree and stand, what its displacement() would be."""
        frames: dict[str, list[Floats]] = {}

        def watched(plant: Plant) -> Step:
            step, kept = model(plant), frames.setdefault(plant.name, [])

            def keep(frame: Frame) -> ArrayLike:
                kept.append(np.array(step(frame)))
                return kept[-1]

            return keep

        self._compare_with({"your model": watched}, settings)
        return {name: Array(own[len(own) - len(self.time) :], "m") for name, own in frames.items()}

    def _compare_with(self, models: Mapping[str, OwnModel], settings: Settings | None) -> Any:
        if not isinstance(models, Mapping) or not all(map(callable, models.values())):
            raise BoughError('your models must be by name, as in models={"mine": Mine}')
        plants: dict[str, Plant] = {**self.trees, **self.stands}
        steps = {
            str(name): {tree: model(plant) for tree, plant in plants.items()}
            for name, model in models.items()
        }
        shapes = {
            tree: plant.group["models"][REFERENCE_MODEL]["displacement"].shape[1:]
            for tree, plant in plants.items()
        }
        return compare_with(self.path, settings, steps, shapes)

    def loads(self) -> pd.DataFrame:
        """`bough inspect`: a row for each tree and stand, with its loads, errors and frequencies."""
        facts, plants = call("inspect", self.path), {**self.trees, **self.stands}
        table = pd.DataFrame(facts["trees"] or {"name": []}).rename(columns={"name": "tree"})
        for frequency in ("first_frequency", "sway_frequency"):
            table[frequency] = [getattr(plants[name], frequency) for name in table["tree"]]
        table.attrs["units"] = column_units(table.columns)
        return table

    def failures(self) -> pd.DataFrame:
        """A row for each break and each uprooting, in order of time. Places are those at rest."""
        table = pd.DataFrame(call("inspect", self.path)["failures"], columns=FAILURE_COLUMNS)
        table.attrs["units"] = {"time": "s", "mass": "kg", **dict.fromkeys(["height", "x", "y", "z"], "m")}
        return table

    def copies(self) -> pd.DataFrame:
        """A row for each scattered tree and model: its place, loads and scores."""
        return copy_table(call("compare", self.path), self.to_wind_axes)

    def probes(self) -> pd.DataFrame:
        """By time, the wind at each probe."""
        winds = self.probe_velocity
        return _table(
            self.time, {f"probe{n}": Array(winds[:, n], winds.units) for n in range(winds.shape[1])}
        )

    @property
    def complete(self) -> bool:
        return bool(self.file.attrs["complete"])

    @property
    def config(self) -> dict[str, Any]:
        """The experiment, with every default worked out."""
        return tomllib.loads(self.file.attrs["config"])

    @property
    def to_wind_axes(self) -> Floats:
        """`vectors @ to_wind_axes` gives their parts downwind, across the wind and up."""
        heading = np.radians(self.config["wind"]["heading_deg"])
        cosine, sine = np.cos(heading), np.sin(heading)
        return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])

    @property
    def time(self) -> Array:
        return _floats(self.file["time"])

    @property
    def trees(self) -> dict[str, Tree]:
        """By name, in the experiment's order."""
        return {name: Tree(name, group) for name, group in self.file.get("trees", {}).items()}

    @property
    def stands(self) -> dict[str, Stand]:
        """By the name of the tree that was scattered."""
        return {name: Stand(name, group) for name, group in self.file.get("stands", {}).items()}

    @property
    def probe_position(self) -> Array:
        """P x 3."""
        return _floats(self.file["wind/probes/position"])

    @property
    def probe_velocity(self) -> Array:
        """T x P x 3."""
        return _floats(self.file["wind/probes/velocity"])
