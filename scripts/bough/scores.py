"""The JSON of `bough compare` as tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from bough.units import Floats, column_units

# Those that a table has even if it has no rows.
FIRST_COLUMNS = ("tree", "model", "level", "fitted", "error", "dynamic_error")


def _rows_of(tree: dict[str, Any]) -> Iterator[dict[str, Any]]:
    models = dict(tree["models"]) or {"rigid_body": {"levels": []}}
    models |= {
        f"{name}/own_noise": model["own_noise"] for name, model in models.items() if "own_noise" in model
    }
    for name, model in models.items():
        labels = {"tree": tree["name"], "model": name, "fitted": model.get("fitted")}
        scores = {key: value for key, value in model.items() if not isinstance(value, dict | list)}
        yield labels | scores | {key: tree[key] for key in ("tips", "rms_displacement", "rms_sway")}
        yield from (labels | level for level in model["levels"] if level["tips"] > 0)


def score_table(comparison: dict[str, Any], by_level: bool | None) -> pd.DataFrame:
    table = pd.DataFrame([row for tree in comparison["trees"] for row in _rows_of(tree)])
    table = table.reindex(columns=list(dict.fromkeys([*FIRST_COLUMNS, *table.columns])))
    numbers = table.columns.difference(["tree", "model", "fitted"])
    table = table.astype({"tree": object, "model": object} | dict.fromkeys(numbers, float))
    if by_level:
        table = table[table["level"].notna()].astype({"level": int})
    elif by_level is not None:
        table = table[table["level"].isna()].drop(columns="level")
    table.attrs["units"] = column_units(table.columns)
    return table.reset_index(drop=True)


def copy_table(comparison: dict[str, Any], to_wind_axes: Floats) -> pd.DataFrame:
    """Of the stands. `downwind` is a copy's distance behind the one that meets the wind first."""
    parts = [
        pd.DataFrame({"tree": stand["name"], "copy": range(stand["copies"]), "model": name}).join(
            pd.DataFrame(stand["each"] | model.get("each", {}), dtype=float)
        )
        for stand in comparison["trees"]
        if "copies" in stand
        for name, model in (stand["models"] or {"rigid_body": {}}).items()
    ]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    first = ["tree", "copy", "model", "x", "y", "z", "downwind", "error", "dynamic_error"]
    table = table.reindex(columns=list(dict.fromkeys([*first, *table.columns])))
    along = table[["x", "y", "z"]] @ to_wind_axes[:, 0]
    table["downwind"] = along - along.min()
    table.attrs["units"] = dict.fromkeys(("x", "y", "z", "downwind"), "m") | column_units(table.columns)
    return table
