"""Columns of the sheet as numbers, for the ``covariates`` model and for adjustment."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.participants import Sheet, spelling_key
from eigenbrain.errors import InputError, listing
from eigenbrain.features.conditioning import Confounds
from eigenbrain.storage.records import record

#: The levels of each column, or None where it is numeric.
Levels = dict[str, tuple[str, ...] | None]


def _indicators(values: Array, levels: tuple[str, ...]) -> Array:
    keys = np.array([spelling_key(value) for value in values])
    matches = keys[:, None] == np.array([spelling_key(level) for level in levels])
    return np.where(matches.any(1, keepdims=True), matches, np.nan)


@record("covariates")
class Covariates:
    """How the training sheet's columns were encoded. An empty value or an unseen level becomes NaN."""

    levels: Levels
    site: str | None = None
    sites: tuple[str, ...] = ()
    regress: bool = False
    harmonise: bool = False
    #: Whether coverage and scan length varied in training, and so join the ``covariates`` model.
    coverage: bool = False
    length: bool = False

    @property
    def names(self) -> list[str]:
        """What the ``covariates`` model is given."""
        site = [self.site] if self.site else []
        return [*self.levels, *site, *["region coverage"] * self.coverage, *["scan length"] * self.length]

    @property
    def widths(self) -> tuple[int, ...]:
        """How many columns of ``model_input`` each of ``names`` takes."""
        levels = [
            *self.levels.values(),
            *[self.sites] * bool(self.site),
            *[None] * (self.coverage + self.length),
        ]
        return tuple(1 if own is None else len(own) for own in levels)

    def matrix(self, sheet: Sheet) -> Array:
        parts = [np.empty((len(sheet.ids), 0))]
        for name, levels in self.levels.items():
            numeric = levels is None
            parts.append(
                sheet.table.numbers([sheet.table.index(name)])
                if numeric
                else _indicators(sheet.text(name), levels or ())
            )
        return np.hstack(parts)

    def site_of(self, sheet: Sheet) -> Array:
        """Each row's site, spelt as in training."""
        usual = {spelling_key(site): site for site in self.sites}
        return np.array([usual.get(spelling_key(site), site) for site in sheet.categories(str(self.site))])

    def confounds(self, cohort: Cohort) -> Confounds:
        """What an imaging model is told besides its input."""
        sites = self.site_of(cohort.sheet) if self.harmonise else None
        matrix = self.matrix(cohort.sheet) if self.harmonise or self.regress else None
        return Confounds(sites, matrix, cohort.frames, self.harmonise, self.regress)

    def model_input(self, cohort: Cohort) -> Array:
        """Subjects x columns for the ``covariates`` model."""
        parts = [self.matrix(cohort.sheet)]
        parts += [_indicators(self.site_of(cohort.sheet), self.sites)] if self.site else []
        parts += [cohort.coverage[:, None]] * self.coverage
        frames = np.full(len(cohort), np.nan) if cohort.frames is None else cohort.frames
        return np.hstack(parts + [np.log(frames)[:, None]] * self.length)


def learn_covariates(
    cohort: Cohort, names: tuple[str, ...], site: str | None, regress: bool, harmonise: bool
) -> Covariates:
    """Decide which columns are numeric, and list the levels of the others."""
    sheet, levels = cohort.sheet, Levels()
    for name in names:
        numbers = sheet.numbers(name)
        if numbers is not None and np.isnan(numbers).all():
            raise InputError(f"The covariate {name} has no values", "Leave it out.", sheet.table.path)
        levels[name] = tuple(sorted(set(sheet.categories(name)) - {"", "NA"})) if numbers is None else None
    sites = sheet.categories(site) if site else np.array([], dtype=object)
    if unplaced := cohort.ids[: len(sites)][sites == ""].tolist():
        raise InputError(
            f"The column {site} is empty for {listing(unplaced)}", "Fill it in.", sheet.table.path
        )
    length = cohort.frames is not None and bool(np.ptp(cohort.frames))
    return Covariates(
        levels, site, tuple(sorted(set(sites))), regress, harmonise, bool(np.ptp(cohort.coverage)), length
    )
