"""Fitting, scoring and rescoring the cheap models, as a user does."""

import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from conftest import Bough

from bough import Recording

FORK = """id,parent,x0,y0,z0,x1,y1,z1,radius
0,-1,0,0,0,0,0,2,0.05
1,0,0,0,2,0.3,0.1,4.5,0.03
2,0,0,0,2,-0.6,1.2,3.4,0.015
3,1,0.15,0.05,3.25,1.1,-0.8,4,0.008
"""
EXPERIMENT = """
[run]
duration = 30.0
spin_up = 4.0
[wind]
speed = 6.0
profile = "uniform"
[fluid]
coupling = "off"
[[tree]]
name = "fork"
file = "fork.csv"
leaf_area = 2.0
[fit]
duration = 120.0
probes = 6
"""
FITTED = ["cross_product", "pivot_painter", "quasi_static", "spring", "modal", "dynamic_wind"]
WITHOUT_MODAL = [name for name in FITTED if name != "modal"]
TIMES = {"update_seconds", "pose_seconds"}


def set_up(bough):
    (bough.folder / "fork.csv").write_text(FORK)
    mirrored = np.loadtxt(FORK.splitlines()[1:], delimiter=",") * [1, 1, -1, 1, 1, -1, 1, 1, 1]
    np.savetxt(bough.folder / "mirrored.csv", mirrored, "%g", ",", header=FORK.split()[0], comments="")
    (bough.folder / "fork.toml").write_text(EXPERIMENT)
    return bough


@pytest.fixture
def fork(bough):
    return set_up(bough)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with fork.fit, a run that used it, and the same run with no cheap models."""
    bough = set_up(Bough(tmp_path_factory.mktemp("fitted")))
    bough("fit", "fork.toml", "-o", "fork.fit")
    bough.record("fork.toml", "fitted.h5", compare__fit="fork.fit")
    bough.record("fork.toml", "bare.h5", compare__models="[]")
    return bough


def scores(bough, run, **settings):
    (tree,) = bough.json("compare", run, **settings)["trees"]
    return {name: untimed(model) for name, model in tree["models"].items()}


def untimed(model):
    return {
        key: untimed(value) if key == "own_noise" else value
        for key, value in model.items()
        if key not in TIMES
    }


def test_fitted_models_rank_by_their_physics_on_gusts_that_they_never_saw(made):
    fitted = scores(made, "fitted.h5")
    unfitted = scores(made, "bare.h5", compare__models=",".join(WITHOUT_MODAL))
    assert [name for name, score in fitted.items() if score["fitted"]] == FITTED
    for name, score in unfitted.items():
        assert not score["fitted"]
        # They already match this very run's bend, which leaves little to gain.
        assert fitted[name]["dynamic_error"] < 1.02 * score["dynamic_error"], name
    errors = {name: score["dynamic_error"] for name, score in fitted.items()}
    unreals = scores(made, "bare.h5", compare__models="pivot_painter", pivot_painter__max_rotation=0.009174)
    assert errors["pivot_painter"] < 0.8 * unreals["pivot_painter"]["dynamic_error"]
    assert errors["spring"] < errors["quasi_static"]
    assert errors["modal"] < 0.5 * min(errors["cross_product"], errors["pivot_painter"])
    assert errors["mean_pose"] == pytest.approx(1)


def test_rescoring_gives_what_a_run_gives_and_needs_no_other_file(made, bough):
    for name in ("bare.h5", "fitted.h5", "fork.fit"):
        shutil.copy(made.folder / name, bough.folder)
    before = (bough.folder / "bare.h5").read_bytes()
    recorded = scores(bough, "fitted.h5")
    again = scores(bough, "bare.h5", compare__fit="fork.fit")
    assert (bough.folder / "bare.h5").read_bytes() == before
    for name in FITTED:
        for key in ("error", "dynamic_error", "lag", "axis_angle_deg"):
            assert again[name][key] == pytest.approx(recorded[name][key], rel=1e-4, abs=1e-6), (name, key)

    (bough.folder / "fork.fit").unlink()
    stiller = scores(bough, "fitted.h5", cross_product__gains=0)
    assert (stiller["cross_product"]["error"], stiller["cross_product"]["amplitude_ratio"]) == (1, 0)
    assert stiller["modal"]["dynamic_error"] == pytest.approx(recorded["modal"]["dynamic_error"], rel=1e-4)


def test_the_physics_scored_against_itself_has_no_error(made):
    (own,) = scores(made, "bare.h5", compare__models="rigid_body").values()
    for key in ("error", "dynamic_error", "bend_error", "lag", "spectral_distance", "axis_angle_deg"):
        assert own[key] == pytest.approx(0, abs=1e-9), key
    assert own["amplitude_ratio"] == 1
    assert own["peak_stretch"] < 1e-6


def test_scores_by_level_are_those_of_that_levels_tips(made):
    levels = scores(made, "fitted.h5")["spring"]["levels"]
    with Recording(made.folder / "fitted.h5") as run:
        tree = run.trees["fork"]
        physics, miss = tree.displacement(), tree.displacement("spring") - tree.displacement()
        for level in levels:
            tips = tree.tracked_level == level["level"]
            assert level["tips"] == tips.sum()
            expected = (
                np.sqrt(miss[:, tips].var(0).sum() / physics[:, tips].var(0).sum()) if tips.any() else None
            )
            assert level["dynamic_error"] == pytest.approx(expected)
    assert [level["tips"] for level in levels] == [1, 2, 0, 0]


def test_a_model_that_another_program_adds_is_scored(made, bough):
    shutil.copy(made.folder / "bare.h5", bough.folder)
    with h5py.File(bough.folder / "bare.h5", "r+") as file:
        models = file["trees/fork/models"]
        models["late/displacement"] = np.roll(models["rigid_body/displacement"], 3, axis=0)
    late = scores(bough, "bare.h5")["late"]
    assert late["lag"] == pytest.approx(0.1, abs=0.005)
    assert late["state_bytes"] is None
    assert "late" in bough("compare", "bare.h5", compare__models="spring").stdout


def test_in_a_light_steady_wind_the_quasi_static_tree_is_the_physical_one(fork):
    fork.record("fork.toml", wind__speed=0.5, wind__turbulence_intensity=0, run__spin_up=60, run__duration=1)
    assert (
        scores(fork, "run.h5", compare__models="quasi_static", quasi_static__gains=1)["quasi_static"]["error"]
        < 2e-3
    )


def test_the_shader_on_its_own_noise_is_matched_and_printed_under_unreals_names(made):
    (wind,) = made.json("inspect", "fork.fit")["trees"][0]["winds"]
    noise = wind["models"]["pivot_painter"]["own_noise"]
    assert noise["amplitude_ratio"] == pytest.approx(1, abs=0.2)
    assert noise["unreal"]["Max Rotation 1"] == noise["parameters"]["max_rotation"][0]
    assert noise["unreal"]["Animate Level 1"] is True
    assert "Wind 2 Shelter Dot Product Bias" in made("inspect", "fork.fit").stdout

    fitted = scores(made, "fitted.h5")["pivot_painter"]["own_noise"]
    unreals = {"compare__models": "pivot_painter", "pivot_painter__max_rotation": 0.009174}
    stock = scores(made, "bare.h5", **unreals)["pivot_painter"]["own_noise"]
    assert stock["parameters"]["max_rotation"] == [0.009174] * 4
    assert "dynamic_error" not in fitted
    for key in ("bend_error", "spectral_distance"):
        assert fitted[key] < stock[key]


def test_a_fit_follows_its_tree_when_that_is_moved_turned_and_renamed(made, fork):
    moved = {"tree__yaw_deg": 70, "wind__heading_deg": 70, "tree__name": "other", "tree__position": "0,0,0"}
    result = fork("run", "fork.toml", "-o", "run.h5", compare__fit=made.folder / "fork.fit", **moved)
    assert "warning" not in result.stderr.replace('warning: tree "other" was repaired', "")
    turned, straight = scores(fork, "run.h5"), scores(made, "fitted.h5")
    for name in FITTED:
        assert turned[name]["error"] == pytest.approx(straight[name]["error"], rel=0.05), name


def test_a_blended_fit_serves_a_wind_between_its_own(fork):
    grid = {"fit__speeds": "4,9", "fit__headings_deg": "0,45", "fit__duration": 60}
    fork("fit", "fork.toml", "-o", "all.fit", compare__models="cross_product,modal", **grid)
    fork.record("fork.toml", compare__fit="all.fit", wind__heading_deg=20)
    errors = scores(fork, "run.h5")
    assert errors["modal"]["dynamic_error"] < 0.6 * errors["cross_product"]["dynamic_error"]
    assert errors["modal"]["bend_error"] < 0.05
    far = fork("inspect", "fork.toml", compare__fit="all.fit", wind__heading_deg=180)
    assert "fit.headings_deg" in far.stderr


def test_a_shader_between_two_fitted_winds_is_no_worse_than_either(fork):
    fork.record("fork.toml", compare__models="[]")
    errors = []
    for headings in ("-45", "45", "-45,45"):
        fork(
            "fit",
            "fork.toml",
            "-o",
            "h.fit",
            "--force",
            compare__models="pivot_painter",
            fit__headings_deg=headings,
            fit__duration=30,
        )
        errors.append(scores(fork, "run.h5", compare__fit="h.fit")["pivot_painter"]["error"])
    assert errors[2] < (errors[0] + errors[1]) / 2
    fork.record("fork.toml", "mixed.h5", compare__fit="h.fit")
    for settings in ({}, {"compare__models": "pivot_painter"}):
        assert scores(fork, "mixed.h5", **settings)["pivot_painter"]["error"] == pytest.approx(errors[2])


@pytest.mark.parametrize(("start", "end"), [(12, 3), (0, 12)])
def test_modal_plays_a_scripted_wind_as_it_was_fitted(fork, start, end):
    ramp = {"wind__script": "ramp", "wind__speed": start, "wind__script_speed": end, "fit__duration": 30}
    (wind,) = fork.json("fit", "fork.toml", "-o", "ramp.fit", compare__models="modal", **ramp)["trees"][0][
        "winds"
    ]
    fork.record("fork.toml", compare__fit="ramp.fit", **ramp)
    assert scores(fork, "run.h5")["modal"]["dynamic_error"] == pytest.approx(
        wind["models"]["modal"]["dynamic_error"], abs=2e-3
    )


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        ({"pivot_painter__max_rotation": 0.02}, "pivot_painter.max_rotation is given"),
        ({"wind__air_density": 0.8}, "another wind.air_density"),
        ({"wind__script": "ramp", "wind__script_speed": 15}, "meets 15 m/s"),
        ({"compare__xvector": "bounding_box"}, "another compare.xvector"),
    ],
)
def test_a_fit_that_may_not_suit_draws_a_warning(made, settings, word):
    assert word in made("inspect", "fork.toml", compare__fit="fork.fit", **settings).stderr


def test_rescoring_without_the_fit_leaves_modal_out(made):
    assert list(scores(made, "fitted.h5", compare__fit="")) == [*WITHOUT_MODAL, "mean_pose"]


def test_any_thread_count_gives_the_same_fit(fork):
    for threads in (1, 3):
        fork("fit", "fork.toml", "-o", f"{threads}.fit", "--threads", threads, fit__duration=10)
    assert (fork.folder / "1.fit").read_bytes() == (fork.folder / "3.fit").read_bytes()


def test_the_sheltered_wind_explains_more_than_the_ambient_one(bough, small_run):
    exact = {"compare__models": "quasi_static", "quasi_static__gains": 1}
    ambient = scores(bough, small_run, **exact)["quasi_static"]
    local = scores(bough, small_run, compare__wind="local", **exact)["quasi_static"]
    assert local["bend_error"] < 0.5 * ambient["bend_error"]


def test_the_empty_tunnels_wind_is_that_of_a_one_way_run(bough, small_run):
    assert "Run again" in bough("compare", small_run, status=2, compare__wind="empty_tunnel").stderr
    both, alone = (
        bough.record(compare__wind="empty_tunnel"),
        bough.record(output="one.h5", fluid__coupling="one_way"),
    )
    with h5py.File(both) as two, h5py.File(alone) as one, h5py.File(small_run) as usual:
        for path in ("trees/ash/stations", "spin_up/trees/ash/stations"):
            # The two solvers take steps of their own lengths.
            np.testing.assert_allclose(two[path]["empty_tunnel_wind"], one[path]["wind"], atol=0.3)
            assert np.std(two[path]["empty_tunnel_wind"][...] - one[path]["local_wind"]) < 0.05
            np.testing.assert_array_equal(two[path]["local_wind"], usual[path]["local_wind"])
    brief = {"compare__models": "cross_product", "fit__duration": 2}
    fits = [
        bough.json("fit", "small.toml", "-o", f"{wind}.fit", compare__wind=wind, **brief)["trees"]
        for wind in ("ambient", "empty_tunnel")
    ]
    assert fits[0] != fits[1]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"tree__leaf_area": 3}, ["fork.fit", "another tree", "leaf_area = 3"]),
        ({"tree__youngs_modulus": 7e9}, ["another tree", "first_frequency"]),
        ({"tree__file": "", "tree__species": "pole"}, ["another tree", "segments"]),
        ({"tree__file": "mirrored.csv"}, ["another tree", "other places"]),
        ({"compare__fit": "none.fit"}, ["none.fit", "no such fit"]),
        ({"compare__fit": "fork.csv"}, ["fork.csv", "not a fit"]),
        ({"compare__fit": "", "compare__models": "modal"}, ["modal", "bough fit"]),
        ({"spring__gains": "1,1,1,1,1"}, ["spring.gains", "at most 4"]),
        ({"pivot_painter__max_rotaton": 1}, ["max_rotation"]),
    ],
)
def test_what_cannot_play_is_refused_before_the_run(made, fork, settings, words):
    settings = {"compare__fit": made.folder / "fork.fit", **settings}
    message = fork("run", "fork.toml", "-o", "run.h5", status=2, **settings).stderr
    assert all(word in message for word in words), message
    assert not (fork.folder / "run.h5").exists()


@pytest.mark.parametrize(
    ("damage", "word"),
    [
        (lambda file: file.attrs.modify("fit_format_version", 99), "format is 99"),
        (lambda file: file.pop("trees/fork/models/modal/parameters/mix"), "mix is missing"),
        (
            lambda file: file["trees/fork/models/spring/parameters/gains"].write_direct(
                np.full((1, 4), np.nan)
            ),
            "not a number",
        ),
        (lambda file: file.pop("trees/fork/traits/mass"), "lacks mass"),
    ],
)
def test_a_damaged_fit_is_refused(made, fork, damage, word):
    shutil.copy(made.folder / "fork.fit", fork.folder)
    with h5py.File(fork.folder / "fork.fit", "r+") as file:
        damage(file)
    message = fork("run", "fork.toml", "-o", "run.h5", status=2, compare__fit="fork.fit").stderr
    assert "fork.fit" in message
    assert word in message


def test_what_cannot_be_fitted_or_rescored_is_refused(made):
    assert "--force" in made("fit", "fork.toml", "-o", "fork.fit", status=2).stderr
    assert "an input" in made("fit", "fork.toml", "-o", "fork.csv", "--force", status=2).stderr
    assert "no wind" in made("fit", "fork.toml", "-o", "new.fit", status=2, wind__speed=0).stderr
    assert (
        "no model" in made("fit", "fork.toml", "-o", "new.fit", status=2, compare__models="mean_pose").stderr
    )
    assert "needs a new run" in made("compare", "bare.h5", status=2, wind__speed=3).stderr
    assert "a fit, not a recording" in made("compare", "fork.fit", status=2).stderr


def test_a_wind_with_no_gusts_fits_the_bend(fork):
    steady = {"wind__turbulence_intensity": 0, "run__spin_up": 30, "run__duration": 2, "fit__duration": 2}
    assert "no gusts" in fork("fit", "fork.toml", "-o", "steady.fit", **steady).stderr
    fork.record("fork.toml", compare__fit="steady.fit", **steady)
    assert scores(fork, "run.h5")["modal"]["error"] < 1e-3


def test_the_manual_names_every_dataset_of_a_fit(made, root):
    manual = "".join((root / "docs" / name).read_text() for name in ("fitting.md", "keys.md"))
    names = []
    with h5py.File(made.folder / "fork.fit") as file:
        file.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
    assert [name for name in names if f"{name.split('/')[-1]}`" not in manual] == []


def test_a_fit_of_the_first_format_still_plays(bough, root):
    first_models = [name for name in FITTED if name != "dynamic_wind"]
    fixtures = root / "tests" / "fixtures"
    gusty = {"fluid__coupling": "off", "run__duration": 10}
    bough.record(
        fixtures / "experiment_format_1.toml",
        compare__fit=fixtures / "fit_format_1.fit",
        compare__models=",".join(first_models),
        **gusty,
    )
    played = scores(bough, "run.h5")
    assert all(played[name]["fitted"] for name in first_models)
    assert played["modal"]["error"] < played["cross_product"]["error"] < 0.5


def test_a_study_tabulates_errors_over_seeds(fork):
    sets = ["--set=compare.models=cross_product,modal", "--set=fit.duration=20", "--set=run.duration=5"]
    command = [sys.executable, "-m", "bough", "study", "fork.toml", "--speeds", "4", "--seeds", "5", *sets]
    table = subprocess.run(
        [*command, "--program", fork.program], cwd=fork.folder, capture_output=True, text=True, check=True
    )
    fork("fit", "fork.toml", "-o", "own.fit", *sets, wind__speed=4)
    fork("run", "fork.toml", "-o", "run.h5", *sets, wind__speed=4, run__seed=5, compare__fit="own.fit")
    error = json.loads(fork("compare", "run.h5", "--json").stdout)["trees"][0]["models"]["modal"][
        "dynamic_error"
    ]
    assert f"| {100 * error:.1f} (" in table.stdout.splitlines()[2]
