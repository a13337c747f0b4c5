"""The files that the manual shows are read as it says."""

import re

import numpy as np
import pytest
from helpers import ROOT, save_image, write

from eigenbrain import Cohort

SAMPLE = re.compile(r"`([\w./-]+)`:\n\n```text\n(.*?)```", re.DOTALL)
THREE = ("cuneus", "insula", "thalamus")


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page in ("inputs", "images"):
        for name, text in SAMPLE.findall((ROOT / f"docs/{page}.md").read_text(encoding="utf-8")):
            write(tmp_path / name, text)


def read(**options):
    return Cohort.read("participants.csv", skip_missing=True, **options)


@pytest.mark.parametrize(
    ("path", "features", "first"),
    [
        ("wide.csv", ("suvr", "volume"), [[1.21, 2950], [1.04, 6710]]),
        ("?h.thickness.txt", ("thickness",), [[1.84], [2.91]]),
        ("long.csv", ("suvr",), [[1.21], [1.04]]),
        ("stats/{id}.csv", ("suvr",), [[1.21], [1.04]]),
    ],
)
def test_tables(path, features, first):
    cohort = read(regional=path)
    assert [region.removeprefix("lh_") for region in cohort.regions] == ["cuneus", "insula"]
    assert cohort.description.features == features
    assert cohort.data[0].tolist() == first


@pytest.mark.parametrize(
    ("option", "path", "edge"),
    [
        ("timeseries", "series/{id}.txt", None),
        ("connectomes", "matrices/{id}.csv", 0.31),
        ("connectomes", "edges/{id}.csv", 112),
    ],
)
def test_series_and_matrices(tmp_path, option, path, edge):
    if option == "timeseries":
        edge = np.corrcoef(np.loadtxt("series/sub-01.txt", skiprows=1).T)[0, 1]
    atlas = save_image(tmp_path / "atlas.nii", np.array([[[1, 2, 7]]], dtype=np.int16))
    cohort = read(**{option: path}, atlas=atlas)
    assert cohort.regions == THREE
    assert cohort.description.networks == ("visual", "salience", "")
    assert cohort.data[0, 0, 1] == pytest.approx(edge)
