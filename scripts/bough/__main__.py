"""python -m bough treetop RUN.h5 -o FIGURE.png"""

import argparse
import sys
from pathlib import Path

from bough.figures import treetop_figure
from bough.recording import Recording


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


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bough", description="Plots a recording.")
    figures = parser.add_subparsers(dest="figure", required=True)
    treetop = figures.add_parser("treetop", help="the path of a tree's top under each model")
    treetop.add_argument("run", type=Path, help="a recording")
    treetop.add_argument("-o", "--output", type=Path, required=True, help="a .png, .pdf or .svg to write")
    treetop.add_argument("--tree", help="its name; by default the first")
    treetop.add_argument("--force", action="store_true", help="replace the output if it exists")
    arguments = parser.parse_args()
    try:
        save_treetop(arguments.run, arguments.tree, arguments.output, arguments.force)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
