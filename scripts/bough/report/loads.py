"""Figures of the physical tree's loads: from a recording, or from a summary's row for each case and tree."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bough.recording import Recording, Tree
from bough.report.style import (
    PAGE_WIDTH,
    PALETTE,
    draw_spread,
    finish,
    make_logarithmic,
    nth_look,
    panels,
    tick_at,
)

SPEED = "wind.speed"
SPEED_LABEL = "wind speed (m/s)"
CONVERGING = {"mean_drag": "mean drag", "peak_base_moment": "peak base moment", "rms_sway": "rms sway"}


def history_figure(recording: Recording, tree: Tree) -> Figure:
    """Downwind and across: the wind at the top, the base moment, and the strain at the first gauge."""
    time, to_wind = np.asarray(recording.time), recording.to_wind_axes
    # About an axis across the wind, a moment bends the stem downwind.
    series = {
        "wind at the top (m/s)": tree["top_wind"] @ to_wind,
        "base moment (N m)": np.cross(tree.base_moment @ to_wind, [0, 0, 1]),
    }
    if len(tree.strain_height) > 0:
        # The side that it bends away from is stretched.
        series[f"strain at {tree.strain_height[0]:g} m (µm/m)"] = -1e6 * tree.strain[:, 0] @ to_wind[:2, :2]
    made = panels([""] * len(series), columns=1, sharex=True)
    for axes, (label, values) in zip(made, series.items(), strict=True):
        for axis, name in enumerate(["downwind", "across"]):
            axes.plot(time, values[:, axis], color=PALETTE[axis], linewidth=0.6, gid=name, zorder=3 - axis)
        axes.set(ylabel=label, xmargin=0)
    figure = made[0].figure.figure
    figure.set_size_inches(PAGE_WIDTH, 1.5 * len(series) + 0.5)
    return finish(made, "time (s)")


def drag_exponent(rows: pd.DataFrame) -> float:
    """The power of the speed that fits the mean drag best; 2 for a rigid tree."""
    return float(np.polyfit(np.log(rows[SPEED]), np.log(rows["mean_drag"]), 1)[0])


def draw_drag(axes: Axes, rows: pd.DataFrame) -> None:
    """Every speed and drag must be above zero, and each `group` have two speeds."""
    for index, (name, own) in enumerate(rows.groupby("group", sort=False)):
        label = f"{f'{name}:' if name else 'grows as the speed to the'} power {drag_exponent(own):.2f}"
        draw_spread(axes, own[SPEED], own["mean_drag"], label, nth_look(index))
    make_logarithmic(axes, "x")
    make_logarithmic(axes, "y")
    tick_at(axes, rows[SPEED])


def drag_figure(rows: pd.DataFrame) -> Figure:
    made = panels([""])
    draw_drag(made[0], rows)
    return finish(made, SPEED_LABEL, "mean drag (N)")


def changes_from_finest(rows: pd.DataFrame, key: str, alike: list[str]) -> pd.DataFrame:
    """In %, each from the case with the least `key` that has the same values of `alike`."""
    finest = rows[rows[key] == rows[key].min()][[*alike, *CONVERGING]]
    paired = rows.merge(finest, on=alike, suffixes=("", " finest"))
    changes = {name: 100 * (paired[name] / paired[f"{name} finest"] - 1) for name in CONVERGING}
    return paired[[key, *alike]].assign(**changes).replace([np.inf, -np.inf], np.nan)


def draw_convergence(axes: Axes, changes: pd.DataFrame, key: str) -> None:
    for index, (name, label) in enumerate(CONVERGING.items()):
        draw_spread(axes, changes[key], changes[name], label, nth_look(index))
    make_logarithmic(axes, "x")
    tick_at(axes, changes[key])


def convergence_figure(changes: pd.DataFrame, key: str, x_label: str) -> Figure:
    made = panels([""])
    draw_convergence(made[0], changes, key)
    return finish(made, x_label, "change from the finest (%)")
