"""Plays cheap models that are written in Python, in the very wind that Bough's own were given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from bough.compiled import checked_floats, core, encoded_path, encoded_settings, parsed, unpacked
from bough.program import Settings
from bough.units import Array


@dataclass(frozen=True)
class Frame:
    """What a game knows. The first is a calm, and those of the spin-up have negative times."""

    time: float
    dt: float
    """s since the last."""
    wind: Array
    """S x 3, at the tree's `stations`; of a stand, C x S x 3."""
    weather: Array
    """3: the wind without its gusts, at the reference height."""


Step = Callable[[Frame], ArrayLike]
"""Gives the displacement of the tracked tips: M x 3, or of a stand C x M x 3."""


def compare_with(
    recording: Path,
    settings: Settings | None,
    steps: Mapping[str, Mapping[str, Step]],
    shapes: Mapping[str, tuple[int, ...]],
) -> Any:
    """The JSON of `bough compare`. `steps` are by model and tree, and `shapes` are each tree's tips'."""

    def play(model: str, tree: str, time: float, dt: float, wind: bytearray, weather: ArrayLike) -> bytes:
        winds = Array(unpacked(wind, "m/s", 3).reshape(*shapes[tree][:-2], -1, 3), "m/s")
        moved = steps[model][tree](Frame(time, dt, winds, Array(weather, "m/s")))
        return checked_floats(
            f"at {time:g} s, the displacement from {model!r}", moved, *shapes[tree]
        ).tobytes()

    return parsed(core.compare(encoded_path(recording), encoded_settings(settings), list(steps), play))
