"""The paper's figures, from its summaries."""

from collections.abc import Iterator
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bough.field import PUBLISHED_R2, agreement
from bough.paper.contrasts import MOVING
from bough.paper.runtime import runtime_figure
from bough.paper.studies import SHOWN_TREE
from bough.paper.summaries import Summaries, where
from bough.paper.tables import FIELD_MEASURES
from bough.recording import REFERENCE_MODEL
from bough.report import errors, loads, motion, shelter, wake
from bough.report.style import PAGE_WIDTH, finish, model_label, model_look, named_lines, nth_look, panels


def _own_legend(axes: Axes, place: Literal["best", "upper left"]) -> None:
    lines = named_lines([axes])
    axes.legend(lines.values(), lines.keys(), loc=place, fontsize=7, handlelength=1.4, labelspacing=0.25)


def _motion(data: Summaries) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 2.1), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[5, 3])
    trace, spectra, shown = data["speeds"]["trace"], data["speeds"]["spectra"], ["cross_product", "modal"]
    for model in [REFERENCE_MODEL, *shown]:
        left.plot(
            trace["time"],
            1000 * trace[model],
            color=model_look(model)["color"],
            linewidth=0.8,
            gid=model_label(model),
        )
    left.set(xlabel="time (s)", ylabel="the top, downwind (mm)", xmargin=0)
    sway_frequency = where(data["speeds"]["trees"], tree=SHOWN_TREE)["sway_frequency"].item()
    motion.draw_spectra(
        right, spectra[spectra["model"].isin([*shown, "spring", REFERENCE_MODEL])], sway_frequency
    )
    right.set(xlabel="frequency (Hz)", ylabel=motion.SPECTRUM_LABEL)
    return finish([left, right])


def _drag(data: Summaries) -> Figure:
    figure = Figure(figsize=(0.48 * PAGE_WIDTH, 1.9), layout="constrained")
    axes = figure.subplots()
    loads.draw_drag(axes, data["speeds"]["loads"].rename(columns={"speed": loads.SPEED, "tree": "group"}))
    axes.set(xlabel=loads.SPEED_LABEL, ylabel="mean drag (N)")
    _own_legend(axes, "upper left")
    return figure


def field_figure(data: Summaries) -> Figure:
    trees = data["field"]["trees"]
    made = panels([""] * len(FIELD_MEASURES), height=2.3)
    for axes, (quantity, (label, unit)) in zip(made, FIELD_MEASURES.items(), strict=True):
        columns = [f"measured_{quantity}", quantity]
        for index, (species, own) in enumerate(trees.groupby("species")):
            look: dict[str, Any] = nth_look(index) | {"linestyle": "none", "markersize": 5}
            axes.plot(*own[columns].to_numpy().T, gid=species, **look)
        pairs = trees[columns].dropna().to_numpy()
        limits = (0.85 * pairs.min(), 1.1 * pairs.max()) if pairs.size else (0, 1)
        axes.plot(limits, limits, color="#777777", linewidth=0.7, zorder=1)
        r2 = agreement(trees, quantity)["r2"]
        title = f"{label}: R² {r2:.2f} (published model, {PUBLISHED_R2[quantity]:.2f})"
        axes.set(xlim=limits, ylim=limits, title=title)
        axes.set(xlabel=f"measured ({unit})", ylabel=f"predicted ({unit})")
    return finish(made)


def _wake(data: Summaries) -> Figure:
    figure = Figure(figsize=(0.48 * PAGE_WIDTH, 2.1), layout="constrained")
    axes = figure.subplots()
    wake.draw_wake(axes, data["defaults"]["wake"])
    axes.set(xlabel=wake.SPEED_LABEL, ylabel=wake.HEIGHT, ylim=(0, None))
    _own_legend(axes, "upper left")
    return figure


def _shelter(data: Summaries) -> Figure:
    depths = data["shelter"]["depths"]
    titles = {"ambient": "(b) told the open wind", "local": "(c) told the local wind"}
    wind, *told = panels(["(a) the wind", *titles.values()], height=1.7, sharex=True)
    shelter.draw_load(wind, depths, "top_wind_speed")
    wind.set(ylabel="at a tree's top (m/s)", xlim=(0, None))
    for axes, variant in zip(told, titles, strict=True):
        errors.draw_models(axes, where(depths, variant=variant), "depth")
        axes.set(ylabel=errors.ERROR_LABEL, ylim=(0, 105 * depths["dynamic_error"].max()))
    return finish([wind, *told], shelter.DEPTH_LABEL)


def figures(data: Summaries) -> Iterator[tuple[str, Figure]]:
    speeds = data["speeds"]
    scores = speeds["scores"][speeds["scores"]["model"].isin(MOVING)].rename(columns={"tree": "group"})
    levels = speeds["levels"].rename(columns={"tree": "group"})
    yield "motion", _motion(data)
    yield "error", errors.error_figure(scores, "speed", loads.SPEED_LABEL)
    yield "levels", errors.level_figure(levels, "speed", loads.SPEED_LABEL)
    yield "cost", runtime_figure(data)
    yield "drag", _drag(data)
    yield "shelter", _shelter(data)
    yield "wake", _wake(data)
    if "field" in data:
        yield "field", field_figure(data)
