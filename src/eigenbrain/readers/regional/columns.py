"""Which columns are regions: as options or a model state, else by their names, else by their values."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.choices import Basis
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.headings import layouts
from eigenbrain.formats.headings.column_patterns import matching_any
from eigenbrain.formats.headings.layouts import FEATURE_MARK, Key
from eigenbrain.formats.tables.table import name_key
from eigenbrain.options.declaration import names_of
from eigenbrain.readers.reading import Reading
from eigenbrain.readers.regional.odd_columns import odd_columns, row_counters

BY_OPTION = "as asked"
_BY_MODEL = "as in training"
_FEWEST_IN_SERIES = 3
_MOST_NAMED = 12


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """The columns that could be regions. ``numbers`` parses some of them, to shape (n_scans, n_chosen)."""

    headings: Sequence[str]
    numbers: Callable[[list[int]], Array]
    text: Collection[int] = ()
    #: What FreeSurfer says that the table measures.
    measure: str | None = None
    #: Given where the layout has already said what each column is.
    keys: Sequence[Key] | None = None
    #: False for a bare array, whose columns go by their place, so that none is removed unasked.
    are_named: bool = True
    #: Patterns of --columns that have found their match elsewhere.
    spent_patterns: Collection[str] = ()


@dataclass(frozen=True)
class Sorted:
    """The columns that are regions, with their keys and values; and what each of the others is."""

    columns: list[int]
    keys: list[Key]
    values: Array
    roles: dict[int, str]


class _Sorter:
    """The sorting of one table's columns, which go by their place among the candidates."""

    def __init__(self, reading: Reading, candidates: Candidates) -> None:
        self.reading = reading
        self.candidates = candidates
        self.headings = candidates.headings
        patterns = names_of(reading.options.columns)
        self.patterns = [pattern for pattern in patterns if pattern not in candidates.spent_patterns]
        self.chosen = matching_any(self.headings, self.patterns)
        self.dropped = matching_any(self.headings, reading.options.drop)
        self.is_marked = any(FEATURE_MARK in heading for heading in self.headings)
        source = reading.source
        self.outcomes = {name_key(name) for name in (source.label, source.target, source.person) if name}
        self.left_out_in_training = set(reading.like.not_regions if reading.like else ())

    @cached_property
    def model_regions(self) -> set[str]:
        like = self.reading.like
        if like is None or not like.named or not self.candidates.are_named:
            return set()
        return {region.casefold() for region in like.regions}

    @cached_property
    def vouched(self) -> set[int]:
        """The columns that --columns names in full, or that the model was trained on."""
        named = {pattern.casefold() for pattern in self.patterns}
        columns = set()
        for column, heading in enumerate(self.headings):
            is_trained = bool(self.model_regions) and not self.model_regions.isdisjoint(
                layouts.possible_regions(heading, self.candidates.measure)
            )
            if heading.casefold() in named or is_trained:
                columns.add(column)
        return columns

    def role_by_name(self, column: int) -> str | None:
        """What a column is, if options, the model or its heading show that it is no region."""
        heading = self.headings[column]
        if name_key(heading) in self.outcomes:
            return layouts.ABOUT_SUBJECT
        if column in self.dropped or (self.patterns and column not in self.chosen):
            return BY_OPTION
        if heading in self.left_out_in_training and not self.patterns:
            return _BY_MODEL
        if column in self.vouched:
            return None
        if column in self.candidates.text:
            return "text"
        if FEATURE_MARK in heading:
            return None
        role = layouts.known_role(heading)
        if role == layouts.ABOUT_SUBJECT and self.patterns and "*" not in self.patterns:
            return None  # Such as roi1_score, which a pattern chose.
        if role is None and self.is_marked and not self.patterns:
            return f"not named region{FEATURE_MARK}feature"
        return role

    def keys(self, columns: list[int]) -> list[Key]:
        """The region and feature of some columns."""
        if self.candidates.keys is not None:
            return [self.candidates.keys[column] for column in columns]
        headings = [self.headings[column] for column in columns]
        recognised = layouts.recognised_keys(headings, self.candidates.measure)
        like = self.reading.like
        if like is None:
            return recognised
        # A model may have been trained on whole headings, such as "lh cuneus volume".
        literal = [layouts.literal_key(heading, self.candidates.measure) for heading in headings]
        n_literal = sum(key.region.casefold() in self.model_regions for key in literal)
        n_recognised = sum(
            key.region.casefold() in self.model_regions and key.feature in (None, *like.features)
            for key in recognised
        )
        return literal if n_literal > n_recognised else recognised

    def doubts(self, columns: list[int], values: Array, is_sheet: bool) -> dict[int, str]:
        """The columns that may be no regions, each with the reason."""
        keys = self.keys(columns)
        places_of = defaultdict(list)
        for place, key in enumerate(keys):
            places_of[key.feature].append(place)
        reasons = {}
        for places in places_of.values():
            for odd, reason in odd_columns(values[:, places]).items():
                if keys[places[odd]].region not in layouts.UNEVEN_STRUCTURES:
                    reasons[columns[places[odd]]] = reason
        unmeasured = {columns[place]: keys[place].region for place in places_of.get(None, ())}
        if is_sheet or len(places_of) > 1:
            for column in _unfamiliar(unmeasured, len(columns)):
                reasons.setdefault(column, "is not named like a region")
        return {column: reasons[column] for column in sorted(reasons) if column not in self.vouched}

    def refusal(self, doubts: dict[int, str]) -> InputError:
        described = [f"{self.headings[column]} {reason}" for column, reason in doubts.items()]
        cause = f"Some columns may not be regions: {listing(dict.fromkeys(described), _MOST_NAMED)}"
        if len(doubts) > _MOST_NAMED:
            return InputError(cause, "Name the regions with --columns, or the other columns with --drop.")
        names = dict.fromkeys(
            [*names_of(self.reading.options.drop), *(self.headings[each] for each in doubts)]
        )
        return InputError(
            cause,
            f"Set them aside with `--drop {shlex.quote(','.join(names))}`. "
            "If any is a region, drop only the others, and add `--columns '*'`.",
        )

    def roles_by_values(self, columns: list[int], values: Array, is_sheet: bool) -> dict[int, str]:
        """What those columns are whose values show that they are no regions."""
        counters = sorted({columns[place] for place in np.flatnonzero(row_counters(values))} - self.vouched)
        doubts = self.doubts(columns, values, is_sheet)
        if not self.candidates.are_named:
            return self.settle(doubts | dict.fromkeys(counters, "numbers the rows"))
        others = {column: reason for column, reason in doubts.items() if column not in counters}
        return dict.fromkeys(counters, "row numbers") | self.settle(others)

    def sort(self) -> Sorted:
        by_name = {column: self.role_by_name(column) for column in range(len(self.headings))}
        roles = {column: role for column, role in by_name.items() if role}
        unknown = [column for column in by_name if column not in roles]
        sheet_keys = set(map(name_key, self.reading.sheet.table.header))
        in_sheet = {column for column in unknown if name_key(self.headings[column]) in sheet_keys}
        is_sheet = len(in_sheet) == len(unknown)  # One file holds both the sheet and the regions.
        if not is_sheet:
            roles |= dict.fromkeys(sorted(in_sheet - self.vouched), "in the sheet")
        columns = [column for column in unknown if column not in roles]
        values = self.candidates.numbers(columns)
        if columns and not self.is_marked:
            roles |= self.roles_by_values(columns, values, is_sheet)
        places = [place for place, column in enumerate(columns) if column not in roles]
        kept = [columns[place] for place in places]
        return Sorted(kept, self.keys(kept), values[:, places], roles)

    def settle(self, doubts: dict[int, str]) -> dict[int, str]:
        """The roles of doubtful columns, where --columns or a model decides. Otherwise the user must."""
        if not doubts or self.patterns:
            return {}
        if self.reading.like is None:
            raise self.refusal(doubts)
        if self.vouched:
            return dict.fromkeys(doubts, _BY_MODEL)
        return {}


def _unfamiliar(names: dict[int, str], n_columns: int) -> list[int]:
    """The columns whose names are neither anatomy nor of the table's main numbered series, as roi_1 is."""
    stems = {column: re.sub(r"\d+", "0", name) for column, name in names.items()}
    counts = Counter(stems.values())
    fewest = max(_FEWEST_IN_SERIES, n_columns / 2)
    return [
        column
        for column, name in names.items()
        if name not in layouts.ANATOMY and counts[stems[column]] < fewest
    ]


def record_set_aside(reading: Reading, roles: Mapping[str, str]) -> None:
    """Say which columns were not taken for regions, from the role of each heading."""
    headings_of = defaultdict(list)
    for heading, role in roles.items():
        headings_of[role].append(heading or "(no heading)")
    for role, headings in headings_of.items():
        basis: Basis = "stated" if role == BY_OPTION else "recognised"
        reading.record(f"Set aside ({role})", listing(headings, _MOST_NAMED), basis)
    unasked = [heading for heading, role in roles.items() if heading and role != BY_OPTION]
    if unasked:
        reading.findings.notes.append(f"These columns are not regions: {listing(unasked, _MOST_NAMED)}.")


def sort_columns(reading: Reading, candidates: Candidates) -> Sorted:
    """Tell regions from other columns, or refuse with the options that would."""
    return _Sorter(reading, candidates).sort()
