"""Works out the expected values of the beam cases from the theory, with none of Bough's code."""

from itertools import pairwise

import numpy as np
import pytest

MODULUS, SHEAR_MODULUS, DENSITY = 9e9, 9e9 / 2.6, 800.0


@pytest.fixture
def expected(bough):
    def of_case(name):
        return {
            case["name"].split(".")[1]: case["expected"] for case in bough.json("validate", name)["cases"]
        }

    return of_case


def element_matrices(span, radius):
    """Stiffness and mass of a cubic beam element with rotary inertia, in world axes."""
    length, area, moment = np.linalg.norm(span), np.pi * radius**2, np.pi / 4 * radius**4
    points, weights = np.polynomial.legendre.leggauss(4)
    cubics = [[1, 0, -3, 2], [0, length, -2 * length, length], [0, 0, 3, -2], [0, 0, -length, length]]

    def integral(order):
        values = np.array([np.polynomial.Polynomial(c).deriv(order)((points + 1) / 2) for c in cubics])
        return values * weights @ values.T * length ** (1 - 2 * order) / 2

    stiffness, mass = np.zeros((2, 12, 12))
    for rows, sign in (([1, 5, 7, 11], 1), ([2, 4, 8, 10], -1)):
        signs = np.outer([1, sign, 1, sign], [1, sign, 1, sign])
        stiffness[np.ix_(rows, rows)] = signs * MODULUS * moment * integral(2)
        mass[np.ix_(rows, rows)] = signs * DENSITY * (area * integral(0) + moment * integral(1))
    for rows, modulus, section in (([0, 6], MODULUS, area), ([3, 9], SHEAR_MODULUS, 2 * moment)):
        stiffness[np.ix_(rows, rows)] = modulus * section / length * np.array([[1, -1], [-1, 1]])
        mass[np.ix_(rows, rows)] = DENSITY * section * length / 6 * np.array([[2, 1], [1, 2]])
    across = np.cross(span, [0.3, 1, 0])
    axes = np.array([axis / np.linalg.norm(axis) for axis in (span, across, np.cross(span, across))])
    turn = np.kron(np.eye(4), axes)
    return turn.T @ stiffness @ turn, turn.T @ mass @ turn


def frequencies(cylinders, pieces):
    """Of (parent, start, end, radius). A gap after the parent's end is rigid, and the root is clamped."""
    size = 6 * (1 + pieces * len(cylinders))
    matrices = np.zeros((2, size, size))
    for index, (parent, start, end, radius) in enumerate(cylinders):
        nodes = [pieces * (parent + 1), *range(pieces * index + 1, pieces * (index + 1) + 1)]
        gap = np.subtract(start, cylinders[parent][2] if parent >= 0 else start)
        for first, second in pairwise(nodes):
            offset = np.eye(12)
            if first == nodes[0]:
                offset[:3, 3:6] = -np.cross(np.eye(3), gap)
            rows = np.r_[6 * first : 6 * first + 6, 6 * second : 6 * second + 6]
            for whole, part in zip(
                matrices, element_matrices(np.subtract(end, start) / pieces, radius), strict=True
            ):
                whole[np.ix_(rows, rows)] += offset.T @ part @ offset
    inverse_root = np.linalg.inv(np.linalg.cholesky(matrices[0, 6:, 6:]))
    return np.linalg.eigvalsh(inverse_root @ matrices[1, 6:, 6:] @ inverse_root.T)[::-1][:6] ** -0.5 / (
        2 * np.pi
    )


@pytest.mark.parametrize(
    ("case", "base", "tip"), [("cantilever", 0.1, 0.1), ("tapered_cantilever", 0.15, 0.03)]
)
def test_cantilevers(expected, case, base, tip):
    def stepped(count):
        radii = np.interp(np.arange(count) + 0.5, [0, count], [base, tip])
        return frequencies(
            [(n - 1, [0, 0, 10 * n / count], [0, 0, 10 * (n + 1) / count], radii[n]) for n in range(count)], 1
        )

    values = expected(case)
    extrapolated = (4 * stepped(80) - stepped(40)) / 3
    assert [values[f"frequency_{n}"] for n in (1, 2, 3)] == pytest.approx(extrapolated[::2], rel=3e-5)
    height = (np.arange(100_000) + 0.5) / 10_000
    rigidity = MODULUS * np.pi / 4 * np.interp(height, [0, 10], [base, tip]) ** 4
    assert values["deflection"] == pytest.approx(10 * np.mean(10 * (10 - height) ** 3 / 2 / rigidity))


@pytest.mark.parametrize(("prefix", "gap"), [("", [0, 0, 0]), ("gap_", [-0.2, 0.1, -0.3])])
def test_y_trees(expected, prefix, gap):
    left = np.array([[0, 0, 4], [-0.8, 0.3, 5.2], [-1.7, 0.4, 6.2]]) + gap
    cylinders = [
        (-1, [0, 0, 0], [0, 0, 2], 0.08),
        (0, [0, 0, 2], [0, 0, 4], 0.06),
        (1, [0, 0, 4], [1, 0, 5.5], 0.04),
        (2, [1, 0, 5.5], [1.8, 0.2, 7], 0.025),
        (1, left[0], left[1], 0.035),
        (4, left[1], left[2], 0.02),
    ]
    values = expected("y_trees")
    assert [values[f"{prefix}frequency_{n + 1}"] for n in range(6)] == pytest.approx(
        frequencies(cylinders, 8), rel=1e-5
    )


def shoot(end_load, cauchy):
    """A rod of unit length and rigidity, from its free tip to its clamp: gives its reach and its load."""

    def slope(state):
        angle, moment, _, _, load_across, load_along = state
        sine, cosine = np.sin(angle), np.cos(angle)
        drag = cauchy * cosine * np.abs(cosine)
        return np.array(
            [-moment, load_across * cosine - load_along * sine, sine, cosine, drag * cosine, -drag * sine]
        )

    low, high, steps = np.zeros_like(end_load), np.full_like(end_load, np.pi / 2), 200
    for _ in range(40):
        state = np.zeros((6, len(end_load)))
        state[0], state[4] = (middle := (low + high) / 2), end_load
        crossed = np.zeros(len(end_load), dtype=bool)
        for _ in range(steps):
            a = slope(state)
            b = slope(state + a / steps / 2)
            c = slope(state + b / steps / 2)
            state = state + (a + 2 * b + 2 * c + slope(state + c / steps)) / steps / 6
            crossed |= state[0] < 0
        low, high = np.where(crossed, middle, low), np.where(crossed, high, middle)
    return {"across": state[2], "along": state[3], "load": state[4]}


def test_the_elastica(expected):
    loads, values = np.array([1.0, 2, 5, 10]), expected("elastica")
    rods = shoot(loads, 0)
    for way in ("across", "along"):
        assert [values[f"{way}_at_{load:g}"] for load in loads] == pytest.approx(rods[way])


def test_the_flexible_rod(expected):
    values = expected("flexible_rod")
    cauchy = np.array([float(name.removeprefix("cauchy_")) for name in values])
    assert list(values.values()) == pytest.approx(shoot(0 * cauchy, cauchy)["load"] / cauchy, rel=1e-5)
