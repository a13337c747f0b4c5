"""What chance alone can do, by the scheme of Freedman and Lane (1983): shuffle what the covariates leave.

Shuffling the design instead of the residuals gives the same statistics, and makes many shuffles one matrix
product.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainccinv

from eigenbrain.arrays import Array, chunks
from eigenbrain.maps.linear_model import Fit
from eigenbrain.maps.units import Shuffles, Units
from eigenbrain.runtime import parallel_map, shared

_SHUFFLES_A_TASK = 250
_PRODUCTS_AT_ONCE = 2**23
#: Shuffles run in single precision. A larger share than this, or a smaller relative gap, could be round-off.
_LARGEST_SHARE = 0.999
_TIE = 3e-4


@dataclass(frozen=True)
class Extremes:
    """For each shuffle, the strongest evidence for any feature, and the most edges in a component."""

    evidence: Array
    n_edges: Array
    #: For each feature, how many shuffles match or pass its own statistic.
    n_reaching: Array

    @classmethod
    def zeros(cls, n_shuffles: int, n_features: int) -> "Extremes":
        """To be filled in."""
        return cls(np.zeros(n_shuffles), np.zeros(n_shuffles, dtype=int), np.zeros(n_features, dtype=int))


def _evidence(shares: Array, degrees: Array, n_tested: int) -> Array:
    """The likelihood ratio with Bartlett's correction: like a squared z, whatever the number of persons."""
    return np.asarray((1 - degrees - n_tested / 2) * np.log1p(-np.minimum(shares, _LARGEST_SHARE)))


def _shares(fit: Fit) -> Array:
    """The shares that would give a fit's statistics, had its errors not been widened."""
    explained = fit.f * fit.model.n_tested
    return np.asarray(explained / (explained + fit.degrees))


def observed_evidence(fit: Fit) -> Array:
    """Each feature's statistic, on the scale of ``Extremes.evidence``."""
    return _evidence(_shares(fit), fit.degrees, fit.model.n_tested)


def permutation_p(observed: Array, null: Array) -> Array:
    """The share of shuffles, with the study itself as one, that reach each value. NaN without shuffles."""
    n_reaching = len(null) - np.searchsorted(np.sort(null), observed * (1 - _TIE))
    return np.where(np.isnan(observed) | (len(null) == 0), np.nan, (1 + n_reaching) / (1 + len(null)))


@dataclass(frozen=True, kw_only=True)
class Shufflable:
    """A fit as the compiled kernel takes it."""

    arguments: dict[str, Any]
    degrees: Array
    #: The features in the kernel's order, and how many the fit has with those that were not tested.
    features: Array
    n_features: int

    def extremes(self, shuffles: Shuffles) -> Extremes:
        """Refit every feature under each shuffle."""
        from eigenbrain.maps.null_kernel import find_extremes  # Importing Numba takes a third of a second.

        residuals = self.arguments["residuals"]
        columns = self.arguments["columns"]
        count = len(shuffles.orders)
        extremes = Extremes.zeros(count, self.n_features)
        n_reaching = np.zeros(len(self.features), dtype=np.int32)
        if not self.degrees.size:
            return extremes
        for chunk in chunks(count, _PRODUCTS_AT_ONCE // (columns.shape[1] * max(residuals.shape))):
            orders = shuffles.orders[chunk]
            designs = columns[orders].mT * shuffles.signs[chunk, None]
            products = designs.reshape(-1, len(residuals)) @ residuals
            products = products.reshape(len(orders), columns.shape[1], -1)
            peaks, extremes.n_edges[chunk] = find_extremes(
                products, orders, n_reaching=n_reaching, **self.arguments
            )
            extremes.evidence[chunk] = _evidence(peaks, self.degrees, self.arguments["n_tested"]).max(1)
        extremes.n_reaching[self.features] = n_reaching
        return extremes


def shufflable(fit: Fit, ends: Array | None = None, edge_p: float = 0.0) -> Shufflable:
    """Pack a fit. With the ``(features, 2)`` ends of edges, those with p under ``edge_p`` form components."""
    model = fit.model
    degrees = np.array([subset.degrees for subset in fit.subsets])
    is_present = np.zeros((len(model.units), len(degrees)), dtype=bool)
    for column, subset in zip(is_present.T, fit.subsets):
        column[subset.rows] = True
    features = np.concatenate([np.zeros(0, dtype=int), *(subset.features for subset in fit.subsets)])
    thresholds = np.full(len(degrees), np.inf)
    ends_in_turn = np.zeros((1, 2), dtype=np.intp)
    if ends is not None and fit.subsets:
        thresholds = betainccinv(model.n_tested / 2, degrees / 2, edge_p)
        ends_in_turn = ends[features]
    arguments = {
        "residuals": fit.residuals,
        "columns": np.ascontiguousarray(model.columns, dtype=np.float32),
        "n_tested": model.n_tested,
        "bounds": np.cumsum([0, *(len(subset.features) for subset in fit.subsets)]),
        "transforms": np.array([subset.transform for subset in fit.subsets], dtype=np.float32),
        "is_present": is_present,
        "gaps": np.nonzero(~is_present)[1].copy(),
        "gap_bounds": np.cumsum([0, *(~is_present).sum(1)]),
        "ends": ends_in_turn,
        "thresholds": thresholds,
        "observed": (_shares(fit)[features] * (1 - _TIE)).astype(np.float32),
    }
    return Shufflable(arguments=arguments, degrees=degrees, features=features, n_features=len(fit.p))


def _shuffle(units: Units, tables: Sequence[Shufflable], count: int, seed: list[int]) -> list[Extremes]:
    shuffles = units.shuffles(count, np.random.default_rng(seed))
    return [table.extremes(shuffles) for table in tables]


def null_extremes(units: Units, tables: Sequence[Shufflable], count: int, seed: int) -> list[Extremes]:
    """The extremes of some fits under the same ``count`` shuffles, whatever the number of workers."""
    parts = chunks(count, _SHUFFLES_A_TASK)
    for_all = [shared(units), shared(tables)]
    tasks = [(*for_all, part.stop - part.start, [seed, part.start]) for part in parts]
    nulls = [Extremes.zeros(count, table.n_features) for table in tables]
    for results, part in zip(parallel_map(_shuffle, tasks, "Permuting"), parts, strict=True):
        for null, result in zip(nulls, results):
            null.evidence[part] = result.evidence
            null.n_edges[part] = result.n_edges
            null.n_reaching[:] += result.n_reaching
    return nulls
