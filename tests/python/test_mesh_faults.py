"""A mesh file that is cut short, damaged or of the wrong kind gets a message that names the cause."""

import struct

import pytest
from mesh_files import Gltf, card, fbx, obj, speed_tree, tube

POLE = tube([[0, 0, 0], [0, 0, 3], [0, 0, 6]], 0.2)


def pole_as_gltf(*changes):
    """Each change is a list's name and new fields for its first item."""
    file = Gltf()
    file.node("pole", POLE)
    for name, fields in changes:
        file.json[name][0] |= fields
    return file


def refusal(bough, content, name="plant"):
    (bough.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    message = bough("inspect", name, status=2).stderr
    assert name in message
    return message


WHOLE = {
    "glb": pole_as_gltf().binary(),
    "gltf": pole_as_gltf().text().encode(),
    "fbx": fbx(POLE).encode(),
    "xml": speed_tree().encode(),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_a_file_that_is_cut_short_says_so(bough, kind):
    whole = WHOLE[kind]
    for length in [*range(60, len(whole) - 2, len(whole) // 40), len(whole) - 2]:
        assert "cut short" in refusal(bough, whole[:length])


def test_an_obj_that_is_cut_short_is_refused_or_doubted(bough):
    whole = obj([POLE, tube([[0, 0, 3], [2, 0, 4]], 0.05)])
    assert "cut short" in refusal(bough, whole[: whole.index("usemtl")])
    assert "line 1: " in refusal(bough, whole[:12])
    assert "three corners" in refusal(bough, whole[: whole.rindex(" ")])
    for length in whole.rindex("usemtl"), len(whole) - 2:
        (bough.folder / "plant").write_text(whole[:length])
        assert "cut short" in bough("inspect", "plant").stderr


def nested(depth):
    file = Gltf()
    parent = None
    for _ in range(depth):
        parent = file.node("", parent=parent)
    file.node("pole", POLE, parent)
    return file.binary()


def instanced(times):
    file = Gltf()
    file.node("pole", tube([[0, 0, z] for z in range(500)], 0.2))
    for _ in range(times):
        file.node("copy", mesh=0)
    return file.binary()


FAULTS = {
    "no faces": "v 0 0 0\nv 1 0 0\nv 0 1 0\n",
    'line 2: "nan" is not a number': "v 0 0 0\nv nan 0 0\nv 0 1 0\nf 1 2 3\n",
    'line 4: the corner "4"': "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4\n",
    "no trunk or stem": obj([card([0, 0, 0], [1, 0, 0], [0, 1, 0])]),
    "gone.bin": pole_as_gltf().text(uri="gone.bin"),
    "version 1 of GLB": struct.pack("<4s4I", b"glTF", 1, 20, 0, 0),
    "version 6100 of FBX": b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 6100) + bytes(20),
    "cut short": b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<II", 7400, 5000) + bytes(20),
    "beyond any map": pole_as_gltf(("nodes", {"scale": [1e30] * 3})).binary(),
    "cannot be read": pole_as_gltf(("accessors", {"count": 2_000_000_000})).binary(),
    "export it again": pole_as_gltf(("nodes", {"children": [0]})).binary(),
    "nested thousands deep": nested(100_000),
    "limit of 5000000 triangles": instanced(500),
    "cycle": speed_tree().replace('ID="0" ParentID="-1"', 'ID="0" ParentID="5"'),
    "ID of an earlier one": speed_tree().replace('<Bone ID="5"', '<Bone ID="1"'),
    "<X> has 36 numbers, but the Count is 37": speed_tree().replace('Points Count="36"', 'Points Count="37"'),
    "names mesh 7": speed_tree().replace('<Mesh ID="7"', '<Mesh ID="8"'),
    "export the plant from it as glTF": b"BLENDER-v304\0\0",
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named(bough, cause):
    assert cause in refusal(bough, FAULTS[cause])


def test_a_buffer_is_found_beside_its_file(bough):
    folder = bough.folder / "my assets"
    folder.mkdir()
    (folder / "pole.gltf").write_text(pole_as_gltf().text(uri="pole.bin"))
    (folder / "pole.bin").write_bytes(pole_as_gltf().data)
    assert bough.json("inspect", "my assets/pole.gltf")["trees"][0]["height"] == pytest.approx(6)
    (folder / "pole.bin").write_bytes(pole_as_gltf().data[:-100])
    assert "cannot be read" in bough("inspect", "my assets/pole.gltf", status=2).stderr


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("elm_rgb_PivotPos.exr", b"v/1\x01\x02\0\0\0", "OpenEXR image"),
        ("elm.tga", struct.pack("<3B9x2H2B", 0, 0, 2, 1, 1, 32, 0) + bytes(4), "TGA image"),
        ("elm_DynamicWind.json", '{"Joints": [{"JointName": "root"}]}', "Dynamic Wind"),
        ("elm.mtl", "newmtl bark\nKd 1 1 1\n", "materials"),
    ],
)
def test_a_companion_file_points_to_its_mesh(bough, name, content, kind):
    for mesh in "ash.obj", "elm.obj":
        (bough.folder / mesh).write_text(obj([POLE]))
    message = refusal(bough, content, name)
    assert kind in message
    assert "open elm.obj" in message
