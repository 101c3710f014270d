"""Where Bough itself puts a bake's vertices, and how far another engine is from that. In m, with z up."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from conftest import PROGRAM
from numpy.typing import NDArray
from scipy.spatial import KDTree

Floats = NDArray[np.float64]


@dataclass
class Frame:
    dt: float
    wind: Floats
    # Only the runtime takes these.
    turbulence: float = 0
    blast: tuple[float, ...] = (0, 0, 0, 0, 0)  # its place, radius and speed
    gust: tuple[float, ...] = (0, 0, 0)  # only `modal` takes this


@dataclass
class Pose:
    rest: Floats
    moved: Floats
    uniforms: dict[str, list[float]] = field(default_factory=dict)

    @property
    def offsets(self) -> Floats:
        return self.moved - self.rest

    @property
    def furthest(self) -> float:
        return float(np.linalg.norm(self.offsets, axis=1).max())

    def distance_to(self, other: "Pose") -> float:
        """The worst of any vertex of either. Engines reorder them, so each is known by its place at rest."""
        ours, theirs = (np.c_[pose.rest, pose.moved] for pose in (self, other))
        return float(max(KDTree(ours).query(theirs)[0].max(), KDTree(theirs).query(ours)[0].max()))


def wind_of(speed: float, heading_deg: float) -> Floats:
    return speed * np.array([np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg)), 0])


def played(folder: Path, frames: list[Frame], every: int) -> dict[str, Any]:
    lines = "".join(
        " ".join(map(str, [own.dt, *own.wind, own.turbulence, *own.blast, *own.gust, "\n"])) for own in frames
    )
    command = [PROGRAM.parent / "tests" / "pose_bake", folder, str(every)]
    return json.loads(subprocess.check_output(command, input=lines, text=True))


def bough_pose(folder: Path, frames: list[Frame]) -> Pose:
    found = played(folder, frames, len(frames))
    (last,) = found["poses"]
    return Pose(np.array(found["rest"]), np.array(last["moved"]), last["uniforms"])
