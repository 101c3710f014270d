"""What it costs to step the demo's oak from Python, frame by frame."""

import argparse
import time

from bough.benchmark.programs import say
from bough.benchmark.runtime import ROOT
from bough.benchmark.table import Report, at_most
from bough.tunnel import Tunnel

RATE, FRAMES = 30, 300


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def measure(options: argparse.Namespace) -> Report:
    say("Python: the demo's oak, frame by frame and in one call")
    tunnel = Tunnel(ROOT / "experiments" / "oak.toml", progress=False)
    (tree,) = tunnel.trees.values()
    state = tunnel.save()

    def seconds_for(calls: int) -> float:
        tunnel.restore(state)
        start = time.perf_counter()
        for _ in range(calls):
            tunnel.advance(FRAMES / RATE / calls)
            readings = tree.ends, tree.drag, tree.base_moment
        del readings
        return time.perf_counter() - start

    by_frames, whole = map(
        min, zip(*((seconds_for(FRAMES), seconds_for(1)) for _ in range(options.rounds)), strict=True)
    )
    work = "Time added by stepping frame by frame, and reading the pose and the loads in each"
    return Report([at_most(work, 100 * (by_frames / whole - 1), 5, " %")], [])
