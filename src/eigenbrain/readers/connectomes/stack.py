"""One file that holds the connectivity of a whole cohort."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.features.symmetry import is_undirected
from eigenbrain.formats.files import opening
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.numbers import is_missing, is_number, parse_numbers
from eigenbrain.formats.text_arrays.edges import Edges
from eigenbrain.readers.connectomes.files import holds_matrices, read_matrix_file
from eigenbrain.readers.connectomes.vectors import is_triangular
from eigenbrain.readers.extracted import SCAN_FACTS
from eigenbrain.readers.reading import Reading, Scan
from eigenbrain.readers.stacks import id_test, region_names, require_fitting_names, stack_scans, stack_sizes

#: What each scan's file, or its part of a stack, holds.
Parts = dict[Scan, Stored | Edges]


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


def _scan_facts(stored: Stored, count: int) -> dict[str, Array]:
    """The length and the motion of each scan, which ``extract`` writes beside the matrices."""
    facts = {}
    for name in SCAN_FACTS:
        entries = stored.lists.get(name) or ()
        if len(entries) == count and all(is_number(entry) or is_missing(entry) for entry in entries):
            facts[name] = parse_numbers([entries], [1], entries, ",")[0]
    return facts


def read_stack(reading: Reading, path: str) -> tuple[Parts, dict[str, Array]]:
    """Each scan's part of one file, and any of ``SCAN_FACTS`` that it gives for its scans."""
    reading.digest(path)
    stored = read_matrix_file(path, reading.options.variable, id_test(reading))
    if isinstance(stored, Edges):
        scans, _ = stack_scans(reading, path, Stored(stored.weights), 1)
        return dict.fromkeys(scans, stored), {}
    with opening(path, "a stack"):
        entries = _entries(reading, stored)
    if entries is None:
        scans, _ = stack_scans(reading, path, stored, 1)
        return dict.fromkeys(scans, stored), _scan_facts(stored, 1)

    scans, id_key = stack_scans(reading, path, stored, len(entries))
    names = None
    is_vector_table = entries.ndim == 2
    if not is_vector_table:
        size = max(len(entry) for entry in entries)
        with opening(path, "a stack"):
            require_fitting_names(stored, [size])
        names = stored.columns or region_names(stored, size, id_key)
    parts: Parts = {}
    for scan in scans:
        if entries[scan.index].size:
            entry = entries[scan.index]
            parts[scan] = Stored(entry, columns=names, layout=stored.layout, matrix_kind=stored.matrix_kind)
        else:
            reading.lacks(scan.id, "The stack's entry is empty", "Check the file", path)
    return parts, _scan_facts(stored, len(entries))
