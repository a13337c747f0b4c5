"""Bare arrays as an input. This is the one place where a kind is inferred from a shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenbrain.arrays import Kind
from eigenbrain.data.description import Description
from eigenbrain.data.inputs.base import Input
from eigenbrain.data.inputs.columns import Columns
from eigenbrain.data.inputs.connectomes import Connectomes
from eigenbrain.data.inputs.graphs import Graphs
from eigenbrain.data.inputs.regional import Regional, Voxels
from eigenbrain.features.graphs import share_nodes
from eigenbrain.features.symmetry import is_undirected

_TYPES: dict[Kind, type[Input]] = {
    "regional": Regional,
    "voxels": Voxels,
    "connectomes": Connectomes,
    "graphs": Graphs,
    "columns": Columns,
}


def make_input(values: Any, description: Description, **fields: Any) -> Input:
    """The input of the kind that a description states."""
    return _TYPES[description.kind](values=values, description=description, **fields)


def infer_kind(X: Any, takes: Sequence[Kind]) -> Kind:
    """Which of the kinds in ``takes`` some bare arrays or graphs are."""
    if len(takes) == 1:
        return takes[0]
    if isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object):
        items = list(X)
        if "graphs" in takes and not share_nodes(items):
            return "graphs"
        if items and not isinstance(items[0], np.ndarray | list | tuple):
            return "connectomes"
    if "regional" not in takes:
        return "connectomes"
    if "connectomes" not in takes:
        return "regional"
    if not hasattr(X, "shape"):
        X = np.asarray(X)
    is_square = len(X.shape) == 3 and X.shape[1] == X.shape[2]
    # As many features as regions is possible, but then they are not symmetric.
    if is_square and is_undirected(np.asarray(X[0], np.float64)):
        return "connectomes"
    return "regional"
