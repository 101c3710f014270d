"""A survey's files: its table of trees, and their predicted values against the measured."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bough.measured import COMPARED
from bough.report.contents import Finding, Plate
from bough.report.page import document, fault_list
from bough.report.style import finish, nth_look, panels
from bough.report.tables import Table, with_spread
from bough.report.writing import files_of

TREES = "trees.csv"
SHOWN = {
    "height": "height (m)",
    "dbh": "dbh (m)",
    "mass": "mass (kg)",
    "sway_frequency": "sway (Hz)",
    "sway_damping_ratio": "damping",
    "breaking_speed": "breaks (m/s)",
    "uprooting_speed": "uprooted (m/s)",
    "critical_wind": "critical wind (m/s)",
}


def _heading(quantity: str) -> str:
    own = COMPARED[quantity]
    return own.label + f" ({own.unit})" * bool(own.unit)


def _figure_or_dash(value: float, form: str) -> str:
    return "-" if np.isnan(value) else form.format(value)


def agreement_figure(trees: pd.DataFrame, agreements: pd.DataFrame) -> Figure:
    columns, height = (2, 2.9) if len(agreements) in (2, 4) else (3, 2.4)
    made = panels([_heading(name) for name in agreements["quantity"]], columns, height)
    species = trees["species"].replace("", "no species")
    for axes, row in zip(made, agreements.itertuples(), strict=True):
        pairs = trees[[f"measured_{row.quantity}", row.quantity]].dropna()
        for index, name in enumerate(sorted(species.unique())):
            look: dict[str, Any] = nth_look(index) | {"linestyle": "none", "markersize": 4.5}
            if not (own := pairs[species[pairs.index] == name]).empty:
                axes.plot(*own.to_numpy().T, gid=name if species.nunique() > 1 else None, **look)
        low, high = pairs.to_numpy().min(), pairs.to_numpy().max()
        margin = 0.1 * (high - low) + 0.01 * high
        limits = (low - margin, high + margin)
        axes.plot(limits, limits, color="#777777", linewidth=0.7, zorder=1)
        figures = f"n = {row.trees}, R² {_figure_or_dash(row.r2, '{:.2f}')}, bias {100 * row.bias:+.1f} %"
        axes.set(xlim=limits, ylim=limits, title=f"{axes.get_title()}\n{figures}", box_aspect=1)
        axes.set(xlabel="measured", ylabel="predicted")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return finish(made)


def agreement_table(agreements: pd.DataFrame) -> Table:
    cells = pd.DataFrame(
        {
            "quantity": _heading(row.quantity),
            "trees": str(row.trees),
            "R²": _figure_or_dash(row.r2, "{:.2f}"),
            "bias (%)": with_spread(100 * row.bias, 100 * row.bias_error, 1),
            "median error (%)": f"{100 * row.median_error:.1f}",
            "rms error": with_spread(row.rmse, np.nan),
        }
        for row in agreements.itertuples()
    )
    caption = (
        "R² is the squared correlation, which no bias lowers. The bias is the mean of predicted over "
        "measured, less one, ± its standard error."
    )
    return Table("agreement", caption, cells, 1, agreements)


def tree_table(trees: pd.DataFrame) -> Table:
    cells = trees[["tree", "species"]].copy()
    for column, heading in SHOWN.items():
        cells[heading] = [with_spread(value, np.nan) for value in trees[column]]
    cells["repairs"] = [re.sub(r" \(\d+\)", "", text) for text in trees["repairs"]]
    caption = (
        "Each tree stands alone in the open. It breaks or is uprooted in a gusty storm of that mean. The "
        "critical wind is a steady one, which breaks the bare stem at 1.3 m. The CSV has more columns."
    )
    return Table("trees", caption, cells, 2, trees)


def survey_files(
    title: str, trees: pd.DataFrame, agreements: pd.DataFrame, notes: Sequence[str]
) -> tuple[dict[str, bytes], dict[str, Any]]:
    failed = trees[trees["status"] != "done"]
    opening = (
        f'<h1>{escape(title)}</h1><p class="note">A survey of {len(trees)} tree{"s" * (len(trees) != 1)}, '
        f"made by Bough, a wind tunnel for trees. {escape(' '.join(notes))}</p>"
        + fault_list([(f"Not done: {row.tree}", row.cause) for row in failed.itertuples()])
    )

    def plates() -> Finding:
        if not agreements.empty:
            caption = "Each mark is a tree. On the grey line, the two agree."
            yield Plate(
                "agreement", "Predicted against measured", caption, agreement_figure(trees, agreements)
            )

    tables = [*([] if agreements.empty else [agreement_table(agreements)]), tree_table(trees)]
    files, facts = files_of(plates(), tables, lambda drawn, _: document(title, opening, drawn, tables, []))
    return files | {TREES: files["tables/trees.csv"]}, facts
