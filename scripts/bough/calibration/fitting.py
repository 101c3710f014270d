"""Gauss-Newton on whole simulations, and which keys the record can tell apart."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear
from scipy.signal import fftconvolve

from bough.calibration.subject import Subject
from bough.calibration.trials import Match, Release, Trial, misfit_of
from bough.units import Floats

# A difference between two keys that is any slighter is no surer than the model's own faults.
LEAST_OWN_SHARE = 0.05
# The strain of a pull whose force is not known. It matters only through the drag, which grows with the swing.
USUAL_STRAIN, STRAIN_DOUBT = 4e-4, 1e-3


@dataclass(frozen=True)
class Unknown:
    """A key, by a coordinate in which the record changes evenly."""

    key: str
    start: float
    value_at: Callable[[float], float]
    step: float
    stride: float
    """The most that one iteration may take."""
    bounds: tuple[float, float]
    widest_error: Callable[[float], float]
    """With which it is still told."""


def unknowns_of(subject: Subject) -> dict[str, Unknown]:
    """In the order in which they are tried."""
    start, stem = subject.start, subject.stem_stiffness()

    def by_ratio(key: str, step: float, most: float, error: float) -> Unknown:
        bounds = np.log(start[key]) - 5, np.log(min(150 * start[key], most))
        return Unknown(key, np.log(start[key]), np.exp, step, 0.7, bounds, lambda _: error)

    def root_at(share: float) -> float:
        return stem / share if share > 0 else np.inf

    unknowns = [
        by_ratio("youngs_modulus", 1e-3, 1e15, 0.15),
        Unknown(
            "damping_ratio", start["damping_ratio"], float, 1e-3, 0.05, (0, 0.49), lambda x: max(x / 2, 0.01)
        ),
        *[
            by_ratio(key, 0.01, most, 0.25)
            for key, most in [("leaf_area", 9e4), ("drag_coefficient", 9.8)]
            if start[key] > 0
        ][:1],
        Unknown(
            "root_stiffness", stem / start["root_stiffness"], root_at, 1e-3, 0.3, (0, 100), lambda x: x / 3
        ),
        Unknown("pull_strain", USUAL_STRAIN, float, 2e-5, 1e-3, (1e-5, 5e-3), lambda _: 0),
    ]
    return {unknown.key: unknown for unknown in unknowns}


class Fit:
    def __init__(
        self,
        subject: Subject,
        trials: Sequence[Trial],
        allowed: Sequence[str],
        threads: int,
        progress: Callable[[float], None],
    ) -> None:
        self.subject, self.trials, self.progress = subject, trials, progress
        self.unknowns, self.pool = unknowns_of(subject), ThreadPoolExecutor(threads)
        self.place = {key: unknown.start for key, unknown in self.unknowns.items()}
        self.allowed = [key for key in self.unknowns if key in allowed]
        has_no_force = any(isinstance(trial, Release) and trial.force is None for trial in trials)
        first = [key for key in self.allowed if any(key in trial.keys for trial in trials)]
        if "youngs_modulus" not in first:  # then another key has to set the frequency
            first = [*[key for key in self.allowed if key != "damping_ratio"][:1], *first]
        self.nuisances, self.free = ["pull_strain"] * has_no_force, first
        self.reasons: dict[str, str] = {}
        """Why a key is not told."""
        self.matches: list[Match] = []
        self.columns: dict[str, Floats] = {}
        self.frequency_doubt = 0.0
        """Its share, from not knowing which way the tree was pulled."""
        self._runs = 0

    def values(self, place: dict[str, float]) -> dict[str, float]:
        return self.subject.start | {
            key: float(self.unknowns[key].value_at(x))
            for key, x in place.items()
            if x != self.unknowns[key].start or key == "pull_strain"
        }

    def _moved(self, key: str, by: float) -> dict[str, float]:
        return self.place | {key: self.place[key] + by}

    def _matches_at(self, place: dict[str, float], near: float | None = None) -> list[Match]:
        matches = [
            own for trial in self.trials for own in trial.match(trial.simulate(self.values(place)), near=near)
        ]
        self._runs += 1
        self.progress(1 - np.exp(-self._runs / 12))
        return matches

    def _residual(self, matches: list[Match], place: dict[str, float]) -> Floats:
        """In units of each sensor's scatter, and then the doubt of the pull."""
        scatters = [
            max(np.std(own.residual), 1e-5 * np.std(own.weights * own.measured)) for own in self.matches
        ]
        parts = [match.residual / scatter for match, scatter in zip(matches, scatters, strict=True)]
        return np.concatenate([*parts, [(place["pull_strain"] - USUAL_STRAIN) / STRAIN_DOUBT]])

    def _differentiate(self, keys: Sequence[str]) -> None:
        places = [self._moved(key, self.unknowns[key].step) for key in keys]
        here = self._residual(self.matches, self.place)
        moved = self.pool.map(self._matches_at, places, [self.matches[-1].delay] * len(keys))
        for key, place, matches in zip(keys, places, moved, strict=True):
            self.columns[key] = (self._residual(matches, place) - here) / self.unknowns[key].step

    def covariance(self, keys: Sequence[str]) -> Floats:
        """Of their coordinates. It allows for residuals that go together, as a model's own faults do."""
        jacobian = np.column_stack([self.columns[key] for key in keys])
        sizes = np.linalg.norm(jacobian, axis=0) + 1e-300
        jacobian = jacobian / sizes
        white = np.linalg.inv(jacobian.T @ jacobian + 1e-12 * np.eye(len(keys)))
        residual, spread, first = self._residual(self.matches, self.place), jacobian.copy(), 0
        for match in self.matches:
            part, count = slice(first, first + len(match.x)), len(match.x)
            taper = np.maximum(1 - abs(np.arange(1 - count, count)) / (count / 12 + 1), 0)
            alike = taper * fftconvolve(residual[part], residual[part][::-1]) / count
            spread[part] = fftconvolve(jacobian[part], alike[:, None], "same", axes=0)
            first += count
        coloured = white @ jacobian.T @ spread @ white
        # Some of the residual has been fitted away.
        freedom = first / max(first - len(keys) - 3 * len(self.matches), 1)
        growth = np.sqrt(freedom * np.maximum(np.diag(coloured) / np.diag(white), 1)) / sizes
        return np.asarray(white * np.outer(growth, growth))

    def _find_frequency(self) -> None:
        """Least squares finds only the nearest valley, and there is one for each swing gained or lost."""
        key = self.free[0]
        unknown, trial = self.unknowns[key], self.trials[-1]
        if key == "damping_ratio":
            return
        wanted, now = trial.frequency, self.subject.frequency(self.values(self.place))
        nudge = 50 * unknown.step
        slope = np.log(self.subject.frequency(self.values(self._moved(key, nudge))) / now) / nudge

        def tune(factor: float) -> None:
            stride = np.clip(np.log(factor) / (slope or np.inf), -2, 2)
            self.place[key] = float(np.clip(self.place[key] + stride, *unknown.bounds))

        for _ in range(5):
            if abs(wanted / now - 1) > 0.02:
                tune(wanted / now)
                now = self.subject.frequency(self.values(self.place))
        for _ in range(3):
            simulated = trial.simulate(self.values(self.place))

            pace = 1.0
            for reach, count in [(0.18, 37), (0.008, 9)]:
                paces = pace * np.exp(np.linspace(-reach, reach, count))
                pace = paces[np.argmin([misfit_of(trial.match(simulated, own)) for own in paces])]
            tune(pace)
            if abs(pace - 1) < 0.03:
                break

    def _descend(self) -> None:
        keys = self.free + self.nuisances
        for _ in range(15):
            self.columns = {}
            self._differentiate(keys)
            residual = self._residual(self.matches, self.place)
            here, steps = np.array([[self.place[key], self.unknowns[key].step] for key in keys]).T
            low, high = np.array([self.unknowns[key].bounds for key in keys]).T
            strides = np.array([self.unknowns[key].stride for key in keys])
            bounds = np.maximum(low - here, -strides) / steps, np.minimum(high - here, strides) / steps
            jacobian = np.column_stack([self.columns[key] for key in keys]) * steps
            change = steps * lsq_linear(jacobian, -residual, bounds, "bvls").x
            errors = np.sqrt(np.diag(self.covariance(keys)))
            for share in (1, 0.3, 0.1):
                place = self.place | dict(
                    zip(keys, np.clip(here + share * change, low, high).round(12).tolist(), strict=True)
                )
                matches = self._matches_at(place)
                if np.sum(self._residual(matches, place) ** 2) < np.sum(residual**2):
                    self.place, self.matches = place, matches
                    break
                if (abs(share * change) < 0.3 * errors).all():
                    return
            else:
                return
            if (abs(change) < 0.5 * errors).all():
                return

    def _rival_of(self, key: str, others: Sequence[str]) -> str | None:
        """The one among them that changes the record most as it does, if together they leave it nothing."""
        column, *rest = (
            self.columns[own][:-1] / (np.linalg.norm(self.columns[own][:-1]) + 1e-300)
            for own in [key, *others]
        )
        if not rest:
            return None
        shares = np.linalg.lstsq(np.column_stack(rest), column, rcond=None)[0]
        own_share = np.linalg.norm(column - np.column_stack(rest) @ shares)
        return others[int(np.argmax(abs(shares)))] if own_share < LEAST_OWN_SHARE else None

    def _why_untold(self, key: str, others: Sequence[str]) -> str | None:
        if np.linalg.norm(self.columns[key]) * self.unknowns[key].stride < 1:
            return "it hardly changes this record"
        is_drag = key in ("leaf_area", "drag_coefficient") and len(others) > 0
        if is_drag and self.nuisances and None in self.trials[-1].gains:
            return "this record cannot tell it from the size of the swing. Give pull.force"
        if rival := self._rival_of(key, others):
            return f"this record cannot tell it from {rival}"
        keys = [key, *others, *self.nuisances]
        error, unknown = np.sqrt(self.covariance(keys)[0, 0]), self.unknowns[key]
        # Where it would go, if it is not yet free.
        jacobian = np.column_stack([self.columns[own] for own in keys])
        sizes = np.linalg.norm(jacobian, axis=0)
        change = (
            np.linalg.lstsq(jacobian / sizes, -self._residual(self.matches, self.place), rcond=None)[0][0]
            / sizes[0]
        )
        if error < unknown.widest_error(self.place[key] + (key not in self.free) * change):
            return None
        if key == "root_stiffness":
            return "this record cannot tell the roots from a clamp"
        return "this record leaves it too uncertain"

    def _fit_afresh(self) -> float:
        """Returns its misfit."""
        self._find_frequency()
        self.matches = self._matches_at(self.place)
        self._descend()
        return misfit_of(self.matches)

    def _fit_first(self) -> None:
        """A tree is stiffer one way than another. Where a pull's way is not known, its beats may show it."""
        misfit, trial = self._fit_afresh(), self.trials[-1]
        if not isinstance(trial, Release) or trial.knows_heading:
            return
        heading_deg, split = self.subject.sway_heading(self.values(self.place))
        if split < 0.002:
            return
        first = dict(self.place), self.matches, self.columns
        trial.heading_deg = heading_deg
        if self._fit_afresh() < misfit + len(self.matches) * np.log(1.2):
            self.frequency_doubt = split / 2
        else:
            trial.heading_deg, (self.place, self.matches, self.columns) = 0, first

    def run(self) -> list[str]:
        """Returns the keys that it tells."""
        with self.pool:
            self._fit_first()
            for key in self.allowed:
                if key in self.free:
                    continue
                self._differentiate([own for own in self.allowed if own not in self.columns])
                if reason := self._why_untold(key, self.free):
                    self.reasons[key] = reason
                    continue
                self.free.append(key)
                self._descend()
        for n, key in enumerate(self.free):
            if reason := self._why_untold(key, self.free[:n]):
                self.reasons[key] = reason
        return [key for key in self.free if key not in self.reasons]

    def with_errors(self, told: Sequence[str]) -> dict[str, tuple[float, float]]:
        """Their values and the sway's frequency, each with its standard error."""
        keys = [*told, *(key for key in self.free + self.nuisances if key not in told)]
        covariance = self.covariance(keys)[: len(told), : len(told)]
        values, frequency = self.values(self.place), self.subject.frequency(self.values(self.place))
        moved = [self.values(self._moved(key, self.unknowns[key].step)) for key in told]
        steps = np.array([self.unknowns[key].step for key in told])
        slopes = (
            np.array(
                [
                    0
                    if key in ("damping_ratio", "drag_coefficient")
                    else self.subject.frequency(own) - frequency
                    for key, own in zip(told, moved, strict=True)
                ]
            )
            / steps
        )
        if slopes[0] != 0:
            covariance[0, 0] += (self.frequency_doubt * frequency / slopes[0]) ** 2
        errors = np.sqrt(np.diag(covariance)) / steps
        found = {
            key: (values[key], float(abs(own[key] - values[key]) * error))
            for key, own, error in zip(told, moved, errors, strict=True)
        }
        if slopes.any():
            found["sway_frequency"] = frequency, float(np.sqrt(slopes @ covariance @ slopes))
        return found
