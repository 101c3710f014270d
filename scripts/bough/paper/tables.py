"""The paper's tables, from its summaries."""

from collections.abc import Iterator, Sequence

import pandas as pd

from bough.field import PUBLISHED_R2, agreement
from bough.paper.contrasts import MOVING, SHADER, by_seed, cause_change, cause_error, coupled_error
from bough.paper.runtime import imported_rows, runtime_rows
from bough.paper.studies import FROZEN, SHOWN_SPEED, SHOWN_TREE
from bough.paper.summaries import Summaries, where
from bough.recording import REFERENCE_MODEL
from bough.report.tables import Table, significant, with_spread
from bough.sensitivity import sensitivity_table
from bough.study import error_table

CAUSES = [
    ("baseline", SHADER, "the shader as it is"),
    ("axis", SHADER, "  turning about the axis of the drag's moment"),
    ("composed", SHADER, "  composing its rotations, on every level"),
    ("bounding_box", SHADER, "  with XVector from the bounding box"),
    ("inertia", SHADER, "  with each branch an oscillator"),
    ("all_three", SHADER, "  with that axis, composing and oscillators"),
    ("baseline", "quasi_static", "each joint's own load and stiffness (quasi_static)"),
    ("baseline", "spring", "  with each joint an oscillator (spring)"),
    ("stiff", SHADER, "the shader, on stiff wood"),
    ("coherent", SHADER, "the shader, in coherent gusts"),
    ("stiff_coherent", SHADER, "the shader, with both"),
    ("stiff", "quasi_static", "quasi_static, on stiff wood"),
]
# The coupling, and the wind that the models read.
COUPLINGS = {
    "off": ("no solver", "the very gusts that the tree feels"),
    "one_way": ("one-way", "the solver's"),
    "two_way": ("two-way", "a small solver's, with no tree (the default)"),
    "empty_tunnel": ("two-way", "a full-size solver's, with no tree"),
    "local": ("two-way", "the sheltered wind that the tree feels"),
}
FIELD_MEASURES = {"sway": ("sway in leaf", "Hz"), "critical_wind": ("critical wind", "m/s")}
# What each case of `bough validate` is held against.
KNOWN_ANSWERS = {
    "taylor_green": ("Taylor-Green vortex", "a spectral solution"),
    "fluid_convergence": ("order of the solver", "theory"),
    "square_cavity": ("square cavity", "Ghia et al."),
    "cubic_cavity": ("cubic cavity", "Albensoeder, Kuhlmann"),
    "outlet": ("vortex at the outlet", "a longer box"),
    "inflow": ("gusts at the tree", "their spectrum"),
    "windbreak": ("wake of a hedge", "Kurotani et al."),
    "planted_canopy": ("planted canopy", "a porous block"),
    "hill": ("speed-up over a hill", "linear theory"),
    "slope": ("an even slope", "the inlet's wind"),
    "solids": ("flow through solids", "zero"),
    "cantilever": ("cantilever", "beam theory"),
    "tapered_cantilever": ("tapered cantilever", "finite elements"),
    "elastica": ("large bend", "the elastica"),
    "y_trees": ("forked tree", "finite elements"),
    "greenhill": ("buckling", "Greenhill's height"),
    "flexible_rod": ("flexible rod's drag", "a shooting solution"),
    "tree_time_order": ("order of the step", "theory"),
    "pull_and_release": ("pull and release", "the eigenmodes"),
    "pole_failure": ("a pole's failure", "statics"),
    "leaning_poles": ("two poles in contact", "beam theory"),
    "break_momentum": ("a break", "momentum"),
}


def spread(values: pd.Series, decimals: int = 1, is_change: bool = False) -> str:
    mean = round(float(values.mean()), decimals)
    sign = "+" if is_change and mean > 0 else ""
    return sign + with_spread(mean + 0.0, values.std(), decimals).replace("-", "\N{MINUS SIGN}")


def _table(name: str, headings: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> Table:
    return Table(name, "", pd.DataFrame(rows, columns=headings), labels)


def _trees(data: Summaries) -> Table:
    rows = [
        [
            t.tree,
            f"{t.height:.0f}",
            f"{t.segments}",
            f"{t.leaf_area:.0f}",
            f"{t.sway_frequency:.2f}",
            f"{t.cell_size:.1f}",
        ]
        for t in data["speeds"]["trees"].itertuples()
    ]
    return _table("trees", ["tree", "m", "segments", "leaf, m²", "sway, Hz", "cell, m"], rows)


def _validation(data: Summaries) -> Table:
    rows = []
    for case, checks in data["validation"]["checks"].dropna(subset="bound").groupby("case", sort=False):
        passed = checks["error"] <= checks["bound"]
        nearest = (checks["error"] / checks["bound"]).max()
        rows.append([*KNOWN_ANSWERS.get(case, (case, "")), f"{passed.sum()}/{len(checks)}", f"{nearest:.2f}"])
    return _table("validation", ["case", "held against", "met", "worst"], rows, 2)


def _field(data: Summaries) -> Table:
    rows = []
    for quantity, (label, _) in FIELD_MEASURES.items():
        own = agreement(data["field"]["trees"], quantity)
        bias = f"{100 * own['bias']:+.0f} %".replace("-", "\N{MINUS SIGN}")
        errors = [bias, f"{100 * own['median_error']:.0f} %"]
        rows.append([label, f"{own['trees']}", *errors, f"{own['r2']:.2f}", f"{PUBLISHED_R2[quantity]:.2f}"])
    return _table("field", ["", "trees", "bias", "median error", "R²", "published R²"], rows)


def _defaults(data: Summaries) -> Table:
    return sensitivity_table(data["defaults"]["answers"])


def _errors(data: Summaries) -> Table:
    return error_table("errors", data["speeds"]["scores"], {"tree": "tree", "speed": "m/s"}, spread)


def _scans(data: Summaries) -> Table:
    trees = data["scans"]["trees"].sort_values("height")
    labels = {
        "file": trees["tree"].str[:36],
        "m": trees["height"].map("{:.1f}".format),
        "sway, Hz": trees["sway_frequency"].map("{:.2f}".format),
    }
    scores = trees[["tree"]].assign(**labels).merge(where(data["scans"]["scores"], variant=FROZEN), on="tree")
    table = error_table("scans", scores, {name: name for name in ["tree", *labels]}, spread)
    return Table(table.name, "", table.cells.drop(columns="tree"), 1)


def _causes(data: Summaries) -> Table:
    trees, rows = data["causes"]["scores"]["tree"].unique(), []
    for number, (variant, model, label) in enumerate(CAUSES):
        rows.append([label.replace("  ", "\N{EM SPACE}")])
        for tree in trees:
            change = spread(cause_change(data, tree, variant, model), is_change=True)
            rows[-1] += [spread(cause_error(data, tree, variant, model)), change if number > 0 else ""]
    return _table("causes", ["", *(heading for tree in trees for heading in (tree, "change"))], rows)


def _coupling(data: Summaries) -> Table:
    models, rows = [SHADER, "modal"], []
    for variant, labels in COUPLINGS.items():
        loads = where(data["coupling"]["loads"], variant=variant)
        errors = (spread(coupled_error(data, variant, model)) for model in models)
        rows.append([*labels, spread(loads["mean_drag"], 0), spread(1000 * loads["rms_sway"]), *errors])
    return _table("coupling", ["coupling", "the models' wind", "drag, N", "sway, mm", *models], rows, 2)


def _costs(data: Summaries) -> Table:
    costs = where(data["speeds"]["costs"], tree=SHOWN_TREE).set_index("model")
    scores = where(data["speeds"]["scores"], tree=SHOWN_TREE, speed=SHOWN_SPEED)
    rows = [
        [
            model,
            spread(by_seed(scores, model=model)),
            significant(1e6 * costs["update_seconds"][model], 2),
            f"{costs['state_bytes'][model]:,.0f}",
        ]
        for model in MOVING
    ]
    rows.append(["the physics", "", significant(1e6 * costs["update_seconds"][REFERENCE_MODEL], 2), ""])
    return _table("costs", ["model", "error (%)", "µs a frame", "state (bytes)"], rows)


def _runtime(data: Summaries) -> Table:
    return _table("runtime", *runtime_rows(data), 2)


def _imported(data: Summaries) -> Table:
    return _table("imported", *imported_rows(data))


def _storm(data: Summaries) -> Table:
    rows = [
        [
            "closed" if own["density"].iloc[0] == 1 else "thinned",
            "touch" if own["contact"].iloc[0] else "do not",
            spread(100 * own["down"] / own["trees"], 0),
            spread(own["depth"], 0),
        ]
        for _, own in data["storm"]["losses"].groupby(["density", "contact"], sort=False)
    ]
    return _table("storm", ["stand", "crowns", "down (%)", "deepest (m)"], rows, 2)


def tables(data: Summaries) -> Iterator[Table]:
    optional = [*[_scans, _imported] * ("scans" in data), *[_field] * ("field" in data)]
    for make in (
        _trees,
        _validation,
        _defaults,
        _errors,
        _causes,
        _coupling,
        _costs,
        _runtime,
        _storm,
        *optional,
    ):
        yield make(data)
