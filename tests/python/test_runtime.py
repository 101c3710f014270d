"""The runtime as a game gets it, and the two models that move a game's bones."""

import subprocess

import numpy as np
import pytest
from baked import Glb
from conftest import ROOT
from scipy.spatial.transform import Rotation
from test_bake import bake

from bough import Recording

GAME = r"""
#include <stdio.h>
#include <stdlib.h>
#include "bough_runtime.h"

int main(int count, char** words) {
  static uint32_t data[1 << 20];
  FILE* file = fopen(words[count - 1], "rb");
  BoughModel model;
  BoughStatus status = bough_load(&model, data, fread(data, 1, sizeof data, file));
  if (status != BOUGH_OK) return puts(bough_status_text(status)), 1;
  size_t bytes = bough_stand_bytes(&model, 1);
  BoughStand* stand = bough_stand_init(malloc(bytes), bytes, &model, 1);
  BoughTransform* bones = malloc(model.bones * sizeof *bones);
  BoughWind wind = {{9, 0, 0}};
  for (int pose = 0; pose < 2; ++pose) {
    bough_pose(stand, 0, 1, bones);
    fwrite(bones, sizeof *bones, model.bones, stdout);
    for (int frame = 0; frame < 1800; ++frame) bough_step(stand, 1 / 60.0f, &wind, NULL, 0);
  }
}
"""
STEADY = {"fluid__coupling": "off", "wind__turbulence_intensity": 0, "wind__speed": 9, "wind__heading_deg": 0}


def test_a_game_in_c_needs_no_library_and_bends_the_tree_as_the_physics_does(bough):
    baked = bake(bough, "articulated", bake__leaves=0, articulated__bones=2000, **STEADY)
    folder = baked.folder
    (folder / "game.c").write_text(GAME)
    strict = ["-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-missing-field-initializers"]
    alone = [
        "-std=c++14",
        "-fno-exceptions",
        "-fno-rtti",
        "-fno-stack-protector",
        "-DBOUGH_RUNTIME_IMPLEMENTATION",
    ]
    subprocess.run(
        ["c++", *strict, *alone, "-c", "-x", "c++", "bough_runtime.h", "-o", "runtime.o"],
        cwd=folder,
        check=True,
    )
    assert subprocess.check_output(["nm", "--undefined-only", folder / "runtime.o"]) == b""
    subprocess.run(["cc", "-std=c99", *strict, "game.c", "runtime.o", "-o", "game"], cwd=folder, check=True)

    def play(data):
        bones = np.frombuffer(subprocess.check_output([folder / "game", data]), "f4").reshape(2, -1, 10)
        return *bones[..., 4:7], Rotation.from_quat(bones[1, :, :4].copy())

    rest, bent, turns = play(folder / "small.bough")
    mesh = Glb(folder / "small.glb")
    binds = mesh.accessor(mesh.json["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4)
    np.testing.assert_allclose(binds[:, :3, :3], np.tile(np.eye(3), (len(rest), 1, 1)), atol=1e-6)
    np.testing.assert_allclose(rest, -binds[:, 3, :3], atol=1e-5)

    with Recording(bough.record(run__spin_up=20, run__duration=1, record__tips=1, **STEADY)) as run:
        (tree,) = run.trees.values()
        end, top = (
            tree.group["rest/end"][tree.tracked[0]] - baked.facts["origin"],
            np.asarray(tree.treetop("rigid_body"))[-1],
        )
    vertex = np.linalg.norm(mesh["POSITION"] - end[[0, 2, 1]] * [1, 1, -1], axis=1).argmin()
    point, bone = mesh["POSITION"][vertex], mesh["JOINTS_0"][vertex, 0]
    moved = bent[bone] + turns[int(bone)].apply(point - rest[bone]) - point
    np.testing.assert_allclose(moved, top[[0, 2, 1]] * [1, 1, -1], atol=0.05 * np.linalg.norm(top))

    rest, bent, _ = play(ROOT / "tests/fixtures/bake_format_1_articulated/twig.bough")
    assert 0 < (bent - rest)[:, 0].max() < 0.5 * rest[:, 1].max()


def test_check_names_data_that_is_damaged_or_another_plants(bough):
    data = bake(bough, "articulated").folder / "small.bough"
    other = bake(bough, "articulated", output="other", tree__seed=2).folder / "small.bough"
    for content, fault in [
        (data.read_bytes()[:-4], "damaged_data"),
        (other.read_bytes(), "unmatched_joints"),
    ]:
        data.write_bytes(content)
        assert [own["kind"] for own in bough.json("check", "out", status=1)["faults"]] == [fault]


@pytest.mark.parametrize(("speed", "heading"), [(3, 0), (20, 220)])
def test_with_no_fit_the_runtime_has_a_fraction_of_a_fitted_shaders_error(bough, speed, heading):
    (bough.folder / "oak.toml").write_text(
        f"wind = {{speed = {speed}, heading_deg = {heading}}}\nfluid = {{coupling = 'off'}}\n"
        "run = {duration = 30.0}\nfit = {duration = 60.0}\nrecord = {poses = false, tips = 64}\n"
        "compare = {models = ['cross_product', 'dynamic_wind', 'articulated']}\ntree = {species = 'oak'}\n"
    )
    bough("fit", "oak.toml", "-o", "oak.fit")
    run = bough.record("oak.toml", compare__fit="oak.fit")

    def scores(**settings):
        return bough.json("compare", run, **settings)["trees"][0]["models"]

    models = scores()
    assert [models[name]["fitted"] for name in ("cross_product", "dynamic_wind", "articulated")] == [
        True,
        True,
        False,
    ]
    shader = models["cross_product"]["dynamic_error"]
    assert models["articulated"]["dynamic_error"] < 0.4 * shader
    assert models["articulated"]["dynamic_error"] < models["dynamic_wind"]["dynamic_error"] < shader
    assert models["articulated"]["state_bytes"] < 64 * 256
    assert (
        scores(compare__models="articulated", articulated__bones=1500)["articulated"]["dynamic_error"]
        < 0.15 * shader
    )
