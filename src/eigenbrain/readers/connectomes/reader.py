"""The reader of ``--connectomes``: a file for each subject, or one stack for the cohort."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.data.names import order_by_name
from eigenbrain.errors import InputError
from eigenbrain.features.symmetry import is_undirected, symmetric
from eigenbrain.formats.cells import read_grid
from eigenbrain.formats.containers import Shape, read_container
from eigenbrain.formats.edges import Edges, read_edges
from eigenbrain.formats.files import opening
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.text_arrays import grid_array
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.connectomes.values import settle_values
from eigenbrain.readers.extracted import SCAN, with_sidecar
from eigenbrain.readers.matching import Item
from eigenbrain.readers.patterns import has_placeholder
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regions import common_regions, node_places, stated_regions


def _holds_matrices(shape: Shape) -> bool:
    return len(shape) in (2, 3) and (shape[0] == shape[1] > 1 or shape[-1] == shape[-2] > 1)


def _read_file(path: PathLike, variable: str | None = None) -> Stored | Edges:
    with opening(path, "a matrix"):
        stored = read_container(path, _holds_matrices, variable)
        return stored or read_edges(grid := read_grid(path)) or grid_array(grid, square=True)


def _read(reading: Reading, path: str) -> Stored | Edges:
    reading.digest(path)
    return _read_file(path, reading.options.variable)


def _square(stored: Stored) -> Stored:
    values = np.asarray(stored.values, dtype=np.float64).squeeze()
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        remedy = "A vector does not say which triangle it is: save the matrix. " * (values.ndim == 1)
        remedy += "Give one regions x regions matrix; series go with --timeseries."
        raise InputError(f"The matrix has shape {stored.values.shape}, which is not square", remedy)
    names = stored.columns or stored.rows
    if names and len(names) != len(values):
        raise InputError(f"There are {len(names)} names for {len(values)} regions", "Give one name a region.")
    if stored.rows and stored.columns and stored.rows != stored.columns:
        values = values[order_by_name(stored.rows, stored.columns, "row names", "the columns")]
    return Stored(symmetric(values), columns=names)


def _subjects_first(values: Array) -> Array:
    if not _holds_matrices(values.shape):
        raise InputError(
            f"The array has shape {values.shape}, which is not a stack of square matrices",
            "Give subjects x regions x regions, or a pattern with {id}.",
        )
    stacks = [stack for stack in (values, np.moveaxis(values, 2, 0)) if stack.shape[1] == stack.shape[2]]
    if len(stacks) == 2:  # As many subjects as regions: only the right reading is symmetric or triangular.
        stacks = [stack for stack in stacks if is_undirected(stack[len(stack) // 2])]
    if len(stacks) != 1:
        raise InputError("No one axis of this cube gives symmetric matrices", "Save a file for each subject.")
    return stacks[0]


def _from_stack(reading: Reading, path: str) -> tuple[dict[Scan, Stored | Edges], Array | None]:
    stored, ids = _read(reading, path), reading.sheet.ids
    with opening(path, "a stack"):
        if isinstance(stored, Edges) or stored.values.ndim == 2:
            parts: list[Stored | Edges] = [stored]
        else:
            parts = [Stored(matrix, columns=stored.columns) for matrix in _subjects_first(stored.values)]
        require_within("subjects", len(parts))
        if isinstance(stored, Stored) and stored.ids:
            if any(
                len(extra) != len(parts)
                for extra in (stored.ids, stored.scans, stored.frames)
                if extra is not None
            ):
                raise InputError("The ids do not number the same as the matrices", "Give one for each.")
            tags = [{SCAN: scan} for scan in stored.scans] if stored.scans else [{}] * len(parts)
            scans = reading.join(
                [Item(name, path, own) for name, own in zip(stored.ids, tags)], path, "entry"
            )
            return {scan: parts[scan.index] for scan in scans}, stored.frames
        if len(parts) != len(ids):
            raise InputError(
                f"The stack holds {len(parts)} matrices, and the sheet {len(ids)} rows",
                "Order is the only link between them, so they must match. For separate files, use {id}.",
            )
    reading.findings.notes.append(f"The matrices of {path} were matched to the sheet by order, not by ID.")
    return {
        Scan(row, ids[row], path, row): part for row, part in enumerate(parts) if row not in reading.unwanted
    }, None


def read_connectomes(reading: Reading) -> Loaded:
    """Symmetric matrices on one list of regions."""
    path, stated, frames = str(reading.options.connectomes), stated_regions(reading, "connectomes"), None
    if has_placeholder(path):
        found = reading.each(reading.files(path), lambda scan: _read(reading, scan.place))
    else:
        found, frames = _from_stack(reading, path)
    nodes = {node for each in found.values() if isinstance(each, Edges) for node in each.nodes}
    places = node_places(nodes, stated or reading.like) if nodes else ({}, ())

    def square(scan: Scan) -> Stored:
        each = found.pop(scan)
        return _square(each.matrix(*places) if isinstance(each, Edges) else each)

    stored = reading.each(list(found), square)
    names = {scan: each.columns or len(each.values) for scan, each in stored.items()}
    description, orders = common_regions(reading, "connectomes", stated, names)
    require_within("bytes of array data", 8 * len(orders) * len(description.regions) ** 2, path)
    data = np.empty((len(orders), len(description.regions), len(description.regions)))
    for matrix, (scan, order) in zip(data, orders.items()):
        matrix[:] = stored.pop(scan).values[order][:, order]
    loaded = settle_values(reading, Loaded(list(orders), data, with_sidecar(path, description)))
    return loaded if frames is None else replace(loaded, frames=frames[[scan.index for scan in loaded.scans]])


def read_adjacency(path: PathLike, description: Description) -> Array:
    """One graph on a cohort's regions, in their order."""
    with opening(path, "a matrix"):
        stored = _read_file(path)
        stored = _square(
            stored.matrix(*node_places(stored.nodes, description)) if isinstance(stored, Edges) else stored
        )
        if not (stored.columns and description.named):
            return stored.values
        order = order_by_name(stored.columns, description.regions, "regions", "the cohort")
        return np.asarray(stored.values[np.ix_(order, order)])
