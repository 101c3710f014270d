"""Figures and tables of a sweep that draws keys. Rows have a `group`, and the `heading` of their result."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bough.program import BoughError
from bough.report.results import Results
from bough.report.style import PALETTE, finish, panels
from bough.report.tables import Measure, Table, shown, significant
from bough.sweeps import DRAW, Sweep
from bough.uncertainty import INDEX_COLUMNS, INTERVAL_COLUMNS, varies

MOST_UNEXPLAINED = 0.5  # beyond which a bar would show only chance


@dataclass(frozen=True)
class Doubts:
    draws: pd.DataFrame
    intervals: pd.DataFrame
    indices: pd.DataFrame
    why_no_indices: str


def doubts_of(results: Results, sweep: Sweep, measures: Sequence[Measure]) -> Doubts:
    why = ""
    try:
        indices = sweep.indices()
        why = "No result varies, or too few of its cases are done." * indices.empty
    except BoughError as error:
        indices, why = sweep.draws().iloc[:0], str(error).removeprefix(f"{sweep.path}: ")
        why = f"{why[0].upper()}{why[1:]}."
    return Doubts(
        results.grouped(_headed(sweep.draws(), measures, ["value"])),
        results.grouped(_headed(sweep.intervals(), measures, INTERVAL_COLUMNS)),
        results.grouped(_headed(indices, measures)),
        why,
    )


def _headed(rows: pd.DataFrame, measures: Sequence[Measure], scaled: Sequence[str] = ()) -> pd.DataFrame:
    """With each result's `heading`, and some columns in its units."""
    own = rows["result"].map({measure.column: measure for measure in measures})
    is_score = rows["result"] == "dynamic_error"
    headings = [
        f"{model} error (%)" if score else measure.heading
        for measure, model, score in zip(own, rows["model"], is_score, strict=True)
    ]
    scales = np.array([measure.scale for measure in own])
    return rows.assign(heading=headings, **{column: rows[column] * scales for column in scaled})


def _panels_for(rows: pd.DataFrame, height: float, **sharing: bool) -> list[tuple[Axes, pd.DataFrame]]:
    results = rows.groupby("heading", sort=False)
    made = panels([name for name, _ in results], height=height, **sharing)
    if len(made) == 1:
        made[0].figure.figure.set_figheight(height + 0.55)
    return [(axes, own) for axes, (_, own) in zip(made, results, strict=True)]


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    labels = [textwrap.fill(name, 28, max_lines=2, placeholder="…") for name in names]
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")


def interval_figure(intervals: pd.DataFrame, draws: pd.DataFrame) -> Figure:
    groups = list(intervals["group"].unique())
    made = _panels_for(intervals, 0.65 + 0.3 * len(groups), sharey=True)
    for axes, own in made:
        for row in own.itertuples():
            place = groups.index(row.group)
            values = draws.loc[(draws["group"] == row.group) & (draws["heading"] == row.heading), "value"]
            # By the golden ratio, so that no two hide each other.
            spread = 0.5 * (np.arange(len(values)) * 0.618034 % 1 - 0.5)
            axes.plot(values, place + spread, ".", color=PALETTE[5], markersize=3, gid="a draw")
            axes.plot([row.low, row.high], [place] * 2, "|-", color="black", markersize=6, gid="middle 95 %")
            axes.plot(row.median, place, "o", color=PALETTE[1], markersize=5, gid="median")
        if not varies(ends := own[["low", "high"]].to_numpy()) and (size := abs(ends[0, 0])):
            axes.set_xlim(ends[0, 0] - 0.1 * size, ends[0, 0] + 0.1 * size)
        _name_rows(axes, groups)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.spines["left"].set_visible(False)
    return finish([axes for axes, _ in made])


def index_figure(indices: pd.DataFrame) -> Figure:
    """Of one group. The keys that matter most overall come first."""
    keys = list(indices.groupby("key")["total"].mean().sort_values(ascending=False).index)
    made = _panels_for(indices, 0.45 + 0.2 * len(keys), sharex=True, sharey=True)
    for axes, own in made:
        axes.set_xlim(0, 100)
        _name_rows(axes, keys)
        if own["unexplained"].max() > MOST_UNEXPLAINED:
            axes.text(
                0.5, 0.5, "the draws cannot tell", ha="center", color="#777777", transform=axes.transAxes
            )
            continue
        places = own["key"].map(keys.index)
        axes.barh(places, 100 * own["total"], 0.7, color=PALETTE[3])
        axes.barh(places, 100 * own["first_order"], 0.7, color=PALETTE[5])
        axes.hlines(places, 100 * own["total_low"], 100 * own["total_high"], "black", linewidth=1)
        axes.plot([], [], color=PALETTE[5], gid="by itself")
        axes.plot([], [], color=PALETTE[3], gid="with other keys")
        axes.plot([], [], color="black", gid="bounds of the two together")
    return finish([axes for axes, _ in made], "share of the variance (%)")


def trend_figure(indices: pd.DataFrame, draws: pd.DataFrame, values: pd.DataFrame) -> Figure:
    """Of one group: each result against its chief key. `values` has the keys by their draw."""
    made = _panels_for(indices, 1.7)
    for axes, own in made:
        chief = own.iloc[0]
        points = draws[draws["heading"] == chief["heading"]]
        keys = values.loc[points[DRAW], chief["key"]]
        power = 3 * int(np.log10(keys.abs().max()) // 3) if keys.abs().max() >= 1e5 else 0
        axes.plot(keys / 10**power, points["value"], ".", color=PALETTE[0])
        axes.set_xlabel(chief["key"] + f" / 1e{power}" * (power > 0))
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return finish([axes for axes, _ in made])


def _labelled(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({**{label: rows[label].map(shown) for label in labels}, "result": rows["heading"]})


def interval_table(intervals: pd.DataFrame, indices: pd.DataFrame, labels: Sequence[str]) -> Table:
    def written(row: pd.Series, *columns: str) -> str:
        size = abs(row["median"]) or abs(row["high"])
        decimals = len(significant(size).partition(".")[2])
        if row["sd"] > 1e-6 * size:
            decimals = max(decimals, -int(np.floor(np.log10(row["sd"]))))
        return " ± ".join(f"{row[column]:.{decimals}f}" for column in columns)

    cells = _labelled(intervals, labels)
    for heading, columns in {
        "median": ["median"],
        "2.5 %": ["low", "low_error"],
        "97.5 %": ["high", "high_error"],
        "mean": ["mean"],
        "sd": ["sd"],
    }.items():
        cells[heading] = [written(row, *columns) for _, row in intervals.iterrows()]
    chief = {name: _chief_keys(own) for name, own in indices.groupby(["group", "heading"])}
    cells["matters most"] = [
        chief.get(name, "") for name in zip(intervals["group"], intervals["heading"], strict=True)
    ]
    caption = "Over the draws. A ± is the standard error of an interval's end, which more draws lessen."
    if intervals["missing"].any():
        cells["cases left out"] = intervals["missing"].map(str)
        caption += " Cases that failed or have no such result are left out, which biases the interval."
    numbers = _labelled(intervals, labels).join(intervals[[*INTERVAL_COLUMNS, "cases", "missing"]])
    return Table("intervals", caption, cells, len(labels) + 1, numbers.join(cells["matters most"]))


def _chief_keys(indices: pd.DataFrame) -> str:
    """The first, and a second if the bounds cannot tell them apart."""
    least = indices["total_low"].iloc[0]
    keys = indices.loc[indices["total_high"] >= least, "key"]
    return " or ".join(keys) if least > 0 and len(keys) <= 2 else "cannot tell"


def index_table(indices: pd.DataFrame, labels: Sequence[str]) -> Table:
    cells = _labelled(indices, labels).assign(key=indices["key"])
    numbers = cells.join(indices[INDEX_COLUMNS[1:]])
    for name, heading in [("total", "total (%)"), ("first_order", "by itself (%)")]:
        figures = 100 * indices[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        cells[heading] = ["{:.0f} ({:.0f} to {:.0f})".format(*row) for row in figures]
    cells["unexplained (%)"] = [f"{100 * share:.2f}" for share in indices["unexplained"]]
    caption = (
        "Sobol's indices: each key's share of a result's variance. They are those of a polynomial through "
        "the draws, and their bounds follow from the variance that it leaves unexplained. The CSV has ratios."
    )
    return Table("indices", caption, cells, len(labels) + 2, numbers)
