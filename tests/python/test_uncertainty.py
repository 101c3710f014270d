"""Sweeps that draw their keys, against closed forms."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, Bough
from scipy import stats
from scipy.stats import qmc
from sweeping import NASTY, rows_of

import bough as package
from bough.uncertainty import Drawn, indices_of, interval_of

POLE = """
run = {duration = 0.2, spin_up = 0.0, gravity = 0.0}
wind = {profile = "uniform", turbulence_intensity = 0.0}
fluid = {coupling = "off"}
storm = {turbulence_intensity = 0.0}
compare = {models = []}
tree = {name = "=<b>pole", species = "pole", rupture_modulus = 5e6, youngs_modulus = 1e12}
[sweep]
"""
# Each key's mean and relative deviation, and its power in the pole's frequency and in its breaking speed.
DOUBTS = {
    "tree.youngs_modulus": (1e12, 0.2, 0.5, 0),
    "tree.density": (800, 0.1, -0.5, 0),
    "tree.radius_scale": (1, 0.06, 1, 1),
    "tree.drag_coefficient": (1, 0.2, 0, -0.5),
}
LINES = "".join(f'"{key}" = "log_normal({mean}, {100 * sd}%)"\n' for key, (mean, sd, *_) in DOUBTS.items())
# Of the pole with the mean of each.
KNOWN = {
    "sway_frequency": 1.87510**2 / (2 * np.pi * 10**2) * np.sqrt(1e12 / 800) * 0.1 / 2,
    "breaking_speed": np.sqrt(5e6 * np.pi / 4 * 0.1**3 / (1.225 * 0.1 * 10**2 / 2)),
}


def exact(result):
    """A product of powers of log-normals is one too. Its distribution, and each key's two indices."""
    powers = np.array([doubt[2 + list(KNOWN).index(result)] for doubt in DOUBTS.values()])
    variances = np.log1p([doubt[1] ** 2 for doubt in DOUBTS.values()])
    parts = powers**2 * variances
    whole = stats.lognorm(np.sqrt(parts.sum()), scale=KNOWN[result] * np.exp(-powers @ variances / 2))
    indices = {"first_order": np.expm1(parts), "total": np.exp(parts.sum()) - np.exp(parts.sum() - parts)}
    return whole, pd.DataFrame(indices, index=list(DOUBTS)) / np.expm1(parts.sum())


@pytest.fixture(scope="module")
def poles(tmp_path_factory):
    bough = Bough(tmp_path_factory.mktemp("poles"))
    (bough.folder / "pole.toml").write_text(POLE + LINES)
    bough("sweep", "pole.toml", "-o", "out")
    return bough


def plan_of(bough, lines, output="out", **settings):
    """Its cases fail at once, for want of their tree."""
    (bough.folder / "plan.toml").write_text(f'tree.file = "none.csv"\n[sweep]\n{lines}')
    bough("sweep", "plan.toml", "-o", output, status=1, **settings)
    cases = json.loads((bough.folder / output / "sweep.json").read_text())["cases"]
    return pd.DataFrame([case["values"] for case in cases])


def test_each_distribution_has_one_draw_in_each_equal_share_and_pairs_fill_their_square(bough):
    known = {
        "tree.density": ("uniform(600, 900)", stats.uniform(600, 300)),
        "tree.root_stiffness": ("Log-Uniform(1e5, 1e8)", stats.loguniform(1e5, 1e8)),
        "tree.youngs_modulus": ("normal(9e9, 10 %)", stats.norm(9e9, 9e8)),
        "tree.leaf_area": ("lognormal(100, 75)", stats.lognorm(np.sqrt(np.log(25 / 16)), scale=80)),
        "tree.damping_ratio": ("normal(.02, 0.04)", stats.truncnorm(-0.5, 12, 0.02, 0.04)),  # the key's range
        "wind.heading_deg": ("normal(-5, 10, -10, 20)", stats.truncnorm(-0.5, 2.5, -5, 10)),
    }
    drawn = plan_of(bough, "draws = 16\n" + "".join(f'{key} = "{own[0]}"\n' for key, own in known.items()))
    shares = np.array([distribution.cdf(drawn[key]) for key, (_, distribution) in known.items()])
    assert (np.sort(np.floor(16 * shares)) == np.arange(16)).all()
    assert (np.histogram2d(*shares[:2], bins=4, range=[[0, 1]] * 2)[0] == 1).all()
    written = [key.shares for key in package.Sweep(bough.folder / "out").drawn.values()]
    np.testing.assert_allclose(written, shares, atol=1e-7)


def test_draws_repeat_with_their_seed_and_are_the_same_for_each_listed_value(bough):
    lines = 'draws = 4\n"tree.density" = "uniform(600, 900)"\n"wind.speed" = [3, 8]\n'
    first = plan_of(bough, lines)
    assert first["wind.speed"].tolist() == [3] * 4 + [8] * 4
    assert first["tree.density"].tolist() == 2 * first["tree.density"].unique().tolist()
    more = plan_of(bough, lines, "more", wind__speed=3, sweep__draws=6, sweep__tree__leaf_area="uniform(1,2)")
    assert more["tree.density"][:4].tolist() == first["tree.density"][:4].tolist()
    other = plan_of(bough, lines, "other", wind__speed=3, sweep__draw_seed=2)
    assert not set(other["tree.density"]) & set(first["tree.density"])
    assert bough("sweep", "plan.toml", "--dry-run", tree__density=700).stdout.split() == [
        "speed-3",
        "speed-8",
    ]


def test_more_draws_keep_the_finished_ones(bough):
    (bough.folder / "pole.toml").write_text(POLE + LINES)
    said = bough("sweep", "pole.toml", "-o", "out", sweep__draws=2).stderr
    assert re.findall(r"in (\d) case.* too fast for run.dt", said) == ["2"]  # though their figures differ
    again = bough.json("sweep", "pole.toml", "-o", "out", "--jobs=2", sweep__draws=4)
    assert (again["skipped"], again["done"], "superseded" in again) == (2, 4, False)
    bough("report", "out", "-o", "report")
    assert "need 16 draws" in (bough.folder / "report/index.html").read_text()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('tree.density = "gauss(800, 50)"', "normal(MEAN, SD)"),
        ('tree.density = "normal(800,5, 50,5, 3)"', "decimal points"),
        ('tree.density = "normal(800, nan)"', '"nan" is not a number'),
        ('tree.density = "normal(800, 0)"', "above 0"),
        ('tree.density = "uniform(900, 600)"', "low end must come first"),
        ('tree.density = "uniform(1, 600)"', "from 10 to 30000"),
        ('tree.youngs_modulus = "normal(9, 1)"', "its mean is 9"),
        ('tree.leaf_area = "log_uniform(0, 10)"', "logarithms"),
        ('run.seed = "uniform(1, 9)"', "whole numbers"),
        ('tree.density = ["normal(800, 50)"]', "no square brackets"),
        ('"tree.density" = {mean = 800, sd = 50}', "distribution in quotes"),
        ("draws = 1", "from 2 to"),
        ("samples = 10", "Did you mean draws"),
    ],
)
def test_a_bad_distribution_is_refused_by_its_line(bough, line, words):
    (bough.folder / "bad.toml").write_text(f"[sweep]\n{line}\nwind.speed = [3]")
    said = bough("sweep", "bad.toml", "-o", "out", status=2).stderr
    assert "bad.toml, line 2" in said
    assert words in said
    assert not (bough.folder / "out").exists()


def test_draws_of_nothing_are_refused(bough):
    assert "needs a key" in bough("sweep", "small.toml", status=2, sweep__run__seed=1, sweep__draws=8).stderr


@pytest.mark.parametrize("result", KNOWN)
def test_a_poles_interval_and_indices_are_those_of_beam_theory(poles, result):
    sweep, (whole, shares) = package.Sweep(poles.folder / "out"), exact(result)
    interval = sweep.intervals(result, level=0.9).iloc[0]
    assert interval["mean"] == pytest.approx(whole.mean(), rel=0.005)
    assert interval["sd"] == pytest.approx(whole.std(), rel=0.08)
    for end, share in [("low", 0.05), ("high", 0.95)]:
        assert abs(interval[end] - whole.ppf(share)) < 2 * interval[f"{end}_error"] < whole.std() * 1.5
    found = sweep.indices(result).set_index("key")
    assert found.index[0] == shares["total"].idxmax()
    for name, known in shares.reindex(found.index).items():
        np.testing.assert_allclose(found[name], known, atol=0.01)
        assert known.between(found[f"{name}_low"] - 1e-9, found[f"{name}_high"]).all()
        assert (found[f"{name}_high"] - found[f"{name}_low"]).max() < 0.1


def test_the_report_leads_with_the_intervals_and_names_the_chief_key(poles):
    facts = poles.json("report", "out", "-o", "report")
    assert facts["figures"][:3] == ["intervals", "indices", "trends"]
    rows = {row["result"]: row for row in rows_of(poles.folder / "report/tables/intervals.csv")}
    assert float(rows["sway (Hz)"]["median"]) == pytest.approx(exact("sway_frequency")[0].median(), rel=0.02)
    assert rows["sway (Hz)"]["matters most"] == "tree.youngs_modulus"
    assert rows["stem breaks (m/s)"]["matters most"] == "tree.drag_coefficient"
    assert rows["sway (Hz)"]["tree"] == "'=<b>pole"
    assert "<b>pole" not in (poles.folder / "report/index.html").read_text()


def test_risk_gives_each_draw_a_row_and_all_one_map(poles):
    said = poles("risk", "pole.toml", "-o", "risk", sweep__tree__name=f'["a", "{NASTY[0]}"]', sweep__draws=32)
    trees = pd.read_csv(poles.folder / "risk/risk.csv")
    known = KNOWN["breaking_speed"] * trees["tree.radius_scale"] / np.sqrt(trees["tree.drag_coefficient"])
    np.testing.assert_allclose(trees["breaking_speed"], known, rtol=0.01)
    first = trees[["breaking_speed", "uprooting_speed"]].min(axis=1)[:32].to_numpy()
    assert "{median:.1f} ({low:.1f} to {high:.1f})".format(**interval_of(first, 0.95)) in said.stdout
    assert said.stderr.count("too fast for run.dt") <= 2  # once for each name
    assert (poles.folder / "risk/index.html").read_text().count("Map of the trees") == 2


def test_cases_that_fail_are_counted_and_warned_of(poles, tmp_path):
    shutil.copytree(poles.folder / "out", tmp_path / "out")
    (tmp_path / "out/draw-3/run.h5").unlink()
    poles("sweep-summary", tmp_path / "out", status=1)
    sweep = package.Sweep(tmp_path / "out")
    with pytest.warns(package.BoughWarning, match="biases"):
        assert sweep.intervals("sway_frequency")[["cases", "missing"]].to_numpy().tolist() == [[63, 1]]
    assert sweep.indices("sway_frequency")["unexplained"].max() < 1e-3
    with pytest.raises(package.BoughError, match="'sway' is no result"):
        sweep.intervals("sway")


def test_the_manuals_example_gives_an_interval(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/uncertainty.md").read_text(), re.DOTALL)
    shutil.copy(ROOT / "tests/fixtures/fork.csv", tmp_path / "scan.csv")
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    median, low, high = map(float, printed.splitlines()[1].split()[1:])
    assert 0.8 * median < low < median < high < 1.2 * median
    assert "tree.radius_scale" in printed.splitlines()[3]


def indices_for(function, keys, draws, seed):
    shares = qmc.Sobol(keys, seed=seed).random(draws)
    drawn = {key: Drawn("uniform", "", list(shares[:, key])) for key in range(keys)}
    return pd.DataFrame(indices_of(pd.Series(function(shares)), drawn)).set_index("key").sort_index()


@pytest.mark.parametrize("draws", [32, 128])
def test_the_bounds_hold_ishigamis_indices_whether_or_not_the_draws_are_enough(draws):
    def ishigami(shares):
        x, y, z = np.pi * (2 * shares.T - 1)
        return np.sin(x) * (1 + 0.1 * z**4) + 7 * np.sin(y) ** 2

    parts = np.array([(1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * 8 / 225])
    known = {"first_order": parts * [1, 1, 0], "total": parts + np.array([parts[2], 0, 0])}
    for seed in range(4):
        found = indices_for(ishigami, 3, draws, seed)
        for name, variance in known.items():
            share = variance / parts.sum()
            assert ((found[f"{name}_low"] <= share + 1e-9) & (share <= found[f"{name}_high"])).all()
            assert draws == 32 or np.allclose(found[name], share, atol=0.01)


def test_a_result_that_is_only_noise_is_laid_to_no_key():
    found = indices_for(lambda shares: np.random.default_rng(1).normal(size=len(shares)), 3, 64, 1)
    assert found["unexplained"].min() > 0.85
    assert (found["total_high"] - found["total_low"]).min() > 0.85


def test_without_openturns_the_error_says_how_to_get_it(poles, monkeypatch):
    monkeypatch.setitem(sys.modules, "openturns", None)
    with pytest.raises(package.BoughError, match="pip install openturns"):
        package.Sweep(poles.folder / "out").indices()


def test_the_second_format_opens_and_its_draws_are_made_again(bough):
    sweep = package.Sweep(ROOT / "tests/fixtures/sweep_format_2")
    assert sweep.axes == {"draw": [0, 1, 2, 3]}
    frequencies = KNOWN["sway_frequency"] * np.sqrt(800 / sweep.summary["tree.density"])
    assert sweep.intervals("sway_frequency")["mean"].item() == pytest.approx(frequencies.mean(), rel=0.005)
    again = plan_of(bough, f'draws = 4\ntree.density = "{sweep.drawn["tree.density"].text}"')
    assert again["tree.density"].tolist() == sweep.summary["tree.density"].tolist()
