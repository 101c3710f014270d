"""Meshes of known shape give the wood, leaves and elements that their closed forms say."""

import os

import h5py
import numpy as np
import pytest
from mesh_files import POLYGON, SIDES, Gltf, Part, area_of, ball, card, fbx, obj, speed_tree, tube, voxels

TRUNK = tube([[0, 0, 0], [0, 0, 6]], 0.2)
LIMB = tube([[0, 0, 3], [2, 0, 4]], 0.08, caps=(False, True))
TWIG = tube([[1, 0, 3.5], [1, 1, 4]], 0.03)
BRIEF = {"run__duration": 0.1, "run__spin_up": 0, "fluid__coupling": "off"}


def save(bough, content):
    """With no ending, so that only the content can tell the format."""
    (bough.folder / "plant").write_bytes(content if isinstance(content, bytes) else content.encode())
    return "plant"


def inspect(bough, content, **settings):
    (tree,) = bough.json("inspect", save(bough, content), **settings)["trees"]
    return tree


def recorded(bough, content, **settings):
    """Every dataset of the one tree, by its path."""
    found = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = item[()]

    with h5py.File(bough.record(save(bough, content), **BRIEF, **settings)) as run:
        run["trees/tree0"].visititems(keep)
    return found


def repairs(tree):
    return {repair["kind"] for repair in tree["repairs"]} - {"weak_wood", "buckling"}


def gltf_of(*parts):
    file = Gltf()
    for part in parts:
        file.node("part", part)
    return file


SPELLINGS = {
    "obj": obj([TRUNK]),
    "obj with z up": obj([TRUNK], turn=np.eye(3)),
    "obj from Maya": "# This file uses centimeters as units for non-parametric coordinates.\n"
    + obj([TRUNK], scale=100),
    "obj from Windows": obj([TRUNK]).replace(".", ",").replace("\n", "\r\n  ").encode("utf-16"),
    "gltf": gltf_of(TRUNK).text(),
    "glb": gltf_of(TRUNK).binary(),
    "fbx": fbx(TRUNK),
    "fbx in inches with z up": fbx(TRUNK, centimetres=2.54, z_up=True),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_pole_is_the_same_in_every_format(bough, spelling):
    tree = inspect(bough, SPELLINGS[spelling])
    assert tree["height"] == pytest.approx(6, rel=1e-4)
    assert tree["wood_volume"] == pytest.approx(np.pi * (POLYGON * 0.2) ** 2 * 6, rel=1e-3)
    assert (tree["mesh"]["vertices"], tree["mesh"]["elements"], tree["repairs"]) == (2 * SIDES, 1, [])


def test_an_unlikely_size_warns_and_the_user_overrides_the_file(bough):
    name = save(bough, obj([TRUNK], turn=np.roll(np.eye(3), 1, axis=1), scale=100))
    assert "tree.units" in bough("inspect", name, tree__up_axis="x").stderr
    result = bough.json("inspect", name, tree__up_axis="x", tree__units="cm")
    assert result["warnings"] == []
    assert result["trees"][0]["height"] == pytest.approx(6)
    assert [result["trees"][0]["mesh"][key] for key in ("unit", "up_axis")] == [0.01, "x"]
    assert "tree.up_axis" in bough("inspect", name, tree__units="cm").stderr


def test_a_tree_on_its_side_draws_a_warning(bough):
    name = save(bough, gltf_of(TRUNK, LIMB, TWIG).binary())
    assert "tree.up_axis" not in bough("inspect", name).stderr
    for wrong in "x", "-x", "z", "-z":
        assert "tree.up_axis" in bough("inspect", name, tree__up_axis=wrong).stderr


@pytest.mark.parametrize("caps", [(True, True), (False, False)])
def test_cylinders_follow_a_bent_and_tapered_stem(bough, caps):
    angle = np.linspace(0, 1.2, 16)
    path = 4 * np.c_[1 - np.cos(angle), 0 * angle, np.sin(angle)]
    tree = recorded(bough, obj([tube(path, np.linspace(0.2, 0.05, 16), caps)]))
    ends, spans = tree["rest/end"], tree["rest/end"] - tree["rest/start"]
    assert np.linalg.norm(ends - [4, 0, 0], axis=1) == pytest.approx(4, abs=0.02)
    assert ends[-1] == pytest.approx(path[-1], abs=0.03)
    volume = np.pi * tree["rest/radius"] ** 2 @ np.linalg.norm(spans, axis=1)
    assert volume == pytest.approx(np.pi * POLYGON**2 * 4.8 * (0.2**2 + 0.2 * 0.05 + 0.05**2) / 3, rel=0.03)


def test_pieces_find_their_parents_and_pivots_by_contact(bough):
    leaf = card([1, 1, 4], [0, 0.4, 0], [0.2, 0, 0])
    tree = recorded(bough, obj([leaf, TWIG, LIMB, TRUNK]))
    assert tree["mesh/elements/parent"].tolist() == [-1, 0, 1, 2]
    assert tree["mesh/elements/kind"].tolist() == [0, 0, 0, 1]
    pivots = np.array([[0, 0, 0], [0, 0, 3], [1, 0, 3.5], [1, 1, 4]])
    spans = np.array([[0, 0, 6], [2, 0, 1], [0, 1, 0.5], [0, 0.4, 0]])
    assert tree["mesh/elements/pivot"] == pytest.approx(pivots, abs=1e-3)
    found = tree["mesh/elements/direction"] * tree["mesh/elements/extent"][:, None]
    assert found == pytest.approx(spans, abs=1e-3)
    (leafy,) = np.nonzero(tree["rest/leaf_area"])[0]
    assert tree["rest/leaf_area"][leafy] == pytest.approx(0.08, rel=1e-4)
    assert tree["rest/end"][leafy] == pytest.approx([1, 1, 4], abs=1e-3)


def test_a_card_with_a_back_counts_once(bough):
    front = card([0.2, 0, 5], [0.5, 0, 0], [0, 0.2, 0])
    same_diagonal = Part(front.points, front.triangles[:, ::-1])
    other_diagonal = Part(front.points, np.array([[1, 0, 3], [1, 3, 2]]))
    for back in same_diagonal, other_diagonal:
        tree = inspect(bough, obj([TRUNK, front, back]))
        assert (tree["mesh"]["leaf_cards"], tree["leaf_area"]) == (1, pytest.approx(0.1, rel=1e-4))


def test_a_weeping_branch_and_a_surface_root_are_not_plants(bough):
    weeping = tube([[1.5, 0, 3.75], [2.5, 0, 0]], [0.04, 0.01])
    root = tube([[0, 0, 0.2], [-1.5, 0, -0.3]], [0.1, 0.02])
    assert inspect(bough, obj([root, weeping, LIMB, TRUNK]))["mesh"]["elements_per_level"] == [1, 2, 1]


def test_a_floating_branch_takes_the_nearest_wood_and_the_ground_is_left_out(bough):
    floating = [part.moved([0.8, 0, 0]) for part in (TWIG, LIMB)]
    tree = inspect(bough, obj([card([-5, 0, 0], [10, 0, 0], [0, 10, 0]), TRUNK, *floating]))
    assert (tree["mesh"]["elements_per_level"], tree["leaf_area"]) == ([1, 1, 1], 0)
    assert repairs(tree) == {"floating_pieces", "ground"}


def test_the_named_hierarchy_wins_through_empty_parents(bough):
    file = Gltf()
    trunk = file.node("Stamm", TRUNK, file.node("group"))
    file.node("limb", LIMB, trunk)
    file.node("twig", TWIG, file.node("locator", parent=trunk))
    file.node("Stamm_LOD1", tube([[0, 0, 0], [0, 0, 6]], 0.21, sides=4))
    tree = inspect(bough, file.binary())
    assert (tree["mesh"]["elements_per_level"], repairs(tree)) == ([1, 2], {"stand_ins"})


@pytest.mark.parametrize("shared", [1, 2])
def test_a_branch_that_shares_a_vertex_or_an_edge_is_parted(bough, shared):
    branch = tube([[0.1, 0, 6], [1, 0, 7]], 0.06)
    for corner in range(shared):
        branch.points[corner] = TRUNK.points[SIDES + corner]
    tree = inspect(bough, obj([TRUNK, branch]))
    assert (tree["mesh"]["elements_per_level"], repairs(tree)) == ([1, 1], {"joined_pieces"})


def test_stacked_lengths_are_one_trunk(bough):
    tree = inspect(bough, obj([TRUNK, TRUNK.moved([0, 0, 6])]))
    assert (tree["mesh"]["elements"], tree["height"]) == (1, pytest.approx(12))


def test_a_welded_tree_gives_its_branches(bough):
    stem = [(x, y, z) for x in (-1, 0, 1) for y in (-1, 0, 1) for z in range(60)]
    arms = [(x, 0, 20) for x in range(2, 20)] + [(0, -y, 35) for y in range(2, 15)]
    twig = [(10, y, 20) for y in range(1, 7)]
    tree = recorded(bough, obj([voxels(stem + arms + twig, 0.1)]))
    assert sorted(tree["mesh/elements/level"]) == [0, 1, 1, 2]
    tips = np.delete(tree["rest/end"], tree["rest/parent"][1:], axis=0)
    expected = [[1.95, 0, 2.05], [1, 0.65, 2.05], [0, -1.45, 3.55], [0, 0, 6]]
    assert np.linalg.norm(tips[:, None] - expected, axis=2).min(axis=0).max() < 0.06
    lengths = np.linalg.norm(tree["rest/end"] - tree["rest/start"], axis=1)
    assert np.pi * tree["rest/radius"] ** 2 @ lengths == pytest.approx(len(stem + arms + twig) / 1e3, rel=0.1)
    assert not tree["rest/leaf_area"].any()


def test_a_solid_crown_is_leaves_whether_welded_or_not(bough):
    heights = [0, 3, 3.01, 6]
    welded = tube(np.outer(heights, [0, 0, 1]), [0.2, 0.2, 1.5, 0.01])
    crown = ball([0, 0, 7], 1.5)
    cone_area = area_of(welded) - area_of(tube([[0, 0, 0], [0, 0, 3]], 0.2))
    for parts, area in ([welded], cone_area), ([crown, TRUNK], area_of(crown)):
        tree = inspect(bough, obj(parts))
        assert tree["leaf_area"] == pytest.approx(area, rel=0.05)
        assert tree["wood_volume"] < np.pi * 0.2**2 * 7
        assert repairs(tree) == {"solid_crown"}


@pytest.mark.parametrize(
    "blade", [tube([[0, 0, 0], [0.05, 0, 0.4]], [0.01, 0.002]), card([0, 0, 0], [0, 0.05, 0.4], [0.02, 0, 0])]
)
def test_blades_that_overlap_are_separate_plants(bough, blade):
    name = save(bough, obj([blade.moved([0.008 * n, 0.001 * n, 0]) for n in range(5)]))
    trees = bough.json("inspect", name)["trees"]
    assert [tree["height"] for tree in trees] == pytest.approx([0.4] * 5, rel=0.02)
    assert [tree["mesh"]["triangles"] for tree in trees] == [len(blade.triangles)] * 5


def rigged_pole():
    heights = np.arange(7)
    bones = [
        ("root", None, [0, 0, 0]),
        ("low", 0, [0, 0, 0]),
        ("middle", 1, [0, 0, 2]),
        ("top", 2, [0, 0, 4]),
        ("Top.Target", 1, [1, 0, 2]),
        ("neutral_bone", None, [0, 0, 0]),
    ]
    bone_of_point = np.repeat([1, 1, 2, 2, 3, 3, 3], SIDES)
    bone_of_point[[0, 2 * SIDES]] = 5, 4
    file = Gltf()
    file.skinned(tube(np.outer(heights, [0, 0, 1]), 0.3 - 0.03 * heights), bones, bone_of_point)
    return file


def test_deforming_bones_are_the_skeleton_with_radii_from_the_skin(bough):
    facts = inspect(bough, rigged_pole().binary())
    assert facts["mesh"]["bones"] == ["low", "middle", "top"]
    assert repairs(facts) == {"helper_bones", "unweighted_vertices"}
    tree = recorded(bough, rigged_pole().binary(), tree__max_segment_length=3)
    assert tree["rest/end"] == pytest.approx(np.outer([2, 4, 6], [0, 0, 1]), abs=1e-5)
    assert tree["rest/radius"] == pytest.approx(POLYGON * np.array([0.27, 0.21, 0.15]), rel=0.03)


def test_an_unweighted_bone_in_the_foot_of_the_trunk_is_kept(bough):
    bones = [
        ("foot", None, [0, 0, 0]),
        ("a", 0, [0, 0, 2]),
        ("b", 1, [0, 0, 4]),
        ("neutral_bone", None, [0] * 3),
    ]
    file = Gltf()
    file.skinned(tube(np.outer([0, 2, 4, 6], [0, 0, 1]), 0.2), bones, np.repeat([3, 1, 2, 2], SIDES))
    tree = inspect(bough, file.binary())
    assert (tree["mesh"]["bones"], tree["height"]) == (["foot", "a", "b"], pytest.approx(6))


def test_a_flat_flared_blade_starts_at_its_foot(bough):
    blade = tube([[0, 0, 0], [0, 0, 0.05], [0, 0, 0.23]], [0.03, 0.015, 0.006], sides=4)
    x, y, z = blade.points.T
    blade.points = np.c_[0.3 * x + 0.6 * z, y, z]
    assert inspect(bough, obj([blade]))["height"] == pytest.approx(0.23, rel=0.03)


def test_speed_tree_gives_its_bones_and_places_its_leaves(bough):
    facts = inspect(bough, speed_tree())
    assert facts["wood_volume"] == pytest.approx(2 * np.pi * (0.1**2 + 0.08**2 + 0.04**2))
    assert (facts["cylinders"], facts["leaf_area"]) == (3, pytest.approx(0.25))
    tree = recorded(bough, speed_tree())
    assert tree["mesh/elements/parent"].tolist() == [-1, 0, 1]
    leaf = tree["mesh/position"][tree["mesh/element"] == 2]
    assert leaf.mean(axis=0) == pytest.approx([2.25, 0, 3])


def test_speed_tree_with_bones_alone_has_no_mesh(bough):
    whole = speed_tree()
    tree = inspect(bough, whole[: whole.index("<Objects")] + whole[whole.index("<Bones") :])
    assert (tree["cylinders"], tree["repairs"], "mesh" in tree) == (3, [], False)


def test_speed_tree_without_bones_goes_by_its_shapes(bough):
    tree = inspect(bough, speed_tree(with_bones=False))
    assert tree["mesh"]["elements_per_level"] == [1, 1, 1]
    assert tree["wood_volume"] == pytest.approx(np.pi * POLYGON**2 * (4 * 0.1**2 + 2 * 0.04**2), rel=0.01)


def test_the_recording_keeps_what_the_artist_made_where_the_tree_stands(bough):
    random = np.random.default_rng(1)
    given = {"TEXCOORD_0": 2, "TEXCOORD_1": 2, "TEXCOORD_2": 2, "COLOR_0": 4}
    given = {name: random.random((2 * SIDES, width)) for name, width in given.items()}
    given["NORMAL"] = np.tile([1, 0, 0], (2 * SIDES, 1))
    file = Gltf()
    attributes = {name: file.accessor(rows) for name, rows in given.items()}
    file.node("trunk", TRUNK, attributes=attributes, translation=[5, 1, 2])
    image = b"\x89PNG" + random.bytes(33)
    source = file.add("images", {"bufferView": file.view(image), "mimeType": "image/png"})
    texture = {"index": file.add("textures", {"source": source}), "texCoord": 1}
    surface = {"baseColorFactor": [0.5, 0.25, 0, 1], "baseColorTexture": texture}
    file.json["materials"][0]["pbrMetallicRoughness"] = surface
    place = {"tree__position": [10, 20, 0], "tree__yaw_deg": 90, "tree__height": 12}
    tree = recorded(bough, file.binary(), **place)

    x, y, z = 2 * TRUNK.points.T
    expected = np.c_[10 - y, 20 + x, z]
    original = np.linalg.norm(tree["mesh/position"][:, None] - expected, axis=2).argmin(axis=1)
    assert tree["mesh/position"] == pytest.approx(expected[original], abs=1e-4)
    assert original[tree["mesh/triangles"]].tolist() == TRUNK.triangles.tolist()
    assert tree["mesh/normal"] == pytest.approx(np.tile([0, 1, 0], (2 * SIDES, 1)), abs=1e-6)
    for ours, theirs in zip(["uv0", "uv1", "uv2", "colour0"], given.values(), strict=False):
        assert tree[f"mesh/{ours}"] == pytest.approx(theirs[original], abs=1e-6)
    assert tree["mesh/material0/colour"].tolist() == [0.5, 0.25, 0, 1]
    assert tree["mesh/material0/texture0"].tobytes() == image
    top = tree["mesh/position"][:, 2] > 6
    assert (tree["mesh/segments"][:, 0] == np.where(top, len(tree["rest/parent"]) - 1, 0)).all()


def test_a_chain_of_twenty_thousand_pieces_needs_no_recursion(bough):
    link = tube([[0, 0, 0], [0, 0, 0.0052]], [0.0007, 0.0006], sides=4)
    name = save(bough, obj([link.moved([0, 0, 0.005 * n]) for n in range(20_000)], scale=100))
    (tree,) = bough.json("inspect", name, tree__repair="minimal", run__gravity=0)["trees"]
    assert tree["mesh"]["elements_per_level"] == [1] * 20_000


def test_half_a_million_triangles_load_in_seconds(bough):
    random = np.random.default_rng(2)
    parts = [tube(np.outer(np.linspace(0, 20, 200), [0, 0, 1]), np.linspace(0.6, 0.2, 200), sides=64)]
    for n in range(200):
        base, reach = np.array([0, 0, 4 + 0.075 * n]), np.array([5 * np.cos(2.4 * n), 5 * np.sin(2.4 * n), 1])
        parts.append(tube(base + np.outer(np.linspace(0, 1, 90), reach), np.linspace(0.08, 0.03, 90)))
        stalks = base + np.outer(random.uniform(0.3, 1, 150), reach)
        parts += [card(stalk, *random.normal(0, 0.05, (2, 3))) for stalk in stalks]
    name = save(bough, obj(parts))
    start = os.times().children_user
    (tree,) = bough.json("inspect", name, tree__repair="minimal", run__gravity=0)["trees"]
    assert os.times().children_user - start < 20
    assert tree["mesh"]["triangles"] > 500_000
    assert tree["mesh"]["elements_per_level"] == [1, 200, 30_000]
