"""Which columns of a series file are regions, and which axis is time."""

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, sheet, write
from scipy.signal import lfilter
from series_helpers import (
    CASES,
    IDS,
    NAMES,
    choices,
    correlations,
    save_atlas,
    save_each,
    save_mat_5,
    save_mat_73,
    save_table,
    simulate_series,
)

from eigenbrain import Cohort, train

PEOPLE = sheet(*IDS)
SERIES = simulate_series()
EXPECTED = correlations(SERIES)
FRAMES = np.arange(60)
NOISE = np.random.default_rng(1).normal(size=60)
NUISANCE = ("trans_x", "rot_z_derivative1", "RotY", "FD", "std_dvars", "roll (deg)", "global_signal", "CSF")
BY_NAME = dict.fromkeys(NUISANCE, NOISE) | {"a_comp_cor_00": NOISE, "age": 61.5, "subject": 7, "notes": ""}
BY_VALUE = {
    "row number": FRAMES + 1,
    "seconds rounded": (FRAMES * 0.735).round(2),
    "skipped frames": np.cumsum(1 + (NOISE > 0.5)) * 2.0,
    "two runs": FRAMES % 30 * 0.8,
    "condition": FRAMES // 10 % 3,
    "flags": (NOISE > 1).astype(int),
}


def with_column(place, name, column, **options):
    def save(path, series):
        table = pd.DataFrame(series, columns=NAMES)
        table.insert(place, name, column)
        save_table(path, table, **options)

    return save


@pytest.mark.parametrize("place", [0, 3, 8])
@pytest.mark.parametrize("name", BY_NAME)
def test_columns_named_like_no_region_are_set_aside(tmp_path, name, place):
    pattern = save_each(tmp_path, "{id}.tsv", with_column(place, name, BY_NAME[name]), SERIES)
    cohort = Cohort.read(PEOPLE, timeseries=pattern)
    assert list(cohort.regions) == NAMES
    assert np.allclose(cohort.data, EXPECTED)
    assert choices(cohort, "Columns set aside") == [name]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("place", [0, 3, 8])
@pytest.mark.parametrize("kind", [*BY_VALUE, "words"])
def test_clocks_and_labels_are_known_by_their_values(tmp_path, kind, place, header):
    column = BY_VALUE.get(kind, np.where(FRAMES % 20 < 10, "rest", "task"))
    pattern = save_each(tmp_path, "{id}.tsv", with_column(place, "zork", column, header=header), SERIES)
    cohort = Cohort.read(PEOPLE, timeseries=pattern, time_axis="rows")
    assert np.allclose(cohort.data, EXPECTED)


def test_a_remark_in_one_file_only(tmp_path):
    pattern = save_each(tmp_path, "{id}.tsv", with_column(8, "zork", ""), SERIES)
    with_column(8, "zork", np.where(FRAMES == 41, "moved here", ""))(tmp_path / "b.tsv", SERIES[1])
    assert np.allclose(Cohort.read(PEOPLE, timeseries=pattern).data, EXPECTED)


@pytest.mark.parametrize(
    "name", ["TP", "T3", "V1", "MT", "FST", "x", "Cz", "PreS", "RSC", "SCEF", "TF", "PH"]
)
def test_regions_with_short_names_stay(tmp_path, name):
    pattern = save_each(tmp_path, "{id}.tsv", with_column(0, name, NOISE), SERIES)
    assert Cohort.read(PEOPLE, timeseries=pattern).regions[0] == name


def test_whole_numbers_and_rising_curves_stay_regions(tmp_path):
    for scans in ((SERIES * 20 + 1000).round(), np.cumsum(np.abs(SERIES), axis=1)):
        pattern = save_each(tmp_path, "{id}.npy", np.save, scans)
        assert np.allclose(
            Cohort.read(PEOPLE, timeseries=pattern, time_axis="rows").data, correlations(scans)
        )


def test_columns_and_drop_settle_doubt(tmp_path):
    pattern = save_each(tmp_path, "{id}.tsv", with_column(8, "CSF", NOISE), SERIES)
    assert Cohort.read(PEOPLE, timeseries=pattern, columns="area_*,CSF").regions[-1] == "CSF"
    assert np.allclose(
        Cohort.read(PEOPLE, timeseries=pattern, drop="area_[pq],CSF").data, EXPECTED[:, 2:, 2:]
    )
    assert "No column fits 'area_z'" in refusal(PEOPLE, timeseries=pattern, drop="area_z")
    atlas = save_atlas(tmp_path, range(1, 10), [*NAMES, "CSF"])
    assert Cohort.read(PEOPLE, timeseries=pattern, atlas=atlas).regions[-1] == "CSF"


def test_motion_without_a_name_stops_the_run_and_the_remedies_work(tmp_path):
    pattern = save_each(tmp_path, "{id}.txt", with_column(8, "", NOISE / 1000, header=False), SERIES)
    options = {"timeseries": pattern, "time_axis": "rows"}
    assert "The columns 9 vary over 30 times less" in refusal(PEOPLE, **options)
    assert np.allclose(Cohort.read(PEOPLE, drop="9", **options).data, EXPECTED)
    assert len(Cohort.read(PEOPLE, columns="*", **options).regions) == 9


def test_regions_in_rows_beside_their_descriptions_and_under_a_row_of_times(tmp_path):
    def save(path, series):
        table = pd.DataFrame(series.T, columns=(FRAMES * 0.8).round(1))
        table.insert(0, "name", NAMES)
        save_table(path, table)

    def save_described(path, series):
        table = pd.DataFrame(series.T, columns=[f"t{frame}" for frame in FRAMES])
        for place, column in enumerate({"label": range(11, 19), "name": NAMES, "n_voxels": 100}.items()):
            table.insert(place, *column)
        save_table(path, table)

    for saver in (save, save_described):
        cohort = Cohort.read(PEOPLE, timeseries=save_each(tmp_path, "{id}.tsv", saver, SERIES))
        assert list(cohort.regions) == NAMES
        assert np.allclose(cohort.data, EXPECTED)


def test_case_index_as_signal():
    folder = CASES / "index-as-signal"
    for axis in ("columns", None):
        cohort = Cohort.read(folder / "p.csv", timeseries=folder / "{id}.netts", time_axis=axis)
        assert cohort.frames.tolist() == [150, 150]
        assert cohort.regions[0] == "10"
        assert np.allclose(cohort.data[0], np.corrcoef(np.loadtxt(folder / "sub-01.netts")[:, 1:]))
    cohort = Cohort.read(folder / "p.csv", timeseries=folder / "{id}_tacs.tsv")
    assert list(cohort.regions) == [f"r{number}" for number in range(1, 9)]


def test_case_afni_series():
    folder = CASES / "afni-files"
    cohort = Cohort.read(folder / "p.csv", timeseries=folder / "{id}.1D")
    assert cohort.frames.tolist() == [40, 40]
    assert np.allclose(cohort.data[0], pd.read_csv(folder / "sub-01.1D", sep="\t").iloc[:, 2:].corr())


MEANS = "\t".join(f"Mean_{value}" for value in range(18, 10, -1))
ROI_STATS = {
    "C-PAC": (f"#{MEANS}", "{values}"),
    "commas": (MEANS.replace("\t", ","), "{commas}"),
    "1Dformat": (f"#File\tSub-brick\n#\t{MEANS}", "#rest.nii\t{frame}[?]\n\t\t{values}"),
    "1DRformat": (f"name\t{MEANS}", "rest.nii_{frame}[?]\t{values}"),
}


@pytest.mark.parametrize("form", ROI_STATS)
def test_means_are_matched_to_the_atlas_by_label_value(tmp_path, form):
    header, line = ROI_STATS[form]

    def save(path, series):
        cells = [list(map(str, row[::-1])) for row in series]
        lines = (
            line.format(frame=n, values="\t".join(row), commas=",".join(row)) for n, row in enumerate(cells)
        )
        write(path, "\n".join([header, *lines]))

    pattern = save_each(tmp_path, "{id}.1D", save, SERIES)
    atlas = save_atlas(tmp_path, range(11, 19), NAMES)
    for options in ({"atlas": atlas}, {"atlas_labels": atlas.with_suffix(".tsv")}):
        cohort = Cohort.read(PEOPLE, timeseries=pattern, **options)
        assert list(cohort.regions) == NAMES[::-1]
        assert np.allclose(cohort.data, EXPECTED[:, ::-1, ::-1])


@pytest.mark.parametrize("save", [save_mat_5, save_mat_73])
def test_matlab_series_in_structs_cells_and_conn_files(tmp_path, save):
    forms = [
        lambda series: {"out": {"ts": series.T, "labels": NAMES, "fc": np.corrcoef(series.T), "TR": 2.0}},
        lambda series: {"ts": list(series.T[:, :, None]), "roi_names": NAMES},
        lambda series: {
            "data": [series[:, :1], series[:, :5], *series.T[:, :, None], series[:, :6]],
            "names": ["Grey Matter", "White Matter", *NAMES, "realignment"],
        },
    ]
    for form in forms:
        pattern = save_each(tmp_path, "{id}.mat", save, map(form, SERIES))
        cohort = Cohort.read(PEOPLE, timeseries=pattern)
        assert list(cohort.regions) == NAMES
        assert np.allclose(cohort.data, EXPECTED)


def test_one_file_of_everyones_series(tmp_path):
    scans = [series[: 60 - 7 * place] for place, series in enumerate(SERIES)]
    save_mat_5(tmp_path / "all.mat", {"ts": scans[::-1], "subjects": IDS[::-1]})
    assert np.allclose(Cohort.read(PEOPLE, timeseries=tmp_path / "all.mat").data, correlations(scans))
    np.savez(tmp_path / "all.npz", ts=np.moveaxis(SERIES[::-1], 0, 2), ids=IDS[::-1], regions=NAMES)
    assert np.allclose(Cohort.read(PEOPLE, timeseries=tmp_path / "all.npz").data, EXPECTED)
    assert "{id}" in refusal(PEOPLE, timeseries=write(tmp_path / "a.tsv", "1\t2"))


WHITE = np.random.default_rng(0).normal(size=(4, 40, 25))
NETWORKED = simulate_series(n_frames=40, n_regions=25)
SIGNS_OF_TIME = {
    "a shared network": NETWORKED,
    "centred": WHITE[:1] - WHITE[:1].mean(1),
    "raw levels": WHITE[:1] + np.random.default_rng(1).uniform(500, 900, 25),
    "smooth": lfilter([1], [1, -0.5], WHITE[:1], axis=1),
}


@pytest.mark.parametrize("sign", [*SIGNS_OF_TIME, "none"])
def test_a_wrong_atlas_as_large_as_the_frame_count_is_refused(tmp_path, sign):
    scans = SIGNS_OF_TIME.get(sign, WHITE)
    people = sheet(*IDS[: len(scans)])
    pattern = save_each(tmp_path, "{id}.npy", np.save, scans)
    wrong = save_atlas(tmp_path, range(1, 41))
    assert "the frames of 25 other regions" in refusal(people, timeseries=pattern, atlas=wrong)
    assert "not the 40 of the atlas" in refusal(people, timeseries=pattern, atlas=wrong, time_axis="rows")
    right = save_atlas(tmp_path, range(1, 26))
    assert np.allclose(Cohort.read(people, timeseries=pattern, atlas=right).data, correlations(scans))


@pytest.mark.parametrize("sign", SIGNS_OF_TIME)
def test_the_right_atlas_still_turns_series_stored_region_by_time(tmp_path, sign):
    scans = SIGNS_OF_TIME[sign]
    pattern = save_each(tmp_path, "{id}.npy", np.save, scans.transpose(0, 2, 1))
    cohort = Cohort.read(
        sheet(*IDS[: len(scans)]), timeseries=pattern, atlas=save_atlas(tmp_path, range(1, 26))
    )
    assert np.allclose(cohort.data, correlations(scans))


def test_a_model_of_as_many_regions_as_there_are_frames_is_refused(tmp_path):
    training = Cohort.from_arrays(correlations(simulate_series(12, 80, 40)), {"group": ["x", "y"] * 6})
    model = train(training, "group", positive="y", model="logistic")
    pattern = save_each(tmp_path, "{id}.npy", np.save, NETWORKED)
    assert "regions of the model" in refusal(PEOPLE, timeseries=pattern, like=model)


def test_rows_of_units_and_of_totals_are_neither_header_nor_frames(tmp_path):
    def save(path, series):
        rows = [["scan", *NAMES], ["-", *["a.u."] * 8], *(["rest", *row] for row in series.tolist())]
        rows.append(["Total", *series.sum(0).tolist()])
        write(path, "\n".join(",".join(map(str, row)) for row in rows))

    cohort = Cohort.read(PEOPLE, timeseries=save_each(tmp_path, "{id}.csv", save, SERIES))
    assert list(cohort.regions) == NAMES
    assert np.allclose(cohort.data, EXPECTED)


@pytest.mark.parametrize("step", [5, 20, 40, 100])
def test_regions_at_evenly_rising_levels_are_no_row_of_times(tmp_path, step):
    pattern = save_each(tmp_path, "{id}.npy", np.save, SERIES + step * np.arange(8))
    assert np.allclose(Cohort.read(PEOPLE, timeseries=pattern, time_axis="rows").data, EXPECTED)
