"""Scattering, and whole stands in a two-way wind."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from bough.benchmark.programs import BenchmarkError, fastest_of, run, say
from bough.benchmark.table import Report, Row, Table, at_most
from bough.benchmark.trees import run_bough

LAND = """
[terrain]
noise_height = 5.0
noise_length = 100.0
[[shape]]
size = [800.0, 800.0, 40.0]
[[scatter]]
bounds = [[-500.0, -500.0, -10.0], [500.0, 500.0, 50.0]]
"""
SCATTERS = [("grid", 2.0), ("grid", 1.0), ("surface", 4.0), ("surface", 2.0)]

# Each tree has 6 m by 6 m, and the box of cubes grows with the stand.
STAND = """
[run]
duration = 6.0
spin_up = 2.0
[fluid]
cell_size = 2.0
growth = 1.0
size = [{box[0]}, {box[1]}, 64.0]
[[tree]]
species = "oak"
segment_budget = 200
[[scatter]]
cell_size = 6.0
bounds = [[0.0, 0.0, -1.0], [{plot[0]}, {plot[1]}, 1.0]]
"""
STORM = Path(__file__).parents[3] / "experiments/storm.toml"
STANDS = {1_000: ((240, 150), (512, 256)), 10_000: ((750, 480), (1536, 800))}


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def time_scatters(options: argparse.Namespace, folder: Path) -> list[Row]:
    say("Scattering up to a million points")
    (folder / "land.toml").write_text(LAND)

    def scatter(case: tuple[str, float]) -> Any:
        settings = [f"--set=scatter.method={case[0]}", f"--set=scatter.cell_size={case[1]}"]
        words = ["scatter", "land.toml", "-o", "points.csv", "--force", "--json", "--threads", "2", *settings]
        return json.loads(run([options.build.absolute() / "bough", *words], folder))

    best = fastest_of(options.rounds, SCATTERS, scatter, lambda report: report["seconds"]["scatter"])
    million = best["grid", 1.0]
    if million["points"] < 1_000_000:
        raise BenchmarkError(f"the grid left only {million['points']} points")
    rows = [at_most("A million grid points, written to CSV", sum(million["seconds"].values()), 2, " s")]
    for coarse, fine in zip(SCATTERS[::2], SCATTERS[1::2], strict=True):
        time = best[fine]["seconds"]["scatter"] / best[coarse]["seconds"]["scatter"]
        samples = best[fine]["scatters"][0]["samples"] / best[coarse]["scatters"][0]["samples"]
        rows.append(
            Row(f"Half the `cell_size`, `{fine[0]}`", f"{samples:.1f}x the samples, {time:.1f}x the time")
        )
    return rows


def run_stands(options: argparse.Namespace, folder: Path) -> Report:
    def run_stand(trees: int) -> Any:
        say(f"A stand of {trees:,} trees")
        plot, box = STANDS[trees]
        (folder / "stand.toml").write_text(STAND.format(plot=plot, box=box))
        return run_bough(options.build, folder / "stand.toml", "-o", folder / "stand.h5", "--threads", "2")

    runs = fastest_of(options.rounds, STANDS, run_stand, lambda report: report["wall_seconds"])
    small, large = runs.values()
    work = f"1,000 trees of {small['segments'] // 1000} segments in {small['cells']:,} cells"
    rows = [
        at_most(f"{work}: time over real time", small["wall_seconds"] / small["simulated_seconds"], 1),
        at_most("All else over the wind's share", small["wall_seconds"] / small["seconds"]["fluid"] - 1, 5),
        at_most("Their memory", small["peak_memory_bytes"] / 1e9, 1, " GB"),
        at_most(
            "10,000 trees: the cost of each, over that",
            large["wall_seconds"] / small["wall_seconds"] / 10,
            1.3,
        ),
    ]
    parts = list(small["seconds"])
    cells = [
        (
            f"{trees:,}",
            f"{report['cells']:,}",
            *(f"{report['seconds'][part]:.1f}" for part in parts),
            f"{report['wall_seconds']:.1f}",
            f"{report['peak_memory_bytes'] / 1e9:.2f}",
        )
        for trees, report in runs.items()
    ]
    title = f"Seconds for {small['simulated_seconds']:g} s of a stand, on two cores"
    return Report(rows, [Table(title, ("Trees", "Cells", *parts, "All", "GB"), cells)])


def run_storm(options: argparse.Namespace, folder: Path) -> Row:
    def run_with(damage: str) -> Any:
        say(f"The storm, with damage {damage}")
        settings = [f"--set=damage.{key}={damage}" for key in ("breaking", "uprooting", "contact")]
        return run_bough(options.build, STORM, "-o", folder / "storm.h5", "--threads", "2", *settings)

    def step(report: Any) -> float:
        return float(sum(report["seconds"][part] for part in ("fluid", "trees", "coupling")))

    off, on = fastest_of(options.rounds, ["false", "true"], run_with, step).values()
    return at_most("A storm's step with damage and contact, over that without", step(on) / step(off), 1.5)


def measure(options: argparse.Namespace) -> Report:
    with tempfile.TemporaryDirectory() as name:
        rows = time_scatters(options, Path(name))
        stands = run_stands(options, Path(name))
        storm = run_storm(options, Path(name))
    return Report([*rows, *stands.rows, storm], stands.details)
