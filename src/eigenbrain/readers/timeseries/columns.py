"""Which columns of the series are regions: stated, else known by their names or their values."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, listing
from eigenbrain.features.connectivity import LARGEST_VALUE
from eigenbrain.features.gaps import varying_regions
from eigenbrain.formats.headings.column_patterns import require_matches, wanted_columns
from eigenbrain.formats.headings.titles import named_like_no_region
from eigenbrain.options.declaration import names_of
from eigenbrain.readers.reading import Reading, Scan
from eigenbrain.readers.timeseries.indices import coded_columns, rising_columns
from eigenbrain.readers.timeseries.sides import Sided

_SAMPLE = 20
#: A column that varies this many times less than the usual one is another kind of measurement.
_OTHER_SCALE = 30


@dataclass(frozen=True)
class Series:
    """Frames x columns, with a title for each column. ``margins`` are the titles of those already removed."""

    values: Array
    titles: tuple[str, ...]
    is_named: bool
    margins: tuple[str, ...]


def oriented(file: Sided, time_axis: int) -> Series:
    """A scan with time down the rows, less any entries of that axis that describe the regions."""
    values = np.moveaxis(file.values, time_axis, 0)
    frames = file.sides[time_axis]
    regions = file.sides[1 - time_axis]
    if time_axis == 1:
        others = named_like_no_region(frames.titles)
        if 0 < 2 * len(others) < len(values):
            values = np.delete(values, sorted(others), axis=0)
    return Series(values, regions.titles, regions.shows in ("regions", "labels"), file.margins[1 - time_axis])


def _sample(scans: Mapping[Scan, Series]) -> list[tuple[tuple[str, ...], Array]]:
    chosen = list(scans.values())[:: max(1, len(scans) // _SAMPLE)]
    return [
        (each.titles, np.nan_to_num(each.values.astype(float), nan=np.nan, posinf=0, neginf=0))
        for each in chosen
    ]


def _known_by_value(scans: Mapping[Scan, Series]) -> set[str]:
    """The titles of columns that hold a clock, codes or remarks throughout the cohort.

    One scan cannot tell: its column of flags may be constant, and so may its region.
    """
    is_index = defaultdict(list)
    varies = set()
    for titles, values in _sample(scans):
        with np.errstate(invalid="ignore", over="ignore"):
            indices = rising_columns(values) | coded_columns(values)
        for title, verdict, is_varying in zip(titles, indices, varying_regions(values)):
            is_index[title].append(verdict)
            if is_varying:
                varies.add(title)
    titles_of_indices = {title for title in varies if all(is_index[title])}

    margins = {title for each in scans.values() if each.is_named for title in each.margins}
    for each in scans.values():
        for title in margins.intersection(each.titles):
            if np.isnan(each.values[:, each.titles.index(title)]).all():  # A scan without remarks.
                titles_of_indices.add(title)
    return titles_of_indices


def _require_one_scale(scans: Mapping[Scan, Series]) -> None:
    """Head motion under a name that is not known, or under none, varies far less than any region."""
    ratios = defaultdict(list)
    for titles, values in _sample(scans):
        varying = np.flatnonzero(varying_regions(values))
        if varying.size:
            spreads = np.nanstd(values[:, varying].clip(-LARGEST_VALUE, LARGEST_VALUE), axis=0)
            for column, ratio in zip(varying, spreads / np.quantile(spreads, 0.75)):
                ratios[titles[column]].append(ratio)
    n_scans = max(map(len, ratios.values()), default=0)
    small = [title for title, each in ratios.items() if len(each) == n_scans and max(each) < 1 / _OTHER_SCALE]
    if small:
        raise InputError(
            f"The columns {listing(small)} vary over {_OTHER_SCALE} times less than the others, as head "
            "motion would",
            "Name every column that is not a region with --drop; if all are regions, give `--columns '*'`.",
            next(iter(scans)).place,
        )


def region_columns(
    reading: Reading, scans: Mapping[Scan, Series], known: Description | None
) -> dict[Scan, Series]:
    """Each scan's regions alone. A column that is named exactly, or that the atlas or model has, is one."""
    options = reading.options
    margins = list(dict.fromkeys(title for each in scans.values() for title in each.margins))
    if options.columns or options.drop:
        every_title = list(dict.fromkeys(title for each in scans.values() for title in each.titles)) + margins
        require_matches(every_title, options)
    vouched = {name.casefold() for name in names_of(options.columns)}
    if known and known.named:
        vouched |= {name.casefold() for name in known.regions if not name.isdecimal()}
    by_value = _known_by_value(scans)
    recognised = dict.fromkeys(margins)
    stated: dict[str, None] = {}

    @cache
    def kept_columns(titles: tuple[str, ...]) -> list[int]:
        wanted = wanted_columns(titles, options)
        kept = []
        for column, title in enumerate(titles):
            is_suspect = column in named_like_no_region(titles) or title in by_value
            if column not in wanted:
                stated[title] = None
            elif is_suspect and title.casefold() not in vouched:
                recognised[title] = None
            else:
                kept.append(column)
        return kept

    def regions_alone(series: Series) -> Series:
        kept = kept_columns(series.titles)
        if len(kept) == len(series.titles):
            return series
        titles = tuple(series.titles[column] for column in kept)
        return Series(series.values[:, kept], titles, series.is_named, series.margins)

    regions = {scan: regions_alone(series) for scan, series in scans.items()}
    if known is None and not options.columns:
        _require_one_scale(regions)
    if recognised:
        reading.record("Columns set aside", _titles_text(recognised), "recognised")
    if stated:
        method = f"The columns {_titles_text(stated)} of the series were not used."
        reading.record("Columns left out", _titles_text(stated), "stated", method)
    return regions


def _titles_text(titles: Mapping[str, None]) -> str:
    return listing((title or "one without a heading" for title in titles), 12)
