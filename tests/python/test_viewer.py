"""The real window, under Xvfb."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from desktop import HEIGHT, Desktop, Viewer, eventually, read_picture
from mesh_files import Gltf, card, tube

# Pixels down the panel, which is 300 wide.
ROWS = {"buttons": 39, "time": 115, "speed": 158, "heading": 183, "gustiness": 208, "coupling": 233}
ROWS |= {"stiffness": 308, "damping": 333, "leaves": 358, "sway": 428, "levels": 453, "tempo": 478}
ROWS |= {"flutter": 503, "picture": 528, "exponent": 709}  # the last, once the picture's section is closed
MENUS = {"file": (22, 10), "fit": (58, 10), "bake": (100, 10), "back": (180, 10)}
# In the small windows of a piece and a job.
BUTTONS = {"material": (545, 629), "rigid": (540, 654), "pick": (400, 679)}
BUTTONS |= {"cancel": (560, 47), "play": (615, 47)}
BARE = {"view__tracers": "false", "view__labels": "false"}


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    display = Desktop(tmp_path_factory.mktemp("desktop"))
    yield display
    display.close()


def changed_share(before, after):
    return (np.abs(before - after).max(axis=2) > 12).mean()


def bark(picture):
    return (picture[..., 0] > picture[..., 1]) & (picture[..., 1] > picture[..., 2])


def stems_across(picture):
    """The columns of the outer edges of the trees' feet, which no leaf hides."""
    rows, columns = np.nonzero(bark(picture))
    feet = columns[rows > rows.max() - 30]
    return np.array([feet.min(), feet.max()])


def test_it_opens_paused_steps_plays_and_starts_again(desktop, bough):
    with Viewer(desktop, bough, "small.toml", "--time", 0.5, **BARE) as viewer:
        viewer.pauses_at(0.5)
        first = viewer.picture()
        viewer.press("period", "period", "period")
        viewer.pauses_at(0.55)
        assert changed_share(first, viewer.picture()) > 0.001
        viewer.click(50, ROWS["buttons"])
        eventually(lambda: "paused" not in viewer.title())
        viewer.press("space")
        assert eventually(viewer.paused_time) > 0.55
        viewer.press("Home")
        viewer.pauses_at(0)
        viewer.press(*["period"] * 30)
        viewer.pauses_at(0.5)
        assert changed_share(first, viewer.picture()) == 0


def test_the_mouse_orbits_pans_and_zooms_and_a_saved_experiment_gives_the_same_picture(desktop, bough):
    with Viewer(desktop, bough, "small.toml", "--time", 0.5, view__quality="low", **BARE) as viewer:
        viewer.pauses_at(0.5)
        viewer.press("Tab")
        first = viewer.picture()
        viewer.drag((500, 400), (540, 400), button=3)
        panned = viewer.picture()
        assert stems_across(panned) - stems_across(first) == pytest.approx([40, 40], abs=2)
        viewer.drag((500, 400), (500 - HEIGHT // 4, 400 + HEIGHT // 10))
        view = viewer.experiment()["view"]
        assert (view["azimuth_deg"], view["elevation_deg"]) == pytest.approx((45, 15))
        viewer.do("click", 4, "click", 4)
        assert viewer.experiment()["view"]["distance"] < 0.8 * view["distance"]
        moved, saved = viewer.picture(), viewer.saved("ctrl+s")
        viewer.press("f")
        assert changed_share(first, viewer.picture()) == 0
    bough("render", saved, "-o", "again.png", "--time", 0.5, "--size", "x".join(map(str, moved.shape[1::-1])))
    assert changed_share(moved, read_picture(bough.folder / "again.png")) < 1e-3
    assert changed_share(moved, first) > 0.2


def test_keys_change_the_picture_and_are_saved(desktop, bough):
    with Viewer(desktop, bough, "small.toml", "--time", 1) as viewer:
        viewer.pauses_at(1)
        before = viewer.picture()
        for key in ["t", "w", "p", "c", "v", "Prior", "l", "m"]:
            viewer.press(key)
            before, earlier = viewer.picture(), before
            assert changed_share(earlier, before) > 1e-4, key
        view = viewer.experiment()["view"]
    wanted = {"trails": True, "tracers": False, "axes": True, "colour": "error", "slice": "speed"}
    assert view | wanted | {"layout": "ghost"} == view
    assert view["model"] != "cross_product"
    assert view["slice_offset"] > 0


def test_help_covers_the_picture_but_not_the_panel_until_escape(desktop, bough):
    def is_dark():
        return np.median(desktop.screen()[400:480, 520:680]) < 60

    with Viewer(desktop, bough, "small.toml", "--time", 0) as viewer:
        eventually(lambda: not is_dark())
        viewer.pauses_at(0)
        panel = desktop.screen()[:, :300]
        viewer.press("h")
        eventually(is_dark)
        assert changed_share(panel, desktop.screen()[:, :300]) == 0
        viewer.press("Escape")
        eventually(lambda: not is_dark())


def test_the_sliders_change_the_experiment_and_the_saved_one_runs(desktop, bough):
    with Viewer(desktop, bough, "small.toml", "--time", 0.5, tree__leaf_area=6) as viewer:
        viewer.pauses_at(0.5)
        before = viewer.experiment()
        viewer.click(100, ROWS["picture"])
        viewer.drag((100, ROWS["exponent"]), (130, ROWS["exponent"]))
        for name in ["speed", "heading", "gustiness", "stiffness", "damping", "leaves"]:
            viewer.click(150, ROWS[name])
        for name in ["sway", "tempo", "flutter"]:
            viewer.click(150, ROWS[name])
        viewer.click(100, ROWS["coupling"])
        viewer.click(100, ROWS["coupling"] + 46)
        viewer.drag((80, ROWS["levels"]), (55, ROWS["levels"]))
        after = viewer.experiment()
        viewer.do("keydown", "ctrl", "mousemove", 100, ROWS["speed"], "click", 1, "keyup", "ctrl")
        viewer.press("7", "period", "5", "Return")
        time.sleep(0.5)  # keys are the text box's until it has been drawn closed
        viewer.press("Up")
        saved = viewer.saved("ctrl+s")
        assert viewer.experiment()["wind"]["speed"] == 8.5
        viewer.pauses_at(0.5)
    assert after["wind"]["speed"] == pytest.approx(21.7, abs=0.5)
    assert after["wind"]["heading_deg"] == pytest.approx(81, abs=5)
    assert after["wind"]["turbulence_intensity"] == pytest.approx(0.36, abs=0.02)
    assert after["fluid"]["coupling"] == "one_way"
    for key in ["youngs_modulus", "damping_ratio", "leaf_area", "sway", "tempo", "leaf_flutter_deg"]:
        assert after["tree"][0][key] > 1.3 * before["tree"][0][key], key
    assert after["tree"][0]["sway_by_level"] == pytest.approx([1, 0.5, 1, 1], abs=0.05)
    assert "exponent" in after["cross_product"].keys() - before.get("cross_product", {}).keys()
    assert bough.json("run", saved, "-o", "saved.h5")["complete"]


def test_it_says_when_a_change_drops_the_fit(desktop, bough):
    brief = {"fluid__coupling": "off", "fit__duration": 2, "compare__models": '["cross_product"]'}
    bough("fit", "small.toml", "-o", "small.fit", **brief)
    with Viewer(desktop, bough, "small.toml", "--time", 0, compare__fit="small.fit", **brief) as viewer:
        viewer.pauses_at(0)
        viewer.click(150, ROWS["speed"])
        assert viewer.experiment()["compare"]["fit"]
        assert "no longer the tree" not in viewer.log.read_text()
        viewer.click(150, ROWS["stiffness"])
        assert not viewer.experiment()["compare"].get("fit")
        assert "no longer the tree" in viewer.log.read_text()


def test_a_pulled_stem_leans_and_swings_back_and_a_gust_blows_it_over(desktop, bough):
    def lean():
        return np.nonzero(bark(viewer.picture()[:350]))[1].mean() - 300

    calm = {"wind__speed": 0, "fluid__coupling": "off", "tree__damping_ratio": 0.3, **BARE}
    calm |= {"tree__drag_coefficient": 5}
    view = {"view__layout": "physics", "view__leaves": "false"}
    with Viewer(desktop, bough, "small.toml", "--time", 0.1, **calm, **view) as viewer:
        viewer.pauses_at(0.1)
        rest = lean()
        viewer.do("keydown", "ctrl", "mousemove", 551, 350, "mousedown", 1, "keyup", "ctrl")
        viewer.do("mousemove", 490, 350)
        eventually(lambda: "paused" not in viewer.title())
        viewer.press("space")
        viewer.play_until(2)
        assert lean() < rest - 40
        viewer.do("mouseup", 1)
        viewer.play_until(viewer.paused_time() + 4)
        assert lean() == pytest.approx(rest, abs=4)
        settled, now = lean(), viewer.paused_time()
        viewer.press("g", *["period"] * 90)
        viewer.pauses_at(now + 1.5)
        assert lean() > settled + 2


def test_a_recording_is_scrubbed_and_stops_at_its_end(desktop, bough, small_run):
    with Viewer(desktop, bough, small_run, "--time", 1, **BARE) as viewer:
        viewer.pauses_at(1)
        first = viewer.picture()
        viewer.click(108, ROWS["time"])
        scrubbed = eventually(lambda: (now := viewer.paused_time()) != 1 and now)
        assert scrubbed == pytest.approx(1.5, abs=0.1)
        assert changed_share(first, viewer.picture()) > 0.001
        viewer.press("Left", "comma")
        viewer.pauses_at(scrubbed - 1 - 1 / 30)
        viewer.press("bracketright", "space")
        viewer.pauses_at(3)
        viewer.press("Left", "Left")
        viewer.pauses_at(1)
        assert changed_share(first, viewer.picture()) == 0
        assert "record.volume_rate" in viewer.log.read_text()


def test_a_recording_that_is_being_written_plays_as_far_as_it_had_come(desktop, bough):
    command = bough.command("run", "small.toml", "-o", "run.h5", "--threads=1", run__duration=1e5)
    with subprocess.Popen(command, cwd=bough.folder, stderr=subprocess.DEVNULL) as run:
        try:
            eventually(
                lambda: (bough.folder / "run.h5").exists() and bough.json("inspect", "run.h5")["frames"] > 31
            )
            with Viewer(desktop, bough, "run.h5", "--time", 0, **BARE) as viewer:
                viewer.pauses_at(0)
                first = viewer.picture()
                viewer.press("Right")
                viewer.pauses_at(1)
                assert changed_share(first, viewer.picture()) > 0.001
                assert "still going" in viewer.log.read_text()
        finally:
            run.kill()


def test_the_window_answers_while_the_solver_is_hours_from_done(desktop, bough):
    with Viewer(desktop, bough, "small.toml", "--time", 1e5, fluid__cell_size=0.15) as viewer:
        before = read_picture(viewer.saved("s"))
        viewer.drag((600, 300), (700, 350))
        assert changed_share(before, read_picture(viewer.saved("s"))) > 0.1
        assert "paused" not in viewer.title()


def test_with_no_display_or_an_old_opengl_it_says_what_to_do(desktop, bough):
    def run(*words, **variables):
        environment = {key: value for key, value in desktop.environment.items() if "DISPLAY" not in key}
        return subprocess.run(
            bough.command(*words),
            cwd=bough.folder,
            env=environment | variables,
            capture_output=True,
            text=True,
        )

    blind = run("view", "small.toml")
    assert blind.returncode == 1
    assert "no display" in blind.stderr
    assert "bough render" in blind.stderr
    old = {"MESA_GL_VERSION_OVERRIDE": "2.1", "DISPLAY": desktop.environment["DISPLAY"]}
    for words in [("view", "small.toml"), ("render", "small.toml", "-o", "old.png")]:
        refused = run(*words, **old)
        assert refused.returncode == 1
        assert "OpenGL 3.3" in refused.stderr
        assert "LIBGL_ALWAYS_SOFTWARE=1" in refused.stderr
    no_driver = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(bough.folder / "none.json")}
    assert "libegl-mesa0" in run("render", "small.toml", "-o", "old.png", **no_driver).stderr
    assert not list(bough.folder.glob("old.png*"))
    assert run("run", "small.toml", "-o", "run.h5", **no_driver).returncode == 0


def test_a_bake_plays_from_its_folder_with_a_blend_time_and_flat_pivots(desktop, bough):
    bough("bake", "morph", "small.toml", "-o", "baked", wind__speed=25)
    with Viewer(desktop, bough, "baked", "--time", 0, view__layout="model", **BARE) as viewer:
        viewer.pauses_at(0)
        bent = viewer.picture()
        viewer.click(12, ROWS["speed"])
        assert viewer.experiment()["view"]["blend_time"] < 0.05
        upright = viewer.picture()
        assert np.nonzero(bark(bent[:350]))[1].mean() > np.nonzero(bark(upright[:350]))[1].mean() + 5
        viewer.click(18, ROWS["heading"])
        assert viewer.experiment()["view"]["colour"] == "pivot"
        assert changed_share(upright, viewer.picture()) > 0.01


def test_an_empty_window_opens_a_chosen_or_dropped_file_and_a_bad_one_loses_nothing(
    desktop, bough, small_run
):
    (bough.folder / "bad tree.glb").write_bytes(b"glTF")
    signpost(bough)
    with Viewer(desktop, bough, wind__speed=5) as viewer:
        assert viewer.title() == "No file - Bough"
        viewer.click(*MENUS["file"])
        viewer.click(40, 35)
        eventually(lambda: (desktop.screen()[616, 160:700, 2] > 50).all())  # the box to type in
        time.sleep(0.3)  # it takes the keys once it has been drawn
        viewer.do("type", "post.glb")
        viewer.press("Return")
        viewer.shows("post.glb")
        viewer.press("Up")
        desktop.drop(bough.folder / "bark.png", bough.folder / "bad tree.glb")
        eventually(lambda: "bad tree.glb: the file is cut short" in viewer.log.read_text())
        eventually(lambda: (desktop.screen()[150:300, 300:] == [255, 158, 128]).all(axis=2).any())
        saved = viewer.experiment()
        assert (saved["wind"]["speed"], saved["fluid"]["coupling"]) == (6, "off")
        desktop.drop(small_run)
        viewer.shows("run.h5")


def signpost(bough):
    """A stem with a blue limb, and a red card that touches the stem alone. It is turned and reshaped."""
    file = Gltf()
    for name, part, colour in [
        ("Stem", tube([[0, 0, 0], [0, 0, 2]], 0.04, material="bark"), [0.3, 0.2, 0.1]),
        ("Limb", tube([[0, 0, 1.5], [-0.8, 0, 1.9]], 0.025, material="blue bark"), [0, 0, 1]),
        ("Sign", card([0.04, 0, 1.6], [0.3, 0, 0], [0, 0, 0.3], "red [leaves]"), [1, 0, 0]),
    ]:
        file.node(name, part.moved([5, 3, 0]))
        file.json["materials"][-1]["pbrMetallicRoughness"] = {"baseColorFactor": [*colour, 1]}
    (bough.folder / "post.glb").write_bytes(file.binary())
    placed = {"tree__height": 3, "tree__yaw_deg": 20, "tree__dbh": 0.1}
    return {"fluid__coupling": "off", "view__layout": "physics", **placed, **BARE}


def middle_of(desktop, channel):
    """Of all that is nearly pure red, green or blue in the picture."""
    picture = desktop.screen()[:500, 300:]
    rows, columns = np.nonzero(picture[..., channel] > 40 + 3 * np.delete(picture, channel, 2).max(axis=2))
    return len(rows) > 0 and (300 + round(columns.mean()), round(rows.mean()))


def outline(desktop):
    """The columns of a selection's pixels."""
    return np.nonzero((np.abs(desktop.screen()[:450, 300:] - [255, 210, 31]) < 12).all(axis=2))[1] + 300


def test_a_clicked_piece_is_outlined_and_its_new_role_and_parent_are_obeyed_and_saved(desktop, bough):
    def changed(*clicks):
        count = viewer.log.read_text().count("segments in")
        for place in clicks:
            viewer.click(*place)
        eventually(lambda: viewer.log.read_text().count("segments in") > count)
        viewer.shows("post.glb*")
        return viewer.experiment()["tree"][0]

    with Viewer(desktop, bough, "post.glb", "--time", 0, **signpost(bough)) as viewer:
        viewer.pauses_at(0)
        sign, limb = (eventually(lambda own=own: middle_of(desktop, own)) for own in (0, 2))
        viewer.click(*sign)
        eventually(lambda: len(outline(desktop)) > 50)
        assert outline(desktop).mean() == pytest.approx(sign[0], abs=10)
        (parents,) = changed(BUTTONS["pick"], limb)["parents"].items()
        places = [[float(word) for word in own.removeprefix("at:").split()] for own in parents]
        np.testing.assert_allclose(places, [[5.19, 3, 1.6], [4.6, 3, 1.7]], atol=0.06)
        assert changed(BUTTONS["material"], BUTTONS["rigid"])["rigid"] == [r"material:red \[leaves]"]
        viewer.press("ctrl+z")
        viewer.shows("post.glb*")
        # It asks before it quits.
        viewer.press("q")
        eventually(lambda: desktop.screen()[5, 250].max() < 50)
        viewer.press("Return")
        assert viewer.process.wait(120) == 0
    found, ruled, undone = (
        bough.json("inspect", name)["trees"][0]["mesh"]["pieces"][2]
        for name in ("post.glb", "post-2.toml", "post-3.toml")
    )
    assert [(own["object"], own["parent"]) for own in (found, ruled, undone)] == [
        ("Sign", 0),
        *[("Sign", 1)] * 2,
    ]
    assert undone["kind"] == found["kind"] != ruled["kind"] == "rigid"


def test_a_piece_that_stays_still_is_outlined_and_can_be_hung_on_the_plant(desktop, bough):
    rules = {"tree__rigid": '["Sign"]', "tree__parents": '{ Sign = "ground" }'}
    with Viewer(desktop, bough, "post.glb", "--time", 0, **signpost(bough), **rules) as viewer:
        viewer.pauses_at(0)
        sign = eventually(lambda: middle_of(desktop, 0))
        viewer.click(*sign)
        eventually(lambda: len(outline(desktop)) > 50)
        assert outline(desktop).mean() == pytest.approx(sign[0], abs=10)
        viewer.click(*BUTTONS["pick"])
        viewer.click(*middle_of(desktop, 2))
        viewer.shows("post.glb*")
        viewer.experiment()
    (tree,) = bough.json("inspect", "post-1.toml")["trees"]
    assert tree["mesh"]["still_pieces"] == []
    assert [tree["mesh"]["pieces"][2][key] for key in ("object", "kind", "parent")] == ["Sign", "rigid", 1]


def test_it_fits_and_bakes_in_the_background_and_plays_what_it_made(desktop, bough):
    def start(menu, row):
        viewer.click(*MENUS[menu])
        viewer.click(MENUS[menu][0] + 20, 36 + 19 * row)

    def play(output):
        eventually(lambda: f"Made {output}" in viewer.log.read_text())
        count = viewer.log.read_text().count("segments in")
        viewer.experiment()  # a few frames, in which its window takes its size
        viewer.click(*BUTTONS["play"])
        eventually(lambda: viewer.log.read_text().count("segments in") > count)

    def has_job():
        return any(Path(f"/proc/{viewer.process.pid}/task/{viewer.process.pid}/children").read_text())

    (bough.folder / "post-morph-1").mkdir()
    brief = {"fit__duration": 2, "compare__models": '["cross_product"]', "run__spin_up": 0.1}
    brief |= {"bake__duration": 120, "run__dt": 1e-4}  # a loop that lasts until it is cancelled
    with Viewer(desktop, bough, "post.glb", "--time", 0, **signpost(bough), **brief) as viewer:
        viewer.pauses_at(0)
        viewer.press("Up")
        viewer.experiment()
        start("bake", 4)
        eventually(has_job)
        viewer.experiment()
        viewer.click(*BUTTONS["cancel"])
        eventually(lambda: not has_job())
        start("fit", 0)
        play("post-1.fit")
        viewer.shows("post.glb")
        assert viewer.experiment()["compare"]["fit"] == "post-1.fit"
        start("bake", 2)
        play("post-morph-2")
        viewer.shows("post-morph-2")
        viewer.click(*MENUS["back"])
        viewer.shows("post.glb")
    assert json.loads((bough.folder / "post-morph-2/bake.json").read_text())["wind_velocity"] == [9, 0, 0]
    assert sorted(file.name for file in bough.folder.glob("post-*/")) == ["post-morph-1", "post-morph-2"]
