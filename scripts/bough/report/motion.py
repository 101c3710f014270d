"""Figures of one tree's motion."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.signal import welch

from bough.recording import REFERENCE_MODEL, Recording, Tree
from bough.report.style import PAGE_WIDTH, finish, make_logarithmic, model_label, model_look, panels
from bough.units import Floats

WOOD_COLOUR = "#5b4636"
SHOWN_SECONDS = 20  # more would blot out a path
MOST_BEYOND_PHYSICS = 3  # times its furthest, that the axes show
SPECTRUM_LABEL = "frequency \N{MULTIPLICATION SIGN} power (mm²)"


def moving_models(tree: Tree) -> list[str]:
    """The physics is last, to be drawn on top."""
    return [*(model for model in tree.models if model not in ("mean_pose", REFERENCE_MODEL)), REFERENCE_MODEL]


def _draw_tree(axes: Axes, tree: Tree, to_wind: Floats) -> None:
    lines = (np.stack([tree.start, tree.end], axis=1) - tree.start[0]) @ to_wind
    side_view = lines[:, :, [0, 2]]
    points_per_metre = 130 / np.ptp(side_view.reshape(-1, 2), axis=0).max()
    widths = np.maximum(2 * tree.radius * points_per_metre, 0.2)
    axes.add_collection(
        LineCollection(list(side_view), linewidths=widths, color=WOOD_COLOUR, capstyle="round")
    )
    top = side_view[np.argmax(side_view[:, 1, 1]), 1]
    axes.plot(*top, "ko", markerfacecolor="none", markersize=8)
    axes.set(xlabel="downwind (m)", ylabel="height (m)", title="At rest, with its top ringed")
    axes.set_aspect("equal", adjustable="datalim")


def treetop_figure(recording: Recording, tree: Tree) -> Figure:
    """The start of the highest tip's path under each model that moves: against time, and from above."""
    time, to_wind = np.asarray(recording.time), recording.to_wind_axes
    shown = time <= time[0] + SHOWN_SECONDS
    paths = {model: 1000 * tree.treetop(model)[shown] @ to_wind for model in moving_models(tree)}
    figure = Figure(figsize=(PAGE_WIDTH, 4.4), layout="constrained")
    upper, lower = figure.subfigures(2, squeeze=False, height_ratios=[5, 4])[:, 0]
    side, sway = upper.subplots(1, 2, width_ratios=[2, 5])
    _draw_tree(side, tree, to_wind)
    for model, path in paths.items():
        colour = model_look(model)["color"]
        sway.plot(time[shown], path[:, 0], color=colour, linewidth=0.7, gid=model_label(model))
    sway.set(xlabel="time (s)", ylabel="downwind (mm)", title="The top's sway", xmargin=0)

    physical = paths[REFERENCE_MODEL]
    # An unfitted model may go so far that the physics would be a flat line.
    furthest = MOST_BEYOND_PHYSICS * np.abs(physical).max() or np.inf
    sway.set_ylim(*np.clip(sway.get_ylim(), -furthest, furthest))
    above = lower.subplots(1, len(paths), squeeze=False, sharex=True, sharey=True)[0]
    for axes, (model, path) in zip(above, paths.items(), strict=True):
        axes.plot(physical[:, 0], physical[:, 1], color="#cccccc", linewidth=0.4)
        axes.plot(path[:, 0], path[:, 1], color=model_look(model)["color"], linewidth=0.4)
        axes.plot(0, 0, "k+", markersize=6)
        axes.set(title=model_label(model), aspect="equal")
    # Wide enough across the wind to fill a row of three or more, since both axes have one scale.
    left, right = np.clip(above[0].get_xlim(), -furthest, furthest)
    tallness = 0.1 * max(len(paths), 3)
    reach = max(min(np.abs(above[0].get_ylim()).max(), furthest), tallness * (right - left))
    spare = (reach / tallness - (right - left)) / 2
    above[0].set(xlim=(left - spare, right + spare), ylim=(-reach, reach), ylabel="across (mm)")
    lower.supxlabel("downwind (mm), from above: + is at rest, and grey is the physics", fontsize="medium")
    return finish([side, sway])


def sway_spectra(recording: Recording, tree: Tree) -> pd.DataFrame:
    """Each model's `power` (m²/Hz) at each `frequency`: the mean over the tips, of the sum over the axes."""
    most_frames = 20_000  # of the record, so that any fits in memory
    rate, frames = recording.config["record"]["rate"], min(len(recording.time), most_frames)
    window = min(max(frames // 3, 8), round(40 * rate), frames)
    tables = []
    for model in moving_models(tree):
        tips = tree.group["models"][model]["displacement"][:frames]
        frequency, power = welch(tips, rate, nperseg=max(window, 2), axis=0)
        mean = power.sum(axis=2, dtype=float).mean(axis=1)
        tables.append(pd.DataFrame({"model": model, "frequency": frequency[1:], "power": mean[1:]}))
    return pd.concat(tables, ignore_index=True)


def in_bands(spectra: pd.DataFrame) -> pd.DataFrame:
    """The means over each eighth of an octave, since single lines crowd a logarithmic axis."""
    banded = spectra.assign(band=np.round(8 * np.log2(spectra["frequency"])))
    return banded.groupby(["model", "band"], sort=False).mean().reset_index().drop(columns="band")


def draw_spectra(axes: Axes, spectra: pd.DataFrame, marked_frequency: float) -> None:
    weighted = 1e6 * spectra["frequency"] * spectra["power"]
    for model, rows in spectra[weighted > 0].groupby("model", sort=False):
        colour = model_look(model)["color"]
        axes.plot(
            rows["frequency"], weighted[rows.index], color=colour, linewidth=0.9, gid=model_label(model)
        )
    axes.axvline(marked_frequency, color="#777777", linestyle=":", linewidth=0.8)
    physical_peak = weighted[spectra["model"] == REFERENCE_MODEL].max()
    axes.set_ylim(1e-4 * physical_peak, 2 * weighted.max())
    axes.margins(x=0)
    make_logarithmic(axes, "x")
    make_logarithmic(axes, "y")


def spectrum_figure(spectra: pd.DataFrame, marked_frequency: float) -> Figure:
    made = panels([""])
    draw_spectra(made[0], in_bands(spectra), marked_frequency)
    return finish(made, "frequency (Hz)", SPECTRUM_LABEL)
