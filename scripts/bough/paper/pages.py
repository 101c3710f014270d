"""Puts the summaries' numbers and tables into the marked blocks of the README and the manual."""

import re
from pathlib import Path

from bough.paper.contrasts import MOVING
from bough.paper.figures import field_figure
from bough.paper.quoted import quote
from bough.paper.runtime import RIVAL, RUNTIME, runtime_figure
from bough.paper.summaries import OPTIONAL, Summaries
from bough.paper.tables import tables
from bough.program import BoughError
from bough.report.style import house_style
from bough.sensitivity import KEYS

BLOCK = re.compile(r"(<!-- Written by scripts/paper, from (.+?) -->\n).*?(<!-- End -->)", re.DOTALL)
FIELD_FIGURE = "docs/field.png"
COST_FIGURE = "docs/cost.png"


def _sources(checkout: Path, summaries: Summaries) -> dict[str, str]:
    """The text of each block, by what its mark says that it is from."""
    numbers = quote(summaries).numbers
    texts = {f"its table {name}": "" for name in (*OPTIONAL, "imported")}
    texts |= {
        f"its table {table.name}": table.markdown([*MOVING, RUNTIME, RIVAL, *KEYS])
        for table in tables(summaries)
    }
    for file in (checkout / "paper").glob("*.md"):
        template = file.read_text(encoding="utf-8")
        for absent in set(OPTIONAL) - summaries.keys():
            template = re.sub(rf"(?m)^.*\{{{absent}.*\n", "", template)
        texts[f"paper/{file.name}"] = re.sub(r"\{([\w/.]+)\}", lambda name: numbers[name[1]], template)
    return texts


def filled_pages(checkout: Path, summaries: Summaries) -> dict[Path, str]:
    """Those that have a block, as they should be."""
    sources, filled = _sources(checkout, summaries), {}
    for page in [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))]:
        text = page.read_text(encoding="utf-8")
        if unknown := {block[2] for block in BLOCK.finditer(text)} - sources.keys():
            raise BoughError(f"{page}: nothing can be written from {min(unknown)}, only {', '.join(sources)}")
        if BLOCK.search(text):
            filled[page] = BLOCK.sub(lambda block: block[1] + sources[block[2]] + block[3], text)
    return filled


def write_pages(checkout: Path, summaries: Summaries) -> None:
    for page, text in filled_pages(checkout, summaries).items():
        page.write_text(text, encoding="utf-8")
    with house_style():
        runtime_figure(summaries, 4.2).savefig(checkout / COST_FIGURE, dpi=160)
        if "field" in summaries:
            field_figure(summaries).savefig(checkout / FIELD_FIGURE, dpi=130)
