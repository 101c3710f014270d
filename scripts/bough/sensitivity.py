"""How much an experiment's answers owe to its cells, its box and its steps."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bough.program import Settings
from bough.recording import Recording
from bough.units import Floats


@dataclass(frozen=True)
class Variation:
    name: str
    settings: Settings


def variations(recording: Recording) -> Iterator[Variation]:
    config = recording.config
    for factor in (4, 0.25):
        dt = factor * config["run"]["dt"]
        yield Variation(f"`run.dt` = 1/{1 / dt:.4g} s", {"run.dt": dt})
    fluid = config["fluid"]
    if fluid["coupling"] == "off":
        return
    yield Variation(f"`fluid.cfl` = {fluid['cfl'] / 3:.3g}", {"fluid.cfl": fluid["cfl"] / 3})
    for factor in (2, 1.5, 0.75, 0.5):
        size = factor * fluid["cell_size"]
        yield Variation(f"Cells of {size:.3g} m", {"fluid.cell_size": size})
    centre = np.mean([tree.start[0] for tree in recording.trees.values()], axis=0) @ recording.to_wind_axes
    centre[2] = 0
    for factor in (0.5, 0.75, 1.5):
        box = factor * np.array(fluid["size"])
        origin = centre + factor * (fluid["origin"] - centre)
        name = "Box of {:.3g} x {:.3g} x {:.3g} m".format(*box)
        yield Variation(name, {"fluid.size": box.tolist(), "fluid.origin": origin.tolist()})


def answers(recording: Recording) -> Floats:
    """The mean drag (N), mean base moment (N m) and rms sway of the tips (mm), averaged over the trees."""
    rows = []
    for tree in recording.trees.values():
        sway = np.sqrt(tree.displacement().var(axis=0).sum(axis=1).mean())
        rows.append(
            [np.linalg.norm(tree.drag.mean(0)), np.linalg.norm(tree.base_moment.mean(0)), 1000 * sway]
        )
    if not rows or not np.all(np.mean(rows, axis=0) > 0):
        raise ValueError("the experiment has no tree that the wind moves")
    return np.asarray(np.mean(rows, axis=0))


def sensitivity_table(program: str, experiment: Path, overrides: Sequence[str]) -> Iterator[str]:
    """Lines of Markdown, one as each run ends. All runs have the same gusts."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "run.h5"

        def simulate(settings: Settings) -> float | None:
            """The cells times the solver's steps, or None if the run failed, which it has then explained."""
            lean = ["record.poses=false", "record.probes=[]", "compare.models=[]"]
            sets = [*overrides, *lean, *(f"{key}={value}" for key, value in settings.items())]
            command = [program, "run", "--json", "--quiet", "--force", "-o", str(output)]
            command += [f"--set={setting}" for setting in sets] + [str(experiment.absolute())]
            result = subprocess.run(command, stdout=subprocess.PIPE, stderr=sys.stderr, check=False)
            if result.returncode != 0:
                return None
            report = json.loads(result.stdout)
            return float(max(report["cells"] * report["fluid_steps"], 1))

        if (usual_work := simulate({})) is None:
            raise ValueError(f"{experiment} did not run")
        with Recording(output) as recording:
            usual, others = answers(recording), list(variations(recording))
        yield "| Change | Mean drag | Mean base moment | Sway of the tips | Solver's work |"
        yield "|---|---|---|---|---|"
        yield "| None | {:.5g} N | {:.5g} N m | {:.3g} mm | 1x |".format(*usual)
        for variation in others:
            if (work := simulate(variation.settings)) is None:
                yield f"| {variation.name} | did not run | | | |"
                continue
            with Recording(output) as recording:
                changes = " | ".join(f"{change:+.1f} %" for change in 100 * (answers(recording) / usual - 1))
            yield f"| {variation.name} | {changes} | {work / usual_work:.2g}x |"
