"""A profile that goes through every study in seconds. Its results mean nothing."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bough.paper.studies import Profile
from bough.units import Floats


def write_small_tree(path: Path) -> None:
    """About 8 m tall, with four levels of branches of two cylinders each."""
    rows: list[str] = []

    def grow(parent: int, start: Floats, reach: Floats, radius: float, level: int) -> None:
        for half in range(2):
            index, end = len(rows), start + reach / 2
            rows.append(",".join(map(str, [index, parent, *start, *end, radius * (1 - half / 3)])))
            for _ in range(0 if level == 3 or half == 1 else 2):
                turn = 2.4 * len(rows)  # the golden angle spreads them round
                side = np.linalg.norm(reach) * np.array([np.cos(turn), np.sin(turn), 0.4])
                grow(index, end, 0.45 * side, 0.3 * radius, level + 1)
            parent, start = index, end

    grow(-1, np.zeros(3), np.array([0, 0, 8.0]), 0.12, 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["id,parent,x0,y0,z0,x1,y1,z1,radius", *rows, ""]))


def shrunk(profile: Profile) -> Profile:
    tree = profile.work / "small_tree.csv"
    write_small_tree(tree)
    short = {"run.duration": 6, "run.spin_up": 2}
    brief = {**short, "fit.duration": 12, "sweep.run.seed": [1, 2]}
    light = {"tree.file": tree.absolute(), "tree.leaf_area": 15}
    small = brief | light
    settings: dict[str, dict[str, object]] = {
        "speeds": {**small, "sweep.wind.speed": [3, 8], "fluid.cell_size": 3},
        "runtime": {**small, "sweep.wind.speed": [8], "fluid.cell_size": 3},
        "causes": small,
        "coupling": {**small, "fluid.cell_size": 3},
        "shelter": {
            **small,
            "scatter.bounds": [[0, -10, -1], [30, 10, 1]],
            "fluid.cell_size": 2.5,
            "fit.headings_deg": [0, 120, 240],
        },
        "storm": {
            **short,
            "sweep.run.seed": [1, 2],
            "scatter.bounds": [[0, -14, -1], [14, 14, 1]],
            "tree.segment_budget": 12,
            "fluid.cell_size": 7,
        },
        "defaults": {**short, **light, "fluid.cell_size": 2},
        "scans": {**brief, "fluid.cell_size": 3},
    }
    return replace(profile, settings=settings, validation=["cantilever", "greenhill", "elastica"])
