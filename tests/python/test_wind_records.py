"""Wind records through the program, with numpy as the outside answer."""

import hashlib
import time

import h5py
import numpy as np
import pytest
from conftest import OUTSIDE_DATA

from bough import Recording

EMPTY_TUNNEL = """
[wind]
reference_height = 5.0
[fluid]
cell_size = 1.0
size = [24.0, 20.0, 12.0]
[record]
rate = 20.0
probes = [[0.0, 0.0, 5.0]]
"""


@pytest.fixture
def orchard():
    path = OUTSIDE_DATA / "wind" / "TOA5_orchard_20Hz.dat"
    if not path.exists():
        pytest.skip("fluxpart's orchard record is not ours to keep, and is not beside the checkout")
    return path


@pytest.fixture
def mast(bough):
    times = np.arange(100) / 10
    rows = np.column_stack([times, 18 + 7.2 * np.sin(times), 200 + 20 * np.cos(times)])
    path = bough.folder / "mast.csv"
    np.savetxt(path, rows, delimiter=",", header="Time (s),Wind speed (km/h),Direction")
    return path


def in_mean_axes(path):
    u, v, w = np.loadtxt(path, skiprows=4, delimiter=",", usecols=(2, 3, 4)).T
    horizontal = u + 1j * v
    turned = horizontal * np.exp(-1j * np.angle(horizontal.mean()))
    return np.column_stack([turned.real, turned.imag, w])


def test_a_logger_file_opens_with_no_option(bough, orchard):
    wind = in_mean_axes(orchard)
    facts = bough.json("inspect", orchard)
    assert (facts["format"], facts["rows"], facts["repairs"]) == ("Campbell TOA5", 18000, [])
    assert facts["rate"] == pytest.approx(20)
    assert facts["mean_speed"] == pytest.approx(wind[:, 0].mean(), rel=1e-12)
    assert facts["deviations"] == pytest.approx(wind.std(axis=0), rel=1e-12)
    assert facts["reversed_share"] == pytest.approx(np.mean(wind[:, 0] < 0))
    speed = np.hypot(wind[:, 0], wind[:, 1])
    assert facts["gust_speed"] == pytest.approx(np.convolve(speed, np.ones(60) / 60, "valid").max())
    text = bough("inspect", orchard).stdout
    for figure in ["1.479 m/s", "1.043", "0.902", "0.547", "20 Hz"]:
        assert figure in text


@pytest.mark.parametrize(("coupling", "bound"), [("off", 1e-6), ("one_way", 0.01)])
def test_a_probe_gives_back_a_real_record(bough, orchard, coupling, bound):
    (bough.folder / "empty.toml").write_text(EMPTY_TUNNEL)
    path = bough.record("empty.toml", wind__file=orchard, run__duration=899.95, fluid__coupling=coupling)
    with Recording(path) as run:
        assert np.abs(run.probe_velocity[:, 0] - in_mean_axes(orchard)).max() < bound


def test_a_recording_names_its_record_and_repeats_from_its_config(bough, mast):
    first = bough.record(wind__file=mast, wind__file_start=2)
    (bough.folder / "again.toml").write_text(bough("inspect", first, "--config").stdout)
    with Recording(first) as run, Recording(bough.record("again.toml", "again.h5")) as again:
        assert np.array_equal(run.trees["ash"].displacement(), again.trees["ash"].displacement())
    with h5py.File(first) as file:
        assert hashlib.sha256(mast.read_bytes()).hexdigest() in file.attrs["input_checksums"]
    refusal = bough("run", "small.toml", "-o", mast, "--force", status=2, wind__file=mast)
    assert "is an input" in refusal.stderr


def test_a_record_alone_is_explained_and_not_run(bough, mast):
    assert "--set wind.file=mast.csv" in bough("run", "mast.csv", "-o", "run.h5", status=2).stderr
    assert "clockwise from north" in bough("inspect", mast).stdout
    in_kilometres = bough.json("inspect", mast)["mean_speed"]
    assert bough.json("inspect", mast, wind__speed_units="knots")["mean_speed"] == pytest.approx(
        1.852 * in_kilometres
    )


def test_no_real_scan_is_taken_for_a_record(bough, orchard):
    for scan in (orchard.parents[1] / "scans").iterdir():
        assert "wind record" not in bough("modes", scan, status=2, tree__index=999).stderr


def test_a_day_at_20_hz_loads_in_seconds(bough):
    minute = "".join(
        f'"2012-06-07 HH:MM:{n / 20:05.2f}",{n},2.00875,-1.59625,-0.4375\r\n' for n in range(1200)
    )
    with (bough.folder / "day.dat").open("w", newline="") as file:
        file.write('"TOA5","mast"\r\n"TIMESTAMP","RECORD","Ux","Uy","Uz"\r\n')
        for n in range(24 * 60):
            file.write(minute.replace("HH:MM", f"{n // 60:02}:{n % 60:02}"))
    start = time.monotonic()
    facts = bough.json("inspect", "day.dat")
    assert time.monotonic() - start < 20
    assert (facts["samples"], facts["duration"], facts["repairs"]) == (1728000, 86399.95, [])
    (bough.folder / "day.dat").unlink()
