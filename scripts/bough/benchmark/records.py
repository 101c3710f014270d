"""Reading a day of a sonic anemometer's samples, beside pandas and another build of Bough."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from bough.benchmark.programs import BenchmarkError, fastest_of, program_path, run, say
from bough.benchmark.table import Report, Row, at_least, skipped

RATE = 20  # Hz
SAMPLES = 86400 * RATE
HEADER = '"TOA5","mast"\r\n"TIMESTAMP","RECORD","Ux","Uy","Uz","co2","h2o","Ts","press"\r\n'


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--earlier",
        type=program_path,
        metavar="PATH",
        help="another build of bough, to read records and bake beside",
    )


def write_day(file: Path) -> None:
    values = np.random.default_rng(1).normal([2, -1, 0, 667, 8, 27, 100], 0.5, (60 * RATE, 7))
    minute = "".join(
        f'"2012-06-07 HH:MM:{n / RATE:05.2f}",{111850400 + n},{",".join(f"{value:.5f}" for value in row)}\r\n'
        for n, row in enumerate(values)
    )
    with file.open("w", newline="") as stream:
        stream.write(HEADER)
        for n in range(24 * 60):
            stream.write(minute.replace("HH:MM", f"{n // 60:02}:{n % 60:02}"))


def seconds_to_read(file: Path, program: Path | None) -> float:
    """By that program, or else by pandas."""
    start = time.perf_counter()
    if program:
        samples = json.loads(run([program, "inspect", file, "--json"]))["samples"]
    else:
        samples = len(
            pd.read_csv(file, skiprows=1, usecols=[0, 2, 3, 4], parse_dates=[0], date_format="ISO8601")
        )
    if samples != SAMPLES:
        raise BenchmarkError(f"{program or 'pandas'} read {samples} of {SAMPLES} samples")
    return time.perf_counter() - start


def measure(options: argparse.Namespace) -> Report:
    say(f"Reading a day at {RATE} Hz")
    own = options.build / "bough"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "day.dat")
        write_day(file)
        size = file.stat().st_size
        seconds = fastest_of(
            options.rounds,
            [own, options.earlier, None],
            lambda program: seconds_to_read(file, program),
            float,
        )
    earlier = "Speed over the earlier build"
    return Report(
        [
            Row(f"A day at {RATE} Hz, {size / 1e6:.0f} MB", f"{seconds[own]:.2f} s"),
            Row(
                f"Speed over pandas {pd.__version__}, told the columns",
                f"{seconds[None] / seconds[own]:.2f}x",
            ),
            at_least(earlier, seconds[options.earlier] / seconds[own], 1)
            if options.earlier
            else skipped(earlier, "no --earlier"),
        ]
    )
