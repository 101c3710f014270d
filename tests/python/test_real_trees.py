"""With all defaults, trees answer as real ones do, and the numbers can be quoted."""

import shutil

import dialects
import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import OUTSIDE_DATA, ROOT

from bough import Recording
from bough.field import agreement, field_trees

WYTHAM = OUTSIDE_DATA / "wytham"
LEAN = {"fluid__coupling": "off", "record__poses": "false", "compare__models": "[]"}
needs_wytham = pytest.mark.skipif(not WYTHAM.exists(), reason="the Wytham scans are not ours to keep")


@pytest.fixture
def grown(bough):
    """The name of an experiment with one tree and all defaults."""
    (bough.folder / "grown.toml").write_text("[[tree]]")
    return "grown.toml"


def facts(bough, source, **settings):
    return bough.json("inspect", source, **settings)["trees"][0]


def table_of(bough, source, **settings):
    bough("export", source, "-o", "export.csv", "--force", **settings)
    return pd.read_csv(bough.folder / "export.csv")


def write_wood(bough, name, table, radius):
    ends = (table[[f"x{end}", f"y{end}", f"z{end}"]].to_numpy() for end in (0, 1))
    wood = dialects.Wood(table["parent"].to_numpy(), *ends, np.asarray(radius))
    (bough.folder / name).write_bytes(dialects.bough_csv(wood))
    return name


def as_a_fitter_sees_it(radius):
    """Thin wood is too thick by a random amount, and all wood scatters."""
    random = np.random.default_rng(1)
    excess = random.gamma(1.5, 0.006, len(radius)) * np.exp(-radius / 0.04)
    return (radius + excess) * random.lognormal(0, 0.03, len(radius))


@pytest.mark.long
@needs_wytham
def test_the_wytham_trees_sway_and_strain_as_they_were_measured_to():
    trees = field_trees(WYTHAM)
    sway, critical = agreement(trees, "sway"), agreement(trees, "critical_wind")
    assert sway["median_error"] < 0.15
    assert abs(sway["bias"]) < 0.1
    assert critical["r2"] >= 0.6
    assert abs(critical["bias"]) < 0.1
    assert (trees["tip_over_height"] < 0.1).sum() >= 9
    assert (trees["sway"] / trees["bare_sway"]).between(0.8, 0.93).all()


@pytest.mark.parametrize("source", ["grown.toml", pytest.param(WYTHAM / "tree14.mat", marks=needs_wytham)])
@pytest.mark.usefixtures("grown")
def test_leaves_slow_an_ash_and_more_than_double_its_damping(bough, source):
    def decay(**settings):
        settings |= {"tree__species": "ash", "tree__segment_budget": 300}
        frequency = facts(bough, source, **settings)["sway_frequency"]
        pull = {"wind__speed": 0, "pull__force": 100, "pull__release": 0, "run__duration": 7 / frequency}
        with Recording(bough.record(source, f"{frequency}.h5", **pull, **settings, **LEAN)) as run:
            moments = run.trees["tree0"].base_moment[1:, :2]
        # Both headings count, since the sway passes from one to the other.
        swings = [np.sqrt(np.mean(part**2)) for part in np.array_split(moments, 7)]
        return frequency, np.log(swings[1] / swings[6]) / (5 * 2 * np.pi)

    (bare, bare_damping), (in_leaf, damping) = decay(tree__leaf_area=0), decay()
    assert 0.8 < in_leaf / bare < 0.93
    assert bare_damping == pytest.approx(0.018, rel=0.25)
    assert 2 * bare_damping < damping < 0.14


def test_over_half_of_a_fitters_error_is_taken_out_and_its_drag_is_kept(bough, grown):
    table = table_of(bough, grown, tree__species="ash")
    true = facts(bough, write_wood(bough, "true.csv", table, table["radius"]))
    scanned = as_a_fitter_sees_it(table["radius"])
    scan = write_wood(bough, "scan.csv", table, scanned)
    as_scanned, corrected = facts(bough, scan, tree__repair="minimal"), facts(bough, scan)
    assert true["repairs"] == []
    assert as_scanned["sway_frequency"] < 0.8 * true["sway_frequency"]
    for before, after in [("sway_frequency", "sway_frequency"), ("wood_volume", "corrected_wood_volume")]:
        assert (
            abs(np.log(corrected[after] / true[before])) < abs(np.log(as_scanned[before] / true[before])) / 2
        )
    (repair,) = corrected["repairs"]
    assert repair["kind"] == "radii"
    assert (
        f"{corrected['wood_volume']:.4g} to {corrected['corrected_wood_volume']:.4g} m³"
        in repair["description"]
    )

    export = table_of(bough, scan)
    lengths = np.linalg.norm(export[["x1", "y1", "z1"]].to_numpy() - export[["x0", "y0", "z0"]], axis=1)
    frontal = 2 * export["radius"] * lengths + export["twig_area"]
    np.testing.assert_allclose(frontal, 2 * np.maximum(scanned, export["radius"]) * lengths, rtol=1e-6)
    again = facts(bough, "export.csv")
    assert again["repairs"] == []
    assert again["sway_frequency"] == pytest.approx(corrected["sway_frequency"], rel=1e-6)


def test_a_few_failed_fits_do_not_decide_the_correction(bough, grown):
    table = table_of(bough, grown, tree__species="ash")
    radius = as_a_fitter_sees_it(table["radius"]).to_numpy(copy=True)
    whole = facts(bough, write_wood(bough, "whole.csv", table, radius))
    radius[np.flatnonzero(~table["id"].isin(table["parent"]))[::25]] = 1e-4
    strays = facts(bough, write_wood(bough, "strays.csv", table, radius))
    assert [repair["kind"] for repair in strays["repairs"]] == ["radii"]
    assert strays["corrected_wood_volume"] == pytest.approx(whole["corrected_wood_volume"], rel=0.02)


def test_only_a_repaired_export_counts_as_repaired(bough, grown):
    table = table_of(bough, grown, tree__species="sapling")
    scan = write_wood(bough, "scan.csv", table, as_a_fitter_sees_it(table["radius"]))
    as_it_came = table_of(bough, scan, tree__repair="minimal")
    assert facts(bough, "export.csv")["sway_frequency"] == pytest.approx(facts(bough, scan)["sway_frequency"])
    as_it_came.assign(stiffness_factor=1).to_csv(bough.folder / "marked.csv", index=False)
    assert "fitter's errors" in bough("inspect", "marked.csv").stderr


def test_a_corrected_scan_drags_alike_however_it_is_cut_or_exported(bough, grown):
    table = table_of(bough, grown, tree__species="sapling")
    scan = write_wood(bough, "scan.csv", table, as_a_fitter_sees_it(table["radius"]))
    table_of(bough, scan)
    still = {"wind__speed": 1, "wind__turbulence_intensity": 0, "run__duration": 0.1, **LEAN}
    runs = [(scan, {}), (scan, {"tree__max_segment_length": 0.04}), ("export.csv", {})]
    drags = [
        facts(bough, bough.record(source, f"{n}.h5", **still, **settings))["mean_drag"]
        for n, (source, settings) in enumerate(runs)
    ]
    assert drags[1:] == pytest.approx([drags[0]] * 2, rel=2e-3)


@pytest.mark.parametrize("species", ["oak", "birch", "pine", "sitka_spruce", "sapling", "pole"])
def test_a_sound_tree_is_not_corrected_whatever_file_it_comes_in(bough, grown, species):
    table = table_of(bough, grown, tree__species=species)
    plain = write_wood(bough, "plain.csv", table, table["radius"])
    assert facts(bough, plain)["repairs"] == []
    np.testing.assert_allclose(table_of(bough, plain)["radius"], table["radius"], rtol=1e-9)


@pytest.mark.parametrize("gusts", [0, 0.2])
def test_the_default_spin_up_leaves_no_trace_in_a_slow_poles_peak(bough, grown, gusts):
    pole = {"tree__species": "pole", "tree__height": 25, "tree__youngs_modulus": 1.5e9, **LEAN}
    pole |= {"wind__turbulence_intensity": gusts}
    spin_ups = {"default": {}, "long": {"run__spin_up": 500}, "short": {"run__spin_up": 6}}
    default, long, short = (
        facts(bough, bough.record(grown, f"{name}.h5", **pole, **settings))["peak_base_moment"]
        for name, settings in spin_ups.items()
    )
    assert default == pytest.approx(long, rel=0.03)
    assert short != pytest.approx(long, rel=0.03)


def test_the_default_spin_up_lets_the_air_cross_a_forest(bough):
    (bough.folder / "wood.toml").write_text("""
        run = {duration = 2.0}
        wind = {turbulence_intensity = 0.0}
        fluid = {cell_size = 3.0}
        compare = {models = []}
        tree = {species = "pine", segment_budget = 20}
        scatter = {cell_size = 5.0, bounds = [[0, 0, -1], [120, 30, 1]]}
    """)
    spin_ups = {"default": {}, "long": {"run__spin_up": 200}, "short": {"run__spin_up": 6}}
    default, long, short = (
        facts(bough, bough.record("wood.toml", f"{name}.h5", **settings))["mean_drag"]
        for name, settings in spin_ups.items()
    )
    assert default == pytest.approx(long, rel=0.03)
    assert short > 1.03 * long


@pytest.mark.parametrize(("matched", "least", "most"), [("true", 0, 0.02), ("false", 0.08, 0.4)])
def test_a_small_trees_mean_drag_varies_by_no_more_than_its_stated_error(bough, grown, matched, least, most):
    tree = {"tree__species": "sapling", "tree__segment_budget": 20, "wind__match_statistics": matched, **LEAN}
    paths = [bough.record(grown, f"{seed}.h5", run__seed=seed, **tree) for seed in range(10)]
    runs = pd.DataFrame(facts(bough, path) for path in paths)
    assert least < runs["mean_drag"].std() / runs["mean_drag"].mean() < most
    stated = np.sqrt((runs[["mean_drag_error", "peak_base_moment_error"]] ** 2).mean())
    assert runs["mean_drag"].std() / 1.5 < stated["mean_drag_error"] < most * runs["mean_drag"].mean()
    assert 1 / 2.5 < stated["peak_base_moment_error"] / runs["peak_base_moment"].std() < 2.5
    with h5py.File(paths[0]) as file:
        assert file["trees/tree0"].attrs["mean_drag_error"] == runs["mean_drag_error"][0]
    assert "±" in bough("inspect", paths[0]).stdout


def test_a_score_varies_by_about_its_stated_error(bough, grown):
    tree = {"tree__species": "sapling", "tree__segment_budget": 40, "fluid__coupling": "off"}
    tree |= {"record__poses": "false", "compare__models": "cross_product", "wind__match_statistics": "false"}
    paths = [bough.record(grown, f"{seed}.h5", run__seed=seed, **tree) for seed in range(10)]
    scores = pd.DataFrame(
        bough.json("compare", path)["trees"][0]["models"]["cross_product"] for path in paths
    )
    assert 1 / 2.5 < scores["dynamic_error_error"].mean() / scores["dynamic_error"].std() < 2.5


def test_the_breaking_speed_does_not_depend_on_the_wind_that_was_run(bough, grown):
    spruce = {
        "tree__species": "spruce",
        "tree__segment_budget": 60,
        "fluid__cell_size": 2,
        "run__duration": 20,
    }
    speeds = [
        facts(bough, bough.record(grown, f"{speed}.h5", wind__speed=speed, **spruce))["breaking_speed"]
        for speed in (2, 8, 16)
    ]
    assert max(speeds) < 1.1 * min(speeds)
    unsheltered = facts(bough, bough.record(grown, "off.h5", **spruce, **LEAN))
    assert unsheltered["breaking_speed"] < min(speeds)
    assert (unsheltered["storm_duration"], unsheltered["storm_turbulence_intensity"]) == (600, 0.2)


@pytest.mark.parametrize("species", ["pole", "sapling", "spruce"])
def test_the_stated_storm_just_breaks_the_stem(bough, grown, species):
    tree = {"tree__species": species, "tree__segment_budget": 40, "storm__duration": 120, **LEAN}
    estimate = facts(bough, bough.record(grown, run__duration=1, **tree))
    storm = {"wind__speed": estimate["breaking_speed"], "run__duration": 120, "record__rate": 5}
    stresses = []
    for seed in range(4):
        with Recording(bough.record(grown, f"{seed}.h5", run__seed=seed, **storm, **tree)) as run:
            wood = run.trees["tree0"]
            low_stem = (wood["rest/branch"] == 0) & (wood.start[:, 2] < wood.end[:, 2].max() / 2)
            stresses.append(wood.peak_stress_ratio[low_stem].max())
    assert np.mean(stresses) == pytest.approx(1, abs=0.12)


def test_a_calm_or_steady_run_gives_the_same_breaking_speed_and_a_pull_its_reason(bough, grown):
    pole = {"tree__species": "pole", "run__duration": 1, "run__spin_up": 0, **LEAN}
    winds = [{}, {"wind__speed": 0}, {"wind__turbulence_intensity": 0}]
    speeds = [
        facts(bough, bough.record(grown, f"{n}.h5", **pole, **wind))["breaking_speed"]
        for n, wind in enumerate(winds)
    ]
    assert speeds[1:] == pytest.approx([speeds[0]] * 2, rel=1e-6)
    pulled = bough.record(grown, pull__force=1, **pole | {"run__spin_up": 1})
    tree = facts(bough, pulled)
    assert (tree["breaking_speed"], tree["breaking_note"]) == (None, "the tree was pulled")
    assert "the tree was pulled" in bough("inspect", pulled).stdout


def test_each_tree_of_a_row_gets_the_wind_that_was_asked_for(bough):
    row = "".join(
        f'[[tree]]\nspecies = "sapling"\nsegment_budget = 20\nposition = [0, {20 * n}, 0]\n' for n in range(6)
    )
    (bough.folder / "row.toml").write_text(row)
    trees = pd.DataFrame(bough.json("inspect", bough.record("row.toml", **LEAN))["trees"])
    assert trees["mean_drag"].std() < 0.02 * trees["mean_drag"].mean()


def test_the_models_are_told_the_gusts_that_would_have_reached_the_tree(bough, grown):
    def told(name, **settings):
        oak = {"tree__segment_budget": 60, "fluid__cell_size": 1.25, "run__duration": 20}
        path = bough.record(grown, f"{name}.h5", **oak, **settings)
        with Recording(path) as run:
            winds = run["trees/tree0/stations/wind"]
        return winds, bough.json("compare", path)["trees"][0]["models"]["cross_product"]["dynamic_error"]

    exact, exact_score = told("exact", compare__wind="empty_tunnel")
    (default, score), (frozen, _) = told("default"), told("frozen", fluid__coupling="off")
    assert np.std(default - exact) < np.std(frozen - exact) / 3
    assert score == pytest.approx(exact_score, abs=0.05)
    one_way, _ = told("one_way", fluid__coupling="one_way")
    assert np.std(one_way - exact) < np.std(frozen - exact) / 3


@pytest.mark.parametrize("speed", [1, 12])
def test_the_unfitted_pivot_painter_bends_as_far_as_the_tree_in_any_wind(bough, grown, speed):
    sapling = {
        "tree__species": "sapling",
        "fluid__coupling": "off",
        "run__duration": 10,
        "wind__speed": speed,
    }
    path = bough.record(grown, **sapling)
    painter = bough.json("compare", path)["trees"][0]["models"]["pivot_painter"]
    assert painter["bend_error"] < 0.4
    assert painter["own_noise"]["bend_error"] < 0.5
    unreal = bough.json("compare", path, pivot_painter__max_rotation=0.009174)["trees"][0]["models"]
    assert unreal["pivot_painter"]["parameters"]["max_rotation"] == [0.009174] * 4


def as_if_made_by_another_version(path):
    with h5py.File(path, "r+") as file:
        file.attrs["bough_version"] = "0.0.1"


def test_another_versions_fit_plays_on_a_tree_that_has_only_been_corrected(bough):
    shutil.copy(ROOT / "tests" / "fixtures" / "fork.csv", bough.folder)
    quick = {"fluid__coupling": "off", "run__duration": 2, "compare__models": "cross_product"}
    bough("fit", "fork.csv", "-o", "fork.fit", fit__duration=4, **quick)
    leafier = {"compare__fit": "fork.fit", "tree__leaf_area": 5, **quick}
    assert "another tree" in bough("run", "fork.csv", "-o", "run.h5", status=2, **leafier).stderr
    as_if_made_by_another_version(bough.folder / "fork.fit")
    assert "from Bough 0.0.1" in bough("run", "fork.csv", "-o", "run.h5", **leafier).stderr
    assert (
        "another tree" in bough("run", "fork.csv", "-o", "x.h5", status=2, tree__height=9, **leafier).stderr
    )


def test_another_versions_run_resumes_though_its_species_has_changed(bough):
    path = bough.record(tree__leaf_area_index=3, tree__damping_ratio=0.04, fluid__coupling="off")
    again = ("run", "small.toml", "-o", path, "--resume", "--set=fluid.coupling=off")
    assert "has changed" in bough(*again, status=2).stderr
    as_if_made_by_another_version(path)
    assert "is complete" in bough(*again).stdout
    assert "wind.speed" in bough(*again, status=2, wind__speed=9).stderr
