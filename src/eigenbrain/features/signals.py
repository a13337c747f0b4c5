"""Regional features as signals on a graph, and the graph that a class of signals defines."""

import numpy as np

from eigenbrain.arrays import Array, divide, upper_triangle
from eigenbrain.features.graphs import nearest_neighbours
from eigenbrain.features.standardising import real_spread

GRAPHS = ("gaussian", "correlation", "knn")


def z_score_regions(features: Array) -> Array:
    """Each subject's features standardised across its regions (axis 1). Missing values stay missing."""
    counts = (~np.isnan(features)).sum(1, keepdims=True)
    centre = divide(np.nansum(features, 1, keepdims=True), counts)
    centred = features - centre
    spread = np.sqrt(divide(np.nansum(centred**2, 1, keepdims=True), counts - 1))
    return np.asarray(centred * divide(1.0, real_spread(spread, centre)))


def class_graph(
    signals: Array, kind: str, bandwidth: float | None, quantile: float, neighbours: int
) -> Array:
    """Similarity between regions over subjects x regions ``signals``.

    ``gaussian`` is ``exp(-d² / h)``. Without a ``bandwidth``, h is a quantile of the squared distances,
    so that neither the units nor the size of the class sets the graph's scale.
    """
    if kind == "correlation":
        centred = signals - signals.mean(0)
        scaled = divide(centred, np.linalg.norm(centred, axis=0))
        return np.asarray(np.maximum(scaled.T @ scaled, 0))
    products = signals.T @ signals
    lengths = np.diagonal(products)
    squares = np.maximum(lengths[:, None] + lengths - 2 * products, 0)
    if kind == "knn":
        return nearest_neighbours(divide(squares, squares.max()), neighbours).astype(np.float64)
    if bandwidth is None:
        apart = upper_triangle(squares)
        apart = apart[apart > 1e-12 * lengths.max()]
        bandwidth = float(np.quantile(apart, quantile)) if apart.size else 1.0
    # Weights below exp(-300) matter to nothing, and products of them would be slow subnormal numbers.
    return np.asarray(np.exp(np.maximum(squares / -bandwidth, -300)))
