"""One-line ways to get results. `settings` are as for --set: {"wind.speed": 12}."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bough.compiled import checked_index, core, encoded_path, encoded_settings, parsed, progress_bar, unpacked
from bough.cylinders import Cylinders
from bough.program import AnyPath, Settings, as_options, call
from bough.recording import Recording
from bough.sweeps import Sweep
from bough.units import Array, column_units


def open(path: AnyPath) -> Any:
    """A Recording, or for a folder a Sweep. A type checker learns more from those two names."""
    return Sweep(path) if Path(path).is_dir() else Recording(path)


def _make(
    command: str,
    source: AnyPath,
    output: AnyPath,
    settings: Settings | None,
    force: bool,
    options: Sequence[str],
    *more: AnyPath,
) -> Any:
    for path in (source, output, *more):
        encoded_path(path)

    def lasting(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(lasting, value))
        return value.kept_in(Path(output).parent) if isinstance(value, Cylinders) else value

    settings = {key: lasting(value) for key, value in (settings or {}).items()}
    words = [f"--output={os.fspath(output)}", *as_options(settings), *["--force"] * force, *options]
    if command in ("run", "risk"):
        words.append("--alone")  # if this Python is a rank, its place among the others is its own
    return call(
        command, [lasting(source), *more], *words, shows_progress=command == "sweep" and sys.stderr.isatty()
    )


def inspect(file: AnyPath, settings: Settings | None = None) -> dict[str, Any]:
    """The JSON of `bough inspect`, of a tree, an experiment, a wind record, a recording or a fit."""
    facts: dict[str, Any] = parsed(core.inspect(encoded_path(file), encoded_settings(settings)))
    return facts


def modes(source: AnyPath, settings: Settings | None = None, *, count: int = 10) -> dict[str, Any]:
    """The JSON of `bough modes`. Each tree also has N x 3 `ends`, and count x N x 3 `shapes` of them."""
    result, arrays = core.modes(
        encoded_path(source), encoded_settings(settings), checked_index("count", count, 1, 200)
    )
    found: dict[str, Any] = parsed(result)
    for tree, (ends, shapes) in zip(found["trees"], arrays, strict=True):
        tree["frequencies"], tree["ends"] = Array(tree["frequencies"], "Hz"), unpacked(ends, "m", 3)
        tree["shapes"] = Array([unpacked(shape, "1", 3) for shape in shapes], "1")
    return found


def run(
    experiment: AnyPath,
    output: AnyPath,
    settings: Settings | None = None,
    *,
    force: bool = False,
    options: Sequence[str] = (),
) -> Recording:
    """`bough run`. `options` are any more of its words, such as "--backend=cuda"."""
    _make("run", experiment, output, settings, force, options)
    return Recording(output)


def fit(
    experiment: AnyPath,
    output: AnyPath,
    settings: Settings | None = None,
    *,
    force: bool = False,
    options: Sequence[str] = (),
) -> Path:
    """`bough fit`. The path is for the setting "compare.fit"."""
    _make("fit", experiment, output, settings, force, options)
    return Path(output)


def risk(
    experiment: AnyPath,
    output: AnyPath | None = None,
    settings: Settings | None = None,
    *,
    force: bool = False,
    options: Sequence[str] = (),
) -> pd.DataFrame:
    """`bough risk`: a row for each tree, as in risk.csv. With no `output`, no folder is kept."""
    if output is not None:
        found = _make("risk", experiment, output, settings, force, options)
    elif options:
        with tempfile.TemporaryDirectory() as scratch:
            found = _make("risk", experiment, Path(scratch) / "risk", settings, force, options)
    else:
        with progress_bar(None) as show:
            found = parsed(core.risk(encoded_path(experiment), encoded_settings(settings), show))
    table = pd.DataFrame(found["trees"])
    table.attrs["units"] = column_units(table.columns) | dict.fromkeys(["x", "y", "z", "height", "dbh"], "m")
    return table


def calibrate(
    experiment: AnyPath,
    record: AnyPath,
    output: AnyPath,
    settings: Settings | None = None,
    *,
    force: bool = False,
    options: Sequence[str] = (),
) -> dict[str, Any]:
    """`bough calibrate`: the tree's values, each with its `_error`. One that is not told is None."""
    fitted: dict[str, Any] = _make("calibrate", experiment, output, settings, force, options, record)[
        "trees"
    ][0]
    return fitted


def sweep(
    experiment: AnyPath,
    output: AnyPath,
    settings: Settings | None = None,
    *,
    force: bool = False,
    options: Sequence[str] = (),
) -> Sweep:
    """`bough sweep`, with axes such as {"sweep.wind.speed": [3, 8]}. Cases that fail only warn."""
    _make("sweep", experiment, output, settings, force, [*options, *["--wait"] * ("--slurm" in options)])
    return Sweep(output)
