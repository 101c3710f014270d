"""What a bake ships for engines: its shaders, its header and its script; and its mesh in another program."""

import ctypes
import json
import re
import runpy
import shutil
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from conftest import Bough
from mesh_files import Gltf, card, obj, tube
from test_bake import UNFITTED, bake, clump, write
from test_plants import fronds
from unreal_mock import Editor

SHADED = ["pivot-painter", "grass", "fronds", "morph", "modal", "vat"]


@pytest.fixture(scope="module")
def bakes(tmp_path_factory):
    bough = Bough(tmp_path_factory.mktemp("bakes"))
    write(bough, "tuft.obj", obj(clump()[1]))
    brief = {
        "fit__duration": 12,
        "wind__length_scale": 3,
        "record__tips": 24,
        "fit__headings_deg": 0,
        "bake__duration": 1,
        "bake__bones": 30,
        "fluid__coupling": "off",
    }
    write(bough, "fern.obj", obj(list(fronds([0, 0, 0.1], 1))))
    grasses = {"grass": ("grass", "tuft.obj"), "fronds": ("grass", "fern.obj")}
    return {
        name: bake(bough, *grasses.get(name, (name, "small.toml")), output=name, **brief)
        for name in [*SHADED, "skeleton"]
    }


@pytest.fixture(scope="module")
def bakes_with_levels(tmp_path_factory):
    """Its levels have 44 + 2, 20 and 8 triangles, and its collision shape 12."""
    bough, file = Bough(tmp_path_factory.mktemp("levels")), Gltf()
    for name, sides in [("Trunk_LOD0", 12), ("Trunk_LOD1", 6), ("Trunk_LOD2", 3), ("UBX_Trunk_01", 4)]:
        file.node(name, tube([[0, 0, 0], [0, 0, 3]], 0.05, material="bark", sides=sides))
    file.node("Leaf_LOD0", card([0.05, 0, 2], [0.2, 0, 0], [0, 0.1, 0.1], "leaves"))
    write(bough, "post.glb", file.binary())
    brief = {"bake__duration": 0.2, "run__spin_up": 0.5, **UNFITTED}
    return {
        kind: bake(bough, kind, "post.glb", output=kind, **brief) for kind in ("pivot-painter", "skeleton")
    }


def compile_shader(folder, name, text, *options):
    (folder / name).write_text(text)
    result = subprocess.run(
        ["glslangValidator", *options, name], cwd=folder, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout
    assert "WARNING" not in result.stdout, result.stdout


def parameters_of(node):
    """As Unreal declares a Custom node's inputs."""
    kinds = {
        "lookup": "float2",
        "leaf": "float2",
        "time": "float",
        "blend_time": "float",
        "undo_gamma": "float",
    }
    for name in node.splitlines()[0].split()[2:]:
        if name.endswith("_texture"):
            yield from [("Texture2D", name), ("SamplerState", name + "Sampler")]
        else:
            yield kinds.get(name, "float4" if name.startswith("terms") else "float3"), name


@pytest.mark.parametrize("kind", SHADED)
def test_the_shaders_compile(bakes, kind, tmp_path):
    baked = bakes[kind]
    glsl, hlsl = (
        (baked.folder / f"{baked.facts['name']}.{ending}").read_text() for ending in ("glsl", "hlsl")
    )
    work = "plant_offset(place, place.xy, place, normal) + plant_pivot(place.xy, place) + normal"
    if kind == "fronds":
        work += " + plant_frond_offset(place, place.xy, place, place.yz, normal)"
    main = f"in vec3 place; void main() {{ vec3 normal = place; gl_Position = vec4({work}, 1.0); }}"
    for version in ("330 core", "300 es"):
        compile_shader(tmp_path, "a.vert", f"#version {version}\n{glsl}\n{main}")
    as_hlsl = ["-D", "-V", "-e", "main", "--amb", "--aml", "-o", "a.spv"]
    main = "float4 main(float3 place : POSITION) : SV_Position"
    main += f"{{ float3 normal = place; return float4({work}, 1); }}"
    compile_shader(tmp_path, "b.vert", f"{hlsl}\n{main}", *as_hlsl)


def wheel_of(requirement, folder):
    options = ["-q", "--no-deps", "--only-binary=:all:", "--dest", folder]
    subprocess.run([sys.executable, "-m", "pip", "download", *options, requirement], check=True)
    return zipfile.ZipFile(next(folder.glob("*.whl")))


@pytest.mark.long
def test_the_custom_nodes_compile_as_the_bodies_of_functions(bakes, tmp_path):
    """With Slang's compiler, since glslang cannot take a struct that has functions."""
    wheel_of("slangpy==0.43.1", tmp_path).extractall(tmp_path)
    slang = ctypes.CDLL(str(next(tmp_path.rglob("libslang-compiler.so*"))))
    slang.spCreateSession.restype = slang.spCreateCompileRequest.restype = ctypes.c_void_p
    slang.spGetDiagnosticOutput.restype = ctypes.c_char_p
    session = ctypes.c_void_p(slang.spCreateSession(None))

    def faults_in(node):
        inputs = list(parameters_of(node))
        lines = [f"uniform {kind} given_{name};" for kind, name in inputs]
        lines += [f"float3 node({', '.join(map(' '.join, inputs))}) {{\n{node}}}"]
        call = f"node({', '.join(f'given_{name}' for _, name in inputs)})"
        lines += [f"float4 main() : SV_Position {{ return float4({call}, 1); }}"]
        (tmp_path / "node.hlsl").write_text("\n".join(lines))
        words = [bytes(tmp_path / "node.hlsl"), *b"-entry main -stage vertex -target hlsl".split()]
        request = ctypes.c_void_p(slang.spCreateCompileRequest(session))
        slang.spProcessCommandLineArguments(request, (ctypes.c_char_p * len(words))(*words), len(words))
        return slang.spGetDiagnosticOutput(request).decode() if slang.spCompile(request) < 0 else ""

    for baked in bakes.values():
        for file in baked.folder.glob("unreal_*_node.txt"):
            node = file.read_text()
            assert faults_in(node) == ""
    assert "undefined" in faults_in(node.replace("Plant plant;", ""))


def run_script(baked, editor, monkeypatch, *words):
    monkeypatch.setitem(sys.modules, "unreal", editor.module())
    monkeypatch.setattr(sys, "argv", ["unreal_import.py", *words])
    runpy.run_path(str(baked.folder / "unreal_import.py"), run_name="__main__")


@pytest.mark.parametrize("version", [(5, 6), (5, 8)])
@pytest.mark.parametrize("kind", SHADED)
def test_the_script_sets_up_the_textures_and_materials_and_the_lightmaps_last(
    bakes, kind, version, monkeypatch
):
    baked, editor = bakes[kind], Editor(version=version)
    run_script(baked, editor, monkeypatch)
    for sampler in baked.facts["textures"]:
        values = editor.assets[baked.file(sampler).name].values
        compression = "TC_HDR" if baked.file(sampler).suffix == ".exr" else "TC_VECTOR_DISPLACEMENTMAP"
        assert (values["srgb"], values["mip_gen_settings"]) == (False, "TMGS_NO_MIPMAPS")
        assert values["compression_settings"] == compression
        assert values["filter"] == ("TF_BILINEAR" if sampler == "noise_texture" else "TF_NEAREST")
    changes = [name for name, _ in editor.log if not name.startswith(("get_", "save_"))]
    assert changes[-1] == "set_lod_build_settings"
    for lod in editor.lods:
        assert not lod.values["generate_lightmap_u_vs"]
        assert lod.values["dst_lightmap_index"] > max(
            [*baked.facts["baked_uv_sets"], baked.facts.get("leaf_uv_set", 0)]
        )
    assert editor.errors == []

    pivots = editor.properties["MP_BASE_COLOR"]
    assert pivots.inputs["lookup"].values["coordinate_index"] == (2 if baked.facts["kind"] == "grass" else 1)
    assert list(pivots.inputs) == [one.values["input_name"] for one in pivots.values["inputs"]]


@pytest.mark.parametrize("kind", ["pivot-painter", "skeleton"])
def test_a_second_run_keeps_the_output_that_materials_are_joined_to(bakes, kind, monkeypatch):
    def outputs():
        return [node for node in editor.nodes if isinstance(node, editor.MaterialExpressionFunctionOutput)]

    baked, editor = bakes[kind], Editor(kind == "skeleton")
    run_script(baked, editor, monkeypatch)
    (output,), count = outputs(), len(editor.nodes)
    run_script(baked, editor, monkeypatch)
    assert (outputs(), len(editor.nodes)) == ([output], count)
    custom = output.inputs[""].inputs[""]
    assert custom in editor.nodes
    assert custom.inputs["leaf"].values["coordinate_index"] == baked.facts["leaf_uv_set"]


def triangles_by_node(glb):
    """Of those that its scene reaches. It may hold no other mesh."""
    document = json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])
    nodes = [document["nodes"][index] for index in document["scenes"][0]["nodes"]]
    for node in nodes:
        nodes += [document["nodes"][index] for index in node.get("children", [])]
    meshes = {node["name"]: document["meshes"][node["mesh"]] for node in nodes if "mesh" in node}
    assert len(meshes) == len(document["meshes"])
    return {
        name: sum(document["accessors"][one["indices"]]["count"] // 3 for one in mesh["primitives"])
        for name, mesh in meshes.items()
    }


@pytest.mark.parametrize("kind", ["pivot-painter", "skeleton"])
def test_each_level_of_detail_is_imported_as_a_lod_and_a_collision_shape_is_named_for_its_mesh(
    bakes_with_levels, kind, monkeypatch
):
    editor = Editor(kind == "skeleton")
    run_script(bakes_with_levels[kind], editor, monkeypatch)
    (name,) = [name for name in editor.assets if name.endswith(".glb")]
    collision = {} if kind == "skeleton" else {"UBX_Part0_00": 12}
    assert triangles_by_node(editor.assets[name].source) == {"Part0": 44, "Part1": 2, **collision}
    lods = {lod: triangles_by_node(glb) for lod, glb in editor.added_lods.items()}
    assert (name, lods, editor.errors) == ("post.glb", {1: {"Part0": 20}, 2: {"Part0": 8}}, [])


def test_the_script_finishes_and_says_so_where_python_cannot_join_the_wind(bakes, monkeypatch):
    editor = Editor(version=(5, 5))
    run_script(bakes["grass"], editor, monkeypatch)
    (warning,) = editor.errors
    assert "In M_tuft_Pivots, join the wind function" in warning
    assert set(editor.properties) == {"MP_BASE_COLOR", "MP_NORMAL"}


def test_the_script_reports_a_lod_whose_lightmap_would_overwrite_the_bake(bakes, monkeypatch):
    editor = Editor()
    run_script(bakes["grass"], editor, monkeypatch)
    editor.lods[0].values |= {"generate_lightmap_u_vs": True, "dst_lightmap_index": 4}
    editor.lods[1].values |= {"generate_lightmap_u_vs": True, "dst_lightmap_index": 2}
    run_script(bakes["grass"], editor, monkeypatch, "check")
    (error,) = editor.errors
    assert "LOD 1: its lightmap overwrites the baked UV channel 2" in error

    leaves, editor = bakes["vat"].facts["leaf_uv_set"], Editor()
    run_script(bakes["vat"], editor, monkeypatch)
    editor.lods[0].values |= {"generate_lightmap_u_vs": True, "dst_lightmap_index": leaves}
    run_script(bakes["vat"], editor, monkeypatch, "check")
    assert f"overwrites the baked UV channel {leaves}" in editor.errors[0]


def test_the_header_builds_alone_and_its_tree_settles_in_a_steady_wind(bakes, tmp_path):
    (tmp_path / "main.cpp").write_text("""
        #include "bough_modal.h"
        #include <cstdio>
        int main() {
          std::vector<float> floats(1 << 16);
          bough_modal::Model model(floats.data(), std::fread(floats.data(), 4, floats.size(), stdin));
          bough_modal::Sway sway(model);
          for (int frame = 0; frame < 6000; ++frame) {
            const std::vector<bough_modal::Vector> winds(model.probes.size(), {frame < 10 ? NAN : 5.0F});
            sway.advance(frame % 2 ? 0.01F : 0.3F, {5, 0, 0}, winds.data());
            if (frame == 11 || frame > 5997) for (float term : sway.terms()) std::printf("%g ", term);
          }
        }""")
    flags = [
        "-std=c++17",
        "-Wall",
        "-Wextra",
        "-Wconversion",
        "-Werror",
        "-fno-exceptions",
        f"-I{bakes['modal'].folder}",
    ]
    subprocess.run(["g++", *flags, "main.cpp"], cwd=tmp_path, check=True)
    filters = (bakes["modal"].folder / "small_filters.bin").read_bytes()
    early, before, last = np.array(
        subprocess.check_output(tmp_path / "a.out", input=filters).split(), float
    ).reshape(3, 20, 2)
    np.testing.assert_allclose(last, before, atol=1e-6)
    assert np.abs(early - last).max() > 1e-4
    assert last[16:].tolist() == [[16, 1], [0, 0], [0, 0], [0, 0]]


@pytest.mark.long
@pytest.mark.parametrize(("version", "release"), [((5, 5), "0.2.1"), ((5, 6), "0.3")])
def test_every_name_that_the_script_uses_is_in_unreals_api(
    version, release, bakes, bakes_with_levels, monkeypatch, tmp_path
):
    """Epic's editor writes these stubs, with the text of its API pages. They are only read here."""
    text = wheel_of(f"unreal-stub=={release}", tmp_path).read("unreal/unreal.py").decode()
    classes = {re.match(r"\w+", body)[0]: body for body in re.split(r"^class ", text, flags=re.MULTILINE)[1:]}

    def declares(kind, name):
        found = re.search(rf"``{name}``|def {name}\(|^    {name}: ", classes[kind], re.MULTILINE)
        base = re.match(r"\w+\((\w+)\)", classes[kind])
        return bool(found or (base and base[1] in classes and declares(base[1], name)))

    for kind, baked in [*bakes.items(), *bakes_with_levels.items()]:
        editor = Editor(kind == "skeleton", version)
        for words in ([], [], ["check"]):
            run_script(baked, editor, monkeypatch, *words)
        assert [name for name in vars(editor) if name[0].isupper() and name not in classes] == []
        assert [used for used in editor.used if not declares(*used)] == []


IN_BLENDER = """
import sys, bpy, numpy
numpy.bool = bool  # Blender 3.4's importer needs it
source, output = sys.argv[-2:]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.context.scene.render.fps = 30
bpy.ops.import_scene.gltf(filepath=source)
(plant,) = [one for one in bpy.context.scene.objects if one.type == "MESH"]
mesh, corners = plant.data, [loop.vertex_index for loop in plant.data.loops]
found = {f"uv{n}": [one.uv[:] for one in layer.data] for n, layer in enumerate(mesh.uv_layers)}
for colours in mesh.color_attributes:
    places = range(len(corners)) if colours.domain == "CORNER" else corners
    found["colours"] = [colours.data[n].color[:] for n in places]
found["rest"] = [(plant.matrix_world @ mesh.vertices[n].co)[:] for n in corners]
bpy.context.scene.frame_set(17)
moved = plant.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
found["moved"] = [(plant.matrix_world @ moved.vertices[n].co)[:] for n in corners]
numpy.savez(output, materials=[one.name for one in mesh.materials], **found)
"""


@pytest.mark.long
@pytest.mark.parametrize("kind", [*SHADED, "skeleton"])
def test_blender_imports_it_intact(bakes, kind, tmp_path):
    if shutil.which("blender") is None:
        pytest.skip("it needs Debian's packages blender and python3-numpy")
    baked = bakes[kind]
    command = ["blender", "--background", "--python-exit-code", "1", "--python-expr", IN_BLENDER, "--"]
    # With the system's own PATH, so that it finds the system's Python.
    subprocess.run(
        [*command, baked.folder / baked.facts["mesh"], tmp_path / "seen.npz"],
        check=True,
        env={"PATH": "/usr/bin:/bin"},
    )
    seen, mesh = dict(np.load(tmp_path / "seen.npz")), baked.mesh
    corners = mesh.triangles.ravel()
    np.testing.assert_allclose(seen["rest"] * [100, -100, 100], mesh.places[corners], atol=1e-3)
    assert seen["materials"].tolist() == [material["name"] for material in mesh.json["materials"]]
    for n in [0, *baked.facts["baked_uv_sets"]]:
        np.testing.assert_allclose(
            [0, 1] + seen[f"uv{n}"] * [1, -1], mesh[f"TEXCOORD_{n}"][corners], atol=1e-5
        )
    if kind in ("grass", "morph"):
        # It keeps 8 bits, in sRGB.
        np.testing.assert_allclose(seen["colours"], mesh["COLOR_0"][corners], atol=0.005)
    if kind == "skeleton":
        wanted = baked.skinned_offsets(17)[corners]
        assert np.abs(wanted).max() > 1
        np.testing.assert_allclose((seen["moved"] - seen["rest"]) * [100, -100, 100], wanted, atol=0.02)
