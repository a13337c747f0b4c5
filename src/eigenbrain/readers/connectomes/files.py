"""One file of connectivity, in any format."""

from collections.abc import Callable

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.data.names import order_by_name
from eigenbrain.errors import InputError
from eigenbrain.features.symmetry import symmetric
from eigenbrain.formats.binary_arrays.containers import read_container
from eigenbrain.formats.binary_arrays.variables import Shape, Wanted
from eigenbrain.formats.files import opening
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.cells import read_grid
from eigenbrain.formats.text_arrays.afni import read_network_matrix
from eigenbrain.formats.text_arrays.edge_tables import read_edge_table
from eigenbrain.formats.text_arrays.edges import Edges, read_edges, read_long_edges
from eigenbrain.formats.text_arrays.matrices import read_text_matrix
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.connectomes.vectors import is_triangular
from eigenbrain.readers.regions import node_places
from eigenbrain.readers.stacks import region_names, require_fitting_names


def holds_matrices(shape: Shape) -> bool:
    """Whether an array is a square matrix, or a stack with the subjects first or last."""
    return len(shape) in (2, 3) and (shape[0] == shape[1] > 1 or shape[-1] == shape[-2] > 1)


def _holds_vectors(shape: Shape) -> bool:
    return len(shape) in (1, 2) and any(map(is_triangular, shape))


def _holds_rows_of_vectors(shape: Shape) -> bool:
    return _holds_vectors(shape) and len(shape) == 2 and min(shape) > 1


def read_matrix_file(
    path: PathLike, variable: str | None = None, is_id: Callable[[str], bool] | None = None
) -> Stored | Edges:
    """A matrix, a stack, vectors of edges or an edge list, as the file holds it."""
    wanted = Wanted((holds_matrices, _holds_rows_of_vectors, _holds_vectors), variable, is_id)
    with opening(path, "a matrix"):
        stored = read_container(path, wanted) or read_long_edges(path)
        if stored:
            return stored
        grid = read_grid(path)
        return (
            read_network_matrix(grid, variable)
            or read_edges(grid)
            or read_edge_table(grid)
            or read_text_matrix(grid)
        )


def square_matrix(stored: Stored) -> tuple[Array, tuple[str, ...] | None]:
    """One scan's matrix, with its rows in the order of its columns; and its region names, if it has any."""
    values = np.asarray(stored.values, dtype=np.float64).squeeze()
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        cause = f"The matrix has shape {stored.values.shape}, which is not square"
        raise InputError(cause, "Give one regions x regions matrix; series go with --timeseries.")
    require_fitting_names(stored, values.shape)
    names = stored.columns or stored.rows or region_names(stored, len(values))
    if names and len(names) != len(values):
        raise InputError(f"There are {len(names)} names for {len(values)} regions", "Give one name a region.")
    if stored.rows and stored.columns and stored.rows != stored.columns:
        values = values[order_by_name(stored.rows, stored.columns, "row names", "the columns")]
    return values, names


def read_adjacency(path: PathLike, description: Description) -> Array:
    """One graph on a cohort's regions, in their order."""
    with opening(path, "a matrix"):
        stored = read_matrix_file(path)
        if isinstance(stored, Edges):
            stored = stored.matrix(*node_places(stored.nodes, description))
        values, names = square_matrix(stored)
        values = symmetric(values)
        if not (names and description.named):
            return values
        order = order_by_name(names, description.regions, "regions", "the cohort")
        return np.asarray(values[np.ix_(order, order)])
