"""Long edge lists take a quicker way, which must give what the careful one gives."""

import pytest
from helpers import write

from eigenbrain import InputError
from eigenbrain.formats.tables.cells import read_grid
from eigenbrain.formats.text_arrays.edges import read_edges, read_long_edges
from eigenbrain.readers.connectomes.files import read_matrix_file

EDGES = [(i, j, float(i * j) / 7 + 1) for i in range(15) for j in range(i)]


def edge_file(folder, line, head="", tail="", encoding="utf-8"):
    lines = "".join(line.format(i=i, j=j, w=w, comma=str(w).replace(".", ",")) for i, j, w in EDGES)
    return write(folder / "edges.txt", head + lines + tail, encoding)


def listed(edges):
    return [(edges.nodes[i], edges.nodes[j], w) for (i, j), w in zip(edges.ends, edges.weights)]


@pytest.mark.parametrize(
    ("head", "line", "node", "is_quick"),
    [
        ("", "{i} {j} {w}\n", "{}", True),
        ("", "  {i:03}   {j:03} {w} \r\n", "{}", True),
        ("\ufeff", "{i:e},{j:e},{w:.18e}\n", "{}", True),
        ("# Made by hand\n\nfirst;second;size\n", "{i};{j};{w}\n", "{}", True),
        ('"","weight","from","to"\n', '"1",{w},"área {i}, L","área {j}, L"\n', "área {}, L", True),
        ("source\ttarget\tweight\tkind\n", "r{i}\tr{j}\t{w}\tlong\n", "r{}", True),
        ("", '"r{i}", "r{j}", {w}\n', "r{}", False),
        ("", "{i};{j};{comma}\n", "{}", False),
        ("", "{i},{j},{w},\n", "{}", False),
        ("", "{i} {j} {w}\r", "{}", False),
    ],
)
def test_every_layout_gives_its_edges(tmp_path, head, line, node, is_quick):
    path = edge_file(tmp_path, line, head)
    expected = [(node.format(i), node.format(j), w) for i, j, w in EDGES]
    assert listed(read_matrix_file(path)) == listed(read_edges(read_grid(path))) == expected
    assert (read_long_edges(path) is not None) == is_quick


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_and_no_weights(tmp_path, encoding):
    edges = read_matrix_file(edge_file(tmp_path, "é{i} é{j}\n", encoding=encoding))
    assert listed(edges) == [(f"é{i}", f"é{j}", 1) for i, j, _ in EDGES]
    assert listed(read_long_edges(edge_file(tmp_path, "é{i} é{j}\n"))) == listed(edges)


@pytest.mark.parametrize("line", ["{i},{j},{w}\n", "r{i},r{j},{w}\n"])
def test_what_comes_after_the_first_lines_is_checked_too(tmp_path, line):
    assert len(read_matrix_file(edge_file(tmp_path, line, tail="# 1,2,3\n")).weights) == len(EDGES)
    for fault in ("1,2\n", "1,,3\n", "1,2,many\n", "1,2,3,4\n1,2,3\n"):
        with pytest.raises(InputError, match="Line 106"):
            read_matrix_file(edge_file(tmp_path, line, tail=fault))


@pytest.mark.parametrize("first", ["0 14", "14 13"])
def test_a_first_edge_with_a_faulty_weight_is_no_header(tmp_path, first):
    with pytest.raises(InputError, match="Line 1, column weight"):
        read_matrix_file(edge_file(tmp_path, "{i} {j} {w}\n", head=f"{first} #DIV/0!\n"))
