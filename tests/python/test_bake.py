import io
import json
import resource
import shutil
import subprocess

import numpy as np
import pytest
from baked import UNREAL, Baked, read_exr, rms
from mesh_files import Gltf, Part, card, fbx, obj, tube
from PIL import Image
from scipy.spatial import KDTree
from test_real_meshes import meshes  # noqa: F401

from bough import Recording

OFF = {"fluid__coupling": "off", "wind__heading_deg": 30}
UNFITTED = {"bake__fit": "false"}


def bake(bough, kind, *inputs, output="out", **settings):
    facts = bough.json("bake", kind, *(inputs or ["small.toml"]), "-o", output, **settings)
    assert bough.json("check", output)["faults"] == []
    baked = Baked(bough.folder / output)
    baked.warnings = "\n".join(facts["warnings"])
    assert sorted(baked.facts["files"]) == sorted(
        str(file.relative_to(baked.folder)) for file in baked.folder.rglob("*.*") if file.name != "bake.json"
    )
    return baked


def write(bough, name, content):
    (bough.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def nested_limbs(depth):
    """Each grows at right angles from the middle of the last."""
    parts, start, size = [], np.zeros(3), 4.0
    for level in range(depth):
        along = size * np.array([0, 0, 1] if level % 2 == 0 else [1, 0, 0])
        parts.append(tube([start, start + along], size / 40, (level == 0, True), "bark"))
        start, size = start + along / 2, size * 0.6
    return parts


def clump():
    feet = [[0.1, 0.2, 0], [-0.3, 0.05, 0], [0.25, -0.15, 0]]
    return feet, [card(foot, [0.05 * n, 0.02, 0.4], [0.02, 0.01 * n, 0]) for n, foot in enumerate(feet)]


def test_pivot_painter_rebuilt_from_its_files_is_the_recorded_model(bough):
    models = {"compare__models": '["pivot_painter"]', **OFF}
    bough("fit", "small.toml", "-o", "ash.fit", fit__duration=6, record__tips=24, **models)
    baked = bake(bough, "pivot-painter", compare__fit="ash.fit", **models)
    assert baked.facts["fitted"]
    with Recording(bough.record(compare__fit="ash.fit", **models)) as recording:
        tree = recording.trees["ash"]
        tips, elements = (
            (tree.end[tree.tracked] - [10, 20, 0]) * UNREAL,
            tree["rest/branch"][tree.tracked].astype(int),
        )
        wanted = tree.displacement("pivot_painter/own_noise")[::9] * UNREAL
        rebuilt = np.array([baked.painter_offsets(tips, elements, time) for time in recording.time[::9]])
    stated = baked.facts["error"]["motion_largest_cm"]
    assert np.linalg.norm(rebuilt - wanted, axis=2).max() < stated < 0.3 * rms(wanted)


def test_pivot_painter_is_fitted_to_the_physics_by_default(bough):
    # Short gusts, so that a short record has the wind's own statistics.
    gusty = {"wind__length_scale": 3, "record__tips": 24, **OFF}
    baked = bake(bough, "pivot-painter", fit__duration=40, bake__leaves=0, **gusty)
    with Recording(bough.record(run__duration=40, **gusty)) as recording:
        tree = recording.trees["ash"]
        tips, elements = (
            (tree.end[tree.tracked] - [10, 20, 0]) * UNREAL,
            tree["rest/branch"][tree.tracked].astype(int),
        )
        physics = tree.displacement() * UNREAL
    played = np.array([baked.painter_offsets(tips, elements, time) for time in np.arange(0, 200, 2.3)])
    assert rms(played.mean(axis=0) - physics.mean(axis=0)) < 0.4 * rms(physics.mean(axis=0))
    assert rms(played - played.mean(axis=0)) == pytest.approx(rms(physics - physics.mean(axis=0)), rel=0.35)


def test_our_bake_of_the_houdini_tree_agrees_with_houdini(bough, meshes):  # noqa: F811
    baked = bake(bough, "pivot-painter", meshes / "pp2_houdini_tree.fbx", **UNFITTED)
    texel, parents, pivots = baked.elements()
    theirs = read_exr(meshes / "pp2_houdini_tree.exr").reshape(-1, 4)
    with Recording(bough.record(meshes / "pp2_houdini_tree.fbx", run__duration=0.1, **OFF)) as recording:
        mesh = recording.trees["tree0"]
        their_texel = np.zeros(85, int)
        their_texel[mesh["mesh/element"].astype(int)] = (mesh["mesh/uv1"] * [17, 5]).astype(int) @ [1, 17]
    assert sorted(set(texel)) == sorted(their_texel) == list(range(85))
    assert their_texel[parents[:85]].tolist() == (theirs[their_texel, 3].view(np.uint16) - 1024).tolist()
    assert np.linalg.norm(pivots[:85] - theirs[their_texel, :3], axis=1).max() < 0.02 * 946


def test_a_texture_of_a_few_texels_opens_in_pillow(bough):
    post = tube([[0, 0, 0], [0, 0, 2]], 0.05, material="bark")
    baked = bake(bough, "pivot-painter", write(bough, "post.obj", obj([post])), **UNFITTED)
    assert Image.open(baked.file("axis_texture")).convert("RGBA").size == (4, 1)


def test_a_deep_tree_folds_to_four_levels_about_its_own_origin(bough):
    parts = [part.moved([0.5, 0.25, -0.1]) for part in nested_limbs(6)]
    baked = bake(
        bough, "pivot-painter", write(bough, "é <elm>.obj", obj(parts)), tree__up_axis="y", **UNFITTED
    )
    texel, parents, pivots = baked.elements()
    assert (baked.facts["mesh"], baked.facts["folded_into_four_levels"]) == ("é_elm.glb", 2)
    assert parents[:4].tolist() == [0, 0, 1, 2]
    starts = np.array([part.points[:12].mean(axis=0) for part in parts]) * UNREAL
    np.testing.assert_allclose(pivots[:4], starts[:4], atol=0.3)
    for level, part in enumerate(parts):
        gaps, nearest = KDTree(baked.mesh.places).query(part.points * UNREAL)
        assert gaps.max() < 1e-3
        assert set(texel[nearest]) == {min(level, 3)}
    axes = baked.texture("axis_texture").reshape(-1, 4)
    np.testing.assert_allclose(axes[:2], [[127.5, 127.5, 255, 50], [255, 127.5, 127.5, 30]], atol=1)
    assert not axes[4:].any()


def test_a_tree_over_the_limit_loses_its_smallest_elements_and_is_told(bough):
    whole = bake(bough, "pivot-painter", output="whole", bake__wood_levels=3, **UNFITTED)
    baked = bake(bough, "pivot-painter", bake__most_elements=40, bake__wood_levels=3, **UNFITTED)
    assert baked.facts["elements"] == len(set(baked.elements()[0])) == 40
    assert f"the {whole.facts['elements'] - 40} smallest" in baked.warnings
    assert baked.facts["triangles"] == whole.facts["triangles"]
    extents = [np.sort(one.texture("axis_texture")[..., 3].ravel())[::-1] for one in (whole, baked)]
    assert extents[0][:20].tolist() == extents[1][:20].tolist()


def png(colour, size=(4, 4), kind="PNG"):
    stream = io.BytesIO()
    Image.new("RGB", size, colour).save(stream, kind)
    return stream.getvalue()


@pytest.mark.parametrize(("kind", "moved_to"), [("pivot-painter", 2), ("grass", 3), ("skeleton", 1)])
def test_a_gltfs_materials_textures_and_first_uvs_survive(bough, kind, moved_to):
    file, part = Gltf(), tube([[0, 0, 0], [0, 0, 1], [0, 0, 2]], 0.02, material="Bärk")
    uvs = np.random.default_rng(1).random((2, len(part.points), 2))
    file.node("elm", part, attributes={f"TEXCOORD_{n}": file.accessor(uvs[n]) for n in (0, 1)})
    for colour in ("red", "blue"):
        file.add(
            "textures",
            {"source": file.add("images", {"bufferView": file.view(png(colour)), "mimeType": "image/png"})},
        )
    surface = {"baseColorTexture": {"index": 0}, "baseColorFactor": [0.5, 0.25, 1, 1], "metallicFactor": 0.5}
    rest = {"alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": True}
    file.json["materials"][0] |= {
        "pbrMetallicRoughness": surface,
        "occlusionTexture": {"index": 1, "texCoord": 1},
        **rest,
    }

    mesh = bake(bough, kind, write(bough, "elm.glb", file.binary()), bake__duration=0.5, **UNFITTED).mesh
    (material,) = mesh.json["materials"]
    assert (rest | {"name": "Bärk"}).items() <= material.items()
    own = material["pbrMetallicRoughness"]
    assert (own["baseColorFactor"], own["metallicFactor"]) == ([0.5, 0.25, 1, 1], 0.5)
    for texture, colour in [(own["baseColorTexture"], "red"), (material["occlusionTexture"], "blue")]:
        assert mesh.view(
            mesh.json["images"][mesh.json["textures"][texture["index"]]["source"]]["bufferView"]
        ) == png(colour)
    assert material["occlusionTexture"]["texCoord"] == moved_to
    nearest = KDTree(part.points * UNREAL).query(mesh.places)[1]
    np.testing.assert_allclose([mesh["TEXCOORD_0"], mesh[f"TEXCOORD_{moved_to}"]], uvs[:, nearest], atol=1e-6)


def test_an_objs_textures_are_merged_converted_set_aside_or_named_as_missing(bough):
    write(
        bough,
        "elm.mtl",
        "newmtl bark\nmap_Kd bark.tga\nmap_d mask.png\nmap_Ks shine.png\nmap_Ke lost glow.png\n",
    )
    for name, image in [
        ("bark.tga", png((9, 8, 7), kind="TGA")),
        ("mask.png", png((77, 77, 77), (2, 2))),
        ("shine.png", png("red")),
    ]:
        write(bough, name, image)
    baked = bake(
        bough, "pivot-painter", write(bough, "elm.obj", "mtllib elm.mtl\n" + obj(nested_limbs(2))), **UNFITTED
    )
    merged, lost = baked.mesh.json["images"]
    assert Image.open(io.BytesIO(baked.mesh.view(merged["bufferView"]))).getpixel((3, 3)) == (9, 8, 7, 77)
    assert baked.mesh.json["materials"][0]["alphaMode"] == "MASK"
    assert lost["uri"] == "lost%20glow.png"
    assert "lost glow.png" in baked.warnings
    assert (baked.folder / "textures/shine.png").read_bytes() == png("red")


def test_each_blade_has_its_base_in_its_uvs_and_its_height_in_its_colour(bough):
    feet, blades = clump()
    baked = bake(bough, "grass", write(bough, "tuft.obj", obj(blades)), tree__measured_frequency=2)
    mesh = baked.mesh
    blade = KDTree(np.vstack([part.points for part in blades]) * UNREAL).query(mesh.places)[1] // 4
    np.testing.assert_allclose(mesh["TEXCOORD_2"], (np.array(feet) * UNREAL)[blade, :2], atol=1e-3)
    np.testing.assert_array_equal(mesh["TEXCOORD_1"], mesh["TEXCOORD_2"])
    np.testing.assert_allclose(
        mesh["COLOR_0"], mesh.places[:, [2]] / 40 * [1, 0, 1, 0] + [0, 0.5, 0, 1], atol=1e-5
    )
    assert baked.facts["fitted"]
    assert (
        bake(bough, "grass", "tuft.obj", output="stiff", tree__measured_frequency=4).facts["bend_deg"]
        < baked.facts["bend_deg"]
    )


def test_the_real_clump_has_six_pivots(bough, meshes):  # noqa: F811
    baked = bake(bough, "grass", meshes / "grass_clump.fbx")
    assert len(np.unique(baked.mesh["TEXCOORD_2"], axis=0)) == baked.facts["elements"] == 6


def bent(part):
    return Part(part.points + part.points[:, [2]] ** 2 * [0.02, -0.01, -0.003], part.triangles, part.material)


def as_glb(part):
    file = Gltf()
    file.node("elm", part)
    return file.binary()


WRITERS = {"obj": lambda part: obj([part]), "fbx": fbx, "glb": as_glb}
POLE = tube([[0, 0, 0], [0, 0, 2], [0, 0, 4]], 0.1)


@pytest.mark.parametrize("ending", WRITERS)
def test_a_morph_decodes_to_the_second_mesh_within_its_stated_error(bough, ending):
    names = [
        write(bough, f"{name}.{ending}", WRITERS[ending](part))
        for name, part in [("a", POLE), ("b", bent(POLE))]
    ]
    baked = bake(bough, "morph", *names)
    nearest = KDTree(POLE.points * UNREAL).query(baked.mesh.places)[1]
    wanted, colours = (
        ((bent(POLE).points - POLE.points) * UNREAL)[nearest],
        baked.mesh["COLOR_0"][:, [0, 2, 1]],
    )
    assert baked.facts["maxDistance"] == pytest.approx(32, rel=1e-4)
    np.testing.assert_allclose((colours - 0.5) * 64, wanted, atol=1e-3)
    in_bytes = (np.floor(255 * colours + 0.5) / 255 - 0.5) * 64
    assert np.linalg.norm(in_bytes - wanted, axis=1).max() == pytest.approx(
        baked.facts["error"]["8_bit_cm"], abs=1e-3
    )


def test_a_quad_may_be_cut_either_way_and_a_still_morph_is_grey(bough):
    square = "v 0 0 0\nv 1 0 0\nv {} 0\nv 0 1 0\nf 1 2 3 4\n"
    write(bough, "a.obj", square.format("1 1"))
    assert (
        bake(bough, "morph", "a.obj", write(bough, "b.obj", square.format("0.25 0.25"))).facts["maxDistance"]
        == 75
    )
    assert (bake(bough, "morph", "a.obj", "a.obj", output="still").mesh["COLOR_0"][:, :3] == 0.5).all()


@pytest.mark.parametrize("ending", WRITERS)
def test_meshes_that_differ_are_refused_with_the_first_difference(bough, ending):
    rewired = POLE.triangles.copy()
    rewired[30, 2] = 35
    write(bough, f"a.{ending}", WRITERS[ending](POLE))
    for triangles, words in [(POLE.triangles[:-1], "67 triangles"), (rewired, "triangle 31,")]:
        write(bough, f"b.{ending}", WRITERS[ending](Part(bent(POLE).points, triangles)))
        assert words in bough("bake", "morph", f"a.{ending}", f"b.{ending}", "-o", "out", status=2).stderr
        assert not (bough.folder / "out").exists()


def ring_of(baked, tip, radius):
    """The bark round a tip, without the second vertex at its seam."""
    gaps = np.linalg.norm(baked.mesh.places - tip, axis=1)
    ring = np.nonzero((gaps < 1.01 * radius) & (gaps > 0.4 * radius))[0]
    return ring[np.unique(baked.mesh.places[ring], axis=0, return_index=True)[1]]


def test_a_morph_of_a_tree_is_where_a_steady_wind_leaves_it(bough):
    steady = {
        "tree__species": "pole",
        "wind__turbulence_intensity": 0,
        "wind__speed": 15,
        "run__spin_up": 40,
        **OFF,
    }
    baked = bake(bough, "morph", **steady)
    with Recording(bough.record(**steady)) as recording:
        tree = recording.trees["ash"]
        top, wanted = (
            ring_of(baked, (tree.end[-1] - [10, 20, 0]) * UNREAL, 100 * tree.radius[-1]),
            tree.treetop()[-1] * UNREAL,
        )
    offset = (baked.mesh["COLOR_0"][top][:, [0, 2, 1]].mean(axis=0) - 0.5) * 2 * baked.facts["maxDistance"]
    assert np.linalg.norm(offset - wanted) < 0.01 * np.linalg.norm(wanted)


LOOP = {"bake__duration": 3, "bake__leaves": 0, **OFF}


def offsets_of(baked, frame):
    if baked.facts["kind"] == "vat":
        return baked.vat_offsets(baked.mesh.places, baked.numbers(), frame)
    return baked.skinned_offsets(frame)


@pytest.mark.parametrize("kind", ["vat", "skeleton"])
def test_a_loop_rebuilt_from_its_files_is_the_simulation_within_its_stated_error(bough, kind):
    with Recording(bough.record(**OFF)) as recording:
        tree = recording.trees["ash"]
        tips, radii = (tree.end[tree.tracked] - [10, 20, 0]) * UNREAL, 100 * tree.radius[tree.tracked]
        physics = tree.displacement() * UNREAL
    errors = []
    for bones in (12, 60, 1000):
        baked = bake(bough, kind, output=str(bones), bake__bones=bones, **LOOP)
        stated, frames = baked.facts["error"], range(baked.facts["faded_frames"], 90, 7)
        rings = [ring_of(baked, *tip) for tip in zip(tips, radii, strict=True)]
        rebuilt = [
            [moved[ring].mean(axis=0) for ring in rings] for moved in (offsets_of(baked, n) for n in frames)
        ]
        misses = np.linalg.norm(rebuilt - physics[frames], axis=2)
        assert misses.max() < stated["rigid_largest_cm"] + stated.get("rounding_cm", 0) + 0.02
        assert baked.facts["bones"] <= bones
        errors.append(rms(misses[..., None]) / rms(physics[frames]))
    assert errors[0] < 0.3
    assert errors[1] < errors[0] / 2
    assert errors[2] < 0.003


@pytest.mark.parametrize("kind", ["vat", "skeleton"])
def test_the_loop_has_no_seam(bough, kind):
    baked = bake(bough, kind, bake__bones=20, **LOOP)
    loop = np.array([offsets_of(baked, frame)[::20] for frame in range(90)])
    for order in (1, 2):
        changes = [rms(change) for change in np.diff(np.concatenate([loop[-order:], loop]), order, axis=0)]
        assert max(changes[:order]) < max(changes[order + 1 :])


def test_several_plants_share_one_root_bone_and_dynamic_wind_lists_every_bone(bough):
    parts = nested_limbs(3) + [part.moved([4, 1, 0]) for part in nested_limbs(2)]
    baked = bake(bough, "skeleton", write(bough, "pair.obj", obj(parts)), bake__bones=12, bake__duration=1)
    wind = json.loads((baked.folder / "pair_DynamicWind.json").read_text())
    nodes, (skin,) = baked.mesh.json["nodes"], baked.mesh.json["skins"]
    assert [joint["JointName"] for joint in wind["Joints"]] == [nodes[n]["name"] for n in skin["joints"]]
    assert (len(skin["joints"]), nodes[0]["name"], len(nodes[0]["children"])) == (12, "root", 2)
    assert {joint["SimulationGroupIndex"] for joint in wind["Joints"]} == set(
        range(len(wind["SimulationGroups"]))
    )
    np.testing.assert_allclose(baked.mesh["WEIGHTS_0"].sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(baked.skinned_offsets(0), baked.skinned_offsets(30))
    assert "bake.bones" in bough("bake", "skeleton", "pair.obj", "-o", "few", bake__bones=2, status=2).stderr


def test_dynamic_wind_has_the_keys_of_a_real_file(bough, meshes):  # noqa: F811
    def outline(value):
        if isinstance(value, dict):
            return {key: outline(item) for key, item in value.items()}
        return outline(value[0]) if isinstance(value, list) else type(value)

    ours = (bake(bough, "skeleton", **LOOP).folder / "small_DynamicWind.json").read_text()
    assert outline(json.loads(ours)) == outline(
        json.loads((meshes / "speedtree_simple_DynamicWind.json").read_text())
    )


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_bake_replaces_only_its_own_files_and_only_when_told(bough):
    bake(bough, "pivot-painter", **UNFITTED)
    write(bough, "out/notes.txt", "mine")
    assert "--force" in bough("bake", "morph", "small.toml", "-o", "out", status=2).stderr
    assert "an input" in bough("bake", "morph", "out/small.glb", "-o", "out", "--force", status=2).stderr
    bough("bake", "morph", "small.toml", "-o", "out", "--force")
    left = {file.name for file in (bough.folder / "out").iterdir()}
    assert left == {*Baked(bough.folder / "out").facts["files"], "bake.json", "notes.txt"}


@pytest.mark.parametrize("output", ["out", "new/deeper"])
def test_a_bake_that_cannot_be_written_leaves_all_as_it_was(bough, output):
    bake(bough, "morph")
    before, names = contents(bough.folder), set(bough.folder.rglob("*"))
    result = subprocess.run(
        bough.command("bake", "pivot-painter", "small.toml", "-o", output, "--force", **UNFITTED),
        cwd=bough.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        restore_signals=False,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, f"{output}/preview.html: it could not be written" in result.stderr) == (
        1,
        True,
    )
    assert (contents(bough.folder), set(bough.folder.rglob("*"))) == (before, names)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["pivot", "small.toml"], "pivot-painter, grass"),
        (["vat", "small.toml", "small.toml"], "only a morph"),
        (["vat", "small.toml", "--set=bake.duration=3000"], "bake.duration"),
        (["modal", "small.toml", "--set=bake.fit=false"], "compare.fit"),
    ],
)
def test_what_cannot_be_baked_is_refused(bough, words, said):
    assert said in bough("bake", *words, "-o", "out", status=2).stderr
    assert not (bough.folder / "out").exists()


@pytest.mark.parametrize(
    "stored",
    [
        "pivot-painter",
        "grass",
        "morph",
        "modal",
        "vat",
        "skeleton",
        "articulated",
        "leafy_grass",
        "leafy_morph",
        "leafy_vat",
        "leafy_skeleton",
    ],
)
def test_the_first_format_is_checked_and_played_without_its_tree(bough, root, stored):
    kind = stored.removeprefix("leafy_")
    shutil.copytree(root / "tests/fixtures" / f"bake_format_1_{stored}", bough.folder / "old")
    assert bough.json("check", "old")["faults"] == []
    result = bough(
        "render", "old", "-o", "old.png", "--size=128x128", "--time=0.2", "--json", view__quality="low"
    )
    assert json.loads(result.stdout)["model"] == f"baked {kind}"
    assert "no physics" in result.stderr
