"""The bakes that other engines are tried on."""

import io
from pathlib import Path

import numpy as np
from baked import Baked
from conftest import Bough
from mesh_files import Gltf, card, obj, tube
from PIL import Image
from test_bake import UNFITTED, bake, write
from test_gales import BRIEF, STRANDS
from test_plants import BOUGHS, TRUNK

KINDS = ["pivot-painter", "grass", "morph", "modal", "vat", "skeleton"]
BAKED_SPEED, BAKED_HEADING = 5, 30
HOSTILE = "</script><script>window.broken = true</script><!--<script>"


def sapling_bakes(folder: Path, kinds: list[str]) -> dict[str, Baked]:
    bough = Bough(folder)
    brief = {
        "fit__duration": 12,
        "fit__headings_deg": BAKED_HEADING,
        "wind__heading_deg": BAKED_HEADING,
        "wind__length_scale": 3,
        "record__tips": 24,
        "bake__duration": 1,
        "bake__bones": 30,
        "bake__leaves": 300,
    }
    return {kind: bake(bough, kind, output=kind, bake__name=kind, **brief) for kind in kinds}


def willow_bakes(folder: Path) -> dict[str, Baked]:
    """Strands that hang, for what the shaders do only in a gale."""
    bough = Bough(folder)
    file = write(bough, "willow.obj", "# in metres\n" + obj([TRUNK, *BOUGHS, *STRANDS]))
    return {
        kind: bake(bough, kind, file, output=kind, bake__name=f"willow_{kind}", tree__up_axis="y", **BRIEF)
        for kind in ("pivot-painter", "grass", "modal")
    }


def flagpole_bake(folder: Path) -> Baked:
    """A whole asset: two levels of detail, a collision shape and a pot. Its flag is red above and blue below,
    and cut out at the middle, where the image is green."""
    bough, file = Bough(folder), Gltf()
    for name, sides in [("Pole_LOD0", 12), ("Pole_LOD1", 5), ("UBX_Pole_01", 4)]:
        file.node(
            name, tube([[0, 0, 0], [0, 0, 1], [0, 0, 2], [0, 0, 3]], 0.02, material="bark", sides=sides)
        )
    file.node("Pot", tube([[0, 0, -0.3], [0, 0, 0]], 0.25, material="pot", sides=7))
    uvs = {"TEXCOORD_0": file.accessor([[0, 1], [1, 1], [1, 0], [0, 0]])}
    file.node("Leaf_LOD0", card([0.02, 0, 2.2], [1, 0, 0], [0, 0, 1], "leaves"), attributes=uvs)

    stream, rows = io.BytesIO(), np.array([[255, 0, 0, 255], [0, 255, 0, 0], [0, 0, 255, 255]], np.uint8)
    Image.fromarray(np.repeat(np.repeat(rows[:, None], 64, axis=1), [16, 32, 16], axis=0)).save(stream, "PNG")
    image = file.add("images", {"bufferView": file.view(stream.getvalue()), "mimeType": "image/png"})
    file.add("textures", {"source": image, "sampler": file.add("samplers", {"name": HOSTILE})})
    colours = {"baseColorTexture": {"index": 0}, "metallicFactor": 0}
    file.json["materials"][-1] |= {"pbrMetallicRoughness": colours, "alphaMode": "MASK", "doubleSided": True}
    source = write(bough, "flag.glb", file.binary())
    return bake(bough, "pivot-painter", source, bake__name="Tänne<b>樹", wind__speed=2, **UNFITTED)


def assert_shows_the_flag(picture: Image.Image) -> None:
    pixels = np.asarray(picture.convert("RGB"), int)
    red, green, blue = (np.nonzero(2 * pixels[..., n] - pixels.sum(axis=2) > 60)[0] for n in range(3))
    assert min(len(red), len(blue)) > 500 > 5 * len(green)
    assert red.mean() < blue.mean()
