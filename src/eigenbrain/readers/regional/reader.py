"""The reader of ``--regional``: tables of regional values, joined by ID."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.errors import Findings, InputError, listing
from eigenbrain.formats.headings.column_patterns import require_matches
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.extracted import with_sidecar
from eigenbrain.readers.finding import scans_of_items
from eigenbrain.readers.patterns import has_placeholder, matching_files
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regional.blocks import Block, combine
from eigenbrain.readers.regional.columns import record_set_aside
from eigenbrain.readers.regional.long import find_long_layout, long_block
from eigenbrain.readers.regional.rows import rows_of_files, rows_of_table
from eigenbrain.readers.regional.wide import wide_block
from eigenbrain.readers.regions import fits_atlas, stated_regions, with_atlas


def _read_block(reading: Reading, path: PathLike) -> Block:
    if has_placeholder(path) and not Path(path).is_file():
        rows = rows_of_files(reading, path)
    else:
        rows = rows_of_table(reading, path)
    layout = find_long_layout(rows)
    if layout is None:
        return wide_block(reading, rows)
    return long_block(reading, rows, layout)


def _tables(reading: Reading) -> list[PathLike]:
    """The tables and patterns that were given, with each wildcard as the files that it stands for."""
    tables: list[PathLike] = []
    for path in reading.options.tables:
        if has_placeholder(path) or Path(path).is_file():
            tables.append(path)
        else:
            tables += matching_files(path) or [path]
    return tables


def _read_blocks(reading: Reading) -> list[Block]:
    """Every table, or the problems of them all."""
    blocks = []
    failures = Findings()
    for path in _tables(reading):
        with failures.collecting(path):
            blocks.append(_read_block(reading, path))
    failures.raise_problems()
    names = [name for block in blocks for name in block.names]
    require_matches(names, reading.options)
    return blocks


def _paired(scan: Scan, siblings: list[Scan], others: list[Scan]) -> Scan:
    """Which of a row's scans in another table is this one. ``siblings`` are the row's in the first table."""
    same = others
    if len(others) > 1:
        same = [other for other in others if other.tags == scan.tags]
    if len(same) != 1 or len(others) != len(siblings):
        cause = "The tables' repeated scans cannot be paired"
        raise InputError(cause, "Give each table a session column.")
    return same[0]


def _join(reading: Reading, blocks: list[Block]) -> dict[Scan, list[int]]:
    """The scans that every table has, each with its item in every table."""
    by_row: list[dict[int, list[Scan]]] = []
    for block in blocks:
        by_row.append(defaultdict(list))
        for scan in scans_of_items(reading, block.items, block.path, block.noun):
            by_row[-1][scan.row].append(scan)
    first, *rest = by_row
    is_empty = [np.asarray(np.isnan(block.values).all(1)) for block in blocks]

    def find_items(scan: Scan) -> list[int] | None:
        if not all(scan.row in other for other in rest):
            return None
        items = [scan.index, *(_paired(scan, first[scan.row], other[scan.row]).index for other in rest)]
        if all(empty[item] for empty, item in zip(is_empty, items)):
            reading.lacks(scan.id, "Every value is empty", "Fill the row in", blocks[0].path)
            return None
        return items

    scans = [scan for siblings in first.values() for scan in siblings]
    if blocks[0].noun == "row":
        scans = [replace(scan, place=f"{blocks[0].path}, {scan.place}") for scan in scans]
    return reading.each(scans, find_items)


def _describe(blocks: list[Block], roles: Mapping[str, str]) -> Description:
    keys = [key for block in blocks for key in block.keys]
    regions = tuple(dict.fromkeys(key.region for key in keys))
    features = tuple(dict.fromkeys(str(key.feature) for key in keys))
    require_within("regions", len(regions), blocks[0].path)
    n_values = len(blocks[0].items) * len(regions) * len(features)
    require_within("bytes of array data", 8 * n_values, blocks[0].path)
    return Description("regional", regions, features=features, not_regions=tuple(roles))


def _assemble(blocks: list[Block], items: Array, description: Description) -> Array:
    """Scans x regions x features, from the item of each scan in each block."""
    region_place = {name: place for place, name in enumerate(description.regions)}
    feature_place = {name: place for place, name in enumerate(description.features)}
    values = np.full((len(items), *description.shape), np.nan)
    for block, rows in zip(blocks, items.T):
        regions = [region_place[key.region] for key in block.keys]
        features = [feature_place[str(key.feature)] for key in block.keys]
        values[:, regions, features] = block.values[rows]
    return values


def _on_atlas(reading: Reading, description: Description) -> Description:
    """The regions with their atlas. One that other inputs share is passed over if it has other regions."""
    n_choices = len(reading.choices)
    stated = stated_regions(reading, "regional")
    is_shared = "atlas" in reading.options.shared
    if is_shared and not fits_atlas(description, stated):
        del reading.choices[n_choices:]
        reading.record("Atlas", "none: the one given has other regions", "only reading")
        reading.declined.add("atlas")
        return description
    return with_atlas(description, stated)


def read_regional(reading: Reading) -> Loaded:
    """Subjects x regions x features, with NaN where a table has no value."""
    tables = _read_blocks(reading)
    roles = {heading: role for table in tables for heading, role in table.roles.items()}
    empty = [table for table in tables if not table.keys]
    # --columns may pass over a whole table, such as that of the other hemisphere.
    if len(empty) == len(tables) or (empty and not reading.options.columns):
        cause = f"No column holds regional values: {listing(empty[0].roles) or 'none'} were set aside"
        raise InputError(cause, "Name the regions with --columns.", empty[0].path)
    blocks = combine([table for table in tables if table.keys])
    description = _describe(blocks, roles)
    record_set_aside(reading, roles)
    basis = reading.basis("columns")
    reading.record("Regions", f"{len(description.regions)}: {listing(description.regions, 4)}", basis)
    reading.record("Features", listing(description.features), basis)
    joined = _join(reading, blocks)
    items = np.array(list(joined.values()))
    values = _assemble(blocks, items, description)
    set_aside: dict[str, Array] = {}
    for block, rows in zip(blocks, items.T):
        for heading, cells in block.set_aside.items():
            set_aside.setdefault(heading, cells[rows])
    description = with_sidecar(blocks[0].path, description, reading.findings.notes)
    return Loaded(list(joined), values, _on_atlas(reading, description), set_aside=set_aside)
