import json
import shutil
import signal
import subprocess
import time

import pytest
from desktop import eventually
from mesh_files import Gltf, tube
from sweeping import AXES, NASTY, TINY, assert_same_results, rows_of, write_experiment
from test_long_runs import fault

import bough as package


def written_at(folder):
    return {file.parent.name: file.stat().st_mtime_ns for file in folder.glob("*/run.h5")}


def redone(bough, *words, **settings):
    before = written_at(bough.folder / "out")
    bough("sweep", "tiny.toml", "-o", "out", *words, **settings)
    return {case for case, at in written_at(bough.folder / "out").items() if before.get(case) != at}


def test_every_combination_gives_what_a_run_of_its_own_does(bough, root):
    facts = bough.json("sweep", write_experiment(bough, root), "-o", "out")
    rows = rows_of(bough.folder / "out/summary.csv")
    assert (facts["cases"], facts["done"], facts["failed"]) == (6, 6, [])
    assert [(row["wind.speed"], row["run.seed"]) for row in rows] == [
        (speed, seed) for speed in ("3", "8", "15") for seed in "12"
    ]
    alone = bough.record("tiny.toml", wind__speed=8, run__seed=2)
    scores = bough.json("compare", alone)["trees"][0]["models"]["cross_product"]
    assert rows[3]["case"] == "speed-8+seed-2"
    assert float(rows[3]["dynamic_error"]) == scores["dynamic_error"]
    assert float(rows[3]["mean_drag"]) == bough.json("inspect", alone)["trees"][0]["mean_drag"]
    # A bare tree that hardly bends has a drag that goes as the square of the speed.
    assert float(rows[2]["mean_drag"]) / float(rows[0]["mean_drag"]) == pytest.approx(64 / 9, rel=0.25)


def test_running_again_redoes_only_what_changed(bough, root):
    write_experiment(bough, root, '[sweep]\n"tree.file" = "trees/*.csv"\n"wind.speed" = [3, 8]\n')
    (bough.folder / "trees").mkdir()
    for name in "ab":
        shutil.copy(bough.folder / "fork.csv", bough.folder / f"trees/{name}.csv")
    assert len(redone(bough)) == 4
    (bough.folder / "trees/a.csv").touch()
    assert redone(bough, view__colour="error") == set()

    with (bough.folder / "trees/b.csv").open("a") as file:
        file.write("\n")
    assert redone(bough) == {"file-b+speed-3", "file-b+speed-8"}
    assert redone(bough, sweep__wind__speed="3,5,8") == {"file-a+speed-5", "file-b+speed-5"}
    (bough.folder / "out/file-a+speed-3/run.h5").write_bytes(b"cut short")
    assert redone(bough) == {"file-a+speed-3"}
    assert len(rows_of(bough.folder / "out/summary.csv")) == 4
    assert len(redone(bough, run__duration=1)) == 4
    assert len(redone(bough, "--force", run__duration=1)) == 4


def test_a_moved_sweep_is_still_finished(bough, root):
    bough("sweep", write_experiment(bough, root), "-o", "out")
    (bough.folder / "there").mkdir()
    for name in ("out", "tiny.toml", "fork.csv"):
        (bough.folder / name).rename(bough.folder / "there" / name)
    assert bough.json("sweep", "there/tiny.toml", "-o", "there/out")["skipped"] == 6


def contents(folder):
    return {
        str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.*") if file.is_file()
    }


def test_a_sweep_moves_with_its_species_file_and_its_meshs_buffer(bough):
    here = bough.folder / "here"
    here.mkdir()
    gltf = Gltf()
    gltf.node("stem", tube([[0, 0, 0], [0, 0, 2], [0.3, 0, 4]], 0.04))
    (here / "stem.gltf").write_text(gltf.text("stem.bin"))
    (here / "stem.bin").write_bytes(gltf.data)
    (here / "wood.toml").write_text("[tree]\nyoungs_modulus = 8e9\n")
    (here / "tiny.toml").write_text(TINY.replace('"fork.csv"', '"stem.gltf"\nspecies = "wood.toml"') + AXES)
    bough("sweep", "here/tiny.toml", "-o", "here/out")
    there = here.rename(bough.folder / "there")
    assert bough.json("sweep", "there/tiny.toml", "-o", "there/out")["skipped"] == 6
    (there / "stem.bin").unlink()
    assert "stem.bin: it is missing" in bough("sweep", "there/tiny.toml", "-o", "there/out", status=2).stderr


def test_a_bare_tree_is_swept(bough, root):
    write_experiment(bough, root)
    settings = {"sweep__wind__speed": "3,8", "fluid__coupling": "off", "run__duration": 1}
    assert bough.json("sweep", "fork.csv", "-o", "out", **settings)["done"] == 2


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_what_a_sweep_supersedes_is_kept(bough, root, force):
    name = write_experiment(
        bough, root, "[fit]\neach_case = true\nduration = 8.0\n[sweep]\nrun.seed = [1, 2]"
    )
    out = bough.folder / "out"
    bough("sweep", name, "-o", "out")
    for number, speed in enumerate((5, 6), 1):
        before = {
            key: data for key, data in contents(out).items() if not key.startswith(("superseded", ".lock"))
        }
        result = bough("sweep", name, "-o", "out", "--json", *force, wind__speed=speed)
        assert json.loads(result.stdout)["superseded"] == f"out/superseded/{number}"
        assert f"kept in out/superseded/{number}" in result.stderr
        kept = contents(out / f"superseded/{number}")
        assert kept.keys() == before.keys()
        assert all(kept[key] == before[key] for key in before if not key.endswith(".toml"))
    assert package.open(out / "superseded/1").failed == {}
    bough("inspect", out / "superseded/1/seed-1/experiment.toml")
    assert "superseded" not in bough.json("sweep", name, "-o", "out", *force, wind__speed=6)


def test_the_tables_of_another_experiment_are_kept(bough, root):
    bough("sweep", write_experiment(bough, root), "-o", "out")
    before = (bough.folder / "out/summary.csv").read_bytes()
    bough("sweep", write_experiment(bough, root, "[sweep]\ntree.density = [700]"), "-o", "out")
    assert (bough.folder / "out/superseded/1/summary.csv").read_bytes() == before
    assert len(written_at(bough.folder / "out")) == 7


def test_the_frames_of_an_unfinished_case_are_kept_only_if_it_cannot_go_on(bough, root):
    name = write_experiment(bough, root, "[sweep]\nrun.seed = [1]")
    for speed, is_kept in [(8, False), (8, False), (9, True)]:
        bough("sweep", name, "-o", "out", wind__speed=speed)
        (bough.folder / "out/seed-1/result.json").unlink()
        assert (bough.folder / "out/superseded/1/seed-1/run.h5").exists() == is_kept


@pytest.mark.parametrize("words", [[], ["--force"], ["--set=tree.file=frok.csv"]])
def test_a_missing_input_leaves_finished_cases_as_they_are(bough, root, words):
    bough("sweep", write_experiment(bough, root), "-o", "out")
    before = contents(bough.folder / "out")
    (bough.folder / "fork.csv").unlink()
    assert "k.csv: it is missing" in bough("sweep", "tiny.toml", "-o", "out", *words, status=2).stderr
    bough("sweep-summary", "out")
    assert contents(bough.folder / "out") == before


def test_a_forced_case_that_fails_keeps_its_result_and_is_tried_again(bough, root):
    name = write_experiment(bough, root, "[sweep]\nrun.seed = [1]")
    bough("sweep", name, "-o", "out")
    before = contents(bough.folder / "out")
    assert "signal 9" in bough("sweep", name, "-o", "out", "--force", status=1, env=fault("kill", 60)).stderr
    after = contents(bough.folder / "out")
    assert all(after[key] == before[key] for key in ("summary.csv", "seed-1/run.h5"))
    assert redone(bough) == {"seed-1"}
    assert contents(bough.folder / "out").keys() == before.keys()


def test_a_sweep_does_not_write_over_its_own_input(bough, root):
    bough("sweep", write_experiment(bough, root), "-o", "out")
    words = ("sweep", "out/speed-3+seed-1/experiment.toml", "-o", "out")
    assert "is an input" in bough(*words, sweep__wind__speed=3, sweep__run__seed=1, status=2).stderr


def test_a_failed_case_is_listed_and_loses_no_other(bough, root):
    write_experiment(bough, root, '[sweep]\n"tree.file" = ["broken.csv", "fork.csv"]\n')
    (bough.folder / "broken.csv").write_text("id,parent,x0,y0,z0,x1,y1,z1,radius\n0,-1,0,0,0,0,0,one,1\n")
    said = bough("sweep", "tiny.toml", "-o", "out", status=1).stderr
    broken, sound = rows_of(bough.folder / "out/summary.csv")
    assert (broken["status"], broken["dynamic_error"], sound["status"]) == ("failed", "", "done")
    assert "broken.csv" in broken["cause"]
    assert f"file-broken: {broken['cause']}" in said

    shutil.copy(bough.folder / "fork.csv", bough.folder / "broken.csv")
    assert redone(bough) == {"file-broken"}


def test_a_case_whose_process_dies_is_listed(bough, root):
    write_experiment(bough, root, '[sweep]\n"run.duration" = [100000, 1]\n')
    command = bough.command("sweep", "tiny.toml", "-o", "out", "--jobs=1")
    with subprocess.Popen(command, cwd=bough.folder, stderr=subprocess.DEVNULL) as sweep:
        eventually(lambda: subprocess.call(["pkill", "-KILL", "-f", "-P", str(sweep.pid), "sweep-task"]) == 0)
    killed, sound = rows_of(bough.folder / "out/summary.csv")
    assert (sweep.returncode, sound["status"]) == (1, "done")
    assert "signal 9" in killed["cause"]


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_a_sweep_stopped_halfway_ends_as_an_unbroken_one(bough, root, sent):
    name, longer = write_experiment(bough, root), {"run__duration": 60}
    bough("sweep", name, "-o", "unbroken", "--jobs=3", **longer)
    command = bough.command("sweep", name, "-o", "out", "--jobs=1", **longer)
    with subprocess.Popen(command, cwd=bough.folder, stderr=subprocess.DEVNULL) as sweep:
        try:
            while sweep.poll() is None and not (bough.folder / "out/speed-8+seed-1/run.h5").exists():
                time.sleep(0.002)
        finally:
            sweep.send_signal(sent)
    assert sweep.returncode == (1 if sent == signal.SIGINT else -sent)
    assert 2 <= bough.json("sweep", name, "-o", "out", **longer)["skipped"] < 6
    assert_same_results(bough.folder / "out", bough.folder / "unbroken")


def test_two_sweeps_cannot_share_a_folder(bough, root):
    name = write_experiment(bough, root)
    command = bough.command("sweep", name, "-o", "out", "--jobs=1", run__duration=100000)
    with subprocess.Popen(command, cwd=bough.folder, stderr=subprocess.DEVNULL) as sweep:
        try:
            eventually((bough.folder / "out/sweep.json").exists)
            assert "another sweep" in bough("sweep", name, "-o", "out", status=2).stderr
        finally:
            sweep.kill()


def test_seeds_share_a_fit_which_is_that_of_bough_fit(bough, root):
    name = write_experiment(bough, root, "[fit]\neach_case = true\nduration = 8.0\n" + AXES)
    assert bough.json("sweep", name, "-o", "out")["fits"] == 3
    bough("fit", name, "-o", "own.fit", wind__speed=8)
    alone = bough.record(name, wind__speed=8, run__seed=2, compare__fit="own.fit")
    row = rows_of(bough.folder / "out/summary.csv")[3]
    assert row["fitted"] == "true"
    scores = bough.json("compare", alone)["trees"][0]["models"]["cross_product"]
    assert float(row["dynamic_error"]) == scores["dynamic_error"]
    assert redone(bough) == set()
    assert len(redone(bough, fit__duration=10)) == 6


@pytest.mark.parametrize(
    ("text", "settings", "names"),
    [
        ("wind.speed = [3, 4.5]", {}, ["speed-3", "speed-4.5"]),
        ('"run.seed" = [1]\n"tree.seed" = [2]', {}, ["run.seed-1+tree.seed-2"]),
        ('"wind.speed" = [3, 4]\n"run.seed" = [1]', {"wind__speed": 5}, ["seed-1"]),
        ("", {"sweep__wind__profile": "log,uniform"}, ["profile-log", "profile-uniform"]),
        ("variants = {a = {}, b = {tree.leaf_area = 0}}", {}, ["variant-a", "variant-b"]),
        ("variants = {a = {}, b = {}}", {"sweep__variants": "b"}, ["variant-b"]),
    ],
)
def test_the_ways_to_write_an_axis(bough, root, text, settings, names):
    name = write_experiment(bough, root, f"[sweep]\n{text}\n")
    assert bough.json("sweep", name, "--dry-run", **settings)["names"] == names


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"wind.sped" = [3]', ["tiny.toml, line 13", "speed"]),
        ('"wind.speed" = [3, -1]', ["tiny.toml, line 13", "wind.speed"]),
        ('"wind.speed" = []', ["no values"]),
        ('"wind.speed" = [3, 3.0]', ["twice"]),
        ('"tree.file" = "none/*.csv"', ["no file matches", "none/*.csv"]),
        ("", ["nothing to sweep"]),
        ('"wind.speed" = [3]\nvariants = {a = {wind.speed = 4}}', ["wind.speed is swept"]),
        (f'"run.seed" = {list(range(400))}\n"tree.seed" = {list(range(400))}', ["160000", "limit"]),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(bough, root, text, words):
    said = bough("sweep", write_experiment(bough, root, f"[sweep]\n{text}\n"), "-o", "out", status=2).stderr
    assert all(word in said for word in words), said
    assert not (bough.folder / "out").exists()


def test_a_cause_that_cases_share_is_told_once(bough, root):
    write_experiment(bough, root, '[sweep]\n"tree.file" = ["broken.csv"]\n"run.seed" = [1, 2, 3]\n')
    (bough.folder / "broken.csv").write_text("no tree")
    said = bough("sweep", "tiny.toml", "-o", "out", status=1).stderr
    assert said.count("broken.csv") == 1
    assert "seed-1 and 2 other cases" in said


def test_the_wrong_word_of_a_list_is_the_one_named(bough, root):
    name = write_experiment(bough, root)
    assert '"fast"' in bough("sweep", name, "--dry-run", sweep__wind__speed="3,fast", status=2).stderr


def test_a_folder_of_other_things_is_left_alone(bough, root):
    (bough.folder / "mine").mkdir()
    (bough.folder / "mine/summary.csv").write_text("mine")
    assert "not a sweep's" in bough("sweep", write_experiment(bough, root), "-o", "mine", status=2).stderr
    assert [file.read_text() for file in (bough.folder / "mine").iterdir()] == ["mine"]


def test_names_stay_text_in_the_tables(bough, root):
    bough(
        "sweep", write_experiment(bough, root, f'[sweep]\n"tree.name" = {json.dumps(NASTY)}\n'), "-o", "out"
    )
    rows = rows_of(bough.folder / "out/summary.csv")
    assert [row["tree"] for row in rows] == [NASTY[0], "'" + NASTY[1], NASTY[2]]
    assert package.open(bough.folder / "out").summary["tree"].tolist() == NASTY


def test_the_first_format_opens_and_is_taken_up(bough, root):
    shutil.copytree(root / "tests/fixtures/sweep_format_1", bough.folder / "out")
    sweep = package.open(bough.folder / "out")
    assert sweep.axes == {"wind.speed": [3, 8]}
    assert sweep.summary["status"].tolist() == ["done", "done"]
    with sweep.recording({"wind.speed": 8}) as recording:
        assert recording.scores()["dynamic_error"][0] == pytest.approx(sweep.summary["dynamic_error"][1])
    name = write_experiment(bough, root, '[sweep]\n"wind.speed" = [3, 8]')
    assert bough.json("sweep", name, "-o", "out")["done"] == 2
    assert contents(bough.folder / "out/superseded/1") == contents(root / "tests/fixtures/sweep_format_1")


@pytest.mark.parametrize("intensity", [0, 0.2])
def test_seeds_of_a_wind_with_no_synthetic_gusts_draw_a_warning(bough, intensity):
    result = bough(
        "sweep", "small.toml", "--dry-run", sweep__run__seed="1,2", wind__turbulence_intensity=intensity
    )
    assert ("every seed gives the same run" in result.stderr) == (intensity == 0)


@pytest.fixture
def with_gpu(bough, monkeypatch):
    """The program on the host's stand-in for CUDA, which then admits one process at a time."""
    bough.program = bough.program.parent / "tests/bough_emulated"
    monkeypatch.setenv("EXCLUSIVE_GPU", str(bough.folder / "gpu"))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    return bough


@pytest.mark.parametrize(("backend", "without_solver"), [("auto", "cpu"), ("cuda", "cuda")])
def test_the_gpu_is_left_to_the_cases_that_need_it(with_gpu, root, backend, without_solver):
    axes = '[sweep]\n"fluid.coupling" = ["off", "one_way", "two_way"]\n'
    words = ("sweep", write_experiment(with_gpu, root, axes), "-o", "out", "--backend", backend)
    said = with_gpu(*words, fluid__cell_size=2, fluid__size="[24, 16, 12]", run__duration=0.3).stderr
    assert "Back end: cuda (host emulation)" in said
    assert ("The CPU takes 1 of 3" in said) == (backend == "auto")
    results = [
        json.loads((with_gpu.folder / "out" / row["case"] / "result.json").read_text())
        for row in rows_of(with_gpu.folder / "out/summary.csv")
    ]
    assert [result["run"]["backend"] for result in results] == [without_solver, "cuda", "cuda"]


def test_cases_with_no_solver_run_side_by_side_beside_a_gpu(with_gpu, root):
    name = write_experiment(with_gpu, root, '[sweep]\n"run.seed" = [1, 2]\n')
    command = with_gpu.command("sweep", name, "-o", "out", run__duration=1e5)
    with subprocess.Popen(command, cwd=with_gpu.folder) as sweep:
        try:
            eventually(lambda: len(written_at(with_gpu.folder / "out")) == 2)
            assert not list(with_gpu.folder.glob("out/*/result.json"))
        finally:
            sweep.terminate()


def test_a_sweep_that_insists_on_a_missing_gpu_starts_nothing(bough, root):
    words = ("sweep", write_experiment(bough, root), "-o", "out", "--backend", "cuda")
    assert "Use --backend cpu" in bough(*words, status=2, env={"CUDA_VISIBLE_DEVICES": ""}).stderr
    assert not (bough.folder / "out").exists()
