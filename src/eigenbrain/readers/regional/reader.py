"""The reader of ``--regional``: wide or long tables of regional values, joined by ID."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.data.id_column import ID
from eigenbrain.data.levels import usual_spellings
from eigenbrain.data.names import VALUE
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening
from eigenbrain.formats.numbers import is_missing, is_number
from eigenbrain.formats.tables import Table, name_key, read_table
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.extracted import SCAN, with_sidecar
from eigenbrain.readers.matching import Item, loose, tag_name
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regions import stated_regions, with_atlas

_REGION = ("region", "roi", "region_name", "roi_name", "parcel", "structname", "structure", "label_name")
_FEATURE = ("feature", "measure", "statistic", "metric", "variable")
_SCAN_COLUMNS = (SCAN, "ses", "run", "visit", "timepoint")
_ABOUT_SUBJECTS = {
    "",
    "unnamed:_0",
    "age",
    "sex",
    "gender",
    "site",
    "group",
    "diagnosis",
    "dx",
    "label",
    "fold",
}
_FREESURFER_SUMMARY = re.compile(
    r"([lr]h_?)?(MeanThickness|WhiteSurfArea|eTIV|EstimatedTotalIntraCranialVol|BrainSegVol|CortexVol|MaskVol"
    r"|CerebralWhiteMatterVol|CorticalWhiteMatterVol|SubCortGrayVol|TotalGrayVol|SupraTentorialVol|SurfaceHoles)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Block:
    """One table as items x keys values, where a key is a region and a feature."""

    path: PathLike
    items: list[Item]
    keys: list[tuple[str, str]]
    values: Array


def _id_column(table: Table, reading: Reading) -> int:
    named = next((index for name in (reading.id_name, ID) if (index := table.find(name)) is not None), None)
    known = set(map(loose, reading.sheet.ids))
    if named is not None and known & set(map(loose, table.text(named))):
        return named
    hits = [len(known & set(map(loose, table.text(column)))) for column in range(min(3, len(table.header)))]
    if not any(hits):
        if known & set(map(loose, table.header)):
            raise InputError(
                "The subjects run across the columns", "Transpose it, to a row for each subject."
            )
        cause = f"No ID of the sheet, such as {listing(reading.sheet.ids[:3])}, is in this table"
        raise InputError(cause, "Put the IDs in its first column, and check --id.")
    return max(range(len(hits)), key=lambda column: (hits[column], bool(table.header[column])))


def _items(table: Table, ids: int, tags: list[int]) -> list[Item]:
    names = [tag_name(table.header[column]) for column in tags]
    rows = zip(table.lines, table.text(ids), *(table.text(column) for column in tags))
    return [Item(name, f"line {line}", dict(zip(names, values))) for line, name, *values in rows]


def _wide(table: Table, ids: int, tags: list[int], columns: list[int]) -> Block:
    freesurfer = re.fullmatch(r"(?:[lr]h\..+\.|Measure:)(\w+)", table.header[ids], re.IGNORECASE)
    feature = freesurfer[1] if freesurfer else VALUE
    keys = []
    for name in (table.header[column] for column in columns):
        region, marked, own = name.rpartition("__")
        if freesurfer and name.casefold().endswith(f"_{feature.casefold()}"):
            name = name[: -len(feature) - 1]
        keys.append((region, own.casefold()) if marked else (name, feature.casefold()))
    if repeated := [region for (region, _), count in Counter(keys).items() if count > 1]:
        raise InputError(f"More than one column is named {listing(repeated)}", "Give each region one column.")
    return Block(str(table.path), _items(table, ids, tags), keys, table.numbers(columns))


def _long(
    table: Table, ids: int, tags: list[int], columns: list[int], region: int, feature: int | None
) -> Block:
    values, regions = table.numbers(columns), usual_spellings(table.text(region))
    measures = table.text(feature) if feature is not None else None
    items: dict[tuple[str, ...], Item] = {}
    cells: dict[tuple[str, str], dict[tuple[str, ...], float]] = defaultdict(dict)
    for row, item in enumerate(_items(table, ids, tags)):
        items.setdefault(scan := (item.id, *item.tags.values()), item)
        for column, value in zip(columns, values[row].tolist()):
            parts = [] if measures is None else [measures[row]]
            name = " ".join(parts + [table.header[column]] * (len(columns) > 1 or not parts))
            known = cells[regions[row], name.casefold()]
            if scan in known or not regions[row]:
                cause = f"repeats {regions[row]} for subject {item.id}" if regions[row] else "names no region"
                raise InputError(
                    f"Line {table.lines[row]} {cause}", "Give each value once, with its region and session."
                )
            known[scan] = value
    require_within("regions", len({name for name, _ in cells}))
    require_within("bytes of array data", 8 * len(items) * len(cells))
    grid = np.array([[known.get(scan, np.nan) for known in cells.values()] for scan in items])
    return Block(str(table.path), list(items.values()), list(cells), grid)


def _is_remarks(cells: Array) -> bool:
    return not any(map(is_number, cells)) and not all(map(is_missing, cells))


def _read_block(path: PathLike, reading: Reading) -> Block:
    with opening(path, "a table"):
        table = read_table(path, [ID, reading.id_name])
        reading.digest(path)
        ids, keys = _id_column(table, reading), [name_key(name) for name in table.header]
        region, feature = (
            next((keys.index(n) for n in names if n in keys), None) for names in (_REGION, _FEATURE)
        )
        others = [column for column in range(len(keys)) if column not in (ids, region, feature)]
        tags = [column for column in others if tag_name(keys[column]) in _SCAN_COLUMNS]
        # A column of the sheet, such as age or the label, must never pose as a region.
        in_sheet = {name_key(name) for name in reading.sheet.table.header} | _ABOUT_SUBJECTS
        columns = [c for c in others if "__" in table.header[c]] if region is None else []
        columns = columns or [
            column
            for column in others
            if column not in tags
            and keys[column] not in in_sheet
            and not _FREESURFER_SUMMARY.match(keys[column])
        ]
        columns = [column for column in columns if not _is_remarks(table.cells[:, column])]
        if region is not None:  # Beside a value column, others such as a label number describe the region.
            columns = [column for column in columns if keys[column] == VALUE] or columns
        if not columns:
            cause = "No column holds regional values; columns that are also in the sheet do not count"
            raise InputError(cause, "Keep the values in a table of their own, or name them region__feature.")
        if ignored := [table.header[c] for c in others if c not in {*columns, *tags} and table.header[c]]:
            reading.findings.notes.append(
                f"These columns of {Path(path).name} are not regions: {listing(ignored)}."
            )
        if region is None:
            return _wide(table, ids, tags, columns)
        return _long(table, ids, tags, columns, region, feature)


def _combine(blocks: list[Block]) -> list[Block]:
    """Stack tables of the same columns and other subjects. Name a bare feature after its file, if needed."""
    combined: list[Block] = []
    for block in blocks:
        names = {loose(item.id) for item in block.items}
        for index, other in enumerate(combined):
            if set(other.keys) == set(block.keys) and names.isdisjoint(
                loose(item.id) for item in other.items
            ):
                place = {key: column for column, key in enumerate(block.keys)}
                values = np.vstack([other.values, block.values[:, [place[key] for key in other.keys]]])
                combined[index] = replace(other, items=other.items + block.items, values=values)
                break
        else:
            combined.append(block)
    counts = Counter(key for block in combined for key in block.keys)
    if any(count > 1 and feature == VALUE for (_, feature), count in counts.items()):
        combined = [
            replace(b, keys=[(r, Path(b.path).stem.casefold() if f == VALUE else f) for r, f in b.keys])
            for b in combined
        ]
    seen: dict[tuple[str, str], PathLike] = {}
    for block in combined:
        if clash := next((key for key in block.keys if key in seen), None):
            raise InputError(
                f"{' '.join(clash)} is also in {seen[clash]}", "Give each value once.", block.path
            )
        seen |= dict.fromkeys(block.keys, block.path)
    return combined


def read_regional(reading: Reading) -> Loaded:
    """Subjects x regions x features, with NaN where a table has no value."""
    blocks, known = [], len(reading.findings.problems)
    for path in reading.options.tables:
        with reading.findings.collecting(path):
            blocks.append(_read_block(path, reading))
    if len(reading.findings.problems) > known:
        reading.findings.raise_problems()
    blocks = _combine(blocks)
    regions, features = (
        {name: index for index, name in enumerate(dict.fromkeys(key[part] for b in blocks for key in b.keys))}
        for part in (0, 1)
    )
    require_within("regions", len(regions), blocks[0].path)
    require_within(
        "bytes of array data", 8 * len(regions) * len(features) * len(blocks[0].items), blocks[0].path
    )
    joined: list[dict[int, list[Scan]]] = [defaultdict(list) for _ in blocks]
    for block, by_row in zip(blocks, joined):
        for scan in reading.join(block.items, block.path, "row"):
            by_row[scan.row].append(scan)
    cells = [([regions[r] for r, _ in block.keys], [features[f] for _, f in block.keys]) for block in blocks]

    def assemble(scan: Scan) -> Array | None:
        values = np.full((len(regions), len(features)), np.nan)
        for block, by_row, cell in zip(blocks, joined, cells):
            own = by_row[scan.row]
            same = (
                [scan]
                if block is blocks[0]
                else own
                if len(own) < 2
                else [o for o in own if o.tags == scan.tags]
            )
            if len(same) > 1 or (own and len(own) != len(joined[0][scan.row])) or (own and not same):
                raise InputError(
                    "The tables' repeated scans cannot be paired", "Give each table a session column."
                )
            if not same:
                return None
            values[cell] = block.values[same[0].index]
        if np.isnan(values).all():
            reading.lacks(scan.id, "Every value is empty", "Fill the row in", blocks[0].path)
            return None
        return values

    scans = [
        replace(s, place=f"{blocks[0].path}, {s.place}") for own in list(joined[0].values()) for s in own
    ]
    data = reading.each(scans, assemble)
    description = Description("regional", tuple(regions), features=tuple(features))
    description = with_atlas(with_sidecar(blocks[0].path, description), stated_regions(reading, "regional"))
    return Loaded(list(data), np.array(list(data.values())), description)
