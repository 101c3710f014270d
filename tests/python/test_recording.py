"""Recordings, as h5py sees them."""

import hashlib
import subprocess
import sys
import tomllib

import h5py
import numpy as np
import pytest

from bough import Recording, RecordingError


def datasets_of(file):
    found = {}
    file.visititems(lambda name, item: found.update({name: item}) if isinstance(item, h5py.Dataset) else None)
    return found


def assert_same_numbers(first, second):
    with h5py.File(first) as a, h5py.File(second) as b:
        assert datasets_of(a).keys() == datasets_of(b).keys()
        for name, dataset in datasets_of(a).items():
            np.testing.assert_array_equal(dataset[...], b[name][...], err_msg=name)


def test_layout(small_run):
    with h5py.File(small_run) as file:
        assert file.attrs["format_version"] == 1
        assert file.attrs["complete"]
        assert file.attrs["backend"] in {"cpu", "cuda"}
        assert tomllib.loads(file.attrs["config"])["wind"]["speed"] == 5
        checksum = hashlib.sha256((small_run.parent / "small.toml").read_bytes()).hexdigest()
        assert file.attrs["input_checksums"].startswith(checksum)
        np.testing.assert_allclose(file["time"], np.arange(91) / 30)

        tree = file["trees/ash"]
        segments, tips = len(tree["rest/parent"]), len(tree["tracked"])
        assert tree["rest/start"].shape == tree["rest/end"].shape == (segments, 3)
        np.testing.assert_array_equal(tree["rest/start"][0], [10, 20, 0])
        assert np.argmax(tree["rest/end"][:, 2]) in tree["tracked"][...]
        for model in ("rigid_body", "cross_product", "mean_pose"):
            assert tree["models"][model]["displacement"].shape == (91, tips, 3)
        assert tree["drag"].shape == tree["base_moment"].shape == (91, 3)
        assert tree["strain"].shape == (91, 1, 2)
        assert tree["peak_stress_ratio"].shape == (segments,)
        assert file["wind/probes/velocity"].shape == (91, 2, 3)

        for name, dataset in datasets_of(file).items():
            assert dataset.attrs["units"], name
            assert np.isfinite(dataset[...]).all(), name
            assert dataset.shape[0] != 91 or dataset.compression == "gzip", name


def test_the_manual_names_every_dataset(small_run, root):
    manual = "".join((root / "docs" / name).read_text() for name in ("recording.md", "keys.md"))
    with h5py.File(small_run) as file:
        for name in datasets_of(file):
            assert f"{name.split('/')[-1]}`" in manual, name


def test_the_joint_angles_give_the_displacements(small_run):
    with h5py.File(small_run) as file:
        tree = file["trees/ash"]
        parents, pivots = tree["joints/parent"][...], tree["joints/pivot"][...]
        turns, places = [], []
        for parent, pivot, angle in zip(
            parents, pivots, tree["models/rigid_body/joint_angle"][-1], strict=True
        ):
            size, cross = np.linalg.norm(angle), np.cross(np.eye(3), angle)
            turn = (
                np.eye(3) + np.sinc(size / np.pi) * cross + np.sinc(size / 2 / np.pi) ** 2 / 2 * cross @ cross
            )
            turns.append(turn if parent < 0 else turns[parent] @ turn)
            places.append(pivot if parent < 0 else places[parent] + turns[parent] @ (pivot - pivots[parent]))
        for tip, recorded in zip(tree["tracked"], tree["models/rigid_body/displacement"][-1], strict=True):
            joint, end = tree["rest/joint"][tip], tree["rest/end"][tip]
            np.testing.assert_allclose(
                places[joint] + turns[joint] @ (end - pivots[joint]) - end, recorded, atol=2e-5
            )


def test_compare_gives_the_defined_errors(bough, small_run):
    (scores,) = bough.json("compare", small_run)["trees"]
    with Recording(small_run) as recording:
        tree = recording.trees["ash"]
        physics = tree.displacement()
        for model, score in scores["models"].items():
            miss = tree.displacement(model) - physics
            dynamic = np.linalg.norm(miss - miss.mean(0)) / np.linalg.norm(physics - physics.mean(0))
            assert score["error"] == pytest.approx(np.linalg.norm(miss) / np.linalg.norm(physics))
            assert score["dynamic_error"] == pytest.approx(dynamic)
    assert scores["models"].keys() == {"cross_product", "pivot_painter", "mean_pose"}
    assert scores["models"]["mean_pose"]["dynamic_error"] == pytest.approx(1)


@pytest.mark.parametrize("threads", [1, 3, 7])
def test_any_thread_count_gives_the_same_recording(bough, small_run, threads):
    bough("run", "small.toml", "-o", "run.h5", "--threads", threads)
    assert_same_numbers(small_run, bough.folder / "run.h5")


def test_another_seed_gives_another_wind(bough, small_run):
    with Recording(small_run) as first, Recording(bough.record(run__seed=2)) as second:
        assert np.abs(first.probe_velocity - second.probe_velocity).max() > 0.5


def test_the_recorded_config_repeats_the_run(bough, small_run):
    (bough.folder / "again.toml").write_text(bough("inspect", small_run, "--config").stdout)
    assert_same_numbers(small_run, bough.record("again.toml"))


def test_a_probe_outside_the_box_reads_the_wake_and_changes_no_physics(bough):
    (bough.folder / "lone.toml").write_text(
        "run = {duration = 3.0, spin_up = 8.0}\nfluid = {cell_size = 1.0}\ncompare = {models = []}\n"
        "wind = {turbulence_intensity = 0.0, profile = 'uniform'}\n"
        "[[tree]]\nspecies = 'spruce'\nheight = 4.0\nsegment_budget = 60\n"
    )
    probes = {"record__probes": "[[30, 0, 2], [30, 20, 2], [-30, 0, 30]]"}
    whole = {"fluid__size": "[88, 48, 36]", "fluid__origin": "[-40, -20, 0]"}
    with (
        Recording(bough.record("lone.toml", "plain.h5")) as plain,
        Recording(bough.record("lone.toml", "probed.h5", **probes)) as probed,
        Recording(bough.record("lone.toml", "whole.h5", **probes, **whole)) as large,
    ):
        np.testing.assert_array_equal(probed.trees["tree0"].base_moment, plain.trees["tree0"].base_moment)
        deficit, wanted = (8 - run.probe_velocity[..., 0].mean(axis=0) for run in (probed, large))
    assert wanted[0] > 0.5
    np.testing.assert_allclose(deficit, wanted, atol=0.15 * wanted[0])
    far = bough("run", "lone.toml", "-o", "far.h5", record__probes="[[5e5, 0, 2]]", status=2)
    assert "the probe at [500000, 0, 2] is over" in far.stderr
    (bough.folder / "again.toml").write_text(bough("inspect", "probed.h5", "--config").stdout)
    assert_same_numbers(bough.folder / "probed.h5", bough.record("again.toml"))


def test_a_laser_scan_runs_with_no_options(bough, scan):
    (facts,) = bough.json("inspect", scan)["trees"]
    assert (facts["cylinders"], round(facts["height"], 3)) == (1149, 3.702)
    bough.record(scan, run__duration=1, run__spin_up=1)
    assert "cross_product" in bough("compare", "run.h5").stdout


def test_files_of_the_first_formats_still_open(bough, root):
    fixtures = root / "tests" / "fixtures"
    (stored,) = bough.json("compare", fixtures / "recording_format_1.h5")["trees"]
    assert stored["models"]["mean_pose"]["dynamic_error"] == pytest.approx(1)
    with Recording(fixtures / "recording_format_1.h5") as old:
        assert old.trees["fork"].treetop().shape == (len(old.time), 3)
    with h5py.File(fixtures / "modes_format_1.h5") as old:
        (modes,) = bough.json("modes", fixtures / "experiment_format_1.toml")["trees"]
        np.testing.assert_allclose(modes["frequencies"], old["trees/fork/modes/frequency"], rtol=1e-5)

    new = bough.record(fixtures / "experiment_format_1.toml")
    with h5py.File(fixtures / "recording_format_1.h5") as old, h5py.File(new) as file:
        for name, dataset in datasets_of(old).items():
            assert (file[name].shape, file[name].attrs["units"]) == (dataset.shape, dataset.attrs["units"])


def test_a_later_format_is_refused(bough, small_run):
    later = bough.folder / "later.h5"
    later.write_bytes(small_run.read_bytes())
    with h5py.File(later, "r+") as file:
        file.attrs["format_version"] = 99
    assert "format is 99" in bough("compare", later, status=2).stderr
    with pytest.raises(RecordingError, match="later Bough"):
        Recording(later)


def test_the_treetop_figure_is_drawn_and_never_overwrites(small_run, tmp_path):
    command = [sys.executable, "-m", "bough", "treetop", small_run, "-o", tmp_path / "top.svg"]
    subprocess.run(command, check=True)
    assert "cross_product" in (tmp_path / "top.svg").read_text()
    again = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (again.returncode, "--force" in again.stderr) == (2, True)
