"""Each fault is planted in a sound bake, and must be named alone."""

import json
import shutil
import subprocess

import numpy as np
import OpenEXR
import pytest
from baked import UNREAL, Baked, read_exr, write_exr
from conftest import Bough
from mesh_files import Gltf, Part, obj
from PIL import Image
from scipy.ndimage import uniform_filter
from test_bake import UNFITTED, bake, clump, nested_limbs, write
from test_real_meshes import meshes  # noqa: F401


class Suspect:
    """A Pivot Painter bake, as another tool would leave it."""

    def __init__(self, baked):
        self.mesh, self.uvs = baked.mesh, baked.mesh["TEXCOORD_1"].copy()
        self.pivots, self.axes = baked.texture("pivot_texture"), baked.texture("axis_texture")
        self.count, self.parents = baked.facts["elements"], baked.elements()[1][: baked.facts["elements"]]
        self.depths = np.zeros(self.count, int)
        for element in range(1, self.count):
            self.depths[element] = self.depths[self.parents[element]] + 1
        self.compression = OpenEXR.ZIP_COMPRESSION

    def set_alpha(self, values):
        self.pivots.reshape(-1, 4)[: self.count, 3] = values

    def set_parents(self, changes):
        parents = self.parents.copy()
        parents[list(changes)] = list(changes.values())
        self.set_alpha(packed(parents))

    def change_pivots(self, change):
        self.pivots[..., :3] = change(self.pivots[..., :3].astype(float))

    def change_axes(self, change):
        self.axes = np.round(255 * change(self.axes / 255)).astype(np.uint8)

    def faults(self, bough):
        self.mesh.save_with(bough.folder / "x.glb", TEXCOORD_1=self.uvs)
        write_exr(bough.folder / "a.exr", self.pivots, self.compression)
        Image.fromarray(self.axes).save(bough.folder / "b.png")
        return faults_of(bough, "x.glb", "b.png", "a.exr")


def packed(indices):
    return (indices + 1024).astype(np.uint16).view(np.float16)


def faults_of(bough, *files):
    result = bough("check", *files, "--json", status=None)
    faults = json.loads(result.stdout)["faults"]
    assert result.returncode == (1 if faults else 0)
    assert all(fault["message"] and fault["mend"] for fault in faults)
    return [fault["kind"] for fault in faults]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return bake(Bough(tmp_path_factory.mktemp("sound")), "pivot-painter", bake__leaves=0, **UNFITTED)


def blurred(image):
    return uniform_filter(image.astype(float), (3, 3, 1), mode="nearest")


def unwrap(count):
    return np.random.default_rng(1).random((count, 2))


def hung_too_deep(suspect):
    first, second = np.nonzero(suspect.depths == 3)[0][:2]
    suspect.set_parents({second: first})


PLANTED = [
    ([], lambda s: None),
    ([], lambda s: setattr(s, "pivots", s.pivots.astype(np.float32))),
    ([], lambda s: setattr(s, "uvs", s.uvs.astype(np.float16))),
    ([], lambda s: s.change_pivots(lambda p: np.add(p, [0, 1, 0]))),
    (["parent_out_of_range"], lambda s: s.set_parents({9: 5000})),
    (["parent_out_of_range"], lambda s: s.set_parents({9: -1})),
    (["parent_out_of_range"], lambda s: s.set_parents({9: s.count})),
    (["parent_out_of_range"], lambda s: s.set_alpha(0)),
    (["parent_cycle"], lambda s: s.set_parents({0: 1})),
    (["parent_cycle"], lambda s: s.set_parents({5: 6, 6: 7, 7: 5})),
    (["depth_as_parent"], lambda s: s.set_alpha(s.depths)),
    (["depth_as_parent"], lambda s: s.set_alpha(s.depths / 3)),
    (["depth_as_parent"], lambda s: s.set_alpha(packed(s.depths))),
    (["depth_as_parent"], lambda s: s.set_alpha(s.depths / 255)),
    (["unpacked_parent"], lambda s: s.set_alpha(s.parents)),
    (["unpacked_parent"], lambda s: s.set_alpha(s.parents / 4096)),
    (["wrong_parents"], lambda s: s.set_alpha(packed(s.parents + 1))),
    (["too_many_levels"], hung_too_deep),
    (["wrong_axes"], lambda s: s.change_pivots(lambda p: p * [1, -1, 1])),
    (["wrong_axes"], lambda s: s.change_pivots(lambda p: p[..., [0, 2, 1]])),
    (["wrong_axes"], lambda s: s.change_axes(lambda a: a[..., [0, 2, 1, 3]])),
    (["wrong_units"], lambda s: s.change_pivots(lambda p: p / 100)),
    (["wrong_units"], lambda s: s.change_pivots(lambda p: 1.5 * p)),
    (["moved_mesh"], lambda s: s.change_pivots(lambda p: np.add(p, [300, 0, 0]))),
    (["far_pivots"], lambda s: s.pivots.__setitem__((0, 5, 0), 900)),
    (["flipped_v"], lambda s: setattr(s, "uvs", [0, 1] + s.uvs * [1, -1])),
    (["flipped_v"], lambda s: setattr(s, "pivots", s.pivots[::-1])),
    (["flipped_v"], lambda s: setattr(s, "axes", s.axes[::-1])),
    (["uvs_off_centre"], lambda s: setattr(s, "uvs", s.uvs - np.array([0.5 / s.pivots.shape[1], 0]))),
    (["uvs_off_centre"], lambda s: setattr(s, "uvs", s.uvs + np.array([0, 0.2 / len(s.pivots)]))),
    (["uvs_off_centre"], lambda s: setattr(s, "uvs", s.uvs * [1, -1])),
    (
        ["uvs_off_centre"],
        lambda s: setattr(s, "uvs", s.uvs + 0.3 * unwrap(len(s.uvs)) / s.pivots.shape[1::-1]),
    ),
    (["lightmap_overwrite"], lambda s: setattr(s, "uvs", unwrap(len(s.uvs)))),
    (["missing_uvs"], lambda s: setattr(s, "uvs", None)),
    (["gamma"], lambda s: s.change_axes(lambda a: a**2.2)),
    (["gamma"], lambda s: s.change_axes(lambda a: a ** (1 / 2.2))),
    (["gamma"], lambda s: s.change_pivots(lambda p: np.sign(p) * np.abs(p) ** (1 / 2.2))),
    (["gamma"], lambda s: s.change_axes(lambda a: a ** (1 / 1.8))),
    (["filtered"], lambda s: s.change_axes(blurred)),
    (["filtered"], lambda s: setattr(s, "pivots", s.pivots[::2, ::2])),
    (["filtered"], lambda s: setattr(s, "pivots", (s.pivots + np.roll(s.pivots, 1, axis=1)) / 2)),
    (["texture_format"], lambda s: s.change_pivots(lambda p: p.clip(0))),
    (["texture_format"], lambda s: setattr(s, "axes", s.axes[..., :3])),
    (["texture_format"], lambda s: s.change_axes(lambda a: a * [1, 1, 1, 0])),
    (["premultiplied"], lambda s: s.change_axes(lambda a: np.dstack([a[..., :3] * a[..., 3:], a[..., 3]]))),
    (["filtered"], lambda s: setattr(s, "pivots", blurred(s.pivots).astype(np.float16))),
    (["filtered"], lambda s: setattr(s, "axes", s.axes[::2, ::2])),
    (["premultiplied"], lambda s: s.change_pivots(lambda p: p * s.pivots[..., 3:])),
]


@pytest.mark.parametrize(
    ("kinds", "plant"), PLANTED, ids=lambda value: "".join(value) if isinstance(value, list) else ""
)
def test_a_planted_fault_is_named_alone(bough, sound, kinds, plant):
    suspect = Suspect(sound)
    plant(suspect)
    assert suspect.faults(bough) == kinds


def test_a_lightmap_over_a_lower_level_of_detail_alone_is_named(bough, sound):
    mesh = sound.mesh
    for kinds, lower in [([], mesh["TEXCOORD_1"]), (["lightmap_overwrite"], unwrap(len(mesh.places)))]:
        file = Gltf()
        for name, uvs in [("Tree_LOD0", mesh["TEXCOORD_1"]), ("Tree_LOD1", lower)]:
            sets = {"TEXCOORD_0": file.accessor(mesh["TEXCOORD_0"]), "TEXCOORD_1": file.accessor(uvs)}
            file.node(name, Part(mesh.places / UNREAL, mesh.triangles), attributes=sets)
        write(bough, "x.glb", file.binary())
        assert faults_of(bough, "x.glb", sound.file("pivot_texture"), sound.file("axis_texture")) == kinds


def test_a_lossy_texture_is_named(bough, sound):
    suspect = Suspect(sound)
    suspect.compression = OpenEXR.B44_COMPRESSION
    assert "lossy_texture" in suspect.faults(bough)


# Saves a texture in each way that Blender may hold it, and as the fault's mend says.
THROUGH_FILMIC = """
import sys, bpy
source, folder = sys.argv[-2:]
given = bpy.data.images.load(source)
bpy.context.scene.view_settings.view_transform = "Filmic"
bpy.context.scene.render.image_settings.file_format = "TARGA"
for name in ("bytes", "floats", "opaque_floats", "mended"):
    image = bpy.data.images.new(name, *given.size, alpha=True, float_buffer="floats" in name)
    if name == "mended":
        image.colorspace_settings.name = "Non-Color"
    image.pixels = [1 if "opaque" in name and n % 4 == 3 else one for n, one in enumerate(given.pixels[:])]
    image.filepath_raw, image.file_format = f"{folder}/{name}.tga", "TARGA"
    image.save() if name == "mended" else image.save_render(image.filepath_raw)
"""


@pytest.mark.parametrize("name", ["bytes", "floats"])
def test_xvectors_that_blender_saved_through_filmic_are_named(bough, root, name):
    """Blender 3.4 made them of this bake's own, by THROUGH_FILMIC."""
    baked = Baked(root / "tests/fixtures/bake_format_1_pivot-painter")
    files = [baked.folder / baked.facts["mesh"], baked.file("pivot_texture")]
    assert faults_of(bough, *files, root / f"tests/fixtures/filmic/{name}.tga", "--threads=1") == [
        "view_transform"
    ]


def test_filmic_is_named_where_a_small_alpha_has_left_the_xvectors_near_white(bough, sound):
    # Read off a float image that Blender 4.2 saved, with its colours over its alpha as the light.
    light = [0, 0.27, 1.061, 1.684, 2.0, 3.375, 4.048, 5.061, 6.438, 8.095, 9.5]
    shown = [0, 0.58, 0.816, 0.875, 0.894, 0.937, 0.949, 0.965, 0.976, 0.984, 0.988]
    axes = sound.texture("axis_texture") / 255
    axes[..., 3] = 40 / 255
    axes[..., :3] = np.interp(axes[..., :3] / axes[..., 3:], light, shown)
    Image.fromarray(np.round(255 * axes).astype(np.uint8)).save(bough.folder / "pale.tga")
    assert faults_of(bough, sound.folder / "small.glb", sound.file("pivot_texture"), "pale.tga") == [
        "view_transform"
    ]


@pytest.mark.long
def test_blenders_filmic_is_named_and_its_mend_works(bough, sound):
    if shutil.which("blender") is None:
        pytest.skip("it needs Debian's package blender")
    command = ["blender", "--background", "--python-exit-code", "1", "--python-expr", THROUGH_FILMIC, "--"]
    subprocess.run(
        [*command, sound.file("axis_texture"), bough.folder], check=True, env={"PATH": "/usr/bin:/bin"}
    )
    files = [sound.folder / "small.glb", sound.file("pivot_texture")]
    # As if its alpha had gone round the transform.
    opaque = np.array(Image.open(bough.folder / "opaque_floats.tga"))
    Image.fromarray(np.dstack([opaque[..., :3], sound.texture("axis_texture")[..., 3]])).save(
        bough.folder / "apart.tga"
    )
    for name in ("bytes", "floats", "apart"):
        assert faults_of(bough, *files, f"{name}.tga") == ["view_transform"], name
    assert faults_of(bough, *files, "mended.tga") == []


def test_the_mend_of_wrong_axes_names_the_change(bough, sound):
    suspect = Suspect(sound)
    suspect.change_pivots(lambda p: p[..., [0, 2, 1]] / 100)
    suspect.faults(bough)
    assert "(x, z, y) times 100" in " ".join(bough("check", "x.glb", "a.exr", status=1).stdout.split())


def test_two_trees_that_share_a_root_are_named(bough):
    parts = nested_limbs(3) + [part.moved([4, 1, 0]) for part in nested_limbs(2)]
    suspect = Suspect(bake(bough, "pivot-painter", write(bough, "pair.obj", obj(parts)), **UNFITTED))
    assert suspect.parents.tolist() == [0, 0, 1, 3, 3]
    suspect.set_parents({3: 0})
    assert suspect.faults(bough) == ["shared_root"]


def test_houdinis_tree_passes_and_its_grass_does_not(bough, meshes):  # noqa: F811
    tree = bough.json("check", *(meshes / f"pp2_houdini_tree.{ending}" for ending in ("fbx", "exr", "tga")))
    assert (tree["elements"], tree["elements_per_level"], tree["faults"]) == (85, [1, 4, 16, 64], [])
    assert faults_of(bough, meshes / "pp2_houdini_grass.fbx") == ["shared_root"]


def test_faults_planted_in_houdinis_pivots_are_named(bough, meshes):  # noqa: F811
    mesh, file, axes = (meshes / f"pp2_houdini_tree.{ending}" for ending in ("fbx", "exr", "tga"))
    places, alpha = np.split(read_exr(file), [3], axis=2)
    parents = alpha.view(np.uint16).astype(int) - 1024
    twigs = ~np.isin(np.arange(85), parents).reshape(parents.shape)
    shuffled = parents.copy()
    shuffled[twigs] = np.random.default_rng(1).permutation(parents[twigs])
    in_srgb = np.where(places < 0.0031308, 12.92 * places, 1.055 * np.abs(places) ** (1 / 2.4) - 0.055)
    with np.errstate(over="ignore"):
        overflowed = 100 * places
    for kind, *channels in [
        ("wrong_parents", places, packed(parents + 1)),
        ("wrong_parents", places, packed(shuffled)),
        ("gamma", in_srgb, alpha),
        ("wrong_units", overflowed, alpha),
    ]:
        write_exr(bough.folder / "a.exr", np.dstack(channels).astype(np.float16))
        assert faults_of(bough, mesh, "a.exr", axes) == [kind]


@pytest.mark.parametrize(
    "name", ["rigged_pine.glb", "speedtree_simple.xml", "welded_tree.fbx", "pp2_houdini_grass.fbx"]
)
@pytest.mark.parametrize("kind", ["pivot-painter", "vat", "skeleton"])
def test_our_bakes_of_real_meshes_pass(bough, meshes, name, kind):  # noqa: F811
    baked = bake(bough, kind, meshes / name, bake__duration=0.2, run__spin_up=0.5, **UNFITTED)
    assert baked.facts["triangles"] == len(baked.mesh.triangles) > 100


def test_the_faults_of_grass(bough):
    mesh = bake(bough, "grass", write(bough, "tuft.obj", obj(clump()[1])), **UNFITTED).mesh
    pivots, colours = mesh["TEXCOORD_2"], mesh["COLOR_0"]
    for kinds, changed in [
        ([], {}),
        (["lightmap_overwrite"], {"TEXCOORD_2": unwrap(len(pivots))}),
        (["lightmap_overwrite"], {"TEXCOORD_1": unwrap(len(pivots))}),
        (["flipped_v"], {"TEXCOORD_2": [0, 1] + pivots * [1, -1]}),
        (["wrong_units"], {"TEXCOORD_2": pivots / 100}),
        (["shared_root"], {"TEXCOORD_2": 0 * pivots}),
        (["wrong_ramp"], {"COLOR_0": 1 - colours}),
        (["missing_colours"], {"COLOR_0": None}),
    ]:
        mesh.save_with(bough.folder / "x.glb", **changed)
        assert faults_of(bough, "x.glb") == kinds


def test_the_faults_of_our_own_formats(bough, root):
    morph = bake(bough, "morph", output="morph")
    morph.mesh.save_with(morph.folder / "small.glb", COLOR_0=morph.mesh["COLOR_0"] ** 2.2)
    assert faults_of(bough, "morph") == ["gamma"]

    vat = bake(bough, "vat", output="vat", bake__duration=0.5, bake__bones=30)
    write_exr(vat.file("rotation_texture"), read_exr(vat.file("rotation_texture"))[:-1])
    vat.mesh.save_with(vat.folder / "small.glb", TEXCOORD_1=[0, 1] + vat.mesh["TEXCOORD_1"] * [1, -1])
    assert faults_of(bough, "vat/small.glb") == ["filtered", "flipped_v"]

    modal, skeleton = (
        Baked(shutil.copytree(root / f"tests/fixtures/bake_format_1_{kind}", bough.folder / kind))
        for kind in ("modal", "skeleton")
    )
    (modal.folder / "fork_filters.bin").write_bytes((modal.folder / "fork_filters.bin").read_bytes()[:-4])
    assert faults_of(bough, "modal") == ["damaged_filters"]
    wind = skeleton.folder / "fork_DynamicWind.json"
    wind.write_text(wind.read_text().replace("root", "Root"))
    assert faults_of(bough, "skeleton") == ["unmatched_joints"]
    (skeleton.folder / "bake.json").unlink()
    assert faults_of(bough, "skeleton/fork.glb") == ["unmatched_joints"]


def test_what_is_missing_is_told(bough, sound):
    copy = Baked(shutil.copytree(sound.folder, bough.folder / "copy"))
    copy.file("noise_texture").unlink()
    (copy.folder / "small.glsl").unlink()
    assert "lost small.glsl, small_noise.tga" in bough("check", "copy", status=1).stdout
    manifest = copy.folder / "bake.json"
    for text, said in [
        (json.dumps(copy.facts | {"kind": "bush"}), '"bush" is not a kind of bake'),
        ("{\n  oops", "it is damaged (parse error at line 2, column 3"),
    ]:
        manifest.write_text(text)
        assert said in bough("check", "copy", status=2).stderr
    manifest.unlink()
    assert "XVectors was not checked" in bough("check", "copy/small.glb", copy.file("pivot_texture")).stderr


def test_what_cannot_be_checked_is_refused(bough, sound):
    mesh, pivots = sound.folder / "small.glb", sound.file("pivot_texture")
    write(bough, "short.exr", pivots.read_bytes()[:-40])
    write(bough, "plain.obj", obj(nested_limbs(1)))
    for words, said in [
        ([mesh, "short.exr"], "short.exr: the EXR cannot be read"),
        ([mesh, "short.exr", "small.toml", "plain.obj"], "two textures"),
        ([mesh, pivots, "small.toml"], "small.toml: it is not a whole EXR"),
        (["plain.obj"], "no textures lie beside it"),
        (["."], "no bake.json"),
    ]:
        assert said in bough("check", *words, status=2).stderr


def test_the_units_of_the_mesh_that_was_baked_do_not_apply_to_the_bake(bough, root):
    folder = root / "tests/fixtures/bake_format_1_pivot-painter"
    assert bough.json("check", folder, tree__units="cm", tree__up_axis="z")["faults"] == []
