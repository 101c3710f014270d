"""`bough survey`, on poles whose every answer is known."""

import warnings

import numpy as np
import pandas as pd
import pytest
from conftest import OUTSIDE_DATA, Bough
from sweeping import NASTY, rows_of

from bough import BoughError, BoughWarning, Recording
from bough.measured import MeasuredTable
from bough.surveys import agreements, survey

HEADER = "id,parent,x0,y0,z0,x1,y1,z1,radius\n"
POLES = {"pole1": (4, 0.1), "pole2": (5, 0.1), "pole3": (6, 0.2), NASTY[1]: (3, 0.1)}  # height and radius
PLAIN = {"run__gravity": 0, "tree__max_segment_length": 0.25, "tree__repair": "minimal", "tree__density": 800}
PLAIN |= {"wind__profile": "uniform", "storm__turbulence_intensity": 0, "tree__rupture_modulus": 1e6}
RATIOS = np.array([1.1, 1.0, 1.3])  # of predicted to measured


def frequency(height, radius, modulus=9e9):
    return 1.87510**2 / (2 * np.pi * height**2) * np.sqrt(modulus / 800) * radius / 2


def write_pole(path, height=4, radius=0.1):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(f"{HEADER}0,-1,0,0,0,0,0,{height},{radius}\n")


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    bough = Bough(tmp_path_factory.mktemp("survey"))
    for name, size in POLES.items():
        write_pole(bough.folder / "scans" / f"{name}.csv", *size)
    (bough.folder / "scans" / f"{NASTY[0]}.csv").write_text(HEADER + "0,-1,0,0,0,0,0,4,thick\n")
    (bough.folder / "scans/notes.txt").write_text("Scanned in May.")
    measured = [frequency(*size) / ratio for size, ratio in zip(POLES.values(), RATIOS, strict=False)]
    rows = "".join(f"{n + 1};{value:.5f};\r\n".replace(".", ",") for n, value in enumerate(measured))
    text = f"Plot 7\r\nTree no.;Frequency (Hz);MOE (GPa)\r\n{rows}{NASTY[1]};NA;4,5\r\n99;1,0;\r\n"
    (bough.folder / "scans/Measured.csv").write_text(text, encoding="utf-16")
    bough.said = bough("survey", "scans", "-o", "out", status=1, **PLAIN)
    return bough


def test_each_pole_has_the_row_that_beam_theory_gives_it(surveyed):
    trees = pd.read_csv(surveyed.folder / "out/trees.csv")
    trees = trees.set_index(trees["tree"].str.removeprefix("'")).loc[list(POLES)]
    height, radius = np.array(list(POLES.values())).T
    strength = 1e6 * np.pi / 4 * radius**3
    # The steady breeze is a power law, which is 5 m/s at 15 m.
    moment = 1.225 * 0.82 * radius * 15**-0.1
    moment *= (height**2.1 - 1.3**2.1) / 2.1 - 1.3 * (height**1.1 - 1.3**1.1) / 1.1
    known = {
        "height": height,
        "dbh": 2 * radius,
        "mass": 800 * np.pi * radius**2 * height,
        "sway_frequency": frequency(height, radius, np.array([9e9, 9e9, 9e9, 4.5e9])),
        "sway_damping_ratio": 0.05,
        "breaking_speed": np.sqrt(strength / (1.225 * radius * height**2 / 2)),
        "critical_wind": np.sqrt(strength / moment),
    }
    for column, values in known.items():
        np.testing.assert_allclose(trees[column], values, rtol=0.02, err_msg=column)


def test_the_bias_and_r2_are_those_that_were_put_in(surveyed):
    (row,) = pd.read_csv(surveyed.folder / "out/tables/agreement.csv").itertuples()
    predicted = np.array([frequency(*size) for size in POLES.values()])[:3]
    assert (row.quantity, row.trees) == ("sway_frequency", 3)
    assert row.bias == pytest.approx(RATIOS.mean() - 1, abs=0.01)
    assert row.r2 == pytest.approx(np.corrcoef(predicted, predicted / RATIOS)[0, 1] ** 2, abs=0.01)
    assert (surveyed.folder / "out/figures/agreement.png").exists()


def test_a_bad_scan_loses_no_other_and_names_stay_text(surveyed):
    rows = {row["tree"]: row for row in rows_of(surveyed.folder / "out/trees.csv")}
    assert set(rows) == {"pole1", "pole2", "pole3", NASTY[0], "'" + NASTY[1]}
    assert rows[NASTY[0]]["status"] == "failed"
    for words in ("line 2", "passed over, as no tree is in them: notes.txt", "'99' on line 7"):
        assert words in surveyed.said.stderr
    assert NASTY[0] not in (surveyed.folder / "out/index.html").read_text()


def test_nothing_is_overwritten(surveyed):
    before = (surveyed.folder / "out/trees.csv").read_bytes()
    assert "--force" in surveyed("survey", "scans", "-o", "out", status=2).stderr
    assert (surveyed.folder / "out/trees.csv").read_bytes() == before
    write_pole(own := surveyed.folder / "own/trees.csv")
    surveyed("survey", "own", "-o", "own", "--force", status=2)
    assert own.read_text().startswith(HEADER)


def test_a_pattern_and_a_file_of_several_trees_give_a_row_for_each_tree(tmp_path):
    write_pole(tmp_path / "a/t.csv")
    write_pole(tmp_path / "b/t.csv", 5)
    rows = "0,-1,0,0,0,0,0,6,0.1,x\n1,-1,9,0,0,9,0,1,0.1,y\n"
    (tmp_path / "b/plot.csv").write_text(HEADER.replace("\n", ",tree\n") + rows)
    trees = survey(tmp_path / "*/*.csv").set_index("tree")
    assert trees["height"].to_dict() == {"a/t.csv": 4, "plot/0": 6, "plot/1": 1, "b/t.csv": 5}
    assert trees["critical_wind"].isna().tolist() == [False, False, True, False]
    assert agreements(trees).empty


def test_the_damping_of_a_tree_in_leaf_is_that_of_its_decay(bough):
    write_pole(bough.folder / "pole.csv", 5, 0.04)
    tree = {"tree__leaf_area": 20, "tree__damping_ratio": 0.01}
    (row,) = bough.json("survey", "pole.csv", "-o", "out", **tree)["trees"]
    calm = {
        "wind__speed": 0,
        "fluid__coupling": "off",
        "run__duration": 12,
        "pull__force": 0.2,
        "pull__release": 0,
    }
    with Recording(bough.record("pole.csv", **tree, **calm)) as run:
        time, sway = np.asarray(run.time), np.asarray(run.trees["tree0"].treetop())[:, 0]
    peaks = np.flatnonzero((sway[1:-1] > sway[:-2]) & (sway[1:-1] > sway[2:]))[1:] + 1
    decay = -np.polyfit(time[peaks], np.log(sway[peaks]), 1)[0] / (2 * np.pi * row["sway_frequency"])
    assert row["sway_damping_ratio"] == pytest.approx(decay, rel=0.05)
    assert decay > 0.02


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["none/*.mat"], "no such file"),
        (["bad.csv"], "no file holds a tree"),
        (["pole.csv", "--set=tree.densty=3"], "Did you mean"),
        (["pole.csv", "--set=tree.density=3"], "must be from"),
        (["pole.csv", "--measured=bad.csv"], "bad.csv: it needs a header"),
    ],
)
def test_bad_input_is_refused_before_any_work(bough, words, cause):
    write_pole(bough.folder / "pole.csv")
    (bough.folder / "bad.csv").write_text("nothing")
    assert cause in bough("survey", *words, "-o", "out", status=2).stderr
    assert not (bough.folder / "out").exists()


def read(folder, text):
    (folder / "m.csv").write_text(text)
    return MeasuredTable(folder / "m.csv").matched([("ash07", "ash07.mat"), ("ash08", "ash08.mat")])


@pytest.mark.parametrize(
    "text",
    [
        "file,species,sway_in_leaf_hz,dbh_cm,damping\nash07.mat,ash,NA,NA,NA\nash08.mat,ash,0.25,30,0.05\n",
        "Tree\tSpecies\tPeriod\tDBH\tDamping\n\t\ts\tmm\t%\n7\t\t-9999\t0\t\n8\tFRAXEX\t4\t300\t5\n",
        '"","scan","species","f0","DBH..cm.","damping"\n'
        '"1","C:\\a\\ASH08.las","Fraxinus excelsior",.25,30,5%\n',
        "id;file;species;measured frequency [Hz];Diameter (m);damping (%)\n7;ash08;Ash;0,25;0,3;5\n;;;;;\n",
    ],
)
def test_measurements_are_read_however_they_were_saved(tmp_path, text):
    found = read(tmp_path, text)
    assert found[1].values == pytest.approx({"sway_frequency": 0.25, "dbh": 0.3, "sway_damping_ratio": 0.05})
    assert found[1].settings == {"tree.species": "ash"}
    assert 0 not in found or not found[0].values


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tree,dbh\nash07,31", "line 2: in column 'dbh', 31 is unlikely in m"),
        ("tree,dbh (hands)\nash07,3", "line 1: .* 'hands' is unknown"),
        ("tree,height\nash07,tall", 'line 2, column "height"'),
        ("tree,height\nash07,-3", "line 2: .* below 0"),
        ("tree,height\nash07,3\n7,4", "line 3: '7' is on line 2 too"),
        ("tree,height,h\nash07,3,3", "both give height"),
        ("tree,height\noak,3", "names none of the scans"),
        ("tree;mass\nash07;1.234\nash08;2,5", 'line 2, column "mass"'),
    ],
)
def test_a_doubtful_measurement_is_refused_by_its_line(tmp_path, text, cause):
    with pytest.raises(BoughError, match=rf"m\.csv: .*{cause}"):
        read(tmp_path, text)


def test_a_relative_stands_in_for_an_unknown_species_with_a_warning(tmp_path):
    with pytest.warns(BoughWarning, match="sycamore stands in"):
        assert read(tmp_path, "tree,species\nash07,Acer campestre")[0].settings == {
            "tree.species": "sycamore"
        }


@pytest.mark.long
@pytest.mark.skipif(not (OUTSIDE_DATA / "wytham").exists(), reason="the Wytham scans are not ours to keep")
def test_the_wytham_folder_as_it_stands():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BoughWarning)
        trees = survey(OUTSIDE_DATA / "wytham")
    assert trees["status"].tolist() == ["done"] * 11
    found = agreements(trees).set_index("quantity")
    assert found.loc["critical_wind", "r2"] >= 0.6
    assert found["bias"].abs().max() < 0.1
