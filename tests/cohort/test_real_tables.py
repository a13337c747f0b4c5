"""Public tables, unedited, given only the options that the messages name."""

import numpy as np
import pandas as pd
from helpers import refusal

from eigenbrain import Cohort


def regional_options(paths):
    return [word for path in sorted(paths) for word in ("--regional", path)]


def test_one_file_of_sheet_and_regions(data, tmp_path, run):
    path = data / "mri_schizophrenia/Chapter_19_data.csv"
    assert "c256: Duplicate data: the same as those of subject c268" in refusal(path, regional=path)
    mended = tmp_path / "mended.csv"
    pd.read_csv(path).query("ID != 'c268'").to_csv(mended, index=False)
    assert "739 scans: regional, 101 regions x 2 features" in run("check", mended, "--regional", mended)


def test_abide_phenotypes_with_freesurfer(data, run):
    people = next((data / "formats/abide_phenotypes").iterdir())
    tables = sorted((data / "fmri_autism/freesurfer").iterdir())
    assert 'id="FILE_ID"' in refusal(people, regional=tables, skip_missing=True)
    cohort = Cohort.read(people, regional=tables, id="FILE_ID", skip_missing=True)
    assert len(cohort) == 1035
    assert len(cohort.excluded) == 77
    assert np.nanmin(cohort.sheet.numbers("FIQ")) > 0
    areas = pd.read_csv(tables[1], sep="\t", index_col=0).loc[cohort.ids]
    place = cohort.regions.index("lh_insula"), cohort.description.features.index("area")
    assert np.array_equal(np.nan_to_num(cohort.data[:, *place]), areas.lh_insula_area)
    run("check", people, *regional_options(tables), "--id", "FILE_ID", "--skip-missing")


def test_freesurfer_tables_with_more_subjects_than_the_sheet(data, run):
    options = regional_options((data / "fmri_autism/freesurfer").iterdir())
    printed = run("check", data / "fmri_autism/participants.tsv", *options)
    assert "871 scans: regional, 113 regions x 3 features" in printed
    assert "no row in the sheet (164)" in printed


def test_enigma(data, run):
    folder = data / "formats/enigma_tables"
    printed = run("check", folder / "cov.csv", *regional_options(folder.glob("metr*")))
    assert "20 scans: regional, 84 regions x 3 features" in printed
