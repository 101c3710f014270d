"""The tree that is calibrated, and what sensors on its model read."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from bough.experiments import inspect, modes
from bough.program import BoughError
from bough.tunnel import LiveTree, Tunnel
from bough.units import Floats

CALM = {"wind.speed": 0, "wind.turbulence_intensity": 0}

Values = Mapping[str, float]
"""By the keys of [[tree]]. A root_stiffness may be infinite."""


@dataclass(frozen=True)
class Sensor:
    column: str
    kind: str
    axis: int | None
    """0 for x and 1 for y. With none, it is in line with the load."""
    height: float | None
    """m. With none, it is at the top."""
    unit: str
    scale: float | None
    """From that to SI or radians, if it is known."""
    values: Floats


def _stem_of(tree: LiveTree) -> list[int]:
    """It goes on into the child that carries the most wood, as Bough's own stem does."""
    parents = tree.parent
    carried = np.asarray(tree.radius**2 * np.linalg.norm(tree.rest_ends - tree.rest_starts, axis=1))
    for child in range(len(parents) - 1, 0, -1):
        carried[parents[child]] += carried[child]
    order = np.argsort(carried, kind="stable")
    heir = dict(zip(parents[order].tolist(), order.tolist(), strict=True))
    stem = [heir[-1]]
    while stem[-1] in heir:
        stem.append(heir[stem[-1]])
    return stem


class Subject:
    def __init__(
        self, experiment: Path, start: Values, shear_share: float, sensors: Sequence[Sensor]
    ) -> None:
        self.experiment, self.sensors = experiment, sensors
        self.config = tomllib.loads(experiment.read_text("utf-8"))
        self.start, self._shear_share = dict(start), shear_share
        (tree,) = self._tunnel(self.start, {"pull.force": 0, "run.spin_up": 0}).trees.values()
        self._starts, self._ends, self._top = (
            np.asarray(tree.rest_starts),
            np.asarray(tree.rest_ends),
            tree.top,
        )
        self._stem = stem = np.array(_stem_of(tree))
        self._tops, self.height = self._ends[stem, 2], float(self._ends[tree.top, 2])
        self.pull_height = float(self.config["pull"].get("height", self._tops.max() / 2))
        self._radius = float(tree.radius[stem[: self._place(min(1.3, self.height / 10)) + 1]].min())
        for sensor in sensors:
            if sensor.height is not None and not 0 <= sensor.height <= self._tops.max():
                raise BoughError(
                    f'column "{sensor.column}" is {sensor.height:g} m up, but the stem ends at '
                    f"{self._tops.max():.2f} m. Give its height with --column"
                )

    def _place(self, height: float) -> int:
        return int(np.argmax(self._tops >= min(height, self._tops.max())))

    def _settings(self, values: Values) -> dict[str, Any]:
        own = {key: values[key] for key in self.start if np.isfinite(values[key])}
        if own["leaf_area"] == self.start["leaf_area"]:
            del own["leaf_area"]  # which leaves a mesh its own cards
        own["shear_modulus"] = self._shear_share * own["youngs_modulus"]
        return CALM | {f"tree.{key}": value for key, value in own.items()}

    def _tunnel(self, values: Values, settings: dict[str, Any], wind: Floats | None = None) -> Tunnel:
        return Tunnel(
            self.experiment, self._settings(values) | settings, wind=wind, backend="cpu", progress=False
        )

    def frequency(self, values: Values) -> float:
        settings = self._settings(values) | {"pull.force": 0, "run.spin_up": 0}
        return float(inspect(self.experiment, settings)["trees"][0]["sway_frequency"])

    def sway_heading(self, values: Values) -> tuple[float, float]:
        """The way that the whole tree sways, in degrees, and by what share it is faster the other way."""
        (tree,) = modes(self.experiment, self._settings(values), count=16)["trees"]
        shares, frequencies = np.array([mode["moment_share"] for mode in tree["modes"]]), tree["frequencies"]
        sway, other = sorted(np.argsort(shares)[-2:])
        x, y, _ = tree["shapes"][sway, self._stem[len(self._stem) // 2]]
        return float(np.degrees(np.arctan2(y, x))), float(frequencies[other] / frequencies[sway] - 1)

    def reads_roots(self, sensor: Sensor) -> bool:
        return sensor.kind == "tilt" and (sensor.height or 0) < self.height / 20

    def force_for(self, strain: float) -> float:
        """N, roughly, that the rope needs for that strain low on the stem."""
        return strain * self.start["youngs_modulus"] * np.pi * self._radius**3 / 4 / self.pull_height

    def stem_stiffness(self) -> float:
        """N m/rad, roughly: a root spring of this would bend the tree about as much as its wood does."""
        return self.start["youngs_modulus"] * np.pi * self._radius**4 / 4 / self.height

    def _tilt(self, height: float, spans: Floats, root_tilt: Floats) -> Floats:
        """A segment lies as the stem does at its middle, so the first has some of the wood's bend too."""
        rest = (self._ends - self._starts)[self._stem]
        turns = np.cross(rest, spans[self._stem]) / np.sum(rest**2, axis=1, keepdims=True)
        heights = np.maximum.accumulate([0, *(self._tops - rest[:, 2] / 2)])
        x, y = (np.interp(height, heights, own) for own in np.vstack([root_tilt, turns]).T[:2])
        return np.array([y, -x])

    def _read(self, tree: LiveTree, values: Values) -> Floats:
        """For each sensor, along x and y. Acceleration is still a displacement."""
        needs_pose = any(sensor.kind != "strain" for sensor in self.sensors)
        starts, ends = (np.asarray(tree.starts), np.asarray(tree.ends)) if needs_pose else (np.zeros(0),) * 2
        readings = np.zeros((len(self.sensors), 2))
        for reading, sensor in zip(readings, self.sensors, strict=True):
            if sensor.kind == "strain":
                reading[:] = -tree.strain(sensor.height or 0)  # so that all are positive with the load
            elif sensor.kind == "tilt":
                # Even a clamp gives a trace, to which an unknown gain can be fitted.
                give = 1 / values["root_stiffness"] + 1e-6 / self.stem_stiffness()
                reading[:] = self._tilt(sensor.height or 0, ends - starts, give * tree.base_moment)
            else:
                n = self._top if sensor.height is None else self._stem[self._place(sensor.height)]
                start, end = self._starts[n], self._ends[n]
                share = 1 if sensor.height is None else np.interp(sensor.height, [start[2], end[2]], [0, 1])
                reading[:] = ((1 - share) * (starts[n] - start) + share * (ends[n] - end))[:2]
        return readings

    def _along_axes(self, readings: Floats, heading_deg: float) -> Floats:
        load = np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))
        axes = np.array([load if sensor.axis is None else np.eye(2)[sensor.axis] for sensor in self.sensors])
        return np.asarray(np.sum(readings * axes, axis=-1))

    def _pace(self, frequency: float) -> dict[str, Any]:
        """The tree's step need be no finer for a slow tree, and must be for a fast one."""
        return {
            "run.dt": float(np.clip(self.config["run"]["dt"], 1 / (200 * frequency), 1 / (60 * frequency)))
        }

    def _watch(
        self, tunnel: Tunnel, values: Values, duration: float, interval: float, heading_deg: float
    ) -> CubicSpline:
        (tree,) = tunnel.trees.values()
        times, readings = [tunnel.time], [self._read(tree, values)]
        while tunnel.time < duration:
            tunnel.advance(interval)
            if tunnel.time > times[-1]:
                times.append(tunnel.time)
                readings.append(self._read(tree, values))
        signals = self._along_axes(np.array(readings), heading_deg)
        accelerates = [sensor.kind == "acceleration" for sensor in self.sensors]
        signals[:, accelerates] = (
            CubicSpline(times, signals[:, accelerates])(times, 2) if any(accelerates) else 0
        )
        return CubicSpline(times, signals)

    def _pulled(
        self, values: Values, force: float, heading_deg: float, frequency: float, release: float
    ) -> Tunnel:
        # The rope tightens through a whole number of swings, which leaves the least ringing.
        pull = {"force": force, "height": self.pull_height, "heading_deg": heading_deg, "release": release}
        settings = {f"pull.{key}": value for key, value in pull.items()} | {
            "run.spin_up": min(12 / frequency, 600)
        }
        return self._tunnel(values, settings | self._pace(frequency))

    def held(self, values: Values, force: float, heading_deg: float, frequency: float) -> Floats:
        """What each sensor reads under a steady pull."""
        tunnel = self._pulled({**values, "damping_ratio": 0.5}, force, heading_deg, frequency, 1e6)
        (tree,) = tunnel.trees.values()
        return self._along_axes(self._read(tree, values), heading_deg)

    def released(
        self,
        values: Values,
        force: float,
        heading_deg: float,
        frequency: float,
        duration: float,
        interval: float,
    ) -> CubicSpline:
        """The same, by the time since the rope let go."""
        return self._watch(
            self._pulled(values, force, heading_deg, frequency, 0), values, duration, interval, heading_deg
        )

    def blown(self, values: Values, wind: Floats, frequency: float, interval: float) -> CubicSpline:
        """The same in a wind of T x 4, as for Tunnel.set_wind()."""
        tunnel = self._tunnel(
            values, {"pull.force": 0, "run.spin_up": min(8 / frequency, 600)} | self._pace(frequency), wind
        )
        heading_deg = np.degrees(np.arctan2(wind[:, 2].sum(), wind[:, 1].sum()))
        return self._watch(tunnel, values, wind[-1, 0], interval, heading_deg)
