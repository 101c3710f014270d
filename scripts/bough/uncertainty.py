"""Intervals and Sobol indices from the draws of a sweep. docs/uncertainty.md has the method."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, ndtri

from bough.program import BoughError
from bough.units import Floats

INTERVAL_COLUMNS = ["median", "low", "high", "low_error", "high_error", "mean", "sd"]
INDEX_COLUMNS = ["key", "total", "total_low", "total_high"]
INDEX_COLUMNS += ["first_order", "first_order_low", "first_order_high", "unexplained"]
FOLDS = 8
DEGREES = (1, 2, 4, 8)
MOST_TERMS = 600


@dataclass(frozen=True)
class Drawn:
    """How one key was drawn."""

    distribution: str
    text: str
    shares: list[float]
    """Of the distribution, below each draw."""


def _quantile_error(ordered: Floats, share: float) -> float:
    """Maritz and Jarrett's. It is that of random draws, and a space-filling design does no worse."""
    count = len(ordered)
    rank = np.clip(share * count + 0.5, 1, count)
    weights = np.diff(betainc(rank, count - rank + 1, np.arange(count + 1) / count))
    return float(np.sqrt(weights @ (ordered - weights @ ordered) ** 2))


def interval_of(values: Floats, level: float) -> dict[str, float]:
    """Hazen's quantiles, which suit draws that each stand for an equal share."""
    shares = [0.5, (1 - level) / 2, (1 + level) / 2]
    errors = [_quantile_error(np.sort(values), share) for share in shares[1:]]
    deviation = values.std(ddof=1) if len(values) > 1 else np.nan
    figures = [*np.quantile(values, shares, method="hazen"), *errors, values.mean(), deviation]
    return dict(zip(INTERVAL_COLUMNS, map(float, figures), strict=True))


def varies(values: Floats) -> bool:
    """By more than a float's rounding."""
    return bool(np.ptp(values) > 1e-6 * np.abs(values).max())


def fewest_draws(keys: int) -> int:
    """That leave each fold enough to fit, and to be tested on."""
    return max(2 * FOLDS, 3 * keys)


def _openturns() -> Any:
    """It is slow to load, so only the indices do."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # of SWIG's, which crashes if they are errors
            import openturns
    except ImportError as error:
        raise BoughError(
            "the indices need OpenTURNS: `pip install openturns`, or `apt install python3-openturns`", 1
        ) from error
    openturns.Log.Show(openturns.Log.NONE)
    return openturns


class _Chaos:
    """Sparse polynomials that are orthogonal over the draws.

    A key's index is the same for any rising function of it, so each is taken as a plain uniform or normal.
    """

    def __init__(self, drawn: Mapping[str, Drawn], draws: list[int]) -> None:
        self.ot = _openturns()
        families, columns = [], []
        for key in drawn.values():
            shares, is_normal = np.array(key.shares)[draws], key.distribution.endswith("normal")
            families.append(self.ot.HermiteFactory() if is_normal else self.ot.LegendreFactory())
            columns.append(ndtri(shares) if is_normal else 2 * shares - 1)
        self.points = np.column_stack(columns)
        self.basis = self.ot.OrthogonalProductPolynomialFactory(families)

    def terms(self, degree: int) -> int:
        return math.comb(self.points.shape[1] + degree, degree)

    def fitted(self, points: Floats, values: Floats, degree: int) -> Any:
        ot = self.ot
        selection = ot.LeastSquaresMetaModelSelectionFactory(ot.LARS(), ot.CorrectedLeaveOneOut())
        fit = ot.FunctionalChaosAlgorithm(
            ot.Sample(points),
            ot.Sample(values[:, None]),
            self.basis.getMeasure(),
            ot.FixedStrategy(self.basis, self.terms(degree)),
            ot.LeastSquaresStrategy(selection),
        )
        fit.run()
        return fit.getResult()

    def unexplained(self, values: Floats, degree: int) -> float:
        """The share of the variance that it misses, at draws that had no part in choosing its terms."""
        misses = []
        for fold in np.array_split(np.arange(len(values)), FOLDS):
            kept = np.delete(values, fold)
            if np.ptp(kept) == 0:
                return 1
            model = self.fitted(np.delete(self.points, fold, axis=0), kept, degree).getMetaModel()
            misses += list(np.array(model(self.ot.Sample(self.points[fold])))[:, 0] - values[fold])
        return min(1, float(np.mean(np.square(misses)) / values.var()))

    def best_degree(self, values: Floats) -> tuple[int, float]:
        errors: dict[int, float] = {}
        for degree in DEGREES:
            # A result with a peak in the middle shows nothing below the second degree.
            has_stalled = len(errors) > 2 and [*errors.values()][-1] > min(errors.values())
            if has_stalled or self.terms(degree) > MOST_TERMS or min(errors.values(), default=1) < 1e-5:
                break
            errors[degree] = self.unexplained(values, degree)
        return min(errors.items(), key=lambda entry: entry[1])


def _with_bounds(name: str, index: float, unexplained: float) -> dict[str, float]:
    """An index is the squared sine of the angle between the result and all that the key has no part in.

    The polynomial is at the angle asin(sqrt(unexplained)) from the result, so its own differs by no more.
    """
    angle, doubt = np.arcsin(np.sqrt(np.clip([index, unexplained], 0, 1)))
    bounds = np.sin(np.clip([angle, angle - doubt, angle + doubt], 0, np.pi / 2)) ** 2
    return dict(zip([name, f"{name}_low", f"{name}_high"], map(float, bounds), strict=True))


def indices_of(values: pd.Series, drawn: Mapping[str, Drawn]) -> list[dict[str, Any]]:
    """Of a result by its draw, with the chief key first. None if it does not vary, or has too few draws."""
    results = values.to_numpy(float)
    if len(results) < fewest_draws(len(drawn)) or not varies(results):
        return []
    results = (results - results.mean()) / results.std()
    chaos = _Chaos(drawn, list(values.index))
    degree, unexplained = chaos.best_degree(results)
    fit = chaos.fitted(chaos.points, results, degree)
    is_level = not any(fit.getIndices())
    sobol = chaos.ot.FunctionalChaosSobolIndices(fit)
    unexplained = 1 if is_level else unexplained
    # Debian 12's OpenTURNS, 1.20, gives wrong figures from getSobolTotalIndex(). That of a group is sound.
    rows: list[dict[str, Any]] = [
        {"key": key, "unexplained": unexplained}
        | _with_bounds("total", 0 if is_level else sobol.getSobolGroupedTotalIndex([place]), unexplained)
        | _with_bounds("first_order", 0 if is_level else sobol.getSobolIndex(place), unexplained)
        for place, key in enumerate(drawn)
    ]
    return sorted(rows, key=lambda row: -row["total"])
