"""Finding the plant in a mesh as games have them, of cards, fronds, whips and clumps."""

import numpy as np
import pytest
from mesh_files import Gltf, Part, area_of, ball, card, obj, tube
from test_bake import bake, write

from bough import Recording

BRIEF = {"fit__duration": 4, "fit__headings_deg": 0, "record__tips": 16, "bake__duration": 1}
TRUNK = tube([[0, 0, 0], [0, 0, 3], [0, 0, 6]], 0.1, material="bark")
BOUGHS = [tube([[0, 0, z], [x, 0, z + 0.5]], 0.03, (False, True), "bark") for x, z in ((2, 4), (-2, 4.5))]


def strip(path, across, material="leaves"):
    path = np.asarray(path, float)
    first = 2 * np.arange(len(path) - 1)[:, None]
    points = (path[:, None] + np.outer([-0.5, 0.5], across)).reshape(-1, 3)
    return Part(points, np.vstack([first + np.array([0, 1, 3]), first + np.array([0, 3, 2])]), material)


def fronds(foot, length, count=5):
    """They arch, and their tips hang lower than their feet."""
    share = np.linspace(0, 1, 9)[:, None]
    for heading in 2 * np.pi * np.arange(count) / count:
        out = np.array([np.cos(heading), np.sin(heading), 0])
        arch = (0.03 + share) * out + (1.2 * share - 1.3 * share**2) * [0, 0, 1]
        yield strip(foot + length * arch, 0.14 * length * np.cross([0, 0, 1], out))


def crossed(centre, size, material="leaves"):
    stalk = np.array(centre, float) - [0, 0, size / 2]
    return [card(stalk, [0, 0, size], size * np.array(way), material) for way in ([1, 0, 0], [0, 1, 0])]


def named(**objects):
    file = Gltf()
    for name, part in objects.items():
        file.node(name, part)
    return file


def inspect(bough, parts, **settings):
    content = parts.binary() if isinstance(parts, Gltf) else "# in metres\n" + obj(parts)
    up = {} if isinstance(parts, Gltf) else {"tree__up_axis": "y"}
    return bough.json("inspect", write(bough, "plant", content), **up, **settings)


def pieces_of(bough, parts, **settings):
    (tree,) = inspect(bough, parts, **settings)["trees"]
    return tree["mesh"]["pieces"]


def by_object(pieces):
    return {piece["object"]: piece for piece in pieces}


def test_strands_that_reach_the_ground_hang_from_their_branches(bough):
    tips = np.array([[2, 0, 4.5], [-2, 0, 5]])
    strands = [strip(np.linspace(tip, tip * [1, 1, -0.01], 7), [0, 0.3, 0]) for tip in tips]
    pieces = pieces_of(bough, [TRUNK, *BOUGHS, *strands])
    hung = [piece for piece in pieces if piece["kind"] == "frond"]
    np.testing.assert_allclose([piece["pivot"] for piece in hung], tips, atol=1e-3)
    np.testing.assert_allclose(
        [pieces[piece["parent"]]["pivot"] for piece in hung], [[0, 0, 4], [0, 0, 4.5]], atol=0.01
    )


@pytest.mark.parametrize("tip_radius", [0.003, 0.007, 0.012, 0.02])
@pytest.mark.parametrize("first", ["top", "tip"])
@pytest.mark.parametrize("caps", [(True, True), (False, False)], ids=["closed", "open"])
def test_tubes_that_reach_the_ground_hang_from_their_branches(bough, tip_radius, first, caps):
    tops, order = np.array([[1.6, 0, 4.4], [-1.6, 0, 4.9]]), slice(None, None, 1 if first == "top" else -1)
    radii = np.linspace(0.02, tip_radius, 9)[order]
    whips = [tube(np.linspace(top, top * [1.1, 1, 0], 9)[order], radii, caps, "bark") for top in tops]
    (tree,) = inspect(bough, [TRUNK, *BOUGHS, *whips])["trees"]
    pieces = tree["mesh"]["pieces"]
    hung = sorted(piece["pivot"] for piece in pieces if piece["parent"] > 0)
    np.testing.assert_allclose(hung, tops[::-1], atol=0.01)
    assert [piece["kind"] for piece in pieces] == ["wood"] * 5
    assert "solid_crown" not in str(tree["repairs"])


@pytest.mark.parametrize("top_radius", [0.035, 0.06, 0.08])
def test_a_slim_crown_does_not_hold_up_its_trunk(bough, top_radius):
    share = np.linspace(0, 1, 15)
    crown = tube(
        np.outer(1 + 9 * share, [0, 0, 1]), 0.02 + 0.3 * np.sin(np.pi * share**0.7), material="leaves"
    )
    trunk = tube(np.linspace([0, 0, 0], [0, 0, 1.8], 9), np.linspace(0.08, top_radius, 9), material="bark")
    assert [piece["kind"] for piece in pieces_of(bough, [trunk, crown])] == ["wood", "crown"]


def test_a_stout_prop_stands_on_the_ground(bough):
    limb = tube([[0, 0, 3], [3, 0, 3.5]], 0.08, (False, True), "bark")
    prop = tube(np.linspace([2.4, 0, 0], [2.4, 0, 3.4], 7), 0.04, material="bark")
    assert len(inspect(bough, [TRUNK, limb, prop])["trees"]) == 2


@pytest.mark.parametrize(("tip_radius", "top"), [(0.02, 5), (0.05, 2.5)])
def test_a_trunk_on_stilts_is_the_stem_and_its_roots_hang_from_it(bough, tip_radius, top):
    share, radii = np.linspace(0, 1, 9)[:, None], np.linspace(0.05, tip_radius, 9)
    ways = [np.array([np.cos(turn), np.sin(turn), 0]) for turn in 1.25 * np.arange(5)]
    roots = [
        tube(1.4 * share * way + (1.3 - 1.3 * share**2) * [0, 0, 1], radii, material="bark") for way in ways
    ]
    pieces = pieces_of(bough, [*roots, tube([[0, 0, 1], [0, 0, 2], [0, 0, top]], 0.12, material="bark")])
    assert [piece["parent"] for piece in pieces] == [-1] + [0] * 5
    np.testing.assert_allclose([piece["pivot"] for piece in pieces[1:]], [[0, 0, 0.3]] * 5, atol=0.01)


@pytest.mark.parametrize("plant", ["fern", "palm"])
@pytest.mark.parametrize("apart", [8, 80])
def test_a_plant_is_read_alike_however_far_off_the_next_one_stands(bough, plant, apart):
    def read(parts):
        trees = inspect(bough, parts)["trees"]
        return [
            sorted((piece["kind"], piece["parent"]) for piece in tree["mesh"]["pieces"]) for tree in trees
        ]

    one = list(fronds([0, 0, 0], 0.5)) if plant == "fern" else [TRUNK, *fronds([0, 0, 6], 1.5)]
    assert read(
        [part.moved([x, y, 0]) for x, y in ((0, 0), (apart, 0), (0, apart)) for part in one]
    ) == 3 * read(one)


def test_ferns_that_stand_close_are_each_held_at_their_own_foot(bough):
    one = list(fronds([0, 0, 0.1], 1, 9))
    patch = [part.moved([2.5 * x, 2.5 * y, 0]) for x in range(3) for y in range(3) for part in one]
    trees = inspect(bough, patch)["trees"]
    pivots = np.array([[piece["pivot"] for piece in tree["mesh"]["pieces"]] for tree in trees])
    assert pivots.shape == (9, 9, 3)
    assert np.linalg.norm(pivots[..., :2], axis=2).max() < 0.05
    # Joined, their 81 fronds have one frequency but for rounding.
    (joined,) = inspect(bough, patch, tree__plants="one")["trees"]
    assert joined["first_frequency"] == pytest.approx(trees[0]["first_frequency"], rel=0.1)


def test_a_short_stem_of_a_shrub_keeps_its_leaves(bough):
    stems = [tube([[x, 0, 0], [2 * x, 0, z]], 0.01, material="bark") for x, z in ((-0.05, 2), (0.1, 0.8))]
    leaves = [card([0.1 + z / 8, 0.01, z], [0, 0.08, 0], [0.01, 0, 0], "leaves") for z in (0.4, 0.6, 0.8)]
    trees = inspect(bough, [*stems, *leaves])["trees"]
    assert sum(tree["mesh"]["leaf_cards"] for tree in trees) == 3


def test_a_fern_is_one_plant_whose_fronds_are_held_at_its_foot(bough):
    parts = list(fronds([0, 0, 0], 1))
    found = inspect(bough, parts)
    (tree,) = found["trees"]
    pivots = np.array([piece["pivot"] for piece in tree["mesh"]["pieces"]])
    assert (tree["mesh"]["fronds"], found["warnings"]) == (5, [])
    assert np.linalg.norm(pivots, axis=1).max() < 0.04
    assert tree["leaf_area"] == pytest.approx(sum(map(area_of, parts)), rel=1e-4)
    assert len(inspect(bough, parts, tree__plants="many")["trees"]) == 5


@pytest.mark.parametrize("count", [4, 6])
def test_opposite_fronds_that_rise_from_one_edge_each_bend(bough, count):
    ways = [np.array([np.cos(turn), np.sin(turn), 0]) for turn in 2 * np.pi * np.arange(count) / count]
    leaves = [
        strip(np.outer(range(4), [*way[:2], 1]) + np.array([0, 0, 6]), np.cross([0, 0, 0.6], way))
        for way in ways
    ]
    assert [piece["kind"] for piece in pieces_of(bough, [TRUNK, *leaves])] == ["wood"] + ["frond"] * count


def test_a_card_that_dips_and_rises_again_stays_whole(bough):
    bough_card = strip([[0, 0, 4], [1, 0, 3], [2, 0, 2.5], [3, 0, 3], [4, 0, 4]], [0, 0.4, 0])
    assert [piece["kind"] for piece in pieces_of(bough, [TRUNK, bough_card])] == ["wood", "frond"]


def test_a_frond_that_is_folded_along_its_midrib_stays_whole(bough):
    midrib = np.linspace([0, 0, 6], [3, 0, 6], 13)
    halves = [strip(midrib + side / 2, side) for side in np.array([[0, 0.2, 0.2], [0, -0.2, 0.2]])]
    assert [piece["kind"] for piece in pieces_of(bough, [TRUNK, *halves])] == ["wood", "frond"]


def test_blades_of_grass_stay_many_plants_unless_told(bough):
    feet = np.random.default_rng(2).uniform(-0.02, 0.02, (8, 3)) * [1, 1, 0]
    blades = [card(foot, 3 * foot + [0, 0, 0.3], [0.008, 0.002 * n, 0]) for n, foot in enumerate(feet)]
    assert len(inspect(bough, blades)["trees"]) == 8
    assert [piece["parent"] for piece in pieces_of(bough, blades, tree__plants="one")] == [-1] * 8


def test_crossed_cards_are_one_leaf_or_one_stem(bough):
    sprays = [part for tip in ([2, 0, 4.5], [-2, 0, 5]) for part in crossed(tip, 0.4)]
    leaves = [piece for piece in pieces_of(bough, [TRUNK, *BOUGHS, *sprays]) if piece["kind"] == "leaf"]
    np.testing.assert_allclose([leaf["pivot"] for leaf in leaves], [[2, 0, 4.5], [-2, 0, 5]], atol=1e-3)
    assert [piece["kind"] for piece in pieces_of(bough, crossed([0, 0, 0.5], 1))] == ["frond"]


def test_cards_of_unlike_heights_about_one_middle_are_one_tuft(bough):
    ways = [[np.cos(turn), np.sin(turn), 0] for turn in (0, 1, 2.1)]
    tuft = [card([0, 0, 0], [0, 0, height], way) for height, way in zip((0.8, 0.9, 1), ways, strict=True)]
    assert len(pieces_of(bough, tuft)) == 1
    assert bake(bough, "grass", "plant", tree__up_axis="y").facts["elements"] == 1


def lumpy_tree(seed):
    """A low-poly tree: balls on a trunk whose top is open and widens, so that it looks like its base."""
    random = np.random.default_rng(seed)
    trunk = tube([[0, 0, 0], [0, 0, 1], [0.1, 0, 2]], [0.1, 0.1, 0.15], (True, False))
    middles = [[0, 0, 2.3], *(random.normal([0, 0, 2.4], 0.5, (random.integers(1, 6), 3)))]
    lumps = [ball(middle, random.uniform(0.3, 0.8) if n else 0.8) for n, middle in enumerate(middles)]
    return [trunk, *(Part(lump.points * [1, 0.6, 1], lump.triangles) for lump in lumps)]


@pytest.mark.parametrize("seed", range(8))
def test_a_tree_with_a_solid_crown_stands_on_its_trunk_and_passes_its_check(bough, seed):
    file = write(bough, "toy.obj", obj(lumpy_tree(seed)))
    bake(bough, "pivot-painter", file, output="painted", bake__fit="false", tree__up_axis="y")
    baked = bake(bough, "morph", file, tree__up_axis="y")
    assert baked.facts["origin"][2] == pytest.approx(0, abs=0.01)
    moved = np.abs(baked.mesh["COLOR_0"][:, :3] - 0.5).max(axis=1)
    assert moved[baked.mesh.places[:, 2] < 1].max() < 0.05 * moved.max()


def test_a_pot_stays_still_and_what_grows_in_it_is_one_plant(bough):
    stems = {f"Stem{n}": tube([[x, 0, 0.3], [3 * x, 0, 1]], 0.006) for n, x in enumerate((-0.05, 0, 0.05))}
    pieces = pieces_of(bough, named(Flower_Pot_01=tube([[0, 0, 0], [0, 0, 0.32]], [0.15, 0.2]), **stems))
    assert [piece["object"] for piece in pieces] == list(stems)
    np.testing.assert_allclose([piece["pivot"][2] for piece in pieces], 0.3, atol=0.01)
    nodes = bake(bough, "vat", "plant", bake__duration=1).mesh.json["nodes"]
    assert [node["extras"]["bough"]["purpose"] for node in nodes if "Pot" in node["name"]] == ["ground"]
    assert len(pieces_of(bough, named(Stone_Pine=TRUNK, Bough=BOUGHS[0]))) == 2


@pytest.mark.parametrize(
    ("name", "size", "are_leaves"), [("Leaves", 0.3, True), ("Cards", 1.5, True), ("Peel", 0.3, False)]
)
def test_cards_on_an_atlas_that_is_named_as_wood_are_leaves_or_are_reported_as_bark(
    bough, name, size, are_leaves
):
    atlas = "DogWood_Atlas"
    cards = {f"{name}_{n}": card([0.1, 0, 3 + n], [size, 0, 0], [0, size, 0], atlas) for n in range(3)}
    (tree,) = inspect(bough, named(Trunk=tube([[0, 0, 0], [0, 0, 6]], 0.1, material=atlas), **cards))["trees"]
    assert len(tree["mesh"]["pieces"]) == (4 if are_leaves else 1)
    said = [own for own in tree["repairs"] if own["kind"] == "bark_sheet"]
    assert [(own["count"], "Peel_0" in str(own)) for own in said] == ([] if are_leaves else [(3, True)])


def yard():
    """A tree, with things round it and on it. Its foot is not at the origin."""
    parts = {
        "Trunk": TRUNK,
        "Bough": BOUGHS[0],
        "Lawn": card([-4, 0, 0], [8, 0, 0], [0, 8, 0], "lawn"),
        "Strand": strip(np.linspace([2, 0, 4.5], [2, 0, 0.02], 7), [0, 0.3, 0]),
        "Pot": tube([[-2, 0, 0], [-2, 0, 1]], 0.4, material="clay"),
        "Soil": tube([[-2, 0, 0.8], [-2, 0, 0.9]], 0.3, material="dirt"),
        "Hook": tube([[0, 3, 3], [0, 3, 3.2]], 0.05, material="iron"),
        "Vine": strip(np.linspace([0, 3, 3], [0, 3, 1], 5), [0.1, 0, 0]),
        "Lamp": tube([[1, 0, 4], [1, 0, 4.25]], 0.1, material="iron"),
    }
    rules = {"tree__rigid": '["Strand", "Hook", "Lamp"]', "tree__parents": '{ Vine = "Hook" }'}
    return named(**{name: part.moved([5, 3, 0]) for name, part in parts.items()}), rules


def test_what_stays_still_is_listed_by_name_with_its_reasons(bough):
    file, rules = yard()
    tree, vine = (own["mesh"] for own in inspect(bough, file, **rules)["trees"])
    if len(vine["pieces"]) > len(tree["pieces"]):
        tree, vine = vine, tree
    ruled, by_name = "the experiment says so", "its name or its material's says so"
    reasons = {
        "Lawn": ("it is a wide, level sheet", "it reaches the ground"),
        "Strand": (ruled, "it reaches the ground"),
        "Pot": (by_name, "it reaches the ground"),
        "Soil": (by_name, "it rests on something still"),
        "Hook": (ruled, "the experiment hangs something from it"),
    }
    still = by_object(tree["still_pieces"] + vine["still_pieces"])
    assert {name: (own["why"], own["why_parent"]) for name, own in still.items()} == reasons
    assert [own["object"] for own in vine["still_pieces"]] == ["Hook"]
    assert [own["object"] for own in tree["pieces"]] == ["Trunk", "Bough", "Lamp"]
    np.testing.assert_allclose(still["Pot"]["pivot"], [-2, 0, 0.5], atol=0.03)
    lines = bough("inspect", "plant", **rules).stdout.splitlines()
    for name, (why, why_still) in reasons.items():
        assert any(
            "1 still, as rigid" in own and f"{why}, and {why_still}; in {name}" in own for own in lines
        )


def test_the_ground_of_a_bake_is_listed_as_still_when_that_is_read_again(bough):
    file = named(Trunk=TRUNK, Pot=tube([[0, 0, 0], [0, 0, 1]], 0.4, material="clay"))
    baked = bake(bough, "morph", write(bough, "plant", file.binary()))
    (tree,) = bough.json("inspect", baked.folder / "plant.glb")["trees"]
    still = [(own["object"], own["why"]) for own in tree["mesh"]["still_pieces"]]
    assert still == [("Pot", "the file says so")]


@pytest.mark.parametrize("rules", [{}, {"tree__parents": '{ "Vine*" = "Basket" }'}])
def test_vines_hang_from_their_basket(bough, rules):
    tops = [[x, 0, -0.5] for x in (-0.2, 0.2)]
    vines = {
        f"Vine{n}": strip(np.linspace(top, np.add(top, [0, 0, -1]), 5), [0, 0.08, 0])
        for n, top in enumerate(tops)
    }
    file = named(Basket=tube([[0, 0, -0.7], [0, 0, -0.5]], [0.12, 0.2]), **vines)
    (tree,) = inspect(bough, file, **rules)["trees"]
    (basket,) = tree["mesh"]["still_pieces"]
    assert basket["object"] == "Basket"
    assert ("hangs something" if rules else "no wood") in basket["why_parent"]
    pivots = [piece["pivot"] for piece in tree["mesh"]["pieces"]]
    np.testing.assert_allclose(pivots, np.add(tops, [0, 0, 1.5]), atol=0.01)
    baked = bake(bough, "grass", "plant", **rules)
    vine = next(one for one in baked.mesh.primitives if "COLOR_0" in one["attributes"])["attributes"]
    heights, ramps = baked.mesh.accessor(vine["POSITION"])[:, 1], baked.mesh.accessor(vine["COLOR_0"])[:, 0]
    np.testing.assert_allclose(ramps, -0.5 - heights, atol=1e-5)


@pytest.mark.parametrize("scale", [0.5, 4])
def test_a_frond_curves_alike_at_any_size(bough, scale):
    """An even curve of 0.4 rad moves a tip by a fifth of its length, or less where its weight is the more."""
    blade = strip(np.linspace([0, 0, 0], [0, 0, scale], 9), [0, 0.05 * scale, 0])
    steady = {"wind__turbulence_intensity": 0, "run__duration": 0.1, "fluid__coupling": "off"}
    with Recording(bough.record(write(bough, "blade.obj", obj([blade])), **steady)) as recording:
        assert 0.08 < recording.trees["tree0"].treetop()[-1, 0] / scale < 0.3
