"""The artist's last word on what each piece of a mesh is, and what it hangs from."""

import numpy as np
import pytest
from mesh_files import ball, card, obj, tube
from test_bake import write
from test_plants import BOUGHS, TRUNK, by_object, lumpy_tree, named, pieces_of, strip

SCENE = {
    "Trunk": TRUNK,
    "Bough": BOUGHS[0],
    "Vine": tube([[0.05, 0, 4.1], [1, 0, 3]], 0.02),
    "Sign": card([0.1, 0, 2], [0.4, 0, 0], [0, 0, 0.3]),
    "Flag": strip(np.linspace([0, 0, 5.9], [1.5, 0, 5.9], 6), [0, 0, 0.2], "cloth"),
    "Rock": ball([1, 1, 0.3], 0.3),
}


def test_the_artist_has_the_last_word_on_kinds_and_parents(bough):
    found = by_object(pieces_of(bough, named(**SCENE), tree__rigid="Rock"))
    assert {name: piece["kind"] for name, piece in found.items()} == {
        "Trunk": "wood",
        "Bough": "wood",
        "Vine": "wood",
        "Sign": "leaf",
        "Flag": "frond",
    }
    rules = {
        "tree__rigid": '["rock", "object:S*"]',
        "tree__leaf": "material:cloth",
        "tree__parents": '{ Vine = "Bough", Flag = "at:1 0 4.28" }',
    }
    pieces = pieces_of(bough, named(**SCENE), **rules)
    ruled = by_object(pieces)
    assert [ruled[name]["kind"] for name in ("Sign", "Flag")] == ["rigid", "leaf"]
    assert [pieces[ruled[name]["parent"]]["object"] for name in ("Vine", "Flag")] == ["Bough", "Bough"]
    assert ruled["Flag"]["why"] == "the experiment says so"
    assert ruled["Sign"]["why_parent"] == "it touches its parent"
    assert "1 as rigid" in bough("inspect", "plant", **rules).stdout


def test_paint_picks_pieces_and_a_place_outranks_it(bough):
    file = named(Trunk=TRUNK)
    for z in (3, 4):
        leaf = card([0.1, 0, z], [0.3, 0, 0], [0, 0.3, 0])
        file.node("Leaf", leaf, attributes={"COLOR_0": file.accessor(np.tile([0.216, 0, 0, 1], (4, 1)))})
    painted = {"tree__rigid": "colour:#800000"}
    assert [piece["kind"] for piece in pieces_of(bough, file, **painted)] == ["wood", "rigid", "rigid"]
    pieces = pieces_of(bough, file, tree__leaf='["at:0.3 0 4"]', **painted)
    assert [piece["kind"] for piece in pieces] == ["wood", "rigid", "leaf"]


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("tree__wood", "Trunck", '"Trunk"'),
        ("tree__leaf", "colour:red", "colour:#ff0000"),
        ("tree__leaf", '["at:9 9 9"]', "no part of the plant"),
        ("tree__parents", '{ Vine = "Bough", Bough = "Vine" }', "circle"),
        ("tree__parents", '{ Vine = "vine" }', "same piece"),
    ],
)
def test_a_rule_that_cannot_be_followed_is_refused(bough, key, value, said):
    error = bough(
        "inspect", write(bough, "elm.glb", named(**SCENE).binary()), status=2, **{key: value}
    ).stderr
    assert "elm.glb" in error
    assert said in error


@pytest.mark.parametrize("key", ["rigid", "billboard"])
def test_a_place_with_no_piece_is_refused_though_the_up_axis_is_guessed(bough, key):
    file = write(bough, "toy.obj", obj(lumpy_tree(0)))
    assert "at:9 9 9" in bough("inspect", file, status=2, **{f"tree__{key}": '["at:9 9 9"]'}).stderr
