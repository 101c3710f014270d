"""Lower levels of detail, billboards, collision shapes and ground: set aside, and carried through a bake."""

import shutil

import numpy as np
import pytest
from baked import UNREAL, purpose_of
from mesh_files import TO_Y_UP, Gltf, Part, card, fbx, joined, obj, tube
from scipy.spatial import KDTree
from test_assets import baked_from, crossed, leaves, nodes_of, primitive_of, repairs_of, stalks, tree, wood
from test_bake import bake, write


def offsets_in(baked):
    """cm, at some moment."""
    mesh, kind = baked.mesh, baked.facts["kind"]
    if kind == "morph":
        return (mesh["COLOR_0"][:, [0, 2, 1]] - 0.5) * 2 * baked.facts["maxDistance"]
    if kind == "pivot-painter":
        return baked.painter_offsets(mesh.places, baked.elements()[0], 3.0)
    return baked.vat_offsets(mesh.places, baked.numbers(), 7) if kind == "vat" else baked.skinned_offsets(7)


GROUND = card([-3, 0, 0], [6, 0, 0], [0, 6, 0], "earth")
HULL = tube([[0, 0, 0], [0, 0, 4]], 0.1, sides=4, material="bark")
STILL = [("UCX_Wood_00", HULL, "collision"), ("Soil", GROUND, "ground"), ("Soil_LOD1", GROUND, "ground")]
STAND_INS = [("Wood_LOD1", wood(5, 4)), ("Leaves_LOD1", leaves(2, 1.3)), ("Far", crossed("impostor"))]


def assert_levels_move_alike(baked):
    mesh, offsets = baked.mesh, offsets_in(baked)
    largest = np.linalg.norm(offsets, axis=1).max()
    assert largest > 0.5
    # Ring for ring, since where limbs cross the nearest vertex may be another's.
    fine, coarse = wood(), wood(5, 4)
    moved = {}
    for name, part, sides in ("Wood", fine, 12), ("Wood_LOD1", coarse, 5):
        own = mesh.objects == name
        gaps, nearest = KDTree(mesh.places[own]).query(part.points * UNREAL)
        assert gaps.max() < 1e-3
        moved[name] = offsets[own][nearest].reshape(4, -1, sides, 3)
    misses = moved["Wood_LOD1"] - moved["Wood"][:, ::2].mean(axis=2, keepdims=True)
    assert np.linalg.norm(misses, axis=-1).max() < 0.06 * largest

    far = mesh.objects == "Far"
    top, foot = (
        offsets[far & test].mean(axis=0) for test in (mesh.places[:, 2] > 400, mesh.places[:, 2] < 1)
    )
    tip = moved["Wood"][0, -1].mean(axis=0)
    assert np.linalg.norm(top - tip) < 0.5 * np.linalg.norm(tip)
    assert np.linalg.norm(foot) < 0.05 * np.linalg.norm(tip)


@pytest.mark.parametrize("kind", ["pivot-painter", "morph", "vat", "skeleton"])
def test_levels_move_alike_and_the_rest_stays_still(bough, kind):
    baked = baked_from(bough, tree(*STAND_INS, *[(name, part) for name, part, _ in STILL]), kind)
    assert_levels_move_alike(baked)
    mesh = baked.mesh
    assert (mesh.objects == "Leaves_LOD1").sum() == len(leaves(2).points)
    moving = {one["material"] for one in mesh.primitives}
    for name, part, purpose in STILL:
        node, primitive = nodes_of(mesh)[name], primitive_of(mesh, name)
        assert (purpose_of(node), "skin" in node, primitive["material"] in moving) == (purpose, False, False)
        places = mesh.accessor(primitive["attributes"]["POSITION"])[
            mesh.accessor(primitive["indices"]).ravel()
        ]
        np.testing.assert_allclose(places, part.points[part.triangles.ravel()] @ TO_Y_UP, atol=1e-6)


def test_a_lower_leaf_is_the_leaf_that_it_stands_for(bough):
    baked = baked_from(bough, tree(*STAND_INS), tree__height=6)
    mesh, (elements, _, _) = baked.mesh, baked.elements()
    found = []
    for name, part in ("Leaves", leaves(2)), ("Leaves_LOD1", leaves(2, 1.3)):
        own = mesh.objects == name
        found.append(elements[own][KDTree(mesh.places[own]).query(1.5 * part.points * UNREAL)[1]])
    np.testing.assert_array_equal(*found)
    assert len(set(found[0])) == 6


def test_a_morph_of_two_meshes_keeps_the_levels_of_the_first(bough):
    def bend(points):
        return points[:, [2]] ** 2 * [0.02, 0, 0]

    bent = Gltf()
    for part in wood(), leaves():
        bent.node("", Part(part.points + bend(part.points), part.triangles))
    files = {"elm.glb": tree(*STAND_INS, ("UCX_Wood", HULL)), "bent.glb": bent}
    baked = bake(bough, "morph", *(write(bough, name, file.binary()) for name, file in files.items()))
    np.testing.assert_allclose(offsets_in(baked), 100 * bend(baked.mesh.places / 100), atol=3.5)
    assert set(nodes_of(baked.mesh)) == {"Wood", "Leaves", "Wood_LOD1", "Leaves_LOD1", "Far", "UCX_Wood"}


def test_each_blade_of_a_lower_level_has_its_own_pivot(bough):
    file, feet = Gltf(), np.array([[0, 0, 0], [0.05, 0.1, 0], [-0.1, 0.03, 0], [0.08, -0.07, 0]])
    for level, chosen in enumerate([feet, feet[1::2]]):
        file.node(
            f"Tuft_LOD{level}", joined([card(at, [0, 0, 0.4], [0.02 + 0.01 * level, 0, 0]) for at in chosen])
        )
    mesh = baked_from(bough, file, "grass").mesh
    pivots = mesh["TEXCOORD_2"][mesh.objects == "Tuft_LOD1"]
    np.testing.assert_allclose(pivots, np.repeat(feet[1::2] * UNREAL, 4, axis=0)[:, :2], atol=1e-3)


def test_a_group_named_for_its_collision_is_still_the_plant(bough):
    file = tree(("UCX_Wood", HULL))
    file.json["scenes"][0]["nodes"] = [
        file.add("nodes", {"name": "Elm with collision", "children": [0, 1, 2]})
    ]
    assert repairs_of(bough, write(bough, "elm.glb", file.binary()))[1]["stand_ins"]["count"] == 1


def test_stand_ins_leave_the_physics_as_it_was(bough):
    alone, _ = repairs_of(bough, write(bough, "alone.glb", tree().binary()))
    shapes = [(name, HULL) for name in ("UBX_Wood", "Hull-colonly", "Hull-convcol.001", "Hull-col")]
    whole, repairs = repairs_of(bough, write(bough, "whole.glb", tree(*STAND_INS, *shapes).binary()))
    assert (repairs["stand_ins"]["count"], repairs["billboards"]["count"]) == (6, 1)
    for fact in "height", "wood_volume", "leaf_area", "first_frequency":
        assert whole[fact] == pytest.approx(alone[fact], rel=1e-9)
    # Godot draws this one too.
    drawn = tree()
    drawn.json["nodes"][0]["name"] = "Wood-col"
    assert (
        repairs_of(bough, write(bough, "drawn.glb", drawn.binary()))[0]["wood_volume"] == alone["wood_volume"]
    )


def test_levels_that_stand_in_a_row_are_stacked(bough):
    beside = [(name, part.moved([5 if "LOD" in name else 10, 0, 0])) for name, part in STAND_INS]
    baked = baked_from(bough, tree(*beside), "morph")
    assert "beside the plant" in baked.warnings
    own = baked.mesh.places[baked.mesh.objects == "Wood_LOD1"]
    assert KDTree(wood(5, 4).points * UNREAL).query(own)[0].max() < 1


def test_msft_lod_is_read_and_written(bough):
    file = tree(("Coarse", wood(5, 4)), ("Coarsest", wood(3, 2)))
    file.json["scenes"][0]["nodes"] = [0, 1]
    file.json["nodes"][0] |= {
        "extensions": {"MSFT_lod": {"ids": [2, 3]}},
        "extras": {"MSFT_screencoverage": [1, 0.5, 0]},
    }
    mesh = baked_from(bough, file).mesh
    nodes, finest = mesh.json["nodes"], nodes_of(mesh)["Wood"]
    assert [nodes[n]["name"] for n in finest["extensions"]["MSFT_lod"]["ids"]] == ["Coarse", "Coarsest"]
    assert [nodes[n]["name"] for n in mesh.json["scenes"][0]["nodes"]] == ["Wood", "Leaves"]
    assert (finest["extras"], mesh.json["extensionsUsed"]) == (file.json["nodes"][0]["extras"], ["MSFT_lod"])


def test_the_children_of_an_fbx_lod_group_are_its_levels(bough):
    fine, coarse = fbx(wood()), fbx(wood(5, 4))
    more = coarse[coarse.index(" Geometry: 1") : coarse.index("}\nConnections")]
    more = more.replace(": 1,", ": 3,").replace(": 2,", ": 4,").replace("::plant", "::rough")
    more += ' Model: 5, "Model::Elm", "LodGroup" {\n  Version: 232\n }\n'
    more += ' NodeAttribute: 6, "NodeAttribute::", "LodGroup" {\n  Properties70: {\n'
    more += '   P: "Thresholds|Level0", "Distance", "", "",1500, "cm"\n  }\n }\n'
    links = "".join(
        f' C: "OO",{child},{parent}\n' for child, parent in [(5, 0), (2, 5), (4, 5), (1, 2), (3, 4), (6, 5)]
    )
    text = fine[: fine.index("}\nConnections")] + more + "}\nConnections: {\n" + links + "}\n"
    nodes = nodes_of(bake(bough, "morph", write(bough, "elm.fbx", text), bake__leaves=0).mesh)
    assert (list(nodes), nodes["Elm"]["children"]) == (["Elm", "plant", "rough"], [1, 2])
    assert nodes["Elm"]["extras"] == {"Thresholds|Level0": 1500}
    assert nodes["rough"]["extras"] == {"bough": {"purpose": "lower_level", "level": 1}}


def test_each_plant_of_a_file_takes_its_own_levels(bough):
    parts = [(f"Ash_LOD{n}", part.moved([8, 0, 0])) for n, part in enumerate([wood(), wood(5, 4)])]
    file = tree(("Wood_LOD1", wood(5, 4)), *parts)
    assert set(baked_from(bough, file, bake__leaves=0).mesh.objects) == {
        "Wood",
        "Leaves",
        "Wood_LOD1",
        "Ash_LOD0",
        "Ash_LOD1",
    }
    shutil.rmtree(bough.folder / "out")
    assert set(baked_from(bough, file, bake__leaves=0, tree__index=1).mesh.objects) == {
        "Ash_LOD0",
        "Ash_LOD1",
    }


BILLBOARDS = {
    "by its object": ([("Elm_Billboard", crossed(size=1))], {}),
    "by its material": ([("Far", crossed("Imposter", 2))], {}),
    "by its shape": ([("Far", crossed())], {}),
    "by a rule": ([("Far", crossed(size=1))], {"tree__billboard": '["material:pic*"]'}),
    "by its place": ([("Far", card([0, 1, 0], [0, 0, 1], [1, 0, 0]))], {"tree__billboard": '["at:0 1 0.5"]'}),
}


@pytest.mark.parametrize("case", BILLBOARDS)
def test_a_billboard_is_found(bough, case):
    more, settings = BILLBOARDS[case]
    plant, repairs = repairs_of(bough, write(bough, "elm.glb", tree(*more).binary()), **settings)
    assert more[0][0] in repairs["billboards"]["description"]
    assert plant["mesh"]["triangles"] == len(wood().triangles) + len(leaves().triangles)


def test_a_billboard_within_the_leaves_object_gets_its_own(bough):
    text = obj([wood(), joined([leaves(), crossed()])], turn=np.eye(3))
    mesh = bake(bough, "morph", write(bough, "elm.obj", text)).mesh
    assert (mesh.objects == "Billboard").sum() == 8


def test_cards_that_are_the_plant_are_no_billboard(bough):
    hedge = [card([x, y, 0], [0, 0, 4], [2 * y, 2 * x, 0]) for x, y in [(2, 0), (-2, 0), (0, 2), (0, -2)]]
    small = [card(at, [0, 0.1, 0], [0.1, 0, 0], "billboard") for at in stalks()]
    pole = tube([[0, 0, 0], [0, 0, 4]], 0.05)
    for parts in [crossed("billboard")], [pole, crossed()], [wood(), *hedge], [wood(), *small]:
        trees = bough.json("inspect", write(bough, "plant.obj", obj(parts)), tree__up_axis="y")["trees"]
        assert sum(plant["mesh"]["triangles"] for plant in trees) == sum(
            len(part.triangles) for part in parts
        )
    message = bough("inspect", "plant.obj", tree__billboard='["Far"]', status=2).stderr
    assert 'plant.obj: tree.billboard: "Far" matches no' in message
