"""`bough calibrate` leaves its request in a folder. This prints the answer, and leaves plot.png there."""

import json
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bough.calibration.fitting import Fit
from bough.calibration.subject import Sensor, Subject
from bough.calibration.trials import LEAST_ROWS, Match, StaticPull, Sway, Trial, trials_in
from bough.compiled import progress_bar
from bough.program import BoughError, BoughWarning
from bough.report.style import PAGE_WIDTH, PALETTE, as_bytes, house_style, make_logarithmic
from bough.units import Floats


def sensors_of(request: dict[str, Any], doubts: list[str]) -> tuple[list[Sensor], Floats | None]:
    """And the rope's force in N, if that was measured."""
    sensors, force = [], None
    for own in request["record"]["sensors"]:
        values = np.array(own["values"], dtype=float)
        if np.isfinite(values).sum() < LEAST_ROWS or np.nanmin(values) == np.nanmax(values):
            doubts.append(f'column "{own["column"]}" is empty or never changes, so it is left out')
        elif own["kind"] != "force":
            usual = {"strain": request["strain_height"], "tilt": 0.0}.get(own["kind"])
            if own["height"] is None and own["kind"] != "strain":
                place = "the top" if usual is None else "the base"
                doubts.append(
                    f'assumed that column "{own["column"]}" was measured at {place} (or give --column)'
                )
            sensors.append(
                Sensor(
                    **own | {"values": values, "height": usual if own["height"] is None else own["height"]}
                )
            )
        elif own["scale"] is None and own["unit"]:
            raise BoughError(
                f'the unit of column "{own["column"]}", "{own["unit"]}", is not known. Use N, kN, kgf or lbf'
            )
        else:
            doubts += [f'assumed that column "{own["column"]}" is in N'] * (own["scale"] is None)
            force = values * (own["scale"] or 1)
    doubts += ["it has a force, so it is taken for a pull, and its wind is left out"] * (
        force is not None and "wind" in request["record"]
    )
    if not sensors:
        raise BoughError("none of its sensors has readings that change")
    return sensors, force


def figure_of(trials: Sequence[Trial], sensors: Sequence[Sensor], matches: Sequence[Match]) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 0.5 + 2.1 * len(matches)), layout="constrained")
    pairs = [(trial, sensor) for trial in trials for sensor in sensors]
    for axes, (trial, sensor), match in zip(
        figure.subplots(len(matches), squeeze=False)[:, 0], pairs, matches, strict=True
    ):
        shown = np.exp if isinstance(trial, Sway) else np.asarray
        axes.plot(match.x, shown(match.measured), ".", color="#777777", markersize=3, label="record")
        axes.plot(match.x, shown(match.model), color=PALETTE[1], linewidth=0.9, label="model")
        axes.set(
            xlabel=trial.labels[0],
            ylabel=trial.labels[1].format(sensor.column if not sensor.column.isdigit() else sensor.kind),
        )
        for axis in "xy" if isinstance(trial, Sway) else "":
            make_logarithmic(axes, axis)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="upper right", ncols=2)
    figure.suptitle(f"The fit to {' and '.join(trial.description for trial in trials)}", x=0.01, ha="left")
    return figure


def share_explained(matches: Sequence[Match]) -> float:
    """Of each sensor's variance."""
    return float(
        np.mean(
            [
                1 - np.var(own.residual) / np.var(own.weights * (own.measured - np.mean(own.measured)))
                for own in matches
            ]
        )
    )


def calibrate(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    doubts: list[str] = []
    sensors, force = sensors_of(request, doubts)
    start = {key: np.inf if value is None else value for key, value in request["start"].items()}
    named = [key.strip().removeprefix("tree.") for key in request["fit"].split(",") if key.strip()]
    allowed = named or list(start)
    subject = Subject(folder / "tree.toml", start, request["shear_share"], sensors)
    trials = trials_in(subject, request["record"], force, request["calibrated"])
    with progress_bar(False if request["quiet"] else None) as progress:
        fit = Fit(subject, trials, allowed, request["threads"], progress)
        if request["fit"] and (odd := set(allowed) - set(fit.allowed)):
            known = ", ".join(key for key in start if key in fit.unknowns)
            raise BoughError(f"--fit cannot take {', '.join(sorted(odd))} for this tree, only {known}")
        if not fit.free:
            raise BoughError(f"{trials[0].description} says nothing of {', '.join(allowed)}")
        told = fit.run()
    explained = share_explained(fit.matches)
    if not told or explained < 0.3:
        raise BoughError(
            f"as {trials[0].description} it tells nothing: the model explains {max(explained, 0):.0%} of it"
        )
    if explained < 0.8:
        doubts.append(
            f"the model explains only {explained:.0%} of the record. Look at the plot before you trust it"
        )
    if "damping_ratio" in told and fit.place["damping_ratio"] == 0:
        doubts.append(
            "leaves and drag alone give all its damping, so the wood gets none. Check tree.leaf_area"
        )
    if any(isinstance(trial, StaticPull) and not trial.drifts for trial in trials):
        doubts.append("the force rises so evenly that a drift would pass for a bend, so none is allowed for")
    with house_style():
        (folder / "plot.png").write_bytes(as_bytes(figure_of(trials, sensors, fit.matches), "png", 190))
    found = fit.with_errors(told)
    answer: dict[str, Any] = {}
    for key in (*start, "sway_frequency"):
        answer[key], answer[f"{key}_error"] = found.get(key, (None, None))
    record = " and ".join(trial.description for trial in trials)
    return answer | {"not_told": fit.reasons, "record": record, "explained": explained, "warnings": doubts}


def main() -> None:
    folder = Path(sys.argv[1])
    request = json.loads((folder / "request.json").read_bytes())
    warnings.simplefilter("ignore", BoughWarning)  # the program has given the tree's
    try:
        answer = calibrate(folder, request)
    except BoughError as error:
        cause = str(error).removeprefix(f"{folder / 'tree.toml'}: ")
        answer = {"error": f"{request['record']['file']}: {cause}"}
    except KeyboardInterrupt:
        sys.exit(1)
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
