"""Graph collections in the TU format."""

from pathlib import Path

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.inputs.graphs import describe_graphs
from eigenbrain.data.participants import ID, Sheet, read_sheet
from eigenbrain.errors import InputError
from eigenbrain.features.graphs import Graph
from eigenbrain.formats.files import opening, read_text
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.reading import Loaded, Reading, Scan

LABEL = "label"


def _part(folder: PathLike, name: str) -> Path:
    found = sorted(Path(folder).glob("[!.]*_A.txt"))
    if len(found) != 1:
        raise InputError(
            f"Expected one NAME_A.txt, and found {len(found)}", "Give the folder of one TU set.", folder
        )
    return found[0].with_name(f"{found[0].name.removesuffix('A.txt')}{name}.txt")


def _integers(path: Path, width: int, most: int) -> Array:
    with opening(path, "whole numbers"):
        values = np.array(read_text(path).replace(",", " ").split(), dtype=np.int64).reshape(-1, width)
        if (wrong := values[(values < 1) | (values > most)]).size:
            raise InputError(
                f"The number {wrong[0]} is not from 1 to {most}", "Check that the files belong together."
            )
        return values - 1


def _owners(folder: PathLike) -> Array:
    path = _part(folder, "graph_indicator")
    owners = _integers(path, 1, 2**31)[:, 0]
    require_within("subjects", owners.max(initial=0), path)
    if not owners.size or not np.bincount(owners).all():
        raise InputError("A graph has no nodes", "Number the graphs from 1, without gaps.", path)
    return owners


def _labels(path: Path, count: int, what: str) -> list[str] | None:
    if not path.exists():
        return None
    labels = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    if len(labels) != count:
        raise InputError(
            f"There are {len(labels)} labels for {count} {what}", "The files may be truncated.", path
        )
    return labels


def graph_sheet(folder: PathLike) -> Sheet:
    """Graph numbers from 1 as IDs, with their labels if the folder has them."""
    count = int(_owners(folder).max()) + 1
    labels = _labels(_part(folder, "graph_labels"), count, "graphs")
    return read_sheet({ID: range(1, count + 1)} | ({LABEL: labels} if labels else {}))


def read_graphs(reading: Reading) -> Loaded:
    """The reader of ``--graphs``. Edge labels and attributes are not used."""
    folder = str(reading.options.graphs)
    owners, path = _owners(folder), _part(folder, "A")
    edges, labels = (
        _integers(path, 2, len(owners)),
        _labels(_part(folder, "node_labels"), len(owners), "nodes"),
    )
    for file in sorted(path.parent.glob("*_*.txt")):
        reading.digest(file)
    if (owners[edges[:, 0]] != owners[edges[:, 1]]).any():
        raise InputError("An edge joins two graphs", "Check that the files belong together.", path)
    sizes = np.bincount(owners)
    require_within("regions", sizes.max(), path)
    require_within("bytes of array data", 8 * (sizes**2).sum(), path)
    members = np.split(np.argsort(owners, kind="stable"), sizes.cumsum()[:-1])
    graphs, place = [], np.empty(len(owners), dtype=np.intp)
    edges = edges[np.argsort(owners[edges[:, 0]], kind="stable")]
    for nodes, own in zip(
        members, np.split(edges, np.searchsorted(owners[edges[:, 0]], np.arange(1, len(sizes))))
    ):
        place[nodes] = np.arange(len(nodes))
        adjacency, (first, second) = np.zeros((len(nodes), len(nodes))), place[own].T
        adjacency[first, second] = adjacency[second, first] = 1
        graphs.append(Graph(adjacency, tuple(labels[node] for node in nodes) if labels else None))
    scans = [
        Scan(row, name, folder) for row, name in enumerate(reading.sheet.ids) if row not in reading.unwanted
    ]
    wanted = [graphs[scan.row] for scan in scans]
    return Loaded(scans, wanted, describe_graphs(wanted))
