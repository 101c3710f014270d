"""From folders, patterns and files to the trees that they hold."""

import glob
import os
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from bough.program import AnyPath, BoughError, BoughWarning, call

ENDINGS = {".csv", ".tsv", ".txt", ".dat", ".mat", ".mtg", ".ply", ".obj", ".glb", ".gltf", ".fbx", ".xml"}
USUAL_TABLES = ("measured.csv", "field.csv")


@dataclass(frozen=True)
class Scan:
    """One tree, or a file that cannot be read."""

    name: str
    file: str
    """From the folder that all the scans share."""
    path: Path
    index: int | None = None
    fault: str = ""


def _in_folder(folder: Path) -> list[Path]:
    """With its sub-folders, but for those that are hidden or that a survey or a report wrote."""
    found = []
    for place, folders, names in os.walk(folder):
        folders[:] = [
            name for name in folders if name[0] != "." and not Path(place, name, "report.json").exists()
        ]
        found += [
            Path(place, name) for name in names if name[0] != "." and Path(name).suffix.lower() in ENDINGS
        ]
    return sorted(found)


def find_files(sources: Sequence[AnyPath]) -> dict[Path, bool]:
    """Each once, with whether it was only come upon in a folder."""
    files: dict[Path, tuple[Path, bool]] = {}
    for source in (Path(source).expanduser() for source in sources):
        matches = [source] if source.exists() else sorted(map(Path, glob.glob(str(source), recursive=True)))  # noqa: PTH207
        found = [
            (file, match.is_dir())
            for match in matches
            for file in (_in_folder(match) if match.is_dir() else [match])
        ]
        if not found:
            cause = f"it holds no file that ends in {' '.join(sorted(ENDINGS))}"
            raise BoughError(
                f"{source}: {cause if matches else 'there is no such file or folder, and none matches'}"
            )
        for file, is_by_chance in found:
            files.setdefault(file.resolve(), (file, is_by_chance))
    return dict(files.values())


def shared_folder(files: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([Path(os.path.normpath(file.absolute())).parent for file in files]))


def table_beside(files: Sequence[Path]) -> Path | None:
    tables = [file for file in sorted(shared_folder(files).iterdir()) if file.name.lower() in USUAL_TABLES]
    if len(tables) > 1:
        raise BoughError(
            f"{tables[0]} and {tables[1].name} are both beside the scans. Pick one with --measured"
        )
    return Path(os.path.relpath(tables[0])) if tables else None


def find_scans(files: dict[Path, bool], options: Sequence[str], pool: Executor) -> list[Scan]:
    """In a folder, an unreadable file counts as a bad scan only if a sound one has its ending."""

    def indices_in(file: Path) -> list[int | None] | str:
        try:
            return list(call("survey-file", file, "--dry-run", "--threads=1", *options))
        except BoughError as error:
            return str(error)

    listed = dict(zip(files, pool.map(indices_in, files), strict=True))
    endings = {file.suffix.lower() for file, indices in listed.items() if not isinstance(indices, str)}
    if not endings:
        raise BoughError(f"no file holds a tree that can be read. The first: {next(iter(listed.values()))}")
    others = [
        file for file, is_by_chance in files.items() if is_by_chance and file.suffix.lower() not in endings
    ]
    if others:
        names = ", ".join(file.name for file in others[:5]) + ", ..." * (len(others) > 5)
        warnings.warn(
            f"passed over, as no tree is in them: {names}. `bough inspect` says why",
            BoughWarning,
            stacklevel=3,
        )
    kept = [file for file in files if file not in others]
    folder, stems, scans = shared_folder(kept), Counter(file.stem.lower() for file in kept), []
    for file in kept:
        relative, indices = os.path.relpath(file, folder), listed[file]
        name = file.stem if stems[file.stem.lower()] == 1 else relative
        name, relative = (os.fsencode(text).decode(errors="replace") for text in (name, relative))
        if isinstance(indices, str):
            scans.append(Scan(name, relative, file, fault=indices))
        else:
            scans += [
                Scan(name + f"/{index}" * (len(indices) > 1), relative, file, index) for index in indices
            ]
    return scans
