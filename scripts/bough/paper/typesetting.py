"""Puts the summaries' figures, tables and numbers into the PDF."""

import shutil
import subprocess
import sys
from pathlib import Path

from bough.paper.figures import figures
from bough.paper.quoted import Quoted, quote
from bough.paper.summaries import Summaries
from bough.paper.tables import tables
from bough.program import BoughError
from bough.report.latex import latex_text
from bough.report.style import house_style, save


def _macros(quoted: Quoted) -> str:
    lines = [rf"\setresult{{{name}}}{{{latex_text(text)}}}" for name, text in quoted.numbers.items()]
    lines += [rf"\setclaim{{{name}}}{{{int(holds)}}}" for name, holds in quoted.claims.items()]
    return "\n".join([*lines, ""]).replace(" $\\pm$ ", "\\,$\\pm$\\,")


def _run_latex(folder: Path) -> None:
    command = [
        "latexmk",
        "-pdf",
        "-g",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        "bough",
    ]
    try:
        result = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
        )
    except FileNotFoundError as error:
        raise BoughError("the PDF needs latexmk and pdfLaTeX. scripts/setup --latex installs them") from error
    if result.returncode != 0:
        cause = next(
            (line for line in result.stdout.splitlines() if line.startswith("!")), result.stderr[-300:]
        )
        raise BoughError(f"{folder / 'bough.log'}: LaTeX failed: {cause}")


def typeset(checkout: Path, summaries: Summaries, output: Path) -> Path:
    folder = output / "latex"
    shutil.copytree(
        checkout / "paper", folder, ignore=shutil.ignore_patterns("data", "*.md"), dirs_exist_ok=True
    )
    for picture in ("portrait", "storm"):
        shutil.copy(checkout / f"docs/{picture}.png", folder)
    for kind in ("figures", "tables"):
        shutil.rmtree(folder / kind, ignore_errors=True)
        (folder / kind).mkdir()
    with house_style():
        for name, figure in figures(summaries):
            save(figure, folder / "figures" / f"{name}.pdf")
    for table in tables(summaries):
        (folder / "tables" / f"{table.name}.tex").write_text(table.latex(), encoding="utf-8")
    quoted = quote(summaries)
    (folder / "results.tex").write_text(_macros(quoted), encoding="utf-8")
    _run_latex(folder)
    if broken := [name for name, holds in quoted.claims.items() if not holds]:
        print(f"warning: these data do not bear out the claims in red: {', '.join(broken)}", file=sys.stderr)
    return Path(shutil.copy(folder / "bough.pdf", output))
