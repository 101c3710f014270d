"""The command line of scripts/benchmark."""

import argparse
import sys
from pathlib import Path
from typing import Protocol

from bough.benchmark import bakes, forests, ranks, records, runtime, stepping, sweeps, trees, wind
from bough.benchmark.programs import BenchmarkError, processor, say
from bough.benchmark.table import Report, targets_table


class Part(Protocol):
    """A module of benchmarks."""

    def add_options(self, parser: argparse.ArgumentParser) -> None: ...

    def measure(self, options: argparse.Namespace) -> Report: ...


PARTS: dict[str, Part] = {
    "wind": wind,
    "trees": trees,
    "runtime": runtime,
    "python": stepping,
    "forests": forests,
    "ranks": ranks,
    "sweeps": sweeps,
    "bakes": bakes,
    "records": records,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description="Times Bough, and any peers that you have built, and prints the tables of docs/speed.md. "
        "Run it on an idle machine with at least two cores.",
    )
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part alone; may be repeated")
    parser.add_argument(
        "--build", type=Path, default=Path("build"), metavar="DIR", help="Bough's build folder"
    )
    parser.add_argument(
        "--rounds", type=int, choices=range(1, 21), default=3, metavar="N", help="the fastest of them counts"
    )
    for part in PARTS.values():
        part.add_options(parser)
    options = parser.parse_args()

    print(f"Measured on {processor()}.\n")
    try:
        for name in options.only or PARTS:
            report = PARTS[name].measure(options)
            for table in (targets_table(f"Targets: {name}", report.rows), *report.details):
                print(table.markdown(), flush=True)
    except BenchmarkError as error:
        say(f"error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
