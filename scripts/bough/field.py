"""Scanned trees against what was measured on them in the field, with nothing set but file and species."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bough.experiments import run
from bough.measured import MeasuredTable
from bough.program import AnyPath, BoughError, BoughWarning, Settings, as_options, call

TABLE = "field.csv"
MEASURED = {"sway_frequency": "measured_sway", "critical_wind": "measured_critical_wind"}
# Of the beam model of Jackson et al. 2019 (doi:10.1016/j.agrformet.2018.11.014), over their larger set.
PUBLISHED_R2 = {"sway": 0.38, "critical_wind": 0.40}
BARE = {"tree.leaf_area": 0}
LEAN = {"fluid.coupling": "off", "record.poses": False, "record.rate": 10, "compare.models": []}

# The critical wind as Jackson et al. 2019 define it: the strain at 1.3 m in this wind, extended to the
# breaking strain by a square law.
BREEZE = 5.0  # m/s
STEADY_BREEZE = {
    "wind.speed": BREEZE,
    "wind.reference_height": 15,
    "wind.profile": "power",
    "wind.power_exponent": 0.05,
    "wind.turbulence_intensity": 0,
    "tree.drag_coefficient": 0.82,
    "wind.file": "",
    "wind.script": "steady",
    "pull.force": 0,
    "record.strain_heights": [1.3],
    "run.duration": 10,
}


def _facts(scan: Path, settings: Settings) -> dict[str, Any]:
    facts: dict[str, Any] = call("inspect", scan, *as_options(settings))["trees"][0]
    return facts


def in_steady_breeze(scan: Path, folder: Path, options: Sequence[str]) -> dict[str, float]:
    """The bare tree's sway and its critical wind, which is NaN if it is under 1.3 m tall."""
    words = [*options, *as_options(BARE | LEAN | STEADY_BREEZE)]
    with run(scan, folder / "steady.h5", force=True, options=words) as steady:
        (tree,), wood = steady.trees.values(), steady.config["tree"][0]
        strain = np.linalg.norm(tree.strain[:, 0].mean(axis=0)) if len(tree.strain_height) else 0
        bearable = wood["rupture_modulus"] / wood["youngs_modulus"]
        return {
            "bare_sway_frequency": tree.sway_frequency,
            "critical_wind": BREEZE * np.sqrt(bearable / strain) if strain > 0 else np.nan,
        }


def _predicted(scan: Path, species: str, folder: Path) -> dict[str, float]:
    tree = {"tree.species": species}
    in_leaf, bare = _facts(scan, tree), _facts(scan, tree | BARE)
    with run(scan, folder / "gusty.h5", tree | BARE | LEAN | {"wind.speed": BREEZE}, force=True) as gusty:
        furthest = np.linalg.norm(gusty.trees["tree0"].displacement(), axis=-1).max()
    return {
        "sway": in_leaf["sway_frequency"],
        "bare_sway": bare["sway_frequency"],
        "critical_wind": in_steady_breeze(scan, folder, as_options(tree))["critical_wind"],
        "tip_over_height": furthest / bare["height"],
        "wood_kept": bare.get("corrected_wood_volume", bare["wood_volume"]) / bare["wood_volume"],
    }


def listed_trees(folder: AnyPath) -> pd.DataFrame:
    """The folder's field.csv, with the measured columns under the names of `field_trees`."""
    table, rows = Path(folder) / TABLE, []
    for file, tree in MeasuredTable(table).listed():
        if not (Path(folder) / file).is_file():
            raise BoughError(f"{table}: there is no scan {file}")
        if "tree.species" not in tree.settings:
            raise BoughError(f"{table}: line {tree.line}: {file} needs a species")
        values = {column: tree.values.get(name, np.nan) for name, column in MEASURED.items()}
        rows.append({"file": file, "species": str(tree.settings["tree.species"]), **values})
    return pd.DataFrame(rows)


def field_trees(folder: AnyPath) -> pd.DataFrame:
    """A row for each tree in the folder's field.csv: file, species, sway_in_leaf_hz and critical_wind."""
    listed = listed_trees(folder)
    with tempfile.TemporaryDirectory() as runs, warnings.catch_warnings():
        warnings.simplefilter("ignore", BoughWarning)  # every scan is repaired
        rows = [
            _predicted(Path(folder) / file, species, Path(runs))
            for file, species in zip(listed["file"], listed["species"], strict=True)
        ]
    return listed.join(pd.DataFrame(rows))


def agreement(trees: pd.DataFrame, quantity: str) -> dict[str, float]:
    """Of a column that has a measured_ twin, over the trees that have both. All but `rmse` are relative."""
    pairs = trees[[quantity, f"measured_{quantity}"]].dropna()
    errors = pairs[quantity] / pairs[f"measured_{quantity}"] - 1
    return {
        "trees": len(pairs),
        "bias": float(errors.mean()),
        "bias_error": float(errors.sem()),
        "rmse": float(((pairs[quantity] - pairs[f"measured_{quantity}"]) ** 2).mean() ** 0.5),
        "median_error": float(errors.abs().median()),
        "r2": float(pairs.corr().iloc[0, 1] ** 2),
    }
