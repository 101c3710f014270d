"""The programs run on machines other than the one that built them."""

import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

INSTRUCTION_SETS = {"Conroe": "baseline", "SandyBridge": "baseline", "Haswell": "avx2"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has a choice of instructions")
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="qemu-user is not installed")
@pytest.mark.parametrize(("processor", "expected"), INSTRUCTION_SETS.items())
def test_an_older_processor_gets_only_instructions_that_it_has(bough, processor, expected):
    run = bough.command("run", "small.toml", "-o", "run.h5", run__duration=0.2, run__spin_up=0)
    # Asking for more than the processor has must do no harm either.
    environment = {**os.environ, "BOUGH_ISA": "avx2"} if processor == "SandyBridge" else None
    result = subprocess.run(
        ["qemu-x86_64", "-cpu", processor, *run],
        cwd=bough.folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert f"{expected})" in result.stdout + result.stderr


def test_the_gpu_bundle_stands_alone_and_does_not_pass_without_a_gpu(root, tmp_path):
    if not (root / "build/tests/gpu_bundle").is_dir():
        pytest.skip("this build has no CUDA back end")
    subprocess.run([root / "scripts/gpu-bundle", "made.tar.gz"], cwd=tmp_path, check=True)
    subprocess.run(["tar", "xzf", "made.tar.gz"], cwd=tmp_path, check=True)

    def run(name, *words):
        without_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        command = [tmp_path / "bough-gpu" / name, *words]
        return subprocess.run(command, cwd="/", env=without_gpu, capture_output=True, text=True, check=False)

    assert "[       OK ] Launch.SumMatchesGauss/cpu" in run("gpu_tests", "--gtest_filter=Launch.*").stdout
    refused = run("run")
    assert refused.returncode == 1
    assert "GPU was found" in refused.stderr
    assert "'22' is not a cube's side" in run("gpu_benchmark", "22").stderr


def link_with_hdf5(prefix, build, folder):
    """Compiles again only what includes HDF5's header, and takes all else from the build."""
    objects = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        text = Path(entry["file"]).read_text()
        if "CMakeFiles/bough_" in entry["command"] and ("<hdf5.h>" in text or "/mat_file.cpp" in text):
            objects.append(folder / f"{len(objects)}.o")
            words = shlex.split(entry["command"])
            words[words.index("-o") + 1] = objects[-1]
            words.insert(
                next(n for n, word in enumerate(words) if word.startswith("-I")), f"-I{folder / 'include'}"
            )
            subprocess.run(words, cwd=entry["directory"], check=True)
    assert len(objects) == 2
    commands = subprocess.check_output(["ninja", "-t", "commands", "bough"], cwd=build, text=True)
    words = shlex.split(commands.splitlines()[-1].split("&&")[1])
    words[words.index("-o") + 1] = folder / "bough"
    words = [prefix / "lib/libhdf5.so" if str(word).endswith("/libhdf5.so") else word for word in words]
    # Its own OpenSSL is the one that is loaded, though the linker sees the system's.
    words.append(f"-Wl,--allow-shlib-undefined,-rpath,{prefix / 'lib'}")
    subprocess.run([words[0], *objects, *words[1:]], cwd=build, check=True)


@pytest.mark.long
@pytest.mark.skipif("BOUGH_OTHER_HDF5" not in os.environ, reason="BOUGH_OTHER_HDF5 names no installation")
def test_another_hdf5_records_resumes_and_recovers(bough, root, tmp_path):
    prefix, build = Path(os.environ["BOUGH_OTHER_HDF5"]), bough.program.parent
    # The prefix may hold other libraries' headers too.
    (tmp_path / "include").mkdir()
    for header in [prefix / "include/hdf5.h", *prefix.glob("include/H5*.h")]:
        (tmp_path / "include" / header.name).symlink_to(header)
    link_with_hdf5(prefix, build, tmp_path)
    assert str(prefix / "lib/libhdf5.so") in subprocess.check_output(["ldd", tmp_path / "bough"], text=True)

    (tmp_path / "tests").symlink_to(build / "tests")
    files = [root / f"tests/python/test_{name}.py" for name in ("long_runs", "recording", "scan_formats")]
    environment = os.environ | {"BOUGH_PROGRAM": str(tmp_path / "bough")}
    subprocess.run([sys.executable, "-m", "pytest", "-q", *files], env=environment, check=True)
