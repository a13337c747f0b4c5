"""Tables with a row for each region of each scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.levels import spelling_key
from eigenbrain.data.names import VALUE
from eigenbrain.errors import InputError
from eigenbrain.formats.headings import layouts
from eigenbrain.formats.headings.column_patterns import matching_any, matching_columns
from eigenbrain.formats.headings.layouts import Key
from eigenbrain.formats.headings.titles import counts_up
from eigenbrain.formats.tables.cells import cell_text, commonest
from eigenbrain.formats.tables.table import name_key
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import names_of
from eigenbrain.readers.reading import Reading
from eigenbrain.readers.regional.blocks import Block
from eigenbrain.readers.regional.columns import BY_OPTION, Candidates, sort_columns
from eigenbrain.readers.regional.rows import Rows
from eigenbrain.readers.regional.wide import sheet_text

_FEWEST_UNKNOWN_REGIONS = 3


@dataclass(frozen=True)
class LongLayout:
    """The columns that say which value a row holds."""

    region: int
    feature: int | None
    hemisphere: int | None


def _first(rows: Rows, family: layouts.Headings) -> int | None:
    return next((column for column in rows.columns if rows.table.header[column] in family), None)


def _is_fixed_by(groups: Sequence[object], cells: Array) -> bool:
    """Whether all rows of a group have the same cell."""
    return len(set(zip(groups, cells))) == len(set(groups))


def _region_by_values(rows: Rows) -> int | None:
    """The column of words that comes back for every scan, where no heading says which it is."""
    table = rows.table
    words = [column for column in rows.columns if table.is_text(column)]
    rows_a_scan = commonest(np.bincount(rows.scans).tolist())[0]
    n_numeric = len(rows.columns) - len(words)
    is_one_file = rows.noun == "row"
    # Otherwise the rows are more likely a person's visits.
    if is_one_file and rows_a_scan < max(_FEWEST_UNKNOWN_REGIONS, n_numeric):
        return _first_region_number(rows)
    n_levels = {
        column: len(set(table.cells[:, column]))
        for column in words
        if table.header[column] not in layouts.OCCASIONS
        and table.header[column] not in layouts.FEATURE_NAMES
        and not _is_fixed_by(rows.scans, table.cells[:, column])
    }
    recurring = [column for column, count in n_levels.items() if count <= 2 * rows_a_scan]
    if recurring:
        return max(recurring, key=n_levels.__getitem__)
    number = _first_region_number(rows)
    has_occasions = _first(rows, layouts.OCCASIONS) is not None
    if number is None and not has_occasions and (not is_one_file or rows_a_scan > 2 * n_numeric):
        raise InputError(
            f"The table has {rows_a_scan} rows for a scan, and no column that names their regions",
            "Head that column region; or, if the rows are repeated scans, add a session column.",
        )
    return number


def _first_region_number(rows: Rows) -> int | None:
    """A column such as ``label`` or ``index``, if it differs within scans and recurs across them."""
    table = rows.table
    most_rows = np.bincount(rows.scans).max()
    columns = [column for column in rows.columns if table.header[column] in layouts.REGION_NUMBERS]
    for column in sorted(columns, key=lambda column: not table.is_text(column)):
        cells = table.cells[:, column]
        if len(set(zip(rows.scans, cells))) == len(cells) and len(set(cells)) == most_rows:
            return column
    return None


def find_long_layout(rows: Rows) -> LongLayout | None:
    """How a table is long, or None if it is wide."""
    if len(set(rows.scans)) == len(rows.scans):
        return None
    region = _first(rows, layouts.REGION_NAMES)
    if region is None:
        region = _region_by_values(rows)
    if region is None:
        return None
    hemisphere = _first(rows, layouts.HEMISPHERES)
    if hemisphere == region:
        hemisphere = None
    return LongLayout(region=region, feature=_first(rows, layouts.FEATURE_NAMES), hemisphere=hemisphere)


def _region_names(rows: Rows, layout: LongLayout) -> list[str]:
    """Each row's region, under its first spelling, and with its side unless the name tells that."""
    table = rows.table
    usual: dict[str, str] = {}
    typed = table.text(layout.region)
    spelt = {name: usual.setdefault(spelling_key(name), name) for name in dict.fromkeys(typed)}
    names = [spelt[name] for name in typed]
    if "" in spelt:
        raise InputError(f"Line {table.lines[names.index('')]} names no region", "Fill it in.")
    if layout.hemisphere is None:
        return names
    sides = table.text(layout.hemisphere)
    if _is_fixed_by(names, sides):
        return names
    return [f"{side}_{name}".lstrip("_") for side, name in zip(sides, names)]


def _column_roles(reading: Reading, rows: Rows, columns: list[int], regions: list[str]) -> dict[int, str]:
    """What each column is that holds no regional values."""
    table = rows.table
    headings = [table.header[column] for column in columns]
    chosen = matching_any(headings, reading.options.columns)
    dropped = matching_any(headings, reading.options.drop)
    has_value_column = VALUE in map(name_key, headings)
    has_several_scans = len(set(rows.scans)) > 1
    roles = {}
    for place, (column, heading) in enumerate(zip(columns, headings)):
        cells = table.cells[:, column]
        if _is_fixed_by(rows.scans, cells) and len(columns) > 1:
            roles[column] = layouts.ABOUT_SUBJECT
        elif place in dropped or (chosen and place not in chosen):
            roles[column] = BY_OPTION
        elif table.is_text(column):
            roles[column] = "text"
        elif heading in layouts.ROW_NUMBERS or heading in layouts.REGION_NUMBERS:
            roles[column] = "row or region numbers"
        elif chosen or name_key(heading) == VALUE or len(columns) == 1:
            continue
        elif has_value_column or (has_several_scans and _is_fixed_by(regions, cells)):
            roles[column] = "about the region"
        elif counts_up(cells, fewest=1):
            roles[column] = "row or region numbers"
    return roles


def _feature_name(measure: str | None, heading: str, is_only_column: bool) -> str:
    if measure is None:
        return heading.casefold()
    if is_only_column:
        return measure.casefold()
    return f"{measure} {heading}".casefold()


def _pivot(rows: Rows, layout: LongLayout, regions: list[str], columns: list[int]) -> tuple[list[Key], Array]:
    """The keys, and a scans x keys array with NaN where the table has no row."""
    table = rows.table
    measures: list[str | None] = [None] * len(regions)
    if layout.feature is not None:
        measures = [measure.casefold() for measure in table.text(layout.feature)]
    slots = {pair: slot for slot, pair in enumerate(dict.fromkeys(zip(regions, measures)))}
    slot_of_row = [slots[pair] for pair in zip(regions, measures)]
    seen = set()
    for row, cell in enumerate(zip(rows.scans, slot_of_row)):
        if cell in seen:
            raise InputError(
                f"Line {table.lines[row]} repeats {regions[row]} for subject {rows.items[row].id}",
                "Give each value once: tell rows apart by a column headed session, hemisphere or feature.",
            )
        seen.add(cell)
    n_scans = max(rows.scans) + 1
    require_within("regions", len(set(regions)))
    require_within("bytes of array data", 8 * n_scans * len(slots) * len(columns))
    values = np.full((n_scans, len(slots), len(columns)), np.nan)
    values[rows.scans, slot_of_row] = table.numbers(columns)
    keys = [
        Key(region, _feature_name(measure, table.header[column], len(columns) == 1))
        for region, measure in slots
        for column in columns
    ]
    return keys, values.reshape(n_scans, -1)


def long_block(reading: Reading, rows: Rows, layout: LongLayout) -> Block:
    """The regions of a long table. --columns and --drop can name its columns or its regions."""
    table = rows.table
    reading.record(f"Regions in {Path(str(table.path)).name}", table.header[layout.region], "recognised")
    names = _region_names(rows, layout)
    others = [
        column for column in rows.columns if column not in (layout.region, layout.feature, layout.hemisphere)
    ]
    column_roles = _column_roles(reading, rows, others, names)
    keys, values = _pivot(rows, layout, names, [column for column in others if column not in column_roles])
    patterns = names_of(reading.options.columns)
    candidates = Candidates(
        headings=[key.region for key in keys],
        numbers=lambda places: values[:, places],
        keys=keys,
        spent_patterns=[
            pattern for pattern in patterns if pattern != "*" and matching_columns(table.header, pattern)
        ],
    )
    regions = sort_columns(reading, candidates)
    first_rows = np.unique(rows.scans, return_index=True)[1]
    set_aside = {
        table.header[column]: sheet_text(table, column)[first_rows]
        for column, role in column_roles.items()
        if role == layouts.ABOUT_SUBJECT
    }
    for place in regions.roles:
        set_aside.setdefault(
            keys[place].region, np.array(list(map(cell_text, values[:, place])), dtype=object)
        )
    roles = {table.header[column]: role for column, role in column_roles.items()}
    return Block(
        path=str(table.path),
        noun=rows.noun,
        items=[rows.items[row] for row in first_rows],
        keys=regions.keys,
        values=regions.values,
        roles=roles | {keys[place].region: role for place, role in regions.roles.items()},
        set_aside=set_aside,
        names=[*table.header, *dict.fromkeys(names)],
    )
