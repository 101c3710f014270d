"""A bake as a game plays it, and what can be seen of that: docs/bakes.md, "Stretch and sway"."""

import numpy as np
from posing import Frame, played, wind_of

MOMENTS = 24
TURBULENCE = 0.2


def gusty_frames(speed, heading_deg):
    """Of 20 s. The runtime and the shaders make their own gusts, but `modal` is given the game's."""
    times = np.arange(1, 25 * MOMENTS + 1) / 30
    waves = 0.05 * 1.5 ** np.arange(10)[:, None]  # Hz
    sizes = waves ** (-1 / 3) / np.sqrt(np.sum(waves ** (-2 / 3)) / 2)
    phases = np.random.default_rng(1).random((2, 10, 1))
    along, across = TURBULENCE * (sizes * np.sin(2 * np.pi * (waves * times + phases))).sum(axis=1)
    wind = wind_of(speed, heading_deg)
    gusts = np.outer(along, wind) + np.outer(0.75 * across, wind_of(speed, heading_deg + 90))
    return [Frame(1 / 30, wind, TURBULENCE, gust=tuple(gust)) for gust in gusts]


class Motion:
    def __init__(self, folder, frames, every=1):
        found = played(folder, frames, every)
        self.rest, self.triangles = np.array(found["rest"]), np.array(found["triangles"])
        self.poses = np.array([pose["moved"] for pose in found["poses"]])
        self.height, self.size = np.ptp(self.rest[:, 2]), np.ptp(self.rest, axis=0).max()

    @classmethod
    def in_wind(cls, folder, speed, heading_deg=0):
        return cls(folder, gusty_frames(speed, heading_deg), 25)

    def strains(self):
        """Of each edge at each moment. One under a hundredth of the plant's size shows only a crease."""
        first, second = self.triangles, np.roll(self.triangles, 1, axis=1)
        before = np.linalg.norm(self.rest[first] - self.rest[second], axis=-1)
        after = np.linalg.norm(self.poses[:, first] - self.poses[:, second], axis=-1)
        return (after - before) / (before + 0.01 * self.size)

    @property
    def stretch(self):
        return np.abs(self.strains()).max()

    def sways(self):
        """The rms motion of each vertex, over the plant's height."""
        return np.sqrt(self.poses.var(axis=0).sum(axis=1)) / self.height

    @property
    def sway(self):
        return self.sways().max()

    @property
    def lift(self):
        """Of the foot, likewise."""
        on_ground = self.rest[:, 2] < self.rest[:, 2].min() + 0.01 * self.height
        return (self.poses - self.rest)[:, on_ground, 2].max() / self.height
