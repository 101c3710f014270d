"""Writes a report's files: all of them, or none."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bough.program import AnyPath, write_files
from bough.report.contents import Absence, Finding, Plate, plates_and_tables
from bough.report.page import page
from bough.report.results import read_results
from bough.report.style import as_bytes, house_style
from bough.report.tables import Table

INDEX = "index.html"
MANIFEST = "report.json"


def files_of(
    plates: Finding, made: list[Table], page_of: Callable[[list[tuple[Plate, bytes]], list[Absence]], str]
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """And their manifest."""
    files = {}
    drawn, absences = [], []
    with house_style():
        for plate in plates:
            if isinstance(plate, Absence):
                absences.append(plate)
                continue
            for ending in ("pdf", "png"):
                files[f"figures/{plate.name}.{ending}"] = as_bytes(plate.figure, ending)
            drawn.append((plate, files[f"figures/{plate.name}.png"]))
    texts = {INDEX: page_of(drawn, absences)}
    for table in made:
        for ending, text in [("csv", table.csv()), ("md", table.markdown()), ("tex", table.latex())]:
            texts[f"tables/{table.name}.{ending}"] = text
    files |= {name: text.encode(errors="replace") for name, text in texts.items()}
    return files, {
        "report_format_version": 1,
        "figures": [plate.name for plate, _ in drawn],
        "tables": [table.name for table in made],
        "not_drawn": [{"figure": absence.title, "mend": absence.mend} for absence in absences],
    }


def write_report(source: AnyPath, output: AnyPath, force: bool = False) -> dict[str, Any]:
    """Of a recording or a sweep's folder. Returns what `bough report --json` prints."""
    write_files("report", source, output, {}, force)
    results = read_results(Path(source))
    plates, made = plates_and_tables(results)
    files, facts = files_of(plates, made, lambda drawn, absences: page(results, drawn, made, absences))
    write_files("report", source, output, files | {MANIFEST: json.dumps(facts).encode()}, force)
    return {"page": str(Path(output, INDEX)), **facts}
