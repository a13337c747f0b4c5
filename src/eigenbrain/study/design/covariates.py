"""Columns of the sheet as an input, and as what imaging features are adjusted for."""

from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array, mean_present
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.cohort.motion import MEAN_FD
from eigenbrain.data.description import Description, Origin
from eigenbrain.data.inputs import Columns
from eigenbrain.data.inputs.columns import Levels, encode_column, indicators, learn_levels
from eigenbrain.data.participants import Sheet
from eigenbrain.features.conditioning import Confounds
from eigenbrain.formats.tables.table import name_key
from eigenbrain.storage.records import record

#: Subjects whose site is not given count as one site of this name.
NO_SITE = "n/a"


def _log_lengths(cohort: Cohort) -> Array:
    lengths = [each.frames for each in cohort.inputs.values() if each.frames is not None]
    if not lengths:
        return np.full(len(cohort), np.nan)
    return np.log(mean_present(np.array(lengths), otherwise=np.nan))


def _displacements(cohort: Cohort) -> Array:
    if cohort.mean_fd is None:
        return np.full(len(cohort), np.nan)
    return cohort.mean_fd


def _varies(values: Array) -> bool:
    return len(np.unique(values[~np.isnan(values)])) > 1


def _inputs_held(cohort: Cohort) -> Array:
    """For each subject, the names of the inputs that it has, as one text."""
    names = np.array(sorted(cohort.inputs))
    held = np.column_stack([cohort.inputs[name].available for name in names])
    return np.array([" and ".join(names[row]) for row in held])


def _encode(cohort: Cohort, name: str, levels: Levels, origin: Origin) -> Array:
    if origin == "coverage":
        return cohort.coverage[:, None]
    if origin == "length":
        return _log_lengths(cohort)[:, None]
    if origin == "motion":
        return _displacements(cohort)[:, None]
    if origin == "inputs":
        return indicators(_inputs_held(cohort), levels or ())
    return encode_column(cohort.sheet, name, levels)


def read_columns(
    cohort: Cohort, description: Description, *, serves_everyone: bool = False, absent_ok: bool = False
) -> Columns:
    """A cohort's columns, encoded as described. An empty value or an unseen level becomes NaN.

    With ``absent_ok``, a sheet that has none of the columns gives subjects who lack this input.
    """
    if absent_ok and not cohort.sheet.first_named(*description.regions):
        return Columns(values=np.full((len(cohort), *description.shape), np.nan), description=description)
    columns = zip(description.regions, description.levels, description.origins, strict=True)
    blocks = [_encode(cohort, *column) for column in columns]
    return Columns(values=np.hstack(blocks), description=description, serves_everyone=serves_everyone)


def _description(columns: Sequence[tuple[str, Levels, Origin]]) -> Description:
    return Description(
        "columns",
        regions=tuple(name for name, _, _ in columns),
        levels=tuple(levels for _, levels, _ in columns),
        origins=tuple(origin for _, _, origin in columns),
    )


def describe_columns(sheet: Sheet, names: Sequence[str]) -> Description:
    """Decide which of some columns are numeric, and list the levels of the others."""
    return _description([(name, learn_levels(sheet, name), "sheet") for name in names])


@record("adjustment")
class Adjustment:
    """A study's covariates and sites, and which of their effects are taken out of imaging features."""

    covariates: Description | None = None
    site: str | None = None
    sites: tuple[str, ...] = ()
    regress: bool = False
    harmonise: bool = False

    @property
    def covariate_names(self) -> tuple[str, ...]:
        """The columns of the covariates."""
        return self.covariates.regions if self.covariates else ()

    @property
    def needed_columns(self) -> tuple[str, ...]:
        """The columns that new subjects must have, for their features to be adjusted."""
        if self.harmonise:
            return (*self.covariate_names, str(self.site))
        return self.covariate_names if self.regress else ()

    def site_of(self, sheet: Sheet) -> Array:
        """Each row's site, spelt as in training."""
        sites = sheet.levels_as(str(self.site), self.sites)
        return np.where(sites == "", NO_SITE, sites).astype(str)

    def confounds(self, cohort: Cohort) -> Confounds:
        """What an imaging model is told besides its input."""
        if not (self.harmonise or self.regress):
            return Confounds()
        return Confounds(
            sites=self.site_of(cohort.sheet) if self.harmonise else None,
            covariates=read_columns(cohort, self.covariates).values if self.covariates else None,
            harmonise=self.harmonise,
            regress=self.regress,
        )


def learn_adjustment(
    sheet: Sheet, *, covariates: Sequence[str], site: str | None, regress: bool, harmonise: bool
) -> Adjustment:
    """From a study's sheet and options."""
    sites = {name or NO_SITE for name in sheet.categories(site)} if site else set()
    return Adjustment(
        covariates=describe_columns(sheet, covariates) if covariates else None,
        site=site,
        sites=tuple(sorted(sites)),
        regress=regress,
        harmonise=harmonise,
    )


def describe_baseline(cohort: Cohort, adjustment: Adjustment) -> Description:
    """What imaging has to add to: the covariates, the site, and differences in how subjects were scanned."""
    columns: list[tuple[str, Levels, Origin]] = []
    if adjustment.covariates:
        covariates = adjustment.covariates
        columns += zip(covariates.regions, covariates.levels, covariates.origins)
    if adjustment.site:
        columns = [column for column in columns if name_key(column[0]) != name_key(adjustment.site)]
        columns.append((adjustment.site, adjustment.sites, "sheet"))
    if np.ptp(cohort.coverage) > 0:
        columns.append(("region coverage", None, "coverage"))
    if _varies(_log_lengths(cohort)):
        columns.append(("scan length", None, "length"))
    if _varies(_displacements(cohort)) and MEAN_FD not in map(name_key, adjustment.covariate_names):
        columns.append(("head motion", None, "motion"))
    held = tuple(np.unique(_inputs_held(cohort)).tolist())
    if len(held) > 1:
        columns.append(("missing inputs", held, "inputs"))
    return _description(columns)
