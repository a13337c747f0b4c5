"""One table as scans x columns of values, and how several tables go together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.names import VALUE
from eigenbrain.errors import InputError
from eigenbrain.formats.headings.layouts import Key
from eigenbrain.readers.matching import Item, loose


@dataclass(frozen=True, kw_only=True)
class Block:
    """``values`` has shape (n_items, n_keys)."""

    path: str
    noun: str
    items: list[Item]
    keys: list[Key]
    values: Array
    #: What each column is that is no region, and the text of those that have a value for each item.
    roles: Mapping[str, str]
    set_aside: Mapping[str, Array]
    #: Every name that --columns and --drop could refer to.
    names: Sequence[str]


def _has_other_subjects(block: Block, other: Block) -> bool:
    """Whether two tables have the same columns and no subject in common, as those of two sites do."""
    ids = {loose(item.id) for item in block.items}
    return set(block.keys) == set(other.keys) and ids.isdisjoint(loose(item.id) for item in other.items)


def _stack(upper: Block, lower: Block) -> Block:
    place = {key: column for column, key in enumerate(lower.keys)}
    lower_values = lower.values[:, [place[key] for key in upper.keys]]
    set_aside = {}
    for heading in (*upper.set_aside, *lower.set_aside):
        parts = [part.set_aside.get(heading, [""] * len(part.items)) for part in (upper, lower)]
        set_aside[heading] = np.array([*parts[0], *parts[1]], dtype=object)
    values = np.vstack([upper.values, lower_values])
    return replace(upper, items=upper.items + lower.items, values=values, set_aside=set_aside)


def _with_feature(block: Block, feature: str) -> Block:
    """A block in which the columns that name no feature have this one."""
    keys = [Key(key.region, feature) if key.feature in (None, VALUE) else key for key in block.keys]
    return replace(block, keys=keys)


def _require_no_clash(blocks: list[Block]) -> None:
    path_of: dict[Key, str] = {}
    for block in blocks:
        for key in block.keys:
            if key in path_of:
                cause = f"{key.region} {key.feature} is also in {path_of[key]}"
                raise InputError(cause, "Give each value once.", block.path)
        path_of |= dict.fromkeys(block.keys, block.path)


def combine(blocks: list[Block]) -> list[Block]:
    """Stack tables of the same columns and other subjects. Name a bare feature after its file, if needed."""
    combined: list[Block] = []
    for block in (_with_feature(block, VALUE) for block in blocks):
        for index, other in enumerate(combined):
            if _has_other_subjects(block, other):
                combined[index] = _stack(other, block)
                break
        else:
            combined.append(block)
    counts = Counter(key for block in combined for key in block.keys)
    if any(count > 1 and key.feature == VALUE for key, count in counts.items()):
        combined = [_with_feature(block, Path(block.path).stem.casefold()) for block in combined]
    _require_no_clash(combined)
    return combined
