"""The three things that a record may be of. Each says how far a model is from it, once all that a sensor adds
of its own (an offset, a drift, a gain, a clock) has been fitted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline, PPoly
from scipy.optimize import least_squares, minimize_scalar
from scipy.signal import butter, sosfiltfilt, windows

from bough.calibration.subject import Subject, Values
from bough.program import BoughError
from bough.units import Floats

LEAST_ROWS = 5
MOST_SWINGS = 40  # of a decay, which by then is lost in the breeze
MOST_SECONDS = 600  # of sway in a wind
THREE_WAYS = (0, 60, 120)  # degrees


class NoDecayError(BoughError):
    pass


@dataclass(frozen=True)
class Match:
    """Of one sensor: the record and the model against x, and how much each point counts."""

    x: Floats
    measured: Floats
    model: Floats
    weights: Floats | float = 1.0
    delay: float = 0.0
    """s from the release to the first sample."""
    ringing: Floats | None = None
    """Of the limbs after a release, at all its samples and sensors."""
    trusted: Floats | None = None
    """The part of the model that hangs on the sensor's gain, if that is all that the record tells."""

    @property
    def residual(self) -> Floats:
        return self.weights * (self.measured - self.model)


def misfit_of(matches: Sequence[Match]) -> float:
    """Each sensor has a noise of its own."""
    return float(sum(np.log(np.mean(match.residual**2) + 1e-300) for match in matches))


def _fit_lines(times: Floats, measured: Floats, signals: Sequence[Floats], drifts: bool = True) -> Floats:
    """The best sum of an offset, a drift and the signals."""
    columns = [np.ones_like(times), *[times - times.mean()] * drifts, *signals]
    basis = np.column_stack([column / (np.linalg.norm(column) or 1) for column in columns])
    return np.asarray(basis @ np.linalg.lstsq(basis, measured, rcond=None)[0])


def _evened(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """On an even clock, with no trend, and zero in the gaps."""
    interval, is_read = float(np.median(np.diff(times))), np.isfinite(values)
    clock = np.arange(times[0], times[-1] + interval / 2, interval)
    times, values = times[is_read], values[is_read]
    is_near = abs(np.interp(clock, times, np.arange(len(times))) % 1 - 0.5) > 0.499
    is_near |= np.diff(times, append=np.inf)[np.searchsorted(times, clock, "right") - 1] < 1.5 * interval
    level = values - _fit_lines(times, values, [])
    return clock, np.where(is_near, np.interp(clock, times, level), 0)


def _power(clock: Floats, values: Floats, padding: int = 1) -> tuple[Floats, Floats]:
    size = padding * len(values)
    power = abs(np.fft.rfft(values * windows.tukey(len(values), 0.1), size)) ** 2
    return np.asarray(np.fft.rfftfreq(size, clock[1] - clock[0]), np.float64), np.asarray(power, np.float64)


class Trial(ABC):
    description: str
    keys: tuple[str, ...]
    """What it tells first."""
    labels: tuple[str, str]
    """Of a Match's x, and a pattern for its y."""
    frequency: float
    """Hz, of the sway as the record shows it, or else as the model starts."""
    heading_deg: float | None = None
    """Of a pull, to start from."""

    def __init__(self, subject: Subject, trusts_gain: bool) -> None:
        self.subject = subject
        for sensor in subject.sensors if trusts_gain else []:
            if sensor.scale is None:
                raise BoughError(
                    f'the size of column "{sensor.column}" counts here, but its unit is not known. '
                    f'Give one, as in --column "{sensor.column}={sensor.kind} ({_UNITS[sensor.kind]})"'
                )
        self.gains = [
            1 / sensor.scale if trusts_gain and sensor.scale else None for sensor in subject.sensors
        ]

    def _doubt_roots(self) -> None:
        """The size of a tilt at the foot hangs on the roots, which only a static pull can tell by it."""
        pairs = zip(self.subject.sensors, self.gains, strict=True)
        self.gains = [None if self.subject.reads_roots(sensor) else gain for sensor, gain in pairs]

    @abstractmethod
    def simulate(self, values: Values) -> Any: ...

    @abstractmethod
    def match(self, simulated: Any, pace: float = 1.0, near: Match | None = None) -> list[Match]:
        """`pace` runs the model's clock that much faster, as a stiffer tree's would.

        `near` is an earlier match, of a model that differs only a little. The new one then does so too.
        """

    def _best_line(
        self, n: int, times: Floats, measured: Floats, signal: Floats, *others: Floats, drifts: bool = True
    ) -> Floats:
        """The others have gains of their own. Even a true sensor may be mounted either way round."""
        if (gain := self.gains[n]) is None:
            return _fit_lines(times, measured, [signal, *others], drifts)
        fits = [
            known + _fit_lines(times, measured - known, others, drifts)
            for known in (gain * signal, -gain * signal)
        ]
        return min(fits, key=lambda fit: float(np.sum((measured - fit) ** 2)))


_UNITS = {"strain": "microstrain", "displacement": "mm", "tilt": "deg", "acceleration": "g"}


def first_heading(subject: Subject, rows: slice | NDArray[np.bool_]) -> float | None:
    """Of a pull, in degrees: as it is given, or roughly as those rows of the sensors with an axis show it."""
    if given := subject.config["pull"]["heading_deg"]:
        return float(given)
    xs, ys = ([own for own in subject.sensors if own.axis == axis] for axis in (0, 1))
    if not (xs and ys):
        return 0.0 if xs else 90.0 if ys else None
    for x, y in product(xs, ys):
        pair = np.array([x.values[rows], y.values[rows]])
        pair = pair[:, np.isfinite(pair).all(axis=0)]
        if (x.kind, x.unit) == (y.kind, y.unit) and pair.shape[1] >= LEAST_ROWS:
            along_x, along_y = np.linalg.eigh(np.cov(pair))[1][:, -1]
            return float(np.degrees(np.arctan2(along_y, along_x)) + 90) % 180 - 90
    return 45.0


class StaticPull(Trial):
    description, labels = "a static pull", ("force (N)", "{}")

    def __init__(self, subject: Subject, times: Floats, force: Floats) -> None:
        """Both are of the samples before any release."""
        super().__init__(subject, trusts_gain=True)
        if "height" not in subject.config["pull"]:
            raise BoughError(
                "a static pull needs the rope's height. Set pull.height, and any pull.incline_deg"
            )
        self.times, self.force = times, force
        self.heading_deg = first_heading(subject, slice(len(times)))
        at_foot = [subject.reads_roots(sensor) for sensor in subject.sensors]
        self.keys = ("youngs_modulus",) * (not all(at_foot)) + ("root_stiffness",) * any(at_foot)
        self.frequency = subject.frequency(subject.start)
        self.load = 0.7 * float(np.nanmax(abs(force)))  # where the bend's slope is about its mean
        # A force that rises evenly cannot be told from a drift.
        is_read = np.isfinite(force)
        self.drifts = bool(np.corrcoef(times[is_read], force[is_read])[0, 1] ** 2 < 0.8)

    def simulate(self, values: Values) -> Floats:
        return self.subject.held(values, self.load, values["pull_heading"], self.frequency) / self.load

    def match(self, simulated: Floats, pace: float = 1.0, near: Match | None = None) -> list[Match]:
        matches = []
        for n, sensor in enumerate(self.subject.sensors):
            values = sensor.values[: len(self.times)]
            is_read = np.isfinite(values + self.force)
            force, signal = self.force[is_read], (sensor.kind != "acceleration") * simulated[n] / pace**2
            times = self.times[is_read]
            line = self._best_line(n, times, values[is_read], signal * force, drifts=self.drifts)
            trusted = line - _fit_lines(times, line, [], self.drifts) if signal else None
            matches.append(Match(force, values[is_read], line, trusted=trusted))
        return matches


class Release(Trial):
    description, keys, labels = "a free decay", ("youngs_modulus", "damping_ratio"), ("time (s)", "{}")

    def __init__(
        self, subject: Subject, times: Floats, force: float | None, trusts_gain: bool, first: int = 0
    ) -> None:
        """`force` is the rope's, if it is known. The release is not before the sample `first`."""
        super().__init__(subject, trusts_gain)
        self._doubt_roots()
        self.force, self.times = force, times
        start, self.frequency = self._find_decay(first)
        self.period = 1 / self.frequency
        self.since = times - start
        # The held bend hangs on the knot's height, and its fault would pass for the drag of a wide swing.
        self.window = (self.since >= self.period / 2) & (self.since <= MOST_SWINGS * self.period)
        self.duration = float(self.since[self.window].max(initial=0))
        if self.duration < 3 * self.period:
            raise NoDecayError(
                "it shows no free decay of three swings or more. With a force or a wind, name those columns"
            )
        # Otherwise only the limbs' ringing would tell the roots from the wood, and that is too unsure.
        kinds = {sensor.kind for sensor, gain in zip(subject.sensors, self.gains, strict=True) if gain}
        self.has_sizes = len(kinds) + (force is not None) > 1
        self.heading_deg = first_heading(subject, self.window & (self.since < 2 * self.period))

    def _find_decay(self, first: int) -> tuple[float, float]:
        """When it starts, and its frequency, by the sensor that rings the most."""
        found = []
        for sensor in self.subject.sensors:
            clock, values = _evened(self.times[first:], sensor.values[first:])
            if sensor.kind == "acceleration":  # in which the twigs would drown the sway
                values = np.cumsum(values)
            start = 0
            # A slow pull would outweigh the sway, until the start is known.
            for exponent in (2, 0.5):
                frequencies, power = _power(clock[start:], values[start:] - values[start:].mean(), 8)
                is_sway = frequencies > 2.5 / (clock[-1] - clock[start])
                # Noise grows with the same weight, so only what stands well above it counts.
                weighted = np.maximum(power - 20 * np.median(power), 0) * frequencies**exponent * is_sway
                peak = int(np.argmax(weighted))
                if weighted[peak] == 0:
                    break
                half = max(round(0.5 / frequencies[peak] / (clock[1] - clock[0])), 1)
                swings = abs(values[: -2 * half] - 2 * values[half:-half] + values[2 * half :])
                start = min(int(np.argmax(swings >= 0.9 * swings.max())), len(values) - 8)
            else:
                found.append((power[peak] / np.median(power), float(clock[start]), float(frequencies[peak])))
        if not found:
            raise NoDecayError("it shows no sway above its noise")
        _, widest, frequency = max(found)
        # One that is across the pull may swing widest only after a beat.
        starts = [own for _, own, its in found if abs(its / frequency - 1) < 0.2]
        return min(own for own in starts if own > widest - 10 / frequency), frequency

    def simulate(self, values: Values) -> Any:
        interval = min(float(np.median(np.diff(self.times))) / 2, self.period / 24)
        force = self.force or self.subject.force_for(values["pull_strain"])
        duration = 1.2 * self.duration + 3 * self.period
        interval = max(interval, self.period / 100)
        whole = self.subject.released(
            values, force, values["pull_heading"], self.frequency, duration, interval
        )
        # The limbs' ringing hangs on how the rope let go and on the logger, so it has a gain of its own.
        times = np.arange(-4 * self.period, whole.x[-1], interval)
        signals = whole(np.maximum(times, 0))
        sway = sosfiltfilt(butter(4, 1.8 * self.frequency, fs=1 / interval, output="sos"), signals, axis=0)
        return CubicSpline(times, np.stack([sway, signals - sway], axis=-1))

    def beats(self, heading_deg: float, easiest_deg: float) -> bool:
        """Whether some sensor gets a fair share of each of the tree's two sways."""
        for sensor in self.subject.sensors:
            own = heading_deg if sensor.axis is None else 90 * sensor.axis
            angles = np.radians(np.array([heading_deg, own]) - easiest_deg)
            shares = abs(np.cos(angles).prod()), abs(np.sin(angles).prod())
            if min(shares) > 0.1 * max(shares):
                return True
        return False

    def turned(self, simulated: Sequence[CubicSpline], turn_deg: float) -> PPoly:
        """A pull at any turn, from those at THREE_WAYS. It is exact while the swing is small."""
        angles = np.radians(turn_deg - np.array(THREE_WAYS))
        # A sensor in line with the pull turns with it.
        shares = [
            (1 + 2 * np.cos(2 * angles)) / 3 if sensor.axis is None else 2 * np.cos(angles) / 3
            for sensor in self.subject.sensors
        ]
        return PPoly(np.einsum("sw,wptsk->ptsk", shares, [own.c for own in simulated]), simulated[0].x)

    def matches_at(
        self,
        simulated: PPoly,
        pace: float,
        delay: float,
        ringing: Floats | None = None,
        is_rough: bool = False,
    ) -> list[Match]:
        """`ringing` replaces its own. A rough match allows for errors in the damping and the delay."""
        clock = np.minimum(pace * (self.since[self.window] + delay), simulated.x[-1])
        sway, own = np.moveaxis(simulated(clock), -1, 0)
        ringing = own if ringing is None else ringing
        slack = [clock[:, None] * sway, simulated(clock, 1)[..., 0]] if is_rough else []
        signals, matches = np.array([sway, ringing, *slack]), []
        for n, sensor in enumerate(self.subject.sensors):
            is_read = np.isfinite(sensor.values[self.window])
            times, values = self.times[self.window][is_read], sensor.values[self.window][is_read]
            line = self._best_line(n, times, values, *signals[:, is_read, n])
            matches.append(Match(times, values, line, delay=delay, ringing=ringing))
        return matches

    def match(self, simulated: Any, pace: float = 1.0, near: Match | None = None) -> list[Match]:
        """Near another it keeps that one's ringing, or a fit would damp the limbs to hide their faults."""

        def misfit(delay: float, ringing: Floats | None = None) -> float:
            return misfit_of(self.matches_at(simulated, pace, delay, ringing))

        def floor_near(delay: float, ringing: Floats | None = None) -> float:
            bounds, options = (
                (delay - self.period / 12, delay + self.period / 12),
                {"xatol": 1e-7 * self.period},
            )
            return float(minimize_scalar(misfit, bounds=bounds, args=(ringing,), options=options).x)

        if near is None:
            delays = self.period * np.arange(-0.5, 2.01, 1 / 12)
            misfits = np.array([misfit(delay) for delay in delays])
            # Each half swing has a valley, and the grid is too coarse to tell which is deepest.
            valleys = [
                own for n, own in enumerate(delays) if misfits[n] == misfits[max(n - 1, 0) : n + 2].min()
            ]
            near = self.matches_at(simulated, pace, min(map(floor_near, valleys), key=misfit))[0]
        return self.matches_at(simulated, pace, floor_near(near.delay, near.ringing), near.ringing)


class Sway(Trial):
    """By spectra, since one anemometer cannot tell the gusts that a whole crown feels."""

    description, keys = "its sway in the measured wind", ("youngs_modulus", "damping_ratio")
    labels = ("frequency (Hz)", "power of {}")

    def __init__(self, subject: Subject, times: Floats, wind: Floats, trusts_gain: bool) -> None:
        super().__init__(subject, trusts_gain)
        self._doubt_roots()
        # The windiest stretch.
        sums = np.cumsum(np.sum(wind**2, axis=1))
        ends = np.searchsorted(times, times + MOST_SECONDS, "right") - 1
        first = int(np.argmax(sums[ends] - sums))
        self.window = slice(first, ends[first] + 1)
        self.times = times[self.window] - times[first]
        self.wind = np.column_stack([self.times, wind[self.window]])
        if np.ptp(self.wind[:, 1:], axis=0).max() == 0:
            raise BoughError("its wind never changes, so it says nothing of the sway")
        self.frequency = self._find_sway()
        if self.frequency * self.times[-1] < 20:
            raise BoughError(
                f"sway in a wind needs 20 swings, and it has {self.frequency * self.times[-1]:.0f}"
            )
        frequencies = _power(*_evened(self.times, self.times))[0]
        edges = [max(0.15 * self.frequency, 3 * frequencies[1])]
        while edges[-1] < min(2.5 * self.frequency, 0.9 * frequencies[-1]):
            edges.append(edges[-1] + max(0.03 * edges[-1], 3 * frequencies[1]))
        self.edges = np.unique(np.searchsorted(frequencies, edges).clip(max=len(frequencies) - 1))
        self.centres = np.add.reduceat(frequencies, self.edges)[:-1] / np.diff(self.edges)

    def _find_sway(self) -> float:
        """The peak that stands highest over the spectrum round it."""
        sensor = self.subject.sensors[0]
        frequencies, power = _power(*_evened(self.times, sensor.values[self.window]))
        sums = np.cumsum(power)

        def mean_between(low: Floats, high: Floats) -> Floats:
            return np.asarray(
                (np.interp(high, frequencies, sums) - np.interp(low, frequencies, sums)) / (high - low)
            )

        guess = self.subject.frequency(self.subject.start)
        trials = np.geomspace(max(guess / 3, 10 * frequencies[1]), min(3 * guess, 0.7 * frequencies[-1]), 400)
        below, above = mean_between(0.6 * trials, 0.85 * trials), mean_between(1.15 * trials, 1.4 * trials)
        return float(trials[np.argmax(mean_between(0.94 * trials, 1.06 * trials) / np.sqrt(below * above))])

    def simulate(self, values: Values) -> Any:
        return self.subject.blown(values, self.wind, self.frequency, 1 / (16 * self.frequency))

    def _in_bands(self, values: Floats, pace: float = 1.0) -> tuple[Floats, Floats]:
        frequencies, power = _power(*_evened(self.times, values))
        moved = np.interp(frequencies, pace * frequencies, power)
        return np.add.reduceat(moved, self.edges)[:-1] / np.diff(self.edges), power

    def match(self, simulated: Any, pace: float = 1.0, near: Match | None = None) -> list[Match]:
        signals, matches = simulated(self.times), []
        for n, sensor in enumerate(self.subject.sensors):
            values = sensor.values[self.window]
            measured, power = self._in_bands(values)
            model = self._in_bands(np.where(np.isfinite(values), signals[:, n], np.nan), pace)[0]
            noise = min(float(np.median(power[-len(power) // 5 :])) / np.log(2), measured.min())
            matches.append(self._match_bands(np.log(measured), model, noise, self.gains[n]))
        return matches

    def _match_bands(self, measured: Floats, model: Floats, noise: float, gain: float | None) -> Match:
        # A crown averages out short gusts, by some smooth factor.
        x, weights = self.centres / self.frequency, np.sqrt(np.diff(self.edges))
        basis = np.column_stack([x, x**2, *[np.ones_like(x)] * (gain is None)])
        level = np.log(model + 1e-300) + 2 * np.log(gain or 1)

        def shaped(factors: Floats) -> Floats:
            return np.asarray(np.logaddexp(level + basis @ factors, np.log(noise + 1e-300)))

        guess = np.linalg.lstsq(basis, measured - level, rcond=None)[0]
        best = least_squares(
            lambda factors: weights * (measured - shaped(factors)), guess, ftol=1e-14, xtol=1e-14
        )
        return Match(self.centres, measured, shaped(best.x), weights)


def _pulls_in(
    subject: Subject, times: Floats, force: Floats, has_clock: bool, trusts_gain: bool
) -> list[Trial]:
    """A static pull, a release, or the one and then the other."""
    read = np.flatnonzero(np.isfinite(force))
    sizes, peak = abs(force[read]), int(np.nanargmax(abs(force)))
    # A rope that is let go loses its load within a quarter of a swing, or a few samples.
    quarter = 0.25 / subject.frequency(subject.start) / np.median(np.diff(times[read]))
    span = max(3, round(quarter))
    drops = read[:-span][sizes[:-span] - sizes[span:] > 0.5 * abs(force[peak])]
    drops = drops[drops >= peak]
    end, release = len(times), None
    has_units = all(sensor.scale for sensor in subject.sensors)
    has_units &= any(sensor.kind != "acceleration" for sensor in subject.sensors)

    def is_static(rows: Floats) -> bool:
        return bool(np.nanmax(rows) - np.nanmin(rows) > 0.3 * np.nanmax(abs(rows)))

    if has_clock and len(drops) > 0 and len(times) - peak > 50:
        last = int(drops[0])
        # A slack rope shows the cell's offset.
        force = force - np.median(force[read[read >= last][span:]])
        has_static = has_units and is_static(force[: last + 1])
        held = float(np.median(abs(force[read[read >= last][: span // 2]])))
        try:
            release = Release(subject, times, held, has_static or trusts_gain, last + 1)
        except NoDecayError:  # the rope was eased off, or the logger is too slow for the sway
            if not has_static:
                raise
            end = last + 1
        else:
            if not has_static:
                return [release]
            end = last + 1
    if not is_static(force[:end]):
        raise BoughError("its force hardly changes, so an offset cannot be told from a bend")
    return [StaticPull(subject, times[:end], force[:end]), *([release] if release else [])]


def trials_in(
    subject: Subject, record: dict[str, Any], force: Floats | None, trusts_gain: bool
) -> list[Trial]:
    times = np.array(record["times"])
    if force is not None:
        return _pulls_in(subject, times, force, record["has_clock"], trusts_gain)
    if len(times) < 8:
        raise BoughError(f"it has only {len(times)} rows")
    if "wind" not in record:
        return [Release(subject, times, subject.config["pull"]["force"] or None, trusts_gain)]
    wind = np.array(record["wind"])
    if not (record["has_direction"] and any(sensor.axis is not None for sensor in subject.sensors)):
        flat = wind[:, 0] + 1j * wind[:, 1]
        flat *= np.exp(1j * (np.radians(subject.config["wind"]["heading_deg"]) - np.angle(flat.sum())))
        wind[:, 0], wind[:, 1] = flat.real, flat.imag
    return [Sway(subject, times, wind, trusts_gain)]
