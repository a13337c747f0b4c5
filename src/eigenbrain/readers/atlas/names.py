"""An atlas's region names: from a file, from a list beside the atlas, or from a list in memory."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenbrain.errors import InputError
from eigenbrain.formats.bids_sidecars import stem_of
from eigenbrain.formats.tables.cells import cell_text
from eigenbrain.formats.tables.region_names import (
    Entry,
    NameList,
    RegionNames,
    fitted_names,
    name_list_of,
    read_name_list,
    read_names,
)
from eigenbrain.formats.tables.table import tidy
from eigenbrain.options.in_memory import is_path

_NAME_SUFFIXES = (".tsv", ".txt", ".xml", ".csv")
_SAMPLING = re.compile(r"(?<![^_])(space|res|den)-[a-zA-Z\d]+_")
_FORMS = "Give a file, a list of names, a dict from label value to name, or a DataFrame."


def _entry(name: Any) -> Entry:
    if isinstance(name, bytes):
        name = name.decode(errors="replace")
    if not isinstance(name, str):
        raise InputError(f"A region's name cannot be {name!r:.40}", _FORMS)
    return Entry(tidy(name))


def _rows_of(frame: Any) -> list[list[str]]:
    """A DataFrame as text. An index that does more than count from 0 may hold the label values."""
    rows = [list(frame.columns), *map(list, frame.itertuples(index=False))]
    if list(frame.index) != list(range(len(frame))):
        for row, key in zip(rows, [frame.index.name or "label_value", *frame.index]):
            row.append(key)
    return [[cell_text(cell) for cell in row] for row in rows]


def _entries_in_memory(labels: Any, values: Sequence[int]) -> NameList:
    import pandas as pd

    if isinstance(labels, pd.Series):
        labels = labels.to_frame("name")
    if isinstance(labels, pd.DataFrame) and not labels.empty:
        return name_list_of(_rows_of(labels), values)
    if isinstance(labels, Mapping):
        if not all(cell_text(value).isdecimal() for value in labels):
            raise InputError("The keys of the region names are not all label values", _FORMS)
        return {int(value): _entry(name) for value, name in labels.items()}
    if not isinstance(labels, Iterable) or isinstance(labels, set) or getattr(labels, "ndim", 1) != 1:
        raise InputError(f"This {type(labels).__name__} is no list of region names", _FORMS)
    return [_entry(name) for name in labels]


def given_names(labels: Any, values: Sequence[int] = ()) -> RegionNames:
    """The names in ``--atlas-labels`` for some label values; without values, all of them."""
    if is_path(labels):
        return read_names(labels, values)
    return fitted_names(_entries_in_memory(labels, values), values)


def files_beside(image: Path) -> list[Path]:
    """Files that share an atlas's name, and so may hold its region names."""
    stem = stem_of(image)
    # A dlabel has names of its own. Text beside it is more likely Workbench's list, which they came from.
    suffixes = (".tsv",) if ".dlabel" in image.name else _NAME_SUFFIXES
    candidates = [image.with_name(stem + suffix) for suffix in suffixes]
    # In BIDS, one table serves an atlas in every space and at every resolution.
    shared_stem = _SAMPLING.sub("", stem)
    if shared_stem != stem and "atlas-" in stem:
        candidates.append(image.with_name(f"{shared_stem}.tsv"))
    return [file for file in candidates if file.is_file()]


def _is_name_list(file: Path, values: Sequence[int]) -> bool:
    """Whether a file is meant as names, and is not some other text, such as a licence."""
    try:
        entries = read_name_list(file, values)
    except InputError:
        return False
    if isinstance(entries, dict):
        return bool(entries)
    return len(values) / 2 <= len(entries) <= 2 * len(values)


def list_beside(image: Path, values: Sequence[int]) -> Path | None:
    """The name list that lies beside an atlas, if there is one. One that does not fit is refused."""
    misfits = []
    for file in files_beside(image):
        try:
            read_names(file, values)
        except InputError as error:
            if _is_name_list(file, values):
                misfits.append(error.problems[0])
        else:
            return file
    if misfits:
        remedy = "This file lies beside the atlas: mend or move it, or give another with --atlas-labels."
        raise InputError([replace(problem, written_remedy=remedy) for problem in misfits])
    return None
