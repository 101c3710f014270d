"""Each bake of a large plant, beside the time that it takes only to read that plant."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from bough.benchmark.programs import BenchmarkError, fastest_of, run, say
from bough.benchmark.table import Report, Row, at_most
from bough.units import Floats

LIMBS, LEAVES_ON_A_LIMB = 200, 149


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none."""


KINDS = ["pivot-painter", "grass", "morph", "vat", "skeleton"]


def write_plant(path: Path) -> None:
    """A stem, its limbs and their leaves: 30,001 elements of over 500,000 triangles."""
    random, count = np.random.default_rng(2), 1
    lines: list[str] = []

    def add(points: Floats, quads: Floats) -> None:
        nonlocal count
        lines.extend(f"v {x:.5f} {z:.5f} {-y:.5f}" for x, y, z in points.tolist())
        lines.extend(f"f {a} {b} {c} {d}" for a, b, c, d in (quads.astype(int) + count).tolist())
        count += len(points)

    def add_tube(base: Floats, reach: Floats, radius: float, rings: int, sides: int) -> None:
        across = np.cross(reach, [0.6, 0.8, 0.1])
        frame = np.array([across, np.cross(reach, across)])
        turn, along = 2 * np.pi * np.arange(sides) / sides, np.linspace(0, 1, rings)[:, None, None]
        ring = np.c_[np.cos(turn), np.sin(turn)] @ (frame / np.linalg.norm(frame, axis=1, keepdims=True))
        a = np.arange(sides * (rings - 1))
        b = a - a % sides + (a + 1) % sides
        add(
            (base + along * reach + radius * (1 - 0.6 * along) * ring).reshape(-1, 3),
            np.c_[a, b, b + sides, a + sides],
        )

    add_tube(np.zeros(3), np.array([0, 0, 20.0]), 0.6, 200, 64)
    for n in range(LIMBS):
        base, reach = np.array([0, 0, 4 + 0.075 * n]), np.array([5 * np.cos(2.4 * n), 5 * np.sin(2.4 * n), 1])
        add_tube(base, reach, 0.08, 90, 12)
        for stalk in base + np.outer(random.uniform(0.3, 1, LEAVES_ON_A_LIMB), reach):
            corners = np.array([[0, -0.5], [1, -0.5], [1, 0.5], [0, 0.5]]) @ random.normal(0, 0.05, (2, 3))
            add(stalk + corners, np.array([[0.0, 1, 2, 3]]))
    path.write_text("\n".join(lines) + "\n")


def measure(options: argparse.Namespace) -> Report:
    say("Baking a plant of half a million triangles")
    with tempfile.TemporaryDirectory() as folder:
        plant, program = Path(folder, "plant.obj"), options.build / "bough"
        write_plant(plant)

        def seconds_of(case: tuple[Path, str]) -> float:
            build, kind = case
            output = Path(folder, kind if build == program else f"earlier {kind}")
            # Pivot Painter's fit would hide all else.
            fit = f"--set=bake.fit={str(kind != 'pivot-painter').lower()}"
            start = time.perf_counter()
            run(
                [
                    build,
                    *(["inspect"] if kind == "inspect" else ["bake", kind, "-o", output, "--force", fit]),
                    plant,
                ]
            )
            return time.perf_counter() - start

        builds = [program, *([options.earlier] if options.earlier else [])]
        cases = [(program, "inspect"), *((build, kind) for kind in KINDS for build in builds)]
        times = fastest_of(options.rounds, cases, seconds_of, float)
        facts = json.loads(Path(folder, "pivot-painter/bake.json").read_text())
    if facts["triangles"] < 500_000 or facts["elements"] < 30_000:
        raise BenchmarkError("the plant was baked with too few triangles or elements")
    reading = times[program, "inspect"]
    rows = [Row("Reading it, by `bough inspect`", f"{reading:.1f} s")]
    for kind in KINDS:
        seconds = times[program, kind]
        rows.append(at_most(f"`bake {kind}`, {seconds / reading:.1f}x the reading", seconds, 10, " s"))
        if options.earlier:
            rows.append(
                at_most("Its time over the earlier build's", seconds / times[options.earlier, kind], 1)
            )
    return Report(rows)
