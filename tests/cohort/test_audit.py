"""Missing values however they are written, odd scans, and the census."""

import numpy as np
import pandas as pd
import pytest
from helpers import sheet, simulated, write

from eigenbrain import Cohort, InputError
from eigenbrain.data.participants import read_sheet


def column(*cells):
    return read_sheet(sheet(*(f"s{row}" for row in range(len(cells))), x=cells))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["70", "-9999", "-999.0", "NA", "89+", ">90"], [70, np.nan, np.nan, np.nan, 89, 90]),
        (["-9999"], [np.nan]),
        (["60", "62", "71", "75", "80", "999"], [60, 62, 71, 75, 80, np.nan]),
        (["600", "620", "710", "750", "800", "999"], [600, 620, 710, 750, 800, 999]),
        (["-800", "-999", "1200"], [-800, -999, 1200]),
    ],
)
def test_numbers_of_a_sheet(cells, numbers):
    assert np.array_equal(column(*cells).numbers("x"), numbers, equal_nan=True)


def test_spellings_of_one_level():
    assert column("F", "female", "F", "Male", "NA", "-9999").categories("x").tolist() == [
        *"FFF",
        "Male",
        "",
        "",
    ]
    codes = column("0", "0.0", "1.0", "none")
    assert codes.categories("x").tolist() == ["0", "0", "1.0", "none"]
    assert codes.class_named("x", 1) == "1.0"


def test_levels_of_a_model_win_by_exact_spelling():
    new = column("F", "female", "FEMALE", "male", "NA", "other")
    assert new.levels_as("x", ("F", "M")).tolist() == ["F", "F", "F", "M", "", "other"]
    assert new.levels_as("x", ("F", "NA", "female")).tolist()[:5] == ["F", "female", "female", "male", "NA"]


def test_codes_in_arrays_are_missing_and_counted():
    values, _ = simulated("regional")
    coded = values.copy()
    coded[3, 2, 0] = -9999
    cohort = Cohort.from_arrays(coded)
    values[3, 2, 0] = np.nan
    assert np.array_equal(cohort.data, values, equal_nan=True)
    assert coded[3, 2, 0] == -9999
    assert "-9999 was read as missing (1)" in cohort.notes[0]


def test_a_row_of_codes_has_no_data(tmp_path):
    path = write(tmp_path / "v.csv", "id,x,y\na,1,2\nb,-999,-999")
    with pytest.raises(InputError, match="subject b: Every value is missing"):
        Cohort.read(sheet("a", "b"), regional=path)
    assert Cohort.read(sheet("a", "b"), regional=path, skip_missing=True).ids.tolist() == ["a"]


def test_zeros_are_missing_only_where_they_cannot_be_measurements(tmp_path):
    path = write(tmp_path / "v.csv", "id,x_thickness,x_area,y_thickness,y_area\na,0,0,2.5,0")
    assert np.array_equal(Cohort.read(sheet("a"), regional=path).data[0], [[np.nan] * 2, [2.5, 0]], True)
    generator = np.random.default_rng(0)
    for values, expected in ((generator.normal(2.5, 0.1, (30, 6)), np.nan), (generator.random((30, 6)), 0)):
        values[4, 1] = 0
        assert np.array_equal(Cohort.from_arrays(values).data[4, 1], [expected], equal_nan=True)


@pytest.mark.parametrize("kind", ["regional", "connectomes"])
def test_a_scan_unlike_the_others_is_named(kind):
    values, _ = simulated(kind)
    assert Cohort.from_arrays(values).notes == ()
    values[6] = values[6] * 3 if kind == "regional" else 0.9 + 0.1 * values[6]
    assert "unlike all the others (1): 7." in Cohort.from_arrays(values).notes[0]


def test_the_census_counts_gaps_by_class_and_shows_mean_connectivity():
    values, _ = simulated("connectomes", subjects=4)
    people = pd.DataFrame(
        {"dx": ["AD", "AD", "CN", "NA"], "iq": [-9999, None, 99, 99], "hand": [*"RRR", "n/a"]}
    )
    census = Cohort.from_arrays(values, people).census("dx", columns="iq,hand")
    assert census.header == ["", "no label", "AD", "CN"]
    assert census.rows[-2:] == [["Missing: iq", "0", "2", "0"], ["Missing: hand", "1", "0", "0"]]
    means = next(row for row in census.rows if row[0].startswith("Mean connectivity"))
    assert means[3] == f"{(values[2].sum() - 12) / 132:.2f}"
