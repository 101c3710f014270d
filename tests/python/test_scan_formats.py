"""Every dialect of scan gives the tree that was written, and a bad file says what is wrong with it."""

import subprocess
from dataclasses import replace

import dialects
import numpy as np
import pytest
from dialects import BINARY_DIALECTS, DIALECTS, TEXT_DIALECTS, random_wood

from bough import Recording

WOOD = random_wood(1)


def save(bough, content):
    """The name says nothing of the format."""
    (bough.folder / "tree.dat").write_bytes(content)
    return "tree.dat"


def exported(bough, content, **settings):
    bough("export", save(bough, content), "-o", "out.csv", "--force", **settings)
    return np.loadtxt(bough.folder / "out.csv", delimiter=",", skiprows=1, ndmin=2)


def assert_same_tree(table, wood):
    """Whatever the order of the rows, which the distinct radii undo."""
    order = np.argsort(-table[:, 8])
    assert table[order, 8] == pytest.approx(wood.radius, abs=1e-12)
    assert table[order, 2:8] == pytest.approx(
        np.hstack([wood.start, wood.end]) - np.tile(wood.start[0], 2), abs=1e-8
    )
    assert np.array_equal(np.append(np.argsort(order), -1)[table[order, 1].astype(int)], wood.parent)


def refusal(bough, content, **settings):
    message = bough("inspect", save(bough, content), status=2, **settings).stderr
    assert "tree.dat" in message
    return message


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_gives_the_tree_that_was_written(bough, dialect):
    for seed in (1, 2, 3):
        wood = random_wood(seed)
        assert_same_tree(exported(bough, DIALECTS[dialect](wood, bough.folder)), wood)
    assert bough.json("inspect", "tree.dat")["trees"][0]["repairs"] == []


@pytest.mark.parametrize("dialect", TEXT_DIALECTS)
def test_text_saved_on_windows_gives_the_same_tree(bough, dialect):
    text = DIALECTS[dialect](WOOD, bough.folder).decode().replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        assert_same_tree(exported(bough, text.encode(encoding)), WOOD)


@pytest.mark.parametrize("dialect", sorted(set(DIALECTS) - {"mtg", "mtg_from_a_spreadsheet"}))
def test_units_and_up_axis_can_be_overridden(bough, dialect):
    def y_up_cm(points):
        return 100 * points[:, [0, 2, 1]] * [1, 1, -1]

    odd = replace(WOOD, start=y_up_cm(WOOD.start), end=y_up_cm(WOOD.end), radius=1000 * WOOD.radius)
    content = DIALECTS[dialect](odd, bough.folder)
    assert_same_tree(
        exported(bough, content, tree__units="cm", tree__radius_units="mm", tree__up_axis="y"), WOOD
    )
    assert "tree.units" in " ".join(bough.json("inspect", "tree.dat", tree__repair="minimal")["warnings"])


@pytest.mark.parametrize("dialect", [*BINARY_DIALECTS, "ply"])
def test_a_file_with_a_stated_size_is_refused_wherever_it_is_cut(bough, dialect):
    content = DIALECTS[dialect](WOOD, bough.folder)
    for size in np.random.default_rng(1).integers(0, len(content) - 8, 12):
        refusal(bough, content[:size])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_damaged_file_never_crashes(bough, dialect):
    content = DIALECTS[dialect](WOOD, bough.folder)
    random = np.random.default_rng(2)
    for _ in range(8):
        damaged = bytearray(content[: random.integers(len(content) // 2, 2 * len(content))])
        damaged[random.integers(len(damaged))] = random.choice(list(b"-9,\t\n^x"))
        result = subprocess.run(
            bough.command("inspect", save(bough, damaged)), cwd=bough.folder, capture_output=True, timeout=60
        )
        assert result.returncode in (0, 2), result.stderr


def test_treeqsm_text_cut_between_rows_draws_a_warning(bough):
    content = b"\n".join(dialects.qsm_text(WOOD).split(b"\n")[:20])
    assert "seems to be cut short" in bough.json("inspect", save(bough, content))["warnings"][0]


def test_a_file_of_the_wrong_kind_is_named_for_what_it_is(bough):
    points = np.random.default_rng(1).uniform(size=(50, 3))
    axes = b"property float x\nproperty float y\nproperty float z\n"
    cloud = b"ply\nformat ascii 1.0\nelement vertex 50\n" + axes + b"end_header\n"
    assert "point cloud" in refusal(bough, cloud + dialects.lines("", points, " "))
    assert "not a known kind of tree file" in refusal(bough, dialects.lines("", points, " "))
    assert "does not hold the rows' parents" in refusal(
        bough, dialects.lines("", np.pad(points, ((0, 0), (3, 6))) + np.eye(12)[6])
    )
    assert 'no TreeQSM model among its variables "P"' in refusal(
        bough, dialects.mat5(bough.folder, {"P": points})
    )
    assert "no feature XX" in refusal(bough, dialects.mtg(WOOD).replace(b"XX", b"Length"))
    assert "trunks alone" in refusal(bough, b"# tree base list\nx,y,z,radius\n1,2,0,0.1\n")
    assert "empty" in refusal(bough, b"")


def test_a_cycle_is_an_error_that_names_its_place(bough):
    looped = replace(WOOD, parent=np.where(np.arange(30) == 5, 5, WOOD.parent))
    assert "line 6: this cylinder is its own ancestor" in refusal(bough, dialects.qsm_text(looped))
    assert "T.cylinder, row 6: this" in refusal(
        bough, dialects.mat5(bough.folder, {"T": dialects.qsm_struct(looped)})
    )
    assert "line 3, node 6: this" in refusal(bough, dialects.ray_cloud(looped))
    assert "it closes a cycle" in refusal(bough, dialects.ply(WOOD, extra_edges=[(30, 25, 0.01)]))


def test_an_axis_of_any_length_is_only_a_direction(bough):
    table = dialects.qsm_matrix(WOOD)
    table[[3, 7], 5:8] *= [[841], [0.5]]
    assert_same_tree(exported(bough, dialects.lines("", table)), WOOD)
    (repair,) = bough.json("inspect", "tree.dat")["trees"][0]["repairs"]
    assert (repair["kind"], repair["count"]) == ("axis_length", 2)


def test_a_ply_with_radii_on_its_vertices_tapers_along_a_stem_but_not_into_a_side_branch(bough):
    vertices = "0 0 0 0.2\n0 0 2 0.1\n0 0 4 0.06\n1 0 3 0.02\n"
    header = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(
        f"property float {n}\n" for n in ("x", "y", "z", "radius")
    )
    edges = "element edge 3\nproperty int vertex1\nproperty int vertex2\nend_header\n"
    assert exported(bough, (header + edges + vertices + "1 0\n1 2\n3 1\n").encode())[:, 8] == pytest.approx(
        [0.15, 0.08, 0.02]
    )


STAND = [random_wood(seed, 10 + seed, (500_000 + 4 * seed, 6_000_000 - seed, 80 + seed)) for seed in range(3)]


@pytest.mark.parametrize("dialect", ["ray_cloud", "mat", "mat_7_3", "mtg"])
def test_a_stand_keeps_its_plan_and_one_tree_can_be_picked(bough, dialect):
    stand = [replace(wood, start=wood.start - [5e5, 6e6, 0], end=wood.end - [5e5, 6e6, 0]) for wood in STAND]
    write = {
        "ray_cloud": lambda: dialects.ray_cloud(*stand),
        "mat_7_3": lambda: dialects.mat73(bough.folder, *STAND),
        "mtg": lambda: dialects.mtg(*stand),
        "mat": lambda: dialects.mat5(bough.folder, {"QSM": dialects.struct_array(*STAND)}),
    }
    content = write[dialect]()
    assert_same_tree(exported(bough, content, tree__index=2), stand[2])
    assert "0 to 2" in refusal(bough, content, tree__index=3)

    table = exported(bough, content, tree__position="10,0,0", tree__yaw_deg=90)
    assert table[table[:, 1] == -1, 2:5] == pytest.approx(
        np.array([[9, -4, 0], [10, 0, 0], [11, 4, 0]]), abs=1e-6
    )
    trees = bough.json("inspect", "out.csv")["trees"]
    assert [(tree["name"], tree["cylinders"]) for tree in trees] == [
        ("tree0", 10),
        ("tree1", 11),
        ("tree2", 12),
    ]


def test_a_recorded_stand_is_repeated_by_its_own_experiment(bough):
    save(bough, dialects.mat5(bough.folder, {"QSM": dialects.struct_array(*STAND)}))
    bough.record(
        "tree.dat", "first.h5", tree__name="plot", tree__height=6, run__duration=1, fluid__coupling="off"
    )
    (bough.folder / "again.toml").write_text(bough("inspect", "first.h5", "--config").stdout)
    with Recording(bough.folder / "first.h5") as first, Recording(bough.record("again.toml")) as second:
        assert list(first.trees) == list(second.trees) == ["plot_0", "plot_1", "plot_2"]
        assert max(tree.end[:, 2].max() for tree in first.trees.values()) == pytest.approx(6)
        for name, tree in first.trees.items():
            assert np.array_equal(tree.displacement(), second.trees[name].displacement())


def test_of_several_fits_the_chosen_one_is_used_unless_another_is_picked(bough):
    fits = [random_wood(seed) for seed in (4, 5, 6)]
    content = dialects.mat5(
        bough.folder, {"QSMs": dialects.struct_array(*fits[1:]), "OptQSM": dialects.qsm_struct(fits[0])}
    )
    assert_same_tree(exported(bough, content), fits[0])
    assert "holds 3 fits" in bough.json("inspect", "tree.dat")["warnings"][0]
    assert_same_tree(exported(bough, content, tree__index=2), fits[2])


def test_an_experiment_saved_on_windows_finds_its_tree(bough):
    (bough.folder / "trees").mkdir()
    (bough.folder / "trees" / "new oak.csv").write_bytes(dialects.bough_csv(WOOD))
    paths = (r'"trees\new oak.csv"', r'"trees\\new oak.csv"', r"'.\Trees\New Oak.CSV'")
    for path, encoding in zip(paths, ("utf-8-sig", "utf-16", "cp1252"), strict=True):
        (bough.folder / "x.toml").write_bytes(f"# 20 °C\r\n[[tree]]\r\nfile = {path}\r\n".encode(encoding))
        assert bough.json("inspect", "x.toml")["trees"][0]["cylinders"] == 30


def test_export_replaces_nothing_unasked_and_never_its_input(bough):
    content = dialects.bough_csv(WOOD)
    (bough.folder / "tree.csv").write_bytes(content)
    assert "--force" in bough("export", "small.toml", "-o", "tree.csv", status=2).stderr
    assert "is an input" in bough("export", "tree.csv", "-o", "tree.csv", "--force", status=2).stderr
    assert (bough.folder / "tree.csv").read_bytes() == content


@pytest.mark.parametrize("dialect", ["bough", "archi", "ray_cloud", "mtg"])
def test_a_long_text_cut_within_its_last_number_draws_a_warning(bough, dialect):
    content = DIALECTS[dialect](random_wood(1, 150), bough.folder)
    for cut in (0, 2):
        warnings = bough.json("inspect", save(bough, content[: len(content) - cut] + b"1"[: cut // 2]))[
            "warnings"
        ]
        assert any("cut short" in warning for warning in warnings) == (cut > 0)


def qsm_under(header, order, scale=1):
    return dialects.lines(header, (dialects.qsm_matrix(WOOD, 11) * scale)[:, order], "\t")


IN_CM = [100] * 5 + [1] * 6
NODES = np.column_stack(
    [np.vstack([WOOD.start[:1], WOOD.end]), np.append(1, WOOD.radius), np.append(-1, WOOD.parent + 1)]
)
BY_ROW = "radius,length,start_x,start_y,start_z,axis_x,axis_y,axis_z,parent"
CYLINDERS = np.column_stack([np.arange(30), WOOD.parent, WOOD.start, WOOD.end, WOOD.radius])
RESPELT = {
    "TreeQSM's header in cm": qsm_under(
        "radius (cm)\tlength (cm)\tstart_point\taxis_direction\tparent\textension", range(10), IN_CM
    ),
    "TreeQSM's header over a row of units": qsm_under(
        "radius\tlength\tstart\t\t\taxis\t\t\tparent\ncm\tcm\tcm\t\t\t\t\t\t-", range(9), IN_CM
    ),
    "TreeQSM's header in another order": qsm_under(
        "length\tradius\taxis_direction\tstart_point\tbranch\tparent", [1, 0, 5, 6, 7, 2, 3, 4, 10, 8]
    ),
    "rows counted from 0": dialects.lines(BY_ROW, dialects.qsm_matrix(WOOD)[:, :9] - np.eye(9)[8]),
    "rows counted from 1 under a root of -1": dialects.lines(
        BY_ROW, dialects.qsm_matrix(WOOD)[:, :9] - np.outer(WOOD.parent < 0, np.eye(9)[8])
    ),
    "units after the names": dialects.lines(
        "id,parent,x0_cm,y0,z0,x1,y1,z1,radius_mm", CYLINDERS * [1, 1, *[100] * 6, 1000]
    ),
    "raycloudtools in cm": dialects.lines(
        "x (cm),y (cm),z (cm),radius (cm),parent_id", [(NODES * [100, 100, 100, 100, 1]).ravel()]
    ),
    "a node in each row": dialects.lines("x,y,z,radius,parent_id", NODES),
    "nodes with ids": dialects.lines("x,y,z,radius,parent,id", np.c_[NODES, np.arange(31)][::-1]),
}


@pytest.mark.parametrize("spelling", RESPELT)
def test_what_a_header_says_is_heeded(bough, spelling):
    assert_same_tree(exported(bough, RESPELT[spelling]), WOOD)


def test_a_header_that_contradicts_treeqsm_and_lacks_a_field_is_refused(bough):
    content = qsm_under("radius\tlength\taxis\tbase\tparent\textension", [0, 1, 5, 6, 7, 2, 3, 4, 8, 9])
    assert "has no column" in refusal(bough, content)


def test_a_leaf_area_has_its_unit_and_a_tree_is_named_once(bough):
    header = b"tree,id,parent,x0,y0,z0,x1,y1,z1,radius,leaf_area (cm2)\n"
    rows = b"A,0,-1,0,0,0,0,0,2,0.05,0\n,1,0,0,0,2,0,0,3,0.03,500\n"
    (tree,) = bough.json("inspect", save(bough, header + rows))["trees"]
    assert tree["leaf_area"] == pytest.approx(0.05)
    assert '"acres" is unknown' in refusal(bough, header.replace(b"cm2", b"acres") + rows)


def test_two_trees_are_never_fused_in_silence(bough):
    table = b"id,parent,x0,y0,z0,x1,y1,z1,radius\n0,-1,0,0,0,0,0,20,0.1\n1,-1,1,0,0,1,0,20,0.1\n"
    assert "line 3: this cylinder has no parent" in bough("inspect", save(bough, table)).stderr
    header = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(
        f"property float {name}\n" for name in ("x", "y", "z", "radius", "parent")
    )
    slope = "end_header\n0 0 0 0.2 -1\n0 0 20 0.1 0\n4 0 3 0.2 -1\n4 0 23 0.1 2\n"
    assert len(bough.json("inspect", save(bough, (header + slope).encode()))["trees"]) == 2
