"""What a file holds besides its plant comes out of a bake, or stops it."""

import shutil
import subprocess

import numpy as np
import pytest
from baked import Glb
from mesh_files import TO_Y_UP, Gltf, card, fbx, obj, speed_tree, tube
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from test_assets import baked_from, nodes_of, tree, wood
from test_bake import bake, write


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


def test_cameras_lights_and_the_extras_of_primitives_are_kept(bough):
    file = tree()
    lens = {"type": "perspective", "perspective": {"yfov": 0.6, "znear": 0.1}}
    lamp = {"type": "point", "intensity": 30.0}
    turn = [0.0, 0.6, 0.0, 0.8]
    file.node("Camera", camera=file.add("cameras", lens), translation=[1.0, 2.0, 3.0], rotation=turn)
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot"}, lamp]}}
    file.json["nodes"][1] |= {
        "extensions": {"KHR_lights_punctual": {"light": 1}},
        "translation": [0, 0.01, 0],
    }
    file.json["meshes"][1]["primitives"][0]["extras"] = {"season": "fall"}
    baked = baked_from(bough, file, "morph")
    out = baked.mesh.json
    nodes = {node.get("name"): node for node in out["nodes"]}
    assert out["cameras"][nodes["Camera"]["camera"]] == lens
    np.testing.assert_allclose(
        nodes["Camera"]["translation"] + nodes["Camera"]["rotation"], [1, 2, 3, *turn], atol=1e-6
    )
    (holder,) = (out["nodes"][child] for child in nodes["Leaves"]["children"])
    np.testing.assert_allclose(holder["translation"], [0, 0.01, 0], atol=1e-6)
    assert (
        out["extensions"]["KHR_lights_punctual"]["lights"][
            holder["extensions"]["KHR_lights_punctual"]["light"]
        ]
        == lamp
    )
    assert "KHR_lights_punctual" in out["extensionsUsed"]
    extras = [
        out["meshes"][nodes[name]["mesh"]]["primitives"][0].get("extras") for name in ("Wood", "Leaves")
    ]
    assert extras == [None, {"season": "fall"}]


def test_an_fbx_object_keeps_its_custom_properties(bough):
    properties = """Properties70: {
      P: "InheritType", "enum", "", "",1
      P: "ScalingMax", "Vector3D", "Vector", "",0,0,0
      P: "species", "KString", "", "U", "Ulmus glabra"
      P: "currentUVSet", "KString", "", "U", "map1"
      P: "Visibility", "Visibility", "", "A",0
      P: "ScalingRange", "double", "Number", "A+U",0.35
      P: "age", "int", "Integer", "U",40
      P: "health", "Number", "", "A+U",0.75,0,1
      P: "evergreen", "Bool", "", "A+U",0
    }
    Version: 232"""
    baked = bake(bough, "morph", write(bough, "elm.fbx", fbx(wood()).replace("Version: 232", properties)))
    node = nodes_of(baked.mesh)["plant"]
    assert node["extras"].pop("evergreen") is False
    assert node["extras"] == {"species": "Ulmus glabra", "ScalingRange": 0.35, "age": 40, "health": 0.75}
    assert node["extensions"] == {"KHR_node_visibility": {"visible": False}}
    of_mesh = 'Properties70: {\n P: "season", "KString", "", "U", "fall"\n}\nVertices:'
    file = write(bough, "ash.fbx", fbx(wood()).replace("Vertices:", of_mesh))
    kept = bake(bough, "morph", file, output="ash").mesh.json["extras"]["fbx"]
    assert list(kept.values()) == [{"season": "fall"}]


def test_primitives_keep_their_own_extras_though_their_materials_share_a_name(bough):
    file = tree()
    first, second = (mesh["primitives"][0] for mesh in file.json["meshes"])
    for material in file.json["materials"]:
        material["name"] = "same"
    file.json["meshes"] = [{"primitives": [first | {"extras": {"id": 0}}, second | {"extras": {"id": 1}}]}]
    del file.json["nodes"][1]["mesh"]
    (mesh,) = baked_from(bough, file, "morph").mesh.json["meshes"]
    assert [primitive["extras"]["id"] for primitive in mesh["primitives"]] == [0, 1]


def test_files_that_only_look_like_an_fbx_are_named(bough):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 120\n"
    assert "git lfs pull" in bough("inspect", write(bough, "palm.fbx", pointer), status=2).stderr
    big_endian = b"Kaydara FBX Binary  \0\x1a\x01" + (6000).to_bytes(4, "big") + bytes(64)
    assert "version 6000 of FBX" in bough("inspect", write(bough, "old.fbx", big_endian), status=2).stderr


def animated(heights):
    file = tree()
    times = file.accessor(np.arange(len(heights), dtype="f4")[:, None])
    keys = file.accessor(np.array([[0, height, 0] for height in heights], "f4"))
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    file.json["animations"] = [{"channels": [channel], "samplers": [{"input": times, "output": keys}]}]
    return file


def test_an_animation_stops_a_bake_until_the_artist_gives_it_up(bough):
    file = write(bough, "grows.glb", animated([0, 0, 1]).binary())
    message = bough("bake", "morph", file, "-o", "out", status=2).stderr
    assert "cannot keep an animation" in message
    assert "bake.leave_out=true" in message
    assert not (bough.folder / "out").exists()
    assert "left out: an animation" in bake(bough, "morph", file, bake__leave_out="true").warnings


def test_a_take_that_moves_nothing_is_no_animation(bough):
    assert "left out" not in baked_from(bough, animated([0, 0, 0]), "morph").warnings


def loose_parts(mesh, name):
    own = mesh.json["meshes"][nodes_of(mesh)[name]["mesh"]]
    return {part["mode"]: mesh.accessor(part["attributes"]["POSITION"]) for part in own["primitives"]}


def test_loose_points_and_edges_come_out_where_they_were(bough):
    file = tree()
    places = np.array([[1, 2, 3], [1, 3, 3], [2, 3, 3]], "f4")
    parts = [{"mode": mode, "attributes": {"POSITION": file.accessor(places)}} for mode in (0, 3)]
    file.node("Guide", mesh=file.add("meshes", {"primitives": parts}), translation=[0, 1, 0])
    kept = loose_parts(baked_from(bough, file, "pivot-painter", bake__fit="false").mesh, "Guide")
    np.testing.assert_allclose(kept[0], np.add(places, [0, 1, 0]), atol=1e-5)
    np.testing.assert_allclose(kept[1], places[[0, 1, 1, 2]] + [0, 1, 0], atol=1e-5)


def test_an_obj_keeps_its_lines(bough):
    text = obj([wood()]) + "v 1 2 3\nv 1 3 3\nl -2 -1\n"
    kept = loose_parts(bake(bough, "morph", write(bough, "elm.obj", text)).mesh, "Loose")
    np.testing.assert_allclose(kept[1], [[1, 2, 3], [1, 3, 3]], atol=1e-5)


def test_a_rig_comes_out_as_nodes_at_rest(bough):
    file = Gltf()
    stem = tube(np.outer(np.linspace(0, 4, 9), [0, 0, 1]), np.linspace(0.06, 0.02, 9), material="bark")
    bones = [("foot", None, [0, 0, 0]), ("knee", 0, [0, 0, 2]), ("nest", 1, [0.1, 0, 3.5])]
    file.skinned(stem, bones, stem.points[:, 2] > 2)
    file.json["nodes"][2] |= {"rotation": [0, 0.6, 0, 0.8], "extras": {"bird": "rook"}}
    out = baked_from(bough, file).mesh.json
    nodes = {node["name"]: node for node in out["nodes"]}
    assert [out["nodes"][n]["name"] for n in nodes["foot"]["children"] + nodes["knee"]["children"]] == [
        "knee",
        "nest",
    ]
    np.testing.assert_allclose(
        nodes["nest"]["translation"] + nodes["nest"]["rotation"], [0.1, 1.5, 0, 0, 0.6, 0, 0.8], atol=1e-6
    )
    assert nodes["nest"]["extras"] == {"bird": "rook"}
    assert "skins" not in out


@pytest.mark.parametrize("kind", ["pivot-painter", "skeleton"])
def test_an_object_on_a_bone_stays_on_it_and_in_its_place(bough, kind):
    file = Gltf()
    stem = tube(np.outer(np.linspace(0, 4, 9), [0, 0, 1]), np.linspace(0.06, 0.02, 9), material="bark")
    bones = [("foot", None, [0, 0, 0]), ("knee", 0, [0, 0, 2]), ("peg", 1, [0.1, 0, 3])]
    file.skinned(stem, bones, stem.points[:, 2] > 2)
    file.json["nodes"][2] |= {"rotation": [0, 0.6, 0, 0.8], "scale": [2, 2, 2]}
    sign = card([0, 0, 0], [0.2, 0, 0], [0, 0, 0.1])
    file.node("Sign", sign, parent=2)
    mesh = baked_from(bough, file, kind).mesh
    nodes = nodes_of(mesh)
    assert [mesh.json["nodes"][n]["name"] for n in nodes["peg"]["children"]] == ["Sign"]
    places = mesh["POSITION"][mesh.objects == "Sign"].astype(float)
    wanted = Rotation.from_quat([0, 0.6, 0, 0.8]).apply(2 * sign.points @ TO_Y_UP) + np.array([0.1, 3, 0])
    assert KDTree(wanted).query(places)[0].max() < 1e-5
    for name in ("Sign", "peg", "knee", "foot"):
        node = nodes[name]
        places = Rotation.from_quat(node["rotation"]).apply(places * node.get("scale", 1))
        places += node["translation"]
    assert KDTree(wanted).query(places)[0].max() < 1e-5


def with_a_spare(tag):
    text = speed_tree()
    whole = text[text.index(f"<{tag} ") : text.index(f"</{tag}>") + len(tag) + 3]
    return text.replace(whole, whole + whole.replace('ID="7"', 'ID="8"').replace('Level="0"', 'Level="1"'))


def fbx_with_an_orphan():
    text = fbx(wood())
    geometry = text[text.index(" Geometry: 1") : text.index(" Model: 2")]
    return text.replace(geometry, geometry + geometry.replace("Geometry: 1", "Geometry: 3"))


def with_an_orphan():
    file = tree()
    file.add("meshes", file.json["meshes"][0] | {"name": "Spare"})
    return file.binary()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (with_a_spare("LOD"), "a leaf mesh's level that no leaf uses"),
        (with_a_spare("Mesh"), "a mesh that no leaf uses"),
        (with_an_orphan(), 'a mesh that no object uses ("Spare")'),
        (fbx_with_an_orphan(), 'a mesh that no object uses ("plant")'),
    ],
    ids=["level", "leaf", "gltf", "fbx"],
)
def test_a_mesh_that_stands_nowhere_stops_a_bake(bough, content, said):
    file = write(bough, "elm", content)
    assert f"cannot keep {said}." in bough("bake", "morph", file, "-o", "out", status=2).stderr
    assert f"left out: {said}" in bake(bough, "morph", file, bake__leave_out="true").warnings


def test_a_leafs_empty_levels_are_nothing_to_keep(bough):
    file = write(bough, "elm.xml", speed_tree().replace("</LOD>", '</LOD><LOD Level="1" />'))
    assert "left out" not in bake(bough, "morph", file).warnings


@pytest.mark.skipif(not shutil.which("blender"), reason="needs Blender, to write the file")
def test_a_scene_as_blender_saves_it_keeps_its_camera_light_and_properties(bough):
    write(bough, "elm.obj", obj([wood()]))
    script = """
import bpy, numpy
numpy.bool = bool
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.wm.obj_import(filepath="elm.obj")
bpy.data.objects["Light"].data.type = "SPOT"
bpy.data.objects["Light"].data["flicker"] = 3
plant = bpy.context.selected_objects[0]
plant["age"], plant.active_material["wetness"], plant.data["season"] = 40, 0.25, "late\\nfall"
bpy.ops.export_scene.fbx(filepath="elm.fbx", use_custom_props=True)
bpy.ops.export_scene.gltf(filepath="own.glb", export_cameras=True, export_lights=True)
bpy.data.cameras[0].type = "ORTHO"
bpy.ops.export_scene.fbx(filepath="flat.fbx")
"""
    command = ["blender", "--background", "--factory-startup", "--python-expr", script]
    subprocess.run(command, cwd=bough.folder, check=True, capture_output=True)
    ours, theirs = bake(bough, "morph", "elm.fbx").mesh.json, Glb(bough.folder / "own.glb").json

    def aim(document, name):
        (node,) = (own for own in document["nodes"] if own["name"] == name)
        turn = Rotation.from_quat(node["rotation"])
        for child in node.get("children", []):
            turn *= Rotation.from_quat(document["nodes"][child]["rotation"])
        return [*node["translation"], *turn.apply([0, 0, -1]), *turn.apply([0, 1, 0])]

    for name in ("Camera", "Light"):
        np.testing.assert_allclose(aim(ours, name), aim(theirs, name), atol=1e-3)
    assert ours["cameras"][0]["perspective"] == pytest.approx(theirs["cameras"][0]["perspective"], rel=0.01)
    spots = [own["extensions"]["KHR_lights_punctual"]["lights"][0]["spot"] for own in (ours, theirs)]
    assert spots[0] == pytest.approx(spots[1], rel=0.01)
    assert ours["materials"][0]["extras"] == {"wetness": 0.25}
    assert {"age": 40} in [node.get("extras") for node in ours["nodes"]]
    assert next(node for node in ours["nodes"] if node["name"] == "Light")["extras"] == {"flicker": 3}
    assert {"season": "late\nfall"} in ours["extras"]["fbx"].values()
    assert "an orthographic camera" in bough("bake", "morph", "flat.fbx", "-o", "flat", status=2).stderr


def test_each_corner_of_an_obj_keeps_its_uv_normal_and_colour_in_its_own_object_and_material(bough):
    text = "# in metres\no Trunk\n" + obj([tube([[0, 0, 0], [0, 0, 3]], 0.1, material="bark")])
    text += "vt 0.25 0.125\nvt 0.75\nvn 0 0 1\nvn 0 0.6 0.8\no Leaves\n"
    for height, material in enumerate(["leaves", "old leaves", "leaves"], 1):
        text += f"v 0.1 {height} 0 1 0 0\nv 0.3 {height} 0 0 1 0 1\nv 0.3 {height - 0.2} 0\n"
        text += f"usemtl {material}\nf -3/1/2 -2/2/1 -1/-1/-2\n"
    mesh = bake(bough, "skeleton", write(bough, "plant.obj", text), tree__up_axis="y", bake__duration=1).mesh
    own = mesh.json["meshes"][next(node["mesh"] for node in mesh.json["nodes"] if node["name"] == "Leaves")]
    counts = {}
    for primitive in own["primitives"]:
        names = ["POSITION", "TEXCOORD_0", "NORMAL", "COLOR_0"]
        corners = mesh.accessor(primitive["indices"]).ravel()
        places, uvs, normals, colours = (
            mesh.accessor(primitive["attributes"][name])[corners].reshape(len(corners) // 3, 3, -1)
            for name in names
        )
        counts[mesh.json["materials"][primitive["material"]]["name"]] = len(places)
        assert np.allclose(places[..., 0], [0.1, 0.3, 0.3])
        assert np.allclose(uvs, [[0.25, 0.875], [0.75, 1], [0.75, 1]])
        assert np.allclose(normals, [[0, 0.6, 0.8], [0, 0, 1], [0, 0, 1]], atol=1e-6)
        assert np.allclose(colours[..., :3] / colours.max(), [[1, 0, 0], [0, 1, 0], [1, 1, 1]])
    assert counts == {"leaves": 2, "old leaves": 1}
