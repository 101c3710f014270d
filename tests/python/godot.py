"""Bakes in a project of Godot 3's: imported by its editor, and drawn under Xvfb."""

import base64
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from baked import Baked
from mesh_files import TO_Y_UP
from posing import Floats, Pose


@dataclass
class Job:
    baked: Baked
    time: float = 0
    wind: Floats | None = None  # with z up; by default, the material's own
    yaw_deg: float = 0
    values: dict[str, float | list[float]] = field(default_factory=dict)  # of the material
    picture: Path | None = None


@dataclass
class Seen:
    pose: Pose
    shown: list[str]  # the names of the meshes that are visible
    texels: dict[str, bytes]  # by sampler
    plays: bool  # an animation


class Godot:
    def __init__(self, folder: Path, bakes: list[Baked], with_settings: bool = True) -> None:
        self.home, self.project = folder, folder / "project"
        shutil.copytree(Path(__file__).parents[1] / "engines" / "godot", self.project)
        left_out = [] if with_settings else ["*.tga.import", "*.exr.import"]
        for baked in bakes:
            place = self.project / "bough" / baked.facts["name"]
            shutil.copytree(baked.folder, place, ignore=shutil.ignore_patterns(*left_out))
        # The editor sometimes crashes as it closes, so a file tells that it has done.
        self.run("--editor", leaving="imported")

    def run(self, *words: str, leaving: str) -> None:
        (self.project / leaving).unlink(missing_ok=True)
        command = ["xvfb-run", "-a", "godot3", "--audio-driver", "Dummy", "--path", self.project, *words]
        own = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "en_US.UTF-8"}
        result = subprocess.run(
            ["timeout", "120", *command],
            env=own,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        log = result.stdout + result.stderr
        assert not re.search("SCRIPT ERROR|SHADER ERROR|will not move|Compilation Failed", log), log
        assert (self.project / leaving).exists(), log

    def show(self, jobs: list[Job]) -> list[Seen]:
        (self.project / "jobs.json").write_text(json.dumps([described(job) for job in jobs]))
        self.run("--script", "watch.gd", leaving="seen.json")
        found = []
        for job, seen in zip(jobs, json.loads((self.project / "seen.json").read_text()), strict=True):
            rest, moved = (np.reshape(seen[name], (-1, 3)) @ TO_Y_UP.T for name in ("rest", "moved"))
            files = job.baked.facts["textures"].items()
            texels = {
                name: base64.b64decode(seen["texels"][path_of(job.baked, file)]) for name, file in files
            }
            found.append(Seen(Pose(rest, moved), seen["shown"], texels, seen["plays"]))
        return found


def path_of(baked: Baked, file: str) -> str:
    return f"res://bough/{baked.facts['name']}/{file}"


def described(job: Job) -> dict[str, object]:
    wind = {} if job.wind is None else {"world_wind": (job.wind @ TO_Y_UP).tolist()}
    return {
        "scene": path_of(job.baked, job.baked.facts["mesh"]),
        "textures": [path_of(job.baked, file) for file in job.baked.facts["textures"].values()],
        "time": job.time,
        "yaw_deg": job.yaw_deg,
        "values": {"time_scale": 0.0, "time_offset": float(job.time)} | wind | job.values,
        "picture": job.picture and str(job.picture),
    }
