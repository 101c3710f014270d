"""`bough bake` of a folder such as an artist has."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from baked import Baked
from desktop import eventually
from mesh_files import Gltf, obj
from sweeping import rows_of
from test_bake import UNFITTED, nested_limbs

ENDLESS = '[[tree]]\nfile = "{}"\n[run]\nspin_up = 80000.0\n[bake]\nduration = 0.2\n'


def lay_out(bough, files):
    for name, content in files.items():
        path = bough.folder / "plants" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def glb(parts):
    file = Gltf()
    for part in parts:
        file.node("limb", part)
    return file.binary()


def statuses(folder):
    return {row["name"]: row["status"] for row in rows_of(folder / "summary.csv")}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_each_plant_is_baked_once_under_its_own_name_and_a_bad_one_loses_no_other(bough):
    one, two, three = (obj(nested_limbs(depth)) for depth in (1, 2, 3))
    lay_out(
        bough,
        {
            "oak.obj": two,
            "oak.glb": glb(nested_limbs(3)),
            "ash/scene.obj": one,
            "elm/scene.obj": two,
            "=fir, old.OBJ": three,
            "yew/yew.obj": two,
            "yew/experiment.toml": '[[tree]]\nfile = "yew.obj"\nheight = 9.0\n',
            "box.obj": one,
            "box.toml": '[[tree]]\nfile = "box.obj"\nhieght = 2\n',
            "cut.glb": glb(nested_limbs(2))[:200],
            "lost.blend": "",
            **dict.fromkeys(["oak.blend", "oak.mtl", "oak.bin", "oak.glb.meta", "bark.png", "._oak.obj"], ""),
            "pyproject.toml": "[project]\n",
        },
    )
    (bough.folder / "plants/elm/back").symlink_to("..")
    result = bough("bake", "pivot-painter", "plants", "-o", "out", "--json", "--jobs=2", status=1, **UNFITTED)
    elements = {"oak_obj": 2, "oak_glb": 3, "ash_scene": 1, "elm_scene": 2, "=fir, old": 3, "yew": 2}
    facts, out = json.loads(result.stdout), bough.folder / "out"
    assert {one["name"]: one["elements"] for one in facts["plants"] if one["status"] == "done"} == elements
    assert {file.name for file in out.iterdir()} == {*elements, "summary.csv"}
    assert Baked(out / "yew").mesh.places[:, 2].max() == pytest.approx(900, rel=0.01)
    assert [Baked(out / name).facts["name"] for name in ("yew", "ash_scene")] == ["yew", "ash_scene"]
    rows = {row["name"]: row for row in rows_of(out / "summary.csv")}
    assert (out / rows["'=fir, old"]["input"]).read_text() == three
    assert "cut short" in rows["cut"]["cause"]
    assert "hieght" in rows["box"]["cause"]
    assert "error: cut: plants/cut.glb" in result.stderr
    assert (facts["failed"], facts["warnings"]) == (
        2,
        ["plants/lost.blend is passed over. Export it as glTF, FBX or OBJ"],
    )


def test_a_second_run_keeps_what_is_there_unless_forced(bough):
    def bake(kind, *words, status=0):
        return bough("bake", kind, "plants", "-o", "plants/out", *words, status=status, **UNFITTED)

    lay_out(bough, {"a.obj": obj(nested_limbs(1))})
    bake("pivot-painter")
    out = bough.folder / "plants/out"
    first = contents(out / "a")
    lay_out(bough, {"a.obj": obj(nested_limbs(3)), "b.obj": obj(nested_limbs(2))})
    assert "a: it has changed since" in bake("pivot-painter").stderr
    assert statuses(out) == {"a": "kept", "b": "done"}
    assert "it holds a pivot-painter bake" in bake("morph", status=1).stderr
    assert contents(out / "a") == first
    assert "Baked 2 of 2" in bake("pivot-painter", "--force").stdout
    assert Baked(out / "a").facts["elements"] == 3


def test_what_would_go_wrong_for_every_plant_is_refused_before_any_work(bough):
    lay_out(bough, {"a.obj": obj(nested_limbs(1)), "theirs/summary.csv": "precious"})
    before = contents(bough.folder)
    for words, said in [
        (["plants", "-o", "plants/theirs", "--force"], "no earlier bake wrote it"),
        (["plants", "-o", "plants/"], "a folder of their own"),
        (["plants", "-o", "small.toml"], "not a folder"),
        (["plants", "-o", "out", "--set=wind.sped=3"], 'Did you mean "speed"'),
        (["plants", "-o", "out", "--set=bake.name=x"], "one name"),
        (["plants", "small.toml", "-o", "out"], "no second input"),
        (["plants/theirs", "-o", "out"], "holds no mesh"),
    ]:
        assert said in bough("bake", "morph", *words, status=2).stderr
    assert contents(bough.folder) == before


def test_a_crash_loses_one_plant_and_an_interruption_none_that_was_done(bough):
    def worker_on(name):
        for child in Path(f"/proc/{batch.pid}/task/{batch.pid}/children").read_text().split():
            try:
                if name in Path(f"/proc/{child}/cmdline").read_text():
                    return int(child)
            except OSError:
                continue
        return None

    slow = {name: ENDLESS.format("slow.obj") for name in ("a.toml", "c.toml", "d.toml")}
    lay_out(bough, {**slow, **dict.fromkeys(["slow.obj", "b.obj"], obj(nested_limbs(2)))})
    command = bough.command("bake", "vat", "plants", "-o", "out", "--jobs=1", bake__duration=0.2)
    with subprocess.Popen(command, cwd=bough.folder, stderr=subprocess.PIPE, text=True) as batch:
        try:
            os.kill(eventually(lambda: worker_on("a.toml")), signal.SIGKILL)
            last = eventually(lambda: worker_on("c.toml"))
        finally:
            batch.send_signal(signal.SIGINT)
        said = batch.communicate()[1]
    assert batch.returncode == 1
    assert "a: its process ended on signal 9" in said
    assert not Path(f"/proc/{last}").exists()
    assert statuses(bough.folder / "out") == {
        "a": "failed",
        "b": "done",
        "c": "interrupted",
        "d": "interrupted",
    }
    assert {file.name for file in (bough.folder / "out").iterdir()} == {"b", "summary.csv"}
    bough("check", "out/b")
