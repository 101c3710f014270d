"""Modes, pull tests, calibration and breaking, as a researcher would use them."""

import subprocess
import sys

import h5py
import numpy as np
import pytest

from bough import Recording


def test_the_strain_after_a_pull_rings_at_the_first_frequency(bough, root):
    experiment = root / "experiments" / "pull.toml"
    (modes,) = bough.json("modes", experiment)["trees"]
    with Recording(bough.record(experiment)) as recording:
        tree = recording.trees["pine"]
        np.testing.assert_array_equal(tree.strain_height, [1.3, 4])
        assert (tree.strain[0, :, 0] < 0).all()
        ringing = tree.strain[recording.time > 2, 0, 0]
    power = np.abs(np.fft.rfft(ringing - ringing.mean(), 1 << 17))
    assert np.fft.rfftfreq(1 << 17, 1 / 30)[power.argmax()] == pytest.approx(
        modes["frequencies"][0], rel=0.01
    )


def test_one_long_cylinder_is_cut_up_and_has_a_cantilevers_modes(bough):
    (bough.folder / "pole.csv").write_text("id,parent,x0,y0,z0,x1,y1,z1,radius\n0,-1,0,0,0,0,0,10,0.1\n")
    (tree,) = bough.json("modes", "pole.csv", "-o", "modes.h5", run__gravity=0)["trees"]
    assert tree["frequencies"] == sorted(tree["frequencies"])
    assert tree["frequencies"][:2] == pytest.approx([0.9384] * 2, rel=0.01)
    with h5py.File(bough.folder / "modes.h5") as file:
        shapes = file["trees/tree0/modes/shape"][...]
    assert shapes.shape == (10, 8, 3)
    assert np.linalg.norm(shapes[0, [3, 7]], axis=1) == pytest.approx([0.3395, 1], rel=0.01)


def test_leaves_and_gravity_lower_the_frequency_and_calibration_sets_it(bough):
    def first(**settings):
        return bough.json("modes", "small.toml", **settings)["trees"][0]["frequencies"][0]

    assert first() < first(run__gravity=0) < first(run__gravity=0, tree__leaf_area=0)
    assert first(tree__root_stiffness=2e3) < first()
    assert first(tree__root_stiffness=2e4, tree__measured_frequency=2.2) == pytest.approx(2.2)


def test_a_run_at_the_estimated_speed_just_breaks_the_stem(bough, root):
    def run(speed):
        settings = {"tree__species": "pine", "wind__reference_height": 10, "wind__length_scale": 30}
        path = bough.record(
            root / "experiments" / "quick.toml",
            f"{speed}.h5",
            wind__speed=speed,
            run__duration=600 / speed,
            **settings,
        )
        with Recording(path) as recording:
            (tree,) = recording.trees.values()
            on_stem = (tree.group["rest/branch"][...] == 0) & (tree.start[:, 2] < tree.end[:, 2].max() / 2)
            return bough.json("inspect", path)["trees"][0]["breaking_speed"], tree.peak_stress_ratio[
                on_stem
            ].max()

    estimate, stress = run(12)
    assert stress < 0.6
    assert run(estimate)[1] == pytest.approx(1, abs=0.2)


def test_the_sensitivity_study_finds_that_a_tight_box_raises_the_drag(bough):
    command = [sys.executable, "-m", "bough", "sensitivity", "small.toml", "--program", bough.program]
    command += ["--set=wind.turbulence_intensity=0", "--set=run.duration=1", "--set=tree.leaf_area=40"]
    table = subprocess.run(command, cwd=bough.folder, capture_output=True, text=True, check=True).stdout
    drag = {
        row.split(" | ")[0].strip("| "): float(row.split(" | ")[1][:-2]) for row in table.splitlines()[2:]
    }
    assert abs(drag["`run.dt` = 1/480 s"]) < 1
    assert drag["Box of 6.4 x 4 x 3.2 m"] > 3 > drag["Box of 19.2 x 12 x 9.6 m"]


def write_table(bough, name, *rows):
    (bough.folder / name).write_text("\n".join(["id,parent,x0,y0,z0,x1,y1,z1,radius", *rows]))
    return name


def test_a_limb_moves_with_the_part_of_the_stem_that_it_starts_on(bough):
    limb = "9,0,0,0,1.7,2,0,2.7,0.02"
    whole = write_table(bough, "whole.csv", "0,-1,0,0,0,0,0,10,0.1", limb)
    cut = write_table(bough, "cut.csv", "0,-1,0,0,0,0,0,1.7,0.1", "1,0,0,0,1.7,0,0,10,0.1", limb)
    one, two = (bough.json("modes", table)["trees"][0]["frequencies"] for table in (whole, cut))
    assert one == pytest.approx(two, rel=1e-9)


@pytest.mark.parametrize("height", [0.4, 2.1, 2.9])
def test_a_rope_has_the_lever_of_its_knot_across_a_gap(bough, height):
    table = write_table(bough, "gap.csv", "0,-1,0,0,0,0,0,1,0.1", "1,0,0,0,2,0,0,3,0.1")
    still = {"fluid__coupling": "off", "wind__speed": 0, "run__gravity": 0, "run__duration": 1}
    run = bough.record(table, pull__force=100, pull__release=100, pull__height=height, **still)
    with Recording(run) as recording:
        assert recording.trees["tree0"].base_moment[-1, 1] == pytest.approx(100 * height, rel=1e-3)


def test_a_saved_experiment_follows_a_new_wind_speed(bough):
    (bough.folder / "saved.toml").write_text(bough("inspect", "small.toml", "--config").stdout)
    drags = []
    for name in ("small", "saved"):
        with Recording(
            bough.record(f"{name}.toml", f"{name}.h5", wind__speed=15, fluid__coupling="off")
        ) as run:
            drags.append(run.trees["ash"].drag)
    assert np.array_equal(*drags)


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"fluid__cell_size": 9}, "only 1.1 cells across"),
        ({"fluid__size": [12, 12, 11]}, "of the box's cross-section"),
        ({"record__rate": 0.05, "run__duration": 5}, "0 s is recorded instead of 5"),
    ],
)
def test_a_set_up_that_would_mislead_draws_a_warning(bough, settings, warning):
    (bough.folder / "oak.toml").write_text("[[tree]]")
    assert bough.json("inspect", "oak.toml")["warnings"] == []
    assert warning in bough.json("inspect", "oak.toml", **settings)["warnings"][0]
