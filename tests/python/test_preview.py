"""A bake's preview.html in Chromium. scripts/check-engines installs it."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from baked import UNREAL
from browser import Chromium, Page
from engine_bakes import (
    BAKED_HEADING,
    BAKED_SPEED,
    HOSTILE,
    KINDS,
    assert_shows_the_flag,
    flagpole_bake,
    sapling_bakes,
    willow_bakes,
)
from mesh_files import Part, obj, tube
from posing import Frame, Pose, bough_pose, wind_of
from scipy.spatial.transform import Rotation
from test_bake import UNFITTED, bake, write

EVERY_KIND = [*KINDS, "articulated"]
ONE_WAY = ["morph", "vat", "skeleton"]
# m. A driver filters the noise's bytes coarsely.
TOLERANCES = {"pivot-painter": 2e-3, "grass": 2e-3}


@pytest.fixture(scope="module")
def bakes(tmp_path_factory):
    return sapling_bakes(tmp_path_factory.mktemp("bakes"), EVERY_KIND)


@pytest.fixture(scope="module")
def flagpole(tmp_path_factory):
    return flagpole_bake(tmp_path_factory.mktemp("flagpole"))


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if shutil.which("chromium") is None:
        pytest.skip("it needs Debian's chromium, which scripts/check-engines installs")
    browser = Chromium(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def open_page(chromium, tmp_path):
    """Each is opened away from its folder, and must ask for nothing and complain of nothing."""
    pages = []

    def opened(baked, **sliders):
        pages.append(
            Page(
                chromium,
                shutil.copy(baked.folder / "preview.html", tmp_path / f"{len(pages)}.html"),
                **sliders,
            )
        )
        return pages[-1]

    yield opened
    for page in pages:
        asked = [event["request"]["url"] for event in page.events("Network.requestWillBeSent")]
        complaints = page.complaints()
        page.close()
        assert ([url for url in asked[1:] if not url.startswith("blob:")], complaints) == ([], [])


def test_the_page_has_three_js_with_its_licence_and_a_users_text_ends_no_script(flagpole):
    text = (flagpole.folder / "preview.html").read_text()
    assert re.search("three.js authors\n+Permission is hereby granted", text)
    assert HOSTILE.replace("<", r"\u003c") in text
    assert HOSTILE not in text


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_it_draws_the_vertices_where_bough_puts_them(open_page, bakes, kind):
    page = open_page(bakes[kind], gusts=0)
    frames = [Frame(0, wind_of(BAKED_SPEED, BAKED_HEADING))]
    distances = []
    # Bough plays a skeleton's clip at only one strength.
    for speed, heading in [(BAKED_SPEED, BAKED_HEADING), (BAKED_SPEED if kind == "skeleton" else 14, 110)]:
        page.slide(speed=speed, heading=heading)
        page.run(22, 0.03)
        turn = Rotation.from_euler("z", (heading - BAKED_HEADING) * (kind in ONE_WAY), degrees=True)
        frames += [Frame(0.03, turn.inv().apply(wind_of(speed, heading)))] * 23
        wanted = bough_pose(bakes[kind].folder, frames)
        distances.append(page.look(0.03)[0].distance_to(Pose(wanted.rest, turn.apply(wanted.moved))))
    print(f"{kind}: {1000 * max(distances):.3f} mm apart, of {1000 * wanted.furthest:.0f} mm")
    assert max(distances) < TOLERANCES.get(kind, 2e-4) < wanted.furthest / 20


def test_it_draws_strands_in_a_gale_where_bough_puts_them(open_page, tmp_path):
    for baked in willow_bakes(tmp_path).values():
        page = open_page(baked, gusts=0, speed=22, heading=45)
        page.run(22, 0.03)
        wanted = bough_pose(baked.folder, [Frame(0, wind_of(22, 45)), *[Frame(0.03, wind_of(22, 45))] * 23])
        assert page.look(0.03)[0].distance_to(wanted) < 0.01 * wanted.furthest


def test_every_kind_stands_beside_unreals_shader_with_its_defaults(open_page, bakes, bough):
    """An unfitted bake states those values, and baked.py has Unreal's formula."""
    unfitted = bake(bough, "pivot-painter", wind__heading_deg=BAKED_HEADING, bake__leaves=300, **UNFITTED)
    assert unfitted.facts["material"]["Max Rotation 1"] == 0.009174
    places = unfitted.mesh.places
    offsets = unfitted.painter_offsets(places, unfitted.elements()[0], 0.5)
    wanted = Pose(places / UNREAL, (places + offsets) / UNREAL)
    for kind in ("pivot-painter", "vat", "articulated"):
        page = open_page(bakes[kind])
        page.run(5, 0.1)
        baked, stock = page.look()
        assert stock.distance_to(wanted) < 1e-3 < baked.distance_to(wanted) / 10


def lean_of(pose):
    return pose.offsets[pose.rest[:, 2] > 0.7 * pose.rest[:, 2].max()].mean(axis=0)


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_a_drag_and_a_blast_bend_it_and_it_comes_back(open_page, bakes, kind):
    page = open_page(bakes[kind], speed=0)
    page.run(200, 0.1)
    calm, _ = page.look()
    top, camera = page.pixel_of(calm.moved[calm.rest[:, 2].argmax()]), page.to_clip
    page.mouse("Pressed", top)
    page.mouse("Moved", top + np.array([100, 0]))
    page.run(60, 0.05)
    pulled, _ = page.look()
    assert lean_of(pulled)[0] > lean_of(calm)[0] + 0.005
    np.testing.assert_array_equal(page.to_clip, camera)

    page.mouse("Released", top)
    page.run(300, 0.1)
    assert page.look()[0].distance_to(calm) < 1e-3
    page.click("#blast")
    page.run(20, 0.01)
    assert lean_of(page.look()[0])[0] > lean_of(calm)[0] + 0.005


def test_its_runtime_keeps_with_a_native_build_through_gusts_and_a_blast(open_page, bakes):
    baked, page = bakes["articulated"], open_page(bakes["articulated"], gusts=25)
    page.run(300, 1 / 60)
    page.click("#blast")
    page.run(100, 1 / 60)
    drawn, _ = page.look(1 / 60)
    wind, blasts = wind_of(BAKED_SPEED, BAKED_HEADING), page.evaluate("watch.blasts")
    frames = [Frame(n and 1 / 60, wind, 0.25, (x, -z, y, *rest)) for n, (x, y, z, *rest) in enumerate(blasts)]
    distance = drawn.distance_to(bough_pose(baked.folder, frames))
    print(f"articulated, after a blast: {1000 * distance:.3f} mm apart")
    assert distance < 1e-4
    for without in ({"turbulence": 0}, {"blast": (0, 0, 0, 0, 0)}):
        assert drawn.distance_to(bough_pose(baked.folder, [replace(own, **without) for own in frames])) > 3e-4


def test_an_articulated_tree_follows_the_pointer_and_swings_past_rest_when_let_go(open_page, bakes):
    page = open_page(bakes["articulated"], speed=0)
    calm, _ = page.look()
    top = calm.rest[:, 2].argmax()
    start = page.pixel_of(calm.moved[top])
    page.mouse("Pressed", start)
    page.mouse("Moved", start + np.array([60, 0]))
    page.run(240, 1 / 60)
    assert 30 < page.pixel_of(page.look()[0].moved[top])[0] - start[0] < 90
    page.mouse("Released", start)
    leans = []
    for _ in range(8):
        page.run(6, 1 / 60)
        leans.append(lean_of(page.look()[0])[0])
    assert min(leans) < -0.01


def test_a_drag_on_the_sky_goes_round_the_plant(open_page, bakes):
    page = open_page(bakes["pivot-painter"])
    (before, _), camera = page.look(), page.to_clip
    for action, x in [("Pressed", 30), ("Moved", 150), ("Released", 150)]:
        page.mouse(action, np.array([x, 250]))
    after, _ = page.look()
    assert np.abs(page.to_clip - camera).max() > 0.5
    assert after.distance_to(before) < 1e-4


def test_the_gusts_keep_a_modal_tree_moving(open_page, bakes):
    page, changes = open_page(bakes["modal"]), []
    for gusts in (0, 20):
        page.slide(gusts=gusts)
        page.run(300, 0.1)
        before = lean_of(page.look()[0])
        page.run(10, 0.1)
        changes.append(np.linalg.norm(lean_of(page.look()[0]) - before))
    assert changes[1] > 10 * changes[0]


def test_a_whole_asset_shows_its_finest_level_and_its_pot_and_its_cut_out_texture(open_page, flagpole):
    page = open_page(flagpole)
    drawn, _ = page.look(0.1)
    is_pot = np.hypot(*drawn.rest[:, :2].T).round(3) == 0.25
    is_pot |= drawn.rest[:, 2] < -0.1
    assert is_pot.sum() >= 14
    assert np.abs(drawn.offsets[is_pot]).max() < 1e-5
    wanted = bough_pose(flagpole.folder, [Frame(0.1, wind_of(2, 0))])
    assert Pose(drawn.rest[~is_pot], drawn.moved[~is_pot]).distance_to(wanted) < 2e-3
    assert_shows_the_flag(page.screenshot().crop((0, 120, 500, 540)))
    assert (page.text_of("#name"), page.evaluate("window.broken")) == ("Tänne_b_樹", None)


def test_a_morph_of_two_meshes_is_blended_by_the_winds_speed_and_stands_alone(open_page, bough):
    rest = tube([[0, 0, 0], [0, 0, 1], [0, 0, 2]], 0.05)
    bent = Part(rest.points + np.outer(rest.points[:, 2] ** 2, [0.1, 0, 0]), rest.triangles)
    page = open_page(
        bake(bough, "morph", write(bough, "a.obj", obj([rest])), write(bough, "b.obj", obj([bent])))
    )
    for speed, reach in [(2, 0.1), (20, 0.4)]:
        page.slide(speed=speed)
        (pose,) = page.look()
        assert pose.furthest == pytest.approx(reach, abs=0.003)
