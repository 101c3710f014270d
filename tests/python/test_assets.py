"""What goes into a bake comes out of it, or the bake stops and says what it cannot keep."""

import io
import json
import shutil

import numpy as np
import pytest
from baked import UNREAL, Glb, purpose_of, unit
from conftest import ROOT
from mesh_files import TO_Y_UP, Gltf, Part, card, fbx, joined, obj, tube
from PIL import Image
from scipy.spatial import KDTree
from test_bake import UNFITTED, bake, write

CASES = ROOT / "tests/cases/meshes"
QUICK = UNFITTED | {"bake__duration": 0.5, "wind__speed": 12}
# The second and third pass within a centimetre of each other.
LIMBS = np.array(
    [[[0, 0, 2], [-1.5, 0, 3]], [[0, 0, 2.5], [1.6, 0.06, 3.5]], [[0, 0, 3.2], [1.6, -0.06, 3.1]]]
)


def wood(sides=12, rings=7):
    along = np.linspace(0, 1, rings)
    trunk = tube(np.outer(4 * along, [0, 0, 1]), 0.06 - 0.04 * along, material="bark", sides=sides)
    limbs = [
        tube(start + np.outer(along, end - start), 0.02 - 0.01 * along, (False, True), "bark", sides)
        for start, end in LIMBS
    ]
    return joined([trunk, *limbs])


def stalks(every=1):
    return np.vstack([start + np.outer(np.linspace(0.4, 1, 4), end - start) for start, end in LIMBS])[::every]


def leaves(every=1, size=1):
    return joined(
        [card(at, [0, 0.25 * size, 0.05 * size], [0.15 * size, 0, 0], "leaves") for at in stalks(every)]
    )


def crossed(material="picture", size=4.2):
    return joined(
        [card([0, 0, 0], [0, 0, size], across, material) for across in ([size, 0, 0], [0, size, 0])]
    )


def tree(*more):
    """Each of the others is a name and a part. Parts with one material's name share it."""
    file = Gltf()
    for name, part in [("Wood", wood()), ("Leaves", leaves()), *more]:
        file.node(name, part)
    names = [material["name"] for material in file.json["materials"]]
    for mesh in file.json["meshes"]:
        mesh["primitives"][0]["material"] = names.index(names[mesh["primitives"][0]["material"]])
    return file


def baked_from(bough, file, kind="pivot-painter", **settings):
    return bake(bough, kind, write(bough, "elm.glb", file.binary()), **QUICK | settings)


def image(kind, colour="red"):
    data = io.BytesIO()
    Image.new("RGBA", (4, 4), colour).save(data, kind, lossless=True)
    return data.getvalue()


def nodes_of(mesh):
    return {node.get("name"): node for node in mesh.json["nodes"]}


def primitive_of(mesh, name):
    (primitive,) = mesh.json["meshes"][nodes_of(mesh)[name]["mesh"]]["primitives"]
    return primitive


def repairs_of(bough, name, **settings):
    (plant,) = bough.json("inspect", name, **settings)["trees"]
    return plant, {repair["kind"]: repair for repair in plant["repairs"]}


def uvs_of(points):
    return points[:, [0, 2]] * [0.7, 0.9] + [0, -1]


def colours_of(points):
    return np.c_[(points + np.array([2, 1, 0])) / [4, 2, 4], np.ones(len(points))].clip(0, 1)


def unpacked():
    """What tests/cases/meshes/README.md says was packed: a tree whose leaves are copies of one."""
    file, stem, leaf = Gltf(), wood(rings=24), card(np.zeros(3), [0, 0.25, 0.05], [0.15, 0, 0], "leaves")
    attributes = {"TEXCOORD_0": uvs_of(stem.points), "COLOR_0": colours_of(stem.points)}
    file.node("Wood", stem, attributes={name: file.accessor(rows) for name, rows in attributes.items()})
    source = file.add("images", {"bufferView": file.view(image("PNG")), "mimeType": "image/png"})
    texture = {"index": file.add("textures", {"source": source})}
    file.json["materials"][0]["pbrMetallicRoughness"] = {"baseColorTexture": texture}
    points = [stem.points]
    for n, stalk in enumerate(stalks()):
        cos, sin, size = np.cos(n), np.sin(n), 1 + n / 20
        place = {"translation": (stalk @ TO_Y_UP).tolist(), "scale": [size] * 3}
        place["rotation"] = [0, np.sin(n / 2), 0, np.cos(n / 2)]
        file.node("leaf", leaf if n == 0 else None, **place, **({"mesh": 1} if n else {}))
        points.append(stalk + size * leaf.points @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return file, np.vstack(points), len(stem.triangles) + 2 * len(stalks())


@pytest.mark.parametrize("packing", ["gltfpack", "gltfpack_instanced", "khr_meshopt", "draco"])
def test_a_packed_file_holds_what_was_packed(bough, packing):
    _, points, triangles = unpacked()
    mesh = bake(bough, "pivot-painter", CASES / f"{packing}.glb", **QUICK).mesh
    places = mesh.places / UNREAL
    assert len(mesh.triangles) == triangles
    assert max(KDTree(a).query(b)[0].max() for a, b in [(points, places), (places, points)]) < 3e-3
    textured = [n for n, one in enumerate(mesh.json["materials"]) if one["name"] == "bark"]
    (bark,) = [one["attributes"] for one in mesh.primitives if one["material"] in textured]
    own = mesh.accessor(bark["POSITION"]) @ TO_Y_UP.T
    np.testing.assert_allclose(mesh.accessor(bark["TEXCOORD_0"]), uvs_of(own), atol=8e-3)
    np.testing.assert_allclose(mesh.accessor(bark["COLOR_0"]), colours_of(own), atol=0.015)
    assert "extensionsRequired" not in mesh.json


def test_a_quantised_tree_is_the_tree(bough):
    quantised, plain = (repairs_of(bough, CASES / name)[0] for name in ("quantised.glb", "webp.glb"))
    for fact in "height", "wood_volume", "leaf_area":
        assert quantised[fact] == pytest.approx(plain[fact], rel=0.01)


def test_strips_fans_and_sparse_values_are_read(bough):
    file = tree()
    corners = np.array([[0, 0, 3], [0.2, 0, 3], [0, 0.2, 3], [0.2, 0.2, 3]])
    for name, mode, order, height in [("strip", 5, [0, 1, 2, 3], 0), ("fan", 6, [0, 1, 3, 2], 0.5)]:
        points = (corners[order] + [0, 0, height]) @ TO_Y_UP
        sparse = {"count": 4, "values": {"bufferView": file.view(points[::-1].astype("f4").tobytes())}}
        sparse["indices"] = {"bufferView": file.view(bytes([3, 2, 1, 0])), "componentType": 5121}
        places = file.add("accessors", {"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse})
        primitive = {"attributes": {"POSITION": places}, "mode": mode}
        file.node(name, mesh=file.add("meshes", {"primitives": [primitive]}))
    mesh = baked_from(bough, file).mesh
    for name in "strip", "fan":
        primitive = primitive_of(mesh, name)
        a, b, c = mesh.accessor(primitive["attributes"]["POSITION"])[
            mesh.accessor(primitive["indices"]).reshape(2, 3).T
        ]
        np.testing.assert_allclose(np.cross(b - a, c - a), [[0, 0.04, 0]] * 2, atol=1e-6)


def test_a_material_comes_out_whole(bough):
    file, pictures = tree(), [image("PNG"), image("WEBP"), b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(68)]
    for picture, kind in zip(pictures, ["png", "webp", "ktx2"], strict=True):
        file.add("images", {"bufferView": file.view(picture), "mimeType": f"image/{kind}", "name": kind})
    file.json["samplers"] = [{"wrapS": 33071, "magFilter": 9728}, {"wrapT": 33648}]
    file.json["textures"] = [
        {"source": 0, "sampler": 1, "extensions": {"EXT_texture_webp": {"source": 1}}},
        {"sampler": 0, "name": "packed", "extensions": {"KHR_texture_basisu": {"source": 2}}},
    ]
    transform = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 0.3}}
    file.json["materials"][1] |= {
        "pbrMetallicRoughness": {
            "baseColorTexture": {"index": 0, "extensions": transform},
            "metallicFactor": 0.1,
        },
        "normalTexture": {"index": 1, "scale": 0.7},
        "emissiveFactor": [0.1, 0.2, 0.3],
        "alphaMode": "BLEND",
        "doubleSided": True,
        "extras": {"shader": "leaf", "maskTexture": {"index": 9}},
        "extensions": {
            "KHR_materials_diffuse_transmission": {"diffuseTransmissionTexture": {"index": 1}},
            "STUDIO_subsurface": {"depth": 2, "scatterTexture": {"index": 0}},
        },
    }
    source = Glb(bough.folder / write(bough, "elm.glb", file.binary()))

    def spelt_out(glb, value, key=None):
        """With each number of a texture, a sampler, an image or a view replaced by what it names."""
        lists = {"index": "textures", "sampler": "samplers", "source": "images"}
        if key == "bufferView":
            return glb.view(value)
        if key in lists:
            return spelt_out(glb, glb.json[lists[key]][value])
        if isinstance(value, dict) and key != "extras":
            return {name: spelt_out(glb, own, name) for name, own in value.items()}
        return value

    mesh = baked_from(bough, file).mesh
    assert spelt_out(mesh, mesh.json["materials"][1]) == spelt_out(source, source.json["materials"][1])
    assert (len(mesh.json["images"]), mesh.json["extensionsRequired"]) == (3, ["KHR_texture_basisu"])
    assert set(mesh.json["extensionsUsed"]) == {
        *("EXT_texture_webp", "KHR_texture_basisu", "KHR_texture_transform"),
        *file.json["materials"][1]["extensions"],
    }


def test_an_objs_webp_is_declared_and_decoded(bough):
    write(
        bough,
        "elm.mtl",
        "newmtl bark\nmap_Kd -clamp on bark.webp\nnewmtl leaves\nmap_Kd bark.webp\nmap_d a.png\n",
    )
    write(bough, "bark.webp", image("WEBP", (10, 200, 30)))
    write(bough, "a.png", image("PNG", (90, 90, 90)))
    mesh = bake(bough, "morph", write(bough, "elm.obj", "mtllib elm.mtl\n" + obj([wood(), leaves()]))).mesh
    (bark, merged), images = mesh.json["textures"], mesh.json["images"]
    kept = images[bark["extensions"]["EXT_texture_webp"]["source"]]
    assert mesh.view(kept["bufferView"]) == image("WEBP", (10, 200, 30))
    assert mesh.json["samplers"][bark["sampler"]]["wrapS"] == 33071
    decoded = Image.open(io.BytesIO(mesh.view(images[merged["source"]]["bufferView"])))
    assert decoded.getpixel((1, 1)) == (10, 200, 30, 90)


def test_the_artists_sets_tangents_names_and_sockets_are_kept(bough):
    file, part = Gltf(), wood()
    rows = np.random.default_rng(2).random((len(part.points), 4))
    given = {"TEXCOORD_0": rows[:, :2], "TEXCOORD_1": rows[:, 2:], "COLOR_0": rows, "_WIND": rows[:, :3]}
    given["TANGENT"] = np.tile([1, 0, 0, -1], (len(rows), 1))
    group = file.node("Elm", extras={"biome": "marsh"}, translation=[0, 0, 1])
    attributes = {name: file.accessor(values) for name, values in given.items()}
    trunk = file.node("Trunk", part, group, attributes)
    file.node("SOCKET_nest", parent=trunk, translation=[1, 3, 0])
    file.json["asset"]["copyright"] = "Ours"

    mesh = baked_from(bough, file, "morph", tree__yaw_deg=90, bake__leaves=0).mesh
    nearest = KDTree((part.points - [0, 1, 0]) @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]] * UNREAL).query(
        mesh.places
    )[1]
    for name, now in {"TEXCOORD_1": "TEXCOORD_2", "COLOR_0": "COLOR_1", "_WIND": "_WIND"}.items():
        np.testing.assert_allclose(mesh[now], given[name][nearest], atol=1e-6)
    np.testing.assert_allclose(mesh["TANGENT"] - [0, 0, -1, -1], 0, atol=1e-6)
    elm, trunk, socket = mesh.json["nodes"]
    assert (elm, mesh.json["asset"]["copyright"]) == (
        {"name": "Elm", "extras": {"biome": "marsh"}, "children": [1]},
        "Ours",
    )
    assert (trunk["name"], trunk["children"], socket["name"]) == ("Trunk", [2], "SOCKET_nest")
    np.testing.assert_allclose(socket["translation"], [1, 3, -1], atol=1e-6)
    np.testing.assert_allclose(socket["rotation"], [0, 0.5**0.5, 0, 0.5**0.5], atol=1e-6)


def test_objects_with_no_material_get_one_each(bough):
    file = tree()
    for mesh in file.json["meshes"]:
        del mesh["primitives"][0]["material"]
    mesh = baked_from(bough, file).mesh
    assert [mesh.json["materials"][one["material"]]["name"] for one in mesh.primitives] == ["Wood", "Leaves"]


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
    links = "".join(
        f' C: "OO",{child},{parent}\n' for child, parent in [(5, 0), (2, 5), (4, 5), (1, 2), (3, 4)]
    )
    text = fine[: fine.index("}\nConnections")] + more + "}\nConnections: {\n" + links + "}\n"
    nodes = nodes_of(bake(bough, "morph", write(bough, "elm.fbx", text), bake__leaves=0).mesh)
    assert (list(nodes), nodes["Elm"]["children"]) == (["Elm", "plant", "rough"], [1, 2])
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


def test_bones_lie_along_their_wood_and_the_rest_pose_is_the_mesh(bough):
    baked = baked_from(bough, tree(), "skeleton", bake__bones=12)
    np.testing.assert_allclose(baked.skinned_offsets(None), 0, atol=1e-3)
    # Unreal's importer swaps y and z on both sides of each matrix.
    swap = np.eye(4)[[0, 2, 1, 3]]
    bones = swap @ baked.bones() @ swap
    axes = np.array([[[0, 0, 0], [0, 0, 4]], *LIMBS]) * [1, -1, 1]
    starts, directions = axes[:, 0], unit(axes[:, 1] - axes[:, 0])
    followed = set()
    for bone in bones:
        axis = np.argmax(directions @ bone[:3, 0])
        assert directions[axis] @ bone[:3, 0] > 0.99
        assert np.linalg.norm(np.cross(bone[:3, 3] - starts[axis], directions[axis])) < 0.05
        followed.add(axis)
    assert len(followed) > 2
    keys = [baked.mesh.accessor(one["output"]) for one in baked.mesh.json["animations"][0]["samplers"]]
    assert np.abs(np.diff(keys, axis=1)).max() < 0.1


def with_morph_targets(file):
    primitive = file.json["meshes"][1]["primitives"][0]
    primitive["targets"] = [{"POSITION": primitive["attributes"]["POSITION"]}]


UNKEPT = {
    "morph targets": with_morph_targets,
    "KHR_materials_variants": lambda file: file.json.update(extensions={"KHR_materials_variants": {}}),
    "an object outside its main scene": lambda file: file.add("nodes", {"mesh": 1}),
}


@pytest.mark.parametrize("what", UNKEPT)
def test_a_bake_stops_at_what_it_cannot_keep(bough, what):
    file = tree()
    UNKEPT[what](file)
    bough("inspect", write(bough, "elm.glb", file.binary()))
    message = bough("bake", "morph", "elm.glb", "-o", "out", status=2).stderr
    assert "elm.glb: a bake cannot keep" in message
    assert what in message
    assert not (bough.folder / "out").exists()


def test_what_is_not_drawn_is_named(bough):
    file = tree()
    file.node("Camera", camera=file.add("cameras", {"type": "perspective"}))
    assert "a camera" in baked_from(bough, file, "morph").warnings


def test_a_damaged_packing_is_refused(bough):
    source = Glb(CASES / "khr_meshopt.glb")
    for key, value in [
        ("count", 2**31),
        ("count", 5),
        ("byteStride", 6),
        ("byteLength", 40),
        ("byteOffset", 2**32 - 8),
    ]:
        changed = json.loads(json.dumps(source.json))
        changed["bufferViews"][0]["extensions"]["KHR_meshopt_compression"][key] = value
        file = Gltf()
        file.json, file.data = changed, source.data
        assert "cannot be read" in bough("inspect", write(bough, "bad.glb", file.binary()), status=2).stderr
