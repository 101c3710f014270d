"""Where and when a storm brought trees down."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bough.recording import Recording
from bough.report.style import PAGE_WIDTH

KINDS = {"root": ("uprooted", "o", "#0072b2"), "stem": ("stem broken", "s", "#d55e00")}


def bases_of(recording: Recording) -> pd.DataFrame:
    """Each tree's place in plan, by its name and copy."""
    places = {name: tree.start[:1] for name, tree in recording.trees.items()}
    places |= {name: stand.position for name, stand in recording.stands.items()}
    rows = [(name, copy, x, y) for name, own in places.items() for copy, (x, y, _) in enumerate(own)]
    return pd.DataFrame(rows, columns=["tree", "copy", "x", "y"]).set_index(["tree", "copy"])


def first_falls(failures: pd.DataFrame) -> pd.DataFrame:
    """A tree falls once, by its stem or by its roots."""
    return failures[failures["kind"] != "branch"].drop_duplicates(["tree", "copy"])


def draw_map(axes: Axes, bases: pd.DataFrame, failures: pd.DataFrame) -> None:
    size = float(np.clip(6000 / len(bases), 3, 40))
    axes.scatter(bases["x"], bases["y"], s=size / 2, color="0.8", linewidths=0, label="standing")
    falls = first_falls(failures)[["tree", "copy", "kind"]].join(bases, on=["tree", "copy"])
    for kind, (label, marker, colour) in KINDS.items():
        own = falls[falls["kind"] == kind]
        axes.scatter(own["x"], own["y"], s=size, marker=marker, color=colour, linewidths=0, label=label)
    axes.update_datalim([bases.min() - 5, bases.max() + 5])  # m, so that a lone tree has a map too
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)


def draw_counts(axes: Axes, failures: pd.DataFrame, end: float) -> None:
    start = min(failures["time"].min(), 0)
    falls = first_falls(failures)
    for kind, (_, _, colour) in KINDS.items():
        times = falls.loc[falls["kind"] == kind, "time"].to_numpy()
        axes.step([start, *times, end], [*range(len(times) + 1), len(times)], where="post", color=colour)
    axes.set(xlabel="time (s)", ylabel="trees down", xlim=(start, end))
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def damage_figure(recording: Recording, failures: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 4.0), layout="constrained")
    grid = figure.subplot_mosaic([["map", "counts"], ["map", "heights"]], width_ratios=[1.5, 1])
    end = float(max(recording.time[-1:].max(initial=0), failures["time"].max()))
    draw_map(grid["map"], bases_of(recording), failures)
    draw_counts(grid["counts"], failures, end)
    heights, branches = grid["heights"], failures[failures["kind"] == "branch"]
    heights.scatter(branches["time"], branches["height"], s=4, color="0.55", linewidths=0)
    for kind, (_, marker, colour) in KINDS.items():
        own = failures[failures["kind"] == kind]
        heights.scatter(own["time"], own["height"], s=10, marker=marker, color=colour, linewidths=0)
    heights.set(xlabel="time (s)", ylabel="height of failure (m)", xlim=grid["counts"].get_xlim())
    return figure
