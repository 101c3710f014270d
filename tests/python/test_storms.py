"""Trees that break, uproot and fall, as users record them and look at them."""

import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
from conftest import OUTSIDE_DATA, PROGRAM, Bough
from matplotlib.image import imread
from test_long_runs import FIXTURES, assert_identical, contents_of

import bough as package

STORM = """
run = {duration = 12.0, spin_up = 3.0}
fluid = {cell_size = 2.5, size = [70.0, 40.0, 30.0]}
damage = {breaking = true, uprooting = true, contact = true}
record = {rate = 10, stand_poses = false, stand_wind_points = 4, probes = [[16.0, 6.0, 7.0]]}
compare = {models = []}
scatter = {trees = ["spruce"], cell_size = 3.0, bounds = [[0, 0, -1], [12, 12, 1]], scale = [0.8, 1.2]}
[wind]
turbulence_intensity = 0.3
script = "ramp"
script_speed = 40.0
script_start = 0.0
script_duration = 7.0
[[tree]]
name = "spruce"
species = "spruce"
height = 10.0
dbh = 0.14
anchorage = 150.0
segment_budget = 40
[[tree]]
name = "post"
species = "pole"
rupture_modulus = 5e6
position = [-8.0, -6.0, 0.0]
"""
RAMP = {
    "fluid__coupling": "off",
    "wind__profile": "uniform",
    "wind__script": "ramp",
    "wind__script_start": 0,
    "wind__script_duration": 20,
    "run__duration": 20,
    "compare__models": "[]",
    "damage__breaking": "true",
}


@pytest.fixture(scope="module")
def storm(tmp_path_factory):
    bough = Bough(tmp_path_factory.mktemp("storm"))
    (bough.folder / "storm.toml").write_text(STORM)
    bough.record("storm.toml")
    return bough


def test_each_failure_is_listed_in_order_and_the_fallen_tops_lie_on_the_ground(storm):
    failures = storm.json("inspect", "run.h5")["failures"]
    assert [own["time"] for own in failures] == sorted(own["time"] for own in failures)
    assert {"stem", "root"} <= {own["kind"] for own in failures}
    post = next(own for own in failures if own["tree"] == "post")
    assert (post["kind"], post["height"], post["x"]) == ("stem", 0, -8)
    assert post["mass"] == pytest.approx(800 * np.pi * 0.1**2 * 10)
    falls = {(own["tree"], own["copy"]): own["kind"] for own in failures[::-1] if own["kind"] != "branch"}
    said = storm("inspect", "run.h5").stdout
    assert f"{list(falls.values()).count('stem')} stem" in said
    assert f"{list(falls.values()).count('root')} trees were uprooted" in said
    with package.open(storm.folder / "run.h5") as run:
        assert run.failures().to_dict("records") == failures
        pole, after = run.trees["post"], run.time > post["time"] + 0.1
        assert pole.treetop()[-1, 2] == pytest.approx(-10, abs=0.1)
        for felt in (pole.drag, pole.base_moment, pole.strain):
            assert felt[~after].any()
            assert not felt[after].any()
        uprooted = run.failures().query("kind == 'root'")["copy"]
        assert (np.linalg.norm(run.stands["spruce"]["root_tilt"][-1, uprooted], axis=1) > 0.03).all()


def test_the_air_feels_the_gap(storm):
    unharmed = storm.json(
        "run", "storm.toml", "-o", "off.h5", damage__breaking="false", damage__uprooting="false"
    )
    assert unharmed["failures"] == 0
    assert "wood past the breaking stress, but damage.breaking is off" in unharmed["warnings"][0]
    assert "past the anchorage" in storm("inspect", "off.h5").stdout
    with package.open(storm.folder / "run.h5") as felled, package.open(storm.folder / "off.h5") as whole:
        behind = [run.probe_velocity[-10:, 0, 0].mean() for run in (felled, whole)]
    assert behind[0] > 1.2 * behind[1]


def test_a_killed_storm_keeps_its_failures_and_resumes_to_the_same_bits(storm):
    words = ("run", "storm.toml", "-o", "cut.h5", "--checkpoint-every", 0.01, "--threads", 1)
    with subprocess.Popen(storm.command(*words, "--quiet"), cwd=storm.folder) as run:
        while run.poll() is None:
            time.sleep(0.01)
            if (storm.folder / "cut.h5").exists():
                with package.open(storm.folder / "cut.h5") as part:
                    if len(part.time) > 0:
                        run.send_signal(signal.SIGKILL)
    assert run.returncode == -signal.SIGKILL
    kept, whole = (storm.json("inspect", name) for name in ("cut.h5", "run.h5"))
    shown = [own for own in whole["failures"] if own["time"] < kept["duration"]]
    assert shown
    assert kept["failures"][: len(shown)] == shown
    assert "Resuming at" in storm(*words, "--resume").stderr
    assert_identical(storm.folder / "cut.h5", contents_of(storm.folder / "run.h5"))


def test_paraview_the_report_and_a_picture_show_the_damage(storm):
    storm("export", "run.h5", "-o", "run.vtkhdf", "--every", 120)
    with h5py.File(storm.folder / "run.vtkhdf") as file:
        fallen = file["VTKHDF/PointData/fallen"][:].reshape(2, -1) == 1
        points = file["VTKHDF/Points"][:].reshape(2, -1, 3)
        is_post = file["VTKHDF/PointData/tree"][:] == 0
    assert not fallen[0].any()
    assert fallen[1, is_post].all()
    assert fallen[1, ~is_post].any()
    assert np.abs(points[1, is_post, 2]).max() < 0.1
    storm("report", "run.h5", "-o", "report")
    assert "Trees uprooted" in (storm.folder / "report/index.html").read_text()

    view = {"view__labels": "false", "view__quality": "low", "view__elevation_deg": 0}
    tops = []
    for moment in (0, 12):
        storm("render", "run.h5", "-o", f"{moment}.png", "--time", moment, "--size", "320x200", **view)
        red, _, blue = imread(storm.folder / f"{moment}.png")[..., :3].T
        tops.append(((blue < 0.4) & (red < 0.4))[:, :85].sum())
    assert tops[1] < tops[0] / 2


def test_all_that_falls_comes_to_rest_and_the_scores_say_that_it_fell(bough):
    (bough.folder / "flat.toml").write_text(
        "tree = {species = 'spruce', height = 20, dbh = 0.28}\ndamage.uprooting = true\n"
        "scatter = {cell_size = 5, bounds = [[0, 0, -1], [30, 30, 1]]}"
    )
    keys = {"wind__speed": 14, "wind__script_speed": 36, "wind__script_duration": 10, "run__duration": 40}
    keys |= {"wind__turbulence_intensity": 0.25, "run__spin_up": 2}
    keys |= {"wind__profile": "log", "compare__models": "cross_product", "record__stand_poses": "false"}
    bough("run", "flat.toml", "-o", "run.h5", **RAMP | keys)
    with h5py.File(bough.folder / "run.h5") as run:
        times, falls = run["failures/time"][()], run["failures/fall"]
        assert len(times) > 100
        assert (falls["time"][()] - times[falls["failure"][()]]).max() < 25
    assert "no model follows it" in bough("compare", "run.h5").stderr


def test_failures_of_the_spin_up_are_kept_and_said(bough):
    (bough.folder / "pole.toml").write_text("tree = {species = 'pole', rupture_modulus = 1e6}")
    settings = RAMP | {"wind__script": "steady", "wind__speed": 30, "run__duration": 1}
    assert "spin-up" in bough("run", "pole.toml", "-o", "run.h5", **settings).stderr
    (failure,) = bough.json("inspect", "run.h5")["failures"]
    assert failure["time"] < 0
    keys = [f"{key.replace('__', '.')}={value}" for key, value in settings.items()]
    example = [PROGRAM.parent / "tests" / "sway", bough.folder / "pole.toml", *keys]
    said = subprocess.run(example, capture_output=True, text=True, check=True).stderr
    assert f"{failure['tree']} lost {failure['mass']:g} kg at {failure['time']:g} s" in said


def test_a_crown_that_sheds_its_limbs_saves_its_stem(bough):
    for neck, kinds in ((0.012, {"branch"}), (0.05, {"stem"})):
        rows = ["0,-1,0,0,0,0,0,6,0.07"]
        for n, y in ((1, 1), (3, -1)):
            rows += [f"{n},0,0,0,6,0,{y / 10},6.1,{neck}", f"{n + 1},{n},0,{y / 10},6.1,0,{y},8,0.06"]
        rows += ["5,0,0,0,6,0,0,9,0.065"]
        (bough.folder / "y.csv").write_text("id,parent,x0,y0,z0,x1,y1,z1,radius\n" + "\n".join(rows))
        wood = {"tree__repair": "minimal", "tree__rupture_modulus": 9e6, "tree__youngs_modulus": 1e11}
        wind = {"wind__speed": 2, "wind__script_speed": 26, "run__gravity": 0}
        bough("run", "y.csv", "-o", "run.h5", "--force", **RAMP, **wood, **wind)
        assert {own["kind"] for own in bough.json("inspect", "run.h5")["failures"]} == kinds


@pytest.mark.parametrize("name", ["archi_treeqsm_cyl.txt", "canopyhydro_charlie_brown.csv", None])
def test_wood_that_was_scanned_too_thin_does_not_break_in_a_breeze(bough, name):
    if name is None:
        rows = "0,-1,0,0,0,0,0,9,0.2\n1,0,0,0,5,0.1,0,5,0.004\n2,1,0.1,0,5,2,0,6,0.02\n"
        (scan := bough.folder / "neck.csv").write_text("id,parent,x0,y0,z0,x1,y1,z1,radius\n" + rows)
    elif not (scan := OUTSIDE_DATA / "scans" / name).exists():
        pytest.skip("the scan is not ours to keep, and is not beside the checkout")
    settings = {"fluid__coupling": "off", "run__duration": 10, "compare__models": "[]"}
    result = bough("run", scan, "-o", "run.h5", damage__breaking="true", tree__species="ash", **settings)
    assert "times as strong" in result.stderr
    assert bough.json("inspect", "run.h5")["failures"] == []


def test_a_stored_storm_opens(bough):
    shutil.copy(FIXTURES / "storm_format_1.h5", bough.folder / "old.h5")
    (failure,) = bough.json("inspect", "old.h5")["failures"]
    assert (failure["tree"], failure["kind"]) == ("fork", "root")
    bough("export", "old.h5", "-o", "old.vtkhdf")


@pytest.mark.parametrize(
    ("experiment", "said"),
    [
        ("tree = {species = 'oak', anchorage = 0}", "tree.anchorage"),
        ("tree = {species = 'oak', height = 30, dbh = 0.05}", "carries at most"),
        ("tree = {species = 'oak', height = 30, dbh = 0.115}", "buckles"),
        ("tree = {species = 'oak', height = 20, dbh = 19}", "Give tree.dbh in m"),
        ("tree = [{species = 'oak'}, {species = 'ash'}]", "on top of each other"),
        ("scatter = {stem_map = 'twice.csv'}", "on top of each other, at [3, 4"),
        ("scatter = {stem_map = 'thin.csv'}", "line 3 of"),
    ],
)
def test_bad_trees_are_refused_before_any_work(bough, experiment, said):
    (bough.folder / "twice.csv").write_text("x,y\n0,0\n3,4\n3,4\n")
    (bough.folder / "thin.csv").write_text("x,y,height_m,dbh_cm\n0,0,20,30\n5,0,30,7\n9,0,20,30\n")
    (bough.folder / "bad.toml").write_text(f"damage.contact = true\n{experiment}")
    for command in ("run", "risk"):
        assert said in bough(command, "bad.toml", "-o", "out", status=2).stderr
        assert not (bough.folder / "out").exists()
