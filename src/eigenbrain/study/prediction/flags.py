"""Why a new subject's prediction should not be trusted."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from eigenbrain.arrays import Array, is_complete
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.inputs import Input
from eigenbrain.errors import listing
from eigenbrain.maps.likeness import (
    Limits,
    by_kind,
    distances,
    profile_correlations,
    voxel_coverage,
)
from eigenbrain.maps.profile import Profile
from eigenbrain.study.design.covariates import Adjustment, read_columns
from eigenbrain.study.trained.demographics import read_terms
from eigenbrain.study.trained.model import TrainedModel

#: A row, and what is wrong with it.
Flags = Iterator[tuple[int, str]]
COVERAGE_MARGIN = 0.02
#: A numeric column may pass each end of its training range by this share of the range.
_RANGE_MARGIN = 0.25
_FEW_PERSONS = 40


def _rows(mask: ArrayLike) -> list[int]:
    return list(np.flatnonzero(mask).tolist())


def _site_flags(adjustment: Adjustment, cohort: Cohort) -> Flags:
    if adjustment.site and cohort.sheet.first_named(adjustment.site):
        for row, site in enumerate(adjustment.site_of(cohort.sheet)):
            if site not in adjustment.sites:
                yield row, f"unseen site ({site})"


def _covariate_flags(model: TrainedModel, adjustment: Adjustment, cohort: Cohort) -> Flags:
    reads_imaging = model.parts.keys() & model.imaging.keys()
    if adjustment.covariates and (adjustment.needed_columns or not reads_imaging):
        values = read_columns(cohort, adjustment.covariates).values
        for row in _rows(~is_complete(values, axis=1)):
            yield row, "a covariate is empty or new, and was taken as average"


def _range_flags(model: TrainedModel, cohort: Cohort) -> Flags:
    # The range of few persons is narrower than that of their population.
    share = _RANGE_MARGIN * max(1, _FEW_PERSONS / (model.n_persons or 1))
    for name, (low, high) in (model.ranges or {}).items():
        values = read_terms(cohort.sheet, {name: None})[:, 0]
        margin = share * (high - low)
        for row in _rows((values < low - margin) | (values > high + margin)):
            yield row, f"{name} is {values[row]:g}, far outside the training range ({low:g} to {high:g})"


def _motion_flags(model: TrainedModel, cohort: Cohort) -> Flags:
    motion = cohort.mean_fd
    if model.most_motion is not None and motion is not None:
        for row in _rows(motion > (1 + _RANGE_MARGIN) * model.most_motion):
            yield row, f"head motion (mean FD {motion[row]:.2f} mm; in training, up to {model.most_motion:g})"


def _gap_flags(measured: Input, profile: Profile | None) -> dict[int, str]:
    """For each row with more missing than training subjects had, the gravest way to say so."""
    flags = {}
    limits = profile.limits if profile else None
    if limits and measured.known.size:
        titles = measured.known_titles()
        set_aside = set(measured.description.set_aside)
        gaps = ~measured.known
        is_unusual = (gaps.sum(1) > limits.most_gaps) | (gaps & limits.never_missing).any(1)
        for row in _rows(is_unusual):
            missing = [titles[place] for place in np.flatnonzero(gaps[row]) if place not in set_aside]
            flags[row] = f"missing values: {listing(missing, 2)}"
        shares = voxel_coverage(measured)
        for row in _rows(shares < limits.least_voxel_coverage - COVERAGE_MARGIN):
            flags[row] = f"poor coverage ({shares[row]:.0%} of voxels)"
    if measured.is_imaging:
        coverage = measured.coverage
        least_coverage = profile.least_coverage if profile else 1
        for row in _rows(coverage < least_coverage - COVERAGE_MARGIN):
            flags[row] = f"poor coverage ({coverage[row]:.0%} of regions)"
    return flags


def _extreme_values(measured: Input, vectors: Array, departures: Array, limits: Limits) -> Array:
    """Subjects x features: which values are far out, or below zero in a measure that never is."""
    is_negative = (by_kind(vectors, measured) < 0) & limits.never_negative
    return np.asarray((np.abs(departures) > limits.largest_z) | is_negative.reshape(vectors.shape))


def _profile_flags(measured: Input, vectors: Array, profile: Profile, limits: Limits) -> dict[int, str]:
    correlations = profile_correlations(by_kind(vectors, measured), by_kind(profile.mean, measured))
    is_unlike = correlations < limits.least_correlations
    features = measured.description.features
    flags = {}
    for row in _rows(is_unlike.any(1)):
        kind = is_unlike[row].argmax()
        figures = f"r = {correlations[row, kind]:.2f}, usually {limits.usual_correlations[kind]:.2f}"
        remedy = "check their order and sign"
        if len(features) > 1:
            figures = f"{features[kind]}: {figures}"
        if kind > 0:  # The first feature fits, so the regions are in order.
            remedy = "check how this feature was made, and the voxel size"
        flags[row] = f"regions unlike the training mean ({figures}): {remedy}"
    return flags


def _value_flags(measured: Input, profile: Profile) -> dict[int, str]:
    """For each row with odd values, the likeliest cause."""
    vectors = measured.vectors()
    departures = profile.departures(vectors)
    is_far = distances(departures) > profile.farthest
    flags = dict.fromkeys(_rows(is_far), "unlike the training set")
    if profile.limits is None:
        return flags
    is_extreme = _extreme_values(measured, vectors, departures, profile.limits)
    names = measured.feature_names() if is_extreme.any() else []
    for row in _rows(is_extreme.any(1)):
        features = np.flatnonzero(is_extreme[row])
        if row in flags and len(features) > 1:
            continue
        worst = features[np.nan_to_num(np.abs(departures[row, features])).argmax()]
        title = measured.feature_title(names[worst])
        flags[row] = (
            f"extreme value in {title} ({vectors[row, worst]:.4g}, usually {profile.mean[worst]:.4g})"
        )
    # One wild value would spoil the correlation, and be taken for a wrong order.
    is_lone = is_extreme & (is_extreme.sum(1, keepdims=True) == 1)
    return flags | _profile_flags(measured, np.where(is_lone, np.nan, vectors), profile, profile.limits)


def _input_flags(model: TrainedModel, name: str, measured: Input) -> Flags:
    profile = model.parts[name].profile
    found: list[tuple[int, str]] = []
    if measured.is_imaging or model.stacks:
        found += _gap_flags(measured, profile).items()
    if measured.is_imaging and profile:
        found += _value_flags(measured, profile).items()
    available = measured.available
    for row, flag in found:
        if available[row]:
            yield row, model.prefix(name) + flag


def flag_subjects(model: TrainedModel, cohort: Cohort, inputs: Mapping[str, Input]) -> list[list[str]]:
    """For each row, what is wrong with it. ``inputs`` are those of ``model.inputs_of``."""
    adjustment = model.adjustment or Adjustment()
    found = [
        *_site_flags(adjustment, cohort),
        *_covariate_flags(model, adjustment, cohort),
        *_range_flags(model, cohort),
        *_motion_flags(model, cohort),
    ]
    for name, measured in inputs.items():
        found += _input_flags(model, name, measured)
    flags: list[list[str]] = [[] for _ in cohort.ids]
    for row, flag in found:
        flags[row].append(flag)
    return flags
