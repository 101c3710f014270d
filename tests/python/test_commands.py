"""What the program says and does when things go wrong, and its other manners."""

import os
import pty
import re
import signal
import subprocess
import time

import pytest

from bough import Recording

HEADER = "id,parent,x0,y0,z0,x1,y1,z1,radius\n"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"wind__sped": 3}, ['"sped"', 'Did you mean "speed"']),
        ({"tree__damping_ratio": 5}, ["tree.damping_ratio is 5", "from 0 to 0.5"]),
        ({"tree__file": "absent.csv"}, ["absent.csv", "no such file"]),
        ({"tree__file": "broken.csv"}, ["broken.csv", "line 3", "radius"]),
        ({"tree__height": 30}, ["small.toml", '"ash"', "outside the box"]),
        ({"fluid__cell_size": 0.002}, ["small.toml", "GB of memory", "fluid.cell_size"]),
    ],
)
def test_bad_input_is_refused_before_any_work(bough, settings, words):
    (bough.folder / "broken.csv").write_text(HEADER + "0,-1,0,0,0,0,0,1,0.1\n1,0,0,0,1,0,0,2,thin\n")
    (bough.folder / "run.h5").write_text("an earlier run")
    result = bough("run", "small.toml", "-o", "run.h5", "--force", status=2, **settings)
    for word in words:
        assert word in result.stderr
    assert result.stdout == ""
    assert (bough.folder / "run.h5").read_text() == "an earlier run"


@pytest.mark.parametrize("command", ["run", "modes"])
def test_an_output_is_replaced_only_with_force_and_an_input_never(bough, command):
    (bough.folder / "out.h5").write_text("precious")
    assert "--force" in bough(command, "small.toml", "-o", "out.h5", status=2).stderr
    assert (bough.folder / "out.h5").read_text() == "precious"
    bough(command, "small.toml", "-o", "out.h5", "--force")
    assert (bough.folder / "out.h5").read_bytes().startswith(b"\x89HDF")
    assert "is an input" in bough(command, "small.toml", "-o", "small.toml", "--force", status=2).stderr


def test_a_run_that_diverges_says_why_and_keeps_its_frames(bough):
    weak = {"tree__youngs_modulus": 2e6, "tree__shear_modulus": 1e4, "run__spin_up": 0, "run__duration": 20}
    result = bough("run", "small.toml", "-o", "run.h5", status=1, **weak)
    kept = re.search(r"diverged at .* too weak .* keeps the (\d+) frames", result.stderr)
    assert kept, result.stderr
    with Recording(bough.folder / "run.h5") as recording:
        assert not recording.complete
        assert len(recording.time) == len(recording.trees["ash"].treetop("cross_product")) == int(kept[1]) > 0
    assert "ended early" in bough("compare", "run.h5").stderr


def test_an_interrupted_run_closes_its_recording(bough):
    command = bough.command("run", "small.toml", "-o", "run.h5", run__duration=1e5)
    output = bough.folder / "run.h5"
    with subprocess.Popen(command, cwd=bough.folder, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (output.exists() and output.stat().st_size > 2e6):
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert "interrupted" in process.communicate()[1]
    assert process.returncode == 1
    assert bough.json("compare", output)["frames"] > 0


def test_the_progress_bar_appears_only_on_a_terminal(bough):
    screen, terminal = pty.openpty()
    command = bough.command("run", "small.toml", "-o", "run.h5")
    subprocess.run(command, cwd=bough.folder, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    assert re.search(rb"\[[#.]{40}\] +\d+ %", os.read(screen, 4096))
    os.close(screen)
    os.close(terminal)
    assert "%" not in bough("run", "small.toml", "-o", "other.h5").stderr


def test_a_run_reports_its_work(bough):
    report = bough.json("run", "small.toml", "-o", "deep/er/run.h5", "--backend", "cpu")
    assert (report["backend"], report["cells"], report["simulated_seconds"]) == ("cpu", 32 * 20 * 16, 4)
    assert report["seconds"].keys() == {"fluid", "trees", "coupling", "record"}
    assert report["fluid_steps"] > 0


def test_cuda_without_a_gpu_is_an_error(bough, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "--backend cpu" in bough("run", "small.toml", "-o", "a.h5", "--backend", "cuda", status=2).stderr
    said = bough("run", "small.toml", "-o", "a.h5").stderr
    assert re.search(r"Back end: cpu .*, since .*(GPU was found|no CUDA back end)", said)


def test_the_threads_are_those_that_slurm_granted(bough, monkeypatch):
    def threads(**variables):
        said = bough("choose-backend", env={"CUDA_VISIBLE_DEVICES": "", **variables}).stderr
        return int(re.search(r"(\d+) thread", said)[1])

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert threads(SLURM_CPUS_PER_TASK="1", SLURM_CPUS_ON_NODE="8") == 1
    assert threads(SLURM_CPUS_PER_TASK="1", OMP_NUM_THREADS="3") == 3
    assert threads(SLURM_CPUS_PER_TASK="9999") == len(os.sched_getaffinity(0))


def test_misuse_is_answered_with_the_nearest_right_use(bough):
    assert 'Did you mean "compare"' in bough("compair", status=2).stderr
    assert 'Did you mean "elastica"' in bough("validate", "elastika", status=2).stderr
    assert "not a Bough recording" in bough("compare", "small.toml", status=2).stderr


def test_a_recording_that_was_cut_off_is_refused(bough, small_run):
    (bough.folder / "cut.h5").write_bytes(small_run.read_bytes()[:100_000])
    assert "cut.h5" in bough("compare", "cut.h5", status=2).stderr


def test_the_page_of_keys_is_current(bough, root):
    assert (root / "docs" / "keys.md").read_text() == bough("keys").stdout, "run: bough keys > docs/keys.md"


def test_every_known_answer_is_met(bough):
    result = bough.json("validate", "--quick")
    assert [case["name"] for case in result["cases"] if not case["error"] <= case["bound"]] == []
    assert {case["case"] for case in result["cases"] + result["comparisons"]} == result["methods"].keys()
