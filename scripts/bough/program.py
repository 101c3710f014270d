"""Finds and calls the program `bough`."""

import json
import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

AnyPath = str | os.PathLike[str]
Settings = Mapping[str, object]


class BoughError(ValueError):
    """The program refused its input or failed. The message is its own."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status
        """As the program's: 1 if the work failed, and 2 for bad input."""


class BoughWarning(UserWarning):
    """The program warned of something, such as a repair."""


def print_warnings_plainly() -> None:
    """As the program does, for a command line."""
    warnings.simplefilter("default", BoughWarning)
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)


def find_program() -> str:
    """$BOUGH_PROGRAM, or else the one of this checkout or installation, beside Python, or on the PATH."""
    if given := os.environ.get("BOUGH_PROGRAM"):
        return given
    root = Path(__file__).resolve().parents[2]
    own = root.parents[1] / "bin" if root.parent.name == "share" else root / "build"
    for place in [own, Path(sys.executable).parent, None]:
        if found := shutil.which("bough", path=place):
            return found
    raise BoughError("the program bough was not found. Run scripts/setup, or set BOUGH_PROGRAM to its path")


def as_toml(value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return as_toml(value.tolist())
    if isinstance(value, os.PathLike):
        return as_toml(os.fspath(value))
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{as_toml(key)} = {as_toml(own)}' for key, own in value.items())}}}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return f"[{', '.join(map(as_toml, value))}]"
    try:
        return json.dumps(value, ensure_ascii=False)
    except TypeError:
        raise BoughError(
            f"a setting cannot be {value!r:.60}. Give a number, text, a path or a list"
        ) from None


def as_options(settings: Settings | None) -> list[str]:
    return [f"--set={key}={as_toml(value)}" for key, value in (settings or {}).items()]


def _run(
    command: str, words: Sequence[str], given: bytes | None = None, shows_progress: bool = False
) -> bytes:
    result = subprocess.run(
        [find_program(), command, *words],
        input=given,
        stdout=subprocess.PIPE,
        stderr=None if shows_progress else subprocess.PIPE,
        check=False,
    )
    said = (result.stderr or b"").decode(errors="replace").splitlines()
    has_failed = result.returncode != 0 and not (command in ("sweep", "validate") and result.stdout)
    for line in said[:-1] if has_failed else said:
        warnings.warn(line.removeprefix("warning: "), BoughWarning, stacklevel=4)
    if has_failed:
        cause = said[-1] if said else f"`bough {command}` ended with status {result.returncode}"
        raise BoughError(cause.removeprefix("error: "), 2 if result.returncode == 2 else 1)
    return result.stdout


def call(
    command: str, source: AnyPath | list[AnyPath] | None, *options: str, shows_progress: bool = False
) -> Any:
    """The command's JSON, even if some of its cases failed. Its warnings become BoughWarnings."""
    words = ["--json", *options, *([] if shows_progress else ["--quiet"])]
    if source is not None:
        sources: list[AnyPath] = source if isinstance(source, list) else [source]
        words += ["--", *(os.fspath(own) for own in sources)]
    return json.loads(_run(command, words, shows_progress=shows_progress).decode(errors="replace"))


def write_files(
    kind: Literal["report", "figure"],
    source: AnyPath,
    output: AnyPath,
    files: Mapping[str, bytes],
    force: bool,
) -> None:
    """Through the program, which guards every output in one way. With no files, it only checks the output."""
    words = [f"--output={os.fspath(output)}", *["--force"] * force, *["--dry-run"] * (not files)]
    sizes = json.dumps({name: len(content) for name, content in files.items()})
    _run(
        f"write-{kind}", [*words, "--", os.fspath(source)], b"".join([sizes.encode(), b"\n", *files.values()])
    )
