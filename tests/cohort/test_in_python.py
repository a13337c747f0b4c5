"""Series in memory, parts of a cohort, and a cohort in a notebook."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import refusal
from series_helpers import IDS, NAMES, correlations, save_each, save_table, simulate_series

from eigenbrain import Cohort, InputError

PEOPLE = {"participant_id": IDS, "group": ["AD", "AD", "<b>CN</b>", "<b>CN</b>"]}
SERIES = simulate_series(n_frames=100)
FRAMES = [pd.DataFrame(series, columns=NAMES) for series in SERIES]


@pytest.mark.parametrize(
    "given",
    [
        SERIES,
        list(SERIES),
        SERIES.tolist(),
        FRAMES,
        dict(zip(IDS[::-1], SERIES[::-1])),
        pd.Series(list(SERIES[::-1]), index=IDS[::-1]),
        pd.Series(list(SERIES), index=[7, 5, 3, 1]),
        [frame.T for frame in FRAMES],
        [frame.assign(remark="fine", time=np.arange(100) * 2.0) for frame in FRAMES],
        [FRAMES[0], FRAMES[1][NAMES[::-1]], *FRAMES[2:]],
    ],
)
def test_series_in_memory(given):
    cohort = Cohort.read(PEOPLE, timeseries=given)
    np.testing.assert_allclose(cohort.data, correlations(SERIES))
    assert cohort.frames.tolist() == [100] * 4


def test_series_and_confounds_in_memory_are_cleaned_as_files_are(tmp_path):
    generator = np.random.default_rng(0)
    confounds = [
        pd.DataFrame({"trans_x": generator.normal(size=100), "FramewiseDisplacement": generator.random(100)})
        for _ in IDS
    ]
    options = {"high_pass": 0.01, "tr": 2, "fd_limit": 0.9, "connectivity": "partial"}
    from_files = Cohort.read(
        PEOPLE,
        timeseries=save_each(tmp_path, "{id}.tsv", save_table, FRAMES),
        confounds=save_each(tmp_path, "{id}_confounds.tsv", save_table, confounds),
        **options,
    )
    in_memory = Cohort.read(PEOPLE, timeseries=FRAMES, confounds=dict(zip(IDS, confounds)), **options)
    np.testing.assert_allclose(in_memory.data, from_files.data, atol=1e-9)
    np.testing.assert_allclose(in_memory.mean_fd, from_files.mean_fd)
    assert in_memory.regions == tuple(NAMES)


def test_a_cohort_lets_go_of_the_series():
    cohort = Cohort.read(PEOPLE, timeseries=(series for series in SERIES))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(cohort)).data, cohort.data)


def test_several_inputs_in_memory():
    cohort = Cohort.read(PEOPLE, timeseries={"whole": SERIES, "part": dict(zip(IDS, SERIES[:, :, :5]))})
    np.testing.assert_allclose(cohort.inputs["whole"].values, correlations(SERIES))
    np.testing.assert_allclose(cohort.inputs["part"].values, correlations(SERIES[:, :, :5]))


def test_arrays_with_a_row_for_each_region_are_not_read_on_their_side():
    turned = simulate_series(n_frames=100, n_regions=20).transpose(0, 2, 1)
    assert "time_axis=" in refusal(PEOPLE, timeseries=turned)
    assert len(Cohort.read(PEOPLE, timeseries=turned, time_axis="columns").regions) == 20
    uneven = [series[:, : 100 - 10 * index] for index, series in enumerate(turned)]
    assert len(Cohort.read(PEOPLE, timeseries=uneven).regions) == 20


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (list(SERIES[:3]), "3 entries, but the sheet has 4"),
        (FRAMES[0], "One DataFrame"),
        ([*SERIES[:3], None], "no series for this subject"),
        ([*SERIES[:3], {"a": 1}], "no array of real numbers"),
        ([*SERIES[:3], [[1, 2], [3]]], "no array"),
        ([*SERIES[:3], SERIES[3, :, 0]], "shape (100,)"),
    ],
)
def test_what_is_no_series_is_named(given, cause):
    assert cause in refusal(PEOPLE, timeseries=given)


def test_matrices_in_memory_are_sent_to_from_arrays():
    assert "from_arrays" in refusal(PEOPLE, connectomes=correlations(SERIES))
    assert "from_arrays" in refusal(PEOPLE, regional=FRAMES[0])


@pytest.mark.parametrize(
    ("key", "rows"),
    [
        (np.array([True, False, True, False]), [0, 2]),
        (pd.Series([False, True, True, False]), [1, 2]),
        ([3, 0], [3, 0]),
        (slice(1, None, 2), [1, 3]),
        (-1, [3]),
    ],
)
def test_a_part_of_a_cohort(key, rows):
    cohort = Cohort.read(PEOPLE, timeseries=SERIES)
    part = cohort[key]
    assert len(part) == len(rows)
    assert part.ids.tolist() == [IDS[row] for row in rows]
    np.testing.assert_array_equal(part.data, cohort.data[rows])


@pytest.mark.parametrize("key", [[True, False], "group", [0.5], [False] * 4, slice(9, None)])
def test_what_selects_no_scans_is_refused(key):
    with pytest.raises(InputError):
        Cohort.read(PEOPLE, timeseries=SERIES)[key]


def test_a_notebook_shows_a_table_in_which_text_stays_text():
    page = Cohort.read(PEOPLE, timeseries=SERIES)._repr_html_()
    assert "<table" in page
    assert "&lt;b&gt;CN&lt;/b&gt;" in page
    assert "<b>CN" not in page


def test_the_census_summarises_covariates_by_class():
    people = PEOPLE | {"iq": [90, 100, 120, None], "hand": ["L", "R", "", "R"]}
    rows = Cohort.read(people, timeseries=SERIES).census("group", columns="iq,hand").rows
    assert rows[-5:] == [
        ["iq: median (range)", "120", "95 (90 to 100)"],
        ["hand: L", "0", "1"],
        ["hand: R", "1", "1"],
        ["Missing: iq", "1", "0"],
        ["Missing: hand", "1", "0"],
    ]
