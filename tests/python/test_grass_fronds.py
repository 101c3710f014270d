"""In `grass`, what a bend by height would leave still has a bend of its own."""

import numpy as np
import pytest
from mesh_files import card, tube, voxels
from motion import Motion
from posing import wind_of
from scipy.spatial import KDTree
from test_gales import STRANDS, Plant, tuft, weeping_tree
from test_plants import BOUGHS, TRUNK, fronds, strip

SHARE = np.linspace(0, 1, 13)[:, None]
STEADY = {"wind__turbulence_intensity": 0, "tree__leaf_flutter_deg": 0}


def at_points(motion, points):
    """Their places at each moment."""
    return motion.poses[:, KDTree(motion.rest).query(points)[1]]


def whip(foot, out):
    """It arches from there, and hangs to the ground."""
    return foot + (2 * SHARE - SHARE**2) * out + (SHARE - (foot[2] + 0.95) * SHARE**2) * [0, 0, 1]


def whip_tree():
    """Its parts, its whips' tips, and for each leaf the ring of bark that it grows from."""
    parts, tips, joints = [TRUNK], [], []
    for heading, height in zip(np.radians([20, 140, 260]), [4.5, 5, 5.5], strict=True):
        out = np.array([np.cos(heading), np.sin(heading), 0])
        path = whip(0.09 * out + [0, 0, height], 2 * out)
        parts.append(tube(path, np.linspace(0.02, 0.004, 13), material="bark"))
        tips.append(parts[-1].points[-1])
        for ring in parts[-1].points.reshape(13, -1, 3)[4:12:2]:
            parts.append(card(ring[0], 0.3 * np.cross(out, [0, 0, 1]), 0.12 * out, "leaves"))
            joints.append((parts[-1].points[0], ring[0]))
    return parts, tips, joints


def test_each_strand_streams_about_as_far_as_in_the_physics(bough):
    parts, tops = weeping_tree()
    tips = tops - [0, 0, 4]
    grass, vat = (Plant(bough, kind, parts, output=kind).baked.folder for kind in ("grass", "vat"))
    for speed in (3, 8, 25):
        ours, wanted = (Motion.in_wind(folder, speed) for folder in (grass, vat))
        ends = [at_points(own, tips) for own in (ours, wanted)]
        rest = ours.rest[KDTree(ours.rest).query(tips)[1]]
        ratios = np.divide(*[own[..., 0].mean(axis=0) - rest[:, 0] for own in ends])
        assert 0.5 < ratios.min() <= ratios.max() < 2
        assert np.divide(*[np.linalg.norm(own.std(axis=0), axis=1) for own in ends]).min() > 0.3


@pytest.mark.parametrize("heading", [0, 130])
def test_a_strand_on_still_wood_bends_to_an_arc_of_its_own_length(bough, heading):
    willow = Plant(bough, "grass", [TRUNK, *BOUGHS, *STRANDS], tree__sway_by_level="0,0,1", **STEADY)
    assert willow.baked.facts["fronds"] == 2
    moved = willow.at(wind_of(20, heading))
    for strand in STRANDS:
        spine = moved[KDTree(willow.rest).query(strand.points)[1]].reshape(-1, 2, 3).mean(axis=1)
        chord = spine[-1] - spine[0]
        turn = 2 * np.arccos(-chord[2] / np.linalg.norm(chord))
        turns = turn * np.linspace(0, 1, 11)[:, None]
        arc = 4 / turn * ((1 - np.cos(turns)) * wind_of(1, heading) - np.sin(turns) * [0, 0, 1])
        assert turn > 0.8
        np.testing.assert_allclose(spine, strand.points[:2].mean(axis=0) + arc, atol=0.03)


def test_whips_of_wood_swing_with_their_leaves_on(bough):
    parts, tips, joints = whip_tree()
    baked = Plant(bough, "grass", parts, tree__leaf_flutter_deg=0).baked
    assert baked.facts["fronds"] == 3
    for heading in (0, 100, 200):
        gale = Motion.in_wind(baked.folder, 25, heading)
        assert np.linalg.norm(at_points(gale, tips).std(axis=0), axis=1).min() > 0.01 * gale.height
        assert gale.stretch < 0.17
        assert gale.poses[..., 2].min() > -0.03 * gale.size
        corners, barks = (at_points(gale, [joint[n] for joint in joints]) for n in range(2))
        np.testing.assert_allclose(np.linalg.norm(corners - barks, axis=2), 0.06, atol=0.02)


def test_a_strand_swings_from_a_bough_that_hangs_too(bough):
    bough_path = [0.09, 0, 5.5] + SHARE * [2, 0, 0] - SHARE**2 * [0, 0, 2]
    wood = tube(bough_path, 0.03, material="bark")
    strand = strip(np.linspace(bough_path[8], bough_path[8] - [0, 0, 4], 11), [0, 0.2, 0])
    baked = Plant(bough, "grass", [TRUNK, wood, strand], tree__sway_by_level="1,3,1").baked
    assert baked.facts["fronds"] == 2
    gale = Motion.in_wind(baked.folder, 25, 90)
    top, tip = (at_points(gale, ends).mean(axis=1) for ends in (strand.points[:2], strand.points[-2:]))
    ring = at_points(gale, wood.points.reshape(13, -1, 3)[8]).mean(axis=1)
    assert (ring - bough_path[8])[:, 1].mean() > 0.2
    assert np.linalg.norm(top - ring, axis=1).max() < 0.03
    assert (tip - top)[:, 1].min() > 0.5


def test_a_fern_whose_tips_touch_the_ground_sways_along_it(bough):
    parts = list(fronds([0, 0, 0.1], 1))
    folder = Plant(bough, "grass", parts).baked.folder
    for heading in (20, 200):
        gale = Motion.in_wind(folder, 25, heading)
        tips = at_points(gale, [part.points[-1] for part in parts])
        assert np.linalg.norm(tips.std(axis=0), axis=1).min() > 0.02 * gale.height
        assert gale.poses[..., 2].min() > -0.02 * gale.size


def test_a_looser_strand_still_bends_further(bough):
    parts = [TRUNK, *BOUGHS, *STRANDS]
    willows = [
        Plant(bough, "grass", parts, output=str(own), tree__sway_by_level=f"0,0,{own}", **STEADY)
        for own in (1, 3, 8)
    ]
    reaches = [willow.reach(willow.at(wind_of(8, 0))) for willow in willows]
    assert reaches[0] < reaches[1] / 1.05 < reaches[2] / 1.1


def test_fronds_rest_in_a_calm_and_sway_at_their_tempo(bough):
    parts = [TRUNK, *BOUGHS, *STRANDS]
    usual, quick = (Plant(bough, "grass", parts, output=str(own), tree__tempo=own) for own in (1, 3))
    assert usual.reach(usual.at(wind_of(0, 0))) < 1e-4
    wind = wind_of(8, 0)
    swing = np.abs(usual.at(wind, 0.5) - usual.at(wind, 1.5)).max()
    assert np.abs(quick.at(wind, 0.5) - usual.at(wind, 1.5)).max() < 0.2 * swing


def test_a_stem_too_stout_to_curve_keeps_its_bend_by_height(bough):
    cells = [(x, y, z) for x, y, z in np.ndindex(7, 3, 8) if x < 3 or z > 4 or (x > 3 and z > 1)]
    hook = Plant(bough, "grass", [voxels(cells, 0.1)]).baked
    assert Motion.in_wind(hook.folder, 25).sway > 0.015


def test_upright_blades_need_no_more_than_their_colours(bough):
    facts = Plant(bough, "grass", tuft()).baked.facts
    assert (facts["fronds"], list(facts["textures"])) == (0, ["noise_texture"])
