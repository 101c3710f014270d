"""Runs the experiments of Bough, a wind tunnel for trees, and reads their results."""

from bough.experiments import fit, open, risk, run, sweep
from bough.program import BoughError, BoughWarning
from bough.recording import Recording, RecordingError, Stand, Tree
from bough.sweeps import Sweep
from bough.units import Array

__version__ = "0.8.0"
__all__ = [
    "Array",
    "BoughError",
    "BoughWarning",
    "Recording",
    "RecordingError",
    "Stand",
    "Sweep",
    "Tree",
    "fit",
    "open",
    "risk",
    "run",
    "sweep",
]
