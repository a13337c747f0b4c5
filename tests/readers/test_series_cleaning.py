"""Confounds, censoring, filters and gaps, and the record of what was done."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, sheet, write
from nilearn.signal import clean
from scipy.interpolate import CubicSpline
from scipy.signal import butter, detrend, sosfiltfilt
from series_helpers import (
    CASES,
    IDS,
    NAMES,
    choices,
    correlations,
    methods,
    save_each,
    save_table,
    simulate_series,
)

from eigenbrain import Cohort, InputError, evaluate, extract, train

PEOPLE = sheet(*IDS)
SERIES = simulate_series(n_frames=120)
GENERATOR = np.random.default_rng(1)
MOTION = GENERATOR.normal(size=(120, 6)) * [0.05, 0.05, 0.05, 0.001, 0.001, 0.001]
MODERN = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]
#: Frames j and n - 1 - j together, a run of frames, the second frame and the last.
MOVED = np.isin(np.arange(120), [1, 10, 109, 30, 31, 32, 88, 89, 119])
BAND = {"high_pass": 0.01, "low_pass": 0.1, "tr": 2}


def fmriprep_table():
    generator = np.random.default_rng(2)
    others = ["csf", "white_matter", "global_signal", "cosine00", *(f"a_comp_cor_0{n}" for n in range(8))]
    table = pd.DataFrame(np.hstack([MOTION, generator.normal(size=(120, 12))]), columns=MODERN + others)
    table["trans_x_derivative1"] = table.trans_x.diff()
    table["framewise_displacement"] = np.where(MOVED, 0.9, 0.1)
    table.loc[0, "framewise_displacement"] = np.nan
    return table


def files(folder, series=SERIES, confounds=None, name="{id}_confounds.tsv", header=True):
    options = {
        "timeseries": save_each(
            folder, "{id}.tsv", save_table, (pd.DataFrame(s, columns=NAMES) for s in series)
        )
    }
    if confounds is not None:
        options["confounds"] = save_each(
            folder, name, lambda path, _: save_table(path, confounds, header=header), IDS
        )
    return options


def regressed(series, regressors, kept):
    """Correlations of least-squares residuals. The trend runs over the kept frames, as nilearn's does."""
    design = np.column_stack([np.ones(kept.sum()), np.arange(kept.sum()), regressors[kept]])
    return np.corrcoef((series[kept] - design @ np.linalg.lstsq(design, series[kept])[0]).T)


def test_older_fmriprep_names_give_the_same_columns(tmp_path):
    older = dict(zip(MODERN, ["X", "Y", "Z", "RotX", "RotY", "RotZ"])) | {
        "csf": "CSF",
        "white_matter": "WhiteMatter",
        "global_signal": "GlobalSignal",
        "cosine00": "Cosine00",
        "framewise_displacement": "FramewiseDisplacement",
        "a_comp_cor_00": "aCompCor00",
    }
    table = fmriprep_table()
    options = files(tmp_path, confounds=table.rename(columns=older))
    default = table[[*MODERN, "csf", "white_matter", "cosine00"]].to_numpy()
    assert np.allclose(Cohort.read(PEOPLE, **options).data[0], regressed(SERIES[0], default, ~MOVED))
    expected = regressed(SERIES[0], table[["trans_x", "a_comp_cor_00"]].to_numpy(), ~MOVED)
    for columns in ("X,aCompCor*", "trans_x,a_comp_cor_00"):
        assert np.allclose(Cohort.read(PEOPLE, confound_columns=columns, **options).data[0], expected)


def test_a_range_in_a_pattern_selects_all_its_columns(tmp_path):
    table = fmriprep_table()
    cohort = Cohort.read(PEOPLE, confound_columns="a_comp_cor_0[0-5]", **files(tmp_path, confounds=table))
    assert np.allclose(
        cohort.data[0], regressed(SERIES[0], table.filter(regex="cor_0[0-5]").to_numpy(), ~MOVED)
    )
    assert choices(cohort, "Confounds") == ["a_comp_cor_0[0-5] (6 columns)"]


def test_case_censoring_claimed():
    folder = CASES / "censoring-claimed"
    options = {"participants": folder / "p.csv", "timeseries": folder / "{id}.tsv"}
    cohort = Cohort.read(confounds=folder / "{id}_old.tsv", fd_limit=0.3, **options)
    assert cohort.frames.tolist() == [70, 70]
    assert "above 0.3 mm were censored" in methods(cohort)
    assert "global" not in methods(cohort)
    assert "no displacement column" in refusal(confounds=folder / "{id}_rp.txt", fd_limit=0.3, **options)
    cohort = Cohort.read(confounds=folder / "{id}_rp.txt", **options)
    assert cohort.frames.tolist() == [100, 100]
    assert "No frames were censored for motion" in methods(cohort)
    assert "mm" not in methods(cohort)


@pytest.mark.parametrize(("name", "order"), [("rp_{id}.txt", range(6)), ("{id}.par", [3, 4, 5, 0, 1, 2])])
def test_displacement_follows_from_spm_and_fsl_motion(tmp_path, name, order):
    steps = np.abs(np.diff(MOTION, axis=0))
    kept = np.r_[True, steps[:, :3].sum(1) + 50 * steps[:, 3:].sum(1) <= 0.45]
    options = files(tmp_path, confounds=MOTION[:, order], name=name, header=False)
    cohort = Cohort.read(PEOPLE, fd_limit=0.45, **options)
    assert 5 < (~kept).sum() < 40
    assert np.allclose(cohort.data[0], regressed(SERIES[0], MOTION, kept))
    assert "from the six motion parameters" in methods(cohort)


def test_scans_are_not_cleaned_in_different_ways(tmp_path):
    options = files(tmp_path, confounds=fmriprep_table())
    for column in ("framewise_displacement", "csf"):
        save_table(tmp_path / "c_confounds.tsv", fmriprep_table().drop(columns=column))
        assert "subject c: This file gives" in refusal(PEOPLE, **options)
    save_table(tmp_path / "c_confounds.tsv", fmriprep_table().drop(columns="cosine00"))
    assert "(8 to 9 columns)" in choices(Cohort.read(PEOPLE, **options), "Confounds")[0]


@pytest.mark.parametrize("spike", [50, np.nan, np.inf])
@pytest.mark.parametrize("band", [{}, BAND])
def test_the_values_of_censored_frames_change_nothing(tmp_path, band, spike):
    table = fmriprep_table()
    options = {"confound_columns": "trans_*,csf"} | band
    before = Cohort.read(PEOPLE, **files(tmp_path, confounds=table), **options)
    table.loc[MOVED, table.columns[:-1]] = spike
    spiked = np.where(MOVED[:, None], spike, SERIES)
    assert np.allclose(Cohort.read(PEOPLE, **files(tmp_path, spiked, table), **options).data, before.data)


def test_gaps_under_a_filter_are_bridged_and_then_left_out(tmp_path):
    gapped = SERIES.copy()
    gapped[:, [10, 109], [2, 5]] = np.nan
    kept = np.setdiff1d(range(120), [10, 109])
    bridged = detrend(CubicSpline(kept, SERIES[0, kept])(range(120)), axis=0)
    filtered = sosfiltfilt(butter(5, [0.01, 0.1], "band", fs=0.5, output="sos"), bridged, axis=0)
    cohort = Cohort.read(PEOPLE, **files(tmp_path, gapped), **BAND)
    assert np.allclose(cohort.data[0], np.corrcoef(filtered[kept].T))
    assert cohort.frames[0] == 118


@pytest.mark.parametrize(("place", "filler"), [((7, 2), np.nan), ((7, 2), -9999), ((7, slice(None)), 0)])
def test_a_lone_gap_is_a_censored_frame(tmp_path, place, filler):
    series = SERIES + 100
    series[0][place] = filler
    cohort = Cohort.read(PEOPLE, **files(tmp_path, series))
    assert np.allclose(cohort.data, correlations([np.delete(SERIES[0], 7, 0), *SERIES[1:]]))
    assert choices(cohort, "Frames censored") == ["with a missing value: 1 in all, from 1 of 4 scans"]


def test_empty_first_frames_are_not_taken_for_the_header(tmp_path):
    series = SERIES.copy()
    series[:, :2] = np.nan
    assert np.allclose(Cohort.read(PEOPLE, **files(tmp_path, series)).data, correlations(SERIES[:, 2:]))


def test_one_empty_cell_in_each_patients_series_does_not_reveal_the_label(tmp_path):
    scans = simulate_series(n_scans=60, n_frames=100)
    scans[::2, 17, 3] = np.nan
    np.save(tmp_path / "all.npy", scans)
    people = sheet(*(f"s{number}" for number in range(60)), dx=["patient", "control"] * 30)
    cohort = Cohort.read(people, timeseries=tmp_path / "all.npy", time_axis="rows")
    assert cohort.coverage.min() == 1
    result = evaluate(cohort, "dx", positive="patient", models="auto", cv="2x5")
    assert abs(result.metrics["models"]["auto"]["auc"] - 0.5) < 0.2


def test_a_filter_and_regressors_that_leave_no_freedom_stop_the_run(tmp_path):
    options = files(tmp_path, confounds=fmriprep_table()) | {"high_pass": 0.01, "low_pass": 0.05, "tr": 2}
    assert "degrees of freedom" in refusal(PEOPLE, confound_columns="*", skip_missing=True, **options)
    assert len(Cohort.read(PEOPLE, confound_columns="csf", **options)) == 4


def test_the_repetition_time_comes_from_a_sidecar_unless_it_is_stated(tmp_path):
    options = files(tmp_path) | {"low_pass": 0.1}
    assert "needs the repetition time" in refusal(PEOPLE, **options)
    stated = Cohort.read(PEOPLE, tr=0.8, **options)
    save_each(tmp_path, "{id}.json", write, [json.dumps({"RepetitionTime": 0.8})] * 4)
    cohort = Cohort.read(PEOPLE, **options)
    assert np.array_equal(cohort.data, stated.data)
    assert choices(cohort, "Repetition time") == ["0.8 s, from the sidecars"]
    assert "repetition time 2 s" in methods(Cohort.read(PEOPLE, tr=2, **options))


def test_extracted_features_keep_their_methods(tmp_path):
    cohort = Cohort.read(
        PEOPLE, connectivity="partial", **files(tmp_path, confounds=fmriprep_table()), **BAND
    )
    assert methods(Cohort.read(**extract(cohort, tmp_path / "out"))) == methods(cohort)
    for step in ("0.5 mm", "0.01 to 0.1 Hz", "repetition time 2 s", "white_matter", "partial correlation"):
        assert step in methods(cohort)


def test_a_model_that_censored_demands_censoring(tmp_path):
    people = sheet(*IDS, dx=["x", "y", "x", "y"])
    options = files(tmp_path, confounds=fmriprep_table()[["csf", "framewise_displacement"]])
    cohort = Cohort.read(people, confound_columns="csf", **options)
    model = train(cohort, "dx", positive="y", model="logistic")
    assert np.array_equal(Cohort.read(people, like=model, **options).data, cohort.data)
    options = files(tmp_path, confounds=fmriprep_table()[["csf", "white_matter"]])
    with pytest.raises(InputError, match="no displacement column"):
        Cohort.read(people, like=model, **options)


@pytest.mark.parametrize(
    "band", [{}, {"high_pass": 0.01}, {"low_pass": 0.1}, {"high_pass": 0.01, "low_pass": 0.1}]
)
def test_cleaning_is_nilearns(tmp_path, band):
    table = fmriprep_table()
    moved = np.isin(np.arange(120), [10, 30, 31, 32])
    table["framewise_displacement"] = np.where(moved, 0.9, 0.1)
    options = files(tmp_path, confounds=table)
    cohort = Cohort.read(PEOPLE, **options, **band, tr=2, connectivity="covariance")
    regressors = table[[*MODERN, "csf", "white_matter", "cosine00"]].to_numpy()
    steps = {"filter": "butterworth" if band else False, "standardize": None, "t_r": 2, **band}
    cleaned = clean(SERIES[0], confounds=regressors, sample_mask=np.flatnonzero(~moved), **steps)
    np.testing.assert_allclose(cohort.data[0], np.cov(cleaned.T), atol=1e-9)
