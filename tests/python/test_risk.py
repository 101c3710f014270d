"""`bough risk`, and the surveyed stands that it is for."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import OUTSIDE_DATA, ROOT
from scipy import integrate, stats

import bough as package

POLE = """
wind = {profile = "uniform"}
fluid = {coupling = "off"}
storm = {turbulence_intensity = 0.0}
tree = {name = "<b>=pole", species = "pole", youngs_modulus = 1e12, rupture_modulus = 5e6, anchorage = 12.0}
"""
MOMENT = 1.225 * 0.1 * 10**2 / 2  # N m at 1 m/s
BREAKS = np.sqrt(5e6 * np.pi / 4 * 0.1**3 / MOMENT)
UPROOTS = np.sqrt(12 * 800 * np.pi * 0.1**2 * 10 / MOMENT)
BELT = """
run = {duration = 25.0}
fluid = {cell_size = 2.0, size = [80.0, 24.0, 36.0]}
tree = {name = "spruce", species = "spruce", height = 10.0, dbh = 0.15, segment_budget = 30}
scatter = {cell_size = 2.5, jitter = 0.0, brush_softness = 0.0, bounds = [[0, 0, -1], [20, 10, 1]]}
"""


@pytest.fixture
def pole(bough):
    (bough.folder / "pole.toml").write_text(POLE)
    return bough


def chance_of(speed, scale, shape, share=1.0):
    return -np.expm1(-23037 * share * stats.weibull_min.sf(speed, shape, scale=scale))


def test_a_stiff_pole_has_the_speeds_of_statics_in_every_output(pole):
    (tree,) = pole.json("risk", "pole.toml", "-o", "out", risk__weibull_scale=6.5)["trees"]
    assert tree["breaking_speed"] == pytest.approx(BREAKS, rel=3e-3)
    assert tree["uprooting_speed"] == pytest.approx(UPROOTS, rel=3e-3)
    assert (tree["fails_at"], tree["breaking_height"], tree["uprooting_speed_error"]) == ("root", 0, 0)
    assert tree["annual_chance"] == pytest.approx(chance_of(tree["uprooting_speed"], 6.5, 2), rel=1e-9)
    (row,) = pd.read_csv(pole.folder / "out/risk.csv").to_dict("records")
    assert row["uprooting_speed"] == pytest.approx(tree["uprooting_speed"], rel=1e-12)
    page = (pole.folder / "out/index.html").read_text()
    assert "&lt;b&gt;=pole" in page
    assert "<b>" not in page
    with pytest.warns(package.BoughWarning, match="run.dt"):
        assert package.risk(pole.folder / "pole.toml")["breaking_speed"][0] == tree["breaking_speed"]


def test_the_map_of_a_round_hill_has_round_contours(pole):
    with (pole.folder / "pole.toml").open("a") as experiment:
        experiment.write('shape = {kind = "hill", size = [4.0, 4.0, 1.5]}')
    pole("risk", "pole.toml", "-o", "risk")
    page = (pole.folder / "risk" / "index.html").read_text()
    assert "to 2 m, with contours every 0.5 m" in page
    path = re.search(r'<path d="([^"]*)" fill="none" stroke="#7a6a55"', page)[1]
    points = np.array(re.findall(r"[\d.]+", path), float).reshape(-1, 2)
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1) / (528 / 2.5)  # the map spans 2.5 m
    # Where the squared cosine is 1 and 0.5 m high. The top itself is on a level too.
    levels = np.array([0, *(4 / np.pi * np.arccos(np.sqrt([2 / 3, 1 / 3])))])
    misses = radii[:, None] - levels
    assert abs(misses).min(axis=1).max() < 0.01
    assert (abs(misses[:, 1:]) < 0.01).sum(axis=0).min() > 100


def test_a_stem_with_a_lopsided_crown_breaks_in_twist(pole):
    rows = "0,-1,0,0,0,0,0,2,0.05\n1,0,0,0,2,0,3,2,0.2\n"
    (pole.folder / "arm.csv").write_text("id,parent,x0,y0,z0,x1,y1,z1,radius\n" + rows)
    keys = {
        "tree__file": "arm.csv",
        "tree__repair": "minimal",
        "run__gravity": 0,
        "tree__shear_strength": 5e5,
    }
    (tree,) = pole.json("risk", "pole.toml", "-o", "out", **keys)["trees"]
    torque = 0.5 * 1.225 * 0.4 * 3**2 / 2  # N m at 1 m/s
    assert tree["breaking_speed"] == pytest.approx(np.sqrt(5e5 * np.pi / 2 * 0.05**3 / torque), rel=0.01)


def test_a_scan_that_is_stiffened_to_stand_is_no_stronger_for_it(bough):
    rows = [f"{n},{n - 1},0,0,{n},0,0,{n + 1},0.1" for n in range(10)]
    (bough.folder / "pole.csv").write_text("id,parent,x0,y0,z0,x1,y1,z1,radius\n" + "\n".join(rows))
    keys = {"fluid__coupling": "off", "tree__height": 10, "sweep__tree__dbh": "0.035,0.045,0.07"}
    result = bough("risk", "pole.csv", "-o", "out", **keys)
    assert "times as stiff" in result.stderr
    speeds = pd.read_csv(bough.folder / "out/risk.csv")["breaking_speed"]
    assert speeds.is_monotonic_increasing


def test_the_speeds_within_a_stand_do_not_hang_on_the_speed_of_its_run(bough):
    """In the second, the edge breaks at the run's own speed, where its crown has streamlined no further."""
    (bough.folder / "belt.toml").write_text(BELT)
    short = {"run__duration": 5, "scatter__cell_size": 1.5, "scatter__bounds": "[[0, 0, -1], [18, 12, 1]]"}
    light = bough.json("risk", "belt.toml", "-o", "out", wind__speed=6, **short)["trees"]
    edge = float(np.median([tree["breaking_speed"] for tree in light if tree["x"] < 2]))
    same = bough.json("risk", "belt.toml", "-o", "out", "--force", wind__speed=edge, **short)["trees"]
    ratios = [
        a["breaking_speed"] / b["breaking_speed"] for a, b in zip(same, light, strict=True) if a["x"] > 10
    ]
    assert np.median(ratios) == pytest.approx(1, abs=0.1)


def test_a_run_gives_the_same_speeds_and_the_chance_takes_in_their_scatter(pole):
    gusty = {"storm__turbulence_intensity": 0.2, "tree__youngs_modulus": 9e9, "run__duration": 1}
    (tree,) = pole.json("risk", "pole.toml", "-o", "out", risk__weibull_scale=3.5, **gusty)["trees"]
    pole.record("pole.toml", **gusty)
    (recorded,) = pole.json("inspect", "run.h5")["trees"]
    for key in ("breaking_speed", "uprooting_speed", "uprooting_speed_error"):
        assert recorded[key] == tree[key] > 0
    speed = stats.norm(tree["uprooting_speed"], tree["uprooting_speed_error"])
    passing = stats.weibull_min(2, scale=3.5).sf
    share, _ = integrate.quad(lambda own: speed.pdf(own) * passing(own), *speed.interval(1 - 1e-12), epsabs=0)
    assert tree["annual_chance"] == pytest.approx(-np.expm1(-23037 * share), rel=5e-3)


def test_a_wind_record_gives_each_heading_its_share_and_distribution(pole):
    random, hours = np.random.default_rng(1), 40_000
    is_westerly = random.random(hours) < 0.75
    table = {
        "time": pd.date_range("2020-01-01", periods=hours, freq="h"),
        "speed": np.where(is_westerly, 7 * random.weibull(2.2, hours), 4 * random.weibull(1.7, hours)),
        "direction": np.where(is_westerly, 265, 10),
    }
    pd.DataFrame(table).to_csv(pole.folder / "site.csv", index=False)
    result = pole.json("risk", "pole.toml", "-o", "out", wind__file="site.csv", risk__headings_deg="0,270")
    wanted = [(0.75, 7, 2.2), (0.25, 4, 1.7)]
    for sector, own in zip(result["cases"][0]["climate"], wanted, strict=True):
        assert list(sector.values()) == pytest.approx(own, rel=0.03)
    assert result["trees"][0]["annual_chance"] == pytest.approx(chance_of(UPROOTS, 7, 2.2, 0.75), rel=0.4)
    assert pd.read_csv(pole.folder / "out/risk_by_heading.csv")["heading_deg"].tolist() == [0, 270]
    keys = {"wind__file": "site.csv", "risk__headings_deg": "0,270", "wind__scale": 1.5}
    scaled = pole.json("risk", "pole.toml", "-o", "out", "--force", **keys)["cases"][0]["climate"]
    assert scaled[0]["weibull_scale"] == pytest.approx(1.5 * 7, rel=0.03)


def test_the_windward_edge_falls_first_and_a_new_edge_is_one_sweep(bough):
    (bough.folder / "belt.toml").write_text(BELT + '[sweep]\n"scatter.erasers" = [[], [[-92, 5, 102]]]')
    bough("risk", "belt.toml", "-o", "out")
    whole, cut = (own for _, own in pd.read_csv(bough.folder / "out/risk.csv").groupby("case", sort=False))
    assert (len(whole), len(cut)) == (32, 16)
    whole, cut = (own.groupby("x")["uprooting_speed"].median() for own in (whole, cut))
    assert whole[11.25] > 1.2 * whole[1.25]
    assert cut[11.25] == pytest.approx(whole[1.25], rel=0.15)


def test_an_assessment_is_replaced_only_when_asked_and_other_files_stay(pole):
    shutil.copytree(ROOT / "tests/fixtures/risk_format_1", out := pole.folder / "out")
    (out / "notes.txt").write_text("mine")
    pole("risk", "pole.toml", "-o", "out", status=2)
    pole("risk", "pole.toml", "-o", "out", "--force")
    assert sorted(file.name for file in out.iterdir()) == ["index.html", "notes.txt", "risk.csv", "risk.json"]
    (pole.folder / "index.html").write_text("mine")
    pole("risk", "pole.toml", "-o", ".", "--force", status=2)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"risk__weibull_shape": 1.8}, "need risk.weibull_scale"),
        ({"risk__weibull_scale": "5,6,7", "risk__headings_deg": "0,90"}, "one for each of 2 headings"),
        ({"risk__weibull_scale": 5, "risk__frequencies": 0}, "one above 0"),
        ({"risk__weibull_scale": 5, "wind__file": "pole.toml"}, "Leave one out"),
    ],
)
def test_a_climate_that_does_not_add_up_is_refused(pole, settings, said):
    assert said in pole("risk", "pole.toml", "-o", "out", status=2, **settings).stderr


def proportions(start, end, radius, level, scale=1.0, girth=1.0):
    """The height, the dbh, the crown's radius and the height of its base."""
    start, end = (scale * (np.asarray(own) - start[0]) for own in (start, end))
    at_breast = np.flatnonzero((level == 0) & (end[:, 2] >= 1.3))[0]
    crown = np.hypot(end[:, 0], end[:, 1]).max()
    return end[:, 2].max(), 2 * scale * girth * radius[at_breast], crown, start[level > 0, 2].min()


def planted(bough, experiment):
    """Those of each tree, by its place."""
    (bough.folder / "plot.toml").write_text(f"tree.segment_budget = 10000\n{experiment}")
    brief = {"run__duration": 0.04, "run__spin_up": 0, "fluid__coupling": "off", "compare__models": "[]"}
    bough("run", "plot.toml", "-o", "plot.h5", "--force", **brief)
    with package.open(bough.folder / "plot.h5") as run:
        found = {}
        for plant in [*run.trees.values(), *run.stands.values()]:
            wood = (plant.start, plant.end, plant.radius, plant["rest/branch"])
            if plant.name in run.trees:
                found[tuple(plant.start[0, :2])] = proportions(*wood)
                continue
            for (x, y, _), *size in zip(plant.position, plant.scale, plant["copies/girth"], strict=True):
                found[x, y] = proportions(*wood, *size)
        return found


@pytest.mark.parametrize("species", ["oak", "sitka_spruce"])
def test_a_tree_takes_its_height_and_dbh_and_a_slender_one_has_a_short_narrow_crown(bough, species):
    tree = f"tree.species = '{species}'\n"
    slender, stout = (
        planted(bough, f"{tree}tree.height = 20\ntree.dbh = {dbh}")[0, 0] for dbh in (0.25, 0.8)
    )
    assert slender[:2] == pytest.approx((20, 0.25))
    assert stout[:2] == pytest.approx((20, 0.8))
    assert slender[2] == pytest.approx(stout[2] * 0.25 / 0.8)
    assert slender[3] > stout[3] + 2
    assert planted(bough, f"{tree}tree.dbh = 0.6")[0, 0][1] == pytest.approx(0.6)


def test_a_crown_in_a_closed_stand_is_shorter_and_narrower_and_stays_so_after_a_thinning(bough):
    places = [(x, y) for x in (-3, 0, 3) for y in (-3, 0, 3)] + [(60, 0)]
    (bough.folder / "plot.csv").write_text(
        "x,y,height_m,dbh_cm\n" + "".join(f"{x},{y},18,33\n" for x, y in places)
    )
    plot = "tree.species = 'sitka_spruce'\nscatter.stem_map = 'plot.csv'\n"
    trees = planted(bough, plot)
    for own in trees.values():
        assert own[:2] == pytest.approx((18, 0.33))
    assert 1.5 < trees[0, 0][2] < 0.75 * trees[60, 0][2]
    assert trees[0, 0][3] > trees[60, 0][3] + 3
    thinned = planted(bough, plot + "scatter.brushes = [[0, 0, 1]]")
    assert thinned == {(0, 0): pytest.approx(trees[0, 0], rel=0.01)}
    bough("scatter", "plot.toml", "-o", "points.csv")
    assert planted(bough, plot.replace("plot.csv", "points.csv"))[0, 0] == pytest.approx(thinned[0, 0])


def test_the_table_keeps_a_surveys_order_and_gives_each_stems_line(bough):
    (bough.folder / "plot.csv").write_text("x,y,height_m,dbh_cm\n0,0,9,30\nNA,NA,9,9\n20,0,9,12\n40,0,9,20\n")
    (bough.folder / "plot.toml").write_text(
        "tree = {name = 'spruce', species = 'spruce'}\nscatter.stem_map = 'plot.csv'"
    )
    bough("risk", "plot.toml", "-o", "out", fluid__coupling="off")
    table = pd.read_csv(bough.folder / "out/risk.csv")
    assert table[["line", "x"]].to_numpy().tolist() == [[2, 0], [4, 20], [5, 40]]
    assert "spruce, line 4" in (bough.folder / "out/index.html").read_text()


def test_a_plot_of_scans_stands_as_it_was_scanned(bough):
    (scans := bough.folder / "scans").mkdir()
    for name, (x, y, z) in {"a.csv": (500_010, 20, 90), "B.CSV": (500_016, 12, 91)}.items():
        rows = f"0,-1,{x},{y},{z},{x},{y},{z + 5},0.1\n1,0,{x},{y},{z + 4},{x + 1},{y},{z + 5},0.02"
        (scans / name).write_text("id,parent,x0,y0,z0,x1,y1,z1,radius\n" + rows)
    assert set(planted(bough, "tree.file = 'scans/*.csv'")) == {(-3, 4), (3, -4)}
    assert [tree["name"] for tree in bough.json("inspect", "plot.h5")["trees"]] == ["B", "a"]
    header = "ncols 3\nnrows 3\nxllcorner 500000\nyllcorner 0\ncellsize 10\n"
    (bough.folder / "land.asc").write_text(header + "90 90 90\n" * 3)
    on_map = planted(bough, "tree.file = 'scans/*.csv'\nterrain.heightmap = 'land.asc'")
    assert set(on_map) == {(500_010, 20), (500_016, 12)}
    assert "matches 0 files" in bough("inspect", "plot.toml", tree__file="scans/*.mat", status=2).stderr


@pytest.mark.long
def test_every_stem_of_wytham_is_assessed(bough):
    if not (plot := OUTSIDE_DATA / "wytham/plot.csv").exists():
        pytest.skip("the survey is not ours to keep, and is not beside the checkout")
    (bough.folder / "plot.toml").write_text(f"scatter.stem_map = '{plot}'")
    trees = package.risk(bough.folder / "plot.toml").merge(pd.read_csv(plot), on=["x", "y"])
    assert len(trees) == 483
    np.testing.assert_allclose(100 * trees["dbh"], trees["DBH_cm"], rtol=1e-5)
    assert trees.query("height > 15")["uprooting_speed"].between(5, 100).all()
