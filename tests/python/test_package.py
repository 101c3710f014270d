import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from sweeping import write_experiment

import bough as package


def test_the_manuals_example_runs(root, tmp_path):
    example = "".join(re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL))
    (tmp_path / "experiments").symlink_to(root / "experiments")
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", example], cwd=tmp_path, text=True)
    assert "N m" in printed
    assert "lean" in printed
    assert "cross_product" in printed


def test_units_follow_a_part_but_not_arithmetic(small_run):
    with package.open(small_run) as recording:
        drag = recording.trees["ash"].drag
        table = recording.trees["ash"].table()
    assert (drag.units, drag[1:, 0].units, pickle.loads(pickle.dumps(drag)).units) == ("N",) * 3
    for derived in (drag * drag, np.linalg.norm(drag, axis=1), drag.var(axis=0), drag.dot(np.ones(3))):
        assert type(derived) is np.ndarray
    np.testing.assert_array_equal(table["drag_y"], drag[:, 1])
    assert table.attrs["units"]["base_moment_x"] == "N m"


def test_the_tables_agree_with_the_arrays(small_run):
    with package.open(small_run) as recording:
        tree = recording.trees["ash"]
        physics, model = (tree.displacement(name) for name in ("rigid_body", "cross_product"))
        error = np.linalg.norm(model - physics) / np.linalg.norm(physics)
        assert recording.scores().set_index("model")["error"]["cross_product"] == pytest.approx(
            error, rel=1e-4
        )
        loads = recording.loads()
        assert loads["mean_drag"].item() == pytest.approx(np.linalg.norm(tree.drag.mean(axis=0)), rel=1e-4)
        assert loads["sway_frequency"].item() == tree.sway_frequency >= tree.first_frequency
        assert loads.attrs["units"]["mean_drag_error"] == "N"
        assert set(recording.scores(by_level=True)["level"]) == set(tree.tracked_level)
        np.testing.assert_array_equal(recording.probes()["probe1_z"], recording.probe_velocity[:, 1, 2])


def test_it_runs_fits_and_sweeps(bough, root):
    experiment = bough.folder / write_experiment(bough, root, "")
    fit = package.fit(experiment, bough.folder / "a.fit", {"fit.duration": 4})
    with package.run(experiment, bough.folder / "a.h5", {"compare.fit": fit, "tree.name": 'é "x"'}) as run:
        assert run.scores()[["tree", "fitted"]].to_numpy().tolist() == [['é "x"', True]]
    with pytest.raises(package.BoughError, match=r"wind\.speed"):
        package.run(experiment, bough.folder / "b.h5", {"wind.speed": -1})
    axes = {
        "sweep.wind.speed": np.array([3.0, 4.5]),
        "sweep.tree.file": [bough.folder / "fork.csv", experiment],
    }
    with pytest.warns(package.BoughWarning):
        sweep = package.sweep(experiment, bough.folder / "out", axes)
    assert len(sweep.failed) == 2
    assert sweep.summary["wind.speed"].tolist() == [3, 3, 4.5, 4.5]
    assert sweep.summary.attrs["units"]["mean_drag"] == "N"
    assert sweep.result({"wind.speed": 4.5})["run"]["complete"]
