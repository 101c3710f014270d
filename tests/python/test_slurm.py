"""Against a real Slurm, of one node on loopback."""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest
from desktop import eventually
from sweeping import AXES, NASTY, assert_same_results, rows_of, write_experiment


@pytest.fixture(scope="module")
def slurm(root):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as short, pytest.MonkeyPatch.context() as patch:
        script, folder = root / "scripts/slurm-node", Path(short, "slurm")
        patch.setenv("SLURM_CONF", subprocess.check_output([script, "start", folder], text=True).strip())
        try:
            yield
        finally:
            subprocess.run([script, "stop", folder], check=True)


pytestmark = pytest.mark.usefixtures("slurm")


def queue(fields="%F"):
    return subprocess.check_output(["squeue", "--noheader", f"--format={fields}"], text=True).splitlines()


def test_it_gives_the_results_of_a_local_sweep(bough, root):
    """With fits first, and more cases than one array may hold."""
    name = write_experiment(bough, root, "[fit]\neach_case = true\nduration = 8.0\n" + AXES)
    bough("sweep", name, "-o", "local")
    jobs = bough.json("sweep", name, "-o", "cluster", "--slurm")["jobs"]
    assert len(jobs) == 4
    eventually(lambda: not queue())
    assert_same_results(bough.folder / "cluster", bough.folder / "local")
    assert bough.json("sweep", name, "-o", "cluster", "--slurm")["skipped"] == 6
    assert not queue()


def test_it_draws_keys_as_a_local_sweep_does(bough, root):
    name = write_experiment(bough, root, '[sweep]\ndraws = 2\n"tree.density" = "normal(800, 50)"')
    bough("sweep", name, "-o", "local")
    bough("sweep", name, "-o", "cluster", "--slurm", "--wait")
    assert_same_results(bough.folder / "cluster", bough.folder / "local")


def test_the_options_reach_slurm_and_a_queued_sweep_is_not_disturbed(bough, root):
    name = write_experiment(bough, root, '[sweep]\n"run.seed" = [1, 2, 3]\n')
    options = ["--partition=other", "--time=7", "--gpus=1", "--mem=300M", "--threads=2", "--max-concurrent=2"]
    jobs = bough.json("sweep", name, "-o", "out", "--slurm", *options, "--sbatch=--hold")["jobs"]
    assert f"{jobs[0]}_[0-2%2] other 7:00 gres:gpu:1 300M 2" in queue("%i %P %l %b %m %C")
    assert f"scancel {' '.join(jobs)}" in bough("sweep", name, "-o", "out", status=2).stderr
    subprocess.run(["scancel", *jobs], check=True)
    eventually(lambda: not queue())
    assert bough.json("sweep", name, "-o", "out")["done"] == 3


def test_a_refused_job_leaves_nothing_queued(bough, root):
    result = bough(
        "sweep", write_experiment(bough, root), "-o", "out", "--slurm", "--partition=none", status=1
    )
    assert "invalid partition" in result.stderr.lower()
    assert not queue()


def test_names_stay_text_and_a_failed_case_loses_no_other(bough, root):
    axes = f'[sweep]\n"tree.name" = {json.dumps(NASTY[1:])}\n"tree.file" = ["fork.csv", "tiny.toml"]\n'
    output = '=<o%j_%A> "it\'s" $(touch x)'
    bough("sweep", write_experiment(bough, root, axes), f"--output={output}", "--slurm", "--wait", status=1)
    rows = rows_of(bough.folder / output / "summary.csv")
    assert [row["status"] for row in rows] == ["done", "failed"] * 2
    assert rows[2]["tree"] == NASTY[2]
    assert (bough.folder / output / rows[0]["case"] / "log.txt").exists()
    assert not list(bough.folder.rglob("x"))
