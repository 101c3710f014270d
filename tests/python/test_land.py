"""Heightmaps, density images and stem maps, through `bough scatter`."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from PIL import Image

EAST, NORTH = 512_000, 5_403_000
COLUMNS, ROWS, CELL = 30, 20, 2.0


def height_at(x, y):
    """Bilinear, so that a grid holds it exactly."""
    return 300 + 0.2 * x - 0.1 * y + 0.004 * x * y


def heights():
    """North first."""
    x, y = np.meshgrid(CELL * (np.arange(COLUMNS) + 0.5), CELL * (np.arange(ROWS)[::-1] + 0.5))
    return height_at(x, y)


def grid_text(values=None):
    header = f"ncols {COLUMNS}\nnrows {ROWS}\nxllcorner {EAST}\nyllcorner {NORTH}\ncellsize {CELL}\n"
    rows = [" ".join(f"{value:.4f}" for value in row) for row in (heights() if values is None else values)]
    return header + "NODATA_value -9999\n" + "\n".join(rows) + "\n"


def scatter(bough, text, **settings):
    (bough.folder / "land.toml").write_text(text)
    bough("scatter", "land.toml", "-o", "points.csv", "--force", **settings)
    return pd.read_csv(bough.folder / "points.csv", keep_default_na=False)


def on_grid(bough, text, **settings):
    (bough.folder / "hill.asc").write_text(text)
    return scatter(bough, "[terrain]\nheightmap = 'hill.asc'\n[[scatter]]\ncell_size = 1.0", **settings)


def assert_on_the_surface(x, y, points):
    inner = (abs(x - 30) < 29) & (abs(y - 20) < 19)
    assert inner.sum() > 1500
    x, y, points = x[inner], y[inner], points[inner]
    normals = np.c_[-0.2 - 0.004 * y, 0.1 - 0.004 * x, np.ones(len(x))]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    assert (abs(points["z"] - height_at(x, y)) * normals[:, 2]).max() < 0.01
    np.testing.assert_allclose(points[["nx", "ny", "nz"]], normals, atol=1e-3)


@pytest.mark.parametrize("method", ["grid", "surface"])
def test_points_lie_on_an_esri_grid_in_its_own_coordinates(bough, method):
    points = on_grid(bough, grid_text(), scatter__method=method)
    assert list(points) == ["x", "y", "z", "nx", "ny", "nz", "yaw_deg", "scale", "tree"]
    assert_on_the_surface(points["x"] - EAST, points["y"] - NORTH, points)


def test_a_png_of_16_bits_keeps_them_all(bough):
    Image.fromarray(np.round((heights() - 290) / 40 * 65535).astype(np.uint16)).save(
        bough.folder / "hill.png"
    )
    terrain = (
        "[terrain]\nheightmap = 'hill.png'\ncell_size = 2.0\nheight_scale = 40.0\nposition = [0, 0, 290]"
    )
    points = scatter(bough, terrain + "\n[[scatter]]\ncell_size = 1.0")
    assert_on_the_surface(points["x"], points["y"], points)


def test_nothing_stands_where_a_grid_has_no_data(bough):
    values = heights()
    values[:5, :10] = -9999
    points = on_grid(bough, grid_text(values))
    x, y = points["x"] - EAST, points["y"] - NORTH
    assert not ((x < 20) & (y > 30)).any()
    assert_on_the_surface(x, y, points)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.upper().replace("\n", "\r\n"),
        lambda text: "Survey of May\n\n" + text.replace(" ", "\t").replace(".", ","),
        lambda text: text.replace(" ", ","),
        lambda text: text.replace(f"corner {EAST}", f"center {EAST + 1}").replace(
            f"corner {NORTH}", f"center {NORTH + 1}"
        ),
    ],
)
def test_a_grid_reads_the_same_however_it_is_saved(bough, saved):
    assert on_grid(bough, saved(grid_text())).equals(on_grid(bough, grid_text()))


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("nrows 20", "nrows 21", "promises 30 x 21 values, but it has only 600"),
        ("nrows 20", "nrows 19", "line 26: its header promises 30 x 19"),
        ("nrows 20", "nrows 90000000", "the limit is"),
        ("cellsize 2.0\n", "", "no cellsize"),
        ("cellsize", "celsize", "line 5"),
        ("296.4560", "29x.4", "line 7"),
        ("296.4560", "-32768", "give it as NODATA_value"),
    ],
)
def test_a_broken_grid_is_refused_with_its_place(bough, old, new, told):
    (bough.folder / "hill.asc").write_text(grid_text().replace(old, new, 1))
    (bough.folder / "land.toml").write_text("[terrain]\nheightmap = 'hill.asc'\n[[scatter]]")
    message = bough("scatter", "land.toml", "-o", "points.csv", status=2).stderr
    assert "hill.asc" in message
    assert told in message
    assert not (bough.folder / "points.csv").exists()


def test_density_follows_its_image_with_north_up(bough):
    shades = np.array([[255, 51], [0, 153]], np.uint8)
    Image.fromarray(shades.repeat(50, 0).repeat(50, 1)).save(bough.folder / "density.png")
    keys = "[[scatter]]\ncell_size = 1.0\nbounds = [[0, 0, -1], [200, 200, 1]]\ndensity_image = 'density.png'"
    points = scatter(bough, keys)
    counts = np.histogram2d(-points["y"], points["x"], 2, [[-200, 0], [0, 200]])[0]
    np.testing.assert_allclose(counts / 100**2, shades / 255, atol=0.015)


TWO_KINDS = """
[terrain]
noise_height = 3.0
[[tree]]
name = "=ash, young"
species = "sapling"
height = 4.0
[[tree]]
name = "Fir"
species = "sapling"
height = 5.0
[[scatter]]
"""


def test_a_stem_map_plants_what_was_surveyed(bough):
    rows = ["Tree;Easting;Northing;Species;Height (ft)", "1;3,5;4;FIR;32,8084", "2;10;-2;=ash, young;NA"]
    (bough.folder / "plot.csv").write_text("\n".join(rows))
    points = scatter(bough, TWO_KINDS + "stem_map = 'plot.csv'")
    assert points[["x", "y", "tree"]].to_numpy().tolist() == [[3.5, 4, "Fir"], [10, -2, "'=ash, young"]]
    np.testing.assert_allclose(points["scale"], [2, 1], rtol=0.01)


def test_written_points_plant_themselves_again(bough):
    first = scatter(bough, TWO_KINDS + "bounds = [[0, 0, -9], [40, 40, 9]]\nscale = [0.5, 2]\nlean_deg = 10")
    (bough.folder / "points.csv").rename(bough.folder / "plot.csv")
    pd.testing.assert_frame_equal(scatter(bough, TWO_KINDS + "stem_map = 'plot.csv'"), first, atol=1e-6)
    assert len(first) == 100


def test_written_grass_stays_grass(bough):
    plot = "bounds = [[0, 0, -9], [40, 40, 9]]\n"
    first = scatter(bough, TWO_KINDS + plot + "[[scatter]]\ngrass = true\ncell_size = 2.0\n" + plot)
    (bough.folder / "points.csv").rename(bough.folder / "plot.csv")
    again = scatter(
        bough, TWO_KINDS + "stem_map = 'plot.csv'\n[[scatter]]\ngrass = true\nstem_map = 'plot.csv'"
    )
    pd.testing.assert_frame_equal(again, first, atol=1e-6)


@pytest.mark.parametrize(
    ("rows", "status", "told"),
    [
        ("x,y,species,height\n8.5412,47.3769,Fir,5\n8.5415,47.3771,Fir,5", 2, "seem to be degrees"),
        ("x,y,species,height\n1,2,Fir,5\n4,4,Fir,5\n1,2,Fir,6", 0, "where another does, the first on line 4"),
        ("tree,x,y,height\nA01,1,2,5\nA02,4,4,5", 0, "2 of its 2 stems name no species"),
        ("x,y,species,height\n-,-,-,m\n1,2,Fir,0\n4,4,Fir,5", 0, "1 of its 2 stems have no height"),
        ("x,y,species\n1,2,Fir\n4,4,Elm", 2, "Elm"),
    ],
)
def test_a_doubtful_stem_map_is_told(bough, rows, status, told):
    (bough.folder / "plot.csv").write_text(rows)
    (bough.folder / "land.toml").write_text(TWO_KINDS + "stem_map = 'plot.csv'")
    assert told in bough("scatter", "land.toml", "-o", "points.csv", status=status).stderr


def test_a_tree_left_at_the_origin_of_a_map_in_utm_is_refused(bough):
    (bough.folder / "hill.asc").write_text(grid_text())
    (bough.folder / "land.toml").write_text("[terrain]\nheightmap = 'hill.asc'\n[[tree]]")
    assert "x from 512000.0 to 512060.0" in bough("run", "land.toml", "-o", "a.h5", status=2).stderr


def test_nothing_grows_where_a_density_image_is_transparent(bough):
    pixels = np.full((100, 100, 4), 255, np.uint8)
    pixels[:, :50, 3] = 0
    Image.fromarray(pixels).save(bough.folder / "density.png")
    keys = "[[scatter]]\ncell_size = 1.0\nbounds = [[0, 0, -1], [100, 100, 1]]\ndensity_image = 'density.png'"
    points = scatter(bough, keys)
    assert points["x"].min() > 49
    assert len(points) == pytest.approx(5000, abs=50)


@pytest.mark.parametrize(("heading", "axis"), [(0, 1), (90, 0)])
def test_spacing_holds_across_periodic_sides(bough, heading, axis):
    keys = "[[scatter]]\ncell_size = 0.5\nmin_spacing = 3.0\nbounds = [[0, 0, -1], [40, 40, 1]]"
    points = scatter(bough, keys, fluid__sides="periodic_across", wind__heading_deg=heading)
    places = points[["x", "y"]].to_numpy()
    nearest = [np.linalg.norm(places[:, None] - (places + shift), axis=2).min() for shift in 40 * np.eye(2)]
    assert nearest[axis] >= 3 > nearest[1 - axis]


def test_too_many_trees_are_refused(bough):
    (bough.folder / "land.toml").write_text(
        "[[scatter]]\ncell_size = 1.0\nbounds = [[0, 0, 0], [1500, 1500, 0]]"
    )
    assert (
        "2250000 trees in all, but the limit is 2000000"
        in bough("run", "land.toml", "-o", "a.h5", status=2).stderr
    )


def test_the_box_over_a_wide_bare_map_stays_near_the_probes_unless_volumes_are_recorded(bough):
    ground = 20 * np.eye(100)
    rows = "\n".join(" ".join(map(str, row)) for row in ground)
    (bough.folder / "wide.asc").write_text(
        f"ncols 100\nnrows 100\nxllcorner 0\nyllcorner 0\ncellsize 100\n{rows}"
    )
    (bough.folder / "land.toml").write_text(
        "terrain.heightmap = 'wide.asc'\nrecord.probes = [[3000, 7000, 30]]"
    )

    def box(**settings):
        fluid = tomllib.loads(bough("inspect", "land.toml", "--config", **settings).stdout)["fluid"]
        return np.array(fluid["origin"][:2]), np.add(fluid["origin"], fluid["size"])[:2]

    low, high = box()
    assert (low < [3000 - 150, 7000 - 120]).all()
    assert (high > [3000 + 180, 7000 + 120]).all()
    assert (high - low < 600).all()
    low, high = box(record__volume_rate=1)
    assert (high - low > 10_000).all()
