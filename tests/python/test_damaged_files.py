"""Recordings and fits that another program has changed. HDF5 reads them, but they are no longer Bough's."""

import random
import shutil

import h5py
import numpy as np
import pytest
from conftest import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
PICTURE = ("-o", "out.png", "--force", "--size=64x64", "--time=0.1", "--set=view.quality=low")
USES = {
    "recording_format_1.h5": [
        ("inspect", "damaged.h5"),
        ("compare", "damaged.h5", "--set=compare.models=spring,pivot_painter"),
        ("export", "damaged.h5", "-o", "out.vtkhdf", "--force"),
        ("export", "damaged.h5", "-o", "out.csv", "--force"),
        ("render", "damaged.h5", *PICTURE),
    ],
    "stand_format_1.h5": [
        ("inspect", "damaged.h5"),
        ("compare", "damaged.h5"),
        ("render", "damaged.h5", *PICTURE),
    ],
    "fit_format_1.fit": [
        ("inspect", "damaged.h5"),
        ("compare", FIXTURES / "recording_format_1.h5", "--set=compare.fit=damaged.h5"),
    ],
}

ONCE_WRONG = [
    ("recording_format_1.h5", "trees/fork", "youngs_modulus", "zero"),
    ("recording_format_1.h5", "trees/fork/models/rigid_body/joint_angle", None, "removed"),
    ("recording_format_1.h5", "trees/fork/rest/end", None, "negative"),
]


def with_last(values, value):
    values = np.array(values, float if isinstance(value, float) else None)
    values.ravel()[-1:] = value
    return values


HARMS = {
    "removed": lambda values: None,
    "text": lambda values: "text",
    "empty": lambda values: np.atleast_1d(values)[:0],
    "short": lambda values: np.atleast_1d(values)[:-1],
    "deeper": lambda values: np.stack([values, values], -1),
    "zero": np.zeros_like,
    "negative": lambda values: with_last(values, -7.0),
    "huge": lambda values: with_last(values, 2e9),
    "not_a_number": lambda values: with_last(values, np.nan),
}


def cases():
    """A file, a dataset or group in it, one of its attributes or None, and a harm."""
    found = []
    for name in USES:
        with h5py.File(FIXTURES / name) as file:
            items = ["/"]
            file.visit(items.append)
            for item in items:
                places = {key: value for key, value in file[item].attrs.items() if key != "units"}
                places |= {None: file[item][...]} if isinstance(file[item], h5py.Dataset) else {}
                for key, value in places.items():
                    is_number = np.issubdtype(np.asarray(value).dtype, np.number)
                    found += [
                        (name, item, key, harm) for harm in (HARMS if is_number else ["removed", "text"])
                    ]
    random.Random(1).shuffle(found)
    return [
        pytest.param(
            *case,
            id=":".join(map(str, case)),
            marks=[pytest.mark.long] * (n >= 12 and case not in ONCE_WRONG),
        )
        for n, case in enumerate(found)
    ]


@pytest.mark.parametrize(("name", "item", "key", "harm"), cases())
def test_it_is_used_or_refused_by_name(bough, name, item, key, harm):
    with h5py.File(shutil.copy(FIXTURES / name, bough.folder / "damaged.h5"), "r+") as file:
        holder, key = (file, item) if key is None else (file[item].attrs, key)
        values = HARMS[harm](file[item][...] if holder is file else holder[key])
        del holder[key]
        if values is not None:
            holder[key] = values
    for words in USES[name]:
        result = bough(*words, status=None)
        assert result.returncode == 0 or (result.returncode == 2 and "damaged.h5" in result.stderr), (
            f"{words[0]} ended with {result.returncode}: {result.stderr}"
        )
