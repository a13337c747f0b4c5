"""Running ``compare``: a linear model for every feature of every input, and shuffles that they all share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import false_discovery_control

from eigenbrain.arrays import Array, codes, natural_key
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.inputs import Input
from eigenbrain.data.inputs.columns import split_columns
from eigenbrain.errors import InputError, listing, require_number
from eigenbrain.maps.connections import NetworkPairs, find_components, network_pairs
from eigenbrain.maps.contrasts import Contrast, contrast_of
from eigenbrain.maps.linear_model import Fit, Model, fit_features, make_model
from eigenbrain.maps.permutation import Extremes, null_extremes, observed_evidence, permutation_p, shufflable
from eigenbrain.maps.units import Units, make_units
from eigenbrain.options.plan import Plan
from eigenbrain.study.design.covariates import read_columns
from eigenbrain.study.design.design import Design, make_design

_LARGEST_EDGE_P = 0.1


@dataclass(frozen=True)
class Tests:
    """A fit, with its p values corrected over the family that it is part of."""

    fit: Fit
    p: Array
    p_fdr: Array
    p_fwe: Array


@dataclass(frozen=True)
class Component:
    """Connected edges, as positions among an input's features."""

    edges: Array
    p_fwe: float


@dataclass(frozen=True, kw_only=True)
class Compared:
    """All that a comparison found. The dicts are by input, and hold those inputs that they apply to."""

    design: Design
    contrast: Contrast
    units: Units
    edge_p: float
    features: dict[str, Tests]
    components: dict[str, list[Component]]
    pairs: dict[str, NetworkPairs]
    networks: dict[str, Tests]


def require_edge_p(edge_p: float) -> None:
    """Refuse a threshold that would join most edges by chance."""
    require_number("--edge-p", edge_p, most=_LARGEST_EDGE_P)


def _rows_without_covariates(design: Design) -> dict[int, str]:
    described = design.adjustment.covariates
    if described is None:
        return {}
    blocks = split_columns(read_columns(design.cohort, described).values, described)
    reasons: dict[int, str] = {}
    for name, block in zip(described.regions, blocks):
        for row in np.flatnonzero(np.isnan(block).any(1)):
            reasons.setdefault(int(row), f"no value of {name}")
    return reasons


def complete_design(cohort: Cohort, plan: Plan) -> Design:
    """The design of the scans that have every covariate. A filled-in one would not be adjusted for."""
    design = make_design(cohort, plan, set_aside=False)
    left_out = _rows_without_covariates(design)
    if not left_out:
        return design
    cohort = design.cohort
    kept = np.delete(np.arange(len(cohort)), list(left_out))
    if not design.outcome.targets(design.targets.values[kept], design.targets.persons[kept]).is_learnable:
        cause = f"Too few subjects have every covariate ({listing(dict.fromkeys(left_out.values()))})"
        raise InputError(cause, "Fill the gaps, or leave that column out of --covariates.")
    excluded = [*cohort.excluded, *((cohort.ids[row], reason) for row, reason in left_out.items())]
    excluded.sort(key=lambda pair: natural_key(pair[0]))
    return make_design(replace(cohort.take(kept), excluded=tuple(excluded)), plan, set_aside=False)


def _site_codes(design: Design) -> Array:
    if design.sites is None:
        return np.zeros(len(design.cohort), dtype=np.intp)
    return codes(design.sites)


def _nuisance(design: Design) -> Array:
    """Scans x columns: an indicator for each site, and the covariates."""
    sites = _site_codes(design)
    columns = [sites[:, None] == np.arange(sites.max() + 1)]
    if design.adjustment.covariates:
        columns.append(read_columns(design.cohort, design.adjustment.covariates).values)
    return np.hstack(columns, dtype=np.float64)


def edge_ends(measured: Input) -> Array | None:
    """The two regions of each feature, if the features are connections."""
    regions = measured.feature_regions()
    if regions.shape[1] < 2:
        return None
    return regions


def _untestable(design: Design, models: Sequence[Model]) -> InputError:
    """Why no feature could be tested."""
    column = design.outcome.column
    adjustment = design.adjustment
    if adjustment.site and not any(model.scales.all() for model in models):
        cause = (
            f"The column {column} does not vary within any {adjustment.site}, so the two cannot be told apart"
        )
        return InputError(cause, "With `--site none` the test runs, but finds the differences between sites.")
    cause = (
        f"Nothing can be tested: the values do not vary, the {design.n_persons} persons are too few, "
        f"or {column} follows from the covariates"
    )
    return InputError(cause, "Check the input, or adjust for fewer --covariates.")


def _uncorrected(fit: Fit, null: Extremes) -> Array:
    """Each feature's own p. That of a sparse one is no less than its shuffles show."""
    by_shuffles = null.n_reaching / max(len(null.evidence), 1)
    return np.where(fit.is_sparse, np.maximum(fit.p, by_shuffles), fit.p)


def _corrected(fits: dict[str, Fit], nulls: Sequence[Extremes]) -> dict[str, Tests]:
    """Correct some fits as one family."""
    if not fits:
        return {}
    uncorrected = list(map(_uncorrected, fits.values(), nulls))
    p = np.concatenate(uncorrected)
    is_tested = ~np.isnan(p)
    p[is_tested] = false_discovery_control(p[is_tested])
    by_fit = np.split(p, np.cumsum([len(fit.p) for fit in fits.values()])[:-1])
    strongest = np.max([null.evidence for null in nulls], axis=0)
    return {
        name: Tests(fit, own_p, p_fdr, permutation_p(observed_evidence(fit), strongest))
        for (name, fit), own_p, p_fdr in zip(fits.items(), uncorrected, by_fit)
    }


def _components(fit: Fit, ends: Array, edge_p: float, largest: Array) -> list[Component]:
    components = find_components(fit, ends, edge_p)
    sizes = np.array([len(edges) for edges in components])
    return list(map(Component, components, permutation_p(sizes, largest).tolist()))


def run_comparison(design: Design, edge_p: float) -> Compared:
    """Test every feature, every component of edges, and the mean of every pair of networks."""
    contrast = contrast_of(design.outcome, design.targets.values)
    units = make_units(contrast.columns, design.targets.persons, _site_codes(design))
    nuisance = _nuisance(design)
    fits = {}
    ends = {}
    pairs = {}
    network_fits = {}
    for name, measured in design.inputs.items():
        model = make_model(units, contrast.columns, nuisance, measured.available)
        vectors = measured.vectors()
        fits[name] = fit_features(model, vectors)
        own_ends = edge_ends(measured)
        if own_ends is None:
            continue
        ends[name] = own_ends
        if measured.description.networks:
            pairs[name] = network_pairs(measured.description.networks, own_ends)
            network_fits[name] = fit_features(model, pairs[name].means(vectors))
    if all(np.isnan(fit.p).all() for fit in fits.values()):
        raise _untestable(design, [fit.model for fit in fits.values()])

    tables = [shufflable(fit, ends.get(name), edge_p) for name, fit in fits.items()]
    tables += map(shufflable, network_fits.values())
    nulls = null_extremes(units, tables, design.plan.permutations, design.plan.seed)
    largest = np.max([null.n_edges for null in nulls], axis=0)
    return Compared(
        design=design,
        contrast=contrast,
        units=units,
        edge_p=edge_p,
        features=_corrected(fits, nulls[: len(fits)]),
        components={name: _components(fits[name], ends[name], edge_p, largest) for name in ends},
        pairs=pairs,
        networks=_corrected(network_fits, nulls[len(fits) :]),
    )
