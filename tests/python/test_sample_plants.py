"""The table of "Stretch and sway" in docs/bakes.md, which -s prints. The plants are not ours to ship."""

import numpy as np
import pytest
from conftest import OUTSIDE_DATA, Bough
from motion import Motion
from scipy.spatial import KDTree

ALL_ROUND = range(0, 360, 45)
# The most stretch in a gale, and the headings from which each kind is played.
KINDS = {
    "pivot-painter": (0.2, ALL_ROUND),
    "grass": (0.2, ALL_ROUND),
    "morph": (0.2, [0]),
    "modal": (0.2, ALL_ROUND),
    "vat": (0.2, [0]),
    "skeleton": (0.25, [0]),
    "articulated": (0.3, ALL_ROUND),
}


def sample_plants():
    files = [*OUTSIDE_DATA.glob("meshes/*"), *OUTSIDE_DATA.parent.glob("cases/meshes/*")]
    return sorted(file for file in files if file.suffix in (".glb", ".fbx", ".xml"))


@pytest.fixture(scope="module")
def lively_places(tmp_path_factory):
    """Of each plant: the vertices that a simulated gale sways at least a quarter as far as any."""
    if not sample_plants():
        pytest.skip("the sample plants are not ours to keep, and are not beside the checkout")
    bough, places = Bough(tmp_path_factory.mktemp("simulated")), {}
    for file in sample_plants():
        bough("bake", "vat", file, "-o", "out", "--force")
        gale = Motion.in_wind(bough.folder / "out", 25)
        places[file] = gale.rest[gale.sways() > gale.sway / 4]
    return places


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_every_sample_plant_stirs_in_a_light_wind_and_keeps_its_shape_in_a_gale(bough, kind, lively_places):
    most_stretch, headings = KINDS[kind]

    def baked(file, **settings):
        bough("bake", kind, file, "-o", "out", "--force", **settings)
        return bough.folder / "out"

    stretches, sways, stillest = {}, {}, {}
    for file, places in lively_places.items():
        folder = baked(file, wind__speed=3) if kind == "skeleton" else baked(file)
        sways[file.name] = Motion.in_wind(folder, 3).sway
        folder = baked(file, wind__speed=25) if kind == "skeleton" else folder
        gales = [Motion.in_wind(folder, 25, heading) for heading in headings]
        stretches[file.name] = max(gale.stretch for gale in gales)
        stillest[file.name] = gales[0].sways()[KDTree(gales[0].rest).query(places)[1]].min()
    stretch, sway = (100 * np.array(list(own.values())) for own in (stretches, sways))
    figures = f"{np.median(stretch):.0f} | {stretch.max():.0f} | {np.median(sway):.2f} | {sway.min():.2f}"
    print(f"\n| `{kind}` | {figures} | {100 * min(stillest.values()):.2f} |")
    assert max(stretches.values()) < most_stretch, stretches
    assert min(sways.values()) > 0.001, sways
    assert min(stillest.values()) > 0.001, stillest
