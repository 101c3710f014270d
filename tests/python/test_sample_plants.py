"""The table of "Stretch and sway" in docs/bakes.md, which -s prints. The plants are not ours to ship."""

import numpy as np
import pytest
from conftest import OUTSIDE_DATA
from motion import Motion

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


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_every_sample_plant_stirs_in_a_light_wind_and_keeps_its_shape_in_a_gale(bough, kind):
    if not sample_plants():
        pytest.skip("the sample plants are not ours to keep, and are not beside the checkout")
    most_stretch, headings = KINDS[kind]

    def baked(file, **settings):
        bough("bake", kind, file, "-o", "out", "--force", **settings)
        return bough.folder / "out"

    stretches, sways = {}, {}
    for file in sample_plants():
        folder = baked(file, wind__speed=3) if kind == "skeleton" else baked(file)
        sways[file.name] = Motion.in_wind(folder, 3).sway
        folder = baked(file, wind__speed=25) if kind == "skeleton" else folder
        stretches[file.name] = max(Motion.in_wind(folder, 25, heading).stretch for heading in headings)
    stretch, sway = (100 * np.array(list(own.values())) for own in (stretches, sways))
    figures = f"{np.median(stretch):.0f} | {stretch.max():.0f} | {np.median(sway):.2f} | {sway.min():.2f}"
    print(f"\n| `{kind}` | {figures} |")
    assert max(stretches.values()) < most_stretch, stretches
    assert min(sways.values()) > 0.001, sways
