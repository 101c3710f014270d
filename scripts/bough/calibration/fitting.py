"""Gauss-Newton on whole simulations, and which keys the record can tell apart."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear, minimize_scalar
from scipy.signal import fftconvolve

from bough.calibration.subject import Subject
from bough.calibration.trials import THREE_WAYS, Match, Release, StaticPull, Trial, misfit_of
from bough.units import Floats

# A difference between two keys that is any slighter is no surer than the model's own faults.
LEAST_OWN_SHARE = 0.05
# The strain of a pull whose force is not known. It matters only through the drag, which grows with the swing.
USUAL_STRAIN, STRAIN_DOUBT = 4e-4, 1e-3
LEAST_SPLIT = 0.002  # between the frequencies of two sways that can be told apart
CLEAR_EVIDENCE = 9  # as a chi-squared: three standard errors


def _autocovariance(residual: Floats) -> Floats:
    """By lag, from the most negative. Long lags are tapered away, as mere chance."""
    count = len(residual)
    taper = np.maximum(1 - abs(np.arange(1 - count, count)) / (count / 12 + 1), 0)
    return np.asarray(taper * fftconvolve(residual, residual[::-1]) / count)


def evidence(worse: Sequence[Match], better: Sequence[Match]) -> float:
    """The fall in chi-squared. Residuals that go together count as fewer."""
    total = 0.0
    for old, new in zip((own.residual for own in worse), (own.residual for own in better), strict=True):
        change = old - new
        variance = change @ fftconvolve(change, _autocovariance(new), "same") / (change @ change + 1e-300)
        total += float((old @ old - new @ new) / max(variance, np.var(new), 1e-300))
    return total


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
        Unknown("pull_heading", 0, float, 0.2, 20, (-1e3, 1e3), lambda _: 0),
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
        self._is_static = isinstance(trials[-1], StaticPull)
        # Some key has to set the frequency, or the bend.
        if not (first if self._is_static else "youngs_modulus" in first):
            first = list(
                dict.fromkeys([*[key for key in self.allowed if key != "damping_ratio"][:1], *first])
            )
        self.nuisances, self.free = ["pull_strain"] * has_no_force, first
        self._knows_heading = subject.config["pull"]["heading_deg"] != 0
        self.place["pull_heading"] = trials[-1].heading_deg or 0
        has_both_axes = {0, 1} <= {sensor.axis for sensor in subject.sensors}
        if has_both_axes and not (self._knows_heading or None in (trials[-1].heading_deg, *trials[-1].gains)):
            self.nuisances.append("pull_heading")
        self.reasons: dict[str, str] = {}
        """Why a key is not told."""
        self.matches: list[Match] = []
        self.columns: dict[str, Floats] = {}
        self.doubts: dict[str, float] = {}
        """Of some coordinates, from not knowing which way the tree was pulled."""
        self._runs = 0

    def values(self, place: dict[str, float]) -> dict[str, float]:
        return self.subject.start | {
            key: float(self.unknowns[key].value_at(x))
            for key, x in place.items()
            if x != self.unknowns[key].start or key not in self.subject.start
        }

    def _moved(self, key: str, by: float) -> dict[str, float]:
        return self.place | {key: self.place[key] + by}

    def _simulate(self, place: dict[str, float]) -> list[Any]:
        simulated = [trial.simulate(self.values(place)) for trial in self.trials]
        self._runs += 1
        self.progress(1 - np.exp(-self._runs / 20))
        return simulated

    def _match(self, simulated: Sequence[Any], near: Match | None = None) -> list[Match]:
        pairs = zip(self.trials, simulated, strict=True)
        return [match for trial, own in pairs for match in trial.match(own, near=near)]

    def _matches_at(self, place: dict[str, float], near: Match | None = None) -> list[Match]:
        return self._match(self._simulate(place), near)

    def _scatters(self) -> list[float]:
        """Where sensors disagree on the size of a bend, none may have its way by being the quietest."""
        scatters = [float(np.std(own.residual)) for own in self.matches]
        trusted = {n: own.trusted for n, own in enumerate(self.matches) if own.trusted is not None}
        # What each reads beyond the model, as a share of the greater.
        beyond = {n: part * (part @ self.matches[n].residual) / (part @ part) for n, part in trusted.items()}
        sizes = {n: max(np.std(part), np.std(part + beyond[n])) for n, part in trusted.items()}
        for n in trusted:
            discord = np.sqrt(np.mean([np.var(beyond[other]) / sizes[other] ** 2 for other in trusted]))
            scatters[n] = np.hypot(np.std(self.matches[n].residual - beyond[n]), discord * sizes[n])
        return [
            max(scatter, 1e-5 * float(np.std(own.weights * own.measured)))
            for scatter, own in zip(scatters, self.matches, strict=True)
        ]

    def _residual(self, matches: list[Match], place: dict[str, float]) -> Floats:
        """In units of each sensor's scatter, and then the doubt of the pull."""
        parts = [match.residual / scatter for match, scatter in zip(matches, self._scatters(), strict=True)]
        return np.concatenate([*parts, [(place["pull_strain"] - USUAL_STRAIN) / STRAIN_DOUBT]])

    def _differentiate(self, keys: Sequence[str]) -> None:
        places = [self._moved(key, self.unknowns[key].step) for key in keys]
        here = self._residual(self.matches, self.place)
        moved = self.pool.map(self._matches_at, places, [self.matches[-1]] * len(keys))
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
            part = slice(first, first + len(match.x))
            spread[part] = fftconvolve(
                jacobian[part], _autocovariance(residual[part])[:, None], "same", axes=0
            )
            first = part.stop
        coloured = white @ jacobian.T @ spread @ white
        # Some of the residual has been fitted away.
        freedom = first / max(first - len(keys) - 3 * len(self.matches), 1)
        growth = np.sqrt(freedom * np.maximum(np.diag(coloured) / np.diag(white), 1)) / sizes
        of_gains = self._covariance_from_gains(jacobian, white @ jacobian.T, residual)
        return np.asarray(white * np.outer(growth, growth) + of_gains / np.outer(sizes, sizes))

    def _covariance_from_gains(self, jacobian: Floats, solver: Floats, residual: Floats) -> Floats | float:
        """A sensor of a static pull tells one number, however long its record. Spare ones show how well."""
        shapes, first = [], 0
        for match, scatter in zip(self.matches, self._scatters(), strict=True):
            if match.trusted is not None:
                shapes.append(np.pad(match.trusted / scatter, (first, len(residual) - first - len(match.x))))
            first += len(match.x)
        if not shapes:
            return 0.0
        gains = np.column_stack(shapes)
        lengths, effects = np.sum(gains**2, axis=0), solver @ gains
        spare = len(shapes) - np.sum(gains * (jacobian @ effects) / lengths)
        misses = gains.T @ (residual - jacobian @ (solver @ residual)) / lengths
        return np.asarray(effects @ effects.T * (misses @ misses) / spare) if spare > 0.5 else 0.0

    def _frequency_stride(self) -> float:
        """How far the first key must move to raise the logarithm of the frequency by one."""
        key = self.free[0]
        nudge = 50 * self.unknowns[key].step
        now, moved = (
            self.subject.frequency(self.values(own)) for own in (self.place, self._moved(key, nudge))
        )
        return float(nudge / np.log(moved / now)) if moved != now else 0.0

    def _tune(self, stride: float) -> None:
        key = self.free[0]
        self.place[key] = float(np.clip(self.place[key] + np.clip(stride, -2, 2), *self.unknowns[key].bounds))

    def _find_frequency(self) -> None:
        """Least squares finds only the nearest valley, and there is one for each swing gained or lost."""
        trial, strides = self.trials[-1], self._frequency_stride()
        if strides == 0:
            return
        for _ in range(5):
            factor = trial.frequency / self.subject.frequency(self.values(self.place))
            if abs(factor - 1) <= 0.02:
                break
            self._tune(strides * np.log(factor))
        for _ in range(3):
            simulated = trial.simulate(self.values(self.place))

            pace = 1.0
            for reach, count in [(0.18, 37), (0.008, 9)]:
                paces = pace * np.exp(np.linspace(-reach, reach, count))
                pace = paces[np.argmin([misfit_of(trial.match(simulated, own)) for own in paces])]
            self._tune(strides * np.log(pace))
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
                simulated = self._simulate(place)
                matches = self._match(simulated, self.matches[-1])
                if np.sum(self._residual(matches, place) ** 2) < np.sum(residual**2):
                    self.place, self.matches = place, self._match(simulated)
                    break
                if (abs(share * change) < 0.3 * errors).all():
                    return
            else:
                return
            if (abs(change) < 0.5 * errors).all():
                return

    def _rival_of(self, key: str, others: Sequence[str]) -> str | None:
        """The one among them that changes the record most as it does, if together they leave it nothing."""
        if not others:
            return None
        columns = np.array([self.columns[own][:-1] for own in [key, *others]])
        # A bend counts as much as a release, though the frequency of that is far surer.
        if len(self.trials) > 1:
            static_rows = sum(len(own.x) for own in self.matches[: len(self.subject.sensors)])
            for part in np.split(columns, [static_rows], axis=1):
                part /= np.linalg.norm(part[:2], axis=1).max() + 1e-300
        column, *rest = columns / (np.linalg.norm(columns, axis=1, keepdims=True) + 1e-300)
        shares = np.linalg.lstsq(np.column_stack(rest), column, rcond=None)[0]
        own_share = np.linalg.norm(column - np.column_stack(rest) @ shares)
        return others[int(np.argmax(abs(shares)))] if own_share < LEAST_OWN_SHARE else None

    def _why_beyond_record(self, key: str, others: Sequence[str]) -> str | None:
        """Whatever its noise."""
        last = self.trials[-1]
        is_drag = key in ("leaf_area", "drag_coefficient") and len(others) > 0
        if is_drag and "pull_strain" in self.nuisances and None in last.gains:
            return "this record cannot tell it from the size of the swing. Give pull.force"
        is_rival = key == "root_stiffness" and "youngs_modulus" in others
        if is_rival and isinstance(last, Release) and len(self.trials) == 1 and not last.has_sizes:
            return "this record cannot tell it from youngs_modulus. That needs a force and a true gain"
        return None

    def _why_untold(self, key: str, others: Sequence[str]) -> str | None:
        if reason := self._why_beyond_record(key, others):
            return reason
        if key not in self.columns:
            self._differentiate([key])
        if np.linalg.norm(self.columns[key]) * self.unknowns[key].stride < 1:
            return "it hardly changes this record"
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

    def _fit_from_here(self) -> None:
        self.matches = self._matches_at(self.place)
        self._descend()

    def _scan_headings(self, trial: Release, split: float) -> tuple[float, float]:
        """The turn in degrees and the pace that fit best. Each of the tree's two sways has its valley."""
        simulated = list(
            self.pool.map(trial.simulate, [self.values(self._moved("pull_heading", by)) for by in THREE_WAYS])
        )
        reach = split + 0.01
        paces = np.exp(np.linspace(-reach, reach, min(2 * round(reach / 0.005) + 1, 61)))

        def best_at(turn: float) -> tuple[float, float, float]:
            turned = trial.turned(simulated, turn)

            def misfit(pace: float, delay: float) -> float:
                return misfit_of(trial.matches_at(turned, pace, delay, is_rough=True))

            pace = min(paces, key=lambda pace: misfit(pace, self.matches[-1].delay))
            delay = trial.match(turned, pace)[0].delay
            return min((misfit(pace, delay), turn, pace) for pace in pace * np.exp([-0.002, 0, 0.002]))

        return min(map(best_at, range(-90, 90, 10)))[1:]

    def _fit_heading(self, trial: Release, split: float, stride: float) -> None:
        """It keeps the heading that it has, unless another is clearly better."""
        place, matches, columns, nuisances = dict(self.place), self.matches, self.columns, self.nuisances
        self.place["pull_strain"] = USUAL_STRAIN  # which may have gone far to mimic the beats
        turn, pace = self._scan_headings(trial, split)
        self.place["pull_heading"] += turn
        self._tune(stride * np.log(pace))
        self.nuisances = list(dict.fromkeys([*nuisances, "pull_heading"]))
        # A wide swing of a leaning tree differs from its mirror image.
        ways = [self.place, self._moved("pull_heading", 180)]
        fits = zip(ways, self.pool.map(self._matches_at, ways), strict=True)
        self.place, self.matches = min(fits, key=lambda fit: misfit_of(fit[1]))
        self._descend()
        gain = evidence(matches, self.matches)
        if abs(gain) < CLEAR_EVIDENCE:
            self.doubts = {key: abs(self.place[key] - place[key]) / 2 for key in self.free}
        if gain < CLEAR_EVIDENCE:
            self.place, self.matches, self.columns, self.nuisances = place, matches, columns, nuisances

    def _fit_any_way(self, trial: Release) -> None:
        """A tree is stiffer one way than another. Pulled between, it beats, which passes for damping."""
        easiest, split = self.subject.sway_heading(self.values(self.place))
        if trial.heading_deg is None and split >= LEAST_SPLIT:
            self.place["pull_heading"] = easiest
        self._find_frequency()
        self._fit_from_here()
        easiest, split = self.subject.sway_heading(self.values(self.place))
        if split < LEAST_SPLIT:
            return
        stride = self._frequency_stride()
        self._fit_heading(trial, split, stride)
        if not trial.beats(self.place["pull_heading"], easiest):  # so it may be either of the two sways
            self.doubts[self.free[0]] = max(self.doubts.get(self.free[0], 0), abs(stride) * split / 2)

    def _fit_first(self) -> None:
        trial = self.trials[-1]
        if len(self.trials) > 1 and "root_stiffness" in self.free:  # which the frequency hangs on
            static = Fit(self.subject, self.trials[:1], self.allowed, 1, lambda _: None)
            static.run()
            self.place["root_stiffness"] = static.place["root_stiffness"]
        if isinstance(trial, Release) and not self._knows_heading:
            self._fit_any_way(trial)
            return
        if not self._is_static:
            self._find_frequency()
        self._fit_from_here()

    def _trade_wood_for_roots(self) -> None:
        """To fit the static pull at the same frequency: a valley too narrow and curved for least squares."""
        static = self.trials[0]

        def give(place: dict[str, float]) -> float:  # which grows evenly with that of the roots
            return float(self.subject.frequency(self.values(place)) ** -2)

        wanted = give(self.place)
        slope = (give(self._moved("root_stiffness", 0.01)) - wanted) / 0.01

        def stiffened(by: float) -> dict[str, float]:
            place = self._moved("youngs_modulus", by)
            for _ in range(4):
                place["root_stiffness"] = max(place["root_stiffness"] + (wanted - give(place)) / slope, 0)
            return place

        def misfit(by: float) -> float:
            return misfit_of(static.match(static.simulate(self.values(stiffened(by)))))

        self.place = stiffened(minimize_scalar(misfit, bounds=(0, 2), options={"xatol": 1e-3}).x)
        self.matches = self._matches_at(self.place)

    def _set_free(self, key: str) -> str | None:
        """If it then proves untold, this says why, and the others go back to what fits its given value."""
        before = dict(self.place), self.matches, self.columns
        if key == "root_stiffness" and len(self.trials) > 1 and "youngs_modulus" in self.free:
            self._trade_wood_for_roots()
        self.free.append(key)
        self._descend()
        if reason := self._why_untold(key, self.free[:-1]):
            self.free.pop()
            self.place, self.matches, self.columns = before
        return reason

    def run(self) -> list[str]:
        """Returns the keys that it tells."""
        with self.pool:
            self._fit_first()
            for key in self.allowed:
                if key not in self.free and (
                    reason := self._why_untold(key, self.free) or self._set_free(key)
                ):
                    self.reasons[key] = reason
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
        covariance += np.diag([self.doubts.get(key, 0) ** 2 for key in told])
        errors = np.sqrt(np.diag(covariance)) / steps
        found = {
            key: (values[key], float(abs(own[key] - values[key]) * error))
            for key, own, error in zip(told, moved, errors, strict=True)
        }
        if slopes.any():
            found["sway_frequency"] = frequency, float(np.sqrt(slopes @ covariance @ slopes))
        return found
