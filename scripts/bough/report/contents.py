"""Which figures and tables some results can give."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bough.recording import REFERENCE_MODEL
from bough.report import damage, doubt, errors, loads, motion, shelter, wake
from bough.report.loads import SPEED, SPEED_LABEL
from bough.report.results import STORM, Results
from bough.report.tables import Measure, Table, table_over_seeds
from bough.sweeps import DRAW, SEED

MOST_PARTS = 4  # figures of one kind
LEAST_MOTION = 1e-9  # m, that is worth a figure
STEP_LABELS = {
    "fluid.cell_size": "cell size (m)",
    "run.dt": "the trees' step (s)",
    "fluid.cfl": "Courant number",
    "tree.max_segment_length": "longest segment (m)",
}
ERROR_MEANING = (
    "The dynamic error is the rms distance between a model's tips and the physical ones, over the rms "
    "physical sway, once each tip's mean is taken out. A model that stands still scores 100 %."
)


@dataclass(frozen=True)
class Plate:
    name: str
    title: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Absence:
    """A figure that could not be made, and what would make it."""

    title: str
    mend: str


Finding = Iterator[Plate | Absence]


def _in_parts(
    name: str, title: str, caption: str, rows: pd.DataFrame, most: int, draw: Callable[[pd.DataFrame], Figure]
) -> Finding:
    """With up to `most` groups in each figure."""
    groups = list(rows["group"].unique())
    for part, first in enumerate(range(0, len(groups), most)[:MOST_PARTS], 1):
        figure = draw(rows[rows["group"].isin(groups[first : first + most])])
        ending = "" if part == 1 else f"_{part}"
        yield Plate(name + ending, title + ending.replace("_", ", part "), caption, figure)
    if (left := len(groups) - most * MOST_PARTS) > 0:
        yield Absence(f"{title}, for {left} more groups of cases", "The tables have them all.")


def _spread_note(results: Results, mark: str) -> str:
    seeds = len(results.axes.get(SEED, []))
    if results.drawing:
        return f" {mark} span {len(results.axes[DRAW])} draws" + f" and {seeds} seeds" * (seeds > 1) + "."
    return f" {mark} span {seeds} seeds." if seeds > 1 else " There is one seed, so no spread is shown."


def _fit_note(rows: pd.DataFrame) -> str:
    unfitted = rows.loc[~rows["fitted"].eq(True), "model"].unique()
    return f" Not fitted: {', '.join(unfitted)}." if len(unfitted) > 0 else " Every model is fitted."


def _scored(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["dynamic_error"].notna() & ~rows["model"].isin(["mean_pose", REFERENCE_MODEL])]


def _error_axis(results: Results) -> str | None:
    """The first swept number along which the errors make a curve. A calm has no error."""
    rows = _scored(results.summary)
    keys = [SPEED, *results.axes]
    return next((key for key in keys if results.is_numeric(key) and rows[key].nunique() > 1), None)


def error_plates(results: Results) -> Finding:
    rows, levels = _scored(results.summary), _scored(results.levels)
    if rows.empty:
        yield Absence("Errors and costs", "They need a tree that sways, and a model in compare.models.")
        return
    x = _error_axis(results)
    by_level = "The same for the tips of each level of branch, each over its own sway."
    if x is None:
        note = _spread_note(results, "Whiskers") + _fit_note(rows)
        groups = results.grouped(rows)
        groups["group"] = groups["group"].replace("", "all tips")
        yield from _in_parts(
            "error", "Error of each model", ERROR_MEANING + note, groups, 16, errors.bar_figure
        )
        groups = results.grouped(levels)
        yield from _in_parts(
            "error_by_level", "Error by level", by_level, groups, 16, lambda own: errors.bar_figure(own, True)
        )
    else:
        label, title = (SPEED_LABEL, "wind speed") if x == SPEED else (STEP_LABELS.get(x, x), x)
        caption = ERROR_MEANING + _spread_note(results, "Bands") + _fit_note(rows)
        groups = results.grouped(rows, x)
        yield from _in_parts(
            "error",
            f"Error against {title}",
            caption,
            groups,
            12,
            lambda own: errors.error_figure(own, x, label),
        )
        groups = results.grouped(levels, x)
        yield from _in_parts(
            "error_by_level",
            "Error by level",
            by_level,
            groups,
            5,
            lambda own: errors.level_figure(own, x, label),
        )
    if x != SPEED:
        yield Absence("Error against wind speed", "Sweep wind.speed.")
    pooled = [SPEED] if x == SPEED else []
    caption = (
        f"Each mark is the mean error over the {'speeds and ' * len(pooled)}seeds, and its whisker is their "
        "range. The time is the least that was seen, beside whatever else the machine was doing. It leaves "
        "out posing the vertices, which a game does on the GPU."
    )
    timed = results.grouped(rows[rows["update_seconds"] > 0], *pooled)
    yield from _in_parts("cost", "Error against cost", caption, timed, 12, errors.cost_figure)


def motion_plates(results: Results) -> Finding:
    """Of the case in the middle of the speeds, and the first of all else. One that moves is preferred."""
    if results.trees.empty:
        return
    moving = results.trees[results.trees["rms_sway"] > LEAST_MOTION]
    rows = results.trees if moving.empty else moving
    speeds = sorted(rows[SPEED].unique()) if SPEED in results.axes else []
    row = (rows[rows[SPEED] == speeds[len(speeds) // 2]] if speeds else rows).iloc[0]
    with results.recording(row["case"]) as recording:
        for index, tree in enumerate(list(recording.trees.values())[:MOST_PARTS], 1):
            wind, ending = recording.config["wind"], "" if index == 1 else f"_{index}"
            case = results.describe(
                keys := results.varying(SPEED) + [DRAW] * bool(results.drawing), list(row[keys])
            )
            subject = f"“{tree.name}”{f' ({case})' if case else ''}"
            subject += f", in a wind of {wind['speed']:g} m/s at {wind['reference_height']:g} m."
            if len(recording.time) < 2 or np.abs(tree.treetop()).max() < LEAST_MOTION:
                yield Absence(
                    f"Motion and loads of {tree.name}", "They need a wind or a pull, and two frames."
                )
                continue
            figure = motion.treetop_figure(recording, tree)
            caption = f"The highest tip of {subject} Up to {motion.SHOWN_SECONDS} s are shown"
            caption += f", out to {motion.MOST_BEYOND_PHYSICS} times the furthest of the physics."
            yield Plate(f"trajectories{ending}", "Trajectories", caption, figure)
            caption = (
                f"The physical tree {subject} Its moment and strain are the wind's part, without its weight."
            )
            yield Plate(f"loads{ending}", "Wind and loads", caption, loads.history_figure(recording, tree))
            if len(recording.time) < 8 or not np.ptp(tree.treetop(), axis=0).any():
                yield Absence(f"Spectra of {tree.name}", "They need eight frames or more of motion.")
                continue
            marked, frequency = "the whole tree's sway", tree.sway_frequency
            if np.isnan(frequency):
                marked, frequency = "the first mode", tree.first_frequency
            caption = (
                f"The tracked tips of {subject} By Welch's method, in eighths of an octave. The dotted "
                f"line is the natural frequency of {marked}."
            )
            figure = motion.spectrum_figure(motion.sway_spectra(recording, tree), frequency)
            yield Plate(f"spectra{ending}", "Spectra", caption, figure)


def drag_plates(results: Results) -> Finding:
    title, rows = "Drag against speed", results.trees
    if results.is_numeric(SPEED):
        rows = results.grouped(rows[(rows[SPEED] > 0) & (rows["mean_drag"] > 0)], SPEED)
        rows = rows[rows.groupby("group")[SPEED].transform("nunique") > 1]
    if not results.is_numeric(SPEED) or rows.empty:
        yield Absence(title, "Sweep wind.speed.")
        return
    caption = "The drag of a rigid tree grows as the power 2 of the speed; one that streamlines has less."
    yield from _in_parts("drag", title, caption + _spread_note(results, "Bands"), rows, 7, loads.drag_figure)


def damage_plates(results: Results) -> Finding:
    """Of the cases in which something failed."""
    found = 0
    for _, row in results.summary.drop_duplicates("case").iterrows():
        with results.recording(row["case"]) as recording:
            if not len(recording.file.get("failures/time", [])):
                continue
            if (found := found + 1) > MOST_PARTS:
                yield Absence("Damage in more cases", "A report of one case's run.h5 shows its own.")
                return
            failures, keys = recording.failures(), list(results.axes)
            counts = damage.first_falls(failures)["kind"].value_counts()
            case = results.describe(keys, list(row[keys]))
            caption = (
                f"Trees uprooted{f' ({case})' if case else ''}: {counts.get('root', 0)}. Stems broken: "
                f"{counts.get('stem', 0)}. Branches broken, which are the grey dots at the lower right: "
                f"{(failures['kind'] == 'branch').sum()}. Negative times are in the spin-up."
            )
            name = "damage" if found == 1 else f"damage_{found}"
            yield Plate(name, "Damage", caption, damage.damage_figure(recording, failures))


def wake_plates(results: Results) -> Finding:
    most, found = 9, []
    cases = results.grouped(results.summary.drop_duplicates("case").drop(columns="tree"))
    groups = cases["group"].unique()
    for case, group in cases.loc[cases["group"].isin(groups[:most]), ["case", "group"]].to_numpy():
        with results.recording(case) as recording:
            if (profiles := wake.wake_profiles(recording)) is not None and profiles["speed"].any():
                found.append(profiles.assign(group=group))
    if not found:
        yield Absence("Wake profiles", "They need a wind. Set record.volume_rate = 2, or give record.probes.")
        return
    caption = "The mean wind, by distance from the first tree, stand or block." + _spread_note(
        results, "Bands"
    )
    yield from _in_parts("wake", "Wake profiles", caption, pd.concat(found), most, wake.wake_figure)
    if len(groups) > most:
        yield Absence(
            f"Wake profiles, for {len(groups) - most} more groups of cases", "Report on their run.h5."
        )


def shelter_plates(results: Results) -> Finding:
    cases = results.grouped(results.summary.drop_duplicates("case").drop(columns="tree"))
    found = []
    for case, group in cases[["case", "group"]].to_numpy():
        with results.recording(case) as recording:
            if recording.stands:
                found.append(shelter.by_depth(recording.copies()).assign(group=group))
    if found:
        caption = "Means over the scattered trees, by their distance behind the first that the wind meets."
        caption += _spread_note(results, "Bands")
        yield from _in_parts("shelter", "Shelter", caption, pd.concat(found), 4, shelter.shelter_figure)


def convergence_plates(results: Results) -> Finding:
    keys = [key for key in STEP_LABELS if results.is_numeric(key) and not results.trees.empty]
    if not keys:
        yield Absence("Convergence", f"Sweep one of {', '.join(STEP_LABELS)}.")
    for key in keys:
        alike = [other for other in results.axes if other != key]
        changes = loads.changes_from_finest(results.trees, key, [*alike, "tree"])
        caption = "Each case against its twin with the finest value. Bands span the seeds and all other keys."
        figure = loads.convergence_figure(changes, key, STEP_LABELS[key])
        yield Plate(f"convergence_{key.partition('.')[2]}", f"Convergence in {key}", caption, figure)


def doubt_plates(results: Results, found: doubt.Doubts) -> Finding:
    caption = "Each result over the draws, and over any seeds. A cheap model's error is its dynamic error."
    yield from _in_parts(
        "intervals",
        "Intervals",
        caption,
        found.intervals,
        8,
        lambda own: doubt.interval_figure(own, found.draws),
    )
    if found.why_no_indices:
        yield Absence("What matters most", found.why_no_indices)
    groups = found.indices.groupby("group", sort=False)
    for part, (group, own) in enumerate(list(groups)[:MOST_PARTS], 1):
        ending, subject = "" if part == 1 else f"_{part}", f": {group}" * bool(group)
        caption = "Sobol's indices. A long black line means that the draws cannot tell; more of them may."
        yield Plate(f"indices{ending}", f"What matters most{subject}", caption, doubt.index_figure(own))
        if part == 1:
            values = results.summary.drop_duplicates(DRAW).set_index(DRAW)
            figure = doubt.trend_figure(own, found.draws[found.draws["group"] == group], values)
            caption = "Each result against the key that matters most to it. The scatter is from the others."
            yield Plate("trends", f"Trends{subject}", caption, figure)
    if len(groups) > MOST_PARTS:
        yield Absence(
            f"What matters most, for {len(groups) - MOST_PARTS} more groups", "The table has them all."
        )


def plates(results: Results) -> Finding:
    """Errors lead only where they make curves. Otherwise they are a few numbers, and the motion says more."""
    physical = (motion_plates, shelter_plates)
    first = (error_plates, *physical) if _error_axis(results) else (*physical, error_plates)
    for kind in (damage_plates, *first, drag_plates, wake_plates, convergence_plates):
        yield from kind(results)


SCORES = [
    Measure("dynamic_error", "dynamic error (%)", 100, 1),
    Measure("error", "error (%)", 100, 1),
    Measure("amplitude_ratio", "amplitude (%)", 100, 0),
    Measure("lag", "lag (s)", 1, 2),
    Measure("dynamic_axis_angle_deg", "axis (°)", 1, 0),
]
LOADS = [
    Measure("sway_frequency", "sway (Hz)"),
    Measure("first_frequency", "first mode (Hz)"),
    Measure("mean_drag", "mean drag (N)"),
    Measure("peak_base_moment", "peak moment (N m)"),
    Measure("rms_sway", "rms sway (mm)", 1000),
    Measure("peak_stress_ratio", "peak stress (% of strength)", 100),
    Measure("breaking_speed", "stem breaks (m/s)", 1, 1),
    Measure("uprooting_speed", "uprooted (m/s)", 1, 1),
]
STORMS = [
    Measure("storm_duration", "in a storm of (s)", 1, 0),
    Measure("storm_turbulence_intensity", "and intensity", 1, 2),
]
COSTS = [
    Measure("update_seconds", "update (µs)", 1e6),
    Measure("pose_seconds", "pose (µs)", 1e6),
    Measure("state_bytes", "state (bytes)", 1, 0),
]


def _load_table(trees: pd.DataFrame, labels: list[str], caption: str) -> Table:
    """A storm that all rows share is in the caption, and any note on the breaking speed is in its row."""
    trees = trees.reindex(columns=trees.columns.union([*STORM, "uprooting_speed"], sort=False))
    storms, measures = trees[STORM[:2]].dropna().drop_duplicates(), LOADS
    if len(storms) == 1:
        duration, intensity = storms.iloc[0]
        caption += f" It fails at those values of wind.speed in a storm of {duration:g} s with a turbulence "
        caption += f"intensity of {intensity:.3g}; their ± is from one such storm to the next."
    else:
        measures = [*LOADS, *STORMS]
    table = table_over_seeds("loads", caption, trees, labels, measures)
    notes = trees.groupby(labels, sort=False)["breaking_note"].first()
    if notes.notna().any():
        for written in (table.cells, table.numbers):
            assert written is not None
            written["note on breaking"] = notes.fillna("").to_numpy()
    return table


def _labels_of(results: Results) -> list[str]:
    labels = results.varying()
    return labels + ["tree"] * (not labels or results.trees["tree"].nunique() > 1)


def plates_and_tables(results: Results) -> tuple[Finding, list[Table]]:
    """What a sweep's draws show comes first."""
    if results.drawing is None or results.trees.empty:
        return plates(results), list(tables(results))
    found = doubt.doubts_of(results, results.drawing, [*LOADS, *SCORES])
    made = [doubt.interval_table(found.intervals, found.indices, _labels_of(results))]
    made += [] if found.indices.empty else [doubt.index_table(found.indices, _labels_of(results))]
    return chain(doubt_plates(results, found), plates(results)), [*made, *tables(results)]


def tables(results: Results) -> Iterator[Table]:
    labels = _labels_of(results)
    spread = " A ± is the run's sampling error, as one standard deviation."
    repeats = "draws" if results.drawing else "seeds"
    if has_seeds := len(results.axes.get(SEED, [])) > 1 or bool(results.drawing):
        spread = (
            f" Each is a mean over the {repeats}, ± their standard deviation, or one run's sampling error "
            "where that is known and greater."
        )
    if not (rows := _scored(results.summary)).empty:
        rows = rows.assign(fitted=rows["fitted"].eq(True).map({True: "yes", False: "no"}))
        caption = "Each model against the physical motion." + spread
        yield table_over_seeds("scores", caption, rows, [*labels, "model", "fitted"], SCORES)
        caption = "The scores by level of branch; 0 is the stem." + spread
        if not (levels := _scored(results.levels)).empty:
            yield table_over_seeds("levels", caption, levels, [*labels, "model", "level"], SCORES)
        caption = (
            "For one tree, on one core."
            + f" Each is a mean ± its standard deviation over the {repeats}." * has_seeds
        )
        yield table_over_seeds("costs", caption, rows, [*labels, "model"], COSTS)
    if not results.trees.empty:
        yield _load_table(results.trees, labels, "Of the physical tree." + spread)
