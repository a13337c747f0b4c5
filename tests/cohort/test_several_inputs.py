"""Inputs side by side on the rows of one sheet."""

import numpy as np
import pytest
from helpers import refusal, sheet, simulated, write

from eigenbrain import Cohort, InputError


def firsts(cohort):
    return {
        name: np.nan_to_num(each.values[:, 0, 0], nan=-1).tolist() for name, each in cohort.inputs.items()
    }


def tables(folder, **texts):
    return {name: write(folder / f"{name}.csv", text) for name, text in texts.items()}


def test_a_subject_may_lack_an_input_but_not_all(tmp_path):
    regional = tables(tmp_path, pet="id,x,y\nb,2,5\na,1,5\nc,,", mri="id,x,y,ICV\nc,4,5,90\na,3,5,80")
    cohort = Cohort.read(sheet("a", "b", "c"), regional=regional)
    assert firsts(cohort) == {"pet": [1, 2, -1], "mri": [3, -1, 4]}
    assert cohort.sheet.text("ICV").tolist() == ["80", "", "90"]
    assert "Input pet: Scans that lack it, as every value is empty (1): c." in cohort.notes
    assert "subject d: There are no data of any input" in refusal(sheet("a", "d"), regional=regional)
    assert len(Cohort.read(sheet("a", "d"), regional=regional, skip_missing=True).excluded) == 1


def test_within_one_input_a_subject_needs_every_table(tmp_path):
    files = tables(tmp_path, lh="id,x\na,1\nb,2", rh="id,y\na,3", pet="id,x,y\na,5,6\nb,7,8")
    hemispheres = [files["lh"], files["rh"]]
    assert "subject b" in refusal(sheet("a", "b"), regional=hemispheres)
    cohort = Cohort.read(sheet("a", "b"), regional={"mri": hemispheres, "pet": files["pet"]})
    assert firsts(cohort) == {"mri": [1, -1], "pet": [5, 7]}


def test_repeated_scans_pair_by_session_and_a_single_scan_serves_all(tmp_path):
    regional = tables(
        tmp_path,
        pet="id,session,x,y\na,1,1,0\na,2,2,0",
        mri="id,session,x,y\na,ses-3,5,0\na,ses-02,4,0",
        dti="id,x,y\na,9,0",
    )
    cohort = Cohort.read(sheet("a"), regional=regional, person="participant_id")
    assert firsts(cohort) == {"pet": [1, 2, -1], "mri": [-1, 4, 5], "dti": [9, 9, 9]}


def test_repeated_scans_never_pair_by_position(tmp_path):
    regional = tables(tmp_path, pet="id,x,y\na,1,0\na,2,0", mri="id,x,y\na,3,0\na,4,0")
    assert "cannot be paired" in refusal(sheet("a"), regional=regional, person="participant_id")


def test_arrays_by_name():
    regional, _ = simulated("regional", 10)
    matrices, _ = simulated("connectomes", 10)
    regional[2] = np.nan
    matrices[0] = np.nan
    cohort = Cohort.from_arrays({"pet": regional, "fmri": matrices}, features={"pet": ["mean", "sd"]})
    assert np.flatnonzero(~cohort.inputs["pet"].available).tolist() == [2]
    assert np.allclose(cohort.inputs["fmri"].values, matrices, equal_nan=True)
    assert cohort.inputs["pet"].description.features == ("mean", "sd")
    with pytest.raises(InputError, match="10 subjects"):
        Cohort.from_arrays({"pet": regional, "fmri": matrices[:5]})
