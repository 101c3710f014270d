"""What every command that writes promises: it loses no result, harms no input and names no home folder."""

import json
import shutil
import signal
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest
from conftest import Bough
from matplotlib.image import imsave
from mesh_files import obj, tube
from test_long_runs import FIXTURES, assert_identical, contents_of, count_changes, fault, files_in

SITE = """
[run]
duration = 1.0
spin_up = 0.2
[wind]
file = "mast.csv"
reference_height = 10.0
[fluid]
coupling = "off"
[terrain]
heightmap = "slope.asc"
[[tree]]
name = "scan"
file = "fork.csv"
species = "wood.toml"
position = [102.0, 202.0, 0.0]
[[tree]]
name = "mesh"
file = "stem.obj"
position = [104.0, 202.0, 0.0]
[[tree]]
name = "copy"
species = "pole"
[[scatter]]
trees = ["copy"]
stem_map = "stems.csv"
[compare]
models = ["cross_product"]
[fit]
duration = 8.0
[view]
quality = "low"
"""
INPUTS = ["site.toml", "mast.csv", "slope.asc", "fork.csv", "wood.toml", "stem.obj", "stem.mtl", "bark.png"]
INPUTS += ["stems.csv"]
QUICK = {"fluid__coupling": "off", "run__duration": 3, "run__spin_up": 0.2}
FORCED = ("run", "fork.csv", "-o", "run.h5", "--force")


def site_in(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("fork.csv", "slope.asc"):
        shutil.copy(FIXTURES / name, folder)
    rows = "".join(f"{n / 10},{6 + np.sin(n / 7)},{np.sin(n / 5)},0\n" for n in range(900))
    texts = {
        "site.toml": SITE,
        "mast.csv": f"time,u,v,w\n{rows}",
        "wood.toml": "[tree]\nyoungs_modulus = 8e9\n",
        "stem.obj": "mtllib stem.mtl\n" + obj([tube([[0, 0, 0], [0, 0, 2], [0.3, 0, 4]], 0.04)]),
        "stem.mtl": "newmtl plain\nmap_Kd bark.png\n",
        "stems.csv": "x,y\n106,204\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    imsave(folder / "bark.png", np.full((4, 4, 3), 0.3))
    return Bough(folder)


@pytest.fixture
def site(tmp_path):
    return site_in(tmp_path / "site")


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def leftovers(folder):
    return [file.name for pattern in ("*.partial", ".*?.lock") for file in folder.rglob(pattern)]


def package(bough, *words):
    command = [sys.executable, "-m", "bough", *words, f"--program={bough.program}"]
    return subprocess.run(command, cwd=bough.folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("command", "source", "ending"),
    [
        ("run", "site.toml", "h5"),
        ("fit", "site.toml", "fit"),
        ("modes", "site.toml", "h5"),
        ("export", "site.toml", "csv"),
        ("render", "site.toml", "png"),
        ("export", "run.h5", "csv"),
        ("export", "run.h5", "vtkhdf"),
        ("render", "run.h5", "png"),
    ],
)
def test_no_output_lands_on_an_input_under_any_name(site, command, source, ending):
    if source == "run.h5":
        site.record("site.toml")
    output = site.folder / f"other.{ending}"
    for n, name in enumerate(sorted({*INPUTS, source})):
        (output.hardlink_to if n % 2 else output.symlink_to)(site.folder / name)
        before = contents(site.folder)
        assert "is an input" in site(command, source, "-o", output, "--force", status=2).stderr, name
        assert contents(site.folder) == before
        output.unlink()


def test_scatter_init_and_a_figure_spare_their_inputs_too(site):
    site.record("site.toml")
    before = contents(site.folder)
    for name in ("site.toml", "mast.csv", "slope.asc", "fork.csv", "wood.toml", "../site/./stems.csv"):
        assert "is an input" in site("scatter", "site.toml", "-o", name, "--force", status=2).stderr
    for name in ("stem.obj", "stem.mtl"):
        assert "is an input" in site("init", "stem.obj", "-o", name, "--force", status=2).stderr
    assert "is an input" in package(site, "treetop", "run.h5", "-o", "bark.png", "--force").stderr
    assert contents(site.folder) == before


def test_a_recording_that_has_moved_still_knows_its_scan(site):
    (site.folder / "kept").mkdir()
    moved = site.record("fork.csv", **QUICK).rename(site.folder / "kept/run.h5")
    assert "is an input" in site("export", moved, "-o", "fork.csv", "--force", status=2).stderr


def test_a_fit_is_an_input_to_all_but_fitting(site):
    settings = QUICK | {"fit__duration": 8, "compare__models": "cross_product", "compare__fit": "own.fit"}
    for _ in range(2):
        site("fit", "fork.csv", "-o", "own.fit", "--force", **settings)
    for command in ("run", "modes"):
        assert (
            "is an input"
            in site(command, "fork.csv", "-o", "own.fit", "--force", status=2, **settings).stderr
        )


def test_a_picture_of_a_bake_spares_its_files_and_sources(site):
    site("bake", "morph", "stem.obj", "-o", "baked")
    (site.folder / "link.png").symlink_to("baked/stem.glb")
    for name in ("link.png", "bark.png"):
        assert "is an input" in site("render", "baked", "-o", name, "--force", status=2).stderr


@pytest.mark.parametrize("kind", ["kill", "full"])
@pytest.mark.parametrize(
    "words",
    [
        ("modes", "fork.csv", "-o", "out/modes.h5"),
        ("export", "fork.csv", "-o", "out/tree.csv"),
        ("init", "-o", "out/experiment.toml"),
        ("bake", "morph", "fork.csv", "-o", "out"),
    ],
    ids=lambda words: words[0],
)
def test_a_fault_leaves_the_old_output_or_the_new_and_no_draft_outlives_the_next_command(site, words, kind):
    out, other = site.folder / "out", site.folder / "out/other.toml"
    site(*words)
    old = contents(out)
    words = (*words, "--force", *["--set=tree.height=9"] * (words[0] != "init"))
    changes = count_changes(site, *words)
    new = contents(out)
    for change in sorted({*range(2, changes, 1 + changes // 12), changes}):
        for name, data in old.items():
            (out / name).write_bytes(data)
        result = site(*words, status=None, env=fault(kind, change))
        assert ".partial" not in result.stderr
        site("init", "-o", other)
        other.unlink()
        assert leftovers(out) == []
        assert result.returncode == 0 or contents(out) in (old, new), change


@pytest.mark.parametrize(("kind", "status"), [("term", 1), ("kill", -signal.SIGKILL), ("full", 1)])
def test_a_forced_run_that_stops_leaves_the_old_one_and_is_resumed(site, kind, status):
    gale = QUICK | {"wind__speed": 15, "run__duration": 20}
    changes = count_changes(site, "run", "fork.csv", "-o", "whole.h5", **gale)
    run = site.record("fork.csv", **QUICK)
    old = contents(site.folder)
    said = site(*FORCED, status=status, env=fault(kind, changes // 3), **gale).stderr
    assert "run.h5.unfinished" in said
    assert old.items() <= contents(site.folder).items()
    assert site.json("inspect", "run.h5.unfinished")["frames"] > 0

    # The old one can still be gone on with.
    assert "Resuming at" in site(*FORCED[:-1], "--resume", **QUICK | {"run__duration": 4}).stderr
    site(*FORCED[:-1], "--resume", **gale)
    assert_identical(run, contents_of(site.folder / "whole.h5"))
    assert files_in(site) == ["run.h5", "run.h5.checkpoint"]
    assert "Resuming at" in site(*FORCED[:-1], "--resume", **gale | {"run__duration": 21}).stderr


def test_a_kill_as_the_new_run_takes_the_name_loses_neither(site):
    gale = QUICK | {"wind__speed": 15}
    site.record("fork.csv", **QUICK)
    changes = count_changes(site, *FORCED, **gale)
    whole = contents_of(site.folder / "run.h5")
    for change in range(changes - 2, changes + 1):
        site(*FORCED, **QUICK)
        old = (site.folder / "run.h5").read_bytes()
        site(*FORCED, status=-signal.SIGKILL, env=fault("kill", change), **gale)
        assert (site.folder / "run.h5").read_bytes() == old
        site(*FORCED[:-1], "--resume", **gale)
        assert_identical(site.folder / "run.h5", whole)
        assert files_in(site) == ["run.h5", "run.h5.checkpoint"]


def test_another_command_in_the_folder_leaves_a_live_run_and_strangers_files_alone(site):
    strangers = [site.folder / name for name in (".notes.lock", ".notes.partial", "mine.h5.unfinished")]
    for file in strangers:
        file.write_text("mine")
    site.record("fork.csv", **QUICK)
    command = site.command(*FORCED, "-q", **QUICK | {"run__duration": 1e5})
    with subprocess.Popen(command, cwd=site.folder) as run:
        try:
            while not (site.folder / "run.h5.unfinished").exists():
                assert run.poll() is None
                time.sleep(0.01)
            site("init")
            assert "still going" in site.json("inspect", "run.h5.unfinished")["warnings"][0]
            assert "another run" in site(*FORCED, status=2).stderr
        finally:
            run.kill()
    assert "needs this name" in site("run", "fork.csv", "-o", "mine.h5", "--force", status=2).stderr
    assert [file.read_text() for file in strangers] == ["mine"] * 3


def test_a_run_of_another_version_is_kept_when_it_is_resumed(site):
    shutil.copy(FIXTURES / "stand_format_1.toml", site.folder)
    old = shutil.copy(FIXTURES / "checkpoint_format_1.h5", site.folder / "run.h5").read_bytes()
    words = ("run", "stand_format_1.toml", "-o", "run.h5", "--resume", "--json", "--set=run.duration=1")
    result = site(*words)
    kept = json.loads(result.stdout)["superseded"]
    assert (kept, kept in result.stderr) == ("run.superseded-1.h5", True)
    assert (site.folder / kept).read_bytes() == old
    assert site.json("inspect", "run.h5")["complete"]


def test_a_bake_replaces_nothing_that_a_bake_did_not_write(site):
    for name in ("experiment.toml", "HOWTO.md", "fork.glb", "bake.json"):
        (site.folder / name).write_text("# mine")
        before = contents(site.folder)
        said = site("bake", "morph", "fork.csv", "-o", ".", "--force", status=2).stderr
        assert f"{name}: no earlier bake wrote it" in said
        assert contents(site.folder) == before
        (site.folder / name).unlink()

    site("bake", "morph", "fork.csv", "-o", ".")
    (site.folder / "experiment.toml").write_text("# mine")
    assert "experiment.superseded-1.toml" in site("bake", "morph", "fork.csv", "-o", ".", "--force").stderr
    assert (site.folder / "experiment.superseded-1.toml").read_text() == "# mine"


def test_a_bake_of_the_first_release_is_replaced(site):
    out = shutil.copytree(FIXTURES / "bake_format_1_modal", site.folder / "out")
    facts = site.json("bake", "morph", "fork.csv", "-o", "out", "--force")
    assert {file.name for file in out.iterdir()} == {*facts["files"], "bake.json"}


def test_a_report_tells_of_a_full_disk_and_replaces_only_what_a_report_wrote(site):
    site.record("fork.csv", **QUICK, compare__models="[]")
    site("report", "run.h5", "-o", "report")
    before = contents(site.folder)
    said = site("report", "run.h5", "-o", "report", "--force", status=1, env=fault("full", 3)).stderr
    assert said.startswith("error: report/figures/")
    assert "No space left on device. Nothing was changed" in said
    assert contents(site.folder) == before

    (site.folder / "report/tables/loads.tex").write_text("mine")
    assert "loads.superseded-1.tex" in site("report", "run.h5", "-o", "report", "--force").stderr
    (site.folder / "index.html").write_text("mine")
    assert "no earlier report" in site("report", "run.h5", "-o", ".", "--force", status=2).stderr


@pytest.mark.parametrize("place", ["alice/results", "elsewhere"])
def test_nothing_that_is_written_names_the_home_folder_and_the_run_repeats(tmp_path, monkeypatch, place):
    home, out = tmp_path / "alice", tmp_path / place
    monkeypatch.setenv("HOME", str(home))
    site = site_in(home / "site")
    source, scan = site.folder / "site.toml", site.folder / "fork.csv"
    (site.folder / "broken.csv").write_text("no tree")
    site("run", source, "-o", out / "run.h5")
    site("fit", source, "-o", out / "site.fit")
    site("modes", source, "-o", out / "modes.h5")
    site("export", out / "run.h5", "-o", out / "run.vtkhdf")
    site("bake", "morph", site.folder / "stem.obj", "-o", out / "baked")
    site("init", scan, "-o", out / "first.toml")
    files = f"{scan},{site.folder}/stem.obj,{site.folder}/broken.csv"
    settings = {"sweep__tree__file": files, "tree__species": site.folder / "wood.toml"}
    site("sweep", scan, "-o", out / "sweep", status=1, **settings, **QUICK)
    # three.js knows a colour called aliceblue.
    assert [name for name, data in contents(out).items() if b"alice" in data.replace(b"aliceblue", b"")] == []

    (tmp_path / "again.toml").write_text(site("inspect", out / "run.h5", "--config").stdout)
    site("run", tmp_path / "again.toml", "-o", tmp_path / "again.h5")
    with h5py.File(out / "run.h5") as first, h5py.File(tmp_path / "again.h5") as again:
        np.testing.assert_array_equal(first["trees/scan/drag"], again["trees/scan/drag"])
        checksums = first.attrs["input_checksums"].replace("~/", f"{home}/")
    subprocess.run(["sha256sum", "-c", "--quiet"], input=checksums, cwd=out, text=True, check=True)
    assert "is complete" in site("run", source, "-o", out / "run.h5", "--resume").stdout
    for source in ("run.h5", "baked"):
        said = site("render", out / source, "-o", f"{source}.png", "--size=64x64", view__quality="low").stderr
        assert "bark.png" not in said
        assert "no physics" not in said


def test_trees_past_the_segment_limit_are_refused_before_the_first_is_built(site):
    # Building the first would end in another error.
    first = '[[tree]]\nspecies = "pole"\nmeasured_frequency = 90.0\n'
    (site.folder / "many.toml").write_text(
        first + '[[tree]]\nspecies = "pole"\nmax_segment_length = 1e-4\n' * 51
    )
    assert "past the limit of 5000000 segments" in site("inspect", "many.toml", status=2).stderr


@pytest.mark.parametrize("name", ["Дуб_2", "樫の木", "بلوط", "chêne", "木" * 21])
def test_a_bake_keeps_a_name_in_any_script(site, name):
    shutil.copy(site.folder / "fork.csv", site.folder / f"{name}.csv")
    facts = site.json("bake", "pivot-painter", f"{name}.csv", "-o", "out", bake__fit="false")
    assert (facts["name"], facts["mesh"]) == (name, f"{name}.glb")
    assert f"`{name}.glb`" in (site.folder / "out/HOWTO.md").read_text()
    assert site.json("check", "out")["faults"] == []
