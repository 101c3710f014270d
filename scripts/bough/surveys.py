"""`bough survey`: one table of many scans, beside what was measured on them."""

import json
import os
import sys
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bough.compiled import checked_index, encoded_path
from bough.field import agreement, in_steady_breeze
from bough.measured import COMPARED, MeasuredTable, MeasuredTree
from bough.program import AnyPath, BoughError, BoughWarning, Settings, as_options, call, write_files
from bough.scans import USUAL_TABLES, Scan, find_files, find_scans, shared_folder, table_beside

# With their units.
NUMBERS = {
    "height": "m",
    "dbh": "m",
    "crown_radius": "m",
    "wood_volume": "m3",
    "mass": "kg",
    "leaf_area": "m2",
    "youngs_modulus": "Pa",
    "sway_frequency": "Hz",
    "bare_sway_frequency": "Hz",
    "sway_damping_ratio": "",
    "buckling_factor": "",
    "breaking_speed": "m/s",
    "breaking_speed_error": "m/s",
    "breaking_height": "m",
    "uprooting_speed": "m/s",
    "uprooting_speed_error": "m/s",
    "critical_wind": "m/s",
    "cylinders": "",
    "scanned_volume": "m3",
}
NAMES = ["tree", "file", "index", "species"]
REMARKS = ["repairs", "warnings", "status", "cause"]
AGREEMENT = ["quantity", "trees", "r2", "bias", "bias_error", "median_error", "rmse"]
UNMEASURED = MeasuredTree(0, {}, {})


def _without_home(text: str) -> str:
    return text if Path.home() == Path("/") else text.replace(f"{Path.home()}/", "~/")


def _row_of(scan: Scan, measured: MeasuredTree, options: Sequence[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"tree": scan.name, "file": scan.file, "index": scan.index}
    row |= {f"measured_{name}": value for name, value in measured.values.items()}
    words = [
        *options,
        *as_options(measured.settings | ({} if scan.index is None else {"tree.index": scan.index})),
    ]
    try:
        if scan.fault:
            raise BoughError(scan.fault)
        facts = call("survey-file", scan.path, "--set=fluid.coupling=off", *words)
    except BoughError as error:
        return row | {"status": "failed", "cause": _without_home(str(error))}
    remarks = [
        text.removeprefix(f'tree "{facts["name"]}": ') for text in [*facts["warnings"], facts["note"]] if text
    ]
    try:
        with tempfile.TemporaryDirectory() as folder:
            facts |= in_steady_breeze(scan.path, Path(folder), words)
    except BoughError as error:
        remarks.append(f"no critical_wind: {error}")
    return (
        row
        | {name: facts.get(name) for name in NUMBERS}
        | {
            "species": Path(facts["species"]).name,
            "repairs": "; ".join(f"{repair['kind']} ({repair['count']})" for repair in facts["repairs"]),
            "warnings": _without_home("; ".join(remarks)),
            "status": "done",
        }
    )


def _table_of(rows: list[dict[str, Any]]) -> pd.DataFrame:
    given = [name for name in COMPARED if any(f"measured_{name}" in row for row in rows)]
    units = NUMBERS | {f"measured_{name}": NUMBERS[name] for name in given}
    table = pd.DataFrame(rows, columns=[*NAMES, *units, *REMARKS]).astype(
        dict.fromkeys([*units, "index"], float)
    )
    for column in ["species", *REMARKS]:
        table[column] = [row.get(column, "") for row in rows]
    table.attrs["units"] = {column: unit for column, unit in units.items() if unit}
    return table


def agreements(trees: pd.DataFrame) -> pd.DataFrame:
    """Of a survey's table: a row for each quantity that was both predicted and measured."""
    rows = []
    for name in COMPARED:
        if f"measured_{name}" in trees and not trees[[name, f"measured_{name}"]].dropna().empty:
            row = agreement(trees, name)
            # Two trees always lie on a line.
            rows.append({"quantity": name, **row, "r2": row["r2"] if row["trees"] > 2 else np.nan})
    return pd.DataFrame(rows, columns=AGREEMENT)


def _predict(
    scans: Sequence[Scan],
    measured: dict[int, MeasuredTree],
    options: Sequence[str],
    pool: ThreadPoolExecutor,
    shows: bool,
) -> pd.DataFrame:
    rows = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BoughWarning)  # each tree's are in its row
        for row in pool.map(
            lambda n: _row_of(scans[n], measured.get(n, UNMEASURED), options), range(len(scans))
        ):
            rows.append(row)
            if shows:
                print(
                    f"\r{len(rows)} of {len(scans)} trees",
                    end="\r\033[K" * (len(rows) == len(scans)),
                    file=sys.stderr,
                )
    return _table_of(rows)


def _warn_of(trees: pd.DataFrame, table: Path | None) -> None:
    said = [f"{row.tree} failed: {row.cause}" for row in trees.itertuples() if row.cause]
    said += [
        f"{table}: the predicted {row.quantity} is {1 + row.bias:.3g} times the measured. Check its unit"
        for row in agreements(trees).itertuples()
        if not 1 / 3 < 1 + row.bias < 3
    ]
    for text in said:
        warnings.warn(text, BoughWarning, stacklevel=3)


def _write(
    trees: pd.DataFrame, title: str, notes: list[str], guarded: Path, output: AnyPath, force: bool
) -> None:
    from bough.report.survey import survey_files  # matplotlib is slow to load

    files, facts = survey_files(title, trees, agreements(trees), notes)
    write_files("report", guarded, output, files | {"report.json": json.dumps(facts).encode()}, force)


def survey(
    scans: AnyPath | Sequence[AnyPath],
    output: AnyPath | None = None,
    settings: Settings | None = None,
    *,
    measured: AnyPath | None = None,
    jobs: int | None = None,
    force: bool = False,
    options: Sequence[str] = (),
    quiet: bool = False,
) -> pd.DataFrame:
    """`bough survey`: a row for each tree, as in trees.csv. `options` are more --set words.

    A scan that fails only warns. With no `output`, no folder is kept.
    """
    sources = (
        [scans] if isinstance(scans, str | os.PathLike) or not isinstance(scans, Iterable) else list(scans)
    )
    for given in [*sources, *(own for own in (measured, output) if own is not None)]:
        encoded_path(given)
    if jobs is not None:
        checked_index("jobs", jobs, 1, 4096)
    files = find_files(sources)
    if not files:
        raise BoughError("a survey needs a folder, a pattern or some tree files")
    path = table_beside(list(files)) if measured is None else Path(measured)
    table = MeasuredTable(path) if path else None
    guarded = path or next(iter(files))
    files = {
        file: is_by_chance
        for file, is_by_chance in files.items()
        if file.name.lower() not in USUAL_TABLES and not (path and file.resolve() == path.resolve())
    }
    if not files:
        raise BoughError(f"{guarded}: it is the table of measurements, and there is no scan beside it")
    if output is not None:
        write_files("report", guarded, output, {}, force)
        if Path(output, "trees.csv").exists() and not Path(output, "report.json").exists():
            raise BoughError(f"{Path(output, 'trees.csv')}: no survey wrote it. Name another folder")

    words, cores = [*as_options(settings), *options], len(os.sched_getaffinity(0))
    pool = ThreadPoolExecutor(jobs or cores)
    try:
        found = find_scans(files, words, pool)
        rows = table.matched([(scan.name, scan.file) for scan in found]) if table else {}
        threads = f"--threads={max(1, cores // min(jobs or cores, len(found)))}"
        trees = _predict(found, rows, [*words, threads], pool, not quiet and sys.stderr.isatty())
    finally:
        pool.shutdown(cancel_futures=True)
    notes = [f"Settings: {_without_home(', '.join(word.removeprefix('--set=') for word in words))}."] * bool(
        words
    )
    if table:
        notes.append(f"{table.path.name} has a row for {len(rows)} of the trees.")
        notes += [f"These columns of it are not used: {', '.join(table.unused)}."] * bool(table.unused)
    trees.attrs["notes"] = notes
    _warn_of(trees, path)
    if output is not None:
        _write(trees, shared_folder([scan.path for scan in found]).name, notes, guarded, output, force)
    return trees
