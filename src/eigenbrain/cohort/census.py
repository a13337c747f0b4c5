"""Who is in a cohort, as small tables for the terminal and the report."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.cohort.audit.oddities import mean_connectivity
from eigenbrain.cohort.motion import FRAMES_KEPT, MEAN_FD
from eigenbrain.cohort.nouns import scan_noun
from eigenbrain.cohort.scans import LeftOut, mean_displacement
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError
from eigenbrain.formats.tables.table import name_key

_MOST_LEVELS = 100
_FEW_LEVELS = 10


@dataclass(frozen=True)
class Census:
    """A header of classes, and a row of text for each count or range."""

    header: list[str]
    rows: list[list[str]]

    def as_html(self, title: str, notes: Iterable[str]) -> str:
        """A table for a notebook, with notes below it."""
        import pandas as pd

        table = pd.DataFrame(self.rows, columns=self.header).to_html(index=False, border=0)
        paragraphs = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
        return f"<p><b>{html.escape(title)}</b></p>{table}{paragraphs}"


def usual_label(sheet: Sheet) -> str | None:
    """The column to count scans by where none was named."""
    return sheet.first_named("diagnosis", "group", "dx", "label")


def _spread(values: Array, style: str) -> str:
    known = values[~np.isnan(values)]
    if not known.size:
        return "-"
    if np.ptp(known) == 0:
        return format(known[0], style)
    return f"{np.median(known):{style}} ({known.min():{style}} to {known.max():{style}})"


def _count_row(title: str, counted: Array, groups: Iterable[Array]) -> list[str]:
    return [title, *(str(counted[group].sum()) for group in groups)]


def _range_row(title: str, values: Array, style: str, groups: Iterable[Array]) -> list[str]:
    return [f"{title}: median (range)", *(_spread(values[group], style) for group in groups)]


def _numbers(sheet: Sheet, name: str) -> Array | None:
    try:
        return sheet.numbers(name)
    except InputError:  # Stray text matters only to a study that uses the column.
        return None


def _input_rows(measured: Input, suffix: str, groups: list[Array]) -> list[list[str]]:
    rows = []
    available = [group & measured.available for group in groups]
    if not measured.available.all():
        rows.append(_count_row(f"Scans without data{suffix}", ~measured.available, groups))
    if measured.present.size:
        rows.append(_range_row(f"Regions covered{suffix}", measured.coverage, ".0%", available))
    if measured.frames is not None:
        rows.append(_range_row(f"Frames{suffix}", measured.frames, ".0f", available))
    displacement = mean_displacement([measured])
    if displacement is not None:
        rows.append(_range_row(f"Mean displacement in mm{suffix}", displacement, ".2f", available))
    if measured.description.kind == "connectomes":
        style = ".2f" if measured.description.matrices == "correlation" else ".3g"
        rows.append(
            _range_row(f"Mean connectivity{suffix}", mean_connectivity(measured.values), style, available)
        )
    return rows


def _level_rows(title: str, levels: Array, groups: list[Array]) -> list[list[str]]:
    shown = sorted(set(levels), key=natural_key)[:_MOST_LEVELS]
    return [_count_row(f"{title}: {level or 'not given'}", levels == level, groups) for level in shown]


def _column_rows(sheet: Sheet, name: str, groups: list[Array]) -> list[list[str]]:
    """A range of numbers, or counts of a few levels."""
    numbers = _numbers(sheet, name)
    if numbers is not None:
        return [_range_row(name, numbers, ".4g", groups)]
    levels = sheet.categories(name)
    if len(set(levels)) > _FEW_LEVELS:
        return []
    given = levels != ""
    return _level_rows(name, levels[given], [group[given] for group in groups])


def _is_missing(sheet: Sheet, name: str) -> Array:
    numbers = _numbers(sheet, name)
    if numbers is None:
        return np.asarray(sheet.categories(name) == "")
    return np.asarray(np.isnan(numbers))


def _missing_rows(sheet: Sheet, names: Sequence[str | None], groups: list[Array]) -> list[list[str]]:
    rows = []
    distinct = {name.casefold(): name for name in names if name and sheet.first_named(name)}
    for name in distinct.values():
        is_missing = _is_missing(sheet, name)
        if is_missing.any():
            rows.append(_count_row(f"Missing: {name}", is_missing, groups))
    return rows


def _labels(sheet: Sheet, label: str | None, spellings: Sequence[str]) -> Array:
    if not label:
        return np.full(len(sheet.ids), "all")
    if spellings:
        return sheet.levels_as(label, spellings)
    return sheet.categories(label)


def take_census(
    sheet: Sheet,
    inputs: Mapping[str, Input],
    *,
    label: str | None,
    site: str | None,
    columns: Sequence[str] = (),
    person: str | None = None,
    left_out: LeftOut | None = None,
) -> Census:
    """Scans by class: sex and site, ranges of age and of each input, and ``columns`` with their gaps."""
    labels = _labels(sheet, label, ())
    labels_left_out = np.array([], dtype=object)
    if left_out:
        labels_left_out = _labels(left_out.sheet, label, sorted(set(labels)))
    classes = sorted({*labels, *labels_left_out})
    groups = [labels == name for name in classes]
    rows = [[scan_noun(inputs.values()).capitalize(), *(str(group.sum()) for group in groups)]]
    if left_out:
        groups_left_out = [labels_left_out == name for name in classes]
        rows += _level_rows("Left out", left_out.reasons, groups_left_out)
    if sheet.first_named("age") and (ages := _numbers(sheet, "age")) is not None:
        rows.append(_range_row("Age", ages, ".3g", groups))
    for name, measured in inputs.items():
        suffix = f" ({name})" if len(inputs) > 1 else ""
        rows += _input_rows(measured, suffix, groups)
    sex_column = sheet.first_named("sex", "gender")
    if sex_column:
        rows += _level_rows("Sex", sheet.categories(sex_column), groups)
    site_column = sheet.first_named(site or "site")
    if site_column:
        rows += _level_rows("Site", sheet.categories(site_column), groups)
    shown = {name_key(name or "") for name in (label, "age", sex_column, site_column)}
    if mean_displacement(inputs.values()) is not None:
        shown |= {MEAN_FD, FRAMES_KEPT}
    for key, name in {name_key(column): column for column in columns}.items():
        if key not in shown and sheet.first_named(name):
            rows += _column_rows(sheet, name, groups)
    # Age is shown in any case, so its gaps are too.
    rows += _missing_rows(sheet, ["age", *columns, person], groups)
    return Census(["", *(name or "no label" for name in classes)], rows)
