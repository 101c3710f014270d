"""Meshes that are easily misread give the right wood, or a warning."""

import numpy as np
import pytest
from mesh_files import POLYGON, Gltf, ball, obj, tube

TRUNK = tube([[0, 0, 0], [0, 0, 8]], [0.15, 0.05])
LIMB = tube([[0, 0, 3], [2, 0, 4]], 0.02)
MAP = [500_000, 5_400_000, 250]


def inspect(bough, content):
    """The one tree's facts, and the warnings."""
    (bough.folder / "plant").write_bytes(content if isinstance(content, bytes) else content.encode())
    result = bough.json("inspect", "plant")
    (tree,) = result["trees"]
    return tree, " ".join(result["warnings"])


def assert_alike(tree, other, within):
    for fact in "height", "wood_volume", "first_frequency":
        assert tree[fact] == pytest.approx(other[fact], rel=within)


def test_an_obj_on_a_map_is_the_same_tree(bough):
    here, _ = inspect(bough, obj([TRUNK, LIMB]))
    there, warnings = inspect(bough, obj([TRUNK.moved(MAP), LIMB.moved(MAP)], turn=np.eye(3)))
    assert_alike(there, here, 1e-3)
    assert warnings == ""


def test_floats_far_from_their_origin_draw_a_warning(bough):
    rounded, placed = Gltf(), Gltf()
    rounded.node("trunk", TRUNK.moved([200_000, 0, 0]))
    placed.node("trunk", TRUNK, translation=[200_000, 0, 0])
    assert "single precision" in inspect(bough, rounded.binary())[1]
    assert inspect(bough, placed.binary())[1] == ""


def drums(count, caps, sides=12, share=1):
    """The trunk in lengths, each of which fills a share of its place."""
    middles = (np.arange(count) + 0.5) / count
    reach = [-4 * share / count, 4 * share / count]
    return [
        tube(np.outer(np.add(8 * m, reach), [0, 0, 1]), 0.15 - 0.1 * m, caps, sides=sides) for m in middles
    ]


@pytest.mark.parametrize("caps", [(True, True), (False, False), (True, False)])
@pytest.mark.parametrize(("count", "sides"), [(40, 6), (160, 12)])
def test_a_stack_of_drums_is_a_pole(bough, caps, count, sides):
    pole, _ = inspect(bough, obj([tube([[0, 0, 0], [0, 0, 8]], [0.15, 0.05], sides=sides)]))
    stack, warnings = inspect(bough, obj(drums(count, caps, sides)))
    assert_alike(stack, pole, 0.02)
    assert (stack["cylinders"], warnings) == (count, "")


def test_wood_that_falls_short_of_its_mesh_draws_a_warning(bough):
    assert "too stiff" in inspect(bough, obj(drums(20, (True, True), share=0.6)))[1]
    tree, warnings = inspect(bough, obj([tube([[0, 0, 0], [0, 0, 1]], 0.2), ball([0, 0, 4.5], 4)]))
    assert "wrong height" in warnings
    assert tree["height"] == pytest.approx(8.5, rel=1e-3)


def test_a_slender_stem_on_a_thinner_foot_is_wood(bough):
    tree, _ = inspect(bough, obj([tube([[0, 0, 0], [0, 0, 1]], 0.1), tube([[0, 0, 1], [0, 0, 8]], 0.16)]))
    assert tree["wood_volume"] == pytest.approx(np.pi * POLYGON**2 * (0.1**2 + 7 * 0.16**2), rel=0.01)


def test_a_root_flare_is_bark_but_a_skirt_of_needles_is_not(bough):
    flare = tube([[0, 0, 0], [0, 0, 0.5]], [0.5, 0.15], caps=(False, False))
    assert inspect(bough, obj([TRUNK, flare]))[0]["leaf_area"] == 0
    assert inspect(bough, obj([TRUNK, flare.moved([0, 0, 3])]))[0]["leaf_area"] > 1


@pytest.mark.parametrize(
    ("comment", "unit", "is_doubted"),
    [
        ("converted from feet; units are meters", 1, False),
        ("units: ft (converted from cm)", 0.3048, False),
        ("units: m, scanned in feet", 1, True),
    ],
)
def test_a_comment_gives_the_present_unit(bough, comment, unit, is_doubted):
    tree, warnings = inspect(bough, f"# {comment}\n" + obj([TRUNK]))
    assert (tree["mesh"]["unit"], "tree.units" in warnings) == (unit, is_doubted)


FACES = {
    "a dart": [(0, 0), (2, 1), (0, 2), (1, 1)],
    "an L": [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)],
    "a comb": [
        (0, 0),
        (5, 0),
        (5, 3),
        (4, 3),
        (4, 1),
        (3, 1),
        (3, 3),
        (2, 3),
        (2, 1),
        (1, 1),
        (1, 3),
        (0, 3),
    ],
    "corners in a row": [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (0, 2)],
    "a cut to a hole": [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)],
}


@pytest.mark.parametrize("shape", FACES)
def test_an_objs_face_keeps_its_area_from_whichever_corner_it_starts(bough, shape):
    corners = 0.1 * np.array(FACES[shape])
    x, y = corners.T
    area = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    text = "# in metres\n" + obj([TRUNK]) + "usemtl leaves\n"
    for start in range(len(corners)):
        text += "".join(f"v {0.15 + a} {1 + 0.5 * start + b} 0\n" for a, b in np.roll(corners, start, axis=0))
        text += "f " + " ".join(map(str, range(-len(corners), 0))) + "\n"
    tree, _ = inspect(bough, text)
    assert tree["leaf_area"] == pytest.approx(len(corners) * area, rel=1e-6)
