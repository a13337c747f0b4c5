"""The quick reader of large plain tables gives what the general one gives, or declines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenbrain.formats.tables.cells import read_grid
from eigenbrain.formats.text_arrays.decimals import fill_from_lines
from eigenbrain.formats.text_arrays.plain import read_plain_table
from eigenbrain.formats.text_arrays.series import read_text_series

VALUES = np.random.default_rng(0).normal(size=(300, 30)) * np.logspace(-4, 6, 30)
NAMES = [f"area_{number}" for number in range(30)]


def text_of(names=NAMES, delimiter="\t", style="{}", ending="\n"):
    rows = [[style.format(value) for value in row] for row in VALUES]
    rows[0][3] = "n/a"
    return "".join(delimiter.join(row) + ending for row in [names, *rows] if row)


def read_both(folder, text):
    path = folder / "series.txt"
    path.write_bytes(text.encode())
    return read_plain_table(path), path


@pytest.mark.parametrize("names", [NAMES, [], [f"#{10 * number}" for number in range(30)]])
@pytest.mark.parametrize("delimiter", ["\t", ",", " ", "   ", ", "])
@pytest.mark.parametrize(("style", "ending"), [("{}", "\n"), ("{:.18e}", "\r\n"), ("{:+.5f}", " \n")])
def test_both_readers_agree(tmp_path, names, delimiter, style, ending):
    quick, path = read_both(tmp_path, text_of(names, delimiter, style, ending))
    general = read_text_series(read_grid(path))
    np.testing.assert_allclose(quick.values, general.values, rtol=5e-16)
    assert (quick.columns, quick.titles_are_names) == (general.columns, general.titles_are_names)


@pytest.mark.parametrize(
    "text",
    [
        "A title\n" + text_of(),
        "\ufeff" + text_of(),
        text_of([f'"{name}"' for name in NAMES]),
        text_of([str(10 * number) for number in range(30)]),
        text_of().replace(".", ","),
        text_of().replace("n/a", ""),
        text_of().replace("n/a", "1e"),
        text_of().replace("n/a", "1e999"),
        text_of().replace("n/a", "-"),
        text_of().replace("n/a", "1.2.3"),
        text_of().replace("n/a", "1\t2"),
        text_of()[:-40],
        text_of() + "\t".join(["Mean", *["1.5"] * 29]),
    ],
    ids=range(13),
)
def test_anything_else_is_left_to_the_general_reader(tmp_path, text):
    assert read_both(tmp_path, text)[0] is None


@given(st.from_regex(r"[+-]?[0-9]{1,25}\.?[0-9]{0,25}([eE][+-]?[0-5]?[0-9])?", fullmatch=True))
def test_numbers_are_pythons(number):
    values = np.empty((1, 1))
    assert fill_from_lines(values, np.frombuffer(f"{number}\n".encode(), dtype=np.uint8), ord(","))
    assert values[0, 0] == pytest.approx(float(number), rel=5e-16, abs=0)
