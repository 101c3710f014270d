"""Pictures and videos with no display, and the wind's volumes in a recording."""

import io
import json
import subprocess

import h5py
import mesh_files
import numpy as np
import pytest
from desktop import read_picture
from matplotlib.image import imsave

SMALL = ("--size", "320x180")


def video_facts(path):
    fields = "stream=width,height,nb_read_frames,codec_name,pix_fmt:format=duration"
    command = ["ffprobe", "-v", "error", "-count_frames", "-show_entries", fields, "-of", "json", path]
    facts = json.loads(subprocess.check_output(command))
    return facts["streams"][0] | facts["format"]


def video_frames(path):
    command = ["ffmpeg", "-v", "error", "-i", path, "-sws_flags", "accurate_rnd+full_chroma_int"]
    command += ["-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    return np.frombuffer(subprocess.check_output(command), np.uint8).reshape(-1, 180, 320, 3).astype(int)


def test_a_recording_is_drawn_as_its_experiment_is(bough, small_run):
    view = {"view__layout": "physics", "view__tracers": "false"}
    for name, source, time in [("live", "small.toml", 2), ("kept", small_run, 2), ("other", small_run, 1)]:
        facts = bough.json("render", source, "-o", f"{name}.png", "--time", time, *SMALL, **view)
        assert (facts["time"], facts["frames"]) == pytest.approx((time, 1))
    live, kept, other = (read_picture(bough.folder / f"{name}.png") for name in ["live", "kept", "other"])
    assert live.shape == (180, 320, 3)
    assert np.abs(live - kept).mean() < 0.1 * np.abs(live - other).mean()


@pytest.mark.parametrize(("name", "codec", "frames"), [("a b;'.mp4", "h264", 30), ("-x:y.GIF", "gif", 15)])
def test_a_video_lasts_as_long_as_asked_and_starts_as_the_still_does(bough, small_run, name, codec, frames):
    words = ["render", small_run, "--time", 1, *SMALL, "--set", "view.quality=low"]
    assert bough.json(*words, f"--output={name}", "--duration", 1)["frames"] == frames
    bough(*words, "-o", "still.png")
    video = (bough.folder / name).rename(bough.folder / f"plain.{name[-3:].lower()}")
    facts = video_facts(video)
    assert (facts["codec_name"], int(facts["nb_read_frames"])) == (codec, frames)
    assert float(facts["duration"]) == pytest.approx(1, abs=0.04)
    pictures = video_frames(video)
    assert np.abs(pictures[0] - read_picture(bough.folder / "still.png")).mean() < 3
    assert (np.abs(pictures[0] - pictures[-1]) > 40).any()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "x.jpg"], "must end in .png, .mp4 or .gif"),
        (["-o", "x.png", "--size", "800"], "--size cannot be"),
        (["-o", "x.png", "--size", "99999x100"], "64 to 8192"),
        (["-o", "x.mp4", "--size", "321x180"], "must be even"),
        (["-o", "x.png", "--time", "3.5"], "runs from 0 to 3 s"),
        (["-o", "x.png", "--time", "nan"], "--time cannot be"),
        (["-o", "x.png", "--duration", "1"], "for an MP4 or a GIF"),
        (["-o", "x.gif", "--time", "2", "--duration", "2"], "only 1 s left"),
        (["-o", "x.png", "--set", "view.model=modal"], "bough fit"),
        (["-o", "x.png", "--set", "view.color=error"], "colour"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(bough, words, message):
    assert message in bough("render", "small.toml", *words, status=2).stderr
    assert [path.name for path in bough.folder.iterdir()] == ["small.toml"]


def test_an_old_picture_is_kept_unless_forced(bough, small_run):
    (bough.folder / "x.png").write_text("mine")
    assert "--force" in bough("render", small_run, "-o", "x.png", status=2).stderr
    assert (bough.folder / "x.png").read_text() == "mine"
    bough("render", small_run, "-o", "x.png", "--force", *SMALL)
    assert read_picture(bough.folder / "x.png").shape == (180, 320, 3)


def test_a_missing_or_failing_ffmpeg_is_named_and_leaves_nothing(bough, small_run):
    def render():
        command = bough.command("render", small_run, "-o", "x.mp4", *SMALL)
        return subprocess.run(
            command, cwd=bough.folder, env={"PATH": bough.folder}, capture_output=True, text=True
        )

    missing = render()
    (bough.folder / "ffmpeg").write_text('#!/bin/sh\n[ "$1" = -version ]\n')
    (bough.folder / "ffmpeg").chmod(0o755)
    for result in [missing, render()]:
        assert result.returncode == 1
        assert "ffmpeg" in result.stderr.splitlines()[-1]
    assert not list(bough.folder.glob("x.mp4*"))


def test_a_recording_of_tips_alone_says_what_it_lacks(bough):
    bough.record(record__poses="false")
    assert "record.poses = true" in bough("render", "run.h5", "-o", "x.png", status=2).stderr


def test_the_program_links_no_opengl(bough):
    libraries = subprocess.check_output(["ldd", bough.program], text=True)
    assert "libhdf5" in libraries
    assert not [name for name in ["libGL", "libEGL", "libOpenGL"] if name in libraries]


def write_flag(folder, uri):
    """A mast with a card whose texture is red above and blue below, and clear on the far half."""
    texture = np.zeros((16, 16, 4))
    texture[:8, :, 0] = texture[8:, :, 2] = texture[:, :8, 3] = 1
    png = io.BytesIO()
    imsave(png, texture, format="png")
    (folder / "flag.png").write_bytes(png.getvalue())
    gltf = mesh_files.Gltf()
    gltf.node("mast", mesh_files.tube([[0, 0, z] for z in range(5)], 0.05, material="bark"))
    uvs = {"TEXCOORD_0": gltf.accessor([[0, 1], [1, 1], [1, 0], [0, 0]])}
    gltf.node("leaf", mesh_files.card([0.05, 0, 3], [2, 0, 0], [0, 0, 1], "leaf"), attributes=uvs)
    image = {"uri": uri} if uri else {"bufferView": gltf.view(png.getvalue()), "mimeType": "image/png"}
    paint = {"baseColorTexture": {"index": gltf.add("textures", {"source": gltf.add("images", image)})}}
    gltf.json["materials"][-1] |= {"pbrMetallicRoughness": paint, "alphaMode": "MASK"}
    (folder / "flag.glb").write_bytes(gltf.binary())


@pytest.mark.parametrize("uri", [None, "flag.png"])
def test_a_users_texture_is_drawn_upright_with_its_holes_live_and_from_a_recording(bough, uri):
    (bough.folder / "art").mkdir()
    write_flag(bough.folder / "art", uri)
    calm = {"wind__speed": 0, "fluid__coupling": "off", "run__duration": 1, "run__spin_up": 0}
    bough.record("art/flag.glb", **calm)
    for source, settings in [("art/flag.glb", calm), ("run.h5", {})]:
        words = ["render", source, "-o", "x.png", "--force", "--size", "400x400"]
        bough(*words, **settings, view__layout="physics", view__labels="false")
        red, green, blue = np.moveaxis(read_picture(bough.folder / "x.png"), 2, 0)
        top, bottom = np.nonzero(red > 3 * green + 30), np.nonzero(blue > 3 * green + 30)
        assert top[0].mean() < bottom[0].mean()
        assert np.ptp(top[1]) / np.ptp(top[0]) == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize("kind", ["morph", "grass"])
def test_a_bake_of_a_colourless_mesh_has_green_leaves_and_brown_wood(bough, kind):
    trunk = mesh_files.tube([[0, 0, z] for z in range(5)], 0.15)
    leaves = [mesh_files.card([0.15, 0, z], [0.5, 0, 0], [0, 0, 0.4], trunk.material) for z in (2.5, 3, 3.5)]
    (bough.folder / "plain.obj").write_text("# in metres\n" + mesh_files.obj([trunk, *leaves]))
    bough("bake", kind, "plain.obj", "-o", "baked", tree__up_axis="y", wind__speed=1)
    pictures = []
    for layout in ("physics", "model"):
        view = {"view__layout": layout, "view__labels": "false", "view__tracers": "false"}
        bough("render", "baked", "-o", f"{layout}.png", "--time", 0, *SMALL, **view, view__quality="low")
        pictures.append(read_picture(bough.folder / f"{layout}.png").astype(float))
    assert (np.abs(pictures[0] - pictures[1])[..., :2].max(axis=2) > 20).sum() < 40

    page = (bough.folder / "baked/preview.html").read_text()
    parts = json.loads(page.split('<script id="bake" type="application/json">')[1].split("</script>")[0])[
        "parts"
    ]
    assert sorted(part["material"]["colour"][1] > part["material"]["colour"][0] for part in parts) == [
        False,
        True,
    ]


def test_a_missing_texture_is_named_and_the_mesh_is_still_drawn(bough):
    write_flag(bough.folder, "gone.png")
    result = bough("render", "flag.glb", "-o", "x.png", "--time", 0, *SMALL, fluid__coupling="off")
    assert "without a texture" in result.stderr
    assert "gone.png" in result.stderr


def test_volumes_hold_the_wind_that_a_probe_at_a_cells_middle_reads(bough):
    turned = {
        "wind__heading_deg": 40,
        "wind__script": "ramp",
        "wind__script_start": 0,
        "record__volume_rate": 2,
    }
    with h5py.File(bough.record(**turned)) as run:
        volume = run["wind/volume"]
        assert volume["time"][:] == pytest.approx(np.arange(7) / 2, abs=0.15)
        place = volume["origin"][:] + np.array([14, 9, 5]) @ volume["steps"][:]
        times, winds = volume["time"][:], volume["velocity"][:, 5, 9, 14]
    with h5py.File(bough.record(output="probe.h5", record__probes=[place.tolist()], **turned)) as run:
        probe = [np.interp(times, run["time"], run["wind/probes/velocity"][:, 0, axis]) for axis in range(3)]
    assert np.ptp(winds[:, 0]) > 0.05
    assert winds == pytest.approx(np.transpose(probe), abs=0.02)
