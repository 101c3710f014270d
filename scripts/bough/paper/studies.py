"""Runs the studies of experiments/paper, and boils each down to a summary."""

import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bough import __version__
from bough.benchmark.programs import processor, run
from bough.benchmark.runtime import build_timer
from bough.field import field_trees
from bough.paper.summaries import Summary
from bough.program import BoughError, as_options, call, find_program
from bough.recording import REFERENCE_MODEL, Recording
from bough.report.motion import in_bands, moving_models, sway_spectra
from bough.report.shelter import by_depth
from bough.report.wake import wake_profiles
from bough.scores import copy_table
from bough.sensitivity import CELL_FACTORS, run_variations
from bough.study import run_study
from bough.sweeps import Sweep

Tables = dict[str, pd.DataFrame]

# The case that is shown in detail.
SHOWN_TREE, SHOWN_SPEED = "oak", 8
SHOWN = {"variant": SHOWN_TREE, "wind.speed": SHOWN_SPEED}
CREDIT = "CREDIT.txt"
# The runtime's budgets: of bones, and of the points at which a game tells it the wind.
BONES = (64, 256, 1500)
WIND_POINTS = 16
FEW_POINTS = "points"
TOLD = "told"  # before a number of bones that are told the sheltered wind which the tree felt
# The variants of the imported trees.
FROZEN, COUPLED = "frozen", "two_way"

SHORT_NAMES = {
    "tree.species": "tree",
    "tree.file": "tree",
    "wind.speed": "speed",
    "run.seed": "seed",
}
SCORES = [
    *("dynamic_error", "dynamic_error_error", "error", "amplitude_ratio", "spectral_distance", "lag"),
    *("axis_angle_deg", "dynamic_axis_angle_deg"),
]
LOADS = ["mean_drag", "mean_drag_error", "rms_sway", "top_wind_speed"]
TREE_FACTS = ["height", "segments", "branches", "mass", "leaf_area", "sway_frequency", "buckling_factor"]


@dataclass(frozen=True)
class Profile:
    """How large the studies are."""

    work: Path
    experiments: Path
    options: list[str]  # of `bough sweep`
    folders: dict[str, Path]  # of the trees of each optional study that is to be run
    settings: dict[str, dict[str, object]] = field(default_factory=dict)  # by study
    validation: list[str] = field(default_factory=list)  # its cases; none stands for all


def _picked(runs: Sweep, table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Those columns, after the swept keys under their short names."""
    picked = table.loc[table["tree"] != "", [*runs.axes, *columns]].rename(columns=SHORT_NAMES)
    if "tree.file" in runs.axes:
        picked["tree"] = [Path(file).name for file in picked["tree"]]
    return picked


def _scores(runs: Sweep) -> pd.DataFrame:
    return _picked(runs, runs.summary, "model", *SCORES)


def _loads(runs: Sweep) -> pd.DataFrame:
    return _picked(runs, runs.summary.drop_duplicates("case"), *LOADS)


def _trees(runs: Sweep, key: str) -> pd.DataFrame:
    rows = []
    firsts = runs.summary[runs.summary["status"] == "done"].drop_duplicates(key)
    for case, name in firsts[["case", key]].to_numpy():
        with runs.recording(case) as recording:
            own = {"tree": Path(name).name, "cell_size": recording.config["fluid"].get("cell_size")}
        rows.append(runs.result(case)["trees"][0] | own)
    return pd.DataFrame(rows)[["tree", *TREE_FACTS, "cell_size"]].dropna(axis=1, how="all")


def _costs(runs: Sweep) -> pd.DataFrame:
    """Of a frame, on one core. The least of all the cases counts, since other work only ever adds time."""
    with runs.recording({}) as recording:
        rate = recording.config["record"]["rate"]
    frames = rate * runs.costs["simulated_seconds"]
    parts = [
        runs.costs.assign(model=name, update_seconds=runs.costs[column] / frames, state_bytes=np.nan)
        for name, column in [(REFERENCE_MODEL, "tree_seconds"), ("wind_solver", "fluid_seconds")]
    ]
    costs = pd.concat([runs.costs, *parts])
    costs = costs[costs["update_seconds"] > 0].groupby(["variant", "model"], sort=False, as_index=False)
    return costs[["update_seconds", "state_bytes", "cells"]].min()


def _trace(runs: Sweep) -> pd.DataFrame:
    seconds, stride = 30, 2
    with runs.recording(SHOWN) as recording:
        tree, times = recording.trees["tree"], np.asarray(recording.time)
        tops = {model: (tree.treetop(model) @ recording.to_wind_axes)[:, 0] for model in moving_models(tree)}
        return pd.DataFrame({"time": times, **tops})[times <= seconds].iloc[::stride]


def _spectra(runs: Sweep) -> pd.DataFrame:
    """The mean over the seeds."""
    each = []
    for case in runs.cases(SHOWN):
        with runs.recording(case) as recording:
            each.append(sway_spectra(recording, recording.trees["tree"]))
    return in_bands(pd.concat(each))


def _of_shelter(runs: Sweep) -> Tables:
    band = 10  # m
    each = []
    for case, variant, seed in runs.summary[["case", "variant", "run.seed"]].drop_duplicates().to_numpy():
        with runs.recording(case) as recording:
            copies = copy_table(runs.result(case)["compare"], recording.to_wind_axes)
        each.append(by_depth(copies, band).assign(variant=variant, seed=seed))
    stand = runs.result(runs.cases()[0])["trees"][0]
    return {"depths": pd.concat(each), "trees": pd.DataFrame([stand])[["copies", *TREE_FACTS]]}


def _of_storm(runs: Sweep) -> Tables:
    """How many trees came down in each case, and how far into the stand."""
    rows = []
    for case, density, contact, seed in runs.summary[["case", *runs.axes]].drop_duplicates().to_numpy():
        with runs.recording(case) as recording:
            down = recording.failures().query("kind != 'branch'").drop_duplicates("copy")
            trees = len(recording.stands["tree"])
        depth = down["x"].to_numpy(dtype=float).max(initial=0)
        rows.append((density, str(contact).lower() == "true", seed, trees, len(down), depth))
    return {"losses": pd.DataFrame(rows, columns=["density", "contact", "seed", "trees", "down", "depth"])}


def _of_speeds(runs: Sweep) -> Tables:
    levels = runs.levels[runs.levels["model"].isin(["cross_product", "pivot_painter", "spring", "modal"])]
    tables = {
        "scores": _scores(runs),
        "levels": _picked(runs, levels, "model", "level", "dynamic_error"),
        "loads": _loads(runs),
        "trees": _trees(runs, "variant"),
        "costs": _costs(runs),
        "trace": _trace(runs),
        "spectra": _spectra(runs),
    }
    return {name: table.rename(columns={"variant": "tree"}) for name, table in tables.items()}


def _budgets(runs: Sweep, budgets: Callable[[str], dict[str, dict[str, object]]]) -> pd.DataFrame:
    """The runtime's error in each case's own wind, with each of the settings that its variant is given."""
    cases = runs.summary[runs.summary["status"] == "done"].drop_duplicates("case")
    rows = []
    for case, variant in cases[["case", "variant"]].to_numpy():
        for budget, settings in budgets(variant).items():
            options = as_options({"compare.models": ["articulated"], **settings})
            (tree,) = call("compare", runs.path / case / "run.h5", *options)["trees"]
            rows.append((case, budget, tree["models"]["articulated"]["dynamic_error"]))
    errors = pd.DataFrame(rows, columns=["case", "budget", "dynamic_error"])
    return _picked(runs, cases.drop(columns="dynamic_error").merge(errors), "budget", "dynamic_error")


def _bone_budgets(variant: str, counts: tuple[int, ...]) -> dict[str, dict[str, object]]:
    budgets: dict[str, dict[str, object]] = {str(bones): {"articulated.bones": bones} for bones in counts}
    if variant.endswith(COUPLED):
        budgets |= {
            f"{TOLD} {name}": own | {"compare.wind": "local", "compare.fit": ""}
            for name, own in budgets.items()
        }
    return budgets


def _batched_costs(runs: Sweep) -> pd.DataFrame:
    """Of one of the shown tree's copies in a batch, for a game's frame with its pose."""
    experiment, rows = runs.path / runs.cases(SHOWN)[0] / "experiment.toml", []
    with tempfile.TemporaryDirectory() as name:
        timer = build_timer(Path(name))
        for bones in BONES:
            folder = Path(name) / str(bones)
            settings = {"articulated.bones": bones, "bake.name": "tree", "bake.leaves": 0}
            run([find_program(), "bake", "articulated", experiment, "-o", folder, *as_options(settings)])
            times = json.loads(run([timer, folder / "tree.bough"]))
            rows.append((bones, times["lanes"], 1e-6 * (times["steps"][0] + times["pose"])))
    return pd.DataFrame(rows, columns=["bones", "lanes", "seconds"])


def _of_runtime(runs: Sweep) -> Tables:
    few: dict[str, dict[str, object]] = {FEW_POINTS: {"articulated.wind_points": WIND_POINTS}}
    return {
        "scores": _scores(runs).query("model != 'articulated'"),
        "budgets": _budgets(runs, lambda variant: _bone_budgets(variant, BONES) | few),
        "costs": _costs(runs),
        "batched": _batched_costs(runs),
    }


def _of_scans(runs: Sweep) -> Tables:
    return {
        "scores": _scores(runs),
        "budgets": _budgets(runs, lambda variant: _bone_budgets(variant, BONES[1:])),
        "trees": _trees(runs, "tree.file"),
    }


BOILING: dict[str, Callable[[Sweep], Tables]] = {
    "speeds": _of_speeds,
    "runtime": _of_runtime,
    "coupling": lambda runs: {"scores": _scores(runs), "loads": _loads(runs)},
    "causes": lambda runs: {"scores": _scores(runs)},
    "shelter": _of_shelter,
    "storm": _of_storm,
    "scans": _of_scans,
}


def _about(runs: Sweep, usual: Path | None = None) -> dict[str, Any]:
    """The settings are those of the usual recording, or else of the first case."""
    done = runs.summary.loc[runs.summary["status"] == "done", "case"].unique()
    with Recording(usual) if usual else runs.recording(done[0]) as recording:
        config, version = recording.config, recording.file.attrs["bough_version"]
    fits = [json.loads(file.read_bytes()) for file in (runs.path / "fits").glob("*/result.json")]
    seconds = runs.costs.drop_duplicates("case")["wall_seconds"].sum()
    plain = {
        name: {key: value for key, value in config[name].items() if not isinstance(value, str)}
        for name in ("run", "wind", "fluid", "fit", "record")
    }
    return {
        "bough_version": version,
        "processor": processor(),
        "backend": runs.costs["backend"].iloc[0],
        "cases": len(done),
        "seconds": round(seconds + sum(fit.get("wall_seconds", 0) for fit in fits)),
        "config": plain,
    }


def scan_files(folder: Path) -> list[Path]:
    """All but hidden files and notes."""
    if not folder.is_dir():
        raise BoughError(f"{folder}: there is no such folder of scans")
    notes = (CREDIT.lower(), "readme", "licence", "license")
    files = [
        file
        for file in folder.iterdir()
        if file.is_file() and not file.name.lower().startswith((".", *notes))
    ]
    if not files:
        raise BoughError(f"{folder}: it holds no scans")
    return sorted(file.absolute() for file in files)


def _run_sweep(name: str, profile: Profile) -> Summary:
    settings, more = dict(profile.settings.get(name, {})), {}
    if name == "scans":
        settings["sweep.tree.file"] = scan_files(profile.folders[name])
        credit = profile.folders[name] / CREDIT
        more["credit"] = credit.read_text("utf-8-sig", "replace").strip() if credit.exists() else ""
    # A scan that cannot be run is named in the paper, and holds nothing else up.
    experiment, may_fail = profile.experiments / f"{name}.toml", name == "scans"
    runs = run_study(experiment, profile.work / name, settings, profile.options, may_fail)
    if runs.failed:
        failed = runs.summary.loc[runs.summary["status"] != "done", "tree.file"].unique()
        more["failed"] = ", ".join(Path(file).name for file in failed)
    return Summary(_about(runs) | more, BOILING[name](runs))


def _vary_defaults(profile: Profile) -> Summary:
    folder, settings = profile.work / "defaults", as_options(profile.settings.get("defaults"))
    cell_factors = CELL_FACTORS[:-1]  # the finest would take longer than all the rest
    answers, runs = run_variations(
        profile.experiments / "defaults.toml", folder, settings, profile.options, cell_factors
    )
    with Recording(folder / "usual.h5") as usual:
        return Summary(_about(runs, usual.path), {"answers": answers, "wake": wake_profiles(usual)})


def _predict_field(profile: Profile) -> Summary:
    start, trees = time.monotonic(), field_trees(profile.folders["field"])
    about = {"bough_version": __version__, "cases": len(trees), "seconds": round(time.monotonic() - start)}
    return Summary(about, {"trees": trees})


def _validate(profile: Profile) -> Summary:
    kept = profile.work / "validation.json"
    if "--force" in profile.options or not kept.exists():
        draft = kept.with_suffix(".part")
        draft.write_text(json.dumps(call("validate", None, "--quick", *profile.validation)))
        draft.replace(kept)
    result = json.loads(kept.read_bytes())
    columns = ["case", "name", "expected", "got", "error", "bound"]
    return Summary(
        {}, {"checks": pd.DataFrame(result["cases"] + result["comparisons"]).reindex(columns=columns)}
    )


OTHERS = {"defaults": _vary_defaults, "field": _predict_field, "validation": _validate}
STUDIES = [*BOILING, *OTHERS]


def summarise(name: str, profile: Profile) -> Summary:
    """The cases that are finished under `profile.work` are not run again."""
    profile.work.mkdir(parents=True, exist_ok=True)
    return OTHERS[name](profile) if name in OTHERS else _run_sweep(name, profile)
