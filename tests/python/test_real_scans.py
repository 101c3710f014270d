"""Other people's scans, against the facts that were measured on them with other code."""

import numpy as np
import pytest

from bough import Recording

# Cylinders, height (m), volume (m^3), and the first frequency (Hz) by beam finite elements.
SCANS = {
    "rtwig_simpleforest.csv": (1149, 3.702, 0.029974, 1.974),
    "rtwig_archi.csv": (1231, 3.649, 0.021786, 2.108),
    "rtwig_treeqsm24.mat": (1136, 3.718, 0.021568, 2.247),
    "archi_treeqsm_cyl.txt": (2271, 22.036, 3.899062, 0.172),
    "treeqsm_example.mat": (7471, 25.695, 2.554881, 0.105),
    "itsme_treeqsm230_4models.mat": (110, 21.015, 0.218270, None),
    "canopyhydro_charlie_brown.csv": (463, 6.094, 0.019637, None),
    "openalea_walnut_noylum2.mtg": (6427, 7.955, 0.24081, None),
}
LEAVES = {"bare": {}, "in_leaf": {"tree__species": "oak"}}


@pytest.fixture
def scans(scan):
    return scan.parent


@pytest.mark.parametrize("name", SCANS)
def test_a_scan_has_its_known_facts_and_frequency(bough, scans, name):
    cylinders, height, volume, frequency = SCANS[name]
    wood = {"tree__youngs_modulus": 9e9, "tree__shear_modulus": 9e9 / 2.6, "tree__density": 800}
    (tree,) = bough.json("inspect", scans / name, tree__repair="minimal", run__gravity=0, **wood)["trees"]
    assert tree["cylinders"] == cylinders
    assert (tree["height"], tree["wood_volume"]) == pytest.approx((height, volume), rel=1e-3)
    assert frequency is None or tree["first_frequency"] == pytest.approx(frequency, rel=0.03)


def test_a_scanned_forest_runs_as_a_stand(bough, scans):
    forest = scans / "raycloud_forest_trees.txt"
    trees = bough.json("inspect", forest)["trees"]
    assert (len(trees), sum(tree["cylinders"] for tree in trees)) == (21, 2480)
    assert sum(tree["wood_volume"] for tree in trees) == pytest.approx(2.333654, rel=1e-3)
    with Recording(bough.record(forest, run__duration=0.2, run__spin_up=0.2)) as run:
        assert all(np.abs(tree.displacement()).max() > 0 for tree in run.trees.values())


@pytest.mark.parametrize("leaves", LEAVES)
@pytest.mark.parametrize("name", SCANS)
def test_a_repaired_scan_stands_still_in_calm_air(bough, scans, name, leaves):
    calm = {"wind__speed": 0, "fluid__coupling": "off", "run__duration": 1, "run__spin_up": 0}
    with Recording(bough.record(scans / name, **calm, **LEAVES[leaves])) as run:
        (tree,) = run.trees.values()
        assert tree.group.attrs["buckling_factor"] >= 1.2
        assert np.abs(tree.displacement()).max() < 1e-6


@pytest.mark.long
@pytest.mark.parametrize("speed", [10, 25])
@pytest.mark.parametrize("leaves", LEAVES)
@pytest.mark.parametrize("name", SCANS)
def test_a_scan_moves_as_it_does_with_a_step_eight_times_smaller(bough, scans, name, leaves, speed):
    lean = {"fluid__coupling": "off", "record__poses": "false", "compare__models": "[]"}
    motions = []
    for steps in (120, 960):
        settings = {"wind__speed": speed, "run__dt": 1 / steps, **lean, **LEAVES[leaves]}
        with Recording(bough.record(scans / name, f"{steps}.h5", **settings)) as run:
            motions.append(run.trees["tree0"].displacement())
    error = np.linalg.norm(motions[0] - motions[1]) / np.linalg.norm(motions[1])
    print(f"\n{name}, {leaves}, {speed} m/s: {100 * error:.2f} %")
    assert error < 0.03


def test_a_slender_scan_is_not_taken_to_fold_up_in_a_wind_that_it_bears(bough, scans):
    """A run shows that it stands in a steady 40 m/s. Settled in long steps, it would fold at 20."""
    scan = scans / "itsme_treeqsm230_4models.mat"
    calm = {"fluid__coupling": "off", "run__duration": 1}
    (alone,) = bough.json("risk", scan, "-o", "alone", **calm)["trees"]
    assert alone["breaking_speed_error"] < 0.12 * alone["breaking_speed"]
    points = "x,y\n" + "".join(f"{40 * n},0\n" for n in range(3))
    (bough.folder / "plot.csv").write_text(points)
    (bough.folder / "plot.toml").write_text(
        f"[[tree]]\nfile = '{scan}'\n[[scatter]]\nstem_map = 'plot.csv'\nyaw_deg = [0, 0]\n"
    )
    for copy in bough.json("risk", "plot.toml", "-o", "copies", **calm)["trees"]:
        assert copy["breaking_speed"] == pytest.approx(alone["breaking_speed"], rel=5e-3)
