"""The compiled part of a permutation test: from products with a shuffled design to its extremes."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled

#: Less than this is left of a feature only by round-off.
_LEAST_LEFT = 1e-4


@compiled
def _skip_gaps(
    products: Array,
    order: Array,
    residuals: Array,
    columns: Array,
    bounds: Array,
    is_present: Array,
    gaps: Array,
    gap_bounds: Array,
) -> None:
    """Mend the products of features that some units lack.

    A unit that the shuffle sent to a gap follows it on to the next unit that is present. That is a uniform
    shuffle of those units alone, and as like that of the other features as can be.
    """
    for unit, gap in enumerate(order):
        for place in range(gap_bounds[gap], gap_bounds[gap + 1]):
            subset = gaps[place]
            if not is_present[unit, subset]:
                continue
            target = order[gap]
            while not is_present[target, subset]:
                target = order[target]
            # Unsigned, so that the loop is vectorised.
            features = range(np.uintp(bounds[subset]), np.uintp(bounds[subset + 1]))
            for column in range(len(products)):
                step = columns[target, column] - columns[gap, column]
                for feature in features:
                    products[column, feature] += step * residuals[unit, feature]


@compiled
def _explain(products: Array, start: int, stop: int, transform: Array, n_tested: int, work: Array) -> None:
    """Fill ``work`` with the last projection, what the covariates leave, and the outcome's share of that."""
    projections = work[0, start:stop]
    left = work[1, start:stop]
    shares = work[2, start:stop]
    left[:] = 1
    shares[:] = 0
    n_columns = len(products)
    for direction in range(n_columns):
        projections[:] = 0
        for column in range(n_columns):
            weight = transform[column, direction]
            values = products[column, start:stop]
            for feature in range(len(values)):
                projections[feature] += weight * values[feature]
        if direction < n_columns - n_tested:
            for feature in range(len(left)):
                left[feature] -= projections[feature] ** 2
        else:
            for feature in range(len(left)):
                shares[feature] += projections[feature] ** 2 / max(left[feature], np.float32(_LEAST_LEFT))


@compiled
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@compiled
def _connect(parents: Array, n_edges: Array, first: int, second: int) -> None:
    """Add an edge to a forest whose roots count the edges of their components."""
    first = _root(parents, first)
    second = _root(parents, second)
    if first != second:
        parents[second] = first
        n_edges[first] += n_edges[second]
    n_edges[first] += 1


@compiled
def find_extremes(
    products: Array,
    orders: Array,
    residuals: Array,
    columns: Array,
    n_tested: int,
    bounds: Array,
    transforms: Array,
    is_present: Array,
    gaps: Array,
    gap_bounds: Array,
    ends: Array,
    thresholds: Array,
    observed: Array,
    n_reaching: Array,
) -> tuple[Array, Array]:
    """For each shuffle: the largest share in each subset, and the most edges in one component.

    ``products`` has shape ``(shuffles, columns, features)``, and is changed. Subset ``s`` holds the features
    from ``bounds[s]`` to ``bounds[s + 1]``, and ``gap_bounds`` cuts ``gaps`` likewise into the subsets that
    each unit lacks. A feature past its subset's threshold is an edge between its ``ends``; edges of opposite
    sign do not join. ``n_reaching`` counts each feature's shares that reach the ``observed`` one.
    """
    peaks = np.zeros((len(orders), len(transforms)))
    largest = np.zeros(len(orders), dtype=np.intp)
    work = np.empty((3, products.shape[2]), dtype=np.float32)
    n_nodes = ends.max() + 1
    for shuffle, order in enumerate(orders):
        parents = np.arange(2 * n_nodes)
        n_edges = np.zeros_like(parents)
        own = products[shuffle]
        _skip_gaps(own, order, residuals, columns, bounds, is_present, gaps, gap_bounds)
        for subset in range(len(transforms)):
            start = bounds[subset]
            stop = bounds[subset + 1]
            _explain(own, start, stop, transforms[subset], n_tested, work)
            peak = np.float32(0)
            for feature in range(start, stop):
                peak = max(peak, work[2, feature])
                n_reaching[feature] += work[2, feature] >= observed[feature]
                if work[2, feature] > thresholds[subset]:
                    side = n_nodes * (n_tested == 1 and work[0, feature] < 0)
                    _connect(parents, n_edges, side + ends[feature, 0], side + ends[feature, 1])
            peaks[shuffle, subset] = peak
        largest[shuffle] = n_edges.max()
    return peaks, largest
