"""Checkpoints, --resume, and what is left when a run is killed or its disk fails."""

import errno
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest
from conftest import PROGRAM, ROOT, Bough
from desktop import eventually
from test_recording import datasets_of

from bough import Recording, __version__

FIXTURES = ROOT / "tests" / "fixtures"

TINY = """
[run]
duration = 5.0
spin_up = 0.5
[fluid]
cell_size = 2.0
size = [24.0, 16.0, 12.0]
[[tree]]
name = "fork"
file = "fork.csv"
[record]
probes = [[3.0, 0.0, 2.0]]
volume_rate = 1.0
"""
RUN = ("run", "tiny.toml", "-o", "run.h5", "--threads", 1)


def tiny_in(folder):
    for name in ("fork.csv", "slope.asc", "stand_format_1.toml"):
        shutil.copy(FIXTURES / name, folder)
    (folder / "tiny.toml").write_text(TINY)
    return Bough(folder)


@pytest.fixture
def tiny(tmp_path):
    return tiny_in(tmp_path)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return contents_of(tiny_in(tmp_path_factory.mktemp("unbroken")).record("tiny.toml"))


def contents_of(path):
    """Every dataset and attribute, read by plain h5py. Paths differ from folder to folder."""
    with h5py.File(path) as file:
        found = {name: dataset[...] for name, dataset in datasets_of(file).items()}
        file.visititems(lambda name, item: found.update({f"{name}@{k}": v for k, v in item.attrs.items()}))
        return found | {
            f"@{key}": file.attrs[key] for key in file.attrs.keys() - {"config", "input_checksums"}
        }


def assert_identical(path, expected):
    found = contents_of(path)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert np.asarray(found[name]).tobytes() == np.asarray(values).tobytes(), name


def fault(kind, change=0):
    library = PROGRAM.parent / "tests" / "libwrite_faults.so"
    return {"LD_PRELOAD": str(library), "WRITE_FAULT": f"{kind} {change}"}


def count_changes(bough, *words, **settings):
    return int(bough(*words, env=fault("count"), **settings).stderr.split("changes: ")[1])


def files_in(bough):
    return sorted(path.name for path in bough.folder.glob("*run.h5*"))


def frames_left(bough, expected):
    """Checks that what a failed run left opens everywhere, and holds the first frames of the unbroken run."""
    path = bough.folder / "run.h5"
    if not path.exists():
        return 0
    frames = bough.json("inspect", path)["frames"]
    with Recording(path) as recording:
        np.testing.assert_array_equal(recording.trees["fork"].drag, expected["trees/fork/drag"][:frames])
    copy = shutil.copy(path, bough.folder / "recovered.h5")
    assert bough.json("recover", copy)["frames"] == frames
    with h5py.File(copy) as file:
        for name, dataset in datasets_of(file).items():
            values = dataset[...]
            if dataset.maxshape[0] is None and not ("models" in name and "rigid_body" not in name):
                np.testing.assert_array_equal(values, expected[name][: len(values)], err_msg=name)
            if dataset.maxshape[0] is None and not name.startswith(("spin_up", "wind/volume")):
                assert len(values) == frames, name
    return frames


STAND_MODELS = '["cross_product", "pivot_painter", "spring"]'
SCENES = {
    "two_way": ("tiny.toml", {}),
    "leafy": ("small.toml", {}),
    "one_way": ("tiny.toml", {"fluid__coupling": "one_way"}),
    "no_solver": ("tiny.toml", {"fluid__coupling": "off"}),
    "empty_tunnel": ("tiny.toml", {"compare__wind": "empty_tunnel"}),
    "gust": ("tiny.toml", {"wind__script": "gust", "wind__script_start": 1.0, "wind__script_duration": 2.5}),
    "endless": ("tiny.toml", {"fluid__sides": "periodic"}),
    "hedge": ("hedge.toml", {}),
    "pull": ("pull.toml", {}),
    "stand_on_a_slope": ("stand_format_1.toml", {"compare__models": STAND_MODELS, "record__rate": 30}),
}


@pytest.mark.parametrize("scene", SCENES)
def test_a_run_stopped_in_the_spin_up_and_extended_twice_is_the_unbroken_one(tiny, scene):
    (tiny.folder / "hedge.toml").write_text(
        f"{TINY}[[block]]\nsize = [2.0, 8.0, 4.0]\nposition = [-4.0, 0.0, 0.0]\n"
    )
    (tiny.folder / "pull.toml").write_text(f"{TINY}[pull]\nforce = 20.0\n")
    experiment, settings = SCENES[scene]
    whole = contents_of(tiny.record(experiment, "whole.h5", run__duration=4, **settings))

    first = ("run", experiment, "--checkpoint-every", 1e-9)
    changes = count_changes(tiny, *first, "-o", "count.h5", run__duration=0.1, **settings)
    stopped = tiny(
        *first, "-o", "run.h5", status=1, env=fault("term", changes // 8), run__duration=0.9, **settings
    )
    assert "interrupted in the spin-up" in stopped.stderr
    for duration, threads in ((0.9, 1), (2.7, 3), (4, 2)):
        words = ("run", experiment, "-o", "run.h5", "--resume", "--threads", threads)
        said = tiny(*words, run__duration=duration, **settings).stderr
        assert "Resuming" in said
    assert_identical(tiny.folder / "run.h5", whole)
    assert files_in(tiny) == ["run.h5", "run.h5.checkpoint"]


def test_the_fitted_models_of_a_stand_resume_too(tiny):
    tiny("fit", "stand_format_1.toml", "-o", "stand.fit", fit__duration=30, fluid__coupling="off")
    settings = {"compare__fit": "stand.fit", "fluid__coupling": "off"}
    whole = contents_of(tiny.record("stand_format_1.toml", "whole.h5", run__duration=3, **settings))
    assert "stands/fork/models/modal/displacement" in whole
    tiny.record("stand_format_1.toml", run__duration=1, **settings)
    tiny("run", "stand_format_1.toml", "-o", "run.h5", "--resume", run__duration=3, **settings)
    assert_identical(tiny.folder / "run.h5", whole)


def test_the_report_is_of_the_resumed_part(tiny):
    first = tiny.json(*RUN, run__duration=3)
    more = tiny.json(*RUN, "--resume", run__duration=5)
    assert (more["frames"], more["complete"]) == (151, True)
    assert 2 <= more["simulated_seconds"] < 2.3
    assert more["fluid_steps"] < first["fluid_steps"]
    before = (tiny.folder / "run.h5").stat().st_ino
    assert "is complete" in tiny(*RUN, "--resume").stdout
    assert (tiny.folder / "run.h5").stat().st_ino == before


def break_run(bough, unbroken, kind, changes, *options):
    """Breaks a run at each of those changes, and returns the frames that each left."""
    counts = []
    for change in changes:
        for name in files_in(bough):
            (bough.folder / name).unlink()
        result = bough(*RUN, *options, status=None, env=fault(kind, change))
        assert result.returncode in ({-signal.SIGKILL, 0} if kind in ("kill", "crash") else {0, 1}), (
            change,
            result.stderr,
        )
        assert result.returncode != 1 or "run.h5" in result.stderr
        counts.append(frames_left(bough, unbroken))
        bough(*RUN, "--resume")
        assert_identical(bough.folder / "run.h5", unbroken)
        assert files_in(bough) == ["run.h5", "run.h5.checkpoint"] or result.returncode != 1
    return counts


@pytest.mark.parametrize("kind", ["kill", "full", "once"])
@pytest.mark.parametrize("tries", [16, pytest.param(None, marks=pytest.mark.long)])
def test_a_fault_at_any_write_loses_no_flushed_frame(tiny, unbroken, kind, tries):
    every = range(1, count_changes(tiny, *RUN) + 1)
    counts = break_run(tiny, unbroken, kind, sorted(random.Random(kind).sample(every, tries or len(every))))
    # A checkpoint that fails closes the recording, and so leaves more than the last flush had.
    flushed = [count if count == 151 else count // 64 * 64 for count in counts]
    assert flushed == sorted(flushed)
    assert counts[-1] == 151


@pytest.mark.parametrize("tries", [6, pytest.param(None, marks=pytest.mark.long)])
def test_a_node_that_dies_while_it_writes_to_nfs_loses_no_flushed_frame(tiny, unbroken, monkeypatch, tries):
    every = range(1, count_changes(tiny, "run", "tiny.toml", "-o", "count.h5") + 1)
    monkeypatch.setenv("AS_NFS", "1")
    changes = sorted(random.Random(3).sample(every, tries or len(every)))
    counts = break_run(tiny, unbroken, "crash", changes)
    assert counts == sorted(counts)
    assert {64, 128} & set(counts)


def take_locks_away(monkeypatch, number=errno.ENOLCK):
    """From every program that the test starts."""
    for name, value in (fault("none") | {"LOCK_ERRNO": str(number)}).items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("number", [errno.ENOLCK, 524])
def test_a_file_system_needs_no_locks(tiny, unbroken, monkeypatch, number):
    late = count_changes(tiny, "run", "tiny.toml", "-o", "count.h5") * 2 // 3
    take_locks_away(monkeypatch, number)
    assert break_run(tiny, unbroken, "kill", [late])[0] >= 64
    tiny("modes", "fork.csv", "-o", "modes.h5")
    assert tiny.json("sweep", "tiny.toml", "-o", "out", sweep__run__seed="1,2")["done"] == 2
    reading = "import bough; print(len(bough.Recording('run.h5').time))"
    assert subprocess.check_output([sys.executable, "-c", reading], cwd=tiny.folder, text=True) == "151\n"
    insisting = {"HDF5_USE_FILE_LOCKING": "TRUE"}
    assert "has no locks" in tiny("inspect", "run.h5", status=2, env=insisting).stderr


def test_a_file_that_another_program_has_locked_is_still_refused(tiny):
    with h5py.File(tiny.record("tiny.toml"), "r+"):
        assert "another program is using it" in tiny("inspect", "run.h5", status=2).stderr


def test_without_locks_a_run_on_another_node_is_left_alone_until_it_dies(tiny, monkeypatch):
    take_locks_away(monkeypatch)
    lock = tiny.folder / ".run.h5.lock"
    with subprocess.Popen(tiny.command(*RUN, "-q", run__duration=1e5), cwd=tiny.folder) as run:
        try:
            eventually((tiny.folder / "run.h5").exists)
            lock.write_text("Bough on another-node\n1\n")
            assert "another run is writing it" in tiny(*RUN, "--force", status=2).stderr
            assert "still writing" in tiny("recover", "run.h5", status=2).stderr
        finally:
            run.kill()
    assert tiny.json("recover", "run.h5")["recovered"]


def test_kills_one_after_another_never_take_frames_away(tiny, unbroken):
    words = (*RUN, "--resume", "--checkpoint-every", 1e-9)
    generator = random.Random(7)
    counts = []
    while tiny(*words, status=None, env=fault("kill", generator.randrange(200, 700))).returncode != 0:
        counts.append(frames_left(tiny, unbroken))
        assert len(counts) < 60
    assert len(set(counts)) > 2
    assert counts == sorted(counts)
    assert_identical(tiny.folder / "run.h5", unbroken)


def test_a_limit_on_file_size_is_told_and_can_be_resumed(tiny, unbroken):
    most = tiny.record("tiny.toml", "whole.h5").stat().st_size * 2 // 3
    result = subprocess.run(
        tiny.command(*RUN),
        cwd=tiny.folder,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
    )
    assert (result.returncode, "File too large" in result.stderr, "--resume" in result.stderr) == (
        1,
        True,
        True,
    )
    assert frames_left(tiny, unbroken) >= 64
    tiny(*RUN, "--resume")
    assert_identical(tiny.folder / "run.h5", unbroken)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_running_recording_can_be_read_but_not_written(tiny, stop):
    path = tiny.folder / "run.h5"
    with subprocess.Popen(
        tiny.command(*RUN, "-q", run__duration=1e5),
        cwd=tiny.folder,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # the tests may be under nohup
    ) as run:
        try:
            while not path.exists() or (facts := tiny.json("inspect", path))["frames"] == 0:
                assert run.poll() is None
                time.sleep(0.01)
            assert "still going" in facts["warnings"][0]
            with Recording(path) as recording:
                assert len(recording.time) == len(recording.trees["fork"].treetop()) >= facts["frames"]
            tiny("render", path, "-o", "now.png", "--size", "64x64", view__quality="low")
            for rival in (
                RUN,
                (*RUN, "--force"),
                (*RUN, "--resume"),
                ("modes", "fork.csv", "-o", path, "--force"),
            ):
                assert "another run is writing it" in tiny(*rival, status=2).stderr
            (tiny.folder / "link.h5").symlink_to(path)
            assert "still writing" in tiny("recover", "link.h5", status=2).stderr
        finally:
            run.send_signal(stop)
            time.sleep(0.002)
            run.send_signal(stop)  # as `timeout` does
    assert tiny.json("recover", path)["recovered"] == (stop == signal.SIGKILL)
    with h5py.File(path) as file:
        assert len(file["time"]) >= facts["frames"]
        assert ("interrupted" in file.attrs.get("stopped_by", "")) == (stop != signal.SIGKILL)


def test_a_recording_opens_at_every_moment_of_its_growth(tiny):
    path = tiny.folder / "run.h5"
    counts = []
    with subprocess.Popen(tiny.command(*RUN, "-q", run__duration=200), cwd=tiny.folder) as run:
        while run.poll() is None:
            if path.exists():
                with Recording(path) as recording:
                    counts.append(len(recording.time))
    assert len(set(counts)) > 2
    assert counts == sorted(counts)


def test_a_run_under_nohup_outlives_its_terminal(tiny):
    command = ["nohup", *tiny.command(*RUN, "-q", run__duration=60)]
    with subprocess.Popen(command, cwd=tiny.folder, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            if (tiny.folder / "run.h5").exists():
                run.send_signal(signal.SIGHUP)
            time.sleep(0.01)
    assert run.returncode == 0


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"wind__speed": 9}, "wind.speed was 8.0 and is now 9.0"),
        ({"tree__damping_ratio": 0.2}, "tree.damping_ratio was"),
        ({"run__duration": 2}, "run.duration is 2, but 5 s are recorded already"),
        ({"tree__species": "pine"}, "changed: tree.species was not set"),
        ({"record__probes": "[]"}, "record.probes was [[3.0, 0.0, 2.0]] and is now []"),
    ],
)
def test_a_changed_experiment_is_refused_by_name(tiny, settings, told):
    before = tiny.record("tiny.toml").read_bytes()
    assert told in tiny(*RUN, "--resume", status=2, **settings).stderr
    assert (tiny.folder / "run.h5").read_bytes() == before


def test_an_input_may_move_but_not_change(tiny, unbroken, tmp_path_factory):
    tiny.record("tiny.toml", run__duration=3)
    moved = Bough(shutil.copytree(tiny.folder, tmp_path_factory.mktemp("moved") / "there"))
    (moved.folder / "fork.csv").rename(moved.folder / "prongs.csv")
    (moved.folder / "tiny.toml").write_text("# A remark." + TINY.replace("fork.csv", "prongs.csv"))
    assert "Resuming at" in moved(*RUN, "--resume", view__quality="low").stderr
    assert_identical(moved.folder / "run.h5", unbroken)

    with (tiny.folder / "fork.csv").open("a") as table:
        table.write("\n")
    assert "tree.file has other contents" in tiny(*RUN, "--resume", status=2).stderr


def test_one_input_cannot_pass_for_another_of_its_name(tiny):
    (tiny.folder / "b").mkdir()
    (tiny.folder / "b" / "fork.csv").write_text(
        (tiny.folder / "fork.csv").read_text().replace("0.05", "0.06")
    )
    second = '[[tree]]\nposition = [0.0, 3.0, 0.0]\nfile = "{}"\n'
    (tiny.folder / "tiny.toml").write_text(TINY + second.format("b/fork.csv"))
    tiny(*RUN)
    (tiny.folder / "tiny.toml").write_text(TINY + second.format("fork.csv"))
    assert "tree[2].file has other contents" in tiny(*RUN, "--resume", status=2).stderr


def test_a_link_leads_to_the_recording_and_its_checkpoint(tiny, unbroken):
    real = tiny.record("tiny.toml", "scratch/real.h5", run__duration=3)
    (tiny.folder / "run.h5").symlink_to(real)
    assert "Resuming at" in tiny(*RUN, "--resume").stderr
    assert (tiny.folder / "run.h5").is_symlink()
    assert_identical(real, unbroken)


def test_a_run_that_was_to_be_far_longer_can_end_early(tiny, unbroken):
    stop = fault("term", count_changes(tiny, "run", "tiny.toml", "-o", "count.h5") // 4)
    tiny(*RUN, status=1, env=stop, run__duration=5000)
    tiny(*RUN, "--resume")
    assert_identical(tiny.folder / "run.h5", unbroken)


@pytest.mark.parametrize("harm", ["removed", "emptied", "cut", "flipped", "foreign"])
def test_a_checkpoint_that_cannot_be_used_costs_only_time(tiny, unbroken, harm):
    tiny.record("tiny.toml", run__duration=3)
    checkpoint = tiny.folder / "run.h5.checkpoint"
    data = bytearray(checkpoint.read_bytes())
    data[len(data) // 2] ^= harm == "flipped"
    checkpoint.write_bytes(data[: {"emptied": 0, "cut": -1}.get(harm)])
    if harm == "removed":
        checkpoint.unlink()
    if harm == "foreign":
        tiny.record("tiny.toml", "other.h5", run__duration=3, run__seed=2)
        (tiny.folder / "other.h5.checkpoint").replace(checkpoint)

    before = (tiny.folder / "run.h5").read_bytes()
    assert "left as it was" in tiny(*RUN, "--resume", status=1, env=fault("term", 5)).stderr
    assert (tiny.folder / "run.h5").read_bytes() == before
    assert "starts from the beginning" in tiny(*RUN, "--resume").stderr
    assert_identical(tiny.folder / "run.h5", unbroken)


def test_a_run_in_a_measured_wind_is_extended_from_its_start(tiny):
    rows = "".join(f"{n / 10},{6 + n / 20},{np.sin(n / 5)},0\n" for n in range(100))
    (tiny.folder / "mast.csv").write_text(f"Anemometer height: 10 m\ntime,u,v,w\n{rows}")
    whole = contents_of(tiny.record("tiny.toml", "whole.h5", wind__file="mast.csv"))
    tiny.record("tiny.toml", wind__file="mast.csv", run__duration=3)
    assert (
        "length. So the run starts from the beginning" in tiny(*RUN, "--resume", wind__file="mast.csv").stderr
    )
    assert_identical(tiny.folder / "run.h5", whole)


def test_files_that_are_not_the_runs_own_are_left_alone(tiny):
    notes = tiny.folder / "run.h5.checkpoint"
    notes.write_text("my notes")
    assert "needs this name" in tiny(*RUN, "--force", status=2).stderr
    notes.rename(tiny.folder / "run.h5")
    assert "not a Bough recording" in tiny(*RUN, "--resume", status=2).stderr
    assert "not a Bough recording" in tiny("recover", "run.h5", status=2).stderr
    assert (tiny.folder / "run.h5").read_text() == "my notes"
    assert "one of the two" in tiny(*RUN, "--resume", "--force", status=2).stderr


def test_checkpoints_can_be_left_out(tiny):
    tiny(*RUN, "--checkpoint-every", 0)
    assert files_in(tiny) == ["run.h5"]


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5, 6, 7])
def test_a_run_with_a_checkpoint_of_any_format_goes_on(tiny, version):
    stored = f"checkpoint_format_{version}.h5"
    for name in (stored, f"{stored}.checkpoint"):
        shutil.copy(FIXTURES / name, tiny.folder)
    words = ("run", "stand_format_1.toml", "--backend", "cpu", "--set", "run.duration=1")
    with h5py.File(tiny.folder / stored) as file:
        is_earlier = file.attrs["bough_version"] != __version__
    assert ("starts from the beginning" in tiny(*words, "-o", stored, "--resume").stderr) == is_earlier
    tiny(*words, "-o", "whole.h5")
    resumed, whole = (contents_of(tiny.folder / name) for name in (stored, "whole.h5"))
    # Another kind of processor rounds differently.
    drag = "stands/fork/drag"
    np.testing.assert_allclose(resumed[drag], whole[drag], atol=1e-3 * np.abs(whole[drag]).max())
