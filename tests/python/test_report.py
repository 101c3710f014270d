import json
import subprocess
from html.parser import HTMLParser

import h5py
import numpy as np
import pandas as pd
import pytest
from sweeping import NASTY, rows_of, write_experiment

from bough import BoughWarning, Recording
from bough.report.errors import error_figure
from bough.report.latex import latex_text
from bough.report.loads import changes_from_finest, drag_exponent, history_figure
from bough.report.motion import sway_spectra
from bough.report.tables import Measure, significant, table_over_seeds
from bough.report.wake import wake_profiles


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def typeset(folder, body):
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs}"
    preamble += r"\usepackage[paperwidth=60cm]{geometry}"
    (folder / "t.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", encoding="utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=folder, capture_output=True, check=True)
    return subprocess.check_output(["pdftotext", "-layout", "t.pdf", "-"], cwd=folder, text=True)


def test_a_sweep_gets_every_figure_and_its_names_stay_text(bough, root):
    axes = f'"tree.name" = {json.dumps(NASTY)}\n"wind.speed" = [3, 8]\n'
    axes += '"run.seed" = [1, 2]\n"run.dt" = [0.01, 0.02]'
    name = write_experiment(bough, root, f"[record]\nprobes = [[5, 0, 1], [5, 0, 2]]\n[sweep]\n{axes}\n")
    bough("sweep", name, "-o", "<i>out")
    facts, report = bough.json("report", "<i>out", "-o", "report"), bough.folder / "report"
    kinds = {
        "loads",
        "trajectories",
        "spectra",
        "error",
        "error_by_level",
        "cost",
        "drag",
        "wake",
        "convergence_dt",
    }
    assert set(facts["figures"]) >= kinds
    for kind in kinds:
        assert (report / f"figures/{kind}.png").read_bytes().startswith(b"\x89PNG")
    assert NASTY[2] in subprocess.check_output(["pdftotext", report / "figures/drag.pdf", "-"], text=True)

    page = Page(report / "index.html")
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert page.tags.count("img") == len(facts["figures"])
    assert {*NASTY, "<i>out"} <= set(page.texts)
    assert "i" not in page.tags
    assert page.links[0] == "#error"

    scores = rows_of(report / "tables/scores.csv")
    assert {row["tree"] for row in scores} == {NASTY[0], "'" + NASTY[1], NASTY[2]}
    seeds = [100 * float(row["dynamic_error"]) for row in rows_of(bough.folder / "<i>out/summary.csv")[0:3:2]]
    assert float(scores[0]["dynamic error (%)"]) == pytest.approx(np.mean(seeds), rel=1e-5)
    assert float(scores[0]["dynamic error (%), sd"]) == pytest.approx(np.std(seeds, ddof=1), rel=1e-5)
    printed = typeset(report, r"\input{tables/loads}")
    assert all(name in printed for name in NASTY), printed
    assert r"| \<b\>a_b% |" in (report / "tables/scores.md").read_text()


def test_any_text_can_be_typeset(tmp_path):
    plain = "".join(map(chr, range(33, 127))) + "--,,<<!`"
    others = "".join(map(chr, [*range(160, 400), 0x3B1, 0x6A39, 0x1F333]))
    pieces = [plain, *(others[n : n + 20] for n in range(0, len(others), 20))]
    with pytest.warns(BoughWarning, match="no installed font has"):
        text = "\n\n".join(map(latex_text, [*pieces, "\U0010fffd"]))
    printed = typeset(tmp_path, text)
    assert plain in printed
    assert "[U+10FFFD]" in printed


def test_names_in_any_script_are_in_the_figures_and_the_typeset_tables(bough, root):
    names = ["Дуб", "樫の木", "참나무", "Dąb_5%", "Sồi", "بلوط"]
    axes = f'[sweep]\n"tree.name" = {json.dumps(names)}\n"wind.speed" = [3, 8]'
    bough("sweep", write_experiment(bough, root, axes), "-o", "out")
    assert bough("report", "out", "-o", "report", "-q").stderr == ""
    report = bough.folder / "report"
    assert "LastResort" not in subprocess.check_output(["pdffonts", report / "figures/drag.pdf"], text=True)
    figure = subprocess.check_output(["pdftotext", report / "figures/drag.pdf", "-"], text=True)
    for printed in (figure, typeset(report, r"\input{tables/loads}")):
        # pdftotext turns some right-to-left text round.
        assert all(name in printed or name[::-1] in printed for name in names), printed
    assert "{樫の木}" in (report / "tables/loads.tex").read_text()


def test_a_recording_gets_what_it_can_and_is_told_the_rest(bough, small_run):
    facts = bough.json("report", small_run, "-o", "report")
    assert {"trajectories", "spectra", "error", "cost", "wake"} <= set(facts["figures"])
    assert Page(bough.folder / "report/index.html").links[:2] == ["#trajectories", "#loads"]
    assert {"figure": "Error against wind speed", "mend": "Sweep wind.speed."} in facts["not_drawn"]
    (bough.folder / "report/figures/mine.png").write_text("mine")
    assert "--force" in bough("report", small_run, "-o", "report", status=2).stderr
    bough("report", bough.record(wind__speed=0, fluid__coupling="off"), "-o", "report", "--force")
    assert (bough.folder / "report/figures/mine.png").exists()
    # A calm has nothing to chart.
    assert [file.name for file in (bough.folder / "report/figures").iterdir()] == ["mine.png"]
    assert "Motion and loads of ash." in Page(bough.folder / "report/index.html").texts


def test_tables_give_sampling_errors_and_the_storm_or_why_there_is_none(bough):
    run = bough.record(fluid__coupling="off", run__duration=30, storm__duration=1800)
    (tree,) = bough.json("inspect", run)["trees"]
    shader = bough.json("compare", run)["trees"][0]["models"]["cross_product"]
    bough("report", run, "-o", "report")
    tables = bough.folder / "report/tables"
    (loads,), (scores, *_) = rows_of(tables / "loads.csv"), rows_of(tables / "scores.csv")
    assert float(loads["mean drag (N), standard error"]) == pytest.approx(tree["mean_drag_error"], rel=1e-4)
    assert float(loads["sway (Hz)"]) >= float(loads["first mode (Hz)"])
    assert float(scores["dynamic error (%), standard error"]) == pytest.approx(
        100 * shader["dynamic_error_error"], rel=1e-4
    )
    page = (bough.folder / "report/index.html").read_text()
    assert f"{tree['breaking_speed']:.1f} ± {tree['breaking_speed_error']:.1f}" in page
    assert "a storm of 1800 s" in page

    (bough.folder / "pull.toml").write_text('[[tree]]\nspecies = "pole"\n[sweep]\n"pull.force" = [0, 5]\n')
    bough("sweep", "pull.toml", "-o", "pulls", fluid__coupling="off", run__duration=2)
    bough("report", "pulls", "-o", "report", "--force")
    assert [row["note on breaking"] for row in rows_of(tables / "loads.csv")] == ["", "the tree was pulled"]


def test_seeds_that_agree_by_chance_keep_their_sampling_error():
    rows = pd.DataFrame({"tree": list("aabb"), "drag": [10, 10.2, 10, 20], "drag_error": 2.0})
    table = table_over_seeds("", "", rows, ["tree"], [Measure("drag", "drag", 1, 1)])
    assert table.cells["drag"].tolist() == ["10.1 ± 2.0", "15.0 ± 7.1"]


@pytest.mark.parametrize("name", ["recording_format_1.h5", "stand_format_1.h5", "sweep_format_1"])
def test_an_older_result_is_reported(bough, root, name):
    bough("report", root / "tests/fixtures" / name, "-o", "report")
    loads = rows_of(bough.folder / "report/tables/loads.csv")[0]
    assert float(loads["first mode (Hz)"]) > 0
    assert "sway (Hz)" not in loads


@pytest.mark.parametrize(
    ("name", "word"), [("small.toml", "HDF5"), (".", "bough sweep"), ("no.h5", "no such")]
)
def test_other_input_is_refused(bough, name, word):
    assert word in bough("report", name, "-o", "report", status=2).stderr
    assert not (bough.folder / "report").exists()


def test_a_sine_has_its_variance_at_its_frequency(bough):
    run = bough.record(fluid__coupling="off", run__duration=30, compare__models="[]", record__tips=3)
    with h5py.File(run, "r+") as file:
        tips = file["trees/ash/models/rigid_body/displacement"]
        tips[...] = np.sin(2 * np.pi * 1.5 * file["time"][:])[:, None, None] * [0.3, 0.4, 0] + 1
    with Recording(run) as recording:
        spectra = sway_spectra(recording, recording.trees["ash"])
    assert spectra["frequency"][spectra["power"].idxmax()] == pytest.approx(1.5, abs=0.05)
    assert spectra["power"].sum() * spectra["frequency"][0] == pytest.approx(0.5**2 / 2, rel=0.01)


def test_a_turned_wake_is_the_log_profile_upwind_and_slower_behind(bough):
    steady = {"wind__turbulence_intensity": 0, "wind__heading_deg": 200, "run__spin_up": 6}
    run = bough.record(record__volume_rate=2, record__probes="[]", fluid__size="[25.6, 8, 6.4]", **steady)
    with Recording(run) as recording:
        profiles = wake_profiles(recording)
    upwind, behind, *_ = (rows[rows["place"] > 1] for _, rows in profiles.groupby("downwind"))
    log_law = 5 * np.log1p(upwind["place"] / 0.03) / np.log1p(3 / 0.03)
    np.testing.assert_allclose(upwind["speed"], log_law, rtol=0.03)
    assert (behind["speed"].to_numpy() / upwind["speed"].to_numpy()).min() < 0.9


def test_a_wild_model_does_not_flatten_the_others():
    rows = pd.DataFrame({"group": "", "model": ["a", "a", "b", "b"], "x": [1, 2, 1, 2]})
    for worst, scale in [(0.9, "linear"), (90, "log")]:
        (axes,) = error_figure(rows.assign(dynamic_error=[0.2, 0.3, 0.8, worst]), "x", "").axes
        low, high = axes.get_ylim()
        assert axes.get_yscale() == scale
        assert low < 20 < 100 * worst < high


def test_significant_digits_keep_their_zeros():
    assert [significant(value, 2) for value in (0.4999, 0.5, 9.97, 537, 0)] == [
        "0.50",
        "0.50",
        "10",
        "540",
        "0.0",
    ]


def test_the_power_of_the_drag_and_the_changes_from_the_finest():
    assert drag_exponent(pd.DataFrame({"wind.speed": [1, 4, 9], "mean_drag": [2, 16, 54]})) == pytest.approx(
        1.5
    )
    rows = pd.DataFrame({"step": [2, 2, 1, 1], "seed": [1, 2, 1, 2], "mean_drag": [11, 15, 10, 20]})
    changes = changes_from_finest(rows.assign(peak_base_moment=1, rms_sway=1), "step", ["seed"])
    assert changes.sort_values(["step", "seed"])["mean_drag"].tolist() == pytest.approx([0, 0, 10, -25])


def test_the_loads_figure_has_all_that_bends_downwind_positive(bough):
    steady = {"fluid__coupling": "off", "wind__turbulence_intensity": 0, "tree__species": "pole"}
    with Recording(
        bough.record(wind__heading_deg=120, run__spin_up=20, tree__damping_ratio=0.3, **steady)
    ) as recording:
        panels = history_figure(recording, recording.trees["ash"]).axes
    assert len(panels) == 3
    for axes in panels:
        downwind, across = (line.get_ydata().mean() for line in axes.get_lines())
        assert downwind > 100 * abs(across), axes.get_ylabel()
