"""Who is in a cohort, as small tables for the terminal and the report."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError

_MOST_LEVELS = 100


@dataclass(frozen=True)
class Census:
    """A header of classes, and a row of text for each count or range."""

    header: list[str]
    rows: list[list[str]]


def _spread(values: Array, style: str) -> str:
    known = values[~np.isnan(values)]
    if not known.size or np.ptp(known) == 0:
        return format(known[0], style) if known.size else "-"
    return f"{np.median(known):{style}} ({known.min():{style}} to {known.max():{style}})"


def _ages(sheet: Sheet) -> Array | None:
    try:
        return sheet.numbers("age") if sheet.first_named("age") else None
    except InputError:  # Ages such as 89+ matter only to a study that uses them.
        return None


def take_census(sheet: Sheet, inputs: Mapping[str, Input], *, label: str | None, site: str | None) -> Census:
    """Scans by class: in all, by sex and by site, with the median and range of age, coverage and length."""
    labels = sheet.categories(label) if label else np.full(len(sheet.ids), "all")
    groups = {name or "no label": labels == name for name in sorted(set(labels))}
    rows = [["Scans", *(str(group.sum()) for group in groups.values())]]
    ranges = [("Age", _ages(sheet), ".3g")]
    for name, measured in inputs.items():
        suffix = f" ({name})" if len(inputs) > 1 else ""
        if measured.present.size:
            ranges.append((f"Regions covered{suffix}", measured.coverage, ".0%"))
        ranges.append((f"Frames{suffix}", measured.frames, ".0f"))
    for title, values, style in ranges:
        if values is not None:
            rows.append([f"{title}: median (range)", *(_spread(values[g], style) for g in groups.values())])
    for title, column in (
        ("Sex", sheet.first_named("sex", "gender")),
        ("Site", sheet.first_named(site or "site")),
    ):
        levels = sheet.categories(column) if column else np.array([])
        for level in sorted(set(levels), key=natural_key)[:_MOST_LEVELS]:
            rows.append(
                [
                    f"{title}: {level or 'not given'}",
                    *(str((levels[g] == level).sum()) for g in groups.values()),
                ]
            )
    return Census(["", *groups], rows)
