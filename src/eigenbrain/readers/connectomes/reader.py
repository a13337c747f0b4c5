"""The reader of ``--connectomes``: a file for each subject, or one stack for the cohort."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.features.symmetry import is_undirected, symmetric, symmetrised
from eigenbrain.formats.files import opening
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.text_arrays.edges import Edges
from eigenbrain.limits import require_within
from eigenbrain.readers.connectomes.files import read_matrix_file, square_matrix
from eigenbrain.readers.connectomes.stack import Parts, read_stack
from eigenbrain.readers.connectomes.values import settle_values
from eigenbrain.readers.connectomes.vectors import find_triangle, is_triangular
from eigenbrain.readers.extracted import with_sidecar
from eigenbrain.readers.finding import scans_in_files
from eigenbrain.readers.patterns import has_placeholder
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regions import (
    common_regions,
    named_regions,
    node_places,
    record_regions,
    stated_regions,
)

_ASYMMETRY_REMEDY = (
    "To average each matrix with its transpose, as is usual for tractography, add --symmetrise."
)


def _read(reading: Reading, scan: Scan) -> Stored | Edges:
    reading.digest(scan.place)
    return read_matrix_file(scan.place, reading.options.variable)


def _unfold_vectors(reading: Reading, parts: Parts) -> None:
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


def _stated_by_layout(reading: Reading, parts: Parts) -> str | None:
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


def _matrices(reading: Reading, parts: Parts, known: Description | None) -> tuple[dict[Scan, Stored], bool]:
    """Each part as a symmetric matrix, and whether any had to be averaged with its transpose."""
    nodes = {node for part in parts.values() if isinstance(part, Edges) for node in part.nodes}
    places: dict[str, int] = {}
    node_names: tuple[str, ...] = ()
    if nodes:
        places, node_names = node_places(nodes, known)
    may_average = reading.options.symmetrise or bool(reading.like and reading.like.symmetrised)
    directed = []

    def undirected(scan: Scan) -> Stored:
        part = parts.pop(scan)
        if isinstance(part, Edges):
            part = part.matrix(places, node_names)
        values, names = square_matrix(part)
        if may_average and not is_undirected(values):
            directed.append(scan)
            return Stored(symmetrised(values), columns=names)
        return Stored(symmetric(values, _ASYMMETRY_REMEDY), columns=names)

    matrices = reading.each(list(parts), undirected)
    return matrices, bool(directed)


def read_connectomes(reading: Reading) -> Loaded:
    """Symmetric matrices on one list of regions."""
    path = str(reading.options.connectomes)
    stated = stated_regions(reading, "connectomes")
    facts: dict[str, Array] = {}
    if has_placeholder(path):
        parts = reading.each(scans_in_files(reading, path), lambda scan: _read(reading, scan))
    else:
        parts, facts = read_stack(reading, path)
    _unfold_vectors(reading, parts)
    layout_kind = _stated_by_layout(reading, parts)
    matrices, were_directed = _matrices(reading, parts, stated or reading.like)

    of_scans = {scan: each.columns or len(each.values) for scan, each in matrices.items()}
    in_files, orders = common_regions(reading, "connectomes", stated, of_scans)
    description = named_regions(reading, with_sidecar(path, in_files, reading.findings.notes), stated)
    record_regions(reading, in_files, description)
    if were_directed:
        description = replace(description, symmetrised=True)

    n_regions = len(description.regions)
    require_within("bytes of array data", 8 * len(orders) * n_regions**2, path)
    data = np.empty((len(orders), n_regions, n_regions))
    for place, (scan, order) in enumerate(orders.items()):
        data[place] = matrices.pop(scan).values[order][:, order]
    loaded = settle_values(reading, Loaded(list(orders), data, description), layout_kind)
    facts = {name: values[[scan.index for scan in loaded.scans]] for name, values in facts.items()}
    return replace(loaded, frames=facts.pop("frames", None), extras=facts)
