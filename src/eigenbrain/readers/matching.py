"""Joining the rows of the sheet to files or table rows, by ID and never by position."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from eigenbrain.data.participants import Sheet
from eigenbrain.formats.tables.numbers import is_missing
from eigenbrain.formats.tables.table import name_key

_ENTITY = re.compile(r"(?<![a-zA-Z\d])(ses|task|acq|dir|run|trc|rec)-([a-zA-Z\d]+)")
_PREFIX = re.compile(r"^(sub|ses|run)[-_]?(?=\d)|^(sub|ses|run)-")
_PADDED_NUMBER = re.compile(r"0*(\d+)(\.0)?")
_TAG_NAMES = {"session": "ses", "session_id": "ses", "run_id": "run"}


@dataclass(frozen=True)
class Item:
    """A file, or a row of a table, that may belong to a subject. ``tags`` tell repeated scans apart."""

    id: str
    place: str
    tags: Mapping[str, str] = field(default_factory=dict)


def loose(identifier: str) -> str:
    """An ID or tag without case, BIDS prefix and leading zeros.

    >>> loose("sub-007"), loose("7.0"), loose("P007")
    ('7', '7', 'p007')
    """
    bare = _PREFIX.sub("", identifier.casefold())
    number = _PADDED_NUMBER.fullmatch(bare)
    if number:
        return number[1]
    return bare


def bids_tags(path: str) -> dict[str, str]:
    """The session, run and like entities in a BIDS path."""
    return dict(_ENTITY.findall(path))


def tag_name(column: str) -> str:
    """The BIDS entity that a column stands for, or else its own name."""
    key = name_key(column)
    return _TAG_NAMES.get(key, key)


def spellings(ids: Collection[str], others: Collection[str]) -> dict[str, str]:
    """For each ID, how ``others`` spell it: exactly, or loosely where that is one-to-one."""
    exact = set(others)
    id_counts = Counter(map(loose, set(ids)))
    other_counts = Counter(map(loose, exact))
    other_by_key = {loose(other): other for other in exact}
    spelt = {}
    for identifier in ids:
        key = loose(identifier)
        if identifier in exact:
            spelt[identifier] = identifier
        elif id_counts[key] == other_counts[key] == 1:
            spelt[identifier] = other_by_key[key]
    return spelt


def column_holding(sheet: Sheet, ids: Collection[str]) -> str | None:
    """The column of the sheet that holds most of some IDs, if it holds more than the ID column does.

    Plain numbers match by chance, so only other IDs count.
    """
    keys = {loose(identifier) for identifier in ids if not identifier.replace(".", "").isdecimal()}
    table = sheet.table
    hits = [len(keys.intersection(map(loose, table.text(column)))) for column in range(len(table.header))]
    best = hits.index(max(hits))
    if hits[best] > hits[sheet.id_column] and 2 * hits[best] >= min(len(keys), len(sheet.ids)):
        return table.header[best] or None
    return None


def _is_of_another_session(sheet: Sheet, row: int, item: Item) -> bool:
    """Whether a row and an item name different sessions in one way, and not one session in two ways.

    A column headed ses alone is left out, since it may be socioeconomic status.
    """
    heading = sheet.first_named("session", "session_id")
    if heading is None or "ses" not in item.tags:
        return False
    sessions = sheet.table.cells[:, sheet.table.index(heading)]
    of_row = loose(sessions[row].strip())
    of_item = loose(item.tags["ses"])
    if of_row == of_item or is_missing(of_row) or is_missing(of_item):
        return False
    differ_in_numbers = re.sub(r"\d+", "0", of_row) == re.sub(r"\d+", "0", of_item)
    return differ_in_numbers or any(loose(session.strip()) == of_item for session in set(sessions))


def share_out(sheet: Sheet, rows: Sequence[int], items: Sequence[Item]) -> list[list[int]] | None:
    """Which items of one ID belong to which of its rows. None if nothing tells the rows apart."""
    if len(rows) == len(items) == 1:
        if _is_of_another_session(sheet, rows[0], items[0]):
            return [[]]
        return [[0]]
    tag_columns = {
        tag_name(heading): column
        for column, heading in enumerate(sheet.table.header)
        if column != sheet.id_column and all(tag_name(heading) in item.tags for item in items)
    }
    cells = sheet.table.cells
    row_tags = [tuple(loose(cells[row, column].strip()) for column in tag_columns.values()) for row in rows]
    item_tags = [tuple(loose(item.tags[name]) for name in tag_columns) for item in items]
    if len(set(row_tags)) < len(rows) and len(items) > 1:
        return None
    return [[index for index, tags in enumerate(item_tags) if tags == wanted] for wanted in row_tags]
