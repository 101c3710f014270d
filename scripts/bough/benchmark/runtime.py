"""The game runtime, built by itself as a game would, beside the model `spring` and MuJoCo."""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from bough.benchmark import trees
from bough.benchmark.programs import fastest_of, run, say
from bough.benchmark.table import Report, Row, Table, at_most, skipped

ROOT = Path(__file__).resolve().parents[3]
LANES = (16, 8, 4)
BONES = 256
OAK = 'tree = {species = "oak"}\nfluid = {coupling = "off"}\nrun = {duration = 20.0}\n'


def add_options(parser: argparse.ArgumentParser) -> None:
    """It shares --mujoco with the trees."""


def build_timer(folder: Path, lanes: int = LANES[0]) -> Path:
    """A program that takes the runtime's data, and prints the µs of a tree's `steps` and `pose`."""
    source, program = ROOT / "tests" / "benchmarks" / "runtime_frame.cpp", folder / f"frame{lanes}"
    run(
        [
            os.environ.get("CXX", "c++"),
            "-O2",
            f"-DBOUGH_MOST_LANES={lanes}",
            f"-I{ROOT}",
            source,
            "-o",
            program,
        ]
    )
    return program


def time_widths(folder: Path, rounds: int) -> list[Any]:
    """For each width of vector that this processor has, the widest first."""

    def time_width(program: Path) -> Any:
        return json.loads(run([program, folder / "baked" / "oak.bough"]))

    programs = [build_timer(folder, lanes) for lanes in LANES]
    fastest = fastest_of(rounds, programs, time_width, lambda times: times["steps"][0])
    return list({times["lanes"]: times for times in fastest.values()}.values())


def time_spring(bough: Path, folder: Path) -> float:
    """µs a frame, with its pose."""
    run([bough, "run", folder / "oak.toml", "-o", folder / "oak.h5", "--set=compare.models=spring"])
    (tree,) = json.loads(run([bough, "compare", folder / "oak.h5", "--json"]))["trees"]
    return 1e6 * float(tree["models"]["spring"]["update_seconds"] + tree["models"]["spring"]["pose_seconds"])


def measure(options: argparse.Namespace) -> Report:
    say("The runtime: 256 oaks in gusts, on one core")
    bough = options.build / "bough"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "oak.toml").write_text(OAK)
        baked = json.loads(
            run([bough, "bake", "articulated", folder / "oak.toml", "-o", folder / "baked", "--json"])
        )
        widths = time_widths(folder, options.rounds)
        frame = widths[0]["steps"][0] + widths[0]["pose"]
        rows = [
            at_most(f"A frame of a tree of {BONES} bones, with its gusts and its pose", frame, 10, " µs"),
            at_most("State for each bone", baked["state_bytes"] / baked["bones"], 63, " bytes"),
            Row(
                "Speed over `spring` on the same oak, with its pose",
                f"{time_spring(bough, folder) / frame:.0f}x",
            ),
        ]
        if options.mujoco:
            peer = trees.run_mujoco(options.mujoco, trees.time_tree(options.build, folder, BONES), folder)
            work = f"Speed over one step of MuJoCo {peer['version']}, on a tree of {BONES} segments"
            rows.append(Row(work, f"{1e6 * peer['seconds_per_step'] / frame:.0f}x"))
        else:
            rows.append(skipped("Speed over MuJoCo", "no --mujoco"))
    steps = [f"Step of {BONES // 4**detail} bones" for detail in range(len(widths[0]["steps"]))]
    cells = [
        [str(times["lanes"]), *(f"{cost:.1f}" for cost in (*times["steps"], times["pose"]))]
        for times in widths
    ]
    return Report(
        rows, [Table("µs a tree, by the width of vector and the detail", ("Lanes", *steps, "Pose"), cells)]
    )
