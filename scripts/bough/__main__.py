"""The command line of `python -m bough`."""

import argparse
import sys
from pathlib import Path

from bough.figures import treetop_figure
from bough.recording import Recording
from bough.sensitivity import sensitivity_table
from bough.study import Case, study_table

BUILT_PROGRAM = Path(__file__).resolve().parents[2] / "build" / "bough"


def save_treetop(run: Path, name: str | None, output: Path, force: bool) -> None:
    if output.exists() and not force:
        raise ValueError(f"{output}: it exists already. Choose another name, or replace it with --force")
    if not output.suffix:
        raise ValueError(f"{output}: the figure's name needs an ending, such as .png or .pdf")
    with Recording(run) as recording:
        trees = recording.trees
        if not trees or len(recording.time) == 0:
            raise ValueError(f"{run}: it holds no motion of a tree")
        if name is not None and name not in trees:
            raise ValueError(f"{run}: it has no tree {name!r}, only {', '.join(map(repr, trees))}")
        treetop_figure(recording, trees[name or next(iter(trees))]).savefig(output, dpi=130)


def print_study(arguments: argparse.Namespace) -> None:
    speeds = [[f"wind.speed={speed}"] for speed in arguments.speeds] or [[]]
    cases = [Case(path, (*arguments.set, *speed)) for path in arguments.inputs for speed in speeds]
    warnings: list[str] = []
    for line in study_table(arguments.program, cases, arguments.seeds, warnings):
        print(line, flush=True)
    for warning in warnings:
        print(warning, file=sys.stderr)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bough", description="Plots and studies Bough's runs.")
    commands = parser.add_subparsers(dest="command", required=True)

    treetop = commands.add_parser("treetop", help="plot the path of a tree's top under each model")
    treetop.add_argument("run", type=Path, help="a recording")
    treetop.add_argument("-o", "--output", type=Path, required=True, help="a .png, .pdf or .svg to write")
    treetop.add_argument("--tree", help="its name; by default the first")
    treetop.add_argument("--force", action="store_true", help="replace the output if it exists")

    sensitivity = commands.add_parser(
        "sensitivity", help="rerun with other cells, boxes and steps, which takes as long as 30 runs"
    )
    sensitivity.add_argument("input", type=Path, help="an experiment file, or a tree file")

    study = commands.add_parser(
        "study", help="fit the cheap models, and tabulate their errors on other gusts"
    )
    study.add_argument(
        "inputs", type=Path, nargs="+", metavar="input", help="an experiment file, or a tree file"
    )
    study.add_argument("--speeds", type=float, nargs="+", default=[], help="in m/s; by default wind.speed")
    study.add_argument(
        "--seeds", type=int, nargs="+", default=[1, 2, 3], help="to score on; by default 1 2 3"
    )

    program = str(BUILT_PROGRAM) if BUILT_PROGRAM.exists() else "bough"
    for command in (sensitivity, study):
        command.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="as for `bough run`"
        )
        command.add_argument("--program", default=program, metavar="PATH", help="by default %(default)s")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    try:
        if arguments.command == "treetop":
            save_treetop(arguments.run, arguments.tree, arguments.output, arguments.force)
        elif arguments.command == "study":
            print_study(arguments)
        else:
            for line in sensitivity_table(arguments.program, arguments.input, arguments.set):
                print(line, flush=True)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
