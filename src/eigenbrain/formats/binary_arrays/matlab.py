"""MATLAB files, classic and v7.3, as named arrays.

The field of a struct is named ``struct.field``. A cell array of matrices, or one field across an array of
structs, is a stack.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.formats.binary_arrays.conn import read_conn
from eigenbrain.formats.binary_arrays.variables import (
    UNREADABLE,
    Variable,
    Wanted,
    read_variable,
    require_size,
    stacked,
)
from eigenbrain.formats.stored import Stored
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

#: Either version is first read into this: a variable, a list for a cell array, or a dict for a struct.
Node = Variable | list[Any] | dict[str, Any]
_NUMBER_CLASSES = ("double", "single", "logical", "sparse", "int", "uint")
#: What SciPy calls an object of a class, such as a string or a table, and the data behind such objects.
_OBJECT = "None"
_OBJECT_DATA = ""


def _loaded(holds: Any, values: Array) -> Variable:
    return Variable(holds, values.shape, lambda: values)


def _as_structs(fields: dict[str, list[Node]]) -> dict[str, Any]:
    """An array of structs has a list in each field, and a single struct the field's own content."""
    if all(len(items) == 1 for items in fields.values()):
        return {name: items[0] for name, items in fields.items()}
    return fields


def _classic_node(value: Any) -> Node:
    from scipy import sparse

    if sparse.issparse(value):
        return Variable("numbers", value.shape, value.toarray)
    if type(value) is not np.ndarray:
        return UNREADABLE
    if value.dtype.names:
        names = value.dtype.names
        return _as_structs({name: [_classic_node(item) for item in value[name].ravel("F")] for name in names})
    if value.dtype == object:
        return [_classic_node(item) for item in value.ravel("F")]
    return _loaded("text" if value.dtype.kind == "U" else "numbers", value)


def _classic_array(file: Any, name: str) -> Array:
    from scipy import io, sparse

    value = io.loadmat(file, variable_names=[name])[name]
    return np.asarray(value.toarray() if sparse.issparse(value) else value)


def _classic_nodes(file: Any) -> Iterator[tuple[str, Node]]:
    from scipy import io

    for name, shape, matlab_class in io.whosmat(file):
        if matlab_class.startswith(_NUMBER_CLASSES):
            yield name, Variable("numbers", shape, partial(_classic_array, file, name))
        elif matlab_class in ("cell", "struct", "char"):
            require_size(shape)
            yield name, _classic_node(io.loadmat(file, variable_names=[name])[name])
        else:
            yield name, UNREADABLE


def _version_5_nodes(path: PathLike) -> Iterator[tuple[str, Node]]:
    """Each variable by itself, because SciPy cannot list a file that holds an object."""
    from scipy import io

    require_within("bytes of array data", Path(path).stat().st_size)
    with Path(path).open("rb") as file:
        parts = io.matlab.varmats_from_mat(file)
    for name, part in parts:
        if name == _OBJECT:
            own_name = io.loadmat(part)[_OBJECT][0][0]
            yield own_name.decode(), UNREADABLE
        elif name != _OBJECT_DATA:
            yield from _classic_nodes(part)


def _hdf_sparse(group: Any) -> Variable:
    from scipy import sparse

    shape = (int(group.attrs["MATLAB_sparse"]), len(group["jc"]) - 1)

    def read() -> Array:
        if "data" not in group:
            return np.zeros(shape)
        parts = (group["data"][()], group["ir"][()], group["jc"][()])
        return np.asarray(sparse.csc_array(parts, shape=shape).toarray())

    return Variable("numbers", shape, read)


def _hdf_node(item: Any) -> Node:
    import h5py

    if "MATLAB_object_decode" in item.attrs:
        return UNREADABLE
    if "MATLAB_sparse" in item.attrs:
        return _hdf_sparse(item)
    if isinstance(item, h5py.Group):
        return {name: _hdf_node(field) for name, field in item.items() if not name.startswith("#")}
    if "MATLAB_empty" in item.attrs:
        return _loaded("numbers", np.empty((0, 0)))
    if h5py.check_ref_dtype(item.dtype):
        require_size(item.shape)
        return [_hdf_node(item.file[reference]) for reference in item[()].ravel()]
    # MATLAB stores columns first.
    if item.attrs.get("MATLAB_class") in (b"char", "char"):
        require_size(item.shape)
        rows = np.atleast_2d(item[()].T).astype("<u2")
        return _loaded("text", np.array([row.tobytes().decode("utf-16-le") for row in rows]))
    if item.dtype.kind not in "biuf":
        return UNREADABLE
    return Variable("numbers", item.shape[::-1], lambda: item[()].T)


def _joined(cells: list[Variable]) -> Variable:
    """The cells of a cell array as one variable."""
    filled = [cell for cell in cells if 0 not in cell.shape]
    if not filled or any(cell.holds not in ("numbers", "text") for cell in filled):
        return UNREADABLE
    if all(max(cell.shape, default=1) == 1 for cell in filled):
        return _loaded("text", np.array(["".join(cell.texts()) for cell in cells]))
    if any(cell.holds == "text" for cell in filled):
        return UNREADABLE
    vectors = [cell for cell in filled if cell.is_list]
    if len(vectors) == len(cells) and len({cell.shape for cell in cells}) == 1:
        shape = (max(cells[0].shape), len(cells))
        return Variable("columns", shape, lambda: np.column_stack([cell.read().ravel() for cell in cells]))
    return Variable("stack", (len(cells), *filled[0].shape), partial(stacked, cells))


def _flattened(name: str, node: Node) -> Iterator[tuple[str, Variable]]:
    if isinstance(node, Variable):
        yield name, node
    elif isinstance(node, dict):
        for field, content in node.items():
            yield from _flattened(f"{name}.{field}".removeprefix("."), content)
    elif node and all(isinstance(cell, dict) for cell in node):
        shared = [field for field in node[0] if all(field in cell for cell in node)]
        yield from _flattened(name, {field: [cell[field] for cell in node] for field in shared})
    elif all(isinstance(cell, Variable) for cell in node):
        yield name, _joined(node)
    elif all(isinstance(cell, list) and len(cell) == 1 for cell in node):
        yield from _flattened(name, [cell[0] for cell in node])
    else:
        yield name, UNREADABLE


def _read(nodes: dict[str, Any], wanted: Wanted) -> Stored:
    variables = dict(_flattened("", nodes))
    return read_conn(variables, wanted) or read_variable(variables, wanted)


def read_mat_file(path: PathLike, wanted: Wanted) -> Stored:
    """The wanted array of a ``.mat`` file."""
    from scipy import io

    major_version = io.matlab.matfile_version(str(path))[0]
    if major_version == 0:
        return _read(dict(_classic_nodes(path)), wanted)
    if major_version == 1:
        return _read(dict(_version_5_nodes(path)), wanted)
    import h5py

    with h5py.File(path, "r") as file:
        return _read({"": _hdf_node(file)}, wanted)
