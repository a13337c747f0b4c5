"""Region names and networks from a table, a bare list, XML, or FreeSurfer's or MRtrix's lookup table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening, read_text
from eigenbrain.formats.tables.cells import commonest, extent, is_comment, read_grid
from eigenbrain.formats.tables.numbers import is_missing, is_number
from eigenbrain.formats.tables.table import name_key, tidy
from eigenbrain.options.declaration import PathLike

_BACKGROUND = ("background", "unknown", "none", "???")
_NAME_HEADINGS = ("name", "names", "roi_name", "region_name", "region", "regions", "label", "labels", "roi")
_VALUE_HEADINGS = ("value", "label_value", "roi_label", "label", "id", "index")
_COLOUR_HEADINGS = ("r", "g", "b", "a", "red", "green", "blue", "alpha")
#: XCP-D's tables use the second and the last two.
_NETWORK_HEADINGS = ("network", "network_label", "network_name", "networks", "community_yeo", "community")


class Entry(NamedTuple):
    """One line of a name list."""

    name: str
    network: str = ""


@dataclass(frozen=True)
class RegionNames:
    """A distinct name for each region, and by that name the network of each region that has one."""

    names: tuple[str, ...]
    networks: dict[str, str] = field(default_factory=dict)


#: Entries by label value, or a bare list.
NameList = dict[int, Entry] | list[Entry]
Rows = list[list[str]]
#: Cells by heading; without a header, by the column's position.
Columns = dict[str, tuple[str, ...]]


def _is_whole(cell: str) -> bool:
    return bool(re.fullmatch(r"\d+(\.0*)?", cell, re.ASCII))


def _is_colour(cell: str) -> bool:
    return bool(re.fullmatch(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", cell.strip()))


def _whole_numbers(cells: Sequence[str]) -> list[int]:
    return [int(float(cell)) for cell in cells]


def _from_xml(path: PathLike) -> NameList:
    root = ElementTree.fromstring(read_text(path).strip())
    # FSL numbers the volumes of a probabilistic atlas from 0, and its label image from 1.
    is_probabilistic = root.findtext(".//type", "").strip().lower().startswith("probab")
    shift = 1 if is_probabilistic else 0
    names: dict[int, Entry] = {}
    for label in root.iter("label"):
        index = label.get("index") or label.findtext("index", "")
        name = label.findtext("name") or label.text or ""
        names.setdefault(int(index) + shift, Entry(tidy(name)))
    return names


def _rejoin_names(rows: Rows) -> Rows:
    """Where spaces part the columns, put together again the names that hold spaces."""
    last_cells = [row[-1] for row in rows]
    if any(_is_whole(row[0]) for row in rows):
        if all(map(is_number, last_cells[1:])):  # A lookup table, which ends in colours.
            return rows
        return [[row[0], " ".join(row[1:])] for row in rows]
    is_regular = len({len(row) for row in rows[1:]}) == 1
    ends_in_values = all(map(_is_whole, last_cells[1:])) and len(set(last_cells)) == len(rows)
    if is_regular and ends_in_values:
        return rows
    return [[" ".join(row)] for row in rows]


def _read_rows(path: PathLike) -> Rows:
    grid = read_grid(path)
    entries = [row for row in grid.rows if not is_comment(row) or _is_colour(row[0])]
    rows = [[tidy(cell) for cell in row[: extent(row)]] for row in entries]
    if not rows:
        raise InputError("There are no names in this file", "Give a label value and a name on each line.")
    if grid.delimiter == " ":
        return _rejoin_names(rows)
    return rows


def _is_header(first: list[str], last: list[str]) -> bool:
    if any(map(_is_whole, first)):
        return False
    has_heading = any(name_key(cell) in (*_NAME_HEADINGS, *_VALUE_HEADINGS) for cell in first)
    return has_heading or any(map(_is_whole, last))


def _columns(rows: Rows) -> Columns:
    width, _ = commonest(map(len, rows))
    below_title = next(index for index, row in enumerate(rows) if len(row) >= width)
    rows = rows[below_title:]
    for row in rows:
        if len(row) < min(width, 2):
            raise InputError(f"The entry {row[0]!r} lacks a name or a value", "Complete or remove it.")
    if _is_header(rows[0], rows[-1]):
        return dict(zip(map(name_key, rows[0]), zip_longest(*rows[1:], fillvalue="")))
    return dict(zip(map(str, range(width)), zip(*rows)))


def _name_column(columns: Columns) -> tuple[str, ...]:
    texts = {
        heading: cells
        for heading, cells in columns.items()
        if not all(is_number(cell) or _is_colour(cell) or not cell for cell in cells)
    }
    if not texts:
        raise InputError("No column holds region names", "Give a label value and a name on each line.")
    for heading in _NAME_HEADINGS:
        if heading in texts:
            return texts[heading]
    # Of a code and a name, the name is the longer.
    return max(texts.values(), key=lambda cells: (len(set(cells)), len("".join(cells))))


def _value_column(columns: Columns, values: Sequence[int]) -> list[int] | None:
    """The column of label values, if there is one: of several, that which holds most of the atlas's."""
    whole = {key: _whole_numbers(cells) for key, cells in columns.items() if all(map(_is_whole, cells))}
    if "0" in whole and len(whole) >= 4:  # A lookup table: a value, names, and then a colour.
        return whole["0"]
    first_heading = next(iter(columns))
    candidates = []
    for heading, numbers in whole.items():
        is_likely = heading == first_heading or heading in _VALUE_HEADINGS
        numbers_groups = 2 * len(set(numbers)) <= len(numbers)  # Such as each region's network.
        if is_likely or not (numbers_groups or heading in _COLOUR_HEADINGS):
            candidates.append(heading)
    if not candidates:
        return None
    wanted = set(values)
    return whole[max(candidates, key=lambda key: (len(wanted & set(whole[key])), key in _VALUE_HEADINGS))]


def _entries(columns: Columns) -> list[Entry]:
    names = _name_column(columns)
    heading = next((heading for heading in _NETWORK_HEADINGS if heading in columns), None)
    if heading is None or columns[heading] == names:
        return list(map(Entry, names))
    networks = ["" if is_missing(cell) else cell for cell in columns[heading]]
    return list(map(Entry, names, networks))


def name_list_of(rows: Rows, values: Sequence[int] = ()) -> NameList:
    """The entries in some rows of cells, with or without a header."""
    columns = _columns(rows)
    entries = _entries(columns)
    numbers = _value_column(columns, values)
    if numbers is None:
        return entries
    by_value: dict[int, Entry] = {}
    for number, entry in zip(numbers, entries):
        by_value.setdefault(number, entry)  # MRtrix gives a value several names; the first counts.
    return by_value


def read_name_list(path: PathLike, values: Sequence[int] = ()) -> NameList:
    """The entries of a file, whether or not they fit the label ``values``."""
    with opening(path, "region names"):
        if Path(path).suffix.lower() == ".xml":
            return _from_xml(path)
        return name_list_of(_read_rows(path), values)


def _keyed_by_order(names: list[Entry], values: Sequence[int]) -> dict[int, Entry]:
    if names and names[0].name.casefold() in _BACKGROUND and len(names) != len(values):
        names = names[1:]
    if not values:
        return dict(enumerate(names, 1))
    if len(names) != len(values):
        cause = f"The list has {len(names)} names, but the atlas has {len(values)} regions"
        raise InputError(cause, "Give each name its label value, in a second column.")
    return dict(zip(values, names))


def _require_fit(names: dict[int, str], values: Sequence[int]) -> None:
    """Names to spare are usual, as in FreeSurfer's table. A label without one shows another list."""
    unnamed = [value for value in values if not names.get(value)]
    if not unnamed:
        return
    if 0 in names and sorted(names) == [value - 1 for value in values]:
        cause = "The names are numbered from 0, but the atlas's labels start at 1"
        raise InputError(cause, "Give each name the value that it has in the atlas.")
    cause = f"These names do not fit the atlas: there is no name for label {listing(unnamed)}"
    unused = [f"{value} ({names[value]})" for value in sorted(names.keys() - {0, *values})]
    if unused:
        cause += f", and there are no voxels for name {listing(unused, 4)}"
    raise InputError(cause, "Give the list of this atlas, with each name beside its label value.")


def fitted_names(entries: NameList, values: Sequence[int] = ()) -> RegionNames:
    """The name of each label value; without values, every name in order. Shared names get their value."""
    if isinstance(entries, list):
        entries = _keyed_by_order(entries, values)
    names = {value: entry.name for value, entry in entries.items()}
    if names.get(0, "").casefold() in _BACKGROUND:
        names.pop(0)
    _require_fit(names, values)
    values = values or sorted(names)
    if not values:
        raise InputError("There are no names in this list", "Give a label value and a name on each line.")
    counts = Counter(names[value] for value in values)
    distinct = []
    networks = {}
    for value in values:
        name = names[value] or str(value)
        if counts[name] > 1:
            name = f"{name} ({value})"
        distinct.append(name)
        if entries[value].network:
            networks[name] = entries[value].network
    return RegionNames(tuple(distinct), networks)


def read_names(path: PathLike, values: Sequence[int] = ()) -> RegionNames:
    """``fitted_names`` of a file."""
    with opening(path, "region names"):
        return fitted_names(read_name_list(path, values), values)
