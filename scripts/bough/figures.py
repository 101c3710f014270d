"""Figures of a recording. They need no display."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from bough.recording import REFERENCE_MODEL, Floats, Recording, Tree

# From the palette of Okabe and Ito, which colour-blind readers can tell apart.
MODEL_COLOURS = {
    REFERENCE_MODEL: "#0072b2",
    "cross_product": "#d55e00",
    "pivot_painter": "#e69f00",
    "quasi_static": "#cc79a7",
    "spring": "#56b4e9",
    "modal": "#009e73",
}
WOOD_COLOUR = "#5b4636"


def _draw_tree(axes: Axes, tree: Tree, to_wind: Floats) -> None:
    base = tree.start[0]
    lines = (np.stack([tree.start, tree.end], axis=1) - base) @ to_wind
    side_view = lines[:, :, [0, 2]]
    points_per_metre = 170 / np.ptp(side_view.reshape(-1, 2), axis=0).max()
    widths = np.maximum(2 * tree.radius * points_per_metre, 0.25)
    axes.add_collection(
        LineCollection(list(side_view), linewidths=widths, color=WOOD_COLOUR, capstyle="round")
    )
    top = side_view[np.argmax(side_view[:, 1, 1]), 1]
    axes.plot(*top, "o", color=MODEL_COLOURS[REFERENCE_MODEL], markerfacecolor="none", markersize=9)
    axes.set(xlabel="downwind (m)", ylabel="height (m)", title="The tree at rest, and its top")
    axes.set_aspect("equal", adjustable="datalim")


def treetop_figure(recording: Recording, tree: Tree) -> Figure:
    """The highest tip's path under each model that moves: from above, and against time."""
    figure = Figure(figsize=(10, 7), layout="constrained")
    axes = figure.subplot_mosaic([["tree", "path"], ["sway", "sway"]], height_ratios=[3, 2])
    to_wind = recording.to_wind_axes
    _draw_tree(axes["tree"], tree, to_wind)
    for model in tree.models:
        if model == "mean_pose":
            continue
        path = 1000 * tree.treetop(model) @ to_wind
        colour = MODEL_COLOURS.get(model)
        axes["path"].plot(path[:, 0], path[:, 1], color=colour, linewidth=0.6, alpha=0.8)
        axes["sway"].plot(recording.time, path[:, 0], color=colour, linewidth=0.9, label=model)

    axes["path"].plot(0, 0, "k+")
    axes["path"].annotate("rest", (0, 0), xytext=(0, 7), textcoords="offset points", ha="center")
    axes["path"].set(xlabel="downwind (mm)", ylabel="across the wind (mm)", title="The top's path from above")
    axes["path"].set_aspect("equal", adjustable="datalim")
    axes["sway"].set(xlabel="time (s)", ylabel="downwind (mm)")
    axes["sway"].margins(x=0)
    legend = axes["sway"].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=6, frameon=False)
    for line in legend.get_lines():
        line.set_linewidth(2)
    for panel in axes.values():
        panel.spines[["top", "right"]].set_visible(False)

    wind, coupling = recording.config["wind"], recording.config["fluid"]["coupling"]
    title = f"{tree.name} in {wind['speed']:g} m/s at {wind['reference_height']:g} m, coupling {coupling}"
    figure.suptitle(title, parse_math=False, fontweight="bold")
    return figure
