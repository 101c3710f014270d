"""The wind solver: beside its peers, on two threads, and on larger grids."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from bough.benchmark import cans, openfoam
from bough.benchmark.programs import fastest_of, google_benchmarks, program_path, say
from bough.benchmark.table import Report, Row, Table, at_least, at_most, skipped
from bough.benchmark.vortex import VortexRun

CELLS = 128
CORES = {1: "one core", 2: "two cores"}
# Bytes a cell that a step must move if a few planes fit in the cache. A stage moves 10 floats for momentum
# (7 in the first), 1 into the modes, 2 along z and 8 for the correction; the new viscosity is 1 more.
LEAST_TRAFFIC = 4 * (3 * (10 + 1 + 2 + 8) - 3 + 1)


@dataclass(frozen=True)
class Peer:
    name: str
    program: str
    target: float  # its cost over Bough's
    time_vortex: Callable[[Path, int, int], VortexRun]

    @property
    def option(self) -> str:
        return self.name.lower()


PEERS = (
    Peer("CaLES", "cales, in single precision", 10, partial(cans.time_vortex, subgrid_model=True)),
    Peer("CaNS", "cans, in single precision", 3, partial(cans.time_vortex, subgrid_model=False)),
    Peer("OpenFOAM", "icoFoam", 50, openfoam.time_vortex),
)


@dataclass(frozen=True)
class Grid:
    side: int
    height: int

    def __str__(self) -> str:
        return f"{self.side} x {self.side} x {self.height}"

    @property
    def cells(self) -> int:
        return self.side**2 * self.height


OAK_TUNNEL = Grid(96, 60)
CUBE = Grid(CELLS, CELLS)
TEN_TIMES = {OAK_TUNNEL: Grid(192, 150), CUBE: Grid(256, 320)}


def add_options(parser: argparse.ArgumentParser) -> None:
    for peer in PEERS:
        parser.add_argument(f"--{peer.option}", type=program_path, metavar="PATH", help=f"of {peer.program}")


def run_case(build: Path, family: str, grid: Grid, threads: int) -> dict[str, Any]:
    say(f"Bough: {family} on {grid}, {CORES[threads]}")
    (result,) = google_benchmarks(
        build, f"^fluid_{family}/side:{grid.side}/height:{grid.height}/threads:{threads}/"
    ).values()
    return result


def compare_with_peers(options: argparse.Namespace) -> Report:
    peers = {peer.name: peer for peer in PEERS if getattr(options, peer.option)}

    def time_vortex(case: tuple[str, int]) -> VortexRun:
        name, cores = case
        if name in peers:
            say(f"{name}: vortex on {CUBE}, {CORES[cores]}")
            return peers[name].time_vortex(getattr(options, peers[name].option), CELLS, cores).checked(name)
        result = run_case(options.build, "vortex", CUBE, cores)
        return VortexRun(result["seconds_per_step"], result["time_step"], result["energy"]).checked(name)

    runs = fastest_of(options.rounds, product(("Bough", *peers), CORES), time_vortex, lambda run: run.cost)
    ours = {cores: runs["Bough", cores] for cores in CORES}

    rows = []
    for peer in PEERS:
        if peer.name not in peers:
            rows.append(skipped(f"Speed over {peer.name}", f"no --{peer.option}"))
            continue
        for cores, words in CORES.items():
            ratio = runs[peer.name, cores].cost / ours[cores].cost
            rows.append(at_least(f"Speed over {peer.name}, {words}", ratio, peer.target))
    rows.append(at_least(f"Two threads over one, vortex on {CUBE}", ours[1].cost / ours[2].cost, 1.7))

    columns = ("Code", "Cores", "ns a cell a step", "Step, s", "s a simulated s", "Final energy, m2/s2")
    cells = [
        (
            name,
            str(cores),
            f"{1e9 * run.seconds_per_step / CUBE.cells:,.1f}",
            f"{run.time_step:.4f}",
            f"{run.cost:.3g}",
            f"{run.energy:.4f}",
        )
        for (name, cores), run in runs.items()
    ]
    return Report(rows, [Table(f"The Taylor-Green vortex on {CUBE}", columns, cells)])


def scale_the_tunnel(build: Path, rounds: int) -> Report:
    cases = [(grid, threads) for grid in TEN_TIMES for threads in CORES]
    cases += [(grid, 1) for grid in TEN_TIMES.values()]
    runs = fastest_of(
        rounds, cases, lambda case: run_case(build, "tunnel", *case), lambda run: run["ns_per_cell"]
    )

    rows: list[Row] = []
    for small, large in TEN_TIMES.items():
        one, two, larger = runs[small, 1], runs[small, 2], runs[large, 1]
        time, memory = (10 * larger[key] / one[key] for key in ("ns_per_cell", "bytes_per_cell"))
        rows += [
            at_least(
                f"Two threads over one, tunnel of {small}", one["ns_per_cell"] / two["ns_per_cell"], 1.7
            ),
            at_most(f"Ten times the cells of {small}: time", time, 13),
            at_most(f"Ten times the cells of {small}: memory", memory, 11),
        ]
    rows.append(at_most(f"Memory a cell, {OAK_TUNNEL}", runs[OAK_TUNNEL, 1]["bytes_per_cell"], 120, " bytes"))

    columns = ("Cells", "Threads", "ns a cell a step", "s a simulated s", "Bytes a cell")
    cells = [
        (
            str(grid),
            str(threads),
            f"{run['ns_per_cell']:.1f}",
            f"{run['seconds_per_step'] / run['time_step']:.3g}",
            f"{run['bytes_per_cell']:.0f}",
        )
        for (grid, threads), run in runs.items()
    ]
    return Report(rows, [Table("The empty wind tunnel", columns, cells)])


def share_out_the_step(build: Path) -> Report:
    kernels = run_case(build, "kernels", CUBE, 1)
    ns_per_byte = {threads: run_case(build, "copy", CUBE, threads)["ns_per_byte"] for threads in CORES}
    names = [key.removeprefix("ns of ") for key in kernels if key.startswith("ns of ")]
    costs = sorted(
        ((kernels[f"ns of {name}"], kernels[f"bytes of {name}"], name) for name in names), reverse=True
    )
    total = sum(ns for ns, _, _ in costs)

    columns = ("Kernel", "Share", "ns a cell a step", "Bytes", "Floor, ns", "Over the floor")
    cells = []
    for ns, size, name in (*costs, (total, LEAST_TRAFFIC, "The whole step, with planes kept in the cache")):
        floor = size * ns_per_byte[1]
        distance = (f"{size:.0f}", f"{floor:.2f}", f"{ns / floor:.1f}x") if size > 0 else ("", "", "")
        cells.append((name, f"{100 * ns / total:.0f} %", f"{ns:.2f}", *distance))
    rows = [
        Row(f"Bandwidth of a plain copy, {CORES[n]}", f"{1 / ns:.0f} GB/s") for n, ns in ns_per_byte.items()
    ]
    return Report(rows, [Table(f"Kernels in the tunnel of {CUBE}, on one thread", columns, cells)])


def measure(options: argparse.Namespace) -> Report:
    reports = (
        compare_with_peers(options),
        scale_the_tunnel(options.build, options.rounds),
        share_out_the_step(options.build),
    )
    return Report(
        [row for report in reports for row in report.rows],
        [table for report in reports for table in report.details],
    )
