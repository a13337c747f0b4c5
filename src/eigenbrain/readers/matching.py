"""Joining the rows of the sheet to files or table rows, by ID and never by position."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from eigenbrain.data.participants import Sheet
from eigenbrain.formats.tables import name_key

_ENTITY = re.compile(r"(?<![a-zA-Z\d])(ses|task|acq|dir|run|trc|rec)-([a-zA-Z\d]+)")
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
    bare = re.sub(r"^(sub|ses|run)[-_]?(?=\d)|^(sub|ses|run)-", "", identifier.casefold())
    return number[1] if (number := re.fullmatch(r"0*(\d+)(\.0)?", bare)) else bare


def bids_tags(path: str) -> dict[str, str]:
    """The session, run and like entities in a BIDS path."""
    return dict(_ENTITY.findall(path))


def tag_name(column: str) -> str:
    return _TAG_NAMES.get(name_key(column), name_key(column))


def spellings(ids: Collection[str], found: Collection[str]) -> dict[str, str]:
    """For each ID, how ``found`` spells it: exactly, or loosely where that is one-to-one."""
    own, theirs = (Counter(map(loose, set(names))) for names in (ids, found))
    spelt = {loose(name): name for name in found}
    inexact = {name: spelt[loose(name)] for name in ids if own[loose(name)] == theirs[loose(name)] == 1}
    return inexact | {name: name for name in set(ids) & set(found)}


def share_out(sheet: Sheet, rows: Sequence[int], items: Sequence[Item]) -> list[list[int]] | None:
    """Which items of one ID belong to which of its rows. None if nothing tells the rows apart."""
    if len(rows) == len(items) == 1:
        return [[0]]
    columns = {
        tag_name(name): column
        for column, name in enumerate(sheet.table.header)
        if column != sheet.id_column and all(tag_name(name) in item.tags for item in items)
    }
    own = [
        tuple(loose(sheet.table.cells[row, column].strip()) for column in columns.values()) for row in rows
    ]
    theirs = [tuple(loose(item.tags[name]) for name in columns) for item in items]
    if len(set(own)) < len(own) and len(items) > 1:
        return None
    return [[index for index, tags in enumerate(theirs) if tags == wanted] for wanted in own]
