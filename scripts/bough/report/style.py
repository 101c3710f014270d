"""What every figure shares. None needs a display."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from bough.recording import REFERENCE_MODEL
from bough.report.fonts import families_for

PAGE_WIDTH = 6.7  # inches: the text of a journal's page

# The palette of Okabe and Ito, which colour-blind readers can tell apart. Markers repeat it for print.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000")
MARKERS = "os^DvPX"
MODEL_LOOKS = {
    REFERENCE_MODEL: ("#000000", "X"),
    "cross_product": ("#d55e00", "o"),
    "pivot_painter": ("#56b4e9", "s"),
    "quasi_static": ("#cc79a7", "v"),
    "spring": ("#0072b2", "^"),
    "modal": ("#009e73", "D"),
    "dynamic_wind": ("#e69f00", "P"),
    "articulated": ("#5d3a9b", "*"),
    "mean_pose": ("#999999", "_"),
}

SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "pdf.fonttype": 42,  # publishers refuse type 3
    "text.parse_math": False,  # a $ in a name is a dollar sign
}


@contextmanager
def house_style() -> Iterator[None]:
    """Figures must be made and saved within it."""
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # families_for() tells which, and the mend
        yield


def as_bytes(figure: Figure, ending: str, dpi: int = 240) -> bytes:
    """With no date in it, so the same data give the same file."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    families, _ = families_for("".join(text.get_text() for text in texts), matplotlib.rcParams["font.family"])
    for text in texts:
        text.set_fontfamily(families)
    file = io.BytesIO()
    figure.savefig(file, format=ending, dpi=dpi, metadata={"CreationDate": None} if ending == "pdf" else None)
    return file.getvalue()


def save(figure: Figure, path: Path) -> None:
    path.write_bytes(as_bytes(figure, path.suffix[1:]))


def nth_look(index: int) -> dict[str, Any]:
    lap, place = divmod(index, len(PALETTE))
    return {"color": PALETTE[place], "marker": MARKERS[place], "linestyle": ("-", "--", ":")[lap % 3]}


def model_look(model: str) -> dict[str, Any]:
    colour, marker = MODEL_LOOKS.get(model, ("#e69f00", MARKERS[sum(model.encode()) % len(MARKERS)]))
    return {"color": colour, "marker": marker}


def model_label(model: str) -> str:
    return "the physics" if model == REFERENCE_MODEL else model


def panels(titles: Sequence[str], columns: int = 3, height: float = 2.0, **sharing: Any) -> list[Axes]:
    """The axes of a new figure, in as few full rows as will hold them."""
    rows = math.ceil(len(titles) / columns)
    columns = math.ceil(len(titles) / rows)
    size = (PAGE_WIDTH, rows * height + 0.55) if columns > 1 else (0.75 * PAGE_WIDTH, 3.0)
    grid = Figure(figsize=size, layout="constrained").subplots(rows, columns, squeeze=False, **sharing)
    made: list[Axes] = list(grid.flat)
    for axes, title in zip(made, titles, strict=False):
        axes.set_title(textwrap.fill(title, 88 // columns, max_lines=3, placeholder="…"))
    for place in range(len(titles), len(made)):
        made[place].remove()
        made[place - columns].tick_params(labelbottom=True)
    return made[: len(titles)]


def named_lines(made: Sequence[Axes]) -> dict[str, Line2D]:
    """A line's name is its gid."""
    return {str(line.get_gid()): line for axes in made for line in axes.get_lines() if line.get_gid()}


def _legend_above(figure: Figure, lines: list[Line2D], names: list[str], columns: int) -> Legend:
    if matplotlib.__version_info__ >= (3, 7):
        return figure.legend(lines, names, loc="outside upper center", ncols=columns)
    # Debian 12's matplotlib leaves no room for a figure's legend.
    legend = figure.legend(lines, names, loc="upper center", ncols=columns)
    figure.set_layout_engine(
        "constrained", rect=(0, 0, 1, legend.get_window_extent().y0 / figure.bbox.height)
    )
    return legend


def finish(made: Sequence[Axes], x_label: str = "", y_label: str = "") -> Figure:
    """Gives their figure its labels and one legend."""
    figure = made[0].figure.figure
    assert isinstance(figure, Figure)
    if x_label:
        figure.supxlabel(x_label, fontsize="medium")
    if y_label:
        figure.supylabel(y_label, fontsize="medium")
    if lines := named_lines(made):
        # matplotlib hides a label that starts with an underscore.
        names = ["\N{ZERO WIDTH SPACE}" * name.startswith("_") + name[:70] for name in lines]
        fitting = max(1, int(14.5 * figure.get_figwidth()) // (max(map(len, names)) + 4))
        columns = math.ceil(len(names) / math.ceil(len(names) / fitting))
        legend = _legend_above(figure, list(lines.values()), names, columns)
        for line in legend.get_lines():
            line.set(linewidth=1.5, alpha=1)
    return figure


def draw_spread(axes: Axes, x: pd.Series, y: pd.Series, name: str, look: dict[str, Any]) -> None:
    """The mean of y at each x, in a band from its least to its greatest."""
    spread = y.groupby(x).agg(["mean", "min", "max"]).dropna()
    axes.fill_between(
        spread.index, spread["min"], spread["max"], color=look["color"], alpha=0.18, linewidth=0
    )
    axes.plot(spread.index, spread["mean"], gid=name, **look)


def tick_at(axes: Axes, values: pd.Series) -> None:
    """Marks the swept values on the x axis, if their labels have room. Call it once the scale is set."""
    ticks = np.unique(values)
    places = np.log(ticks) if axes.get_xscale() == "log" else ticks
    if len(ticks) > 1 and np.diff(places).min() >= np.ptp(places) / 6:
        axes.set_xticks(ticks, [f"{tick:.3g}" if abs(tick) < 100 else f"{tick:g}" for tick in ticks])
        axes.set_xticks([], minor=True)


def make_logarithmic(axes: Axes, side: str) -> None:
    """With plain numbers on it. Call it once the data are drawn."""
    axes.set(**{f"{side}scale": "log"})
    axis: Axis = getattr(axes, f"{side}axis")
    low, high = axis.get_view_interval()
    if high / low < 100:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low > 5 else (1, 1.5, 2, 3, 5, 7)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
