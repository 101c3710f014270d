"""A sweep's folder as pandas tables. docs/sweeps.md explains the columns."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from bough.program import AnyPath
from bough.recording import Recording, RecordingError
from bough.units import column_units

FORMAT_VERSION = 1
TEXT_COLUMNS = ("case", "tree", "model", "status", "cause", "backend")


class Sweep:
    """Each table has its columns' units in `attrs["units"]`."""

    def __init__(self, path: AnyPath) -> None:
        self.path = Path(path)
        try:
            plan = json.loads((self.path / "sweep.json").read_bytes())
            version = plan["sweep_format_version"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise RecordingError(f"{self.path}: it is not a folder that `bough sweep` made") from error
        if version > FORMAT_VERSION:
            raise RecordingError(f"{self.path}: format {version} needs a later Bough")
        self.axes: dict[str, list[Any]] = plan["axes"]
        """The values of each swept key."""
        self._cases: dict[str, dict[str, Any]] = {case["name"]: case["values"] for case in plan["cases"]}

    def __repr__(self) -> str:
        return f"<Sweep {str(self.path)!r}: {len(self._cases)} cases of {', '.join(self.axes)}>"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each case, tree and model; and one for each case that is not done."""
        return self._read("summary.csv")

    @cached_property
    def levels(self) -> pd.DataFrame:
        """The scores again, with a row for each level of branch."""
        return self._read("levels.csv")

    @cached_property
    def costs(self) -> pd.DataFrame:
        """Times and sizes, which unlike the rest depend on the machine."""
        return self._read("costs.csv")

    @property
    def failed(self) -> dict[str, str]:
        """The cause for each case that is not done."""
        rows = self.summary[self.summary["status"] != "done"]
        return dict(zip(rows["case"], rows["cause"], strict=True))

    def cases(self, where: dict[str, Any] | None = None) -> list[str]:
        """The names of all, or of those with some values, as in {"wind.speed": 8}."""
        for key in where or {}:
            if key not in self.axes:
                raise RecordingError(f"{self.path}: {key!r} is not swept, only {', '.join(self.axes)}")
        return [name for name, values in self._cases.items() if (where or {}).items() <= values.items()]

    def recording(self, case: str | dict[str, Any]) -> Recording:
        """Of a case by its name, or of the first with some values."""
        return Recording(self._folder_of(case) / "run.h5")

    def result(self, case: str | dict[str, Any]) -> Any:
        """All that is known of a case: the JSON of `run`, `inspect` and `compare`, and its `trees`."""
        return json.loads((self._folder_of(case) / "result.json").read_bytes())

    def _folder_of(self, case: str | dict[str, Any]) -> Path:
        names = [case] if isinstance(case, str) else self.cases(case)
        if not names or names[0] not in self._cases:
            raise RecordingError(f"{self.path}: it has no case {case!r}")
        return self.path / names[0]

    def _read(self, name: str) -> pd.DataFrame:
        texts = [*TEXT_COLUMNS, *(key for key, values in self.axes.items() if str in map(type, values))]
        try:
            # Only an empty cell is missing: a tree may be named NA.
            table = pd.read_csv(
                self.path / name,
                dtype=dict.fromkeys(texts, str),
                keep_default_na=False,
                na_values=[""],
                encoding_errors="replace",
            )
            for column in table.columns.intersection(texts):
                table[column] = table[column].fillna("").str.removeprefix("'")
            for key in self.axes:
                table[key] = [self._cases[case][key] for case in table["case"]]
        except (OSError, ValueError, KeyError) as error:
            raise RecordingError(
                f"{self.path / name}: it is missing, changed or out of date. Run the sweep again: "
                "that skips the finished cases, and writes it afresh"
            ) from error
        table.attrs["units"] = column_units(table.columns)
        return table
