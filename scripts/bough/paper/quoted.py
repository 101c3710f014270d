"""Every number that the paper's text quotes, and a test of each claim that it makes in words."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bough.field import PUBLISHED_R2, agreement
from bough.paper.contrasts import SHADER, by_seed, cause_change, cause_error, coupled_error, push_on_load
from bough.paper.runtime import (
    MOST,
    RIVAL,
    TWO_WAY,
    USUAL,
    frame_costs,
    over_shader,
    runtime_errors,
)
from bough.paper.studies import COUPLED, FEW_POINTS, FROZEN, SHOWN_SPEED, SHOWN_TREE, TOLD, WIND_POINTS
from bough.paper.summaries import Summaries, where
from bough.paper.tables import COUPLINGS, FIELD_MEASURES, spread
from bough.recording import REFERENCE_MODEL
from bough.report.loads import SPEED, drag_exponent
from bough.report.tables import significant
from bough.sensitivity import changes_from_usual
from bough.study import modal_ratios


@dataclass
class Quoted:
    numbers: dict[str, str] = field(default_factory=dict)
    claims: dict[str, bool] = field(default_factory=dict)


def span(values: pd.Series, decimals: int = 0) -> str:
    low, high = (f"{round(value, decimals) + 0.0:.{decimals}f}" for value in (values.min(), values.max()))
    return (low if low == high else f"{low} to {high}").replace("-", "\N{MINUS SIGN}")


def _means(table: pd.DataFrame, column: str = "dynamic_error", **values: object) -> pd.Series:
    """In %, over the seeds, for each tree and any speed."""
    return (
        100
        * where(table, **values).groupby([key for key in ("tree", "speed") if key in table])[column].mean()
    )


def _set_up(data: Summaries, quoted: Quoted) -> None:
    for study in ("speeds", "runtime", "causes", "coupling", "shelter", "storm", "defaults"):
        for section, keys in data[study].about["config"].items():
            plain = {key: value for key, value in keys.items() if isinstance(value, int | float)}
            quoted.numbers |= {f"{study}/{section}.{key}": f"{value:g}" for key, value in plain.items()}
    speeds, sweeps = data["speeds"], [summary.about for name, summary in data.items() if name != "validation"]
    quoted.numbers |= {
        "seeds": str(speeds["scores"]["seed"].nunique()),
        "lightest": f"{speeds['scores']['speed'].min():g}",
        "strongest": f"{speeds['scores']['speed'].max():g}",
        "shown": f"{SHOWN_SPEED:g}",
        "steps_a_second": f"{1 / speeds.setting('run.dt'):.0f}",
        "processor": speeds.about["processor"],
        "version": speeds.about["bough_version"],
        "cases": str(sum(about["cases"] for about in sweeps)),
        "core_minutes": f"{sum(about['seconds'] for about in sweeps) / 60:.0f}",
        "coupling/box": " \N{MULTIPLICATION SIGN} ".join(
            f"{side:g}" for side in data["coupling"].setting("fluid.size")
        ),
        "defaults/fluid.cell_size": f"{data['defaults'].setting('fluid.cell_size'):.2f}",
    }


def _validation(data: Summaries, quoted: Quoted) -> None:
    checks = data["validation"]["checks"].dropna(subset="bound")
    loads = data["speeds"]["loads"].rename(columns={"speed": SPEED})
    changes = changes_from_usual(data["defaults"]["answers"])
    steps, cells, boxes = (changes.filter(like=kind, axis=0) for kind in ("run.dt", "Cells", "Box"))
    quoted.numbers |= {
        "checks": str(len(checks)),
        "checks_met": str((checks["error"] <= checks["bound"]).sum()),
        "drag_power": f"{drag_exponent(where(loads, tree=SHOWN_TREE)):.2f}",
        "step_sway": f"{abs(steps['sway'].iloc[-1]):.1f}",
        "cell_drag": f"{np.ptp([0, *cells['mean_drag']]):.0f}",
        "cell_error": f"{cells['shader_error'].abs().max():.1f}",
        "box_error": f"{boxes['shader_error'].abs().max():.1f}",
    }
    quoted.claims["finer_cells_shelter"] = bool(cells["mean_drag"].is_monotonic_decreasing)


def _field(data: Summaries, quoted: Quoted) -> None:
    trees = data["field"]["trees"]
    quoted.numbers |= {"field": str(len(trees)), "field/version": data["field"].about["bough_version"]}
    for quantity in FIELD_MEASURES:
        own = agreement(trees, quantity)
        quoted.numbers |= {
            f"field/{quantity}/trees": f"{own['trees']}",
            f"field/{quantity}/error": f"{100 * own['median_error']:.0f}",
            f"field/{quantity}/r2": f"{own['r2']:.2f}",
            f"field/{quantity}/published": f"{PUBLISHED_R2[quantity]:.2f}",
        }
    measured = trees["measured_sway"].dropna()
    quoted.numbers["field/sway/measured"] = span(measured, 2)
    quoted.numbers["field/sway/guess"] = f"{100 * (measured.mean() / measured - 1).abs().median():.0f}"


def _errors(data: Summaries, quoted: Quoted) -> None:
    scores, levels = data["speeds"]["scores"], data["speeds"]["levels"]
    shader = _means(scores, model=SHADER)
    rise = shader.groupby("tree").last() - shader.groupby("tree").first()
    by_level = [_means(levels, model=SHADER, level=level) for level in range(4)]
    outer = pd.concat(by_level[2:])
    painter = shader - _means(scores, model="pivot_painter")
    quoted.numbers |= {
        "shader": span(shader),
        "shader/rise": span(rise),
        "shader/stem": span(by_level[0]),
        "shader/outer": span(outer),
        "shader/amplitude": span(_means(scores, "amplitude_ratio", model=SHADER)),
        "shader/spectrum": span(_means(scores, "spectral_distance", model=SHADER)),
        "painter/gain": span(painter),
        "noise/amplitude": span(_means(scores, "amplitude_ratio", model="pivot_painter/own_noise")),
        "noise/spectrum": span(_means(scores, "spectral_distance", model="pivot_painter/own_noise")),
        **{model: span(_means(scores, model=model)) for model in ("spring", "modal")},
    }
    for tree in scores["tree"].unique():
        quoted.numbers[f"shader/{tree}"] = spread(by_seed(scores, tree=tree, speed=SHOWN_SPEED, model=SHADER))
    static = _means(scores, model="quasi_static").groupby("tree")
    quoted.numbers |= {"static/lightest": span(static.first()), "static/strongest": span(static.last())}
    quoted.numbers["static/growth"] = f"{(static.last() / static.first())[SHOWN_TREE]:.1f}"
    quoted.claims |= {
        "wrong_at_every_speed": bool(shader.min() > 25 and (rise > 0).all()),
        "stem_is_worst": bool((pd.concat(by_level, axis=1, keys=range(4)).idxmax(axis=1) == 0).all()),
        "timing_not_spectrum": bool((_means(scores, "spectral_distance", model=SHADER) < 0.6 * shader).all()),
        "inertia_grows": bool((static.last() > 2 * static.first()).drop(SHOWN_TREE).all()),
    }


def _causes(data: Summaries, quoted: Quoted) -> None:
    scores = data["causes"]["scores"]
    trees = scores["tree"].unique()
    for variant, model in scores[["variant", "model"]].drop_duplicates().to_numpy():
        quoted.numbers[f"causes/{variant}/{model}"] = spread(cause_error(data, SHOWN_TREE, variant, model))
    gains = {
        name: pd.Series([-cause_change(data, tree, *case).mean() for tree in trees])
        for name, case in {
            "mended": ("all_three",),
            "own": ("baseline", "quasi_static"),
            "stiff": ("stiff",),
            "coherent": ("coherent",),
        }.items()
    }
    geometry = max(
        abs(cause_change(data, tree, variant).mean()) for tree in trees for variant in ("axis", "composed")
    )
    plain = where(scores, variant="baseline", model=SHADER).groupby("tree")
    quoted.numbers |= {
        "causes/geometry": f"{geometry:.1f}",
        "causes/mended": span(gains["mended"]),
        "causes/own": span(gains["own"]),
        "causes/axis_angle": span(plain["axis_angle_deg"].mean()),
        "causes/sway_axis_angle": span(plain["dynamic_axis_angle_deg"].mean()),
    }
    coherent, static = (
        [cause_error(data, tree, variant, "quasi_static").mean() for tree in trees]
        for variant in ("coherent", "baseline")
    )
    quoted.claims |= {
        "axis_is_innocent": bool(geometry < 1),
        "own_load_matters_most": bool(
            (gains["own"] > 3 * gains["mended"]).all() and (gains["own"] > gains["stiff"]).all()
        ),
        "coherent_gusts_ring": all(one > other for one, other in zip(coherent, static, strict=True))
        and bool((gains["coherent"] < gains["own"] / 4).all()),
    }


def _coupling(data: Summaries, quoted: Quoted) -> None:
    errors = pd.DataFrame(
        {model: {v: coupled_error(data, v, model).mean() for v in COUPLINGS} for model in (SHADER, "modal")}
    )
    changes = (errors - errors.loc["two_way"]).abs().max(axis=1)
    drag, sway = (-push_on_load(data, column) for column in ("mean_drag", "rms_sway"))
    wake = data["defaults"]["wake"].pivot_table(index="place", columns="downwind", values="speed")
    quoted.numbers |= {
        "coupling/drag": spread(drag),
        "coupling/sway": spread(sway),
        "wake": f"{100 * (1 - wake.iloc[:, 1] / wake.iloc[:, 0]).max():.0f}",
        **{f"coupling/{variant}/change": f"{change:.1f}" for variant, change in changes.items()},
        **{f"coupling/off/{model}": spread(coupled_error(data, "off", model), 0) for model in errors},
    }
    lead = errors[SHADER]["two_way"] - errors["modal"]["two_way"]
    quoted.claims["push_is_innocent"] = bool(changes["one_way"] < lead / 5 and (drag > 0).all())


def _shelter(data: Summaries, quoted: Quoted) -> None:
    depths, tree = data["shelter"]["depths"], data["shelter"]["trees"].iloc[0]
    means = depths.groupby(["variant", "model", "depth"]).mean()
    errors, open_shader = 100 * means["dynamic_error"], means.loc["ambient"].loc[SHADER]
    quoted.numbers |= {
        "shelter/trees": f"{tree['copies']:.0f}",
        "shelter/height": f"{tree['height']:.0f}",
        "shelter/segments": f"{tree['segments']:.0f}",
        "shelter/depth": f"{depths['depth'].max() + depths['depth'].min():.0f}",
        "shelter/too_far": f"{open_shader['amplitude_ratio'].max():.1f}",
        "shelter/local/spring": span(errors["local", "spring"]),
    }
    for name, column in {"wind": "top_wind_speed", "drag": "mean_drag", "sway": "rms_sway"}.items():
        by_depth = open_shader[column]
        quoted.numbers[f"shelter/{name}"] = f"{100 * by_depth.min() / by_depth.iloc[0]:.0f}"
    for variant, model in depths[["variant", "model"]].drop_duplicates().to_numpy():
        own, by_depth = where(depths, variant=variant, model=model), errors[variant, model]
        for name, depth in {"edge": by_depth.index[0], "worst": by_depth.idxmax()}.items():
            by_seeds = 100 * where(own, depth=depth)["dynamic_error"]
            quoted.numbers[f"shelter/{variant}/{model}/{name}"] = spread(by_seeds, 0)
    quoted.claims["shelter_outweighs_model"] = bool(
        (errors["local", SHADER] < errors["ambient", "spring"]).iloc[1:].all()
    )


def _storm(data: Summaries, quoted: Quoted) -> None:
    losses = data["storm"]["losses"]
    shares = (losses["down"] / losses["trees"]).groupby([losses["density"] == 1, losses["contact"]]).mean()
    quoted.numbers |= {
        "storm/trees": f"{losses['trees'].max():.0f}",
        "storm/left": f"{100 * losses['density'].min():.0f}",
        "storm/version": data["storm"].about["bough_version"],
    }
    quoted.claims |= {
        "thinning_opens_stand": bool(shares[False, True] > shares[True, True]),
        "contact_props_stand": bool(shares[True, True] < shares[True, False]),
    }


def _costs(data: Summaries, quoted: Quoted) -> None:
    scores = data["speeds"]["scores"]
    costs = where(data["speeds"]["costs"], tree=SHOWN_TREE).set_index("model")
    time, state = costs["update_seconds"], costs["state_bytes"]
    ratios = modal_ratios(scores)
    spring_lead = _means(scores, model="modal") - _means(scores, model="spring")
    quoted.numbers |= {
        "modal/ratio": span(ratios.groupby(["tree", "speed"]).mean(), 2),
        "modal/microseconds": significant(1e6 * time["modal"], 1),
        "modal/bytes": f"{state['modal']:.0f}",
        "modal/over_physics": f"{float(significant(time[REFERENCE_MODEL] / time['modal'], 2)):,.0f}",
        "spring/leads": f"{(spring_lead > 0).sum()} of the {len(spring_lead)}",
        "spring/time": significant(time["spring"] / time["modal"], 2),
        "spring/state": significant(state["spring"] / state["modal"], 2),
        "solver/microseconds": significant(1e6 * time["wind_solver"], 2),
        "solver/cells": f"{costs['cells']['wind_solver']:,}",
    }
    quoted.claims |= {
        "modal_always_wins": bool((ratios < 1).all()),
        "spring_leads_in_light_wind": bool((spring_lead.groupby("tree").first() > 0).all()),
    }


def _runtime(data: Summaries, quoted: Quoted) -> None:
    errors, costs = runtime_errors(data), frame_costs(data)
    ratios = over_shader(errors)
    frozen, coupled = ratios.drop(TWO_WAY), ratios.loc[TWO_WAY]
    batched, speeds = data["runtime"]["batched"].set_index("bones"), data["runtime"]["scores"]["speed"]
    quoted.numbers |= {
        "runtime/version": data["runtime"].about["bough_version"],
        "runtime/speeds": span(speeds),
        "runtime/error": span(errors.drop(TWO_WAY)[USUAL]),
        "runtime/ratio": span(frozen[USUAL], 2),
        "runtime/ratio/most": span(frozen[MOST], 2),
        "runtime/ratio/two_way": span(coupled[USUAL], 2),
        "runtime/ratio/two_way/most": span(coupled[MOST], 2),
        "runtime/ratio/told": span(coupled[f"{TOLD} {USUAL}"], 2),
        "runtime/ratio/told/most": span(coupled[f"{TOLD} {MOST}"], 2),
        "runtime/ratio/points": span(frozen[FEW_POINTS], 2),
        "runtime/points": str(WIND_POINTS),
        "runtime/rival": span(frozen[RIVAL], 2),
        "runtime/microseconds": significant(1e6 * batched["seconds"][int(USUAL)], 2),
        "runtime/over_spring": significant(costs["spring"] / costs[USUAL], 1),
        "runtime/lanes": str(batched["lanes"].max()),
        "runtime/over_physics": f"{float(significant(costs[REFERENCE_MODEL] / costs[USUAL], 2)):,.0f}",
    }
    shown = errors.loc[SHOWN_TREE]
    fitted = shown[[SHADER, "pivot_painter", "quasi_static", "modal", RIVAL]].min(axis=1)
    quoted.claims |= {
        "runtime_beats_rival": bool((errors[USUAL] < errors[RIVAL] / 2).all()),
        "runtime_leads": bool((shown[USUAL] < fitted).all()),
    }


def _scans(data: Summaries, quoted: Quoted) -> None:
    scans = data["scans"]
    trees = scans["trees"]
    failed = scans.about.get("failed")
    frozen = where(scans["scores"], variant=FROZEN)
    means, ratios = _means(frozen, model=SHADER), over_shader(runtime_errors(data, "scans", "tree"))
    quoted.numbers |= {
        "scans/worst/frequency": f"{trees.set_index('tree')['sway_frequency'][means.idxmax()]:.2f}",
        "scans": str(len(scans["trees"])),
        "scans/speed": f"{scans.setting('wind.speed'):g}",
        "scans/heights": span(scans["trees"]["height"]),
        "scans/shader": span(means),
        "scans/ratio": span(modal_ratios(frozen).groupby("tree").mean(), 2),
        "scans/runtime": span(ratios.loc[FROZEN][USUAL], 2),
        "scans/runtime/most": span(ratios.loc[FROZEN][MOST], 2),
        "scans/runtime/two_way": span(ratios.loc[COUPLED][USUAL], 2),
        "scans/version": scans.about["bough_version"],
        "scans/credit": scans.about["credit"] + (f" These could not be run: {failed}." if failed else ""),
    }


def quote(data: Summaries) -> Quoted:
    quoted = Quoted()
    parts = (_set_up, _validation, _errors, _causes, _coupling, _shelter, _storm, _costs, _runtime)
    for part in (*parts, *[_scans] * ("scans" in data), *[_field] * ("field" in data)):
        part(data, quoted)
    return quoted
