"""Other people's meshes, which lie beside the checkout if they are there at all."""

import h5py
import numpy as np
import OpenEXR
import pytest
from conftest import OUTSIDE_DATA

BRIEF = {"run__duration": 0.2, "run__spin_up": 0, "fluid__coupling": "off"}


@pytest.fixture
def meshes():
    folder = OUTSIDE_DATA / "meshes"
    if not folder.exists():
        pytest.skip("the real meshes are not ours to keep, and are not beside the checkout")
    return folder


@pytest.mark.parametrize(
    ("name", "plants", "height"),
    [
        ("grass_clump.fbx", 6, 0.234),
        ("pp2_houdini_grass.fbx", 100, 2.0),
        ("pp2_houdini_tree.fbx", 1, 9.46),
        ("rigged_pine.glb", 1, 6.63),
        ("speedtree_simple.xml", 1, 11.6),
        ("welded_tree.fbx", 1, 6.43),
    ],
)
def test_each_mesh_opens_and_runs(bough, meshes, name, plants, height):
    trees = bough.json("inspect", meshes / name)["trees"]
    assert len(trees) == plants
    assert max(tree["height"] for tree in trees) == pytest.approx(height, rel=0.005)
    assert bough.json("run", meshes / name, "-o", "run.h5", **BRIEF)["complete"]


def test_the_houdini_tree_agrees_with_its_own_texture(bough, meshes):
    image = OpenEXR.File(str(meshes / "pp2_houdini_tree.exr")).channels()["RGBA"].pixels
    texels = image.reshape(-1, 4)
    their_parents = texels[:, 3].view(np.uint16).astype(int) - 1024
    their_pivots = texels[:, :3].astype(float) * [0.01, -0.01, 0.01]
    with h5py.File(bough.record(meshes / "pp2_houdini_tree.fbx", **BRIEF)) as run:
        mesh = run["trees/tree0/mesh"]
        parents, levels, pivots = (mesh["elements"][name][()] for name in ("parent", "level", "pivot"))
        elements, lookup = mesh["element"][()], mesh["uv1"][()]
    assert np.bincount(levels).tolist() == [1, 4, 16, 64]
    # The lookup UVs only say which texel is whose.
    height, width, _ = image.shape
    texel_of_vertex = (lookup * [width, height]).astype(int) @ [1, width]
    texel = np.zeros(85, int)
    texel[elements] = texel_of_vertex
    assert (texel[elements] == texel_of_vertex).all()
    assert sorted(texel) == list(range(85))
    assert texel[np.maximum(parents, 0)].tolist() == their_parents[texel].tolist()
    assert np.linalg.norm(pivots - their_pivots[texel], axis=1).max() < 0.01


def test_the_rigged_pine_bends_along_its_four_bones(bough, meshes):
    pine = meshes / "rigged_pine.glb"
    (facts,) = bough.json("inspect", pine)["trees"]
    assert facts["mesh"]["bones"] == ["Bone", "Bone.002", "Bone.001", "Bone.003"]
    assert facts["leaf_area"] > 10
    steady = {"wind__turbulence_intensity": 0, "run__spin_up": 5, "tree__max_segment_length": 2}
    with h5py.File(bough.record(pine, **BRIEF | steady)) as run:
        tree = run["trees/tree0"]
        assert tree["rest/parent"][()].tolist() == [-1, 0, 1, 2]
        assert tree["rest/end"][()] == pytest.approx(np.outer([1, 2, 3, 4], [0, 0, 1.665]), abs=0.05)
        assert set(tree["mesh/segments"][:, 0]) == {0, 1, 2, 3}
        slopes = tree["mean_pose/end"][:, 0] - tree["mean_pose/start"][:, 0]
    assert (np.diff(slopes, prepend=0) > 0).all()


def test_the_welded_tree_is_a_trunk_under_foliage(bough, meshes):
    (tree,) = bough.json("inspect", meshes / "welded_tree.fbx")["trees"]
    assert tree["mesh"]["elements"] > 1
    # Its trunk is about 3.7 m long and 1 m thick; the whole solid holds over 25 m3.
    assert 2 < tree["wood_volume"] < 4.5
    assert tree["leaf_area"] > 40


def test_speed_tree_keeps_every_bone_and_leaf(bough, meshes):
    (tree,) = bough.json("inspect", meshes / "speedtree_simple.xml")["trees"]
    assert (tree["cylinders"], tree["mesh"]["leaf_cards"]) == (105, 39)


@pytest.mark.parametrize(
    ("name", "mesh"),
    [
        ("pp2_houdini_tree.exr", "pp2_houdini_tree.fbx"),
        ("pp2_houdini_grass.tga", "pp2_houdini_grass.fbx"),
        ("speedtree_simple_DynamicWind.json", "speedtree_simple.xml"),
    ],
)
def test_a_companion_names_its_mesh(bough, meshes, name, mesh):
    assert f"open {mesh}" in bough("inspect", meshes / name, status=2).stderr


@pytest.mark.parametrize("name", ["grass_clump.fbx", "pp2_houdini_tree.fbx", "rigged_pine.glb"])
def test_a_real_file_that_is_cut_short_says_so(bough, meshes, name):
    whole = (meshes / name).read_bytes()
    # FBX ends in a footer that holds nothing.
    for length in range(16, len(whole) - 200, len(whole) // 40):
        (bough.folder / name).write_bytes(whole[:length])
        assert "cut short" in bough("inspect", name, status=2).stderr
