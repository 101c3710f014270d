"""Stands as users meet them: run, read, scored, drawn, exported and swept."""

import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, Bough
from desktop import read_picture
from test_long_runs import assert_identical, contents_of

from bough import Recording

GROVE = """
[run]
duration = 4.0
spin_up = 6.0
[wind]
speed = 6.0
reference_height = 4.0
heading_deg = 90.0
[fluid]
cell_size = 1.0
sides = "periodic_across"
[[shape]]
kind = "ridge"
yaw_deg = 90.0
position = [0.0, 8.0, 0.0]
size = [40.0, 40.0, 0.6]
[[tree]]
name = "ash"
species = "sapling"
leaf_drag_coefficient = 0.3
segment_budget = 30
[[scatter]]
cell_size = 2.0
bounds = [[0.0, 0.0, -1.0], [8.0, 16.0, 2.0]]
scale = [0.9, 1.1]
[[scatter]]
grass = true
cell_size = 0.5
bounds = [[0.0, -6.0, -1.0], [8.0, 0.0, 2.0]]
[record]
stand_poses = true
"""


@pytest.fixture(scope="module")
def grove(tmp_path_factory):
    bough = Bough(tmp_path_factory.mktemp("grove"))
    (bough.folder / "grove.toml").write_text(GROVE)
    bough.record("grove.toml")
    return bough


def test_the_copies_stand_at_the_scattered_points_and_bend_downwind(grove):
    grove("scatter", "grove.toml", "-o", "points.csv")
    points = pd.read_csv(grove.folder / "points.csv").query("tree == 'ash'")
    with Recording(grove.folder / "run.h5") as run:
        stand = run.stands["ash"]
        assert (len(stand), len(stand.parent), stand.drag.units) == (32, 30, "N")
        np.testing.assert_allclose(stand.position, points[["x", "y", "z"]], atol=1e-9)
        yaw = np.radians(points["yaw_deg"])
        turned = np.c_[np.cos(yaw), np.sin(yaw), 0 * yaw] * points[["scale"]].to_numpy()
        np.testing.assert_allclose(stand.placed(np.eye(3))[:, 0] - stand.position, turned, atol=1e-6)
        for model in stand.models:
            x, y, _ = stand.treetop(model).mean(axis=(0, 1))
            assert y > 3 * abs(x)


def test_a_stand_whose_frames_are_stored_in_bands_is_extended_to_the_same_bits(grove):
    grove("run", "grove.toml", "-o", "part.h5", run__duration=2.5)
    assert "Resuming at" in grove("run", "grove.toml", "-o", "part.h5", "--resume").stderr
    assert_identical(grove.folder / "part.h5", contents_of(grove.folder / "run.h5"))
    with h5py.File(grove.folder / "part.h5") as file:
        assert file["stands/ash/models/rigid_body/joint_angle"].chunks[1] < 32


def test_each_copys_scores_are_those_of_its_recorded_tips(grove):
    with Recording(grove.folder / "run.h5") as run:
        copies, stand = run.copies().query("model == 'cross_product'"), run.stands["ash"]
        physical, miss = stand.displacement(), stand.displacement("cross_product") - stand.displacement()
    wanted = np.sqrt(miss.var(axis=0).sum(axis=(1, 2)) / physical.var(axis=0).sum(axis=(1, 2)))
    np.testing.assert_allclose(copies["dynamic_error"], wanted, rtol=1e-3)
    np.testing.assert_allclose(copies["downwind"], copies["y"] - copies["y"].min(), atol=1e-9)
    first, last = (copies.query(rows)["mean_drag"].mean() for rows in ("y < 2", "y > 14"))
    assert last < 0.7 * first


def test_threads_change_nothing(grove):
    grove("run", "grove.toml", "-o", "one.h5", "--threads", 1)
    with Recording(grove.folder / "run.h5") as two, Recording(grove.folder / "one.h5") as one:
        for model in one.stands["ash"].models:
            np.testing.assert_array_equal(*(run.stands["ash"].displacement(model) for run in (one, two)))


def test_no_recording_setting_changes_the_physics(grove):
    other = {"record__rate": 45, "record__stand_tips": 2, "record__stand_wind_points": 3}
    other |= {"record__stand_poses": "false", "record__volume_rate": 2, "record__probes": "[[4,4,2]]"}
    grove("run", "grove.toml", "-o", "other.h5", compare__models="[]", **other)
    with Recording(grove.folder / "run.h5") as usual, Recording(grove.folder / "other.h5") as run:
        np.testing.assert_array_equal(
            run.stands["ash"].base_moment[::3], usual.stands["ash"].base_moment[::2]
        )
        for name in ("breaking_speed", "breaking_speed_error", "uprooting_speed"):
            speeds = run.stands["ash"].group["copies"][name][...]
            assert np.isfinite(speeds).all()
            np.testing.assert_array_equal(speeds, usual.stands["ash"].group["copies"][name])


# Several copies share one set of gains, so theirs is given.
GIVEN_GAINS = {
    "cross_product__gains": "0.01,0.01,0.01,0.01",
    "cross_product__exponent": 2,
    "cross_product__reference_speed": 8,
}


@pytest.mark.parametrize(("places", "gains"), [([30], {}), (range(0, 200, 10), GIVEN_GAINS)])
def test_a_copy_is_the_same_tree_standing_alone(bough, places, gains):
    copy = list(places).index(30)
    common = "run = {duration = 6.0}\nwind = {match_statistics = false}\nfluid = {coupling = 'off'}\n"
    common += "record = {tips = 16, wind_points = 16}\ncompare = {models = ['cross_product']}\n"
    tree = "[[tree]]\nname = 'pine'\nspecies = 'pine'\nsegment_budget = 80\n"
    (bough.folder / "alone.toml").write_text(f"{common}{tree}position = [30, 7, 0]\n")
    (bough.folder / "stand.toml").write_text(f"{common}{tree}[[scatter]]\nstem_map = 'stems.csv'\n")
    stems = "".join(f"{x},7,0,1\n" for x in places)
    (bough.folder / "stems.csv").write_text("x,y,yaw_deg,scale\n" + stems)
    for name in ("alone", "stand"):
        bough("run", f"{name}.toml", "-o", f"{name}.h5", run__spin_up=4, **gains)
    with Recording(bough.folder / "alone.h5") as one, Recording(bough.folder / "stand.h5") as many:
        alone, stand = one.trees["pine"], many.stands["pine"]
        pairs = [
            (alone[name], stand[name][:, copy]) for name in ("drag", "base_moment", "strain", "top_wind")
        ]
        pairs += [(alone.displacement(name), stand.displacement(name)[:, copy]) for name in alone.models]
        for wanted, got in [*pairs, (alone.peak_stress_ratio, stand.peak_stress_ratio[copy])]:
            np.testing.assert_allclose(got, wanted, atol=2e-4 * np.abs(wanted).max())
        assert stand.breaking_speed[copy] == pytest.approx(alone.group.attrs["breaking_speed"], rel=5e-3)
        scores = one.scores().set_index("model")["dynamic_error"]
        own = many.copies().query("x == 30").set_index("model")["dynamic_error"]
        assert own["cross_product"] == pytest.approx(scores["cross_product"], abs=1e-3)


def test_a_turned_and_scaled_copy_is_scored_as_a_tree_of_its_size(bough):
    common = (
        "run = {duration = 12.0, spin_up = 4.0}\nwind = {match_statistics = false, profile = 'uniform'}\n"
    )
    common += "fluid = {coupling = 'off'}\nrecord = {tips = 16, wind_points = 16}\n"
    common += "compare = {models = ['spring']}\n"
    tree = f"[[tree]]\nname = 'fork'\nfile = '{ROOT / 'tests/fixtures/fork.csv'}'\nrepair = 'minimal'\n"
    (bough.folder / "stems.csv").write_text("x,y,yaw_deg,scale\n0,0,70,3\n")
    (bough.folder / "alone.toml").write_text(f"{common}{tree}height = 12.0\nyaw_deg = 70\n")
    (bough.folder / "stand.toml").write_text(
        f"{common}{tree}height = 4.0\n[[scatter]]\nstem_map = 'stems.csv'\n"
    )
    # Without weight, the one is the other on a slower clock.
    for name in ("alone", "stand"):
        bough("run", f"{name}.toml", "-o", f"{name}.h5", run__gravity=0)
    with Recording(bough.folder / "alone.h5") as one, Recording(bough.folder / "stand.h5") as many:
        for model in ("rigid_body", "spring"):
            wanted, got = one.trees["fork"].displacement(model), many.stands["fork"].displacement(model)[:, 0]
            np.testing.assert_allclose(got, wanted, atol=0.02 * np.abs(wanted).max())


def test_a_copys_breaking_speed_does_not_depend_on_the_others_sizes(bough):
    (bough.folder / "sizes.toml").write_text(
        "run = {duration = 1.0, spin_up = 1.0}\nwind = {convection_speed = 8.0}\nfluid = {coupling = 'off'}\n"
        "tree = {name = 'pine', species = 'pine', segment_budget = 60}\nscatter = {stem_map = 'stems.csv'}"
    )
    speeds = []
    for others in (0.3, 1.5):
        (bough.folder / "stems.csv").write_text(
            f"x,y,yaw_deg,scale\n0,0,0,0.3\n20,0,0,{others}\n40,0,0,{others}"
        )
        bough("run", "sizes.toml", "-o", "sizes.h5", "--force")
        with Recording(bough.folder / "sizes.h5") as run:
            speeds.append(run.stands["pine"].breaking_speed[0])
    assert speeds[1] == pytest.approx(speeds[0], rel=5e-3)


def test_a_stand_is_scored_again_with_other_models(grove):
    with Recording(grove.folder / "run.h5") as run:
        recorded = run.scores().set_index("model")["dynamic_error"]
        again = run.scores({"compare.models": ["cross_product", "spring"]}).set_index("model")
        still = run.scores({"cross_product.gains": [0]}).set_index("model")
    assert again["dynamic_error"]["cross_product"] == pytest.approx(recorded["cross_product"], rel=1e-3)
    assert 0 < again["dynamic_error"]["spring"] != again["dynamic_error"]["cross_product"]
    assert still["error"]["cross_product"] == pytest.approx(1)


def test_a_rope_pulls_one_copy(grove):
    rope = {"pull__tree": "ash", "pull__copy": 5, "pull__height": 1, "pull__force": 10, "pull__release": 9}
    grove("run", "grove.toml", "-o", "pulled.h5", wind__speed=0, fluid__coupling="off", **rope)
    with Recording(grove.folder / "pulled.h5") as run:
        moments = np.linalg.norm(run.stands["ash"].base_moment[-1], axis=-1)
    assert moments[5] == pytest.approx(10, rel=0.1)  # and a little from the weight that it moves
    assert np.delete(moments, 5).max() < 1e-4


@pytest.mark.parametrize("source", ["grove.toml", "run.h5"])
def test_copies_are_coloured_by_their_error_and_their_stress(grove, source):
    def picture(colour, most):
        words = ["render", source, "-o", "colour.png", "--time", 1, "--size", "320x180", "--force"]
        grove(*words, view__tracers="false", view__labels="false", view__colour=colour, view__colour_max=most)
        return read_picture(grove.folder / "colour.png")

    # Were they all zero, the top of the scale would make no difference.
    for colour, most in [("error", 0.005), ("stress", 0.5)]:
        assert (picture(colour, most) != picture(colour, 1000)).any(axis=-1).mean() > 1e-3


def test_a_recorded_stand_is_drawn_as_the_live_one_is(grove):
    for name, source, time in [("live", "grove.toml", 2), ("kept", "run.h5", 2), ("other", "run.h5", 1)]:
        words = ["render", source, "-o", f"{name}.png", "--time", time, "--size", "320x180"]
        grove(*words, view__tracers="false", view__colour="sway")
    live, kept, other = (read_picture(grove.folder / f"{name}.png") for name in ["live", "kept", "other"])
    assert np.abs(live - kept).mean() < 0.3 * np.abs(live - other).mean()


def test_the_csv_has_each_copys_tips_in_their_places(grove):
    grove("export", "run.h5", "-o", "tips.csv", "--top")
    rows = pd.read_csv(grove.folder / "tips.csv").query("tree == 'ash/7' and model == 'rigid_body'")
    with Recording(grove.folder / "run.h5") as run:
        stand = run.stands["ash"]
        wanted = stand.placed(stand.end)[7, rows["segment"]] + stand.treetop()[:, 7]
    np.testing.assert_allclose(rows[["x", "y", "z"]], wanted, atol=1e-4)


def test_a_sweep_of_fitted_stands_is_reported_with_its_shelter(grove):
    settings = {"sweep__run__seed": "1,2", "fit__each_case": "true", "fit__duration": 12}
    settings |= {"fit__headings_deg": "0,90,180,270", "compare__models": "cross_product"}
    grove("sweep", "grove.toml", "-o", "seeds", run__duration=2, fluid__coupling="off", **settings)
    assert pd.read_csv(grove.folder / "seeds/summary.csv")["fitted"].tolist() == [True, True]
    grove("report", "seeds", "-o", "report")
    assert (grove.folder / "report/figures/shelter.png").exists()


def test_a_stored_stand_still_opens(bough, root):
    stored = root / "tests/fixtures/stand_format_1.h5"
    (stand,) = bough.json("compare", stored)["trees"]
    with Recording(stored) as run:
        np.testing.assert_allclose(stand["each"]["z"], run.stands["fork"].position[:, 2])
    assert stand["copies"] == 6
    bough("render", stored, "-o", "old.png", "--size", "160x90")
    # It has no wind to play the model in, and a model at rest would err by the whole sway.
    for colour in ("error", "sway"):
        view = {"view__colour": colour, "view__colour_max": 0.002, "view__labels": "false"}
        bough("render", stored, "-o", f"{colour}.png", "--size", "320x180", "--time", 0.4, **view)
    assert (read_picture(bough.folder / "error.png") != read_picture(bough.folder / "sway.png")).any()
    bough("report", stored, "-o", "report")
