"""Reads a table of what was measured on some trees. docs/surveys.md lists its columns."""

import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from bough.program import BoughError, BoughWarning, call

LENGTHS = {"m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
SPEEDS = {"m/s": 1, "m s-1": 1, "mps": 1, "km/h": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704, "knots": 0.514444}
HERTZ = {"Hz": 1, "1/s": 1, "s-1": 1}
PRESSURES = {"Pa": 1, "GPa": 1e9, "MPa": 1e6, "N/mm2": 1e6}


@dataclass(frozen=True)
class Quantity:
    label: str
    spellings: str
    units: Mapping[str, float]
    """The first is Bough's own."""
    likely: tuple[float, float]
    """Beyond these, a column that names no unit must be in another."""

    @property
    def unit(self) -> str:
        return next(iter(self.units))


# Beside a column of the survey's table.
COMPARED = {
    "sway_frequency": Quantity(
        "sway frequency",
        "sway swayfrequency swayinleaf frequency freq naturalfrequency fundamentalfrequency f0 f1",
        HERTZ,
        (0.01, 100),
    ),
    "bare_sway_frequency": Quantity(
        "sway frequency, bare", "baresway bareswayfrequency swaybare barefrequency", HERTZ, (0.01, 100)
    ),
    "sway_damping_ratio": Quantity(
        "damping ratio", "damping dampingratio swaydampingratio zeta", {"": 1, "%": 0.01, "pct": 0.01}, (0, 1)
    ),
    "critical_wind": Quantity(
        "critical wind", "criticalwind criticalwindspeed criticalspeed cws", SPEEDS, (0, 250)
    ),
    "breaking_speed": Quantity("stem breaks", "breakingspeed breakingwind", SPEEDS, (0, 250)),
    "uprooting_speed": Quantity("uprooted", "uprootingspeed uprootingwind", SPEEDS, (0, 250)),
    "height": Quantity("height", "height treeheight totalheight h", LENGTHS, (0, 130)),
    "dbh": Quantity("dbh", "dbh diameter", LENGTHS, (0, 3)),
    "wood_volume": Quantity("wood volume", "woodvolume volume", {"m3": 1, "L": 1e-3, "dm3": 1e-3}, (0, 2000)),
    "mass": Quantity("mass", "mass freshmass greenmass", {"kg": 1, "g": 1e-3, "t": 1000}, (0, 2e6)),
}
# Each sets the key of [[tree]] that has its name.
GIVEN = {
    "youngs_modulus": Quantity("", "youngsmodulus modulusofelasticity moe", PRESSURES, (1e7, 1e12)),
    "rupture_modulus": Quantity("", "rupturemodulus modulusofrupture mor", PRESSURES, (1e6, 1e10)),
    "density": Quantity(
        "", "density greendensity", {"kg/m3": 1, "kg m-3": 1, "g/cm3": 1000, "g cm-3": 1000}, (50, 3000)
    ),
    "leaf_area": Quantity("", "leafarea", {"m2": 1}, (0, 1e5)),
}
PERIOD = Quantity("", "period swayperiod", {"s": 1}, (0.01, 100))
QUANTITIES = COMPARED | GIVEN | {"period": PERIOD}
NAMES = "file filename scan qsm tree treeid treename treeno treenumber id name tag"
SPECIES = "species sp spp speciesname speciescode latinname scientificname taxon"
PREFIXES = ("", "measured", "observed")
UNMEASURED = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\N{EN DASH}", ".", "?"}
NO_VALUE_CODES = (-9, -99, -999, -9999, -99999)

Cell = dict[str, Any]


@dataclass(frozen=True)
class MeasuredTree:
    line: int
    values: dict[str, float]
    """In SI, by the names of COMPARED."""
    settings: dict[str, object]


def _key(text: str) -> str:
    return re.sub(r"[^a-z0-9%]", "", unicodedata.normalize("NFKC", text).lower())


def _spellings(quantity: Quantity) -> dict[str, str]:
    """Each with the unit that it ends in."""
    names = [prefix + name for prefix in PREFIXES for name in quantity.spellings.split()]
    return {name + _key(unit): unit for unit in [*quantity.units, ""] for name in names}


def _text(cell: Cell) -> str:
    return "" if cell["text"].lower() in UNMEASURED else str(cell["text"]).removeprefix("'")


def _names_of(tree: str, file: str) -> list[set[str]]:
    """What a table may call a tree, the surest first."""
    path, numbers = PurePosixPath(file.lower()), re.findall(r"\d+", PurePosixPath(file).stem)
    return [
        {tree.lower(), str(path)},
        {path.name, path.stem},
        {str(int(number)) for number in numbers if len(numbers) == 1},
    ]


class MeasuredTable:
    """Every fault is a BoughError that names the file, the line and the cause."""

    def __init__(self, path: Path) -> None:
        self.path = path
        columns = [NAMES, SPECIES, *(" ".join(_spellings(quantity)) for quantity in QUANTITIES.values())]
        table = call("read-table", path, *(f"--column={names}" for names in columns), f"--species={SPECIES}")
        self._line, self._headings, self._rows = table["line"], table["names"], table["rows"]
        self._species = table.get("species", {})
        self._keys = [_key(re.split(r"[(\[]", heading)[0]) for heading in self._headings]
        self._name_places = [place for place, key in enumerate(self._keys) if key in NAMES.split()]
        if not self._rows or not self._name_places:
            raise BoughError(
                f"{path}: it needs a header with a column `file` or `tree`, and one or more of species, "
                f"{', '.join(QUANTITIES)}"
            )
        self._species_place = self._place_of("species", SPECIES.split())
        places = {name: self._place_of(name, [*_spellings(own)]) for name, own in QUANTITIES.items()}
        self._places = {name: place for name, place in places.items() if place is not None}
        self._unit_row = self._rows.pop(0)["cells"] if self._gives_units(self._rows[0]["cells"]) else None
        self._units = {name: self._unit_of(name) for name in self._places}
        used = {*self._name_places, self._species_place, *self._places.values()}
        self.unused = [
            heading for place, heading in enumerate(self._headings) if heading and place not in used
        ]
        """The headings of the columns that mean nothing to Bough."""

    def _refuse(self, line: int, cause: str) -> BoughError:
        return BoughError(f"{self.path}: line {line}: {cause}")

    def _warn(self, text: str) -> None:
        warnings.warn(f"{self.path}: {text}", BoughWarning, stacklevel=4)

    def _place_of(self, name: str, spellings: Sequence[str]) -> int | None:
        places = [place for place, key in enumerate(self._keys) if key in spellings]
        if len(places) > 1:
            first, second = (self._headings[place] for place in places[:2])
            raise self._refuse(self._line, f"{first!r} and {second!r} both give {name}; rename or remove one")
        return places[0] if places else None

    def _gives_units(self, cells: list[Cell]) -> bool:
        has_words = any(_text(cells[place]) for place in self._places.values())
        return (
            has_words
            and not any("number" in cell for cell in cells)
            and any(
                _key(cells[place]["text"]) in {_key(unit) for unit in QUANTITIES[name].units if unit}
                for name, place in self._places.items()
            )
        )

    def _unit_of(self, name: str) -> str:
        quantity, place = QUANTITIES[name], self._places[name]
        given = "".join(re.findall(r"[(\[](.*)", self._headings[place])).rstrip(")] ")
        given = given or _spellings(quantity)[self._keys[place]]
        given = given or (_text(self._unit_row[place]) if self._unit_row else "")
        known = {_key(unit): unit for unit in ["", *quantity.units]}
        if _key(given) not in known:
            raise self._refuse(
                self._line,
                f"in column {self._headings[place]!r}, the unit {given!r} is unknown. Use one of: "
                f"{', '.join(filter(None, quantity.units))}",
            )
        return known[_key(given)]

    def _value(self, name: str, row: dict[str, Any]) -> float:
        quantity, unit, cell = QUANTITIES[name], self._units[name], row["cells"][self._places[name]]
        # As a spreadsheet saves a percentage.
        if "%" in quantity.units and (share := re.fullmatch(r"(\d+[.,]?\d*)\s*%", cell["text"])):
            return float(share[1].replace(",", ".")) / 100
        if not _text(cell) or cell.get("number") in NO_VALUE_CODES:
            return np.nan
        if "fault" in cell:
            raise BoughError(cell["fault"].replace("remove the row", "write NA"))
        number: float = cell["number"]
        if number == 0 and name != "leaf_area":  # as surveys write for what was not measured
            return np.nan
        place = f"in column {self._headings[self._places[name]]!r}, {cell['text']}"
        if number < 0:
            raise self._refuse(row["line"], f"{place} is below 0. Write NA for what was not measured")
        if not unit and not quantity.likely[0] <= number <= quantity.likely[1]:
            raise self._refuse(
                row["line"],
                f"{place} is unlikely {f'in {quantity.unit}' if quantity.unit else 'as a ratio'}. Put the "
                f"unit in the heading, in brackets: one of {', '.join(filter(None, quantity.units))}",
            )
        return number * quantity.units.get(unit, 1)

    def _species_of(self, row: dict[str, Any]) -> dict[str, object]:
        cell = {"text": ""} if self._species_place is None else row["cells"][self._species_place]
        if not (code := _text(cell)):
            return {}
        if code.lower().endswith(".toml"):
            return {"tree.species": self.path.parent / code}
        meant = self._species[cell["text"]]
        if meant["is_stand_in"] and not meant.get("was_told"):
            meant["was_told"] = True
            taken = (
                f"{meant['species']} stands in" if meant["species"] else "--set tree.species does, if given"
            )
            self._warn(f"line {row['line']}: {code!r} is none of `bough species`, so {taken}")
        return {"tree.species": meant["species"]} if meant["species"] else {}

    def _read(self, row: dict[str, Any]) -> MeasuredTree:
        values = {name: value for name in self._places if not np.isnan(value := self._value(name, row))}
        if "period" in values:
            values.setdefault("sway_frequency", 1 / values["period"])
        settings = self._species_of(row) | {f"tree.{name}": values[name] for name in GIVEN if name in values}
        return MeasuredTree(
            row["line"], {name: values[name] for name in COMPARED if name in values}, settings
        )

    def listed(self) -> list[tuple[str, MeasuredTree]]:
        """Each row, with its name in the first column that has names."""
        return [(_text(row["cells"][self._name_places[0]]), self._read(row)) for row in self._rows]

    def matched(self, trees: Sequence[tuple[str, str]]) -> dict[int, MeasuredTree]:
        """By their places among some trees, each a name and a file."""
        known: list[dict[str, list[int]]] = [{}, {}, {}]
        for index, tree in enumerate(trees):
            for places, names in zip(known, _names_of(*tree), strict=True):
                for name in names:
                    places.setdefault(name, []).append(index)

        def trees_in(cell: Cell) -> list[int]:
            path = PurePosixPath(_text(cell).lower().replace("\\", "/"))
            names = [
                str(path),
                path.name,
                path.stem,
                f"{cell['number']:.0f}" if cell.get("number", 0.5) % 1 == 0 else "",
            ]
            if "number" in cell:
                del names[2]  # 1.2 is no file with an ending
            return next((places[name] for places in known for name in names if name in places), [])

        def score(place: int) -> tuple[bool, int]:
            cells = [row["cells"][place] for row in self._rows if trees_in(row["cells"][place])]
            # A column that only counts the rows may match by chance.
            return any("number" not in cell for cell in cells), len(cells)

        place = max(self._name_places, key=score)
        found: dict[int, MeasuredTree] = {}
        strays = []
        for row in self._rows:
            name, meant = row["cells"][place]["text"], trees_in(row["cells"][place])
            if not meant:
                strays.append(f"{name!r} on line {row['line']}")
            elif len(meant) > 1:
                first, second = (trees[index][0] for index in meant[:2])
                raise self._refuse(
                    row["line"], f"{name!r} may be {first!r} or {second!r}; write one of those"
                )
            elif meant[0] in found:
                raise self._refuse(
                    row["line"], f"{name!r} is on line {found[meant[0]].line} too; give each tree one row"
                )
            else:
                found[meant[0]] = self._read(row)
        if not found:
            raise self._refuse(
                self._line,
                f"column {self._headings[place]!r} names none of the scans. It should hold names such as "
                f"{trees[0][0]!r}",
            )
        if strays:
            first_few = ", ".join(strays[:5]) + ", ..." * (len(strays) > 5)
            self._warn(f"{len(strays)} of its rows have no scan: {first_few}")
        return found
