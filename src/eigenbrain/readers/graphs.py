"""Graph collections in the TU format."""

from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.id_column import ID
from eigenbrain.data.inputs.graphs import describe_graphs
from eigenbrain.data.participants import Sheet, read_sheet
from eigenbrain.errors import InputError
from eigenbrain.features.graphs import Graph
from eigenbrain.formats.files import opening, read_text
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike
from eigenbrain.options.source import GRAPH_LABEL
from eigenbrain.readers.reading import Loaded, Reading, Scan

_BELONG_TOGETHER = "Check that the files belong together."


def _part(folder: PathLike, name: str) -> Path:
    """The file NAME_{name}.txt of the folder's one set."""
    edge_files = sorted(Path(folder).glob("[!.]*_A.txt"))
    if len(edge_files) != 1:
        cause = f"Expected one NAME_A.txt, and found {len(edge_files)}"
        raise InputError(cause, "Give the folder of one TU set.", folder)
    prefix = edge_files[0].name.removesuffix("A.txt")
    return edge_files[0].with_name(f"{prefix}{name}.txt")


def _positions(path: Path, *, width: int, most: int) -> Array:
    """Rows of numbers that count from 1, as positions from 0: shape (n_rows, width)."""
    with opening(path, "whole numbers"):
        words = read_text(path).replace(",", " ").split()
        numbers = np.array(words, dtype=np.int64).reshape(-1, width)
        wrong = numbers[(numbers < 1) | (numbers > most)]
        if wrong.size:
            raise InputError(f"The number {wrong[0]} is not from 1 to {most}", _BELONG_TOGETHER)
        return numbers - 1


def _graph_of_nodes(folder: PathLike) -> Array:
    path = _part(folder, "graph_indicator")
    graph_of = _positions(path, width=1, most=2**31)[:, 0]
    require_within("subjects", graph_of.max(initial=0), path)
    if not graph_of.size or not np.bincount(graph_of).all():
        raise InputError("A graph has no nodes", "Number the graphs from 1, without gaps.", path)
    return graph_of


def _labels(path: Path, count: int, what: str) -> list[str] | None:
    if not path.exists():
        return None
    labels = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    if len(labels) != count:
        cause = f"There are {len(labels)} labels for {count} {what}"
        raise InputError(cause, "The files may be truncated.", path)
    return labels


def _by_graph(values: Array, graph_of: Array, n_graphs: int) -> list[Array]:
    """Nodes or edges, split into those of each graph."""
    ends = np.bincount(graph_of, minlength=n_graphs).cumsum()
    return np.split(values[np.argsort(graph_of, kind="stable")], ends[:-1])


def _make_graph(nodes: Array, edges: Array, labels: list[str] | None) -> Graph:
    first, second = np.searchsorted(nodes, edges).T
    adjacency = np.zeros((len(nodes), len(nodes)))
    adjacency[first, second] = 1
    adjacency[second, first] = 1
    if labels is None:
        return Graph(adjacency, None)
    return Graph(adjacency, tuple(labels[node] for node in nodes))


def graph_sheet(folder: PathLike) -> Sheet:
    """Graph numbers from 1 as IDs, with their labels if the folder has them."""
    n_graphs = int(_graph_of_nodes(folder).max()) + 1
    columns: dict[str, object] = {ID: range(1, n_graphs + 1)}
    labels = _labels(_part(folder, "graph_labels"), n_graphs, "graphs")
    if labels:
        columns[GRAPH_LABEL] = labels
    return read_sheet(columns)


def read_graphs(reading: Reading) -> Loaded:
    """The reader of ``--graphs``. Edge labels and attributes are not used."""
    folder = str(reading.options.graphs)
    graph_of = _graph_of_nodes(folder)
    edge_file = _part(folder, "A")
    edges = _positions(edge_file, width=2, most=len(graph_of))
    labels = _labels(_part(folder, "node_labels"), len(graph_of), "nodes")
    for file in sorted(edge_file.parent.glob("*_*.txt")):
        reading.digest(file)
    if (graph_of[edges[:, 0]] != graph_of[edges[:, 1]]).any():
        raise InputError("An edge joins two graphs", _BELONG_TOGETHER, edge_file)
    sizes = np.bincount(graph_of)
    require_within("regions", sizes.max(), edge_file)
    require_within("bytes of array data", 8 * (sizes**2).sum(), edge_file)
    nodes_of = _by_graph(np.arange(len(graph_of)), graph_of, len(sizes))
    edges_of = _by_graph(edges, graph_of[edges[:, 0]], len(sizes))
    rows = [row for row in range(len(sizes)) if row not in reading.unwanted]
    scans = [Scan(row, reading.sheet.ids[row], folder) for row in rows]
    graphs = [_make_graph(nodes_of[row], edges_of[row], labels) for row in rows]
    return Loaded(scans, graphs, describe_graphs(graphs))
