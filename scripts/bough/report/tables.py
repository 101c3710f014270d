"""One table as CSV, Markdown, LaTeX and HTML. In each, a user's text stays text."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from bough.report.latex import latex_outlines, latex_words

# Debian 12's pandas has only the old name.
_map_cells = pd.DataFrame.map if hasattr(pd.DataFrame, "map") else pd.DataFrame.applymap


def markdown_text(text: str) -> str:
    # An underscore within a word is safe.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def csv_text(text: str) -> str:
    """As in a sweep's tables: a leading apostrophe keeps a spreadsheet from taking it for a formula."""
    return "'" + text if re.match(r" *[-=+@'\t\r\n]", text) else text


def significant(value: float, digits: int = 3) -> str:
    """With no exponent, and with its trailing zeros."""
    return f"{Decimal(f'{value:.{digits - 1}e}'):f}"


def with_spread(mean: float, deviation: float, decimals: int | None = None) -> str:
    """By default, to three significant digits of the mean."""
    if np.isnan(mean):
        return ""
    if decimals is None:
        decimals = len(significant(mean).partition(".")[2])
    return f"{mean:.{decimals}f}" + ("" if np.isnan(deviation) else f" ± {deviation:.{decimals}f}")


@dataclass(frozen=True)
class Measure:
    column: str
    heading: str
    scale: float = 1
    decimals: int | None = None


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    cells: pd.DataFrame  # text, under its headings
    label_columns: int  # those that come first, and are set to the left
    numbers: pd.DataFrame | None = None  # for the CSV, in place of the cells

    def _rows(self) -> list[list[str]]:
        return [list(self.cells.columns), *self.cells.to_numpy().tolist()]

    def _sides(self, left: str, right: str) -> list[str]:
        return [left if n < self.label_columns else right for n in range(len(self.cells.columns))]

    def csv(self) -> str:
        table = self.cells if self.numbers is None else self.numbers
        guarded = _map_cells(table, lambda cell: csv_text(cell) if isinstance(cell, str) else cell)
        return str(guarded.rename(columns=csv_text).to_csv(index=False, float_format="%.6g"))

    def markdown(self, code: Iterable[str] = ()) -> str:
        """The words in `code`, such as keys, are set as code."""
        words = re.compile(rf"\b({'|'.join(map(re.escape, code)) or '(?!)'})\b")
        head, *body = ([words.sub(r"`\1`", markdown_text(cell)) for cell in row] for row in self._rows())
        return "".join(f"| {' | '.join(row)} |\n" for row in [head, self._sides("---", "---:"), *body])

    def latex(self) -> str:
        """It needs the package booktabs."""
        head, *body = (" & ".join(map(latex_words, row)) + r" \\" for row in self._rows())
        start = rf"\begin{{tabular}}{{@{{}}{''.join(self._sides('l', 'r'))}@{{}}}}"
        start = latex_outlines(cell for row in self._rows() for cell in row) + start
        return "\n".join([start, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])

    def html(self, most_rows: int) -> str:
        def line(row: list[str], tag: str) -> str:
            cells = zip(self._sides("", ' class="number"'), map(html.escape, row), strict=True)
            return f"<tr>{''.join(f'<{tag}{side}>{cell}</{tag}>' for side, cell in cells)}</tr>\n"

        head, *body = self._rows()
        lines = "".join(line(row, "td") for row in body[:most_rows])
        return f"<table><thead>{line(head, 'th')}</thead><tbody>\n{lines}</tbody></table>"


def shown(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def table_over_seeds(
    name: str, caption: str, rows: pd.DataFrame, labels: Sequence[str], measures: Sequence[Measure]
) -> Table:
    """The mean of the rows that share their labels, and how far one of them may be from the truth.

    That is their standard deviation, or their own sampling error where that is greater: a few seeds may
    agree by chance. Empty measures are left out.
    """
    groups = rows.groupby(list(labels), sort=False)
    numbers = groups.size().rename("cases" if "draw" in rows else "seeds").reset_index()
    has_seeds = groups.size().max() > 1
    cells = _map_cells(numbers if has_seeds else numbers[list(labels)], shown)
    for measure in measures:
        if measure.column not in rows or rows[measure.column].isna().all():
            continue
        means, deviations = (groups[measure.column].agg(how).to_numpy(float) for how in ("mean", "std"))
        numbers[measure.heading] = measure.scale * means
        if has_seeds:
            numbers[f"{measure.heading}, sd"] = measure.scale * deviations
        if not (deviations > 1e-9 * np.abs(means)).any():  # such as a frequency, which no seed changes
            deviations = np.full_like(means, np.nan)
        if (own := f"{measure.column}_error") in rows and rows[own].notna().any():
            errors = groups[own].mean().to_numpy(float)
            numbers[f"{measure.heading}, standard error"] = measure.scale * errors
            deviations = np.fmax(deviations, errors)
        pairs = zip(measure.scale * means, measure.scale * deviations, strict=True)
        cells[measure.heading] = [with_spread(*pair, measure.decimals) for pair in pairs]
    return Table(name, caption, cells, len(labels), numbers)
