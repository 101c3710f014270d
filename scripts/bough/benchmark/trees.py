"""The trees' step beside MuJoCo's and on larger trees, and a whole run with its recording."""

import argparse
import json
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bough.benchmark.programs import BenchmarkError, fastest_of, google_benchmarks, program_path, run, say
from bough.benchmark.table import Report, Row, Table, at_least, at_most, skipped
from bough.recording import Recording

SIZES = (500, 5_000, 50_000)  # segments
PEER_SIZE = 5_000
STEPS_A_SECOND = 120
# A ball joint of MuJoCo's is as stiff in twist as in bending, and cannot be preloaded against gravity.
STEADY_WIND = (
    "fluid.coupling=off wind.profile=uniform wind.speed=3 wind.turbulence_intensity=0 run.gravity=0 "
    "tree.shear_modulus=4.5e9 tree.leaf_area=50 tree.leaf_vogel_exponent=0 "
    "record.rate=1 record.poses=false compare.models=[] run.spin_up=2"
)
COARSE_BOX = "run = {duration = 120.0, spin_up = 0.0}\nfluid = {cell_size = 20.0, size = [2560, 1280, 640]}\n"
POLE = 'tree = {species = "pole", height = 1.0}'


@dataclass(frozen=True)
class TreeRun:
    seconds_per_step: float
    peak_bytes: int
    recording: Path


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mujoco", type=program_path, metavar="PATH", help="of a Python that has MuJoCo 3.13 or later"
    )


def write_tree(path: Path, segments: int) -> None:
    """A seeded tree that forks in two after every five segments, with radii by the pipe model."""
    random = np.random.default_rng(1)
    parent = np.arange(segments) - 1
    parent[5::5] = 5 * (np.arange(len(parent[5::5])) // 2) + 4
    start, span = np.zeros((2, segments, 3))
    span[0, 2] = 0.5
    for n in range(1, segments):
        forks, before = n % 5 == 0, span[parent[n]]
        turned = before / np.linalg.norm(before) + (0.4 if forks else 0.1) * random.normal(size=3)
        span[n] = turned / np.linalg.norm(turned) * np.linalg.norm(before) * (0.82 if forks else 1)
        start[n] = start[parent[n]] + before
    carried = np.ones(segments)
    for n in range(segments - 1, 0, -1):
        carried[parent[n]] += carried[n]
    table = np.column_stack(
        [np.arange(segments), parent, start, start + span, 0.2 * (carried / segments) ** 0.45]
    )
    np.savetxt(path, table, "%.9g", ",", header="id,parent,x0,y0,z0,x1,y1,z1,radius", comments="")


def run_bough(build: Path, *words: str | Path) -> Any:
    return json.loads(run([build / "bough", "run", "--json", "--force", "--backend", "cpu", *words]))


def time_tree(build: Path, folder: Path, segments: int) -> TreeRun:
    say(f"Bough: a tree of {segments:,} segments")
    tree, recording = folder / f"{segments}.csv", folder / f"{segments}.h5"
    write_tree(tree, segments)
    settings = [f"--set={setting}" for setting in (*STEADY_WIND.split(), "run.duration=8")]
    report = run_bough(build, tree, "-o", recording, "--threads", "1", *settings)
    steps = STEPS_A_SECOND * report["simulated_seconds"]
    return TreeRun(report["seconds"]["trees"] / steps, report["peak_memory_bytes"], recording)


def run_mujoco(python: Path, ours: TreeRun, folder: Path) -> Any:
    """Its report on the same tree, with the `difference` between the two bends."""
    say("MuJoCo: the same tree")
    with Recording(ours.recording) as recording:
        (tree,) = recording.trees.values()
        arrays = {
            name: tree.group["rest"][name][...] for name in ("parent", "start", "end", "radius", "leaf_area")
        }
        np.savez(folder / "tree.npz", **arrays)
        tracked, bend, config = tree.tracked, tree.displacement()[-1], recording.config
    script = Path(__file__).with_name("mujoco_tree.py")
    theirs = json.loads(run([python, "-I", script, folder / "tree.npz", json.dumps(config)], folder))
    difference = float(np.linalg.norm(np.array(theirs["bend"])[tracked] - bend) / np.linalg.norm(bend))
    if not difference < 0.25:
        raise BenchmarkError(
            f"MuJoCo's tree bent {difference:.0%} differently, so it did not do the same work"
        )
    return theirs | {"difference": difference}


def compare_with_mujoco(python: Path, ours: TreeRun, copy_ns: float, folder: Path) -> list[Row]:
    theirs = run_mujoco(python, ours, folder)
    their_ns = 1e9 * theirs["seconds_per_step"] / PEER_SIZE
    name = f"MuJoCo {theirs['version']}"
    return [
        at_least(
            f"Speed over {name}, {PEER_SIZE:,} segments",
            theirs["seconds_per_step"] / ours.seconds_per_step,
            25,
        ),
        at_least(f"A copy's step with its gusts, over {name}'s", their_ns / copy_ns, 250),
        Row(f"{name}, ns a segment a step", f"{their_ns:,.0f}"),
        Row("Difference between the two trees' bends", f"{100 * theirs['difference']:.1f} %"),
    ]


def scale_the_tree(runs: dict[int, TreeRun], idle_bytes: int) -> Report:
    rows = []
    for size in SIZES[:-1]:
        small, large = runs[size], runs[10 * size]
        rows.append(
            at_most(f"Ten times {size:,} segments: time", large.seconds_per_step / small.seconds_per_step, 13)
        )
    memory = (runs[SIZES[-1]].peak_bytes - idle_bytes) / (runs[SIZES[-2]].peak_bytes - idle_bytes)
    rows.append(at_most(f"Ten times {SIZES[-2]:,} segments: memory", memory, 11))
    cells = [(f"{size:,}", f"{1e9 * tree.seconds_per_step / size:.1f}") for size, tree in runs.items()]
    return Report(rows, [Table("The trees' step, on one core", ("Segments", "ns a segment a step"), cells)])


def time_oaks(options: argparse.Namespace) -> dict[str, float]:
    """ns a segment a step, with the gusts."""
    say("Stepping an oak by itself, and a thousand copies")

    def time_case(name: str) -> float:
        (case,) = google_benchmarks(options.build, f"^tree_step/{name}").values()
        return float(case["ns_per_segment"])

    return fastest_of(options.rounds, ("alone", "copies"), time_case, float)


def inspect_a_scan(build: Path, folder: Path) -> Row:
    say("Inspecting a million cylinders")
    write_tree(folder / "million.csv", 1_000_000)
    start = time.perf_counter()
    run([build / "bough", "inspect", folder / "million.csv", "--threads", "2"])
    return at_most("`bough inspect` of a million cylinders", time.perf_counter() - start, 5, " s")


def blow_on_a_pole(options: argparse.Namespace, folder: Path) -> Row:
    say("A pole in a box of 20 m cells, and the empty box")

    def time_wind(tree: str) -> float:
        (folder / "box.toml").write_text(COARSE_BOX + tree)
        report = run_bough(options.build, folder / "box.toml", "-o", folder / "box.h5", "--threads", "2")
        return float(report["seconds"]["fluid"])

    pole, empty = fastest_of(options.rounds, (POLE, ""), time_wind, float).values()
    return at_most("The wind round a 1 m pole in 20 m cells: time over the empty box's", pole / empty, 1.3)


def run_the_oak(build: Path, folder: Path) -> Report:
    say("Bough: the oak in a two-way wind, two cores")
    experiment = Path(__file__).resolve().parents[3] / "experiments" / "oak.toml"
    report = run_bough(build, experiment, "-o", folder / "oak.h5", "--threads", "2")
    wall = report["wall_seconds"]
    work = f"{report['segments']:,} segments in {report['cells']:,} cells, two cores"
    rows = [
        at_least(f"Speed over real time, {work}", report["simulated_seconds"] / wall, 1),
        at_most("Recording's share of that run", 100 * report["seconds"]["record"] / wall, 10, " %"),
    ]
    parts = {**report["seconds"], "set-up": wall - sum(report["seconds"].values())}
    cells = [(part, f"{seconds:.2f}", f"{100 * seconds / wall:.0f} %") for part, seconds in parts.items()]
    return Report(
        rows, [Table(f"The oak's {report['simulated_seconds']:g} s", ("Part", "s", "Share"), cells)]
    )


def measure(options: argparse.Namespace) -> Report:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs = fastest_of(
            options.rounds,
            SIZES,
            partial(time_tree, options.build, folder),
            lambda tree: tree.seconds_per_step,
        )
        oaks = time_oaks(options)
        peer = [skipped("Speed over MuJoCo", "no --mujoco")]
        if options.mujoco:
            peer = compare_with_mujoco(options.mujoco, runs[PEER_SIZE], oaks["copies"], folder)
        scaling = scale_the_tree(runs, time_tree(options.build, folder, 15).peak_bytes)
        oak = run_the_oak(options.build, folder)
        own = [
            Row("An oak by itself, with its gusts: ns a segment a step", f"{oaks['alone']:.0f}"),
            Row("A copy of it, likewise", f"{oaks['copies']:.0f}"),
            inspect_a_scan(options.build, folder),
            blow_on_a_pole(options, folder),
        ]
    return Report([*peer, *own, *scaling.rows, *oak.rows], [*scaling.details, *oak.details])
