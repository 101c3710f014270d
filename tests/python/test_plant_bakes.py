"""Every kind of bake takes a game's plants, and the controls direct their motion."""

import re

import numpy as np
import pytest
from baked import UNREAL, rms
from mesh_files import ball, card, obj, tube
from scipy.spatial import KDTree
from test_bake import bake, write
from test_plants import (
    BRIEF,
    TRUNK,
    crossed,
    fronds,
    lumpy_tree,
    named,
)
from test_real_meshes import meshes  # noqa: F401

from bough import Recording

KINDS = ["pivot-painter", "grass", "morph", "modal", "vat", "skeleton", "articulated"]


@pytest.mark.parametrize("kind", ["leaf", "rigid", "wood"])
def test_berries_on_a_solid_crown_pass_the_check_of_modal(bough, kind):
    around = np.random.default_rng(2).normal(size=(12, 3))
    places = [0, 0, 2.3] + 0.82 * around / np.linalg.norm(around, axis=1)[:, None] * [1, 0.6, 1]
    berries = {f"Berry{n}": ball(place, 0.03) for n, place in enumerate(places)}
    trunk, crown, *_ = lumpy_tree(0)
    file = write(bough, "holly.glb", named(Trunk=trunk, Crown=crown, **berries).binary())
    baked = bake(bough, "modal", file, **BRIEF, **{f"tree__{kind}": '["Berry*"]'})
    assert "solid" not in baked.warnings


def test_a_stalk_of_one_long_edge_bends_only_as_far_as_its_leaves_stay_on(bough):
    """Bent to a parabola, it leaves a gap at its middle of a quarter of its tip's shift."""
    leaves = [card([0, 0, z], [0, 0.2, 0.05], [0.1, 0, 0], "leaves") for z in (0.5, 1, 1.5)]
    bends = {}
    for rings in (2, 21):
        stalk = tube(np.outer(np.linspace(0, 2, rings), [0, 0, 1]), 0.008, material="bark")
        file = write(bough, f"corn{rings}.obj", "# in metres\n" + obj([stalk, *leaves]))
        baked = bake(bough, "grass", file, output=f"grass{rings}", wind__speed=20)
        shader = (bough.folder / f"grass{rings}/corn{rings}.glsl").read_text()
        bends[rings] = float(re.search(r"MOST_BEND\D*([\d.]+)", shader)[1])
        painted = bake(bough, "pivot-painter", file, output=f"painted{rings}", wind__speed=20, **BRIEF)
        assert baked.facts["elements"] == 1
        assert rings > 2 or painted.facts["eased_against_stretch"] > 0
    assert bends[2] / 4 < 0.021 < bends[21] / 4


def bend_and_frequency(bough, file, **settings):
    steady = {
        "wind__turbulence_intensity": 0,
        "wind__speed": 3,
        "run__duration": 0.1,
        "fluid__coupling": "off",
    }
    (bough.folder / "run.h5").unlink(missing_ok=True)
    with Recording(bough.record(file, **steady, **settings)) as recording:
        tree = recording.trees["tree0"]
        moved = tree.displacement()[-1]
        bends = [moved[KDTree(tree.end[tree.tracked]).query(tip)[1], 0] for tip in ([0, 0, 6], [0, 2, 6])]
    return np.array(bends), bough.json("modes", file, **settings)["trees"][0]["sway_frequency"]


def test_the_controls_scale_what_they_name_and_no_more(bough):
    parts = [tube([[0, 0, 0], [0, 0, 6]], 0.1), tube([[0, 0, 5], [0, 2, 6]], 0.015, (False, True))]
    file = write(bough, "elm.obj", obj(parts))
    bends, frequency = bend_and_frequency(bough, file)
    for settings, further, faster in [({"tree__sway": 3}, 3, 1), ({"tree__tempo": 0.5}, 1, 0.5)]:
        own, own_frequency = bend_and_frequency(bough, file, **settings)
        np.testing.assert_allclose([*own, own_frequency], [*further * bends, faster * frequency], rtol=0.01)
    still_trunk = bend_and_frequency(bough, file, tree__sway_by_level="0,1")[0]
    limp_limb = bend_and_frequency(bough, file, tree__sway_by_level="0,2")[0]
    assert abs(still_trunk[0]) < 0.01 * bends[0]
    assert limp_limb[1] == pytest.approx(2 * still_trunk[1], rel=0.05)


def test_a_stylised_trunk_sways_in_a_bake_and_is_as_drawn_in_a_run(bough):
    file = write(bough, "toy.obj", obj([tube(np.linspace([0, 0, 0], [0, 0, 6], 9), 0.8)]))
    # Under an even load, a rod of that size and Cd 1 in the wind at its top bends by q L^4 / (8 E I).
    most = 0.5 * 1.225 * 8**2 * 1.6 * 6**4 / (8 * 9e9 * np.pi / 4 * 0.78**4)
    assert bake(bough, "morph", file, tree__least_sway=0).facts["maxDistance"] < 100 * most
    assert bake(bough, "morph", file, output="soft").facts["maxDistance"] == pytest.approx(
        0.015 * 600, rel=0.2
    )
    assert bough.json("modes", file)["trees"][0]["sway_frequency"] > 10
    assert 0.7 < bough.json("modes", file, tree__least_sway=0.015)["trees"][0]["sway_frequency"] < 2


PLANTS = {
    "fern": list(fronds([0, 0, 0], 1)),
    "palm and grass": [TRUNK, *fronds([0, 0, 6], 2), *crossed([3, 0, 1], 2), *crossed([0.3, 0, 5], 0.4)],
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("plant", PLANTS)
def test_every_kind_takes_every_plant_whole(bough, plant, kind):
    parts = PLANTS[plant]
    baked = bake(bough, kind, write(bough, "plant.obj", obj(parts)), tree__up_axis="y", **BRIEF)
    assert baked.facts["triangles"] == sum(len(part.triangles) for part in parts)
    assert (
        KDTree(baked.mesh.places).query(np.vstack([part.points for part in parts]) * UNREAL)[0].max() < 1e-3
    )
    assert ("leaf_uv_set" in baked.facts) == (plant != "fern" or kind == "grass")
    assert "nobody will see" not in baked.warnings


def test_no_blade_of_a_lawn_stands_frozen_for_want_of_a_bone(bough):
    feet = np.random.default_rng(3).uniform(-1, 1, (260, 3)) * [1, 1, 0]
    file = write(bough, "lawn.obj", obj([card(foot, [0.02, 0, 0.3], [0, 0.01, 0]) for foot in feet]))
    baked = bake(bough, "skeleton", file, bake__duration=0.5, tree__up_axis="y")
    assert np.linalg.norm(baked.skinned_offsets(5)[baked.mesh.places[:, 2] > 29], axis=1).min() > 0.05


def test_a_palms_fronds_bend_and_keep_their_length(bough):
    file = write(bough, "palm.obj", obj([TRUNK, *fronds([0, 0, 6], 2)]))
    baked = bake(bough, "vat", file, bake__duration=2, tree__sway_by_level="0,1", wind__speed=15)
    places, pieces = baked.mesh.places, baked.numbers()
    moved = places + baked.vat_offsets(places, pieces, 45)
    first, second = baked.mesh.triangles[:, :2].T

    def lengths(points):
        return np.linalg.norm(points[first] - points[second], axis=1)

    assert np.abs(lengths(moved) / lengths(places) - 1).max() < 0.15
    tips = np.linalg.norm(places[:, :2], axis=1) > 200
    assert rms((moved - places)[tips]) > 20
    # No rigid turn about its foot takes a frond's tip further from that.
    reach = [np.linalg.norm(points[tips] - [0, 0, 600], axis=1) for points in (places, moved)]
    assert np.abs(reach[1] - reach[0]).max() > 5


def test_unreals_values_for_other_strengths_follow_the_physics(bough):
    settings = {"fit__duration": 20, "wind__length_scale": 3, "record__tips": 24, "bake__leaves": 0}
    baked = bake(bough, "pivot-painter", **settings)
    strengths = baked.facts["strengths"]
    assert (
        f"| `Max Rotation 1` | {strengths['Max Rotation 1'][0]:.4g} |"
        in (baked.folder / "HOWTO.md").read_text()
    )
    for speed in (2, 18):
        column = strengths["speeds"].index(speed)
        baked.facts["material"] |= {name: values[column] for name, values in strengths.items()}
        run = {"wind__speed": speed, "fluid__coupling": "off", "run__duration": 20, "run__spin_up": 4}
        with Recording(bough.record(output=f"{speed}.h5", **settings, **run)) as recording:
            tree = recording.trees["ash"]
            tips, elements = (
                (tree.end[tree.tracked] - [10, 20, 0]) * UNREAL,
                tree["rest/branch"][tree.tracked],
            )
            physics = tree.displacement() * UNREAL
        played = np.array(
            [baked.painter_offsets(tips, elements.astype(int), t) for t in np.arange(0, 200, 2.3)]
        )
        assert rms(played.mean(axis=0)) == pytest.approx(rms(physics.mean(axis=0)), rel=0.25)
        assert rms(played - played.mean(axis=0)) == pytest.approx(
            rms(physics - physics.mean(axis=0)), rel=0.45
        )


@pytest.mark.parametrize("name", ["game_bush", "game_pine"])
def test_real_game_plants_are_one_plant_and_pass_their_check(bough, meshes, name):  # noqa: F811
    assert len(bough.json("inspect", meshes / f"{name}.glb")["trees"]) == 1
    for kind in ("pivot-painter", "grass"):
        bake(bough, kind, meshes / f"{name}.glb", output=kind, bake__fit="false")
