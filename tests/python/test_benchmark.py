"""The benchmark refuses a comparison that would mislead."""

import math
import subprocess

import numpy as np
import pytest

from bough.benchmark import cans, openfoam
from bough.benchmark.programs import BenchmarkError
from bough.benchmark.table import at_least, at_most, skipped, targets_table
from bough.benchmark.vortex import INITIAL_ENERGY, VortexRun


@pytest.mark.parametrize("energy", [math.nan, math.inf, 0, 0.13])
def test_a_run_that_blew_up_or_solved_another_flow_is_refused(energy):
    with pytest.raises(BenchmarkError, match="Peer ended with"):
        VortexRun(1, 0.1, energy).checked("Peer")


def test_a_peer_in_double_precision_is_refused(tmp_path):
    fields_and_time = np.full(4 * 4**3 + 2, 2.0)
    fields_and_time.astype(np.float32).tofile(tmp_path / "fld.bin")
    assert cans.saved_energy(tmp_path, 4) == 6
    fields_and_time.tofile(tmp_path / "fld.bin")
    with pytest.raises(BenchmarkError, match="double precision"):
        cans.saved_energy(tmp_path, 4)


def test_openfoam_starts_from_the_vortex_and_is_judged_only_by_what_it_saves(tmp_path):
    openfoam.write_case(tmp_path, 8, 1, 0.1)
    assert openfoam.saved_energy(tmp_path, 8) == 0
    (tmp_path / "0").rename(tmp_path / "0.4")
    assert openfoam.saved_energy(tmp_path, 8) == pytest.approx(INITIAL_ENERGY)


def test_a_missed_target_is_shown_as_missed():
    rows = [at_least("Speed", 5.99, 6), at_most("Memory", 9, 11), skipped("Peer", "no --peer")]
    assert targets_table("Targets", rows).markdown().splitlines()[4:] == [
        "| Speed | 6.0x | at least 6x | no |",
        "| Memory | 9.0x | at most 11x | yes |",
        "| Peer | skipped: no --peer |  |  |",
    ]


def test_a_wrong_path_is_refused_before_anything_is_timed(root):
    command = [root / "scripts/benchmark", "--cales", "no/such/cales"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "no/such/cales is not a program" in result.stderr
