"""Surveys as foresters and lidar tools write them plant the trees that were measured."""

import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import OUTSIDE_DATA, ROOT
from test_land import EAST, NORTH, grid_text, height_at

CASES = ROOT / "tests" / "cases" / "stems"
PLOT = pd.read_csv(CASES / "height_and_dbh.csv")
X, Y, HEIGHT, DBH = PLOT["x"], PLOT["y"], PLOT["height"], PLOT["dbh_cm"] / 100
POLE = "[[tree]]\nspecies = 'pole'\n"  # 10 m tall and 0.2 m thick
BRIEF = {"run__duration": 1, "run__spin_up": 0.5, "fluid__coupling": "off"}


def write(bough, table, rest=POLE):
    """`table` is a file, a text, or columns by their names."""
    if isinstance(table, dict):
        table = pd.DataFrame(table).to_csv(index=False)
    (bough.folder / "plot.csv").write_text(table if isinstance(table, str) else table.read_text())
    (bough.folder / "plot.toml").write_text(f"[[scatter]]\nstem_map = 'plot.csv'\n{rest}")
    return "plot.toml"


def planted(bough, table, rest=POLE, **settings):
    result = bough("scatter", write(bough, table, rest), "-o", "points.csv", "--force", **settings)
    points = pd.read_csv(bough.folder / "points.csv")
    points["height"] = 10 * points["scale"]
    points["dbh"] = 0.2 * points["scale"] * points.get("width_scale", 1)
    return points, result.stderr


def refusal(bough, table, rest=POLE, **settings):
    return bough("scatter", write(bough, table, rest), "-o", "refused.csv", status=2, **settings).stderr


def assert_planted(points, **columns):
    for name, values in ({"x": X, "y": Y} | columns).items():
        np.testing.assert_allclose(points[name], values, rtol=0, atol=1e-4, err_msg=name)


def test_a_treetops_z_is_its_height(bough):
    assert_planted(planted(bough, CASES / "tree_tops.csv")[0], height=HEIGHT, z=0)


def test_a_census_is_in_millimetres(bough):
    assert_planted(planted(bough, CASES / "census_mm.csv")[0], dbh=DBH)


def test_a_stem_that_was_never_located_is_left_out_and_counted(bough):
    points, told = planted(bough, CASES / "unplaced_stem.csv")
    assert_planted(points, height=HEIGHT)
    assert "left out 1 of its 13 stems for having no position, the first on line 14" in told


@pytest.mark.parametrize("row", [",,17", "512003,,17", "-9999,-9999,17", "NULL,NULL,17", "0,0,17"])
def test_no_position_may_be_written_in_many_ways(bough, row):
    points, told = planted(bough, f"x,y,height\n512001.01,5403002.02,15\n{row}\n512009,5403002,-99\n")
    assert points[["x", "y"]].to_numpy().tolist() == [[512001.01, 5403002.02], [512009, 5403002]]
    assert "left out 1 of its 3 stems" in told


@pytest.mark.parametrize(
    "sizes",
    [
        {"height": HEIGHT, "dbh": 100 * DBH},
        {"height": HEIGHT, "dbh": 1000 * DBH},
        {"height": HEIGHT, "dbh": DBH},
        {"Total height 2015 feet": HEIGHT / 0.3048, "DBHmm": 1000 * DBH},
        {"HeightFt": HEIGHT / 0.3048, "dbh": DBH / 0.0254},
        {"ht": HEIGHT / 0.3048, "dbh_inches": DBH / 0.0254},
        {"SPCD": 316, "HT": HEIGHT / 0.3048, "DIA": DBH / 0.0254},
        {"height": HEIGHT, "crown_base_height": 5, "crown diameter": 4, "dbh_2015 (cm)": 100 * DBH},
    ],
    ids=",".join,
)
def test_sizes_are_found_in_their_own_units(bough, sizes):
    assert_planted(planted(bough, {"x": X, "y": Y} | sizes)[0], height=HEIGHT, dbh=DBH)


@pytest.mark.parametrize("names", [("Ost", "Nord", "Höhe", "BHD"), ("東", "北", "樹高", "直径"), None])
def test_keys_name_each_column_and_its_unit(bough, names):
    table = pd.DataFrame(np.c_[100 * X, 100 * Y, HEIGHT / 0.3048, 1000 * DBH], columns=names)
    columns = zip(("x", "y", "height", "dbh"), names or "1234", strict=True)
    keys = {f"scatter__{key}_column": name for key, name in columns}
    keys |= {"scatter__position_units": "cm", "scatter__height_units": "ft", "scatter__dbh_units": "mm"}
    points, told = planted(bough, table.to_csv(index=False, header=bool(names), sep=";"), **keys)
    assert_planted(points, height=HEIGHT, dbh=DBH)
    assert told == ""


@pytest.mark.parametrize(
    ("columns", "told"),
    [
        ({"dbh": 1000 * DBH}, "that they are cm. Set scatter.dbh_units"),
        ({"dbh": DBH}, "that they are cm. Set scatter.dbh_units"),
        ({"height": HEIGHT / 0.3048}, "too tall for m. Set scatter.height_units"),
        ({"height": HEIGHT.where(X != 38, 198)}, "line 3: no tree is 198 m tall"),
        ({"dbh_m": 100 * DBH}, "line 2: no tree is 38.4 m thick"),
        ({"dbh_cm": 1000 * DBH}, "192 m tall, for its dbh of 3.84 m"),
        ({"height": HEIGHT, "dbh_cm": 1000 * DBH}, "times as tall as it is thick"),
        (
            {"height": HEIGHT, "dbh_cm": (100 * DBH).where(X != 38, 0.26)},
            "line 3: no tree is 19.8 m tall and",
        ),
        ({"height": -HEIGHT}, 'line 2, column "height"'),
        ({"height_dm": 10 * HEIGHT}, 'the unit "dm" is unknown'),
        ({"dbh_2010": 20, "dbh_2015": 22}, "Set scatter.dbh_column to 3 or 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_size_that_is_in_doubt_or_that_no_tree_has_is_refused(bough, columns, told):
    message = refusal(bough, {"x": X, "y": Y} | columns)
    assert "plot.csv" in message
    assert told in message


def test_a_missing_column_is_refused_with_those_that_there_are(bough):
    assert 'they are "Ost, Nord". Set scatter.x_column' in refusal(bough, {"Ost": X, "Nord": Y})
    assert 'no column is "top"' in refusal(bough, {"x": X, "y": Y}, scatter__height_column="top")
    assert "in degrees" in refusal(bough, {"lon": X, "lat": Y})


def test_treetops_on_a_heightmap_count_from_the_ground_or_from_its_datum(bough):
    (bough.folder / "hill.asc").write_text(grid_text())
    x, y = 5 + X, 5 + Y / 2
    ground, land = height_at(x, y), POLE + "[terrain]\nheightmap = 'hill.asc'\n"
    for z, height in [(HEIGHT, HEIGHT), (ground + HEIGHT, HEIGHT), (ground, 10), (ground + 45, 10)]:
        points = planted(bough, {"X": EAST + x, "Y": NORTH + y, "Z": z}, land)[0]
        assert_planted(points, x=EAST + x, y=NORTH + y, z=ground, height=height)

    low, table = land + "position = [0, 0, -295]", {"X": x, "Y": y, "Z": ground - 295 + HEIGHT}
    assert "scatter.z_of" in refusal(bough, table, low)
    assert_planted(planted(bough, table, low, scatter__z_of="top")[0], x=x, y=y, height=HEIGHT)
    assert_planted(planted(bough, table, low, scatter__height_column="z")[0], x=x, y=y, height=table["Z"])
    assert_planted(planted(bough, table, low, scatter__z_of="base")[0], x=x, y=y, height=10)


CODES = {
    "ACERPS": "sycamore",
    "Acer pseudoplatanus L.": "sycamore",
    "FREX80": "ash",
    "Q. robur": "oak",
    "Sitka spruce": "sitka_spruce",
    "ACERCA": "sycamore",
    "Scots pine": "pine",
    "CORYAV": "sycamore",
}
CODED = {"x": X[: len(CODES)], "y": Y[: len(CODES)], "sp": list(CODES)}


def test_with_no_tree_given_the_codes_choose_species_and_stand_ins_are_named(bough):
    points, told = planted(bough, CODED, "", tree__leaf_area=0)
    assert points["tree"].tolist() == list(CODES.values())
    assert '1 of "ACERCA" as sycamore, 1 of "CORYAV" as sycamore, 1 of "Scots pine" as pine' in told
    assert planted(bough, CODED, "species_codes = { CORYAV = 'birch' }")[0]["tree"].iloc[-1] == "birch"


def test_codes_pick_among_the_trees_that_are_given(bough):
    trees = "[[tree]]\nname = 'big'\nspecies = 'sycamore'\n[[tree]]\nname = 'small'\nspecies = 'sapling'\n"
    table = {"x": X[:3], "y": Y[:3], "species": ["ACERPS", "CORYAV", "Crataegus monogyna"]}
    assert '"CORYAV", "Crataegus monogyna". Add a [[tree]]' in refusal(bough, table, trees)
    codes = "species_codes = { CORYAV = 'small', 'Crataegus monogyna' = 'small' }\n"
    assert planted(bough, table, codes + trees)[0]["tree"].tolist() == ["big", "small", "small"]
    resolved = bough("inspect", "plot.toml", "--config").stdout
    assert 'species_codes = { "CORYAV" = "small", "Crataegus monogyna" = "small" }' in resolved
    assert (
        'Did you mean "small"'
        in bough("inspect", "plot.toml", scatter__species_codes="{A='smal'}", status=2).stderr
    )


def recorded_sizes(path):
    """x, y, height and dbh of every copy, by x."""
    rows = []
    with h5py.File(path) as run:
        for stand in run["stands"].values():
            rest, scale = stand.get("whole", stand)["rest"], stand["copies/scale"][()]
            tops = rest["end"][:, 2]
            radii = [rest["radius"][()][tops >= min(1.3 / own, tops.max() / 4)].max() for own in scale]
            dbh = 2 * scale * stand["copies/girth"][()] * radii
            rows += np.c_[stand["copies/position"][:, :2], scale * tops.max(), dbh].tolist()
    return pd.DataFrame(sorted(rows), columns=["x", "y", "height", "dbh"])


def test_a_stem_with_a_height_and_a_dbh_is_simulated_with_both(bough):
    run = bough.record(write(bough, CASES / "height_and_dbh.csv", "[[tree]]\nspecies = 'pine'"), **BRIEF)
    order = np.argsort(X)
    assert_planted(recorded_sizes(run), x=X[order], y=Y[order], height=HEIGHT[order], dbh=DBH[order])
    assert len(bough.json("compare", run)["trees"]) == len(PLOT)


def test_a_slender_stem_sways_as_beam_theory_says(bough):
    write(bough, "x,y,height,dbh_cm\n0,0,10,30\n9,0,10,15\n")
    slender, stout = bough.json("inspect", "plot.toml", run__gravity=0)["trees"]
    assert slender["sway_frequency"] == pytest.approx(stout["sway_frequency"] / 2, rel=1e-3)


def test_many_stems_share_classes_and_keep_each_dbh(bough):
    dbh = np.random.default_rng(1).uniform(0.15, 0.6, 300)
    run = bough.record(write(bough, {"x": np.arange(300), "y": 0, "height": 8, "dbh_m": dbh}), **BRIEF)
    np.testing.assert_allclose(recorded_sizes(run)["dbh"], dbh, rtol=1e-4)
    assert len(bough.json("inspect", run)["trees"]) <= 16


def test_classes_play_the_fit_of_their_tree(bough):
    write(
        bough, "x,y,height,dbh_cm\n0,0,3,4\n9,0,3,6\n", "[[tree]]\nspecies = 'sapling'\nsegment_budget = 20"
    )
    bough("fit", "plot.toml", "-o", "a.fit", fit__duration=10, compare__models="modal", fluid__coupling="off")
    stands = bough.json("compare", bough.record("plot.toml", compare__fit="a.fit", **BRIEF))["trees"]
    assert [stand["models"]["modal"]["fitted"] for stand in stands] == [True, True]


def test_a_crowded_stand_plays_the_fit_of_its_tree_in_the_open(bough):
    (bough.folder / "stand.toml").write_text(
        "[[tree]]\nname = 'pine'\nspecies = 'pine'\nheight = 12\ndbh = 0.3\n"
        "[[scatter]]\nbounds = [[0, 0, -1], [6, 3, 1]]\ncell_size = 3\nyaw_deg = [0, 0]\n"
    )
    keys = {"compare__models": "modal", "fluid__coupling": "off"}
    bough("fit", "stand.toml", "-o", "a.fit", fit__duration=60, **keys)
    run = bough.record("stand.toml", compare__fit="a.fit", run__duration=20, **keys)
    (stand,) = bough.json("compare", run)["trees"]
    with h5py.File(run) as file, h5py.File(bough.folder / "a.fit") as fit:
        crowded, grown = file["stands/pine/rest/end"][()], fit["trees/pine/models/modal/parameters/rest"][()]
    assert np.abs(crowded[:, :2]).max() < 0.9 * np.abs(grown[..., :2]).max()
    assert stand["models"]["modal"]["error"] < 0.5  # standing still scores 1


def test_written_widths_plant_themselves_again(bough):
    planted(bough, CASES / "height_and_dbh.csv")
    assert_planted(planted(bough, bough.folder / "points.csv")[0], height=HEIGHT, dbh=DBH)


def test_the_wytham_plot_opens_with_no_key(bough):
    path = OUTSIDE_DATA / "wytham" / "plot.csv"
    if not path.exists():
        pytest.skip("the Wytham plot is not ours to keep, and is not beside the checkout")
    points, survey = planted(bough, path, "")[0], pd.read_csv(path)
    assert_planted(points, x=survey["x"], y=survey["y"])
    for code, species, height in [("ACERPS", "sycamore", 15), ("FRAXEX", "ash", 16), ("QUERRO", "oak", 10)]:
        own = survey["species"] == code
        assert set(points["tree"][own]) == {species}
        np.testing.assert_allclose(height * points["scale"][own], survey["Height_m"][own], rtol=1e-5)
