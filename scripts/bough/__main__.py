"""The command line of `python -m bough`."""

import argparse
import sys
from pathlib import Path

from bough.figures import treetop_figure
from bough.recording import Recording
from bough.sensitivity import sensitivity_table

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


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bough", description="Plots and studies Bough's runs.")
    commands = parser.add_subparsers(dest="command", required=True)

    treetop = commands.add_parser("treetop", help="plot the path of a tree's top under each model")
    treetop.add_argument("run", type=Path, help="a recording")
    treetop.add_argument("-o", "--output", type=Path, required=True, help="a .png, .pdf or .svg to write")
    treetop.add_argument("--tree", help="its name; by default the first")
    treetop.add_argument("--force", action="store_true", help="replace the output if it exists")

    study = commands.add_parser(
        "sensitivity", help="rerun with other cells, boxes and steps, which takes as long as 30 runs"
    )
    study.add_argument("input", type=Path, help="an experiment file, or a tree file")
    study.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as for `bough run`")
    program = str(BUILT_PROGRAM) if BUILT_PROGRAM.exists() else "bough"
    study.add_argument("--program", default=program, metavar="PATH", help="by default %(default)s")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    try:
        if arguments.command == "treetop":
            save_treetop(arguments.run, arguments.tree, arguments.output, arguments.force)
        else:
            for line in sensitivity_table(arguments.program, arguments.input, arguments.set):
                print(line, flush=True)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
