"""The flow on which Bough and its peers are timed: the Taylor-Green vortex in a cube of side 2 pi.

    u = sin x cos y cos z,  v = -cos x sin y cos z,  w = 0

The planes z = 0 and z = 2 pi are mirrors of this flow, so slip walls and a period there give the same answer.
tests/benchmarks/fluid_step_benchmark.cpp sets up the same flow for Bough.
"""

import math
from dataclasses import dataclass

from bough.benchmark.programs import BenchmarkError

SIDE = 2 * math.pi  # m
REYNOLDS_NUMBER = 1600
INITIAL_ENERGY = 1 / 8  # m^2/s^2


@dataclass(frozen=True)
class VortexRun:
    seconds_per_step: float  # the median
    time_step: float  # s of flow, the mean
    energy: float  # m^2/s^2 at the end

    @property
    def cost(self) -> float:
        """Seconds of computing for one of flow."""
        return self.seconds_per_step / self.time_step

    def checked(self, code: str) -> "VortexRun":
        """Refuses a run that blew up or set up another flow. The vortex loses under 3 % in its first 2 s."""
        if not 0.97 < self.energy / INITIAL_ENERGY < 1.001:
            raise BenchmarkError(
                f"{code} ended with a kinetic energy of {self.energy:.4g}, not near {INITIAL_ENERGY}"
            )
        return self
