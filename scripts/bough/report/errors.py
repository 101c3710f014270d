"""Figures of the cheap models' errors. Each takes rows of a sweep's tables, with a `group` for each panel."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bough.report.style import PAGE_WIDTH, draw_spread, finish, make_logarithmic, model_look, panels, tick_at

ERROR_LABEL = "dynamic error (%)"
LEVEL_NAMES = ("stem", "limbs", "branches", "twigs")


def scale_errors(axes: Axes, side: str, rows: pd.DataFrame) -> None:
    """An unfitted model may err a hundredfold, which on a linear scale would flatten all the others."""
    errors = 100 * rows["dynamic_error"]
    if errors.max() <= 300:
        axes.set(**{f"{side}lim": (0, max(100, 1.05 * errors.max()))})
    else:
        axes.set(**{f"{side}lim": (min(50, errors[errors > 0].min() / 1.5), 1.5 * errors.max())})
        make_logarithmic(axes, side)


def _level_title(level: int) -> str:
    return f"level {level}: {LEVEL_NAMES[level]}"


def draw_models(axes: Axes, rows: pd.DataFrame, x: str) -> None:
    for model, own in rows.groupby("model", sort=False):
        draw_spread(axes, own[x], 100 * own["dynamic_error"], model, model_look(model))


def error_figure(rows: pd.DataFrame, x: str, x_label: str) -> Figure:
    groups = rows.groupby("group", sort=False)
    made = panels([name for name, _ in groups], sharex=True, sharey=True)
    for axes, (_, own) in zip(made, groups, strict=True):
        draw_models(axes, own, x)
    scale_errors(made[0], "y", rows)
    tick_at(made[0], rows[x])
    return finish(made, x_label, ERROR_LABEL)


def level_figure(levels: pd.DataFrame, x: str, x_label: str) -> Figure:
    """A row of panels for each group, and a column for each level."""
    groups, shown = levels.groupby("group", sort=False), sorted(levels["level"].unique())
    figure = Figure(figsize=(PAGE_WIDTH, 0.9 + 1.15 * len(groups)), layout="constrained")
    grid = figure.subplots(len(groups), len(shown), squeeze=False, sharex=True, sharey=True)
    for row, (name, own) in zip(grid, groups, strict=True):
        for axes, level in zip(row, shown, strict=True):
            draw_models(axes, own[own["level"] == level], x)
            if level not in own["level"].array:
                axes.text(0.5, 0.5, "no tracked tips", ha="center", color="#777777", transform=axes.transAxes)
        row[-1].set_ylabel(textwrap.fill(name, 18, max_lines=4, placeholder="…"))
        row[-1].yaxis.set_label_position("right")
    for axes, level in zip(grid[0], shown, strict=True):
        axes.set_title(_level_title(level))
    scale_errors(grid[0, 0], "y", levels)
    tick_at(grid[0, 0], levels[x])
    return finish(list(grid.flat), x_label, ERROR_LABEL)


def _draw_bars(axes: Axes, rows: pd.DataFrame, groups: list[str]) -> None:
    """The axis must have its scale."""
    places = pd.Series(range(len(groups)), groups)
    by_group = rows.groupby("group", sort=False)["model"]
    rank, count = by_group.transform(lambda own: pd.factorize(own)[0]), by_group.transform("nunique")
    placed = rows.assign(place=rows["group"].map(places) + 0.8 * ((rank + 0.5) / count - 0.5))
    for model, own in placed.groupby("model", sort=False):
        spread = 100 * own.groupby("place")["dynamic_error"].agg(["mean", "min", "max"])
        look = model_look(model)
        axes.barh(spread.index, spread["mean"], 0.7 / count.max(), color=look["color"], alpha=0.45)
        axes.hlines(spread.index, spread["min"], spread["max"], color=look["color"], linewidth=1)
        axes.plot(
            spread["mean"], spread.index, linestyle="none", gid=model, markersize=4, clip_on=False, **look
        )
        for place, mean, most in zip(spread.index, spread["mean"], spread["max"], strict=True):
            axes.annotate(f"{mean:.0f}", (most, place), (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(places, [textwrap.fill(name, 36, max_lines=2, placeholder="…") for name in groups])
    axes.set_yticks(np.arange(len(groups) - 1) + 0.5, minor=True)
    axes.grid(False, axis="y")
    axes.grid(True, "minor", "y")
    axes.tick_params("y", which="both", length=0)
    axes.set_ylim(len(groups) - 0.5, -0.5)


def bar_figure(rows: pd.DataFrame, by_level: bool = False) -> Figure:
    """A bar for each group and model, with its value, and a whisker over the range of its seeds."""
    groups = list(rows["group"].unique())
    parts = [(_level_title(n), own) for n, own in rows.groupby("level")] if by_level else [("", rows)]
    height = 1.1 + len(groups) * (0.05 + 0.14 * rows["model"].nunique())
    figure = Figure(figsize=(PAGE_WIDTH, height), layout="constrained")
    made = list(figure.subplots(1, len(parts), squeeze=False, sharex=True, sharey=True).flat)
    scale_errors(made[0], "x", rows)
    for axes, (title, own) in zip(made, parts, strict=True):
        _draw_bars(axes, own, groups)
        axes.set_title(title)
    return finish(made, ERROR_LABEL)


def cost_figure(rows: pd.DataFrame) -> Figure:
    """`rows` also need `update_seconds`. The least time counts, since other work only ever adds to it."""
    groups = rows.groupby("group", sort=False)
    made = panels([name for name, _ in groups], height=1.7, sharex=True, sharey=True)
    for axes, (_, group) in zip(made, groups, strict=True):
        for model, own in group.groupby("model", sort=False):
            cost, errors, look = (
                1e6 * own["update_seconds"].min(),
                100 * own["dynamic_error"],
                model_look(model),
            )
            axes.vlines(cost, errors.min(), errors.max(), color=look["color"], linewidth=1)
            axes.plot(cost, errors.mean(), linestyle="none", markersize=5, gid=model, **look)
    scale_errors(made[0], "y", rows)
    made[0].set_xlim(0.5e6 * rows["update_seconds"].min(), 2e6 * rows["update_seconds"].max())
    make_logarithmic(made[0], "x")
    return finish(made, "time to advance a frame, on one core (µs)", ERROR_LABEL)
