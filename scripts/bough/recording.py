"""A typed view of a recording. docs/recording.md lists everything that the file holds."""

import tomllib
from os import PathLike
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
from numpy.typing import NDArray

FORMAT_VERSION = 1
REFERENCE_MODEL = "rigid_body"

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class RecordingError(ValueError):
    """The file is not a recording that this package can read, or lacks what was asked for."""


def _floats(dataset: h5py.Dataset) -> Floats:
    return np.asarray(dataset[...], dtype=np.float64)


class Tree:
    """One tree of a recording, of T frames, N segments and M tracked tips. Units are SI."""

    def __init__(self, name: str, group: h5py.Group) -> None:
        self.name = name
        self.group = group

    @property
    def models(self) -> list[str]:
        """The physical motion first, and then the cheap models."""
        return list(self.group["models"])

    @property
    def parent(self) -> Indices:
        """N, with -1 for the root."""
        return np.asarray(self.group["rest/parent"], dtype=np.intp)

    @property
    def start(self) -> Floats:
        """N x 3, at rest."""
        return _floats(self.group["rest/start"])

    @property
    def end(self) -> Floats:
        """N x 3, at rest."""
        return _floats(self.group["rest/end"])

    @property
    def radius(self) -> Floats:
        return _floats(self.group["rest/radius"])

    @property
    def tracked(self) -> Indices:
        """M, the segments whose far ends are tracked."""
        return np.asarray(self.group["tracked"], dtype=np.intp)

    @property
    def tracked_level(self) -> Indices:
        """M, the level of each one's branch: 0 for the stem, up to 3."""
        branches = np.asarray(self.group["rest/branch"])[self.tracked]
        return np.asarray(np.asarray(self.group["branches/level"])[branches], dtype=np.intp)

    @property
    def drag(self) -> Floats:
        """T x 3."""
        return _floats(self.group["drag"])

    @property
    def base_moment(self) -> Floats:
        """T x 3, less that of the weight at rest."""
        return _floats(self.group["base_moment"])

    @property
    def strain_height(self) -> Floats:
        """G, of the gauges above the stem's base."""
        return _floats(self.group["strain_height"])

    @property
    def strain(self) -> Floats:
        """T x G x 2, on the sides that face +x and +y; tension is positive."""
        return _floats(self.group["strain"])

    @property
    def peak_stress_ratio(self) -> Floats:
        """N, the greatest bending stress over the wood's strength."""
        return _floats(self.group["peak_stress_ratio"])

    def displacement(self, model: str = REFERENCE_MODEL) -> Floats:
        """T x M x 3, of the tracked tips from rest. "pivot_painter/own_noise" is a model too."""
        return _floats(self._displacement(model))

    def treetop(self, model: str = REFERENCE_MODEL) -> Floats:
        """T x 3, the highest tip's displacement from rest."""
        top = int(np.argmax(self.end[self.tracked, 2]))
        return np.asarray(self._displacement(model)[:, top], dtype=np.float64)

    def _displacement(self, model: str) -> h5py.Dataset:
        if f"{model}/displacement" not in self.group["models"]:
            known = ", ".join(self.models)
            raise RecordingError(f"{self.group.file.filename}: {model!r} was not recorded, only {known}")
        return self.group["models"][model]["displacement"]


class Recording:
    """Open it in a `with` block. Arrays are read when they are asked for; `file` is the h5py file."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        try:
            self.file = h5py.File(self.path, "r")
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
    def time(self) -> Floats:
        return _floats(self.file["time"])

    @property
    def trees(self) -> dict[str, Tree]:
        """By name, in the experiment's order."""
        return {name: Tree(name, group) for name, group in self.file.get("trees", {}).items()}

    @property
    def probe_position(self) -> Floats:
        """P x 3."""
        return _floats(self.file["wind/probes/position"])

    @property
    def probe_velocity(self) -> Floats:
        """T x P x 3."""
        return _floats(self.file["wind/probes/velocity"])
