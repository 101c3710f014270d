"""An OBJ's names, materials and colours are read as the programs that write it mean them."""

import io

import numpy as np
import pytest
from mesh_files import card, obj, tube
from PIL import Image
from test_assets import image, nodes_of
from test_bake import UNFITTED, bake, write

TRUNK = tube([[0, 0, 0.3], [0, 0, 3]], 0.04, material="Bark")
LEFT = tube([[0, 0, 1.5], [-1, 0, 2]], 0.015, material="Bark")
RIGHT = tube([[0, 0, 2], [1, 0, 2.5]], 0.015, material="Bark")
POT = tube([[0, 0, 0], [0, 0, 0.32]], [0.15, 0.2], material="Clay")
POLE = tube([[0, 0, 0], [0, 0, 3]], 0.04, material="Bark")
LEAF = card([0.04, 0, 2.9], [0.2, 0, 0], [0, 0.15, 0], "Leaf")


def headed(headings, parts=(TRUNK, LEFT, RIGHT, POT)):
    """With some lines before each part's faces."""
    first, *rest = obj(parts).split("usemtl")
    return first + "".join(f"{lines}\nusemtl{faces}" for lines, faces in zip(headings, rest, strict=True))


def inspect(bough, text, **settings):
    return bough.json("inspect", write(bough, "elm.obj", text), **settings)


def pieces_of(bough, text, **settings):
    (tree,) = inspect(bough, text, **settings)["trees"]
    return tree["mesh"]["pieces"]


def rigid_by(bough, text, rule):
    pieces = pieces_of(bough, text, tree__rigid=f'["{rule}"]')
    return sorted(piece["object"] for piece in pieces if piece["kind"] == "rigid")


def baked_from(bough, text):
    return bake(bough, "pivot-painter", write(bough, "elm.obj", text), **UNFITTED)


def hierarchy_of(mesh):
    """Each node that has children, with their names."""
    nodes = mesh.json["nodes"]
    return {
        node["name"]: [nodes[child]["name"] for child in node["children"]]
        for node in nodes
        if "children" in node
    }


NAMES = ["Trunk", "Branch_L", "Branch_R", "Flower_Pot"]
SPACED = [name.replace("_", " ") for name in NAMES]
# The headings, the objects that they give, and other names of the left branch.
DIALECTS = {
    "material groups": (
        [f"o {name}\ng {name}_{'Clay' if 'Pot' in name else 'Bark'}" for name in NAMES],
        NAMES,
        ["Branch_L_Bark"],
    ),
    "3ds max": ([f"o {name}\ng {name}" for name in SPACED], SPACED, []),
    "objects": ([f"o {name}" for name in SPACED], SPACED, []),
    "groups": ([f"g {name}" for name in SPACED], SPACED, ["L"]),
    "maya": ([f"g default\ng {name} Tree_grp" for name in NAMES], NAMES, ["Branch_L Tree_grp"]),
    "maya reversed": ([f"g default\ng Tree_grp {name}" for name in NAMES], NAMES, []),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_part_has_its_names(bough, dialect):
    headings, names, others = DIALECTS[dialect]
    text = headed(headings)
    assert sorted(piece["object"] for piece in pieces_of(bough, text)) == sorted(names[:3])
    for rule in names[1], *others:
        assert rigid_by(bough, text, rule) == [names[1]]
    nodes = baked_from(bough, text).mesh.json["nodes"]
    assert sorted(node["name"] for node in nodes if "mesh" in node) == sorted(names)
    assert all("mesh" in node or "children" in node for node in nodes)


@pytest.mark.parametrize(
    "headings",
    [
        ["o Trunk", "o Limbs\ng Left", "g Right"],
        ["g default\ng Trunk", "g Left Limbs", "g Right Limbs"],
    ],
)
def test_what_holds_groups_stands_for_them(bough, headings):
    text = headed(headings, [POLE, LEFT, RIGHT])
    assert rigid_by(bough, text, "Limbs") == ["Left", "Right"]
    assert hierarchy_of(baked_from(bough, text).mesh)["Limbs"] == ["Left", "Right"]


def test_a_word_of_a_name_does_not_pick_what_another_is_called(bough):
    text = headed(["g Trunk", "g Branch", "g Branch R"], [POLE, LEFT, RIGHT])
    assert rigid_by(bough, text, "Branch") == ["Branch"]


def test_a_level_after_a_space_is_set_aside(bough):
    mesh = baked_from(bough, headed(["o Oak LOD0", "o Oak LOD1"], [POLE, POLE])).mesh
    assert nodes_of(mesh)["Oak LOD1"]["extras"]["bough"]["purpose"] == "lower_level"


def materials_from(bough, library, parts=(POLE, LEAF)):
    write(bough, "elm.mtl", library)
    baked = baked_from(bough, "mtllib elm.mtl\n" + obj(parts))
    return {material["name"]: material for material in baked.mesh.json["materials"]}, baked


def test_a_map_keeps_its_brightness_offset_and_scale(bough):
    write(bough, "old bark.png", image("PNG"))
    library = (
        "newmtl Bark\nmap_Kd -s 2 4 1 -o 0.25 0.5 old bark.png\nnewmtl Leaf\nKd 0 0.5 0\nKe 0.25\nPr 0.5\n"
    )
    materials, baked = materials_from(bough, library)
    bark, leaf = (materials[name]["pbrMetallicRoughness"] for name in ("Bark", "Leaf"))
    assert bark["baseColorFactor"] == [1, 1, 1, 1]
    transform = bark["baseColorTexture"]["extensions"]["KHR_texture_transform"]
    assert transform == {"offset": [0.25, -3.5], "scale": [2, 4]}
    assert "KHR_texture_transform" in baked.mesh.json["extensionsUsed"]
    assert (leaf["baseColorFactor"], leaf["roughnessFactor"]) == ([0, 0.5, 0, 1], 0.5)
    assert materials["Leaf"]["emissiveFactor"] == [0.25] * 3


def test_a_bump_map_is_a_normal_map_only_if_it_holds_normals(bough):
    write(bough, "a.png", image("PNG", (120, 135, 250)))
    write(bough, "normal.png", image("PNG", (128, 128, 128)))
    library = "newmtl Bark\nmap_Bump -bm 0.5 a.png\nnewmtl Leaf\nmap_Bump normal.png\n"
    materials, baked = materials_from(bough, library)
    assert materials["Bark"]["normalTexture"]["scale"] == 0.5
    assert "normalTexture" not in materials["Leaf"]
    assert (baked.folder / "textures/normal.png").exists()


def test_a_texture_on_another_machine_is_sought_beside_the_file(bough):
    write(bough, "bark.png", image("PNG", (9, 8, 7)))
    mesh = materials_from(bough, "newmtl Bark\nmap_Kd C:\\Users\\me\\bark.png\n")[1].mesh
    (kept,) = mesh.json["images"]
    assert Image.open(io.BytesIO(mesh.view(kept["bufferView"]))).getpixel((0, 0))[:3] == (9, 8, 7)


def test_materials_have_two_sides(bough):
    materials, _ = materials_from(bough, "newmtl Leaf\nKd 0 1 0\n")
    assert [material["doubleSided"] for material in materials.values()] == [True, True]


@pytest.mark.parametrize("files", [["a.mtl", "b.mtl"], ["my a.mtl", "my b.mtl"], ["a.mtl b.mtl"]])
def test_every_material_file_on_a_line_is_read(bough, files):
    for name, text in zip(files * 2, ["newmtl Bark\nKd 1 0 0\n", "newmtl Leaf\nKd 0 1 0\n"], strict=False):
        with (bough.folder / name).open("a") as file:
            file.write(text)
    materials = baked_from(bough, f"mtllib {' '.join(files)}\n" + obj([POLE, LEAF])).mesh.json["materials"]
    assert [one["pbrMetallicRoughness"]["baseColorFactor"] for one in materials] == [
        [1, 0, 0, 1],
        [0, 1, 0, 1],
    ]


def test_a_missing_material_file_draws_a_warning(bough):
    text = "mtllib lost one.mtl\n" + obj([POLE])
    (warning,) = inspect(bough, text)["warnings"]
    assert "lost one.mtl" in warning
    write(bough, "elm.mtl", "newmtl Bark\n")
    assert inspect(bough, text)["warnings"] == []


@pytest.mark.parametrize("white", [1, 255])
def test_painted_colours_become_linear_and_are_picked_as_painted(bough, white):
    lines = headed(["o Trunk", "o Limb"], [POLE, LEFT]).splitlines()
    rows = [n for n, line in enumerate(lines) if line.startswith("v ")]
    for n in rows[len(POLE.points) :]:
        lines[n] += f" {0.8 * white} {0.4 * white} {0.2 * white}"
    text = "\n".join(lines) + "\n"
    assert rigid_by(bough, text, "colour:#cc6633") == ["Limb"]
    mesh = baked_from(bough, text).mesh
    colours = np.unique(mesh["COLOR_0"][:, :3], axis=0)
    np.testing.assert_allclose(colours, [[0.6038, 0.1329, 0.0331], [1, 1, 1]], atol=1e-3)


@pytest.mark.parametrize("line", ["f1/1/1 2/2/2 3/3/3", "usemtl\u00a0Bark", "v0.5 1 2"])
def test_a_damaged_statement_is_refused(bough, line):
    name = write(bough, "elm.obj", obj([POLE]) + line + "\n")
    assert "no statement of OBJ" in bough("inspect", name, status=2).stderr


def test_only_the_formats_own_statements_are_passed_over_in_silence(bough):
    assert inspect(bough, obj([POLE]) + "s off\nvp 0.5\ncurv2 1 1\nshadow_obj a.obj\n")["warnings"] == []
    (warning,) = inspect(bough, obj([POLE]) + "ff 1 2 3\nff 2 3 4\n")["warnings"]
    assert "ff 1 2 3" in warning


def test_microsofts_nan_is_no_comment(bough):
    text = (
        "vn -1.#IND00 -1.#IND00 1.#QNAN0 # collapsed\nvt 1.#INF00 0#x\n"
        + obj([POLE])
        + "f 1/1/1 2/1/1 2/1/1\n"
    )
    assert len(pieces_of(bough, text)) == 1
    name = write(bough, "elm.obj", "v 0 0 -1.#IND00\n" + text)
    assert "is not a number" in bough("inspect", name, status=2).stderr
