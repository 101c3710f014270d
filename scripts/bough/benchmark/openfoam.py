"""Times OpenFOAM's icoFoam on the vortex. It has no subgrid model, and so is OpenFOAM's cheapest solver."""

import re
import statistics
import tempfile
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

from bough.benchmark.programs import BenchmarkError, run, run_on_ranks
from bough.benchmark.vortex import REYNOLDS_NUMBER, SIDE, VortexRun

STEPS = 4
COURANT_NUMBER = 1.0  # the usual limit of PISO
CPU_TIME = re.compile(r"ExecutionTime = (\S+) s")
SLIP_WALLS = "boundaryField { sides { type symmetry; } }\n"

SCHEMES = """ddtSchemes { default backward; }
gradSchemes { default Gauss linear; }
divSchemes { default Gauss linear; }
laplacianSchemes { default Gauss linear orthogonal; }
interpolationSchemes { default linear; }
snGradSchemes { default orthogonal; }
"""

SOLUTION = """solvers {
  p { solver GAMG; smoother DIC; tolerance 1e-5; relTol 0.05; }
  pFinal { $p; relTol 0.01; }
  U { solver smoothSolver; smoother symGaussSeidel; tolerance 1e-5; relTol 0; }
}
PISO { nCorrectors 2; nNonOrthogonalCorrectors 0; pRefCell 0; pRefValue 0; }
"""


def mesh(cells: int) -> str:
    """All sides of the box are mirrors of the vortex."""
    square = ((0, 0), (1, 0), (1, 1), (0, 1))
    corners = " ".join(f"({x} {y} {z})" for z in (0, 1) for x, y in square)
    return f"""scale {SIDE};
vertices ({corners});
blocks (hex (0 1 2 3 4 5 6 7) ({cells} {cells} {cells}) simpleGrading (1 1 1));
edges (); boundary ();
defaultPatch {{ name sides; type symmetry; }}
"""


def controls(time_step: float) -> str:
    return f"""application icoFoam;
startFrom startTime; startTime 0; stopAt endTime; endTime {STEPS * time_step}; deltaT {time_step};
writeControl timeStep; writeInterval {STEPS}; writeFormat binary;
"""


def header(name: str, kind: str, encoding: str = "ascii") -> str:
    return f"FoamFile {{ version 2.0; format {encoding}; class {kind}; object {name}; }}\n"


def initial_velocity(cells: int) -> bytes:
    centres = (np.arange(cells) + 0.5) * SIDE / cells
    z, y, x = np.meshgrid(centres, centres, centres, indexing="ij")
    velocity = np.stack([np.sin(x) * np.cos(y) * np.cos(z), -np.cos(x) * np.sin(y) * np.cos(z), 0 * z], -1)
    opening = f"dimensions [0 1 -1 0 0 0 0];\ninternalField nonuniform List<vector> {cells**3}("
    text_before = header("U", "volVectorField", "binary") + opening
    return text_before.encode() + velocity.tobytes() + f");\n{SLIP_WALLS}".encode()


def write_case(folder: Path, cells: int, ranks: int, time_step: float) -> None:
    dictionaries = {
        "constant/transportProperties": f"nu {1 / REYNOLDS_NUMBER};\n",
        "system/blockMeshDict": mesh(cells),
        "system/controlDict": controls(time_step),
        "system/decomposeParDict": f"numberOfSubdomains {ranks}; method simple; coeffs {{n (1 1 {ranks});}}",
        "system/fvSchemes": SCHEMES,
        "system/fvSolution": SOLUTION,
    }
    for part in ("0", "constant", "system"):
        (folder / part).mkdir()
    for name, text in dictionaries.items():
        (folder / name).write_text(header(Path(name).name, "dictionary") + text)
    pressure = f"dimensions [0 2 -2 0 0 0 0];\ninternalField uniform 0;\n{SLIP_WALLS}"
    (folder / "0/p").write_text(header("p", "volScalarField") + pressure)
    (folder / "0/U").write_bytes(initial_velocity(cells))


def saved_energy(folder: Path, cells: int) -> float:
    total = 0.0
    for file in folder.rglob("U"):
        data = file.read_bytes()
        found = re.search(rb"List<vector>\s*(\d+)\s*\(", data)
        if found and file.parent.name != "0":
            total += float(np.sum(np.frombuffer(data, np.float64, 3 * int(found[1]), found.end()) ** 2))
    return total / (2 * cells**3)


def settings_for(program: Path) -> Mapping[str, str]:
    """Debian's build needs no set-up script, only the place of its etc/ folder."""
    shared = program.parents[1] / "share" / "openfoam"
    return {"WM_PROJECT_DIR": str(shared)} if shared.is_dir() else {}


def time_vortex(program: Path, cells: int, ranks: int) -> VortexRun:
    """`program` is icoFoam, with blockMesh and decomposePar beside it."""
    time_step = COURANT_NUMBER * SIDE / cells  # the largest |u| + |v| + |w| is 1 m/s
    environment = settings_for(program)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_case(folder, cells, ranks, time_step)
        run([program.with_name("blockMesh")], folder, environment)
        if ranks == 1:
            log = run([program], folder, environment)
        else:
            run([program.with_name("decomposePar")], folder, environment)
            log = run_on_ranks(ranks, [program, "-parallel"], folder, environment)
        clock = [float(value) for value in CPU_TIME.findall(log)]
        if len(clock) != STEPS:
            raise BenchmarkError(f"{program} timed {len(clock)} steps of {STEPS}:\n{log[-600:]}")
        # The first step includes starting up, and the last one saving.
        seconds = statistics.median(after - before for before, after in pairwise(clock[:-1]))
        return VortexRun(seconds, time_step, saved_energy(folder, cells))
