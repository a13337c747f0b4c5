"""The quick reader of large plain tables gives what the general one gives, or declines."""

from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenbrain.formats.tables.cells import read_grid
from eigenbrain.formats.text_arrays.decimals import fill_from_lines
from eigenbrain.formats.text_arrays.plain import read_plain_table
from eigenbrain.formats.text_arrays.series import read_text_series
from eigenbrain.readers.timeseries.files import read_series_file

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
    np.testing.assert_array_equal(quick.values, general.values)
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


def parsed(numbers):
    """None where the parser declines."""
    values = np.empty((len(numbers), 1))
    text = np.frombuffer("".join(f"{number}\n" for number in numbers).encode(), dtype=np.uint8)
    return values[:, 0] if fill_from_lines(values, text, ord(",")) else None


@given(st.from_regex(r"[+-]?[0-9]{1,25}\.?[0-9]{0,25}([eE][+-]?[0-9]{1,3})?", fullmatch=True))
def test_a_number_is_pythons_or_is_declined(number):
    values = parsed([number])
    assert values is None or values[0].hex() == float(number).hex()


@pytest.mark.parametrize("style", ["{}", "{:.6g}", "{:.15g}", "{:.16e}", "{:.18e}", "{:.30e}"])
def test_what_programs_write_is_read_exactly(style):
    generator = np.random.default_rng(0)
    floats = generator.normal(size=20_000) * 10.0 ** generator.integers(-150, 10, 20_000)
    numbers = [style.format(value) for value in [0.0, *floats.tolist()]]
    assert parsed(numbers).tolist() == [float(number) for number in numbers]


def test_numbers_about_midway_between_two_floats_are_never_misread():
    n_read = 0
    for value in np.random.default_rng(0).lognormal(10, 20, 2000):
        midway = (Decimal(value) + Decimal(np.nextafter(value, np.inf))) / 2
        for number in (f"{midway:.16e}", f"{midway:.17e}", f"{midway:.25e}"):
            values = parsed([number])
            assert values is None or values[0] == float(number)
            n_read += values is not None
    assert n_read > 1500


def test_a_large_file_with_a_tie_is_read_exactly(tmp_path):
    tie = str(2**53 + 1)
    quick, path = read_both(tmp_path, text_of().replace("n/a", tie))
    assert quick is None
    assert read_series_file(path).values[0, 3] == float(tie)
