"""Starts the program on several ranks, all within this machine."""

from pathlib import Path

from conftest import Bough

LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}

# Trees of their own and scattered, on a hill, with a hedge, damage, volumes, and probes outside the box.
LANDSCAPE = """
[run]
duration = 2.0
spin_up = 0.5
[wind]
speed = 24.0
heading_deg = 20.0
[fluid]
cell_size = 2.0
layer_height = 1.0
size = [64.0, 48.0, 30.0]
[[shape]]
kind = "hill"
size = [50.0, 40.0, 4.0]
[[block]]
position = [-18.0, 0.0, 0.0]
size = [2.0, 8.0, 3.0]
[[tree]]
name = "ash"
species = "sapling"
position = [-14.0, -9.0, 0.0]
[[tree]]
name = "pine"
species = "pine"
height = 8.0
segment_budget = 30
anchorage = 15.0
[[scatter]]
trees = ["pine"]
cell_size = 2.5
bounds = [[-10.0, -10.0, -1.0], [10.0, 10.0, 9.0]]
scale = [0.8, 1.2]
[damage]
breaking = true
uprooting = true
contact = true
[record]
rate = 25.0
stand_poses = true
volume_rate = 2.0
outer_probes = true
probes = [[0.0, 0.0, 6.0], [8.0, 3.0, 15.0], [45.0, 10.0, 5.0]]
"""


class Launched(Bough):
    """The program under a launcher, such as ("mpirun", "-n", 2)."""

    def __init__(self, bough, *launcher):
        self.folder, self.program, self.launcher = bough.folder, bough.program, launcher

    def command(self, *words, **settings):
        return [*map(str, self.launcher), *super().command(*words, **settings)]


def mpirun(bough, ranks):
    return Launched(bough, "mpirun", "-n", ranks)


def process_of_rank(rank, folder):
    """Among those that work in `folder`."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            has_rank = b"PMIX_RANK=%d" % rank in (process / "environ").read_bytes().split(b"\0")
            if has_rank and (process / "cwd").samefile(folder):
                return int(process.name)
        except OSError:
            continue
    return None
