"""GeoTIFFs give the land where their georeference puts it, and a map's coordinates lose nothing."""

import re

import h5py
import numpy as np
import pytest
from conftest import OUTSIDE_DATA
from geo_tiffs import DEGREES, METADATA, NO_DATA, PROJECTED_CS, RASTER, UTM, VERTICAL_UNITS, geo_tiff, placed
from test_land import CELL, EAST, NORTH, ROWS, assert_on_the_surface, grid_text, heights, scatter

TOP = NORTH + CELL * ROWS
PLACE = placed(EAST, TOP, CELL)
FLOATS = heights().astype("f4")
FOOT = 0.3048
IN_FEET = placed(EAST / FOOT, TOP / FOOT, CELL / FOOT)
UTM_IN_FEET = UTM | {PROJECTED_CS: 32164}  # zone 14, in US survey feet
SCALED = '<GDALMetadata><Item role="scale">0.001</Item><Item role="offset">290</Item></GDALMetadata>'
LAND = "[terrain]\nheightmap = 'hill.dat'\n[[scatter]]\ncell_size = 1.0"


def matrix(along, down, north):
    return {34264: ("d", [along[0], down[0], 0, EAST, along[1], down[1], 0, north, *[0] * 7, 1])}


SPELLINGS = {
    "strips": geo_tiff(FLOATS, PLACE),
    "deflated tiles of doubles": geo_tiff(heights(), PLACE, tile=16, deflate=True),
    "big-endian": geo_tiff(FLOATS, PLACE, order=">"),
    "points": geo_tiff(FLOATS, placed(EAST + 1, TOP - 1, CELL), UTM | {RASTER: 2}),
    "south first": geo_tiff(FLOATS[::-1], matrix((CELL, 0), (0, CELL), NORTH)),
    "scaled integers": geo_tiff(np.round(1000 * (heights() - 290)).astype("u2"), PLACE | {METADATA: SCALED}),
    "feet": geo_tiff(FLOATS / FOOT, IN_FEET, UTM_IN_FEET | {VERTICAL_UNITS: 9003}),
    "a vertical system in feet": geo_tiff(FLOATS / FOOT, PLACE, UTM | {4096: 6360}),
}


def on_tiff(bough, content, **settings):
    (bough.folder / "hill.dat").write_bytes(content)
    return scatter(bough, LAND, **settings)


def refusal(bough, content):
    (bough.folder / "hill.dat").write_bytes(content)
    (bough.folder / "land.toml").write_text(LAND)
    message = bough("scatter", "land.toml", "-o", "points.csv", status=2).stderr
    assert "hill.dat" in message
    return message


@pytest.mark.parametrize("code", [3395, 4087], ids=["Mercator", "plate carrée"])
def test_a_projection_that_stretches_the_land_is_refused(bough, code):
    message = refusal(bough, geo_tiff(FLOATS, placed(1e6, 6e6, CELL), UTM | {PROJECTED_CS: code}))
    assert "m on the ground" in message
    assert "EPSG:32632" in message


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_points_lie_on_it_in_its_own_coordinates(bough, spelling):
    points = on_tiff(bough, SPELLINGS[spelling])
    assert_on_the_surface(points["x"] - EAST, points["y"] - NORTH, points)


@pytest.mark.parametrize(
    ("mark", "declared"),
    [(-1, "-1"), (-3.4028235e38, "-3.4028234663852886e+38"), (np.nan, "nan"), (-32768, ""), (0, "")],
)
def test_nothing_stands_where_it_has_no_data(bough, mark, declared):
    values = FLOATS.copy()
    values[:5, :10] = mark
    points = on_tiff(bough, geo_tiff(values, PLACE | ({NO_DATA: declared} if declared else {})))
    x, y = points["x"] - EAST, points["y"] - NORTH
    assert not ((x < 20) & (y > 30)).any()
    assert_on_the_surface(x, y, points)


def test_the_sea_is_no_gap(bough):
    values = np.maximum(FLOATS - 299, 0)
    assert len(on_tiff(bough, geo_tiff(values, PLACE))) == 60 * 40


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (geo_tiff(FLOATS, placed(8.5, 47.4, 3e-4), DEGREES), "gdalwarp -t_srs EPSG:32632 -tr 27 27 "),
        (geo_tiff(FLOATS, placed(-70.5, -33, 3e-4), DEGREES), "EPSG:32719"),
        (geo_tiff(FLOATS, placed(946_000, 6e6, 30), UTM | {PROJECTED_CS: 3857}), "EPSG:32632 -tr 20 20 "),
        (
            b"ncols 2\nnrows 1\nxllcorner 8.5\nyllcorner 47\ncellsize 3e-4\n1 2\n",
            "-s_srs EPSG:4326 -t_srs EPSG:32632",
        ),
        (geo_tiff(FLOATS, IN_FEET, UTM_IN_FEET), "terrain.height_scale"),
        (geo_tiff(FLOATS, {}, {}), "no georeference. Set terrain.cell_size"),
        (geo_tiff(FLOATS, matrix((2, 1), (1, -2), TOP)), "north up"),
        (geo_tiff(FLOATS, PLACE | {256: ("I", [90_000_000])}), "the limit is"),
        (geo_tiff(FLOATS, PLACE | {262: ("H", [2])}), "in colour"),
        (geo_tiff(FLOATS, PLACE)[:2000], "damaged or cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_placed_in_metres_is_refused_with_its_mend(bough, content, told):
    assert told in refusal(bough, content)


def test_keys_supply_what_it_leaves_unsaid(bough):
    keys = {
        "terrain__cell_size": CELL,
        "terrain__height_scale": FOOT,
        "terrain__position": f"{EAST},{NORTH},0",
    }
    points = on_tiff(bough, geo_tiff(FLOATS / FOOT, {}, {}), **keys)
    assert_on_the_surface(points["x"] - EAST, points["y"] - NORTH, points)


def outside(name):
    path = OUTSIDE_DATA / "land" / name
    if not path.exists():
        pytest.skip("the published maps are not ours to keep, and are not beside the checkout")
    return path


@pytest.mark.long
def test_the_wind_over_askervein_is_as_measured(bough):
    cases = bough.json("validate", "askervein", "--data", outside("askervein.asc").parent)["cases"]
    assert [case["passed"] for case in cases] == [True, True]


@pytest.mark.parametrize(
    ("name", "told"),
    [
        (
            "big_butte.tif",
            r"245 x 270 values, with x from 332006.52 to 339582.81, y from 4802918.2 to .* 1527",
        ),
        (
            "with_holes.tif",
            r"74 x 92 values, with x from 279635.0 to 301835.0, y from 4850715.0 to 4878315.0",
        ),
        ("askervein.asc", r"200 x 200 values, with x from 73400.0 to 77400.0"),
    ],
)
def test_a_published_map_opens_with_no_key(bough, name, told):
    (bough.folder / "land.toml").write_text(f"[terrain]\nheightmap = '{outside(name)}'")
    result = bough("inspect", "land.toml")
    assert re.search(told, result.stdout)
    assert ("have no data" in result.stderr) == (name == "with_holes.tif")


def test_a_published_map_in_degrees_is_refused_with_a_command_that_clears_its_margins(bough):
    assert "gdalwarp -srcnodata 0 -t_srs EPSG:32612" in refusal(bough, outside("in_degrees.tif").read_bytes())


def test_a_run_on_a_map_keeps_centimetres_and_matches_the_same_run_at_the_origin(bough):
    (bough.folder / "hill.asc").write_text(grid_text())
    drags = []
    for corner in np.array([[0, 0, 0], [EAST + 0.01, NORTH + 0.02, 0]]):
        tree, stem, probe = (
            corner + offset for offset in ([20.13, 20.27, 0], [26.31, 20.43, 0], [30.07, 20.09, 309])
        )
        (bough.folder / "plot.csv").write_text(f"x,y,height\n{stem[0]},{stem[1]},3\n")
        (bough.folder / "map.toml").write_text(
            f"[run]\nduration = 1.0\nspin_up = 0.5\n[wind]\nheading_deg = 30\nturbulence_intensity = 0\n"
            f"[fluid]\ncell_size = 1.0\n[terrain]\nheightmap = 'hill.asc'\nposition = {corner.tolist()}\n"
            f"[[tree]]\nname = 'lone'\nspecies = 'sapling'\nposition = {tree.tolist()}\n"
            f"[[scatter]]\ntrees = ['sapling']\nstem_map = 'plot.csv'\n"
            f"[record]\nprobes = [{probe.tolist()}]\n"
        )
        with h5py.File(bough.record("map.toml", f"{len(drags)}.h5")) as run:
            for path, place in [
                ("trees/lone/rest/start", tree),
                ("stands/sapling/copies/position", stem),
                ("wind/probes/position", probe),
            ]:
                assert run[path][0, :2] == pytest.approx(place[:2], abs=1e-6, rel=0)
            drags.append(
                [
                    run["trees/lone/drag"][-1],
                    run["stands/sapling/drag"][-1, 0],
                    run["wind/probes/velocity"][-1, 0],
                ]
            )
    np.testing.assert_allclose(drags[1], drags[0], rtol=1e-3, atol=1e-3)
    message = bough("inspect", "map.toml", record__probes="512030.07,5403020.09,1", status=2).stderr
    assert "[512030.07, 5403020.09, 1]" in message


@pytest.mark.parametrize(
    ("land", "z", "status"),
    [("", 254, 2), ("", 0.5, 0), ("hill.asc", 340, 2), ("hill.asc", 304, 0), ("hill.asc", 0, 0)],
)
def test_a_tree_that_floats_is_not_run(bough, land, z, status):
    (bough.folder / "hill.asc").write_text(grid_text())
    keys = {"terrain__heightmap": land, "tree__position": f"{EAST + 20},{NORTH + 20},{z}"}
    (bough.folder / "tree.toml").write_text("[fluid]\ncoupling = 'off'\n[[tree]]\nspecies = 'sapling'")
    message = bough(
        "run", "tree.toml", "-o", "a.h5", run__duration=0.1, run__spin_up=0, status=status, **keys
    ).stderr
    assert ("above its ground. Give tree.position a z of 0" in message) == (status == 2)
