"""Fits the cheap models, and scores them on gusts that the fit never saw."""

import json
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

SHADERS = ("cross_product", "pivot_painter")
# The sections of an experiment that the physical motion depends on.
PHYSICS = ("run", "wind", "fluid", "tree", "block", "pull", "record")

Errors = dict[str, float]


@dataclass(frozen=True)
class Case:
    experiment: Path
    settings: tuple[str, ...]

    def words(self, *more: str) -> list[str]:
        return [str(self.experiment.absolute()), *(f"--set={setting}" for setting in (*self.settings, *more))]


class Bench:
    """Runs the program. Cases that differ only in their models share their recordings."""

    def __init__(self, program: str, folder: Path) -> None:
        self.program = program
        self.folder = folder
        self.recordings: dict[str, Path] = {}
        self.said: set[str] = set()

    def call(self, *words: str) -> str:
        result = subprocess.run(
            [self.program, *words, "--quiet"], capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise ValueError(result.stderr.rpartition("error: ")[2].strip() or f"{self.program} failed")
        self.said.update(result.stderr.splitlines())
        return result.stdout

    def recording(self, case: Case, seed: int) -> Path:
        words = case.words(f"run.seed={seed}", "compare.models=[]", "compare.fit=", "record.poses=false")
        config = tomllib.loads(self.call("inspect", "--config", *words))
        key = repr(
            [config.get(section) for section in PHYSICS] + [config["compare"]["wind"] == "empty_tunnel"]
        )
        if key not in self.recordings:
            path = self.folder / f"{len(self.recordings)}.h5"
            self.call("run", *words, "-o", str(path))
            self.recordings[key] = path
        return self.recordings[key]

    def errors(self, case: Case, seeds: Sequence[int]) -> Iterator[tuple[str, float, list[Errors]]]:
        """For each tree: its name, the wind's speed, and for each seed each fitted model's dynamic error."""
        fit = str(self.folder / "case.fit")
        fitted = json.loads(self.call("fit", *case.words(), "-o", fit, "--force", "--json"))
        models = ",".join(fitted["trees"][0]["winds"][0]["models"])
        config = tomllib.loads(self.call("inspect", "--config", fit))
        settings = [*model_settings(config), f"--set=compare.models={models}", f"--set=compare.fit={fit}"]
        reports = [
            json.loads(self.call("compare", str(self.recording(case, seed)), *settings, "--json"))["trees"]
            for seed in seeds
        ]
        for trees in zip(*reports, strict=True):
            errors = [
                {name: score["dynamic_error"] for name, score in tree["models"].items()} for tree in trees
            ]
            if any(None in seed.values() for seed in errors):
                raise ValueError(f"{case.experiment}: tree {trees[0]['name']!r} does not sway")
            yield trees[0]["name"], config["wind"]["speed"], errors


def model_settings(config: dict[str, Any]) -> Iterator[str]:
    for section, keys in config.items():
        if section not in {*PHYSICS, "format", "fit"}:
            yield from (f"--set={section}.{key}={json.dumps(value)}" for key, value in keys.items())


def with_range(values: Sequence[float], digits: int) -> str:
    return f"{mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def cells_of(errors: list[Errors]) -> dict[str, str]:
    cells = {f"`{name}`": with_range([100 * seed[name] for seed in errors], 1) for name in errors[0]}
    rivals = [name for name in SHADERS if name in errors[0]]
    if "modal" in errors[0] and rivals:
        ratios = [seed["modal"] / min(seed[name] for name in rivals) for seed in errors]
        cells["`modal` over the better shader"] = with_range(ratios, 2)
    return cells


def study_table(
    program: str, cases: Sequence[Case], seeds: Sequence[int], warnings: list[str]
) -> Iterator[str]:
    """Lines of Markdown, one as each case ends: dynamic errors in %, as means and ranges over the seeds."""
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(program, Path(folder))
        columns: list[str] = []
        for case in cases:
            for tree, speed, errors in bench.errors(case, seeds):
                name = case.experiment.stem + ("" if tree == case.experiment.stem else f": {tree}")
                cells = {"Experiment": name.replace("|", r"\|"), "m/s": f"{speed:g}", **cells_of(errors)}
                if list(cells) != columns:
                    yield from [""] if columns else []
                    columns = list(cells)
                    yield f"| {' | '.join(columns)} |"
                    yield "|---" * len(columns) + "|"
                yield f"| {' | '.join(cells.values())} |"
        warnings.extend(sorted(bench.said))
