"""Times CaNS, or CaLES, which adds a subgrid model to it, on the vortex."""

import re
import resource
import statistics
import tempfile
from pathlib import Path

import numpy as np

from bough.benchmark.programs import BenchmarkError, run_on_ranks
from bough.benchmark.vortex import REYNOLDS_NUMBER, SIDE, VortexRun

STEPS = 12
STEP_TIME = re.compile(r"elapsed time:\s+\S+\s+\S+\s+(\S+)")  # of the slowest rank
FLOW_TIME = re.compile(r"Time step #\s*\d+\s+Time =\s*(\S+)")


def namelists(cells: int, split: tuple[int, int], subgrid_model: bool) -> str:
    """The step is 95 % of the code's own limit, found once at the start."""
    # Between walls CaLES would damp its model to nothing. CaNS's solve along z is cheaper with them.
    along, across = ("'P','P'", "'P','P'") if subgrid_model else ("'N','N'", "'D','D'")
    periodic = "'P','P', 'P','P'"
    flow = f"""&dns
ng = {cells}, {cells}, {cells}
l = {SIDE}, {SIDE}, {SIDE}
gtype = 1, gr = 0.
cfl = 0.95, dtmax = 1.e5, dt_f = -1.
visci = {REYNOLDS_NUMBER}.
inivel = 'tgv', is_wallturb = F
nstep = {STEPS}, time_max = 100., tw_max = 1., stop_type = T, F, F
restart = F, is_overwrite_save = T, nsaves_max = 0
icheck = 0, iout0d = 0, iout1d = 0, iout2d = 0, iout3d = 0, isave = {STEPS}
cbcvel = {periodic}, {along}, {periodic}, {along}, {periodic}, {across}
cbcpre = {periodic}, {along}
bcvel = 18*0., bcpre = 6*0.
bforce = 3*0., is_forced = 3*F, velf = 3*0.
dims = {split[0]}, {split[1]}
"""
    if subgrid_model:
        model = "&les\nsgstype = 'smag', lwm = 6*0, hwm = 0.\n/\n"
        return f"{flow}cbcsgs = {periodic}, {along}\nbcsgs = 6*0.\n/\n{model}"
    return f"{flow}/\n&numerics\n/\n&other_options\nis_debug = F, is_timing = T\n/\n"


def saved_energy(folder: Path, cells: int) -> float:
    """CaLES saves u, v, w and p in one file, and CaNS one file for each."""
    count = cells**3
    whole = folder / "fld.bin"
    files, fields = ([whole], 4) if whole.exists() else ([folder / f"data/fld_{c}.bin" for c in "uvw"], 1)
    if not all(file.exists() for file in files):
        raise BenchmarkError("the peer saved no velocity at the end")
    if files[0].stat().st_size >= 8 * fields * count:
        raise BenchmarkError("the peer was built in double precision, which would flatter Bough")
    velocity = np.concatenate([np.fromfile(file, np.float32, 3 * count // len(files)) for file in files])
    return float(np.sum(np.square(velocity, dtype=np.float64)) / (2 * count))


def time_vortex(program: Path, cells: int, ranks: int, subgrid_model: bool) -> VortexRun:
    """The faster of the ways to split the grid among the ranks."""
    runs = [time_split(program, cells, split, subgrid_model) for split in sorted({(1, ranks), (ranks, 1)})]
    return min(runs, key=lambda run: run.cost)


def time_split(program: Path, cells: int, split: tuple[int, int], subgrid_model: bool) -> VortexRun:
    # With its best flags, Fortran keeps whole fields on the stack.
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").mkdir()
        (folder / "input.nml").write_text(namelists(cells, split, subgrid_model))
        stack = "unlimited" if most == resource.RLIM_INFINITY else str(most // 1024)
        log = run_on_ranks(max(split), ["sh", "-c", f'ulimit -s {stack} && exec "$0"', program], folder)
        seconds = [float(value) for value in STEP_TIME.findall(log)]
        if len(seconds) != STEPS:
            raise BenchmarkError(f"{program} timed {len(seconds)} steps of {STEPS}:\n{log[-600:]}")
        # The last step also saves the checkpoint.
        return VortexRun(
            seconds_per_step=statistics.median(seconds[:-1]),
            time_step=float(FLOW_TIME.findall(log)[-1]) / STEPS,
            energy=saved_energy(folder, cells),
        )
