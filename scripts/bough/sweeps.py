"""A sweep's folder as pandas tables. docs/sweeps.md explains the columns."""

import json
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from bough.program import AnyPath, BoughError, BoughWarning
from bough.recording import REFERENCE_MODEL, Recording, RecordingError
from bough.uncertainty import INDEX_COLUMNS, INTERVAL_COLUMNS, Drawn, fewest_draws, indices_of, interval_of
from bough.units import COLUMN_UNITS, column_units

FORMAT_VERSION = 2
DRAW = "draw"
SEED = "run.seed"
USUAL_RESULTS = (
    "sway_frequency",
    "breaking_speed",
    "uprooting_speed",
    "mean_drag",
    "peak_base_moment",
    "rms_sway",
    "peak_stress_ratio",
    "dynamic_error",
)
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
        """The values of each listed key, and the number of each `draw`."""
        self.drawn = {key: Drawn(**own) for key, own in plan.get("drawn", {}).items()}
        """The keys that are drawn from distributions."""
        self._cases: dict[str, dict[str, Any]] = {case["name"]: case["values"] for case in plan["cases"]}

    def __repr__(self) -> str:
        return (
            f"<Sweep {str(self.path)!r}: {len(self._cases)} cases of {', '.join([*self.axes, *self.drawn])}>"
        )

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

    def draws(self, *results: str) -> pd.DataFrame:
        """A row for each `value` of each `result`: columns of the summary, by default the chief ones."""
        if not self.drawn:
            raise BoughError(
                f'{self.path}: it draws no key. Sweep one with a value such as "normal(800, 50)"'
            )
        done = self.summary[(self.summary["status"] == "done") & (self.summary["tree"] != "")]
        numeric = done.select_dtypes("number").columns.drop([*self.axes, *self.drawn], errors="ignore")
        for name in set(results) - set(numeric):
            raise BoughError(f"{self.path}: {name!r} is no result. Use one of: {', '.join(numeric)}")
        physics = done.drop_duplicates(["case", "tree"]).assign(model=REFERENCE_MODEL)
        models = done[~done["model"].isin(["mean_pose", REFERENCE_MODEL])]
        parts = []
        for name in dict.fromkeys(results or USUAL_RESULTS):
            rows = models if name in self.levels else physics  # a score is also given by level
            parts.append(
                rows[[*self.axes, "tree", "model"]].assign(result=name, value=rows[name].astype(float))
            )
        return pd.concat(parts, ignore_index=True).dropna(subset="value")

    def intervals(self, *results: str, level: float = 0.95) -> pd.DataFrame:
        """Each result's `median`, and the `low` and `high` that hold this share of the draws and seeds."""
        if not 0 < level < 1:
            raise BoughError(f"level is {level}, but must be between 0 and 1, such as 0.95")
        rows = []
        for labels, own in self._sets_of_draws(results):
            missing = len(self.axes[DRAW]) * len(self.axes.get(SEED, [0])) - len(own)
            counts = {"cases": len(own), "missing": missing, "unit": COLUMN_UNITS.get(labels["result"], "")}
            rows.append(labels | interval_of(own["value"].to_numpy(), level) | counts)
        table = pd.DataFrame(rows, columns=[*self._labels, *INTERVAL_COLUMNS, "cases", "missing", "unit"])
        if table["missing"].any():
            warnings.warn(
                f"{self.path}: up to {table['missing'].max()} cases of an interval failed or have no such "
                "result. They are left out, which biases it",
                BoughWarning,
                stacklevel=2,
            )
        return table

    def indices(self, *results: str) -> pd.DataFrame:
        """Each drawn `key`'s share of each result's variance, in `total` and by itself, with their bounds.

        The key that matters most comes first. Seeds are averaged, and a result that never varies has no rows.
        """
        sets = self._sets_of_draws(results)
        if len(self.axes[DRAW]) < (fewest := fewest_draws(len(self.drawn))):
            raise BoughError(f"{self.path}: the indices need {fewest} draws or more. Raise sweep.draws")
        rows = [
            labels | row
            for labels, own in sets
            for row in indices_of(own.groupby(DRAW)["value"].mean(), self.drawn)
        ]
        return pd.DataFrame(rows, columns=[*self._labels, *INDEX_COLUMNS])

    @property
    def _labels(self) -> list[str]:
        return [*(key for key in self.axes if key not in (DRAW, SEED)), "tree", "model", "result"]

    def _sets_of_draws(self, results: tuple[str, ...]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
        groups = self.draws(*results).groupby(self._labels, sort=False)
        return [(dict(zip(self._labels, values, strict=True)), own) for values, own in groups]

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
            for key in [*self.axes, *self.drawn]:
                table[key] = [self._cases[case][key] for case in table["case"]]
        except (OSError, ValueError, KeyError) as error:
            raise RecordingError(
                f"{self.path / name}: it is missing, changed or out of date. Run the sweep again: "
                "that skips the finished cases, and writes it afresh"
            ) from error
        table.attrs["units"] = column_units(table.columns)
        return table
