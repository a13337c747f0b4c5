"""The small simulated inputs in tests/cases that concern subjects, tables and the audit."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from sklearn.metrics import roc_auc_score

from eigenbrain import Cohort


@pytest.fixture
def case(monkeypatch):
    return lambda name: monkeypatch.chdir(ROOT / "tests" / "cases" / name)


def test_data_without_rows(case, run):
    case("data-without-rows")
    assert "no row in the sheet (2): sub-07, sub-08" in run("check", "p.csv", "--regional", "r.csv")


def test_joined_on_values(case):
    case("joined-on-values")
    cohort = Cohort.read("p.csv", regional="r.tsv", label="dx", skip_missing=True)
    expected = pd.read_csv("r.tsv", sep="\t", index_col=0).loc[pd.read_csv("p.csv").scan]
    assert np.array_equal(cohort.data[..., 0], expected)


@pytest.mark.parametrize("person", [None, "participant_id"])
def test_long_table(case, person):
    case("long-table")
    cohort = Cohort.read("p.csv", regional="r.tsv", person=person)
    assert np.array_equal(cohort.data, pd.read_csv("r.tsv", sep="\t").iloc[:, 4:].to_numpy().reshape(4, 6, 2))


def test_missing_code(case, run):
    case("missing-code")
    cohort = Cohort.read("p.csv", regional="r.csv")
    iq = cohort.sheet.numbers("iq")
    known = ~np.isnan(iq)
    assert roc_auc_score(cohort.column("dx")[known] == "AD", -iq[known]) > 0.9
    printed = run("check", "p.csv", "--regional", "r.csv", "--covariates", "iq")
    assert "-9999 in iq (8)" in printed
    assert "Missing: iq" in printed


def test_sex_spellings(case):
    case("sex-spellings")
    rows = Cohort.read("p.csv", regional="r.csv").census().rows
    assert [row for row in rows if row[0].startswith("Sex")] == [["Sex: F", "20"], ["Sex: M", "20"]]


def test_table_per_subject(case):
    case("table-per-subject")
    cohort = Cohort.read("p.csv", regional="{id}.tsv")
    expected = [pd.read_csv(f"{name}.tsv", sep="\t").mean_scalar for name in cohort.ids]
    assert cohort.data.shape == (4, 8, 1)
    assert np.array_equal(cohort.data[..., 0], expected)


def test_zero_thickness(case):
    case("zero-thickness")
    assert np.argwhere(np.isnan(Cohort.read("p.csv", regional="r.tsv").data)).tolist() == [[3, 2, 0]]


def test_misplaced_scan(case, run):
    case("misplaced-scan")
    printed = run("check", "p.csv", "--images", "{id}.nii.gz", "--atlas", "atlas.nii.gz")
    assert "unlike all the others (1): sub-05" in printed


def test_global_signal(case, run):
    case("global-signal")
    assert "mean connectivity is 0.90" in run("check", "p.csv", "--timeseries", "{id}.tsv", "--label", "dx")
