"""In a gale, and from a side that was not baked, nothing stretches that can be seen."""

import itertools

import numpy as np
import pytest
from baked import UNREAL
from mesh_files import card, obj, tube, voxels
from motion import Motion
from posing import Frame, bough_pose, wind_of
from scipy.spatial import KDTree
from test_bake import bake, write
from test_plants import BOUGHS, TRUNK, fronds, strip

BRIEF = {"fit__duration": 16, "record__tips": 24, "wind__length_scale": 3}
STRANDS = [strip(np.linspace([x, 0, z], [x, 0, z - 4], 11), [0, 0.2, 0]) for x, z in ((2, 4.5), (-2, 5))]


class Plant:
    def __init__(self, bough, kind, parts, **settings):
        file = write(bough, "plant.obj", "# in metres\n" + obj(parts))
        self.baked = bake(bough, kind, file, tree__up_axis="y", **BRIEF | settings)
        self.rest = self.baked.mesh.places / UNREAL

    def at(self, wind, time=0.1):
        pose = bough_pose(self.baked.folder, [Frame(time, wind)])
        return pose.moved[KDTree(pose.rest).query(self.rest)[1]]

    def stretch(self, moved):
        """Of the worst edge. One under a hundredth of the plant's size shows only a crease."""
        first = self.baked.mesh.triangles
        second = np.roll(first, 1, axis=1)
        before, after = (np.linalg.norm(own[first] - own[second], axis=2) for own in (self.rest, moved))
        return (np.abs(after - before) / (before + 0.01 * np.ptp(self.rest, axis=0).max())).max()

    def reach(self, moved):
        return np.linalg.norm(moved - self.rest, axis=1).max()


@pytest.mark.parametrize("feet", [[0], [0, 6]], ids=["one", "two"])
def test_modal_keeps_a_fronds_length_between_its_headings(bough, feet):
    parts = [part.moved([x, 0, 0]) for x in feet for part in (TRUNK, *fronds([0, 0, 6], 2))]
    palm = Plant(bough, "modal", parts)
    for speed, heading in [(14, 0), (22, 45), (22, 135)]:
        moved = palm.at(wind_of(speed, heading))
        assert palm.reach(moved) > 0.8
        assert palm.stretch(moved) < 0.2
    assert Motion.in_wind(palm.baked.folder, 25, 45).stretch < 0.2
    for after in (wind_of(22, 180), wind_of(22, 90), wind_of(0, 0)):
        turning = Motion(palm.baked.folder, [Frame(0.1, wind_of(22, 0))] * 10 + [Frame(0.1, after)] * 30)
        assert turning.stretch < 0.2
        # It has left the first wind's pose within a second and a half.
        assert np.abs(turning.poses[24] - turning.poses[9]).max() > 0.5


def test_modal_keeps_a_low_plants_length_when_its_probes_get_the_whole_wind(bough):
    fern = Plant(bough, "modal", list(fronds([0, 0, 0.1], 1)))
    for speed, heading in itertools.product([25, 60], range(0, 360, 45)):
        moved = fern.at(wind_of(speed, heading))
        assert fern.reach(moved) > 0.3
        assert fern.stretch(moved) < 0.25


@pytest.mark.parametrize("kind", ["pivot-painter", "modal"])
def test_an_arching_frond_is_not_blown_further_over_than_it_can_follow(bough, kind):
    share = np.linspace(0, 1, 9)[:, None]
    parts = []
    for n, heading in enumerate(np.arange(6) * 1.05):
        out, side = (np.array([np.cos(own), np.sin(own), 0]) for own in (heading, heading + np.pi / 2))
        rise = 1.5 * share - (1 + 0.07 * n) * share**2
        parts.append(strip(out * (0.02 + 0.8 * share) + [0, 0, 1] * rise, 0.05 * side))
    folder = Plant(bough, kind, parts).baked.folder
    for heading in (0, 135):
        gale = Motion.in_wind(folder, 25, heading)
        assert np.linalg.norm(gale.poses - gale.rest, axis=2).max() > 0.4 * gale.height
        assert gale.stretch < 0.2


def test_modal_does_not_take_the_bend_of_a_limp_blade_for_a_twist_of_its_stem(bough):
    stem = tube(np.linspace([0, 0, 0], [0, 0, 2], 41), 0.03, material="bark")
    blades = [strip(np.linspace([0, 0.03, z], [0, 0.8, z], 7), [0, 0, 0.06]) for z in (0.8, 1.9)]
    reed = Plant(bough, "modal", [stem, *blades], tree__sway_by_level="0,1", fit__headings_deg=0)
    moved = reed.at(wind_of(22, 0))
    on_stem = np.hypot(*reed.rest[:, :2].T) < 0.0301
    assert reed.reach(moved) > 0.3
    # A turn of a degree would move its bark by 0.5 mm.
    assert np.linalg.norm(moved - reed.rest, axis=1)[on_stem].max() < 5e-4


def lopsided_tree():
    """One welded skin, whose crown hangs to the side and so twists the wood within it."""
    grid = np.mgrid[-6:7, -6:15, 0:28].reshape(3, -1).T
    trunk = (np.abs(grid[:, :2] - 0.5).max(axis=1) < 1) & (grid[:, 2] < 16)
    lumps = [np.linalg.norm(grid - middle, axis=1) < 4.2 for middle in ([0, 0, 17], [0, 5, 18], [0, 9, 15])]
    return [voxels(map(tuple, grid[trunk | np.any(lumps, axis=0)]), 0.2)]


def squat_bush():
    """Of three tiers, and so low that a gust doubles its wind."""
    heights = np.linspace(0, 1, 25)
    tiers = 0.75 + 0.25 * np.abs(np.sin(3 * np.pi * heights + 0.5))
    return [tube(np.outer(heights, [0, 0, 1]), 0.7 * np.sqrt(1.01 - heights**2) * tiers)]


@pytest.mark.parametrize("parts", [lopsided_tree, squat_bush])
def test_a_solid_crown_moves_in_a_gale_with_its_skin_whole(bough, parts):
    plant = Plant(bough, "vat", parts(), wind__speed=25, bake__duration=6)
    poses = [plant.at(wind_of(25, 0), time) for time in np.arange(0.3, 6, 0.7)]
    assert max(map(plant.reach, poses)) > 0.05 * np.ptp(plant.rest[:, 2])
    assert max(map(plant.stretch, poses)) < 0.3


@pytest.mark.parametrize("kind", ["pivot-painter", "modal"])
def test_a_solid_crown_keeps_its_skin_whole_in_a_gale_from_any_side(bough, kind):
    folder = Plant(bough, kind, lopsided_tree()).baked.folder
    for heading in range(0, 360, 45):
        gale = Motion.in_wind(folder, 25, heading)
        assert np.linalg.norm(gale.poses - gale.rest, axis=2).max() > 0.05 * gale.height
        assert gale.stretch < 0.2


def conifer():
    cone = tube(np.linspace([0, 0, 1], [0, 0, 5], 9), np.linspace(1.5, 0.05, 9), material="leaves")
    return [tube(np.linspace([0, 0, 0], [0, 0, 2], 5), 0.2, material="bark"), cone]


@pytest.mark.parametrize("parts", [conifer, squat_bush])
def test_a_solid_plant_stirs_in_a_light_wind_and_rocking_hardly_lifts_its_foot(bough, parts):
    def poses(plant, speed):
        return np.array([plant.at(wind_of(speed, 0), time) for time in range(8)])

    plant = Plant(bough, "vat", parts())
    clamped = Plant(bough, "vat", parts(), output="clamped", tree__root_stiffness=1e15)
    height = np.ptp(plant.rest[:, 2])
    assert np.ptp(poses(plant, 3), axis=0).max() > 0.003 * height
    lifts = [poses(own, 25)[:, own.rest[:, 2] < 0.001, 2].max() for own in (plant, clamped)]
    assert lifts[0] - lifts[1] < 0.035 * height


@pytest.mark.parametrize("factor", [0.1, 2])
def test_sway_by_level_acts_on_the_roots_too(bough, factor):
    file = write(bough, "plant.obj", "# in metres\n" + obj(conifer()))
    usual, directed = (
        bake(bough, "morph", file, output=str(own), tree__up_axis="y", tree__sway_by_level=own).facts
        for own in (1, factor)
    )
    assert directed["maxDistance"] / usual["maxDistance"] == pytest.approx(factor, rel=0.2)


def test_pivot_painter_streams_a_weeping_trees_strands_downwind(bough):
    willow = Plant(bough, "pivot-painter", [TRUNK, *BOUGHS, *STRANDS])
    leans = []
    for time in (1, 7, 19):
        moved = willow.at(wind_of(25, 0), time)
        for strand in STRANDS:
            spine = moved[KDTree(willow.rest).query(strand.points)[1]].reshape(-1, 2, 3).mean(axis=1)
            steps = np.diff(spine, axis=0)
            leans.append(np.degrees(np.arctan2(steps[:, 0], -steps[:, 2])))
    assert 0 < np.min(leans) <= np.max(leans) < 90
    assert np.mean(leans) > 25


def weeping_tree():
    """Its parts, and the tips of its boughs."""
    headings = np.radians(np.arange(20, 360, 72))
    tips = np.c_[2 * np.cos(headings), 2 * np.sin(headings), np.linspace(4.5, 6, 5)]
    boughs = [tube(np.linspace([0, 0, tip[2] - 1], tip, 7), 0.04, material="bark") for tip in tips]
    strands = [strip(np.linspace(tip, tip - [0, 0, 4], 11), 0.1 * np.cross(tip, [0, 0, 1])) for tip in tips]
    return [TRUNK, *boughs, *strands], tips


def test_pivot_painter_bends_a_weeping_trees_boughs_as_the_physics_does(bough):
    parts, tips = weeping_tree()

    def travel(kind):
        willow = Plant(bough, kind, parts, output=kind)
        ends = KDTree(willow.rest).query(tips)[1]
        poses = [[willow.at(wind_of(speed, 0), time) for time in (1, 3, 5, 7)] for speed in (8, 25)]
        return np.linalg.norm((poses - willow.rest)[:, :, ends], axis=3).mean(axis=(1, 2))

    ratios = travel("pivot-painter") / travel("vat")
    assert 0.5 < ratios.min() <= ratios.max() < 1.7


def test_pivot_painter_keeps_the_length_of_what_half_hangs_from_a_bough_that_turns_far(bough):
    # From 25 to 35 degrees off the vertical, between a strand and a twig.
    slants = np.radians([25, 29, 32, 35])
    twigs = [
        tube([foot, foot + np.array([0, 1.2 * np.sin(slant), -1.2 * np.cos(slant)])], 0.012, material="bark")
        for slant, foot in zip(slants, np.linspace([1.2, 0, 4.3], [2, 0, 4.5], 4), strict=True)
    ]
    stem = tube(np.linspace([0, 0, 0], [0, 0, 6], 13), 0.1, material="bark")
    folder = Plant(bough, "pivot-painter", [stem, BOUGHS[0], *twigs], tree__sway=8).baked.folder
    for heading in (0, 180):
        gale = Motion.in_wind(folder, 25, heading)
        assert np.linalg.norm(gale.poses - gale.rest, axis=2).max() > 0.3 * gale.height
        assert gale.stretch < 0.1


def test_pivot_painter_carries_broad_leaves_whole_on_wood_that_bends(bough):
    stalks = [[share * x, 0, z + share / 2] for x, z in ((2, 4), (-2, 4.5)) for share in (0.5, 1)]
    leaves = [card(stalk, [0, 0.5, 0], [0, 0, 0.5], "leaves") for stalk in stalks]
    tree = Plant(bough, "pivot-painter", [TRUNK, *BOUGHS, *leaves], tree__leaf_flutter_deg=0, tree__sway=3)
    for time in (1, 7, 19):
        moved = tree.at(wind_of(25, 0), time)
        assert tree.reach(moved) > 0.5
        for leaf in leaves:
            corners = moved[KDTree(tree.rest).query(leaf.points)[1]]
            # The edge at its stalk, which its own turn leaves alone.
            assert np.linalg.norm(corners[3] - corners[0]) == pytest.approx(0.5, rel=0.02)


def test_pivot_painter_does_not_shear_an_arching_frond(bough):
    palm = Plant(bough, "pivot-painter", [TRUNK, *fronds([0, 0, 6], 2)])
    gale = Motion.in_wind(palm.baked.folder, 25, 45)
    assert max(map(np.ptp, gale.poses[:, :, 2].T)) > 0.5
    assert gale.stretch < 0.17


def leaning_blades():
    path = np.array([[0, 0, 0], [0, 0, 0.15], [0.08, 0, 0.3], [0.1, 0, 0.45]])
    return [tube(path * [side, 1, 1] + [0.2 * side, 0, 0], 0.015) for side in (-1, 1)]


def wide_fern():
    return list(fronds([0, 0, 0.1], 1))


@pytest.mark.parametrize("parts", [leaning_blades, conifer, lopsided_tree, wide_fern])
def test_grass_squashes_nothing_in_a_gale_and_bends_nothing_into_the_ground(bough, parts):
    folder = Plant(bough, "grass", parts(), tree__sway=2).baked.folder
    for heading in (0, 90):
        gale = Motion.in_wind(folder, 25, heading)
        assert np.linalg.norm(gale.poses - gale.rest, axis=2).max() > 0.15 * gale.height
        assert gale.stretch < 0.17
        assert gale.poses[:, :, 2].min() > gale.rest[:, 2].min() - 0.02 * gale.size


def test_grass_bends_a_weeping_trees_trunk_as_the_physics_does(bough):
    def travel(kind):
        willow = Plant(bough, kind, weeping_tree()[0], output=kind)
        top = KDTree(willow.rest).query([0, 0, 6])[1]
        return np.mean([(willow.at(wind_of(8, 0), time) - willow.rest)[top, 0] for time in range(1, 9)])

    assert 0.5 < travel("grass") / travel("vat") < 2


def test_a_stiff_tree_whose_strands_swing_does_not_stand_frozen_in_grass(bough):
    willow = Plant(bough, "grass", weeping_tree()[0], tree__sway_by_level="0.05,0.05,1")
    assert Motion.in_wind(willow.baked.folder, 3).sway > 0.001


def tuft():
    share = np.linspace(0, 1, 9)[:, None]
    blade = [0, 0, 0.5] * share + [0.15, 0, 0] * share**2
    return [strip(blade, [0, 0.008, 0]).moved([0, 0.1 * n, 0]) for n in range(5)]


def test_one_drooping_blade_does_not_stiffen_a_clump_of_grass(bough):
    share = np.linspace(0, 1, 9)[:, None]
    droop = strip([0.4, 0, 0.3] * share - [0, 0, 0.29] * share**2 + [0, -0.2, 0], [0, 0.008, 0])
    plain, mixed = (
        Motion.in_wind(Plant(bough, "grass", parts, output=str(len(parts))).baked.folder, 25)
        for parts in (tuft(), [*tuft(), droop])
    )
    assert mixed.sway > 0.8 * plain.sway
    assert mixed.stretch < 0.17
    assert mixed.poses[:, :, 2].min() > -0.02 * mixed.size


def test_grass_that_is_baked_in_a_calm_answers_the_wind(bough):
    usual, calm = (Plant(bough, "grass", tuft(), output=str(speed), wind__speed=speed) for speed in (8, 0))
    np.testing.assert_allclose(calm.at(wind_of(5, 0), 2), usual.at(wind_of(5, 0), 2), atol=1e-4)


def test_grass_sways_at_its_tempo(bough):
    usual, quick = (
        Plant(bough, "grass", tuft(), output=str(tempo), tree__tempo=tempo, tree__leaf_flutter_deg=0)
        for tempo in (1, 3)
    )
    wind = wind_of(8, 0)
    swing = np.abs(usual.at(wind, 0.2) - usual.at(wind, 0.6)).max()
    assert np.abs(quick.at(wind, 0.2) - usual.at(wind, 0.6)).max() < 0.1 * swing
