"""Runs libFuzzer on each reader, from small sound files. scripts/fuzz sets up and calls this."""

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dialects
import geo_tiffs
import mesh_files
import numpy as np
import OpenEXR

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
BUILD = ROOT / "build-address"
CAPS = ["-rss_limit_mb=4096", "-timeout=30", "-max_len=16384", "-len_control=200"]
SANITIZERS = {
    "ASAN_OPTIONS": "malloc_context_size=6:quarantine_size_mb=16",  # which is much faster
    "LSAN_OPTIONS": f"suppressions='{ROOT}/tests/fuzz/leaks.txt'",
}

TREE_TABLES = [
    "ID,parentID,startX,startY,startZ,endX,endY,endZ,radius,length,treeID\n"
    "0,-1,0,0,0,0,0,2,0.1,2,a\n1,0,0,0,2,1,0,3,0.05,1.41,a\n0,-1,5,0,0,5,0,2,0.1,2,b\n",
    "id;parent;x0;y0;z0;x1;y1;z1;radius;stiffness_factor;leaf_area\n;;m;m;m;m;m;m;cm;;cm2\n"
    "0;-1;0;0;0;0;0;2;9,5;1;0\n1;0;0;0;2;1;0;3;4;0,5;300\n",
    "id,x,y,z,radius (mm),parent_id\n0,0,0,0,90,-1\n1,0,0,2,80,0\n2,1,0,3,30,1\n",
]
WINDS = [
    '"TOA5","mast","CR3000"\n"TIMESTAMP","RECORD","Ux","Uy","Uz","diag_csat"\n"TS","RN","m/s","m/s","m/s",""\n'
    '"","","Smp","Smp","Smp","Smp"\n'
    + "".join(f'"2012-06-07 12:45:0{n}.5",{n},{2 + n % 3},-1.5,0.25,0\n' for n in range(8)),
    "time (s),u,v,w\n" + "".join(f"{n / 2},{3 + n % 4},1,NAN\n" for n in (0, 1, 2, 4, 3, 5, 5, 30, 31)),
    "Date;Time;Speed (km/h);Direction\n"
    + "".join(f"31.12.2020;11:59:5{n} PM;2{n},5;NNW\n" for n in range(6)),
    "timestamp,ws_kn,wd_deg\n" + "".join(f"2021-03-28T01:0{n}:00+01:00,1{n},35{n}\n" for n in range(6)),
    "LOCATION,A\nDATA PERIODS,1,1\n" + "".join(f"1995,1,31,2{n},60{',0' * 15},90,5,6\n" for n in range(5)),
    "Channel #\t1\nHeight\t9 ft\nUnits\tmph\nDate & Time Stamp\tCH1Avg\n1/13/10 1:00\t5\n1/13/10 1:10\t6\n",
    "DATAH\tTime\tAux 1 - U (m/s)\tHeight\tHeight_Units\n"
    "DATA\t1:00:00:000\t1\t9\tft\nDATA\t1:00:00:050\t2\t9\tft\nu: notes",
    "year,doy,hhmm,sec,speed\n" + "".join(f"2019,200,1230,{n},5\n" for n in range(6)),
    "year month day hour minute second u v\n" + "".join(f"2019 2 28 23 59 5{n} 5 1\n" for n in range(6)),
    "time,speed\n" + "".join(f"160000000{n},4\n" for n in range(6)),
    "time,speed\n" + "".join(f"44000.0{n},4\n" for n in range(6)),
    "time,speed\n" + "".join(f"7 Jun 2012 23:59:5{n},4\n" for n in range(6)),
    "time,speed\n" + "".join(f"2012060712450{n},4\n" for n in range(6)),
]
SENSORS = [
    "time (s),Strain_x_1.3m (µε),tilt [deg],load_kN,u,v\n"
    + "".join(f"{n},{n % 3},-9999,{n},4,1\n" for n in range(9)),
    "".join(f"{n / 4} {n % 4}e-5\n" for n in range(9)),
]
GRID = "NCOLS 3\nNROWS 2\nxllcenter 5e5\nyllcenter 6e6\ndx 2\ndy 3\nNODATA_value -9999\n1,5 -9999 2\n3 4 5\n"
STEMS = [
    "x,y,species,dbh_cm,height\n0,0,oak,31,NA\n5,2,Pine,20,14\n",
    "x,y,z,yaw_deg,scale,tree,up_x,up_y,up_z\n0,0,1,90,1.5,oak,0,0,1\n4,4,1,0,1,grass,0,0.1,1\n",
]


def files(folder, pattern):
    return [path.read_bytes() for path in sorted(folder.glob(pattern))]


def scans(*prefixes):
    wood = dialects.random_wood(1, count=6)
    with tempfile.TemporaryDirectory() as folder:
        return [
            make(wood, Path(folder)) for name, make in dialects.DIALECTS.items() if name.startswith(prefixes)
        ]


def plant():
    return [
        mesh_files.tube([[0, 0, 0], [0, 0, 2], [0.2, 0, 4]], [0.1, 0.08, 0.03], material="bark", sides=4),
        mesh_files.tube([[0, 0, 2], [1.5, 0, 3]], 0.03, material="bark", sides=4),
        mesh_files.card([1.5, 0, 3], [0.3, 0, 0], [0, 0.2, 0], material="leaf"),
    ]


def gltfs():
    plain, rigged = mesh_files.Gltf(), mesh_files.Gltf()
    for n, part in enumerate(plant()):
        plain.node(f"part{n}", part, parent=n - 1 if n else None, translation=[0, 0, 0], scale=[1, 1, 1])
    rigged.skinned(plant()[0], [("root", None, [0, 0, 0]), ("top", 0, [0, 0, 2])], np.repeat([0, 1, 1], 4))
    return [plain.binary(), rigged.binary(), rigged.text()]


def tiffs():
    heights = 300 + np.arange(48).reshape(8, 6)
    tags = geo_tiffs.placed(5e5, 6e6, 2) | {geo_tiffs.NO_DATA: "301"}
    metadata = {geo_tiffs.METADATA: '<GDALMetadata><Item role="scale">0.1</Item></GDALMetadata>'}
    return [
        geo_tiffs.geo_tiff(heights.astype("f4"), tags),
        geo_tiffs.geo_tiff(heights.astype("i2"), tags | metadata, tile=16, deflate=True, order=">"),
        geo_tiffs.geo_tiff(heights.astype("u2"), geo_tiffs.placed(8, 47, 1e-3), geo_tiffs.DEGREES),
    ]


def pivots():
    path = next((FIXTURES / "bake_format_1_pivot-painter").glob("*.exr"))
    with OpenEXR.File(str(path)) as file:
        texels = file.channels()["RGBA"].pixels.astype("f4")
    return [texels.tobytes(), texels.tobytes() + np.full_like(texels, 0.5).tobytes()]


def checkpoint():
    blocks = [struct.pack("<I", 1), b"a run", struct.pack("<Q", 2), struct.pack("<2d", 1, 2)]
    return b"Bough checkpoint\n" + b"".join(struct.pack("<2Q", len(b), zlib.crc32(b)) + b for b in blocks)


# Each has its reader, and what makes its first files.
CAMPAIGNS = {
    "tables": ("tree", lambda: scans("bough", "archi", "arbor", "qsm") + TREE_TABLES),
    "tree_graph": ("tree", lambda: scans("tree_graph")),
    "ray_cloud": ("tree", lambda: scans("ray_cloud")),
    "mtg": ("tree", lambda: scans("mtg")),
    "ply": ("tree", lambda: scans("ply")),
    "ply_mesh": (
        "tree",
        lambda: [mesh_files.ply_mesh(plant(), form) for form in ("ascii", "binary_big_endian")],
    ),
    "mat": ("tree", lambda: scans("mat")),
    "obj": ("tree", lambda: ["# units: m\n" + mesh_files.obj(plant())]),
    "speed_tree": ("tree", lambda: [mesh_files.speed_tree(), mesh_files.speed_tree(with_bones=False)]),
    "gltf_fbx": ("tree", lambda: [*gltfs(), mesh_files.fbx(plant()[0])]),
    "sensors": ("sensors", lambda: SENSORS),
    "wind": ("wind", lambda: WINDS + files(ROOT, "tests/cases/wind/*")),
    "heightmap": ("heightmap", lambda: [GRID, *files(FIXTURES, "*.asc")]),
    "geo_tiff": ("heightmap", tiffs),
    "stem_map": ("stem_map", lambda: STEMS + files(ROOT, "tests/cases/stems/*.csv")),
    "experiment": ("experiment", lambda: files(ROOT, "experiments/**/*.toml") + files(FIXTURES, "*.toml")),
    "species": ("species", lambda: files(ROOT, "data/species/*.toml")),
    "bake_json": ("bake_json", lambda: files(FIXTURES, "bake_*/*.json")),
    "pivots": ("pivots", pivots),
    "runtime": ("runtime", lambda: files(FIXTURES, "bake_*/*.bough")),
    "filters": ("filters", lambda: files(FIXTURES, "bake_*/*_filters.bin")),
    "checkpoint": ("checkpoint", lambda: [checkpoint()]),
}


def fuzz(name, seconds):
    """Whether it found nothing. What it learns is kept for the next run."""
    reader, first_files = CAMPAIGNS[name]
    folder = BUILD / "fuzz" / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for n, content in enumerate(first_files()):
        (folder / "corpus" / f"first{n}").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    with (folder / "log").open("w") as log, tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        status = subprocess.call(
            [
                BUILD / "tests/bough_fuzzer",
                "corpus",
                *CAPS,
                f"-max_total_time={seconds}",
                "-print_final_stats=1",
                "-print_funcs=0",
            ],
            cwd=folder,
            env=os.environ | SANITIZERS | {"BOUGH_READER": reader, "TMPDIR": scratch},
            stderr=log,
        )
    tried = re.findall(r"executed_units: (\d+)", (folder / "log").read_text(errors="replace"))
    found = (
        f"see {folder}/log, and keep its input in tests/fuzz/findings/{reader}" if status else "no finding"
    )
    print(f"{name:12}{int(tried[-1]) if tried else 0:>11,} inputs; {found}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser("scripts/fuzz", description="Fuzzes each reader, one to a core.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(CAMPAIGNS)}")
    parser.add_argument("--seconds", type=int, default=60, help="for each (default: 60)")
    options = parser.parse_args()
    if unknown := set(options.names) - set(CAMPAIGNS):
        parser.error(f"{', '.join(unknown)}: not among {', '.join(CAMPAIGNS)}")
    subprocess.check_call(["cmake", "--preset=address", "--log-level=WARNING"], cwd=ROOT)
    subprocess.check_call(["cmake", "--build", BUILD, "--target=bough_fuzzer"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda name: fuzz(name, options.seconds), options.names or CAMPAIGNS))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
