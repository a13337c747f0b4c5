"""nibabel's and nilearn's objects give what their files give."""

import json

import nibabel
import numpy as np
import pandas as pd
import pytest
from helpers import refusal, save_image, sheet, write
from nilearn.image import concat_imgs, iter_img
from nilearn.maskers import NiftiLabelsMasker
from sklearn.utils import Bunch

from eigenbrain import Cohort, InputError, regional_features, running

AFFINE = np.diag([-2.0, 2, 2, 1])
VALUES = (3, 10, 11, 2001)
NAMES = ["a", "b", "c", "d"]
LABELS = (np.repeat(VALUES, 3)[:, None, None] * np.ones((12, 6, 5))).astype(np.int16)
IDS = ["s1", "s2", "s3"]
SCANS = np.random.default_rng(0).gamma(4, size=(3, *LABELS.shape)).astype(np.float32)


def image(values):
    return nibabel.Nifti1Image(values, AFFINE)


ATLAS = image(LABELS)


@pytest.fixture
def files(tmp_path):
    for name, values in zip(IDS, SCANS):
        save_image(tmp_path / f"{name}.nii.gz", values, AFFINE)
    return {
        "images": tmp_path / "{id}.nii.gz",
        "atlas": save_image(tmp_path / "atlas.nii", LABELS, AFFINE),
        "atlas_labels": write(tmp_path / "names.txt", "\n".join(NAMES)),
    }


def assert_same(cohort, expected):
    assert cohort.regions == expected.regions
    assert cohort.ids.tolist() == expected.ids.tolist()
    assert np.array_equal(cohort.data, expected.data)


def saved_stack(folder):
    return save_image(folder / "all.nii.gz", np.moveaxis(SCANS, 0, 3), AFFINE)


IMAGES = {
    "list": lambda folder: {"images": list(map(image, SCANS))},
    "dict": lambda folder: {"images": dict(zip(IDS[::-1], map(image, SCANS[::-1])))},
    "loaded": lambda folder: {"images": [nibabel.load(folder / f"{name}.nii.gz") for name in IDS]},
    "paths": lambda folder: {"images": [folder / f"{name}.nii.gz" for name in IDS]},
    "iterator": lambda folder: {"images": iter_img(saved_stack(folder))},
    "stack": lambda folder: {"images": concat_imgs(map(image, SCANS)), "frames": "subjects"},
    "saved stack": lambda folder: {"images": saved_stack(folder), "frames": "subjects"},
}


@pytest.mark.parametrize("form", IMAGES)
def test_images(tmp_path, files, form):
    expected = Cohort.read(sheet(*IDS), **files)
    cohort = Cohort.read(sheet(*IDS), **files | IMAGES[form](tmp_path))
    assert_same(cohort, expected)
    assert np.array_equal(cohort.only_input.voxels, expected.only_input.voxels)

    given = IMAGES[form](tmp_path)
    features = regional_features(given.pop("images"), ATLAS, **given)
    assert np.array_equal(features[::-1] if form == "dict" else features, expected.data)


LOOKUP = pd.DataFrame({"index": [0, *VALUES[::-1]], "name": ["Background", *NAMES[::-1]]})
ATLASES = {
    "list": {"atlas": ATLAS, "atlas_labels": NAMES},
    "bytes": {"atlas": ATLAS, "atlas_labels": np.array(NAMES, dtype=bytes)},
    "dict": {"atlas": ATLAS, "atlas_labels": dict(zip(VALUES, NAMES))},
    "frame": {"atlas": ATLAS, "atlas_labels": LOOKUP},
    "series": {"atlas": ATLAS, "atlas_labels": pd.Series(NAMES[::-1], index=VALUES[::-1])},
    "column": {"atlas": ATLAS, "atlas_labels": pd.Series(NAMES)},
    "indexed frame": {"atlas": ATLAS, "atlas_labels": LOOKUP.set_index("index")},
    "sorted frame": {"atlas": ATLAS, "atlas_labels": LOOKUP.sort_values("name")},
    "bunch": {"atlas": Bunch(maps=ATLAS, labels=["Background", *NAMES])},
    "bunch with indices": {"atlas": Bunch(maps=ATLAS, labels=NAMES[::-1], indices=["2001", "11", "10", "3"])},
    "bunch with a table": {"atlas": Bunch(maps=ATLAS, labels=list(LOOKUP["name"]), lut=LOOKUP)},
    "masker": {"atlas": NiftiLabelsMasker(ATLAS, labels=["Background", *NAMES], standardize="zscore_sample")},
    "masker with a table": {"atlas": NiftiLabelsMasker(ATLAS, lut=LOOKUP)},
    "stated names win": {"atlas": Bunch(maps=ATLAS, labels=list("wxyz")), "atlas_labels": NAMES},
}


@pytest.mark.parametrize("form", ATLASES)
def test_atlases(files, form):
    expected = Cohort.read(sheet(*IDS), **files)
    given = ATLASES[form]
    assert_same(Cohort.read(sheet(*IDS), images=files["images"], **given), expected)
    features = regional_features(image(SCANS[0]), given["atlas"], atlas_labels=given.get("atlas_labels"))
    assert features.regions == tuple(NAMES)


@pytest.mark.parametrize("reference", [image((LABELS > 10).astype(np.uint8)), ["c", "d"], [11, 2001]])
def test_references(files, reference):
    expected = Cohort.read(sheet(*IDS), **files, reference="c,d")
    assert_same(Cohort.read(sheet(*IDS), **files, reference=reference), expected)


def test_a_list_of_files_in_another_order_is_refused(tmp_path, files):
    loaded = [nibabel.load(tmp_path / f"{name}.nii.gz") for name in ("s1", "s3", "s2")]
    message = refusal(sheet(*IDS), **files | {"images": loaded})
    assert "subject s2: The list is not in the sheet's order: by its name, this file is that of s3" in message
    assert len(Cohort.read(sheet(*IDS), **files | {"images": dict(zip(IDS, loaded))})) == 3
    assert len(Cohort.read(sheet("x", "y", "z"), **files | {"images": loaded})) == 3


def test_time_series_in_memory(tmp_path):
    series = np.random.default_rng(0).normal(100, size=(*LABELS.shape, 40))
    save_image(tmp_path / "a.nii", series, AFFINE)
    expected = Cohort.read(sheet("a"), images=tmp_path / "{id}.nii", atlas=ATLAS)
    assert_same(Cohort.read(sheet("a"), images=[image(series)], atlas=ATLAS), expected)


def test_a_loaded_image_keeps_its_sidecar_and_its_scale_factor(tmp_path):
    frames = image(np.moveaxis(SCANS, 0, 3))
    frames.set_data_dtype(np.int16)
    nibabel.save(frames, tmp_path / "a.nii")
    write(tmp_path / "a.json", json.dumps({"FrameDuration": [10, 20, 600]}))
    expected = Cohort.read(sheet("a"), images=tmp_path / "{id}.nii", atlas=ATLAS)
    assert_same(Cohort.read(sheet("a"), images=[nibabel.load(tmp_path / "a.nii")], atlas=ATLAS), expected)


def test_an_image_that_was_saved_and_then_changed_counts_as_it_is_now(tmp_path):
    scan = image(SCANS[0].copy())
    scan.to_filename(tmp_path / "a.nii")
    with running(cache=tmp_path / "cache"):
        before = regional_features(scan, ATLAS, reference="none")
        scan.dataobj[:] *= 2
        assert np.allclose(regional_features(scan, ATLAS, reference="none")[0, :, 0], 2 * before[0, :, 0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"images": list(map(image, SCANS[:2]))}, "2 entries, but the sheet has 3 rows"),
        ({"images": image(np.moveaxis(SCANS, 0, 3))}, 'frames="subjects"'),
        ({"images": image(np.moveaxis(SCANS[:2], 0, 3)), "frames": "subjects"}, "stack has 2 scans"),
        ({"images": list(map(image, SCANS)), "frames": "subjects"}, "for one 4D image"),
        ({"images": set(map(image, SCANS))}, "set"),
        ({"images": list(SCANS)}, "Nifti1Image(array, affine)"),
        ({"images": SCANS}, "Nifti1Image(array, affine)"),
        ({"images": [nibabel.Nifti1Image(scan, None) for scan in SCANS]}, "no affine"),
        ({"atlas": NiftiLabelsMasker(ATLAS, smoothing_fwhm=6)}, "smoothing_fwhm would be lost"),
        ({"atlas": NiftiLabelsMasker(ATLAS, mask_img=ATLAS)}, "mask_img would be lost"),
        ({"atlas": Bunch(maps=image(np.ones((3, 3, 3, 2))))}, "probabilistic"),
        ({"atlas_labels": NAMES[:3]}, "3 names, but the atlas has 4"),
    ],
)
def test_what_cannot_work_is_named(files, options, words):
    assert words in refusal(sheet(*IDS), **files | options)


STRANGE = [7, 2.5, True, b"x", object(), LABELS, [object()] * 3, [[1]] * 3, {1: 2}, LOOKUP.iloc[:0], len, ""]


@pytest.mark.parametrize("option", ["images", "atlas", "atlas_labels", "reference"])
@pytest.mark.parametrize("value", STRANGE, ids=lambda value: type(value).__name__)
def test_anything_else_is_an_input_error(files, option, value):
    with pytest.raises(InputError):
        Cohort.read(sheet(*IDS), **files | {option: value})
    arguments = {"images": image(SCANS[0]), "atlas": ATLAS} | {option: value}
    with pytest.raises(InputError):
        regional_features(arguments.pop("images"), arguments.pop("atlas"), **arguments)
