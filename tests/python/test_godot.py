"""The bakes in Godot 3. scripts/check-engines installs it."""

import shutil

import numpy as np
import pytest
from conftest import Bough
from engine_bakes import (
    BAKED_HEADING,
    BAKED_SPEED,
    KINDS,
    assert_shows_the_flag,
    flagpole_bake,
    sapling_bakes,
    willow_bakes,
)
from godot import Godot, Job
from mesh_files import card, obj
from PIL import Image
from posing import Frame, Pose, bough_pose, wind_of
from scipy.spatial.transform import Rotation
from test_bake import bake, write

pytestmark = pytest.mark.skipif(
    shutil.which("godot3") is None, reason="it needs Debian's godot3, which scripts/check-engines installs"
)

# m. A driver filters the noise's bytes coarsely, and Bough's viewer keeps only 8 bits of a colour.
TOLERANCES = {"pivot-painter": 2e-3, "grass": 2e-3, "morph": 5e-4}


@pytest.fixture(scope="module")
def bakes(tmp_path_factory):
    return sapling_bakes(tmp_path_factory.mktemp("bakes"), KINDS)


@pytest.fixture(scope="module")
def flagpole(tmp_path_factory):
    return flagpole_bake(tmp_path_factory.mktemp("flagpole"))


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return bake(Bough(tmp_path_factory.mktemp("bare")), "skeleton", bake__leaves=0, bake__duration=0.5)


@pytest.fixture(scope="module")
def sunken(tmp_path_factory):
    """Its roots are below the origin, so its shader subtracts a negative constant."""
    bough = Bough(tmp_path_factory.mktemp("sunken"))
    return bake(
        bough, "grass", write(bough, "tuft.obj", obj([card([0, 0, -0.02], [0, 0, 0.4], [0.02, 0, 0])]))
    )


@pytest.fixture(scope="module")
def willows(tmp_path_factory):
    return willow_bakes(tmp_path_factory.mktemp("willows"))


@pytest.fixture(scope="module")
def godot(bakes, flagpole, bare, sunken, willows, tmp_path_factory):
    return Godot(
        tmp_path_factory.mktemp("godot"), [*bakes.values(), *willows.values(), flagpole, bare, sunken]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_vertices_go_where_bough_puts_them(godot, bakes, kind):
    baked, jobs, wanted = bakes[kind], [], []
    for frames, wind, yaw_deg in [(7, None, 0), (23, wind_of(14, 110), 0), (12, wind_of(9, 200), 70)]:
        turn = Rotation.from_euler("z", yaw_deg, degrees=True)
        own_wind = wind_of(BAKED_SPEED, BAKED_HEADING) if wind is None else turn.inv().apply(wind)
        pose = bough_pose(baked.folder, [Frame(0.1, own_wind)] * frames)
        wanted.append(Pose(pose.rest, turn.apply(pose.moved)))
        terms = np.reshape(pose.uniforms.get("shape_terms", []), (-1, 4)).tolist()
        jobs.append(
            Job(baked, 0.1 * frames, wind, yaw_deg, {f"terms_{n}": four for n, four in enumerate(terms)})
        )
    tolerance = TOLERANCES.get(kind, 2e-4)
    distances = [seen.pose.distance_to(pose) for seen, pose in zip(godot.show(jobs), wanted, strict=True)]
    print(f"{kind}: {1000 * max(distances):.3f} mm apart, of {1000 * wanted[1].furthest:.0f} mm")
    assert max(distances) < tolerance < wanted[1].furthest / 20


@pytest.mark.parametrize("kind", ["pivot-painter", "grass", "modal"])
def test_strands_in_a_gale_go_where_bough_puts_them(godot, willows, kind):
    assert willows["modal"].facts["held_to_length"] > 0
    wanted = bough_pose(willows[kind].folder, [Frame(0.1, wind_of(22, 45))] * 7)
    terms = np.reshape(wanted.uniforms.get("shape_terms", []), (-1, 4)).tolist()
    values = {f"terms_{n}": four for n, four in enumerate(terms)}
    (seen,) = godot.show([Job(willows[kind], 0.7, wind_of(22, 45), 0, values)])
    assert seen.pose.distance_to(wanted) < 0.01 * wanted.furthest


def test_it_moves_by_the_engines_clock(godot, bakes):
    first, second = godot.show([Job(bakes["vat"], values={"time_scale": 1.0})] * 2)
    assert first.pose.distance_to(second.pose) > 1e-4


def test_grass_that_starts_below_its_origin_moves(godot, sunken):
    (seen,) = godot.show([Job(sunken, time=1)])
    assert seen.pose.distance_to(bough_pose(sunken.folder, [Frame(1, wind_of(8, 0))])) < 2e-3


def test_a_skeleton_with_no_leaves_plays_in_godots_own_material(godot, bare):
    (seen,) = godot.show([Job(bare)])
    assert (seen.plays, seen.shown, len(seen.pose.rest)) == (True, ["small"], 0)


def test_a_whole_asset_shows_its_finest_level_and_its_pot_and_its_cut_out_texture(godot, flagpole, tmp_path):
    (seen,) = godot.show([Job(flagpole, time=1, picture=tmp_path / "flag.png")])
    assert sorted(seen.shown) == ["Leaf_LOD0", "Pole_LOD0", "Pot"]
    assert seen.pose.distance_to(bough_pose(flagpole.folder, [Frame(1, wind_of(2, 0))])) < 2e-3
    assert_shows_the_flag(Image.open(tmp_path / "flag.png"))


def test_the_import_settings_keep_the_xvectors_that_godots_defaults_change(godot, bakes, tmp_path):
    baked = bakes["pivot-painter"]
    written = baked.texture("axis_texture").reshape(-1, 4)
    changed = []
    for project in (godot, Godot(tmp_path, [baked], with_settings=False)):
        (seen,) = project.show([Job(baked)])
        changed.append(
            (np.frombuffer(seen.texels["axis_texture"], np.uint8).reshape(-1, 4) != written).any(axis=1).sum()
        )
    print(f"The default import changes {changed[1]} of {len(written)} texels")
    assert changed[0] == 0 < changed[1]
