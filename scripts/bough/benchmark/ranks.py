"""Two ranks beside two threads, what ranks send in a step, and a model of a run on many GPUs."""

import argparse
import json
import math
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

from bough.benchmark.forests import STAND, STANDS
from bough.benchmark.programs import fastest_of, run_on_ranks, say
from bough.benchmark.table import Report, Row, Table, at_most, skipped
from bough.benchmark.trees import run_bough

EXPERIMENTS = Path(__file__).parents[3] / "experiments"
COUNTED_RANKS = 4
COUNTED_TREES = 1_000
EMPTY_BOX = "[fluid]\ncell_size = 2.0\nsize = [512.0, 256.0, 64.0]\n"
COLUMNS = 256 * 128

# The landscape that is modelled has the counted stand's trees, 6 m apart, and its cells.
TREES, SEGMENTS, SIDE, LAYERS, CANOPY_LAYERS, GPUS = 1_000_000, 200, 3_000, 111, 12, 64
# From docs/gpu.md and docs/speed.md: the bytes that the kernels touch, with nothing kept in a cache.
CELL_BYTES, SEGMENT_BYTES = 424, 1_100
# Assumed: half of an H100's memory bandwidth; three copies in turn at 25 GB/s, off the GPU, between machines
# and onto the next; a message's latency with its wait for the GPU; and the first rank's compression.
MEMORY_RATE, LINK_RATE, LATENCY, WRITING_RATE = 1.6e12, 25e9 / 3, 30e-6, 0.2e9


@dataclass(frozen=True)
class Traffic:
    """Of one step of the air."""

    seconds: float  # simulated
    busiest_bytes: float
    busiest_messages: float
    all_bytes: float


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run_shared(
    options: argparse.Namespace, ranks: int, experiment: Path, folder: Path, *settings: str
) -> Any:
    words: list[str | Path] = [
        "run",
        experiment,
        "-o",
        "run.h5",
        "--force",
        "--json",
        "--backend",
        "cpu",
        *settings,
    ]
    command = ["--oversubscribe", options.build.absolute() / "bough", *words]
    return json.loads(run_on_ranks(ranks, command, folder))


def ranks_over_threads(options: argparse.Namespace, name: str, experiment: Path, folder: Path) -> Row:
    def seconds_on(kind: str) -> float:
        say(f"{name}, on two {kind}")
        start = perf_counter()
        if kind == "ranks":
            run_shared(options, 2, experiment, folder)
        else:
            run_bough(options.build, experiment, "-o", folder / "run.h5", "--threads", "2")
        return perf_counter() - start

    ranks, threads = fastest_of(options.rounds, ["ranks", "threads"], seconds_on, float).values()
    return at_most(f"{name}: two ranks' time over two threads'", ranks / threads, 1.25)


def traffic_of(options: argparse.Namespace, experiment: Path, folder: Path, rate: float) -> Traffic:
    """From two lengths of run, whose starts and ends cancel."""
    settings = ("--checkpoint-every=0", f"--set=record.rate={rate}", "--set=run.spin_up=0")
    short, long = (
        run_shared(options, COUNTED_RANKS, experiment, folder, *settings, f"--set=run.duration={duration}")
        for duration in (2, 6)
    )
    steps = long["fluid_steps"] - short["fluid_steps"]

    def each_step(key: str) -> list[float]:
        return [(b[key] - a[key]) / steps for a, b in zip(short["each_rank"], long["each_rank"], strict=True)]

    sent = each_step("sent_bytes")
    return Traffic(4 / steps, max(sent), max(each_step("sent_messages")), sum(sent))


def model(air: Traffic, forest: Traffic, frame_bytes: float) -> Table:
    """Each part is that of its busiest rank, and none overlaps another."""
    tree_bytes = (forest.all_bytes - air.all_bytes) / COUNTED_TREES
    # Three stages sweep up and down, in eight pieces for each rank but one.
    messages = forest.busiest_messages + 48 * (GPUS - COUNTED_RANKS) + 2 * GPUS
    canopy_ranks = CANOPY_LAYERS * GPUS / LAYERS
    parts = {
        "The air's kernels": SIDE**2 * math.ceil(LAYERS / GPUS) * CELL_BYTES / MEMORY_RATE,
        "The trees' kernels": TREES / GPUS * SEGMENTS * SEGMENT_BYTES * 120 * forest.seconds / MEMORY_RATE,
        "Planes between slabs": SIDE**2 * air.busiest_bytes / COLUMNS / LINK_RATE,
        "Air and forces round the trees": TREES * tree_bytes / canopy_ranks / LINK_RATE,
        "Latency": messages * LATENCY,
        "Recording one frame a second": TREES * frame_bytes * forest.seconds / WRITING_RATE,
    }
    total = sum(parts.values())
    cells = [(name, f"{1e3 * seconds:.0f}") for name, seconds in parts.items()]
    cells.append((f"A step of {forest.seconds:.2f} s", f"{1e3 * total:.0f}"))
    title = f"A model, not a measurement: {TREES:,} trees in {SIDE} x {SIDE} x {LAYERS} cells on {GPUS} GPUs"
    return Table(title, ("Part", "ms a step"), cells)


def measure(options: argparse.Namespace) -> Report:
    if shutil.which("mpirun") is None:
        return Report([skipped("Two ranks' time over two threads'", "there is no mpirun")])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plot, box = STANDS[COUNTED_TREES]
        stand, empty = folder / "stand.toml", folder / "empty.toml"
        stand.write_text(STAND.format(plot=plot, box=box))
        empty.write_text(EMPTY_BOX)
        timed = {
            "The demo's oak": EXPERIMENTS / "oak.toml",
            "1,000 trees": stand,
            "The wooded hill": EXPERIMENTS / "wooded_hill.toml",
        }
        rows = [ranks_over_threads(options, title, experiment, folder) for title, experiment in timed.items()]
        say(f"Counting what {COUNTED_RANKS} ranks send")
        air = traffic_of(options, empty, folder, 1)
        forest, filmed = (traffic_of(options, stand, folder, rate) for rate in (1, 30))
    # The first rank sends none of its own trees' frames.
    frame_bytes = (filmed.all_bytes - forest.all_bytes) / (29 * forest.seconds * COUNTED_TREES)
    frame_bytes /= 1 - 1 / COUNTED_RANKS
    rows += [
        Row("A slab between two others, in a step", f"{air.busiest_bytes / COLUMNS:.0f} bytes a column"),
        Row(f"Its messages, of {COUNTED_RANKS} ranks", f"{air.busiest_messages:.0f}"),
        Row(
            "More for each tree, in a step",
            f"{(forest.all_bytes - air.all_bytes) / COUNTED_TREES:,.0f} bytes",
        ),
        Row("A tree's frame", f"{frame_bytes:.0f} bytes"),
    ]
    return Report(rows, [model(air, forest, frame_bytes)])
