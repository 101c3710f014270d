"""The programs run on machines other than the one that built them."""

import os
import platform
import shutil
import subprocess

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
