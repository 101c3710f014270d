"""Runs the experiments of Bough, a wind tunnel for trees, and reads their results."""

from bough.cylinders import Cylinders
from bough.experiments import calibrate, fit, inspect, modes, open, risk, run, sweep
from bough.own_models import Frame
from bough.program import BoughError, BoughWarning
from bough.recording import Recording, RecordingError, Stand, Tree
from bough.surveys import survey
from bough.sweeps import Sweep
from bough.tunnel import LiveTree, State, Tunnel, WindGrid
from bough.units import Array

__version__ = "0.12.0"
__all__ = [
    "Array",
    "BoughError",
    "BoughWarning",
    "Cylinders",
    "Frame",
    "LiveTree",
    "Recording",
    "RecordingError",
    "Stand",
    "State",
    "Sweep",
    "Tree",
    "Tunnel",
    "WindGrid",
    "calibrate",
    "fit",
    "inspect",
    "modes",
    "open",
    "risk",
    "run",
    "survey",
    "sweep",
]
