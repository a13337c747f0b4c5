"""Columns of a regional table that are no regions: by name, by value, and as options or a model say."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, sheet, write

from eigenbrain import Cohort, InputError
from eigenbrain.data.description import Description

N = 40
IDS = [f"s{number}" for number in range(N)]
REGIONS = tuple(f"roi_{number}" for number in range(12))
PEOPLE = sheet(*IDS, ill=[0, 1] * (N // 2))
RANDOM = np.random.default_rng(0)
UPTAKE = RANDOM.normal(1.2, 0.1, (N, 12)).round(4)
AREAS = (RANDOM.normal(1, 0.15, (N, 12)) * RANDOM.uniform(900, 5000, 12)).round()
STRAYS = {
    "code": np.arange(N) % 2 + 1,
    "rating": np.resize([0, 0.5, 1, 2], N),
    "test result": RANDOM.integers(12, 31, N),
    "head size": RANDOM.normal(1.5e6, 1e5, N),
}


def frame(values=UPTAKE, **columns):
    return pd.DataFrame(values, columns=REGIONS).assign(**columns)


def saved(folder, table, name="values.csv"):
    table.set_axis(pd.Index(IDS, name="participant_id")).to_csv(folder / name)
    return folder / name


@pytest.fixture(params=["file", "DataFrame"])
def read(request, tmp_path):
    if request.param == "file":
        return lambda table, **options: Cohort.read(PEOPLE, regional=saved(tmp_path, table), **options)
    return lambda table, **options: Cohort.from_arrays(table, PEOPLE, **options)


def model(description):
    return SimpleNamespace(imaging={"regional": description})


@pytest.mark.parametrize("name", ["DX_GROUP", "MMSE", "ICV", "LSurfArea", "lh_MeanThickness", "AGE_AT_SCAN"])
def test_known_names_are_set_aside_and_join_the_sheet(read, name):
    values = np.linspace(1, 1.39, N).round(2)
    cohort = read(frame(**{name: values}))
    assert cohort.regions == REGIONS
    assert np.array_equal(cohort.sheet.numbers(name), values)
    assert any(name in choice.value for choice in cohort.only_input.choices)


@pytest.mark.parametrize("values", [UPTAKE, AREAS], ids=["fractions", "whole"])
@pytest.mark.parametrize("numbers", [np.arange(N), np.arange(N)[::-1] + 1, 500 + np.arange(N) * 5 // 4])
def test_row_numbers_are_set_aside_under_any_name(read, values, numbers):
    assert read(frame(values, roi_12=numbers)).regions == REGIONS


@pytest.mark.parametrize("values", [UPTAKE, AREAS], ids=["fractions", "whole"])
@pytest.mark.parametrize("kind", STRAYS)
def test_a_column_unlike_its_neighbours_stops_until_settled(read, values, kind):
    table = frame(values, roi_12=STRAYS[kind])
    with pytest.raises(InputError, match=r'roi_12.*drop="roi_12".*columns="\*"'):
        read(table)
    assert read(table, drop="roi_12").regions == REGIONS
    assert read(table, columns="*").regions == (*REGIONS, "roi_12")


def test_a_bare_array_loses_no_column_unasked():
    values = np.column_stack([np.arange(N), UPTAKE])
    with pytest.raises(InputError, match="1 numbers the rows"):
        Cohort.from_arrays(values)
    assert np.array_equal(Cohort.from_arrays(values, drop="1").data[..., 0], UPTAKE)


def test_a_summary_is_a_region_only_if_named_in_full(read):
    table = frame(ICV=STRAYS["head size"])
    assert read(table, columns="*").regions == REGIONS
    assert read(table, columns="roi_[01],icv").regions == ("roi_0", "roi_1", "ICV")
    with pytest.raises(InputError, match="No column fits 'parcel"):
        read(table, drop="parcel*")


def test_the_label_is_never_a_region(tmp_path):
    path = saved(tmp_path, frame(ill=PEOPLE["ill"]))
    assert Cohort.read(PEOPLE, regional=path, label="ill", columns="roi*,ill").regions == REGIONS


def test_ventricles_may_be_empty_or_huge(read):
    table = frame(
        AREAS, **{"5th-Ventricle": np.arange(N) % 9 == 0, "Left-Lateral-Ventricle": AREAS[:, 0] * 90}
    )
    assert len(read(table.astype(float)).regions) == 14


def test_a_model_settles_doubt_for_one_new_subject(tmp_path):
    path = saved(tmp_path, frame(count=np.arange(N), other=STRAYS["code"], kept=STRAYS["rating"]))
    trained = Cohort.read(PEOPLE, regional=path, drop="other", columns="*")
    one = write(tmp_path / "one.csv", "\n".join(path.read_text().splitlines()[:2]))
    new = Cohort.read(sheet("s0"), regional=one, like=model(trained.description))
    assert new.regions == (*REGIONS, "kept")
    assert np.array_equal(new.data[0], trained.data[0])


def test_a_model_does_not_pick_its_regions_from_a_larger_atlas(tmp_path):
    smaller = Description("regional", REGIONS[:6], features=("value",))
    assert Cohort.read(PEOPLE, regional=saved(tmp_path, frame()), like=model(smaller)).regions == REGIONS


def test_measures_are_recognised_unless_the_model_has_whole_headings(tmp_path):
    headings = ("Left Putamen", "lh cuneus volume", "lh cuneus thickness", "L_insula_thickavg", "LSurfArea")
    path = write(tmp_path / "v.csv", f"id,{','.join(headings)}\na,1,2,3,4,5")
    cohort = Cohort.read(sheet("a"), regional=path)
    assert cohort.regions == ("Left Putamen", "lh cuneus", "L_insula")
    assert cohort.description.features == ("volume", "thickness")
    assert np.array_equal(cohort.data[0], [[1, np.nan], [2, 3], [np.nan, 4]], equal_nan=True)
    assert Cohort.read(sheet("a"), regional=path, like=model(cohort.description)).regions == cohort.regions
    whole = Cohort.read(
        sheet("a"), regional=path, like=model(Description("regional", headings, features=("value",)))
    )
    assert whole.regions == headings
    assert whole.data.ravel().tolist() == [1, 2, 3, 4, 5]


def test_one_file_is_both_sheet_and_regions(tmp_path):
    path = saved(tmp_path, frame(ill=PEOPLE["ill"], sex="F", age=70.5))
    assert Cohort.read(path, regional=path, label="ill").regions == REGIONS
    path = saved(tmp_path, frame(wellbeing=UPTAKE[::-1, 0]))
    assert "wellbeing is not named like a region" in refusal(path, regional=path)
    assert Cohort.read(path, regional=path, columns="roi_*").regions == REGIONS


def test_a_set_aside_column_serves_as_a_covariate(tmp_path, run):
    path = saved(tmp_path, frame(ICV=STRAYS["head size"]))
    pd.DataFrame(PEOPLE).to_csv(tmp_path / "people.csv", index=False)
    study = ["--label", "ill", "--positive", "1", "--covariates", "ICV"]
    assert "No problems" in run("check", tmp_path / "people.csv", "--regional", path, *study)


def test_stray_text_does_not_cost_a_region(read):
    table = frame().astype({"roi_3": object})
    table.loc[5, "roi_3"] = "n/a"
    assert np.isnan(read(table).data[5, 3, 0])
    table.loc[5, "roi_3"] = "failed"
    with pytest.raises(InputError, match="column roi_3 holds 'failed'"):
        read(table)


def test_a_dataframe_with_ids_is_joined_by_them():
    shuffled = frame().set_axis(IDS).iloc[::-1]
    assert np.array_equal(Cohort.from_arrays(shuffled, PEOPLE).data[..., 0], UPTAKE)
    with_column = shuffled.rename_axis("subject").reset_index()
    assert np.array_equal(Cohort.from_arrays(with_column, PEOPLE).data[..., 0], UPTAKE)
