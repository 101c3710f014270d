"""Every command and experiment in the README and the manual, run as written but cut short."""

import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, Bough
from dialects import DIALECTS, random_wood
from mesh_files import Gltf, fbx, obj, tube

from bough import Recording

FIXTURES = ROOT / "tests" / "fixtures"
PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

BRIEF = {"run__spin_up": 0.5, "run__duration": 2, "fluid__cell_size": 1.6}
SHORTENED = {
    "run": BRIEF,
    "sweep": BRIEF,
    "risk": BRIEF,
    "fit": BRIEF | {"fit__duration": 10},
    "study": {
        "run__spin_up": 0.5,
        "run__duration": 4,
        "fit__duration": 10,
        "fluid__coupling": "off",
        "compare__models": "cross_product",
    },
    "bake": {"fit__duration": 10},
    "render": {"view__quality": "low"},
}
STAND_INS = {"--duration 10": "--duration 0.2", "duration=600": "duration=6", "3 8 15": "8"}


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def pages_with(language):
    return [page for page in PAGES if blocks_of(page, language)]


@pytest.fixture(scope="module")
def belongings(tmp_path_factory):
    """The files that the manual takes its reader to have."""
    folder = tmp_path_factory.mktemp("belongings")
    shutil.copytree(ROOT / "experiments", folder / "experiments")
    (folder / "scans").mkdir()
    for name in ("scan.csv", "scans/a.csv"):
        shutil.copy(FIXTURES / "fork.csv", folder / name)
    shutil.copy(FIXTURES / "slope.asc", folder / "hill.asc")
    (folder / "scan.mat").write_bytes(DIALECTS["mat_struct"](random_wood(1), folder))
    rows = "".join(f"{n / 10},{6 + np.sin(n / 7)},{np.sin(n / 5)},0\n" for n in range(900))
    (folder / "mast.dat").write_text(f"Anemometer height: 7 m\ntime,u,v,w\n{rows}")
    rows = "".join(f"{n / 30},{np.exp(-n / 150) * np.cos(n / 5)}\n" for n in range(300))
    (folder / "release.csv").write_text(f"time,strain\n{rows}")
    (folder / "experiment.toml").write_text('[fluid]\ncoupling = "off"\n[[tree]]\nfile = "scan.csv"\n')
    (folder / "study.toml").write_text(blocks_of("sweeps.md", "toml")[0] + '[fluid]\ncoupling = "off"\n')

    stem = tube([[0, 0, 0], [0, 0, 2], [0.3, 0, 4]], 0.04)
    gltf = Gltf()
    gltf.node("stem", stem)
    (folder / "oak.glb").write_bytes(gltf.binary())
    (folder / "oak.fbx").write_text(fbx(stem, centimetres=100.0))
    (folder / "oak.obj").write_text(obj([stem], np.eye(3), scale=100))
    (folder / "plants").mkdir()
    shutil.copy(folder / "oak.glb", folder / "plants")

    # A file's content tells its format, so Bough's own bakes can stand for other tools'.
    for kind, pattern, names in [
        ("pivot-painter", "*.glb", ["tree.fbx"]),
        ("pivot-painter", "*.exr", ["tree.exr", "tree_pivots.exr"]),
        ("pivot-painter", "*XVector*", ["tree.tga", "tree_axes.tga"]),
        ("grass", "*.glb", ["grass.fbx"]),
    ]:
        for name in names:
            shutil.copy(next((FIXTURES / f"bake_format_1_{kind}").glob(pattern)), folder / name)
    shutil.copytree(FIXTURES / "bake_format_1_vat", folder / "oak_vat")

    bough = Bough(folder)
    bough("fit", "experiment.toml", "-o", "oak.fit", fit__duration=10)
    bough.record("experiment.toml", "gale.h5", run__duration=13)
    return folder


def shortened(command, words):
    """The settings that make a command quick, less any that it gives itself."""
    settings = SHORTENED.get(command, {})
    if command == "render" and words[0].endswith(".toml"):
        settings = settings | {"run__spin_up": 0, "fluid__coupling": "off"}
    if words and words[0].startswith("experiments/") and settings:
        settings = settings | {"tree__segment_budget": 60}
    return {key: value for key, value in settings.items() if key.replace("__", ".") not in " ".join(words)}


def carry_out(bough, line):
    words = shlex.split(re.sub("|".join(STAND_INS), lambda found: STAND_INS[found[0]], line), comments=True)
    if words[0].startswith("scripts/"):  # which build Bough and run these tests
        assert (ROOT / words[0]).exists()
    elif words[:3] == ["python", "-m", "bough"]:
        inputs = [str(found) for found in sorted(bough.folder.glob(words[4]))[:2]]
        command = bough.command(*inputs, *words[5:], "--seeds=1", **shortened(words[3], words[4:]))[1:]
        subprocess.run([sys.executable, *words[1:4], *command], cwd=bough.folder, check=True)
    elif words[1] != "validate":  # which has its own test
        assert words[0] in ("bough", "build/bough")
        # The window and Slurm have theirs too.
        if words[1] == "view":
            words[1:] = ["render", *words[2:], "-o", "window.png", "--force"]
        words += ["--dry-run"] * ("--slurm" in words) + ["--size=160x120"] * (words[1] == "render")
        bough(*words[1:], **shortened(words[1], words[2:]))


@pytest.mark.parametrize("page", pages_with("sh"))
def test_a_pages_commands_work_in_their_order(bough, belongings, page):
    shutil.copytree(belongings, bough.folder, dirs_exist_ok=True)
    lines = [line for block in blocks_of(page, "sh") for line in block.splitlines() if line]
    if any("-o gale.h5" in line for line in lines):
        (bough.folder / "gale.h5").unlink()
    site = bough.folder / "site.toml"
    for line in lines:
        carry_out(bough, line)
        if line.startswith("bough init"):  # as the tutorial then says to do
            site.write_text(site.read_text().replace('# file = "m', 'file = "m'))

    if page == "tutorial-mesh.md":
        assert "| `Animate Level 1` | on |" in (bough.folder / "oak_pp" / "HOWTO.md").read_text()
    if page == "tutorial-scan.md":
        with Recording(bough.folder / "site.h5") as recording:
            assert recording.config["wind"]["file"].endswith("mast.dat")
        assert "Drag" in (bough.folder / "speeds_report" / "index.html").read_text()


@pytest.mark.parametrize("page", pages_with("toml"))
def test_a_pages_experiments_are_accepted(bough, belongings, page):
    shutil.copytree(belongings, bough.folder, dirs_exist_ok=True)
    for block in blocks_of(page, "toml"):
        (bough.folder / "example.toml").write_text(block)
        bough("sweep", "example.toml", "--dry-run", sweep__run__seed=1)


def test_links_lead_to_files_and_headings():
    for name, text in PAGES.items():
        folder = ROOT if name == "README.md" else ROOT / "docs"
        for target, heading in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", text):
            path = folder / (target or name)
            assert path.exists(), f"{name}: {target}"
            if heading:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], name


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES if f"docs/{page}" not in PAGES["README.md"]] == ["README.md"]
