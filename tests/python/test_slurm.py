"""Against a real Slurm, of one node on loopback."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from desktop import eventually
from sweeping import AXES, NASTY, assert_same_results, rows_of, write_experiment


@contextmanager
def private_slurm(root, *settings):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as short, pytest.MonkeyPatch.context() as patch:
        script, folder = root / "scripts/slurm-node", Path(short, "slurm")
        config = subprocess.check_output([script, "start", folder, *settings], text=True)
        patch.setenv("SLURM_CONF", config.strip())
        try:
            yield
        finally:
            subprocess.run([script, "stop", folder], check=True)


@pytest.fixture(scope="module")
def slurm(root):
    with private_slurm(root):
        yield


@pytest.fixture
def wrap(bough, monkeypatch):
    """Puts a script in the place of one of Slurm's commands, as sites do. It calls that as $real."""
    folder = bough.folder / "wrappers"
    folder.mkdir()
    usual = os.environ["PATH"]
    monkeypatch.setenv("PATH", f"{folder}:{usual}")

    def write(name, script):
        (folder / name).write_text(f"#!/bin/bash\nreal={shutil.which(name, path=usual)}\n{script}\n")
        (folder / name).chmod(0o755)

    return write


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


def seeds(count):
    return f'[sweep]\n"run.seed" = {list(range(1, count + 1))}\n'


@pytest.mark.parametrize(
    "sbatch",
    [
        'echo "7 days until maintenance"; $real "$@"; echo "Your balance is 12 hours"',
        'echo 2027; $real "$@"; echo 12',
        'printf "Welcome! "; $real "$@"',
    ],
)
def test_jobs_are_tracked_whatever_else_sbatch_prints(bough, root, wrap, sbatch):
    wrap("sbatch", sbatch)
    name = write_experiment(bough, root, seeds(2))
    jobs = bough.json("sweep", name, "-o", "out", "--slurm", "--sbatch=--hold")["jobs"]
    queued = sorted(queue(), key=int)
    refusal = bough("sweep", name, "-o", "out", status=2, env={"SQUEUE_PARTITION": "other"}).stderr
    subprocess.run(["scancel", *queued], check=True)
    assert jobs == queued
    assert f"scancel {' '.join(jobs)}" in refusal


def test_a_job_that_slurm_took_though_sbatch_failed_is_cancelled(bough, root, wrap):
    wrap("sbatch", '$real "$@" >/dev/null; echo "sbatch: error: Socket timed out" >&2; exit 1')
    words = ("sweep", write_experiment(bough, root), "-o", "out", "--slurm", "--sbatch=--hold")
    assert "Socket timed out" in bough(*words, status=1).stderr
    assert not queue()


def test_the_wait_outlasts_a_controller_that_does_not_answer(bough, root, wrap):
    wrap("squeue", 'echo >>"$0.calls"; (($(wc -l <"$0.calls") > 3)) && exec $real "$@"')
    result = bough("sweep", write_experiment(bough, root, seeds(2)), "-o", "out", "--slurm", "--wait")
    assert "2 of 2 cases done" in result.stdout
    assert result.stderr.count("squeue failed") == 1


def limit_submitted_jobs(wrap, most):
    """In Slurm's words. Its own limit would need an accounting database."""
    wrap(
        "sbatch",
        f"""tasks=1
[[ ! $* =~ --array=0-([0-9]+) ]] || tasks=$((BASH_REMATCH[1] + 1))
echo "$*" >>"$0.calls"
(($(squeue --noheader --array | wc -l) + tasks > {most})) || exec $real "$@"
echo "sbatch: error: AssocMaxSubmitJobLimit" >&2
echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy" >&2
exit 1""",
    )


def test_a_sweep_larger_than_an_accounts_limit_is_submitted_in_parts(bough, root, wrap):
    limit_submitted_jobs(wrap, 4)
    name = write_experiment(bough, root, "[fit]\neach_case = true\nduration = 8.0\n" + seeds(5))
    bough("sweep", name, "-o", "local")
    options = ["--partition=other", "--time=7", "--mem=300M", "--threads=1", "--sbatch=--comment=a b"]
    facts = bough.json("sweep", name, "-o", "cluster", "--slurm", "--wait", *options)
    assert (facts["done"], facts["deferred"] > 0) == (5, True)
    assert_same_results(bough.folder / "cluster", bough.folder / "local")
    last = (bough.folder / "wrappers/sbatch.calls").read_text().splitlines()[-1]
    for part in ("bough-summary", "--partition=other --time=7 --mem=300M --cpus-per-task=1", "--comment=a b"):
        assert part in last


def test_an_account_with_no_room_is_told_so_and_left_with_no_job(bough, root, wrap):
    limit_submitted_jobs(wrap, 1)
    words = ("sweep", write_experiment(bough, root), "-o", "out", "--slurm", "--sbatch=--hold")
    assert "no room for more jobs (sbatch: error: AssocMaxSubmitJobLimit" in bough(*words, status=1).stderr
    assert not queue()


def test_cases_that_a_node_cannot_submit_say_so(bough, root, wrap):
    limit_submitted_jobs(wrap, 3)
    script = bough.folder / "wrappers/sbatch"
    script.write_text(script.read_text().replace("tasks=1\n", "[[ -z $SLURM_JOB_ID ]] || exit 1\ntasks=1\n"))
    words = ("sweep", write_experiment(bough, root, seeds(3)), "-o", "out", "--slurm", "--wait")
    assert "could not submit it" in bough(*words, status=1).stderr
    assert bough.json(*words)["done"] == 3


def test_a_sweep_larger_than_the_clusters_limit_is_submitted_in_parts(bough, root):
    name = write_experiment(bough, root, seeds(8))
    with private_slurm(root, "MaxJobCount=9", "MinJobAge=2"):
        facts = bough.json("sweep", name, "-o", "out", "--slurm", "--wait")
    assert (facts["done"], facts["deferred"]) == (8, 4)


def test_a_partition_that_insists_on_gpus_takes_every_job_and_no_case_does_without(bough, root, wrap):
    wrap("sbatch", '[[ $* == *--gres=gpu:1* ]] && exec $real "$@"; echo QOSMinGRES >&2; exit 1')
    words = ("sweep", write_experiment(bough, root, seeds(1)), "-o", "out", "--slurm", "--wait", "--gpus=1")
    if "Back end: cuda" in bough("choose-backend").stderr:
        pytest.skip("the node would find this machine's GPU")
    bough(*words, status=1)
    (row,) = rows_of(bough.folder / "out/summary.csv")
    assert row["status"] == "failed"
    assert re.search("--gpus 1: .*(GPU was found|no CUDA back end)", row["cause"])
    bough.program = bough.program.parent / "tests/bough_emulated"
    bough(*words)
    assert bough.json("inspect", bough.folder / "out" / row["case"] / "run.h5")["backend"] == "cuda"


def test_a_case_takes_the_cores_that_slurm_gave_it_and_logs_its_back_end(bough, root, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    bough("sweep", write_experiment(bough, root, seeds(1)), "-o", "out", "--slurm", "--wait")
    (log,) = bough.folder.glob("out/*/log.txt")
    assert re.match(r"Back end: cpu \(1 thread, \w+\), since ", log.read_text())
