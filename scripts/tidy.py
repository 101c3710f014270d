"""Runs clang-tidy on the build's C++ in parallel, or on the groups that hold the files named.

CUDA sources are read as C++, through the wrappers that the emulated tests compile. A file is
skipped if it passed before with the same command, headers, checks and clang-tidy.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CHECKS = ROOT / ".clang-tidy"
GCC_ONLY = [f"--removed-arg={flag}" for flag in ("-fschedule-insns", "-fsched-pressure")]
TIDY = ["clang-tidy-22", "--quiet", f"--config-file={CHECKS}", "-p", str(BUILD), *GCC_ONLY]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bough" / "tidy"

Command = list[str]


def compile_commands() -> dict[Path, list[Command]]:
    """Each C++ source with the commands that compile it, less their output files."""
    commands = defaultdict(list)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        if entry["file"].endswith((".cpp", ".cxx")):
            words = shlex.split(entry["command"])
            output = words.index("-o")
            commands[Path(entry["file"]).resolve()].append(words[:output] + words[output + 2 :])
    return commands


def fingerprint(commands: list[Command], version: bytes) -> str:
    """A digest of all that decides a file's result, the same wherever the checkout lies."""
    digest = hashlib.sha256(version + CHECKS.read_bytes() + Path(__file__).read_bytes())
    for command in commands:
        digest.update(" ".join(command).replace(str(ROOT), "").encode())
        rule = subprocess.check_output([*command, "-M"], cwd=BUILD, text=True)
        _target, *inputs = shlex.split(rule.replace("\\\n", " ").replace("'", "\\'"))
        for name in inputs:
            digest.update((BUILD / name).read_bytes())
    return digest.hexdigest()


def passes(source: Path, commands: list[Command], version: bytes) -> bool:
    stamp = PASSED / fingerprint(commands, version)
    if commands and stamp.exists():
        return True
    # Following every path through GoogleTest's macros triples the time, and the tests run anyway.
    options = ["--checks=-clang-analyzer-*"] if re.search("_tests?[._]", source.name) else []
    result = subprocess.run([*TIDY, *options, source], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    commands = compile_commands()
    # A full build leaves these out; clang-tidy borrows a neighbour's command.
    for name in ("core/cuda_absent.cpp", "app/viewer/absent.cpp", "tests/fuzz/fuzzer.cpp"):
        commands.setdefault(ROOT / name, [])
    for source in ROOT.glob("bake/preview/wasm/*.cpp"):
        commands.setdefault(source, [])
    named = [str(Path(name).resolve()) for name in sys.argv[1:]]
    sources = [
        source
        for source in commands
        if not named or any(name == str(source) or f'"{name}"' in source.read_text() for name in named)
    ]
    version = subprocess.check_output([TIDY[0], "--version"]).splitlines()[0]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(source, commands.get(source, []), version), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
