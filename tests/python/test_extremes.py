"""Settings at the edge of what is legal, and runs far longer than their memory."""

import random
import resource
import subprocess

import h5py
import numpy as np
import pytest
from test_recording import datasets_of

HEADER = "id,parent,x0,y0,z0,x1,y1,z1,radius\n"
TREES = [{"tree__file": "stick.csv", "tree__max_segment_length": 100}, {}, {"tree__species": "pole"}]
EXTREMES = {
    "wind__speed": [0, 0.01, 50],
    "wind__turbulence_intensity": [0, 1],
    "wind__length_scale": [0.5, 1000],
    "wind__heading_deg": [-720, 135],
    "tree__leaf_area": [0, 300],
    "tree__damping_ratio": [0, 0.5],
    "tree__youngs_modulus": [2e8, 2e11],
    "run__gravity": [0, 30],
    "run__dt": [0.001, 0.1],
    "run__spin_up": [0],
    "record__rate": [2, 240],
    "fluid__cell_size": [2, 8],
    "fluid__coupling": ["off", "one_way"],
    "fluid__sides": ["periodic"],
}


def extreme_settings(seed):
    generator = random.Random(seed)
    keys = ["wind__speed", *generator.sample(sorted(EXTREMES), 4)]
    return generator.choice(TREES) | {key: generator.choice(EXTREMES[key]) for key in keys}


def may_overload_the_tree(settings):
    """All else must run."""
    too_much = {"wind__speed": 50, "tree__leaf_area": 300, "tree__youngs_modulus": 2e8, "run__gravity": 30}
    return any(settings.get(key) == value for key, value in too_much.items())


def test_a_whip_that_hangs_like_a_pendulum_leaves_its_stem_stiff(bough):
    wood = "0,-1,0,0,0,0,0,6,0.2\n1,0,0,0,6,2,0,6,0.1\n2,1,2,0,6,2,0,1,0.001\n"
    (bough.folder / "whip.csv").write_text(HEADER + wood)
    settings = {"fluid__coupling": "off", "wind__speed": 2, "compare__models": "spring", "run__duration": 20}
    with h5py.File(bough.record("whip.csv", tree__repair="minimal", **settings)) as file:
        angles = file["trees/tree0/models/rigid_body/joint_angle"][:, 0]
    # A few newtons, 6 m up a stem whose EI is 1e7 N m2.
    assert np.linalg.norm(angles, axis=1).max() < 1e-5


@pytest.mark.parametrize(
    "seed", [*range(20), *(pytest.param(n, marks=pytest.mark.long) for n in range(20, 300))]
)
def test_an_extreme_run_is_sound_or_says_what_to_change(bough, seed):
    (bough.folder / "stick.csv").write_text(HEADER + "0,-1,0,0,0,0,0,2,0.03\n")
    (bough.folder / "edge.toml").write_text(
        '[run]\nduration = 1\nspin_up = 1\n[[tree]]\nspecies = "sapling"\n'
    )
    settings = {"fluid__cell_size": 0.8} | extreme_settings(seed)
    result = bough("run", "edge.toml", "-o", "run.h5", status=None, **settings)
    if result.returncode != 0:
        message = result.stderr.splitlines()[-1]
        assert result.returncode in (1, 2)
        assert any(f"{section}." in message for section in ("run", "wind", "fluid", "tree")), message
        assert may_overload_the_tree(settings) or (
            settings["fluid__cell_size"] > 1 and "4 cells" in message
        ), message
        return
    with h5py.File(bough.folder / "run.h5") as file:
        assert all(np.isfinite(dataset[...]).all() for dataset in datasets_of(file).values())
        (tree,) = file["trees"].values()
        sway = np.linalg.norm(tree["models/rigid_body/displacement"], axis=-1).max()
        reach = np.linalg.norm(tree["rest/end"], axis=-1).max()
        assert sway < 2 * reach
        if settings["wind__speed"] == 0:
            assert sway < 1e-4 * reach
            assert np.abs(tree["drag"]).max() < 1e-3
        elif settings["wind__speed"] == 50 and settings.get("wind__turbulence_intensity") != 1:
            heading = np.radians(settings.get("wind__heading_deg", 0))
            assert np.mean(tree["drag"], axis=0) @ [np.cos(heading), np.sin(heading), 0] > 0
    bough("compare", "run.h5")


@pytest.mark.long
def test_memory_is_flat_over_an_hour_and_its_recording_is_scored_in_less_than_its_size(bough):
    def peak(duration):
        words = ("run", "small.toml", "-o", "run.h5", "--force")
        return bough.json(*words, run__duration=duration, fluid__cell_size=0.8)["peak_memory_bytes"]

    assert peak(60) * 1.1 > peak(3600)
    most = (bough.folder / "run.h5").stat().st_size // 3
    for words in (("inspect",), ("compare",), ("compare", "--set=compare.models=spring")):
        subprocess.run(
            bough.command(*words, "run.h5"),
            cwd=bough.folder,
            check=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (most, most)),
        )
