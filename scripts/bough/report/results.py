"""A recording or a sweep, in the one form that a report is made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from bough.program import call
from bough.recording import Recording, RecordingError
from bough.report.tables import shown
from bough.sweeps import DRAW, SEED, Sweep

STORM = ["storm_duration", "storm_turbulence_intensity", "breaking_note"]
UNITS = {"wind.speed": "m/s", "fluid.cell_size": "m", "run.dt": "s", "tree.max_segment_length": "m"}


@dataclass(frozen=True)
class Results:
    """The tables are a sweep's, of its finished cases. A recording is one case with no axes."""

    title: str
    axes: dict[str, list[Any]]
    summary: pd.DataFrame  # with each model's costs too
    levels: pd.DataFrame
    faults: dict[str, str]  # the cause, by case
    warnings: list[str]
    recording: Callable[[str], Recording]
    drawing: Sweep | None = None  # if it draws keys

    @property
    def trees(self) -> pd.DataFrame:
        """One row for each case and tree."""
        return self.summary[self.summary["tree"] != ""].drop_duplicates(["case", "tree"])

    def varying(self, *but: str) -> list[str]:
        """The keys with several values, apart from the seed, the draw and some others."""
        return [key for key, values in self.axes.items() if len(values) > 1 and key not in (SEED, DRAW, *but)]

    def is_numeric(self, key: str) -> bool:
        return key in self.varying() and str not in map(type, self.axes[key])

    def grouped(self, rows: pd.DataFrame, *but: str) -> pd.DataFrame:
        """With a `group` that names all that tells rows apart, but for their seeds and some keys."""
        has_several_trees = self.trees["case"].duplicated().any() and "tree" in rows
        keys = [*self.varying(*but), *["tree"] * int(has_several_trees)]
        return rows.assign(group=[self.describe(keys, values) for values in rows[keys].to_numpy(object)])

    @cached_property
    def _shared_folders(self) -> dict[str, str]:
        """Of each swept file's key: the folder that all its files are in, or else nothing."""
        files = {key: values for key, values in self.axes.items() if key.endswith(".file")}
        folders = {key: {file[: file.rfind("/") + 1] for file in own if file} for key, own in files.items()}
        return {key: own.pop() if len(own) == 1 else "" for key, own in folders.items()}

    def describe(self, keys: Sequence[str], values: Sequence[object]) -> str:
        def words(key: str, value: object) -> str:
            text = shown(value).removeprefix(self._shared_folders.get(key, ""))
            text += f" {UNITS[key]}" if key in UNITS else ""
            is_plain = key in ("variant", "tree", "tree.species", "tree.name", "wind.speed")
            return text if text and (is_plain or key in self._shared_folders) else f"{key} = {text or 'none'}"

        return ", ".join(map(words, keys, values))


def _storms(sweep: Sweep) -> pd.DataFrame:
    """Of each finished case's trees, since summary.csv leaves them out."""
    rows = [
        tree | {"case": case, "tree": tree["name"]}
        for case in set(sweep.cases()) - sweep.failed.keys()
        if (sweep.path / case / "result.json").exists()
        for tree in sweep.result(case)["inspect"]["trees"]
    ]
    return pd.DataFrame(rows, columns=["case", "tree", *STORM])


def _of_sweep(path: Path) -> Results:
    sweep = Sweep(path)
    done = sweep.summary[sweep.summary["status"] == "done"]
    if done.empty:
        raise RecordingError(f"{path}: none of its cases is done. summary.csv says why")
    keys = ["case", "tree", "model"]
    costs = sweep.costs[[*keys, "state_bytes", "update_seconds", "pose_seconds"]]
    summary = done.merge(costs, on=keys, how="left").merge(_storms(sweep), how="left")
    drawing = sweep if sweep.drawn else None
    return Results(
        path.resolve().name, sweep.axes, summary, sweep.levels, sweep.failed, [], sweep.recording, drawing
    )


def _of_recording(path: Path) -> Results:
    with Recording(path) as recording:
        scores = recording.scores(by_level=None)
        loads = recording.loads() if recording.trees or recording.stands else pd.DataFrame({"tree": [""]})
    warnings = call("inspect", path)["warnings"]
    whole = loads.merge(scores[scores["level"].isna()], on="tree", how="left", suffixes=("", " scored"))
    levels = scores[scores["level"].notna()].astype({"level": int})
    whole, levels = whole.assign(case=""), levels.assign(case="")
    return Results(path.name, {}, whole, levels, {}, warnings, lambda _: Recording(path))


def read_results(path: Path) -> Results:
    return _of_sweep(path) if path.is_dir() else _of_recording(path)
