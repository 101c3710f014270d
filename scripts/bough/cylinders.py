"""A tree from arrays."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bough.compiled import checked_floats, core
from bough.program import BoughError
from bough.units import Array


class Cylinders(os.PathLike[str]):
    """N cylinders in m, with z up, in any order. It goes wherever a tree file may, and is repaired as one is.

    `parent` has each one's index, or -1 for the root. One `radius` may stand for all.
    """

    def __init__(self, parent: ArrayLike, start: ArrayLike, end: ArrayLike, radius: ArrayLike) -> None:
        parents = checked_floats("parent", parent, None)
        count = len(parents)
        if (odd := np.flatnonzero((parents != np.round(parents)) | (abs(parents) > 1e9))).size > 0:
            raise BoughError(
                f"parent[{odd[0]}] is {parents[odd[0]]:g}, but must be the index of a cylinder, or -1"
            )
        radii = checked_floats("radius", np.full(count, radius) if np.isscalar(radius) else radius, count)
        ends = [checked_floats(name, own, count, 3) for name, own in (("start", start), ("end", end))]
        rows = np.column_stack([parents, *ends, radii])
        self._table = core.Table(rows.tobytes())
        self.parent = parents.astype(np.intp)
        self.start, self.end, self.radius = (
            Array(rows[:, part], "m") for part in (slice(1, 4), slice(4, 7), 7)
        )
        for array in (self.parent, self.start, self.end, self.radius):
            array.flags.writeable = False  # the table would not follow

    def __fspath__(self) -> str:
        """Of its table, which lasts as long as it does."""
        return os.fsdecode(self._table.path())

    def __len__(self) -> int:
        return len(self.parent)

    def __repr__(self) -> str:
        return f"<Cylinders: {len(self)}, {np.ptp([self.start[:, 2], self.end[:, 2]]):.3g} m tall>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Cylinders, (self.parent, self.start, self.end, self.radius)

    def kept_in(self, folder: Path) -> Path:
        """A lasting copy of its table, named for what it holds, so that a run can be repeated."""
        table = Path(self).read_bytes()
        path = folder / f"cylinders-{hashlib.sha256(table).hexdigest()[:12]}.csv"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}.part")
            draft.write_bytes(table)
            draft.replace(path)
        return path.absolute()
