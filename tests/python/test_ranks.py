"""One run on several ranks, by Open MPI."""

import os
import shutil
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest
from conftest import Bough
from desktop import eventually
from launching import LANDSCAPE, LOOPBACK, Launched, mpirun, process_of_rank
from test_long_runs import contents_of
from test_slurm import private_slurm

from bough import Recording

RUN = ("run", "land.toml", "-o", "run.h5")


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    for name, value in LOOPBACK.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def land(bough):
    (bough.folder / "land.toml").write_text(LANDSCAPE)
    return bough


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    bough = Bough(tmp_path_factory.mktemp("alone"))
    (bough.folder / "land.toml").write_text(LANDSCAPE)
    assert bough.json(*RUN)["ranks"] == 1
    contents = contents_of(bough.folder / "run.h5")
    assert len(set(contents["failures/copy"])) > 20, "every rank has trees that fail"
    return contents


def assert_same(path, expected):
    """To the bit, but for volumes between two slabs, which are summed in another order."""
    found = contents_of(path)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        if name == "wind/volume/velocity":
            np.testing.assert_allclose(found[name], values, atol=1e-3 * np.abs(values).max())
        else:
            assert np.asarray(found[name]).tobytes() == np.asarray(values).tobytes(), name


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_any_number_of_ranks_makes_the_recording_of_one_process(land, alone, ranks):
    result = mpirun(land, ranks).json(*RUN)
    assert result["ranks"] == len(result["each_rank"]) == ranks
    assert all((rank["sent_bytes"] > 0) == (ranks > 1) for rank in result["each_rank"])
    assert_same(land.folder / "run.h5", alone)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"fluid__coupling": "off"},
        {"fluid__coupling": "one_way", "wind__script": "gust"},
        {"fluid__sides": "periodic", "compare__models": "rigid_body"},
        {"pull__force": 20, "pull__height": 1.0},
    ],
    ids=str,
)
def test_so_do_more_ranks_than_trees(bough, settings):
    expected = contents_of(bough.record(output="alone.h5", run__duration=1, **settings))
    assert_same(mpirun(bough, 3).record(run__duration=1, **settings), expected)


def test_so_do_ranks_with_a_gpu_each_under_host_emulation(land):
    land.program = land.program.parent / "tests/bough_emulated"
    settings = {"run__duration": 0.1, "run__spin_up": 0.1, "scatter__cell_size": 1.2, "fluid__cell_size": 4}
    settings |= {"tree__segment_budget": 4, "fluid__layer_height": 2}
    assert land.json("run", "land.toml", "-o", "alone.h5", **settings)["backend"] == "cuda"
    expected = contents_of(land.folder / "alone.h5")
    assert expected["stands/pine/drag"].shape[1] >= 256, "the forest is on the GPU too"
    mpirun(land, 2)(*RUN, **settings | {"run__duration": 0.05})
    assert "Resuming" in mpirun(land, 3)(*RUN, "--resume", **settings).stderr
    assert_same(land.folder / "run.h5", expected)


def test_a_checkpoint_goes_on_with_any_other_number(land, alone):
    mpirun(land, 3)(*RUN, run__duration=0.5)
    for ranks, duration in [(1, 1.0), (4, 1.5), (2, 2.0)]:
        assert "Resuming at" in mpirun(land, ranks)(*RUN, "--resume", run__duration=duration).stderr
    assert_same(land.folder / "run.h5", alone)


def test_a_damaged_checkpoint_is_passed_over(land, alone):
    land(*RUN, run__duration=0.5)
    checkpoint = land.folder / "run.h5.checkpoint"
    os.truncate(checkpoint, checkpoint.stat().st_size // 2)
    assert "it is damaged" in mpirun(land, 2)(*RUN, "--resume").stderr
    assert_same(land.folder / "run.h5", alone)


def test_risk_is_that_of_one_process(land):
    settings = {"wind__speed": 10, "tree__anchorage": 150, "risk__headings_deg": "0,90", "run__duration": 1}
    land("risk", "land.toml", "-o", "alone", **settings)
    mpirun(land, 3)("risk", "land.toml", "-o", "shared", **settings)
    for name in ("risk_by_heading.csv", "index.html"):
        assert (land.folder / "shared" / name).read_text() == (land.folder / "alone" / name).read_text()


def frames_in(path):
    if not path.exists():
        return 0
    with Recording(path) as recording:
        return len(recording.time)


def kill_in_mid_run(launched, rank):
    """Returns what the job printed."""
    output = launched.folder / "run.h5"
    command = launched.command(*RUN, "--checkpoint-every", 0.1, run__duration=600, record__rate=120)
    with subprocess.Popen(command, cwd=launched.folder, stderr=subprocess.PIPE, text=True) as job:
        try:
            flushed = eventually(lambda: frames_in(output))
            os.kill(process_of_rank(rank, launched.folder), signal.SIGKILL)
            errors = job.communicate(timeout=120)[1]
        finally:
            job.terminate()
    assert job.returncode != 0
    eventually(lambda: not any(process_of_rank(other, launched.folder) for other in range(3)))
    assert frames_in(output) >= flushed
    return errors


@pytest.mark.parametrize("rank", [0, 2])
def test_a_rank_that_dies_ends_the_job_and_loses_nothing(land, rank):
    assert f"rank {rank} " in kill_in_mid_run(mpirun(land, 3), rank)
    settings = {"run__duration": frames_in(land.folder / "run.h5") // 120 + 2, "record__rate": 120}
    assert "Resuming" in mpirun(land, 2)(*RUN, "--resume", **settings).stderr
    assert_same(land.folder / "run.h5", contents_of(land.record("land.toml", "alone.h5", **settings)))


@pytest.mark.parametrize("rank", [1, None], ids=["one rank", "mpirun"])
def test_a_signal_ends_the_run_with_a_checkpoint_and_says_so(land, rank):
    launched = Launched(land, "mpirun", "-n", 2, "--mca", "odls_base_sigkill_timeout", 4)
    command = launched.command(*RUN, "--checkpoint-every", 600, run__duration=600)
    with subprocess.Popen(command, cwd=land.folder, stderr=subprocess.PIPE, text=True) as job:
        try:
            eventually(lambda: frames_in(land.folder / "run.h5"))
            os.kill(job.pid if rank is None else process_of_rank(rank, land.folder), signal.SIGTERM)
            assert "the run was interrupted" in job.communicate(timeout=120)[1]
        finally:
            job.terminate()
    with h5py.File(land.folder / "run.h5") as closed:
        duration = float(closed["time"][-1]) + 0.4
    assert "Resuming at" in land(*RUN, "--resume", run__duration=duration).stderr


def test_a_tree_that_diverges_on_another_rank_ends_the_run_as_it_would_alone(bough):
    with (bough.folder / "small.toml").open("a") as experiment:
        experiment.write('[[tree]]\nname = "weak"\nspecies = "sapling"\nposition = [10.0, 22.0, 0.0]\n')
        experiment.write("youngs_modulus = 2e9\nleaf_area = 4000.0\n")
    settings = {"wind__speed": 60, "fluid__coupling": "off", "run__spin_up": 0}
    expected = bough("run", "small.toml", "-o", "run.h5", status=1, **settings).stderr.splitlines()[-1]
    assert "diverged" in expected
    assert "weak" in expected
    (bough.folder / "run.h5").rename(bough.folder / "alone.h5")
    assert (
        mpirun(bough, 2)("run", "small.toml", "-o", "run.h5", status=1, **settings).stderr.count(expected)
        == 1
    )
    assert_same(bough.folder / "run.h5", contents_of(bough.folder / "alone.h5"))


def test_bad_input_is_refused_once(bough):
    for settings, cause in [
        ({"wind__sped": 3}, "is not a key of [wind]"),
        ({"fluid__cell_size": 1.6}, "4 layers of cells, and each of the 5 ranks needs one"),
    ]:
        errors = mpirun(bough, 5)("run", "small.toml", "-o", "run.h5", status=2, **settings).stderr
        assert errors.count("error:") == 1
        assert cause in errors
    assert not (bough.folder / "run.h5").exists()


@pytest.mark.parametrize(
    ("second", "cause"),
    [("other.toml", "rank 1: it has other inputs"), ("missing.toml", "rank 1: missing.toml")],
)
def test_ranks_that_read_different_inputs_are_refused(bough, second, cause):
    text = (bough.folder / "small.toml").read_text()
    (bough.folder / "other.toml").write_text(text.replace("speed = 5.0", "speed = 6.0"))
    both = Launched(
        bough, "mpirun", "-n", 1, *bough.command("run", "small.toml", "-o", "run.h5"), ":", "-n", 1
    )
    assert cause in both("run", second, "-o", "run.h5", status=2).stderr


@pytest.mark.parametrize("second", [("risk", "--set=risk.headings_deg=0,45"), ("run",)], ids=str)
def test_so_are_ranks_with_other_headings_or_another_command(bough, second):
    first = bough.command("risk", "small.toml", "-o", "out", risk__headings_deg="0,90")
    both = Launched(bough, "mpirun", "-n", 1, *first, ":", "-n", 1)
    assert "rank 1: it has other inputs" in both(*second, "small.toml", "-o", "out", status=2).stderr


def test_another_command_says_that_it_does_not_use_the_ranks(bough):
    launched = Launched(bough, "mpirun", "-n", 1, *bough.command("init", "-o", "a.toml"), ":", "-n", 1)
    assert launched("init", "-o", "b.toml").stderr.count("only `run` and `risk` share") == 1


def test_python_makes_its_own_runs_on_each_rank(bough):
    script = "import bough, os\n"
    script += "for n in 'ab': bough.run('small.toml', f'{os.getpid()}{n}.h5', {'run.duration': 0.2})"
    subprocess.run(
        ["mpirun", "-n", "2", sys.executable, "-c", script], cwd=bough.folder, check=True, timeout=120
    )
    assert len(list(bough.folder.glob("*.h5"))) == 4


def test_ranks_with_different_outputs_make_their_own_runs(bough):
    first = bough.command("run", "small.toml", "-o", "slow.h5", run__duration=1)
    Launched(bough, "mpirun", "-n", 1, *first, ":", "-n", 2).record(
        output="fast.h5", run__duration=1, wind__speed=9
    )
    with h5py.File(bough.folder / "slow.h5") as slow, h5py.File(bough.folder / "fast.h5") as fast:
        assert fast["wind/weather"][0, 0] == 9
        assert slow["wind/weather"][0, 0] == 5


def test_a_rank_can_run_alone_while_the_others_do_something_else(bough):
    launched = Launched(bough, "mpirun", "-n", 1, "true", ":", "-n", 1)
    assert launched.json("run", "small.toml", "-o", "run.h5", "--alone", run__duration=0.2)["ranks"] == 1


def test_no_rank_holds_the_whole_grid(bough):
    settings = {
        "fluid__cell_size": 0.1,
        "fluid__size": "25.6,16,12.8",
        "run__duration": 0.04,
        "run__spin_up": 0,
    }
    words = ("run", "small.toml", "-o", "run.h5", "--force")
    whole = bough.json(*words, **settings)["peak_memory_bytes"]
    assert (
        max(rank["peak_memory_bytes"] for rank in mpirun(bough, 4).json(*words, **settings)["each_rank"])
        < whole / 2
    )


@pytest.mark.long
def test_no_rank_holds_all_the_trees(land):
    settings = {"fluid__coupling": "off", "wind__speed": 5, "run__duration": 0.1, "run__spin_up": 0}
    settings |= {"record__volume_rate": 0, "record__stand_poses": "false", "tree__segment_budget": 200}

    def peaks(ranks, side):
        bounds = f"[[0, 0, -1], [{side}, {side}, 9]]"
        result = mpirun(land, ranks).json(*RUN, "--force", scatter__bounds=bounds, **settings)
        return np.array([rank["peak_memory_bytes"] for rank in result["each_rank"]])

    whole = peaks(1, 250) - peaks(1, 20)
    assert max(peaks(4, 250) - peaks(4, 20)) < whole / 3


def test_fitted_models_are_played_as_by_one_process(land):
    settings = {"fluid__coupling": "off", "wind__speed": 5, "run__duration": 0.5, "record__volume_rate": 0}
    land(
        "fit",
        "land.toml",
        "-o",
        "land.fit",
        **settings,
        fit__duration=4,
        compare__models="cross_product,modal",
    )
    settings |= {"compare__fit": "land.fit", "compare__models": "cross_product,modal,articulated,mean_pose"}
    expected = contents_of(land.record("land.toml", "alone.h5", **settings))
    assert np.ptp(expected["stands/pine/models/modal/displacement"][:, -1]) > 0
    assert_same(mpirun(land, 3).record("land.toml", **settings), expected)


def test_under_slurm(land, alone, root):
    with private_slurm(root):
        srun = Launched(land, "srun", "--mpi=pmix", "-n", 3)
        assert srun.json(*RUN)["ranks"] == 3
        assert_same(land.folder / "run.h5", alone)
        (land.folder / "run.h5").unlink()
        assert "task" in kill_in_mid_run(srun, 1)
        apart = Launched(land, "srun", "--mpi=none", "-n", 2)(*RUN, status=2)
        assert "srun --mpi=pmix" in apart.stderr


# In a network of its own, it makes a second, and a cable. mpirun starts its daemon there as by ssh.
TWO_MACHINES = """
set -e
unshare --net --uts sleep 600 >/dev/null 2>&1 &
other=$!
trap 'kill $other' EXIT
while [ "$(readlink /proc/$other/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.05; done
ip link set lo up
ip link add name cable type veth peer name cable netns $other
ip address add 10.9.0.1/24 dev cable
ip link set cable up
nsenter -t $other --net --uts sh -ec 'hostname second; ip link set lo up
  ip address add 10.9.0.2/24 dev cable; ip link set cable up'
printf '#!/bin/sh\\nshift\\nexec nsenter -t %s --net --uts sh -c "$*"\\n' $other >agent
chmod +x agent
export OMPI_MCA_btl_tcp_if_include=cable OMPI_MCA_oob_tcp_if_include=cable
mpirun --mca plm_rsh_agent "$PWD/agent" --host 10.9.0.1:2,10.9.0.2:2 -n 4 "$@"
grep cable /proc/net/dev >traffic
"""


def test_between_two_network_namespaces(land, alone):
    private = ["unshare", "--map-root-user", "--net"]
    if (
        subprocess.run(
            [*private, "ip", "link", "add", "name", "cable", "type", "veth"], check=False
        ).returncode
        != 0
    ):
        pytest.skip("this machine allows no network namespaces, or has no virtual cables")
    assert Launched(land, *private, shutil.which("sh"), "-c", TWO_MACHINES, "sh").json(*RUN)["ranks"] == 4
    assert int((land.folder / "traffic").read_text().split()[1]) > 10e6, "bytes came down the cable"
    assert_same(land.folder / "run.h5", alone)
