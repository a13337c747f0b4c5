"""The reader of ``--connectomes``: a file for each subject, or one stack for the cohort."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError
from eigenbrain.features.symmetry import is_undirected, symmetric, symmetrised
from eigenbrain.formats.edges import Edges
from eigenbrain.formats.files import opening
from eigenbrain.formats.numbers import is_number
from eigenbrain.formats.stored import Stored
from eigenbrain.limits import require_within
from eigenbrain.readers.connectomes.files import holds_matrices, read_matrix_file, square_matrix
from eigenbrain.readers.connectomes.values import settle_values
from eigenbrain.readers.connectomes.vectors import find_triangle, is_triangular
from eigenbrain.readers.extracted import with_sidecar
from eigenbrain.readers.patterns import has_placeholder
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regions import (
    common_regions,
    named_regions,
    node_places,
    record_regions,
    stated_regions,
)
from eigenbrain.readers.stacks import region_names, require_fitting_names, stack_scans, stack_sizes

_ASYMMETRY_REMEDY = (
    "To average each matrix with its transpose, as is usual for tractography, add --symmetrise."
)


def _read(reading: Reading, path: str) -> Stored | Edges:
    reading.digest(path)
    return read_matrix_file(path, reading.options.variable)


def _matrices_first(values: Array) -> Array:
    if not holds_matrices(values.shape):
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


def _entries(reading: Reading, stored: Stored) -> Array | None:
    """A matrix or a vector of edges for each scan; None if the file holds one scan."""
    values = stored.values
    if stored.is_stack:
        return values
    if values.ndim > 2:
        return _matrices_first(values)
    if values.ndim < 2 or values.shape[0] == values.shape[1]:
        return None
    n_rows, n_columns = values.shape
    if is_triangular(n_rows) and n_columns in stack_sizes(reading, stored):
        return values.T
    if is_triangular(n_columns):
        return values
    cause = f"The array has shape {values.shape}, which is not square, nor a row of edges for each subject"
    raise InputError(
        cause, "Give one stack of matrices, or a pattern with {id}; series go with --timeseries."
    )


def _frames(stored: Stored, count: int) -> Array | None:
    """The length of each scan, which ``extract`` writes beside the matrices."""
    entries = stored.lists.get("frames")
    if entries and len(entries) == count and all(map(is_number, entries)):
        return np.array(entries, dtype=np.float64)
    return None


def _from_stack(reading: Reading, path: str) -> tuple[dict[Scan, Stored | Edges], Array | None]:
    """Each scan's part of one file, and the length of each of the file's scans if it says."""
    stored = _read(reading, path)
    if isinstance(stored, Edges):
        scans, _ = stack_scans(reading, path, Stored(stored.weights), 1)
        return dict.fromkeys(scans, stored), None
    with opening(path, "a stack"):
        entries = _entries(reading, stored)
    if entries is None:
        scans, _ = stack_scans(reading, path, stored, 1)
        return dict.fromkeys(scans, stored), _frames(stored, 1)

    scans, id_key = stack_scans(reading, path, stored, len(entries))
    names = None
    is_vector_table = entries.ndim == 2
    if not is_vector_table:
        size = max(len(entry) for entry in entries)
        with opening(path, "a stack"):
            require_fitting_names(stored, [size])
        names = stored.columns or region_names(stored, size, id_key)
    parts: dict[Scan, Stored | Edges] = {}
    for scan in scans:
        if entries[scan.index].size:
            entry = entries[scan.index]
            parts[scan] = Stored(entry, columns=names, layout=stored.layout, matrix_kind=stored.matrix_kind)
        else:
            reading.lacks(scan.id, "The stack's entry is empty", "Check the file", path)
    return parts, _frames(stored, len(entries))


def _unfold_vectors(reading: Reading, parts: dict[Scan, Stored | Edges]) -> None:
    """Replace each vector of edges by its matrix."""
    vectors = {
        scan: part.values.ravel()
        for scan, part in parts.items()
        if isinstance(part, Stored) and part.values.squeeze().ndim == 1 and is_triangular(part.values.size)
    }
    if not vectors:
        return
    with opening(next(iter(vectors)).place, "vectors of edges"):
        triangle = find_triangle(list(vectors.values()))
    reading.record("Vectors of edges", str(triangle), "only reading")
    for scan, vector in vectors.items():
        parts[scan] = Stored(triangle.unfold(vector))


def _stated_by_layout(reading: Reading, parts: dict[Scan, Stored | Edges]) -> str | None:
    """Record the tools whose files these are. Returns the kind of matrix, if they all say the same."""
    kinds = set()
    for part in parts.values():
        if isinstance(part, Edges):
            reading.record("Layout", "edge lists", "recognised")
            kinds.add("")
            continue
        if part.layout:
            reading.record("Layout", part.layout, "recognised")
        kinds.add(part.matrix_kind or "")
    if len(kinds) != 1:
        return None
    return kinds.pop() or None


def read_connectomes(reading: Reading) -> Loaded:
    """Symmetric matrices on one list of regions."""
    path = str(reading.options.connectomes)
    stated = stated_regions(reading, "connectomes")
    frames = None
    if has_placeholder(path):
        parts = reading.each(reading.files(path), lambda scan: _read(reading, scan.place))
    else:
        parts, frames = _from_stack(reading, path)
    _unfold_vectors(reading, parts)
    layout_kind = _stated_by_layout(reading, parts)
    nodes = {node for part in parts.values() if isinstance(part, Edges) for node in part.nodes}
    places, node_names = node_places(nodes, stated or reading.like) if nodes else ({}, ())
    may_average = reading.options.symmetrise or bool(reading.like and reading.like.symmetrised)
    directed = []

    def undirected(scan: Scan) -> tuple[Array, tuple[str, ...] | None]:
        part = parts.pop(scan)
        if isinstance(part, Edges):
            part = part.matrix(places, node_names)
        values, names = square_matrix(part)
        if may_average and not is_undirected(values):
            directed.append(scan)
            return symmetrised(values), names
        return symmetric(values, _ASYMMETRY_REMEDY), names

    matrices = reading.each(list(parts), undirected)
    of_scans = {scan: names or len(values) for scan, (values, names) in matrices.items()}
    in_files, orders = common_regions(reading, "connectomes", stated, of_scans)
    description = _describe(reading, in_files, stated)
    if directed:
        description = replace(description, symmetrised=True)

    n_regions = len(description.regions)
    require_within("bytes of array data", 8 * len(orders) * n_regions**2, path)
    data = np.empty((len(orders), n_regions, n_regions))
    for place, (scan, order) in enumerate(orders.items()):
        values, _ = matrices.pop(scan)
        data[place] = values[order][:, order]
    loaded = settle_values(reading, Loaded(list(orders), data, description), layout_kind)
    if frames is None:
        return loaded
    return replace(loaded, frames=frames[[scan.index for scan in loaded.scans]])


def _describe(reading: Reading, in_files: Description, stated: Description | None) -> Description:
    """What the files, their sidecar and the atlas say together."""
    recorded = with_sidecar(str(reading.options.connectomes), in_files, reading.findings.notes)
    description = named_regions(reading, recorded, stated)
    record_regions(reading, in_files, description)
    return description
