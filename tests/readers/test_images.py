import gzip

import nibabel
import numpy as np
import pandas as pd
import pytest
from helpers import refusal, save_image, sheet, write
from nilearn.maskers import NiftiLabelsMasker
from scipy import stats

from eigenbrain import Cohort, InputError, regional_features, running
from eigenbrain.readers.atlas import read_atlas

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
    scan[:, 0], scan[:, :, 0] = 0, np.nan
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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("keyed.tsv", "index\tname\n2001\td\n0\tBackground\n3\ta\n10\tb\n11\tc\n77\textra"),
        ("bare.txt", "a\nb\nc\nd"),
        ("background.txt", "Background\na\nb\nc\nd"),
        (
            "lut.txt",
            "# Colours\n0 Unknown 0 0 0 0\n3 a 10 3 3 0\n10 b 11 4 4 0\n11 c 3 5 5 0\n2001 d 9 6 6 0",
        ),
        (
            "aal.xml",
            "<atlas>"
            + "".join(
                f"<label><index>{v}</index><name>{n}</name></label>"
                for v, n in zip((3, 10, 11, 2001), "abcd")
            )
            + "</atlas>",
        ),
        (
            "fsl.xml",
            "<atlas><type>Probabilistic</type>"
            + "".join(f'<label index="{v}">{n}</label>' for v, n in zip((2, 9, 10, 2000), "abcd"))
            + "</atlas>",
        ),
    ],
)
def test_names_are_keyed_by_label_value(tmp_path, atlas, name, text):
    assert read_atlas(atlas, write(tmp_path / name, text)).names == ("a", "b", "c", "d")


def test_incomplete_name_lists(tmp_path, atlas):
    with pytest.raises(InputError, match="no name for label 10"):
        read_atlas(atlas, write(tmp_path / "n.txt", "3 left a\n11 c\n2001 d"))
    with pytest.raises(InputError, match="3 names, but the atlas has 4"):
        read_atlas(atlas, write(tmp_path / "n.txt", "a\nb\nc"))


def test_float_labels_are_rounded_or_refused(tmp_path):
    assert read_atlas(save_image(tmp_path / "a.nii", LABELS - 2e-10)).values == (3, 10, 11, 2001)
    with pytest.raises(InputError, match=r"3\.4, which is not a label"):
        read_atlas(save_image(tmp_path / "a.nii", LABELS + 0.4))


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
