"""nilearn's cache is filled with simulated atlases, and every download fails."""

import nibabel
import numpy as np
import pytest
import requests
from helpers import refusal, save_image, sheet, write

from eigenbrain import Cohort, regional_features
from eigenbrain.readers.atlas import atlas_space

#: Stored from right to left, as the real atlases are.
AFFINE = np.array([[-2.0, 0, 0, 9], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]])
LABELS = np.pad(
    np.arange(1, 101, dtype=np.int16).reshape(10, 10, 1).repeat(4, axis=2), [(0, 0), (0, 0), (0, 1)]
)
NETWORKS = ("Vis", "SomMot", "DorsAttn", "Default")
SCHAEFER_NAMES = [f"7Networks_LH_{NETWORKS[index % 4]}_{index + 1}" for index in range(100)]
SCAN = np.random.default_rng(0).gamma(4, size=LABELS.shape)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    def offline(*arguments, **settings):
        raise requests.ConnectionError("simulated")

    monkeypatch.setattr(requests.Session, "send", offline)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path / "cache"))
    monkeypatch.delenv("NILEARN_SHARED_DATA", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


@pytest.fixture
def schaefer(cache):
    stem = cache / "schaefer_2018/Schaefer2018_100Parcels_7Networks_order"
    lines = [f"{value}\t{name}\t120\t18\t{value}\t0\n" for value, name in enumerate(SCHAEFER_NAMES, 1)]
    write(stem.with_suffix(".txt"), "".join(lines))
    return save_image(f"{stem}_FSLMNI152_2mm.nii.gz", LABELS, AFFINE)


@pytest.fixture
def scans(tmp_path):
    save_image(tmp_path / "a.nii", SCAN, AFFINE)
    return {"participants": sheet("a"), "images": "{id}.nii"}


def methods(cohort):
    return " ".join(choice.method for choice in cohort.only_input.choices)


def test_schaefer_comes_with_names_networks_a_space_and_a_citation(schaefer, scans):
    cohort = Cohort.read(**scans, atlas="Schaefer-100")
    assert np.array_equal(cohort.data, Cohort.read(**scans, atlas=schaefer).data)
    assert cohort.regions == tuple(SCHAEFER_NAMES)
    assert cohort.description.networks == NETWORKS * 25
    assert cohort.description.atlas.space == "MNI152NLin6Asym"
    assert "The atlas schaefer100 was the 100 parcels in 7 networks of Schaefer et al. 2018" in methods(
        cohort
    )
    assert regional_features("a.nii", "schaefer100").regions == cohort.regions


def test_aal_is_keyed_by_its_label_values(cache, scans):
    entries = (
        "<label><index>2101</index><name>b</name></label><label><index>2001</index><name>a</name></label>"
    )
    names = write(cache / "aal_SPM12/aal/atlas/AAL.xml", f"<atlas><data>{entries}</data></atlas>")
    labels = np.select([LABELS > 50, LABELS > 0], [2101, 2001]).astype(np.int16)
    save_image(names.with_suffix(".nii"), labels, AFFINE)
    cohort = Cohort.read(**scans, atlas="aal", reference="none")
    assert cohort.regions == ("a", "b")
    assert np.allclose(cohort.data[0, :, 0], [SCAN[labels == value].mean() for value in (2001, 2101)])
    assert cohort.description.networks is None
    assert "Tzourio-Mazoyer et al. 2002" in methods(cohort)


def test_harvard_oxford_keeps_left_and_right_though_nilearn_flips_it(cache, scans):
    folder = cache / "fsl/data/atlases"
    entries = '<label index="0">Left Pole</label><label index="1">Right Pole</label>'
    write(folder / "HarvardOxford-Cortical-Lateralized.xml", f"<atlas><data>{entries}</data></atlas>")
    (folder / "HarvardOxford").mkdir()
    labels = np.select([LABELS > 50, LABELS > 0], [1, 2]).astype(np.int16)
    image = nibabel.Nifti1Image(labels, AFFINE)
    image.set_qform(AFFINE, code="mni")
    nibabel.save(image, folder / "HarvardOxford/HarvardOxford-cortl-maxprob-thr25-2mm.nii.gz")
    cohort = Cohort.read(**scans, atlas="harvard-oxford", reference="none")
    assert cohort.regions == ("Left Pole", "Right Pole")
    assert np.allclose(cohort.description.coordinates[:, 0], [-5, 5])
    assert np.allclose(cohort.data[0, :, 0], [SCAN[labels == value].mean() for value in (1, 2)])


def test_a_name_serves_series_that_have_none(schaefer):
    series = [np.random.default_rng(0).normal(size=(40, 100))]
    cohort = Cohort.read(sheet("a"), timeseries=series, atlas="schaefer100")
    assert cohort.regions == tuple(SCHAEFER_NAMES)
    assert cohort.description.networks == NETWORKS * 25


def test_a_file_of_that_name_wins_and_a_folder_does_not(tmp_path, schaefer, scans):
    (tmp_path / "schaefer100").mkdir()
    assert len(Cohort.read(**scans, atlas="schaefer100").regions) == 100
    write(tmp_path / "aal", "mine")
    assert refusal(**scans, atlas="aal").startswith("aal: Cannot read this as an image")


@pytest.mark.parametrize("name", ["schaefer1000", "schaefer400x17", "aal", "harvard-oxford"])
def test_without_a_network_it_says_how_to_supply_the_file(cache, scans, name):
    message = refusal(**scans, atlas=name)
    assert f"The atlas {name} is not in nilearn's cache, and cannot be downloaded" in message
    assert "label image" in message
    assert str(cache) in message


def test_a_damaged_cache_and_an_unknown_name_are_refused(schaefer, scans, tmp_path):
    write(tmp_path / schaefer, "cut short")
    assert "cannot load the atlas schaefer100 from its cache" in refusal(**scans, atlas="schaefer100")
    assert "neither a file nor a known name" in refusal(**scans, atlas="schaefer150")


@pytest.mark.parametrize(
    ("atlas", "space"),
    [
        ("schaefer400", "MNI152NLin6Asym"),
        ("aal", "MNIColin27"),
        ("tpl-MNI152NLin2009cAsym_res-02_atlas-Schaefer2018_dseg.nii.gz", "MNI152NLin2009cAsym"),
        ("atlas-4S156Parcels_space-fsLR_den-91k_dseg.dlabel.nii", "fsLR"),
        ("Schaefer2018_100Parcels_7Networks_order_FSLMNI152_2mm.nii.gz", "MNI152NLin6Asym"),
        ("space-T1w/mine.nii", None),
        (None, None),
    ],
)
def test_the_space_is_known_without_a_download(atlas, space):
    assert atlas_space(atlas) == space
