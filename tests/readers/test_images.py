import gzip

import nibabel
import numpy as np
import pandas as pd
import pytest
from helpers import refusal, save_image, sheet, write
from nilearn.maskers import NiftiLabelsMasker
from scipy import stats

from eigenbrain import Cohort, InputError, regional_features, running

LABELS = np.repeat([3, 10, 11, 2001], 3)[:, None, None] * np.ones((12, 6, 6), dtype=np.int16)
SCAN = np.random.default_rng(0).gamma(4, size=LABELS.shape)


@pytest.fixture
def atlas(tmp_path):
    return save_image(tmp_path / "atlas.nii", LABELS.astype(np.int16))


@pytest.fixture
def features(tmp_path, atlas):
    def measure(volume, affine=None, name="scan.nii.gz", **options):
        return regional_features([save_image(tmp_path / name, volume, affine)], atlas, **options)

    return measure


def by_scipy(scan):
    signal = np.isfinite(scan) & (scan != 0)
    regions = [scan[signal & (label == LABELS)] / scan[signal].mean() for label in np.unique(LABELS)]
    return [
        [v.mean(), v.var(), stats.skew(v), stats.kurtosis(v), stats.entropy(np.histogram(v, 32)[0], base=2)]
        for v in regions
    ]


@pytest.mark.parametrize("name", ["scan.nii", "scan.nii.gz", "scan.img"])
def test_background_and_nan_are_not_signal(features, name):
    scan = SCAN.copy()
    scan[:, 0] = 0
    scan[:, :, 0] = np.nan
    result = features(scan, name=name)
    assert np.allclose(result[0], by_scipy(scan))
    assert np.allclose(result.coverage, 25 / 36)


def test_global_intensity_and_orientation_do_not_matter(features):
    flipped = np.diag([-1.0, 1, 1, 1]) + np.eye(4, k=3) * 11
    assert np.allclose(features(350 * SCAN[::-1], flipped)[0], by_scipy(SCAN))


def test_a_cropped_region_is_missing_and_shifts_nothing(features):
    cropped = features(SCAN[2:], np.eye(4) + np.eye(4, k=3) * 2, reference="none")
    assert np.isnan(cropped[0, 0]).all()
    assert np.allclose(cropped[0, 1:], features(SCAN, reference="none")[0, 1:])
    assert np.allclose(cropped.coverage, [1 / 3, 1, 1, 1])


def test_reference_as_a_mask_or_as_regions(tmp_path, features):
    mask = save_image(tmp_path / "mask.nii", (LABELS > 10).astype(np.uint8))
    assert features(SCAN, reference=mask)[0, 0, 0] == pytest.approx(SCAN[:3].mean() / SCAN[6:].mean())
    assert np.allclose(features(SCAN, reference="11,2001"), features(SCAN, reference=mask))


def damage(image, way):
    if way == "left and right":
        image.set_qform(np.diag([-1, 1, 1, 1]), 1)
        image.set_sform(np.eye(4), 1)
    elif way == "Neither sform nor qform":
        image.set_sform(None, 0)
    elif way == "barely overlaps":
        image.set_sform(np.eye(4) + np.eye(4, k=3) * 11, 1)
    content = bytearray(image.to_bytes())
    if way == "past the limit":
        content[42:48] = np.full(3, 30_000, np.int16).tobytes()
    return content[:-100] if way == "truncated" else content


@pytest.mark.parametrize(
    "way", ["left and right", "Neither sform nor qform", "barely overlaps", "truncated", "past the limit"]
)
@pytest.mark.parametrize("suffix", [".nii", ".nii.gz"])
def test_bad_scans_stop_by_name(tmp_path, atlas, way, suffix):
    content = damage(nibabel.Nifti1Image(SCAN, np.eye(4)), way)
    (tmp_path / f"s1{suffix}").write_bytes(gzip.compress(content) if "gz" in suffix else content)
    message = refusal(sheet("s1"), images=f"{tmp_path}/{{id}}{suffix}", atlas=atlas)
    assert way in message
    assert f"s1{suffix}: subject s1" in message


@pytest.mark.parametrize("flipped", [False, True])
def test_a_rounded_quaternion_does_not_spoil_a_valid_sform(tmp_path, atlas, flipped):
    image = nibabel.Nifti1Image(SCAN, np.eye(4))
    image.set_qform(np.eye(4), 1)
    content = bytearray(image.to_bytes())
    content[256:268] = np.array([0.7072, 0.7072, 0], np.float32).tobytes()  # Longer than 1.
    content[76:80] = np.float32(-1 if flipped else 1).tobytes()
    (tmp_path / "scan.nii").write_bytes(content)
    if flipped:
        with pytest.raises(InputError, match="disagree on left and right"):
            regional_features(tmp_path / "scan.nii", atlas)
    else:
        assert np.allclose(regional_features(tmp_path / "scan.nii", atlas)[0], by_scipy(SCAN))


def test_freesurfers_format_is_read(tmp_path, atlas):
    nibabel.save(nibabel.MGHImage(SCAN.astype(np.float32), np.eye(4)), tmp_path / "scan.mgz")
    assert np.allclose(
        regional_features(tmp_path / "scan.mgz", atlas)[0, :, :2], np.array(by_scipy(SCAN))[:, :2]
    )


def test_a_format_with_its_own_scaling_is_named(tmp_path, atlas):
    attributes = {
        "DATASET_RANK": ("integer", "3 1"),
        "DATASET_DIMENSIONS": ("integer", "12 6 6"),
        "BRICK_TYPES": ("integer", "1"),
        "BRICK_FLOAT_FACS": ("float", "0.5"),
        "DELTA": ("float", "1 1 1"),
        "IJK_TO_DICOM_REAL": ("float", "-1 0 0 0 0 -1 0 0 0 0 1 0"),
        "BYTEORDER_STRING": ("string", "'LSB_FIRST~"),
    }
    blocks = [
        f"\ntype = {kind}-attribute\nname = {name}\ncount = {len(text.split())}\n{text}\n"
        for name, (kind, text) in attributes.items()
    ]
    write(tmp_path / "s1+tlrc.HEAD", "".join(blocks))
    (tmp_path / "s1+tlrc.BRIK").write_bytes((100 * SCAN).astype("<i2").tobytes("F"))
    message = refusal(sheet("s1"), images=tmp_path / "{id}+tlrc.HEAD", atlas=atlas)
    assert "AFNI format" in message
    assert "3dAFNItoNIFTI" in message


def test_regional_features_takes_no_4d_scan(features):
    with pytest.raises(InputError, match="4D"):
        features(np.stack([SCAN, SCAN], axis=3))


def test_a_changed_file_is_never_served_from_the_cache(tmp_path, features):
    with running(cache=tmp_path / "cache"):
        features(SCAN)
        assert np.allclose(features(SCAN**2)[0], by_scipy(SCAN**2))
    assert len(list((tmp_path / "cache").iterdir())) == 2


@pytest.fixture
def bold(tmp_path):
    generator = np.random.default_rng(0)
    motion = generator.normal(size=(80, 6))
    volumes = 100 + generator.normal(size=(*LABELS.shape, 80)) + motion[:, 0]
    columns = pd.DataFrame(motion, columns=[f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"])
    columns["framewise_displacement"] = np.where(np.arange(80) % 10 == 5, 0.9, 0.1)
    columns["trans_x_derivative1"] = columns.trans_x.diff()
    columns.loc[0, "framewise_displacement"] = np.nan
    columns.to_csv(tmp_path / "s1_confounds.tsv", sep="\t", index=False, na_rep="n/a")
    return save_image(tmp_path / "s1_bold.nii.gz", volumes), columns


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("cleaning", ["none", "confounds", "band"])
def test_bold_matches_nilearn(tmp_path, atlas, bold, cleaning):
    path, columns = bold
    ours = {
        "none": {},
        "confounds": {"confounds": tmp_path / "{id}_confounds.tsv"},
        "band": {"low_pass": 0.1, "high_pass": 0.01, "tr": 2},
    }
    cohort = Cohort.read(sheet("s1"), images=tmp_path / "{id}_bold.nii.gz", atlas=atlas, **ours[cleaning])
    kept = np.flatnonzero(~(columns.framewise_displacement > 0.5))
    band = {"low_pass": 0.1, "high_pass": 0.01, "t_r": 2} if cleaning == "band" else {}
    extra = {"confounds": columns.to_numpy()[:, :6], "sample_mask": kept} if cleaning == "confounds" else {}
    series = NiftiLabelsMasker(atlas, detrend=cleaning != "none", **band).fit_transform(path, **extra)
    assert np.allclose(cohort.data[0], np.corrcoef(series.T), atol=1e-6)
    assert cohort.frames[0] == len(series)


def test_only_the_first_row_of_confounds_is_filled(tmp_path, atlas, bold):
    options = {
        "images": tmp_path / "{id}_bold.nii.gz",
        "atlas": atlas,
        "confounds": tmp_path / "{id}_confounds.tsv",
    }
    assert np.isfinite(Cohort.read(sheet("s1"), confound_columns="trans_*", **options).data).all()
    bold[1].loc[7, "rot_x"] = np.nan
    bold[1].to_csv(tmp_path / "s1_confounds.tsv", sep="\t", index=False, na_rep="n/a")
    assert "rot_x has no value in frame 8" in refusal(sheet("s1"), **options)
