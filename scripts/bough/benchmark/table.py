"""What a benchmark module returns, and how it is printed."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    target: str = ""
    met: bool | None = None  # None without a target, or without a measurement


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    cells: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = [f"| {' | '.join(line)} |" for line in (self.columns, *self.cells)]
        lines.insert(1, "|---" * len(self.columns) + "|")
        return "\n".join([f"### {self.title}", "", *lines, ""])


@dataclass(frozen=True)
class Report:
    """The rows are held against their targets; the details say where they came from."""

    rows: Sequence[Row]
    details: Sequence[Table] = ()


def at_least(work: str, value: float, target: float, unit: str = "x") -> Row:
    return Row(work, f"{value:,.{decimals(value)}f}{unit}", f"at least {target:g}{unit}", value >= target)


def at_most(work: str, value: float, target: float, unit: str = "x") -> Row:
    return Row(work, f"{value:,.{decimals(value)}f}{unit}", f"at most {target:g}{unit}", value <= target)


def skipped(work: str, reason: str) -> Row:
    return Row(work, f"skipped: {reason}")


def decimals(value: float) -> int:
    return 2 if value < 3 else 1 if value < 100 else 0


def targets_table(title: str, rows: Sequence[Row]) -> Table:
    verdicts = {True: "yes", False: "no", None: ""}
    cells = [(row.work, row.measured, row.target, verdicts[row.met]) for row in rows]
    return Table(title, ("Work", "Measured", "Target", "Met"), cells)
