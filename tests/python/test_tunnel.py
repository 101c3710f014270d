"""Bough in Python's own process."""

import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from dialects import DIALECTS, random_wood
from launching import LANDSCAPE

import bough as package
from bough import BoughError, Cylinders, Tunnel, WindGrid

LENGTH, RADIUS, MODULUS, DENSITY = 4.0, 0.04, 9e9, 800.0
RIGIDITY = MODULUS * np.pi * RADIUS**4 / 4
WOOD = {"tree.youngs_modulus": MODULUS, "tree.density": DENSITY, "tree.damping_ratio": 0.3, "run.gravity": 0}
CALM = WOOD | {"fluid.coupling": "off", "wind.speed": 0, "run.spin_up": 0, "tree.drag_coefficient": 1.0}
STEADY = CALM | {"wind.profile": "uniform", "wind.turbulence_intensity": 0}


def pole(count=20):
    points = np.linspace([0, 0, 0], [0, 0, LENGTH], count + 1)
    return Cylinders(parent=np.arange(count) - 1, start=points[:-1], end=points[1:], radius=RADIUS)


def drag_in(speed):
    return 0.5 * 1.225 * 2 * RADIUS * LENGTH * speed**2


@pytest.mark.parametrize("coupling", ["two_way", "one_way", "off"])
def test_stepping_gives_the_bits_of_a_run_however_the_time_is_cut(bough, coupling):
    settings = {"fluid.coupling": coupling, "compare.models": []}
    tunnel = Tunnel(bough.folder / "small.toml", settings)
    tree = tunnel.trees["ash"]
    with package.run(bough.folder / "small.toml", bough.folder / "run.h5", settings) as run:
        recorded = run.trees["ash"]
        for frame in range(1, len(run.time)):
            for part in (1 / 120, 0, 3 / 120):
                tunnel.advance(part)
            assert (tree.drag == recorded.drag[frame]).all()
        assert tunnel.time == pytest.approx(run.time[-1])
        assert tree.base_moment == pytest.approx(recorded.base_moment[-1], rel=1e-6, abs=1e-6)
        assert tree.strain() == pytest.approx(recorded.strain[-1, 0], rel=1e-5)
        assert tree.displacement[recorded.tracked] == pytest.approx(recorded.displacement()[-1], abs=1e-6)
        assert (tree.peak_stress_ratio == recorded.peak_stress_ratio).all()
        # A recorded probe looks ahead to the end of the solver's step.
        assert tunnel.wind(run.probe_position) == pytest.approx(
            run.probe_velocity[-1], abs=1e-4 if coupling == "off" else 0.3
        )
    assert (tree.ends.units, tree.drag.units, tree.base_moment.units) == ("m", "N", "N m")


def test_a_pushed_pole_bends_and_strains_as_beam_theory_says_until_it_is_let_go():
    tunnel = Tunnel(pole(), CALM)
    tree = tunnel.trees["tree0"]
    tree.push(tree.top, [0, 10, 0])
    tunnel.set_wind(heading_deg=40)
    tunnel.advance(6)
    assert tree.displacement[tree.top, 1] == pytest.approx(10 * LENGTH**3 / (3 * RIGIDITY), rel=3e-3)
    assert tree.base_moment == pytest.approx([-10 * LENGTH, 0, 0], abs=0.02)
    assert tree.strain(1.0) == pytest.approx([0, -10 * (LENGTH - 1) * RADIUS / RIGIDITY], abs=1e-7)
    tree.push(tree.top, [0, 0, 0])
    tunnel.advance(6)
    assert tree.ends == pytest.approx(tree.rest_ends, abs=1e-6)


def test_modes_of_cylinders_are_a_cantilevers():
    (tree,) = package.modes(pole(40), WOOD, count=4)["trees"]
    frequency = 1.8751**2 / (2 * np.pi * LENGTH**2) * np.sqrt(RIGIDITY / (DENSITY * np.pi * RADIUS**2))
    assert tree["frequencies"][[0, 2]] == pytest.approx([frequency, 6.267 * frequency], rel=0.01)
    middle = np.argmin(abs(tree["ends"][:, 2] - LENGTH / 2))
    assert np.linalg.norm(tree["shapes"][0], axis=1)[[middle, -1]] == pytest.approx([0.3395, 1], abs=0.003)


def test_inspect_and_risk_are_the_commands(bough, small_run):
    assert package.inspect(small_run) == bough.json("inspect", small_run)
    tree = pickle.loads(pickle.dumps(pole()))
    assert package.inspect(tree)["trees"][0]["wood_volume"] == pytest.approx(np.pi * RADIUS**2 * LENGTH)
    (expected,) = bough.json("risk", os.fspath(tree), "-o", "risk", fluid__coupling="off")["trees"]
    assert (
        package.risk(tree, settings={"fluid.coupling": "off"})["breaking_speed"][0]
        == expected["breaking_speed"]
    )


def test_a_run_of_cylinders_can_be_resumed_and_repeated_once_they_are_gone(tmp_path):
    package.run(pole(), tmp_path / "run.h5", CALM | {"run.duration": 1}).close()
    with package.run(pole(), tmp_path / "run.h5", CALM | {"run.duration": 2}, options=["--resume"]) as run:
        assert run.time[-1] == 2
        assert package.inspect(tmp_path / run.config["tree"][0]["file"])["trees"][0]["cylinders"] == 20


def test_the_wind_can_be_changed_or_supplied():
    def sheared(points, _):
        return points[:, 2:] / LENGTH * [0, 10, 0]

    tunnel = Tunnel(pole(), STEADY)
    tree = tunnel.trees["tree0"]
    corners = np.array([[[[0, 0, 0], [0, 10, 0]]]])
    ramp = [[0, 0, 0, 0], [14, -10, 0, 0]]
    for change, expected, wind in [
        (lambda: tunnel.set_wind(speed=10, heading_deg=90), [0, drag_in(10), 0], [0, 10, 0]),
        (lambda: tunnel.set_wind(sheared), [0, drag_in(10) / 3, 0], [0, 5, 0]),
        (
            lambda: tunnel.set_wind(WindGrid(corners, [0], [0], [0, LENGTH])),
            [0, drag_in(10) / 3, 0],
            [0, 5, 0],
        ),
        (lambda: tunnel.set_wind(ramp), [-drag_in(10), 0, 0], [-10, 0, 0]),
        (lambda: tunnel.set_wind(speed=5), [0, drag_in(5), 0], [0, 5, 0]),
    ]:
        change()
        tunnel.advance(4)
        assert tree.drag == pytest.approx(expected, abs=0.005 * drag_in(10))
        assert tunnel.wind([0, 0, LENGTH / 2]) == pytest.approx(wind, abs=1e-4)
    assert (tunnel.wind([[0, 0, -1]]) == 0).all()


def test_a_function_blows_through_the_spin_up_at_the_right_times():
    tunnel = Tunnel(pole(), STEADY | {"run.spin_up": 4}, wind=lambda _, time: [5 + time / 10, 0, 0])
    assert tunnel.trees["tree0"].drag[0] == pytest.approx(drag_in(5), rel=0.01)


def test_the_solver_carries_a_changed_wind_and_the_trees_wake(bough):
    tunnel = Tunnel(bough.folder / "small.toml", {"wind.turbulence_intensity": 0, "wind.profile": "uniform"})
    for change in ({"speed": 8, "heading_deg": 90}, {"wind": [[0, 0, 8, 0]]}):
        tunnel.set_wind(**change)
        tunnel.advance(2)
        before, behind = tunnel.wind([[10, 17.5, 2.2], [10, 22, 2.2]])
        assert before == pytest.approx([0, 8, 0], abs=0.4)
        assert 2 < behind[1] < before[1] - 0.2
    with pytest.raises(BoughError, match="outside the solver's box"):
        tunnel.wind([500, 0, 2])


@pytest.mark.filterwarnings("ignore::bough.BoughWarning")
@pytest.mark.parametrize(
    "settings", [{}, {"fluid.coupling": "one_way"}, {"damage.breaking": True, "tree.rupture_modulus": 9e6}]
)
def test_a_restored_state_goes_on_with_the_same_bits_whatever_came_between(bough, settings):
    tunnel = Tunnel(bough.folder / "small.toml", settings)
    tree = tunnel.trees["ash"]
    tree.push(3, [5, 0, 0])
    tunnel.advance(0.31)
    state = tunnel.save()
    tunnel.advance(0.5)
    ends, failures = tree.ends, tunnel.failures()
    for meddle in (lambda: tree.push(tree.top, [0, 9, 0]), lambda: tunnel.set_wind(speed=25, heading_deg=70)):
        meddle()
        tunnel.advance(0.4)
        assert (tree.ends != ends).any()
        assert (len(tunnel.failures()) > 0) <= ("damage.breaking" in settings)
        tunnel.restore(state)
        assert tunnel.time == state.time
        tunnel.advance(0.5)
        assert (tree.ends == ends).all()
        assert tunnel.failures().equals(failures)


@pytest.mark.filterwarnings("ignore::bough.BoughWarning")
def test_trees_that_a_restored_state_stands_up_again_touch_as_they_did(bough):
    (bough.folder / "land.toml").write_text(LANDSCAPE)
    tunnel = Tunnel(bough.folder / "land.toml", {"fluid.coupling": "off", "run.spin_up": 0})
    state = tunnel.save()
    outcomes = []
    for _ in range(2):
        tunnel.advance(2)
        outcomes.append(np.concatenate([tree.ends for tree in tunnel.trees.values()]))
        assert len(tunnel.failures()) > 20
        tunnel.restore(state)
    assert (outcomes[0] == outcomes[1]).all()


def test_a_picture_shows_the_bend_from_any_thread():
    tunnel = Tunnel(pole(), CALM)
    view = {"view.tracers": False, "view.quality": "low"}
    pictures = [tunnel.draw(160, 120, view)]
    thread = threading.Thread(target=lambda: pictures.append(tunnel.draw(160, 120, view)))
    thread.start()
    thread.join()
    assert pictures[0].shape == (120, 160, 3)
    assert (pictures[0] == pictures[1]).all()
    sides = []
    for force in (600, -600):
        tunnel.trees["tree0"].push(19, [force, 0, 0])
        tunnel.advance(3)
        changed = abs(tunnel.draw(160, 120, view).astype(int) - pictures[0])[:40].max(axis=2) > 30
        sides.append(np.nonzero(changed)[1].mean())
    assert sides[0] > sides[1] + 8  # downwind is to the right


def test_bad_input_is_refused_with_its_cause_and_changes_nothing():
    tunnel, other = Tunnel(pole(), STEADY | {"wind.speed": 5}), Tunnel(pole(), STEADY | {"wind.speed": 5})
    roped = {"pull.force": 5, "pull.height": 3.9, "run.spin_up": 4}
    tree, nan = tunnel.trees["tree0"], float("nan")
    line = {"parent": [-1, 0], "start": [[0, 0, 0], [0, 0, 1]], "end": [[0, 0, 1], [0, 0, 2]], "radius": 0.1}
    for call, cause in [
        (lambda: tree.push(20, [1, 0, 0]), "segment is 20, but must be a whole number from 0 to 19"),
        (lambda: tree.push(-1, [1, 0, 0]), "segment is -1"),
        (lambda: tree.push(1.5, [1, 0, 0]), "segment is 1.5"),
        (lambda: tree.push(1, [1, 0]), r"force has the shape \(2,\), but must be 3"),
        (lambda: tree.push(1, [1, nan, 0]), r"force\[1\] is nan"),
        (lambda: tree.push(1, [1e300, 0, 0]), "at most 1e\\+09 N"),
        (lambda: tree.strain(9), "no stem at 9 m"),
        (lambda: tunnel.advance(nan), "seconds is nan"),
        (lambda: tunnel.advance(-1), "cannot advance by -1 s"),
        (lambda: tunnel.advance("1"), "seconds must be real numbers"),
        (lambda: tunnel.wind([[0, 0], [1, 1]]), "must be N x 3"),
        (lambda: tunnel.wind([[0, 0, 1], [1, 1]]), "even rows"),
        (lambda: tunnel.wind(np.ma.masked_equal([[0, 0, 1]], 1)), "is nan"),
        (lambda: tunnel.set_wind(speed=500), "speed is 500, but must be from 0 to 120"),
        (lambda: tunnel.set_wind(12), "write speed=12"),
        (
            lambda: tunnel.set_wind([[1, 0, 0, 0], [1, 2, 0, 0]]),
            "row 1 is 1, but times must be finite and rise",
        ),
        (lambda: tunnel.set_wind(np.zeros((0, 4))), "one at least"),
        (lambda: tunnel.set_wind(lambda points, _: points[:, :2]), "the wind has the shape"),
        (lambda: tunnel.set_wind(lambda *_: [1e6, 0, 0]), "at most 200 m/s"),
        (lambda: tunnel.set_wind(lambda *_: tunnel.advance(1)), "busy"),
        (lambda: tunnel.restore(other.save()), "another tunnel"),
        (lambda: tunnel.set_wind([[-2, 0, 0, 0], [-1, 5, 0, 0]]), "on the tunnel's clock"),
        (lambda: Tunnel(pole(), CALM | roped).trees["tree0"].push(19, [0, 0, 0]), "rope of"),
        (lambda: package.risk(pole(), CALM), "not a path"),
        (lambda: package.survey(None), "not a path"),
        (lambda: package.survey(pole(), measured=tunnel.failures()), "a DataFrame is not a path"),
        (lambda: package.survey(pole(), jobs=-1), "jobs is -1"),
        (lambda: tunnel.restore(None), "not a state"),
        (lambda: tunnel.draw(0, 100), "width is 0"),
        (lambda: tunnel.draw(100, 100, {"wind.speed": 3}), "only the keys of"),
        (lambda: Tunnel(pole(), {"wind.sped": 3}), 'Did you mean "speed"'),
        (lambda: Tunnel(None), "not a path"),
        (lambda: Cylinders(**line | {"parent": [-1, 2]}), "cylinder 1 has the parent 2"),
        (lambda: Cylinders(**line | {"parent": [1, 0]}), "its own ancestor"),
        (lambda: Cylinders(**line | {"parent": [-1, 0.5]}), r"parent\[1\] is 0.5"),
        (lambda: Cylinders(**line | {"radius": [0.1, 0]}), "cylinder 1 has a radius of 0"),
        (lambda: Cylinders(**line | {"end": [[0, 0, 1]]}), "must be 2 x 3"),
    ]:
        with pytest.raises(BoughError, match=cause):
            call()
    tunnel.advance(0.2)
    other.advance(0.2)
    assert (tree.ends == other.trees["tree0"].ends).all()


def test_a_run_that_diverges_or_whose_wind_raises_can_go_on(bough):
    tunnel = Tunnel(bough.folder / "small.toml")
    tree, state = tunnel.trees["ash"], tunnel.save()
    tree.push(tree.top, [1e9, 0, 0])
    for call in (lambda: tunnel.advance(1), lambda: tunnel.advance(1), lambda: tree.ends, tunnel.draw):
        with pytest.raises(BoughError, match="diverged"):
            call()
    tunnel.restore(state)
    winds = iter(range(25))
    tunnel.set_wind(lambda *_: [next(winds) / 10, 0, 0])
    with pytest.raises(StopIteration):
        tunnel.advance(1)
    winds = iter(range(25))
    tunnel.advance(0.1)
    assert tunnel.time == pytest.approx(0.3)


def test_other_threads_run_during_a_step_and_ctrl_c_stops_it(bough):
    script = """
import io, os, signal, sys, threading, time, bough
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
tunnel, refusals = bough.Tunnel("small.toml", {"fluid.coupling": "off"}, progress=True), []
sys.stderr = shown = io.StringIO()
def interrupt():
    while "%" not in shown.getvalue():
        time.sleep(0.05)
    try:
        tunnel.time
    except bough.BoughError as error:
        refusals.append(error)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt, daemon=True).start()
try:
    tunnel.advance(1e6)
except KeyboardInterrupt:
    stopped = tunnel.time
tunnel.advance(0.5)
print(0 < stopped < 1e5, round(tunnel.time - stopped, 6), refusals[0])
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=bough.folder, text=True, timeout=300
    )
    assert printed.startswith("True 0.5 the tunnel is busy")


def test_threads_read_one_matlab_file_at_once(tmp_path):
    (tmp_path / "scan.mat").write_bytes(DIALECTS["mat_struct"](random_wood(1), tmp_path))
    script = """
import bough, concurrent.futures as futures
facts = futures.ThreadPoolExecutor(8).map(bough.inspect, ["scan.mat"] * 100)
assert len({own["trees"][0]["height"] for own in facts}) == 1
"""
    subprocess.run([sys.executable, "-Wignore", "-c", script], cwd=tmp_path, check=True)


def test_a_fork_and_an_exit_in_mid_step_end_cleanly(bough):
    script = """
import multiprocessing, threading, time, bough
tunnel = bough.Tunnel("small.toml")
def top(seconds):
    tunnel.advance(seconds)
    return tunnel.trees["ash"].ends[-1].tolist()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(top, [0.2]) == top(0.2)
threading.Thread(target=tunnel.advance, args=[1e5], daemon=True).start()
time.sleep(0.3)
"""
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=bough.folder, capture_output=True, check=False
    )
    assert result.returncode == 0, result.stderr


def test_a_model_of_ones_own_gets_the_recorded_wind_and_the_usual_scores(small_run):
    with package.open(small_run) as run:
        tree, seen = run.trees["ash"], []
        truth = np.asarray(tree.displacement())

        def half(_):
            def step(frame):
                seen.append(frame)
                return truth[max(round(frame.time * 30), 0)] / 2

            return step

        scores = run.scores(models={"half": half}).set_index("model")
        assert scores.loc["half", ["error", "dynamic_error", "amplitude_ratio"]].tolist() == pytest.approx(
            [0.5] * 3
        )
        assert (
            scores.loc["cross_product", "error"]
            == run.scores().set_index("model").loc["cross_product", "error"]
        )
        assert not seen[0].wind.any()
        assert seen[1].time < 0
        assert (seen[-1].wind == tree["stations/wind"][-1]).all()
        assert seen[-1].wind.shape == tree.stations.shape
        assert (run.play(half)["ash"] == truth / 2).all()
        for models, cause in [
            ({"spring": half}, "cannot be named"),
            ({"short": lambda _: lambda _: truth[0, 1:]}, "has the shape"),
        ]:
            with pytest.raises(BoughError, match=cause):
                run.scores(models=models)
