"""An estimator's ``X`` as an input: described in training, and held to that description afterwards."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.data.inputs.from_arrays import infer_kind, make_input
from eigenbrain.data.inputs.graphs import describe_graphs
from eigenbrain.data.names import numbered
from eigenbrain.errors import InputError, require_choice
from eigenbrain.features.connectivity import matrix_kind
from eigenbrain.features.graphs import as_graphs, as_stack
from eigenbrain.options.inputs import MATRIX_KINDS


def _table(X: Any, kind: Kind, estimator: Any, reset: bool) -> Array:
    """Regional values as subjects x regions x features, or sheet columns as subjects x columns."""
    values: Array = validate_data(
        estimator, X, reset=reset, dtype=np.float64, allow_nd=kind != "columns", ensure_all_finite="allow-nan"
    )
    if values.ndim > 3 or not values.size:
        remedy = "Give subjects x regions, or subjects x regions x features."
        raise InputError(f"X has shape {values.shape}", remedy)
    if kind == "columns":
        return values
    return values.reshape(*values.shape[:2], -1)


def _described(X: Any, estimator: Any, matrices: str) -> Input:
    kind = infer_kind(X, estimator.takes)
    if kind == "voxels":
        cause = "This model needs to know where each voxel is, which an array does not say"
        raise InputError(cause, 'Read the scans with Cohort.read, and give cohort.inputs["images"].')
    if kind == "graphs":
        graphs = as_graphs(X)
        return make_input(graphs, describe_graphs(graphs))
    if kind == "connectomes":
        stack = as_stack(X)
        matrices = matrix_kind(stack) if matrices == "auto" else matrices
        return make_input(stack, Description(kind, numbered(stack.shape[1]), named=False, matrices=matrices))
    values = _table(X, kind, estimator, reset=True)
    named = hasattr(estimator, "feature_names_in_")
    names = tuple(estimator.feature_names_in_) if named else numbered(values.shape[1])
    if kind == "columns":
        return make_input(values, Description(kind, names, named=named, levels=(None,) * len(names)))
    return make_input(values, Description(kind, names, named=named, features=numbered(values.shape[2])))


def training_input(X: Any, estimator: Any) -> Input:
    """Training subjects as an input of a kind that the estimator takes."""
    matrices = getattr(estimator, "matrices", "auto")
    require_choice("matrices", matrices, ("auto", *MATRIX_KINDS))
    if not isinstance(X, Input):
        return _described(X, estimator, matrices)
    measured = X.narrowed(estimator.takes)
    held = measured.description.matrices
    if held and matrices not in ("auto", held):
        cause = f"The model's matrices is {matrices}, and the input was read as {held}"
        raise InputError(cause, "Leave the setting out, and say what the files hold with --matrices.")
    return measured


def new_input(X: Any, trained: Description, estimator: Any) -> Input:
    """New subjects laid out like the training data. An input is aligned by name, and an array by position."""
    if isinstance(X, Input):
        return X if X.description is trained else X.aligned_to(trained, notes=[])
    trained = trained.without_voxels()
    if trained.kind == "graphs":
        return make_input(as_graphs(X), trained)
    values = as_stack(X) if trained.kind == "connectomes" else _table(X, trained.kind, estimator, reset=False)
    if values.shape[1:] != trained.shape:
        cause = f"Each subject has shape {values.shape[1:]}, but the model was fitted on {trained.shape}"
        raise InputError(cause, "Give the same regions and features.")
    return make_input(values, trained).without_set_aside()
