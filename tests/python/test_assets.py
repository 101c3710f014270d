"""What goes into a bake comes out of it, or the bake stops and says what it cannot keep."""

import io
import json

import numpy as np
import pytest
from baked import UNREAL, Glb, unit
from conftest import ROOT
from mesh_files import TO_Y_UP, Gltf, card, joined, obj, tube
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
