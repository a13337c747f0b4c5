"""Why a new subject's prediction should not be trusted."""

import numpy as np

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.inputs import Input
from eigenbrain.maps.profile import distances
from eigenbrain.study.covariates import Adjustment, read_columns
from eigenbrain.study.trained import TrainedModel

COVERAGE_MARGIN = 0.02


def flag_subjects(model: TrainedModel, cohort: Cohort, inputs: dict[str, Input]) -> list[list[str]]:
    flags: list[list[str]] = [[] for _ in cohort.ids]
    adjustment = model.adjustment or Adjustment()
    if adjustment.site and cohort.sheet.first_named(adjustment.site):
        for own, site in zip(flags, adjustment.site_of(cohort.sheet)):
            own += [f"unseen site ({site})"] * (site not in adjustment.sites)
    if adjustment.covariates and (adjustment.regress or not model.parts.keys() & model.imaging.keys()):
        for row in np.flatnonzero(np.isnan(read_columns(cohort, adjustment.covariates).values).any(1)):
            flags[row].append("a covariate is empty or new, and was taken as average")
    for name in inputs.keys() & model.imaging.keys():
        profile, coverage = model.parts[name].profile, inputs[name].coverage
        for row in np.flatnonzero(
            inputs[name].available & (coverage < (profile.least_coverage if profile else 1) - COVERAGE_MARGIN)
        ):
            flags[row].append(f"poor coverage ({coverage[row]:.0%} of regions)")
        if profile:
            for row in np.flatnonzero(distances(profile.departures(inputs[name])) > profile.farthest):
                flags[row].append("unlike the training set")
    return flags
