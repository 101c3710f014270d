"""What the paper says of the game's runtime: its table, its figure and its numbers."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from bough.paper.contrasts import SHADER, by_seed
from bough.paper.studies import BONES, COUPLED, FEW_POINTS, FROZEN, SHOWN_SPEED, SHOWN_TREE, TOLD
from bough.paper.summaries import Summaries, where
from bough.recording import REFERENCE_MODEL
from bough.report.errors import ERROR_LABEL
from bough.report.style import PAGE_WIDTH, make_logarithmic, model_look

RUNTIME, RIVAL = "articulated", "dynamic_wind"
USUAL, MOST = "256", str(BONES[-1])
GAME_RATE = 60  # frames a second
TWO_WAY = "oak_two_way"
VARIANTS = {
    "oak": "oak",
    "oak_130": "oak, 130°",
    "birch": "birch, 60°",
    "spruce": "spruce, 250°",
    TWO_WAY: "oak, two-way",
}


def runtime_errors(data: Summaries, study: str = "runtime", row: str = "speed") -> pd.DataFrame:
    """In %, as means over the seeds, by variant and that key, with a column for each model and budget."""
    budgets = data[study]["budgets"].astype({"budget": str}).rename(columns={"budget": "model"})
    scores = pd.concat([data[study]["scores"], budgets])
    return 100 * scores.pivot_table(
        index=["variant", row], columns="model", values="dynamic_error", sort=False
    )


def over_shader(errors: pd.DataFrame) -> pd.DataFrame:
    return errors.div(errors[SHADER], axis=0)


def frame_costs(data: Summaries) -> pd.Series:
    """µs for each of the recording's frames, by model and by the runtime's bones in a batch."""
    own = where(data["runtime"]["costs"], variant=SHOWN_TREE).set_index("model")["update_seconds"]
    batched = data["runtime"]["batched"].astype({"bones": str}).set_index("bones")["seconds"]
    steps = GAME_RATE / data["runtime"].setting("record.rate")
    return 1e6 * pd.concat([own, steps * batched])


def runtime_figure(data: Summaries, width: float = 0.48 * PAGE_WIDTH) -> Figure:
    figure = Figure(figsize=(width, 0.8 * width), layout="constrained")
    axes = figure.subplots()
    costs = frame_costs(data)
    scores = where(data["runtime"]["scores"], variant=SHOWN_TREE, speed=SHOWN_SPEED)

    def label(text: str, cost: float, error: float, model: str, shift: tuple[int, int] = (5, 2)) -> None:
        look: dict[str, Any] = {
            "color": model_look(model)["color"],
            "fontsize": 7,
            "ha": "left" if shift[0] > 0 else "right",
        }
        axes.annotate(text, (cost, error), shift, textcoords="offset points", **look)

    for model in scores["model"].unique():
        if "/" in model:
            continue
        error = by_seed(scores, model=model).mean()
        axes.plot(costs[model], error, linestyle="none", markersize=5, **model_look(model))
        label(
            model,
            costs[model],
            error,
            model,
            {SHADER: (-5, 2), RIVAL: (5, -6), "spring": (-5, 2)}.get(model, (5, 2)),
        )
    errors = runtime_errors(data).loc[SHOWN_TREE].loc[SHOWN_SPEED]
    budgets = [str(bones) for bones in BONES]
    axes.plot(costs[budgets], errors[budgets], markersize=8, **model_look(RUNTIME))
    axes.plot(costs[RUNTIME], errors[USUAL], markersize=8, markerfacecolor="none", **model_look(RUNTIME))
    label("alone", costs[RUNTIME], errors[USUAL], RUNTIME, (6, -2))
    for bones in budgets:
        label(
            f"{RUNTIME}, {bones} bones" if bones == USUAL else bones,
            costs[bones],
            errors[bones],
            RUNTIME,
            (-6, -6),
        )
    axes.plot(
        costs[REFERENCE_MODEL],
        0,
        linestyle="none",
        markersize=5,
        clip_on=False,
        **model_look(REFERENCE_MODEL),
    )
    label("the physics", costs[REFERENCE_MODEL], 0, REFERENCE_MODEL, (-4, 4))
    axes.set(xlim=(costs.min() / 2, 2 * costs[REFERENCE_MODEL]), ylim=(0, None), ylabel=ERROR_LABEL)
    axes.set_xlabel(f"one tree's 1/{data['runtime'].setting('record.rate'):g} s, on one core (µs)")
    make_logarithmic(axes, "x")
    return figure


def runtime_rows(data: Summaries) -> tuple[list[str], list[list[str]]]:
    """The table's headings and rows."""
    errors = runtime_errors(data)
    ratios = over_shader(errors)
    shown = [SHADER, RIVAL, *map(str, BONES), FEW_POINTS]
    rows = [
        [VARIANTS[variant], f"{speed:g}", *(f"{errors.loc[(variant, speed), name]:.1f}" for name in shown)]
        + [f"{ratios.loc[(variant, speed), name]:.2f}" for name in (USUAL, MOST)]
        for variant in VARIANTS
        for speed in errors.loc[variant].index
    ]
    budgets = [f"{BONES[0]} bones", *map(str, BONES[1:])]
    return ["tree", "m/s", SHADER, RIVAL, *budgets, "few points", f"ratio, {USUAL}", f"ratio, {MOST}"], rows


def imported_rows(data: Summaries) -> tuple[list[str], list[list[str]]]:
    """The headings and rows of the ratios on the imported trees."""
    ratios = over_shader(runtime_errors(data, "scans", "tree"))
    winds = {"no solver": (FROZEN, ""), "two-way": (COUPLED, ""), TOLD: (COUPLED, f"{TOLD} ")}
    columns = {
        f"{wind}, {bones}": ratios.loc[variant][prefix + bones]
        for wind, (variant, prefix) in winds.items()
        for bones in (USUAL, MOST)
    }
    trees = data["scans"]["trees"].sort_values("height")["tree"]
    cells = pd.DataFrame(columns).reindex(trees).map("{:.2f}".format, na_action="ignore").fillna("")
    return ["file", *columns], [[tree[:36], *row] for tree, row in zip(trees, cells.to_numpy(), strict=True)]
