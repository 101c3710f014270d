"""The command line of `python -m bough`."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from bough.program import BoughError, as_options, print_warnings_plainly, write_files
from bough.recording import Recording
from bough.report import write_report
from bough.report.motion import treetop_figure
from bough.report.style import as_bytes, house_style
from bough.report.survey import TREES, agreement_table, tree_table
from bough.sensitivity import KEYS, LEAN, run_variations, sensitivity_table
from bough.study import study_tables
from bough.surveys import agreements, survey


def save_treetop(run: Path, name: str | None, output: Path, force: bool) -> None:
    if not output.suffix:
        raise ValueError(f"{output}: the figure's name needs an ending, such as .png or .pdf")
    with Recording(run) as recording, house_style():
        trees = recording.trees
        if not trees or len(recording.time) == 0:
            raise ValueError(f"{run}: it holds no motion of a tree")
        if name is not None and name not in trees:
            raise ValueError(f"{run}: it has no tree {name!r}, only {', '.join(map(repr, trees))}")
        picture = as_bytes(
            treetop_figure(recording, trees[name or next(iter(trees))]), output.suffix[1:].lower(), 190
        )
    write_files("figure", run, output, {output.name: picture}, force)


def print_report(arguments: argparse.Namespace) -> None:
    facts = write_report(arguments.input, arguments.output, arguments.force)
    if arguments.json:
        print(json.dumps(facts, indent=2))
    elif not arguments.quiet:
        for absence in facts["not_drawn"]:
            print(f"Not drawn: {absence['figure']}. {absence['mend']}", file=sys.stderr)
        counts = (
            f"{len(facts[kind + 's'])} {kind}{'s' * (len(facts[kind + 's']) != 1)}"
            for kind in ("figure", "table")
        )
        print(f"Wrote {facts['page']}, with {' and '.join(counts)}.")


def sets_of(arguments: argparse.Namespace) -> list[str]:
    return [f"--set={setting}" for setting in arguments.set]


def print_survey(arguments: argparse.Namespace) -> int:
    """Returns the exit status."""
    given = {name: getattr(arguments, name) for name in ("measured", "jobs", "force", "quiet")}
    trees = survey(arguments.scans, arguments.output, options=sets_of(arguments), **given)
    compared, failed = agreements(trees), int((trees["status"] != "done").sum())
    if arguments.json:
        tables = {"trees": trees.astype({"index": "Int64", "cylinders": "Int64"}), "agreement": compared}
        facts = {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}
        print(json.dumps({"output": str(arguments.output), "failed": failed, **facts}, indent=2))
    elif not arguments.quiet:
        print(tree_table(trees).cells.drop(columns="repairs").to_string(index=False, max_rows=40), end="\n\n")
        if not compared.empty:
            print(agreement_table(compared).cells.to_string(index=False), end="\n\n")
        for note in trees.attrs["notes"]:
            print(note)
        print(f"{len(trees) - failed} of {len(trees)} done. Wrote {arguments.output / TREES} and index.html.")
    return 1 if failed else 0


def print_sensitivity(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        answers, _ = run_variations(arguments.input, Path(folder), [*sets_of(arguments), *as_options(LEAN)])
    print(sensitivity_table(answers).markdown(code=KEYS), end="")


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

    report = commands.add_parser("report", help="the same as `bough report`")
    report.add_argument("input", type=Path, help="a recording, or a sweep's folder")

    scans = commands.add_parser("survey", help="the same as `bough survey`")
    scans.add_argument("scans", nargs="+", help="folders, patterns or tree files")
    scans.add_argument("--measured", type=Path, help="a table with a row for each tree")
    scans.add_argument("-j", "--jobs", type=int, help="trees at once")

    for command in (report, scans):
        command.add_argument("-o", "--output", type=Path, required=True, help="the folder to write")
        command.add_argument("--force", action="store_true", help="replace an earlier one that is there")
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        command.add_argument("-q", "--quiet", action="store_true", help="no notes")
    for command in (sensitivity, study, scans):
        command.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="as for `bough run`"
        )
    for command in (treetop, sensitivity, study, report, scans):
        command.add_argument("--program", metavar="PATH", help="the program bough, if not the usual one")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if program := getattr(arguments, "program", None):
        os.environ["BOUGH_PROGRAM"] = program
    print_warnings_plainly()
    try:
        if arguments.command == "treetop":
            save_treetop(arguments.run, arguments.tree, arguments.output, arguments.force)
        elif arguments.command == "report":
            print_report(arguments)
        elif arguments.command == "survey":
            return print_survey(arguments)
        elif arguments.command == "study":
            for line in study_tables(arguments.inputs, sets_of(arguments), arguments.speeds, arguments.seeds):
                print(line, flush=True)
        else:
            print_sensitivity(arguments)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return error.status if isinstance(error, BoughError) else 2
    except KeyboardInterrupt:
        print("error: it was interrupted", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
