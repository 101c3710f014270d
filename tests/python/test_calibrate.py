"""`bough calibrate`, on records whose tree is known."""

import tomllib

import h5py
import numpy as np
import pytest
from conftest import OUTSIDE_DATA

POLE = """
[fluid]
coupling = "off"
[compare]
models = []
[[tree]]
file = "pole.csv"
density = 800.0
"""
LENGTH, RADIUS = 8.0, 0.07
MODULUS, DAMPING = 6.2e9, 0.027
TRUTH = {"tree__youngs_modulus": MODULUS, "tree__damping_ratio": DAMPING}
RELEASE = {"wind__speed": 0, "pull__force": 120, "run__duration": 30}


@pytest.fixture
def pole(bough):
    heights = np.linspace(0, LENGTH, 17)
    rows = [f"{n},{n - 1},0,0,{heights[n]},0,0,{heights[n + 1]},{RADIUS}" for n in range(16)]
    (bough.folder / "pole.csv").write_text("\n".join(["id,parent,x0,y0,z0,x1,y1,z1,radius", *rows, ""]))
    (bough.folder / "pole.toml").write_text(POLE)
    return bough


def readings(bough, experiment="pole.toml", **settings):
    """The time, and along x the strain and the top's displacement."""
    bough("run", experiment, "-o", "truth.h5", "--force", **settings)
    with h5py.File(bough.folder / "truth.h5") as file:
        (tree,) = file["trees"].values()
        top = np.argmax(tree["rest/end"][:][tree["tracked"][:], 2])
        return file["time"][:], tree["strain"][:, 0, 0], tree["models/rigid_body/displacement"][:, top, 0]


def as_logged(values, seed, noise=0.03):
    """With a gain, an offset, a drift and noise."""
    random, size = np.random.default_rng(seed), values.std()
    return -3.7e5 * (
        values + size * (40 + np.linspace(0, 1, len(values)) + random.normal(0, noise, len(values)))
    )


def write(bough, **columns):
    np.savetxt(
        bough.folder / "record.csv",
        np.column_stack(list(columns.values())),
        "%.9g",
        ",",
        header=",".join(columns),
        comments="",
    )


def calibrated(bough, *words, experiment="pole.toml", record="record.csv", **settings):
    return bough.json("calibrate", experiment, record, "-o", "fitted.toml", "--force", *words, **settings)[
        "trees"
    ][0]


def assert_true_tree(fitted, damping=0.15):
    assert fitted["youngs_modulus"] == pytest.approx(MODULUS, rel=0.03)
    assert fitted["damping_ratio"] == pytest.approx(DAMPING, rel=damping)


@pytest.mark.parametrize("kind", ["strain", "displacement", "acceleration"])
def test_a_release_gives_stiffness_and_damping_and_says_what_it_cannot(pole, kind):
    time, strain, top = readings(pole, **TRUTH, **RELEASE, record__rate=60)
    signal = {
        "strain": strain,
        "displacement": top,
        "acceleration": np.gradient(np.gradient(top, time), time),
    }[kind]
    kept = (time < 9) | (time > 11.5)
    write(pole, time=time[kept], **{kind: as_logged(signal, 1)[kept]})
    fitted = calibrated(pole)
    assert_true_tree(fitted)
    assert (fitted["root_stiffness"], fitted["drag_coefficient"]) == (None, None)
    assert {"root_stiffness", "drag_coefficient"} == set(fitted["not_told"])
    assert pole.json("modes", "fitted.toml")["trees"][0]["sway_frequency"] == pytest.approx(
        fitted["sway_frequency"], rel=1e-6
    )
    assert (pole.folder / "fitted.png").read_bytes().startswith(b"\x89PNG")


def test_a_leafy_tree_of_many_modes_comes_back(bough):
    (bough.folder / "tree.toml").write_text(
        '[fluid]\ncoupling = "off"\n[compare]\nmodels = []\n[[tree]]\nspecies = "sapling"\n'
    )
    truth = TRUTH | {"tree__shear_modulus": MODULUS / 13}
    time, strain, _ = readings(
        bough, "tree.toml", **truth, **RELEASE | {"pull__force": 15, "run__duration": 12}
    )
    write(bough, time=time, strain=as_logged(strain, 2, 0.02))
    assert_true_tree(
        calibrated(
            bough, experiment="tree.toml", pull__force=15, tree__youngs_modulus=13e9, tree__shear_modulus=1e9
        )
    )


@pytest.mark.parametrize("seeds", [8, pytest.param(80, marks=pytest.mark.long)])
def test_the_errors_cover_the_truth_as_often_as_they_claim(pole, seeds):
    time, strain, _ = readings(
        pole, **TRUTH, **RELEASE | {"run__duration": 20}, tree__shear_modulus=MODULUS * 0.7 / 9
    )
    misses = []
    for seed in range(seeds):
        write(pole, time=time, strain=as_logged(strain, seed, 0.3))
        fitted = calibrated(pole, "--fit=youngs_modulus,damping_ratio", pull__force=120)
        misses.append(
            [
                (fitted[key] - true) / fitted[f"{key}_error"]
                for key, true in [("youngs_modulus", MODULUS), ("damping_ratio", DAMPING)]
            ]
        )
    # Three deviations of a root mean square of so many.
    assert np.sqrt(np.mean(np.square(misses))) == pytest.approx(1, abs=3 / np.sqrt(4 * seeds))


def test_a_static_pull_tells_the_wood_from_the_roots_as_beam_theory_does(pole):
    time, random, root = np.arange(120.0), np.random.default_rng(3), 2.5e5
    force = 100 * np.sin(np.pi * time / 120)
    rigidity = MODULUS * np.pi * RADIUS**4 / 4
    strain = force * (5 - 1.3) * RADIUS / rigidity
    top = force * (5**2 * (3 * LENGTH - 5) / (6 * rigidity) + 5 * LENGTH / root)
    columns = {
        "Force (kN)": force / 1000,
        "Strain (µε)": 1e6 * strain + 300 + time / 10,
        "Displacement (mm)": 1000 * top,
    }
    write(
        pole,
        Time=time,
        **{name: values + random.normal(0, 0.002 * np.ptp(values), 120) for name, values in columns.items()},
    )
    fitted = calibrated(pole, pull__height=5, run__gravity=0)
    assert fitted["youngs_modulus"] == pytest.approx(MODULUS, rel=0.01)
    assert fitted["root_stiffness"] == pytest.approx(root, rel=0.03)
    assert fitted["damping_ratio"] is None
    assert (
        tomllib.loads((pole.folder / "fitted.toml").read_text())["tree"][0]["root_stiffness"]
        == fitted["root_stiffness"]
    )
    assert "pull.height" in pole("calibrate", "pole.toml", "record.csv", "-o", "other.toml", status=2).stderr


def pulled(force, root=np.inf):
    """By beam theory, for a rope 5 m up: the microstrain at 1.3 m, and the degrees of tilt at the base."""
    return 4e6 * force * (5 - 1.3) / (MODULUS * np.pi * RADIUS**3), np.degrees(force * 5 / root)


def from_static_pull(pole, columns):
    random = np.random.default_rng(7)
    noisy = {
        name: own + (name != "time") * random.normal(0, 0.002 * np.ptp(np.nan_to_num(own)), len(own))
        for name, own in columns.items()
    }
    write(pole, **noisy)
    return calibrated(pole, pull__height=5, run__gravity=0)


CLOCK = np.arange(120.0)
FORCE = 100 * np.sin(np.pi * CLOCK / 120)


@pytest.mark.parametrize("has_strain", [True, False])
def test_a_tilt_at_the_base_is_that_of_the_roots_alone(pole, has_strain):
    strain, tilt = pulled(FORCE, 2.5e5)
    columns = {"time": CLOCK, "Force (N)": FORCE, "Tilt (deg)": tilt}
    fitted = from_static_pull(pole, columns | ({"Strain (µε)": strain} if has_strain else {}))
    assert fitted["root_stiffness"] == pytest.approx(2.5e5, rel=0.01)
    assert fitted["youngs_modulus"] == (pytest.approx(MODULUS, rel=0.01) if has_strain else None)


@pytest.mark.parametrize(
    "kind",
    ["aslant", "along y", "no clock", "let down", "units in names", "a dead gauge", "a slow load cell"],
)
def test_a_static_pull_gives_the_modulus_however_it_was_made(pole, kind):
    strain, steps, ramp = pulled(FORCE)[0], 20 * np.arange(6.0), np.where(CLOCK < 50, 2 * CLOCK, 0)
    timed = {"time": CLOCK, "Force (N)": FORCE}
    columns = {
        "aslant": timed | {"Strain x (µε)": 0.6 * strain, "Strain y (µε)": 0.8 * strain},
        "along y": timed | {"Strain y (µε)": strain},
        "no clock": {"Force (N)": steps, "Strain (µε)": pulled(steps)[0]},
        "let down": timed | {"Force (N)": ramp, "Strain (µε)": pulled(ramp)[0]},
        "units in names": {"time": CLOCK, "Force_kN": FORCE / 1000, "Strain_µε": strain},
        "a dead gauge": {"Strain at 4 m (µε)": np.nan * CLOCK} | timed | {"Strain (µε)": strain},
        "a slow load cell": timed | {"Force (N)": np.where(CLOCK % 4, np.nan, FORCE), "Strain (µε)": strain},
    }[kind]
    assert from_static_pull(pole, columns)["youngs_modulus"] == pytest.approx(MODULUS, rel=0.01)


def test_gauges_that_disagree_count_alike_and_widen_the_error(pole):
    strain = pulled(FORCE)[0]
    gauges = {"Strain 1 (µε)": 0.95 * strain, "Strain 2 (µε)": 1.05 * strain}
    fitted = from_static_pull(pole, {"time": CLOCK, "Force (N)": FORCE} | gauges)
    assert fitted["youngs_modulus"] == pytest.approx(MODULUS, rel=0.01)
    # The standard error of the mean of the two.
    assert fitted["youngs_modulus_error"] == pytest.approx(0.05 * MODULUS, rel=0.2)


@pytest.mark.parametrize("kind", ["strain", "tilt_rad"])
def test_a_pull_and_its_release_together_tell_the_roots_too(pole, kind):
    settings = RELEASE | {"pull__height": 5, "pull__release": 2, "run__duration": 16, "record__rate": 120}
    time, signal, _ = readings(pole, **TRUTH, **settings, tree__root_stiffness=1.5e5)
    if kind == "tilt_rad":
        with h5py.File(pole.folder / "truth.h5") as file:
            signal = file["trees/tree0/base_moment"][:, 1] / 1.5e5
    rise = np.arange(-600, 0) / 120
    time, signal = np.r_[rise, time], np.r_[signal[0] * (1 + rise / 5), signal]
    # The load cell's filter draws out the drop.
    force = np.interp(time, [-5, 0, 2, 2.1], [0, 120, 120, 0])
    noise = np.random.default_rng(8).normal(0, 0.005, (2, len(time)))
    write(pole, time=time, force_N=force + 120 * noise[0], **{kind: signal + signal.std() * noise[1]})
    fitted = calibrated(pole, pull__height=5)
    assert fitted["record"] == "a static pull and a free decay"
    assert_true_tree(fitted)
    assert fitted["root_stiffness"] == pytest.approx(1.5e5, rel=0.05)


@pytest.mark.parametrize(("heading_deg", "gauges"), [(85, "in line"), (70, "x and y")])
def test_the_beats_of_a_pull_between_two_sways_do_not_pass_for_damping(pole, heading_deg, gauges):
    # A long limb makes it slower across the limb than along it.
    limb = [
        f"{16 + n},{15 + n if n else 11},{0.8 * n},{0.6 * n},6,{0.8 * n + 0.8},{0.6 * n + 0.6},6,0.05"
        for n in range(3)
    ]
    with (pole.folder / "pole.csv").open("a") as file:
        file.write("\n".join([*limb, ""]))
    pull = RELEASE | {"pull__heading_deg": heading_deg, "pull__height": 2.5}
    time, _, _ = readings(pole, **TRUTH, **pull, tree__shear_modulus=MODULUS * 0.7 / 9)
    with h5py.File(pole.folder / "truth.h5") as file:
        x, y = file["trees/tree0/strain"][:, 0].T
    if gauges == "in line":
        angle = np.radians(heading_deg)
        write(pole, time=time, strain=as_logged(x * np.cos(angle) + y * np.sin(angle), 9))
    else:
        write(pole, time=time, strain_x=as_logged(x, 9), strain_y=0.4 * as_logged(y, 10))
    fitted = calibrated(pole)
    assert_true_tree(fitted)
    assert fitted["explained"] > 0.98
    assert "youngs_modulus" in fitted["not_told"]["root_stiffness"]


def test_sway_in_a_measured_wind_gives_the_drag_too_if_the_gauge_reads_true(pole):
    clock, random = np.arange(0, 200, 0.1), np.random.default_rng(4)
    gusts = np.fft.irfft(
        np.fft.rfft(random.normal(size=len(clock))) / (0.05 + np.fft.rfftfreq(len(clock), 0.1)) ** (5 / 6)
    )
    wind = 6 + 1.2 * gusts / gusts.std()
    write(pole, time=clock, wind_speed=wind)
    measured = {"wind__reference_height": 8}
    time, strain, _ = readings(
        pole,
        **TRUTH,
        **measured,
        wind__file="record.csv",
        tree__drag_coefficient=0.7,
        record__rate=10,
        run__duration=199.9,
    )
    write(
        pole,
        time=time,
        wind_speed=wind,
        strain=strain + 3e-4 + random.normal(0, 0.02 * strain.std(), len(time)),
    )
    fitted = calibrated(pole, "--calibrated", **measured)
    assert_true_tree(fitted)
    assert fitted["drag_coefficient"] == pytest.approx(0.7, rel=0.05)
    unknown_gain = calibrated(pole, **measured, tree__drag_coefficient=0.7)
    assert_true_tree(unknown_gain)
    assert unknown_gain["drag_coefficient"] is None


def test_a_loggers_table_reads_as_a_clean_one_does(pole):
    time, strain, _ = readings(pole, **TRUTH, **RELEASE, record__rate=10)
    logged = as_logged(strain, 5).round(2)
    kept = np.arange(len(time)) != 70
    write(pole, time=time[kept], strain=logged[kept])
    clean = calibrated(pole, "--fit=youngs_modulus,damping_ratio")
    rows = [
        f"03.02.2024 10:00:{seconds:04.1f};{n};{value if kept[n] else -9999};4".replace(
            f"{value}", f"{value}".replace(".", ",")
        )
        for n, (seconds, value) in enumerate(zip(time, logged, strict=True))
    ]
    (pole.folder / "logger.txt").write_text(
        "\r\n".join(["Zugversuch 7", "", "Timestamp;RECORD;SG1 (mV/V);Temp", *rows, ""]), "utf-16"
    )
    refusal = pole("calibrate", "pole.toml", "logger.txt", "-o", "other.toml", status=2).stderr
    assert "logger.txt" in refusal
    assert "--column" in refusal
    untidy = calibrated(
        pole, "--fit=youngs_modulus,damping_ratio", "--column=SG1=strain", record="logger.txt"
    )
    assert untidy["youngs_modulus"] == pytest.approx(clean["youngs_modulus"], rel=1e-6)
    rows = [
        f"2024-02-03 10:00:{seconds:04.1f},{own}"
        for seconds, own in zip(time[kept], logged[kept], strict=True)
    ]
    (pole.folder / "dated.csv").write_text("\n".join(["timestamp,strain", *rows, ""]))
    dated = calibrated(pole, "--fit=youngs_modulus,damping_ratio", record="dated.csv")
    assert dated["youngs_modulus"] == pytest.approx(clean["youngs_modulus"], rel=1e-6)


def test_what_holds_no_sway_or_would_lose_a_file_is_refused(pole):
    write(pole, time=np.arange(600) / 10, strain=np.random.default_rng(6).normal(size=600))
    for words, cause in [
        (["-o", "fitted.toml"], "record.csv: it shows no sway"),
        (["-o", "pole.toml", "--force"], "input"),
        (["-o", "fitted.csv"], ".toml"),
        (["-o", "fitted.toml", "--tree=oak"], "Name one of"),
        (["-o", "fitted.toml", "--column=strain=strain at 30 m"], "the stem ends at 8.00 m"),
        (["-o", "fitted.toml", "--column=SG=strain"], 'there is no column "SG"'),
    ]:
        assert cause in pole("calibrate", "pole.toml", "record.csv", *words, status=2).stderr
    assert not list(pole.folder.glob("fitted*"))
    assert (pole.folder / "pole.toml").read_text() == POLE


# The whole decay is 1.8 % bare, of which the air gives some.
@pytest.mark.parametrize(
    ("season", "leaves", "frequency", "damping"),
    [
        ("winter", {"tree__leaf_area": 0}, 0.241, (0.01, 0.018)),
        ("summer", {}, 0.188, (0, 0.05)),
    ],
)
@pytest.mark.long
def test_a_real_ash_sways_as_it_was_measured_to(bough, season, leaves, frequency, damping):
    record = OUTSIDE_DATA / "wytham" / f"tree14_pull_{season}.txt"
    if not record.exists():
        pytest.skip("the Wytham records are not ours to keep, and are not beside the checkout")
    ash = {"tree__species": "ash", "tree__density": 801, "wind__sample_rate": 4, "fluid__coupling": "off"}
    fitted = calibrated(bough, experiment=record.with_name("tree14.mat"), record=record, **ash, **leaves)
    assert fitted["explained"] > 0.97
    assert fitted["sway_frequency"] == pytest.approx(frequency, rel=0.01)
    assert damping[0] <= fitted["damping_ratio"] < damping[1]
