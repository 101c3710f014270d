"""One-line ways to get results. `settings` are as for --set: {"wind.speed": 12}."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bough.program import AnyPath, Settings, as_options, call
from bough.recording import Recording
from bough.sweeps import Sweep
from bough.units import column_units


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
) -> None:
    words = [f"--output={os.fspath(output)}", *as_options(settings), *["--force"] * force, *options]
    call(command, source, *words, shows_progress=command == "sweep" and sys.stderr.isatty())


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
    with tempfile.TemporaryDirectory() as scratch:
        words = [f"--output={os.fspath(output or scratch)}", *as_options(settings), *["--force"] * force]
        table = pd.DataFrame(call("risk", experiment, *words, *options)["trees"])
    table.attrs["units"] = column_units(table.columns) | dict.fromkeys(["x", "y", "z", "height", "dbh"], "m")
    return table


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
