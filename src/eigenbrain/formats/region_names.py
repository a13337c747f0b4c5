"""Region names from a table, a bare list, XML or a FreeSurfer lookup table."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from eigenbrain.errors import InputError, listing
from eigenbrain.formats.cells import commonest, extent, is_comment, read_grid
from eigenbrain.formats.files import opening, read_text
from eigenbrain.formats.numbers import is_number
from eigenbrain.formats.tables import name_key, tidy
from eigenbrain.options.declaration import PathLike

_BACKGROUND = ("background", "unknown", "none", "???")
_HEADINGS = ("name", "names", "roi_name", "region_name", "region", "regions", "label", "labels", "roi")
_VALUE_HEADINGS = ("value", "label_value", "roi_label", "label", "id", "index")
#: Names by label value, or a bare list.
Names = dict[int, str] | list[str]


def _is_whole(cell: str) -> bool:
    return bool(re.fullmatch(r"\d+(\.0*)?", cell, re.ASCII))


def _from_xml(path: PathLike) -> Names:
    root = ElementTree.fromstring(read_text(path).strip())
    # FSL numbers the volumes of a probabilistic atlas from 0, and its label image from 1.
    shift = (root.findtext(".//type") or "").strip().lower().startswith("probab")
    return {
        int(label.get("index") or label.findtext("index") or "") + shift: tidy(
            label.findtext("name") or label.text or ""
        )
        for label in root.iter("label")
    }


def _from_rows(path: PathLike, values: Sequence[int]) -> Names:
    grid = read_grid(path)
    rows = [[tidy(cell) for cell in row[: extent(row)]] for row in grid.rows if not is_comment(row)]
    if grid.delimiter == " " and not any(_is_whole(row[0]) for row in rows):
        keyed = len({len(row) for row in rows[1:]}) == 1 and len({row[-1] for row in rows}) == len(rows)
        rows = (
            rows
            if keyed and all(_is_whole(row[-1]) for row in rows[1:])
            else [[" ".join(row)] for row in rows]
        )
    elif grid.delimiter == " " and not all(is_number(row[-1]) for row in rows[1:]):
        rows = [[row[0], " ".join(row[1:])] for row in rows]  # A value, then a name with spaces.
    width = commonest(map(len, rows))[0]
    rows = rows[next(index for index, row in enumerate(rows) if len(row) >= width) :]
    headings = [name_key(cell) for cell in rows[0]]
    has_header = bool({*_HEADINGS, *_VALUE_HEADINGS} & set(headings)) or (
        any(map(_is_whole, rows[-1])) and not any(map(_is_whole, rows[0]))
    )
    if short := [row for row in rows if len(row) < min(width, 2)]:
        raise InputError(f"The entry {short[0][0]!r} lacks a name or a value", "Complete or remove it.")
    columns = dict(zip(headings if has_header else map(str, range(width)), zip(*rows[has_header:])))
    texts = [name for name, cells in columns.items() if not all(map(is_number, cells))]
    keys = [n for n, cells in columns.items() if all(map(_is_whole, cells))]
    if not texts:
        raise InputError("No column holds region names", "Give a label value and a name on each line.")
    # Of a code and a name, the name is the longer.
    longest = max(texts, key=lambda name: (len(set(columns[name])), len("".join(columns[name]))))
    names = columns[next((name for name in _HEADINGS if name in texts), longest)]
    if not keys:
        return list(names)
    wanted = set(values)
    key = max(keys, key=lambda n: (len(wanted & {int(float(c)) for c in columns[n]}), n in _VALUE_HEADINGS))
    numbers = [int(float(cell)) for cell in columns[key]]
    if repeated := [
        number for number, count in Counter(n for n, _ in set(zip(numbers, names))).items() if count > 1
    ]:
        raise InputError(
            f"The label values {listing(repeated)} have more than one name", "Give each one name."
        )
    return dict(zip(numbers, names))


def read_names(path: PathLike, values: Sequence[int] = ()) -> tuple[str, ...]:
    """The name of each label value; without values, every name in order. An unnamed value names itself."""
    with opening(path, "region names"):
        found = _from_xml(path) if Path(path).suffix.lower() == ".xml" else _from_rows(path, values)
        if isinstance(found, list):
            found = found[1:] if found[0].casefold() in _BACKGROUND and len(found) != len(values) else found
            if values and len(found) != len(values):
                cause = f"The list has {len(found)} names, but the atlas has {len(values)} regions"
                raise InputError(cause, "Give each name its label value, in a second column.")
            found = dict(zip(values or range(1, len(found) + 1), found))
        if found.get(0, "").casefold() in _BACKGROUND:
            del found[0]
        if values and 0 in found and sorted(found) == [value - 1 for value in values]:
            cause = "The names are numbered from 0, but the atlas's labels start at 1"
            raise InputError(cause, "Give each name the value that it has in the atlas.")
        values = values or sorted(found)
        if not found or 2 * sum(value in found for value in values) < len(values):
            raise InputError(
                "These names do not fit the atlas's label values", "Give the list of this atlas."
            )
        names = [found.get(value) or str(value) for value in values]
        counts = Counter(names)
        return tuple(f"{name} ({value})" if counts[name] > 1 else name for name, value in zip(names, values))
