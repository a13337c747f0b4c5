"""What a model's input looks like: learnt from the training data, and demanded of new subjects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from eigenbrain.arrays import Array, Kind
from eigenbrain.errors import InputError, require_choice
from eigenbrain.features.connectivity import matrix_kind
from eigenbrain.features.graphs import as_graphs, as_stack, share_nodes
from eigenbrain.options.inputs import MATRIX_KINDS
from eigenbrain.storage.records import record


@record("layout")
class Layout:
    """The kind of input, one subject's shape, what the matrices hold, and the node labels of graphs."""

    kind: Kind
    shape: tuple[int, ...] = ()
    matrices: str | None = None
    node_labels: tuple[str, ...] = ()


def input_kind(X: Any, takes: Sequence[Kind]) -> Kind:
    """Which of the kinds in ``takes`` the input is."""
    if len(takes) == 1:
        return takes[0]
    if isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object):
        items = list(X)
        if "graphs" in takes and not share_nodes(items):
            return "graphs"
        if items and not isinstance(items[0], np.ndarray | list | tuple):
            return "connectomes"
    shape = np.shape(X) if hasattr(X, "shape") else np.asarray(X).shape if "regional" in takes else ()
    square = len(shape) == 3 and shape[1] == shape[2]
    if square:  # As many features as regions is possible, but then they are not symmetric.
        first = np.nan_to_num(np.asarray(X[0], np.float64), posinf=0)
        is_triangle = not (np.tril(first, -1).any() and np.triu(first, 1).any())
        square = np.allclose(first, first.T, rtol=1e-3, atol=1e-3) or is_triangle
    return "regional" if "regional" in takes and not square else "connectomes"


def _regional(X: Any, estimator: Any, reset: bool) -> Array:
    options = {"dtype": np.float64, "allow_nd": True, "ensure_all_finite": "allow-nan"}
    values: Array = validate_data(estimator, X, reset=reset, **options)
    if values.ndim > 3 or not values.size:
        raise InputError(
            f"X has shape {values.shape}", "Give subjects x regions, or subjects x regions x features."
        )
    return values.reshape(*values.shape[:2], -1)


def describe(X: Any, takes: Sequence[Kind], estimator: Any) -> tuple[Any, Layout]:
    """Training input in its working form, and its layout."""
    kind = input_kind(X, takes)
    if kind == "graphs":
        graphs = as_graphs(X)
        labels = sorted({label for graph in graphs for label in graph.labels or ()})
        return graphs, Layout(kind, node_labels=tuple(labels))
    if kind == "regional":
        values = _regional(X, estimator, reset=True)
        return values, Layout(kind, values.shape[1:])
    stack, stated = as_stack(X), getattr(estimator, "matrices", "auto")
    require_choice("matrices", stated, ("auto", *MATRIX_KINDS))
    return stack, Layout(kind, stack.shape[1:], matrix_kind(stack) if stated == "auto" else stated)


def check_input(X: Any, layout: Layout, estimator: Any) -> Any:
    """New input in its working form, if it has the layout."""
    if layout.kind == "graphs":
        return as_graphs(X)
    values = _regional(X, estimator, reset=False) if layout.kind == "regional" else as_stack(X)
    if values.shape[1:] != tuple(layout.shape):
        raise InputError(
            f"Each subject has shape {values.shape[1:]}, but the model was fitted on {tuple(layout.shape)}",
            "Give the same regions and features.",
        )
    return values
