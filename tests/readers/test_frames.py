import json

import nibabel
import numpy as np
import pytest
from helpers import ROOT, save_image, sheet, write

from eigenbrain import Cohort, InputError, evaluate, regional_features, running, train

LABELS = np.repeat([1, 2, 3, 4], 3)[:, None, None] * np.ones((12, 6, 6), dtype=np.int16)
DURATIONS = [30, 30, 60, 120, 300, 600]


def volumes(n_frames, seed=0):
    return np.random.default_rng(seed).gamma(4, size=(*LABELS.shape, n_frames))


@pytest.fixture
def atlas(tmp_path):
    return save_image(tmp_path / "atlas.nii", LABELS.astype(np.int16))


@pytest.fixture
def scan(tmp_path):
    def save(name, n_frames=6, sidecar=None, header_tr=None, seed=0):
        image = nibabel.Nifti1Image(volumes(n_frames, seed), np.eye(4))
        if header_tr:
            image.header.set_zooms((1, 1, 1, header_tr))
            image.header.set_xyzt_units("mm", "sec")
        nibabel.save(image, tmp_path / f"{name}.nii.gz")
        if sidecar is not None:
            write(tmp_path / f"{name}.json", json.dumps(sidecar))

    return save


@pytest.fixture
def read(tmp_path, atlas):
    def cohort(*ids, **options):
        return Cohort.read(sheet(*ids or ["s1"]), images=tmp_path / "{id}_*.nii.gz", atlas=atlas, **options)

    return cohort


@pytest.fixture
def features_of(tmp_path, atlas):
    return lambda volume, **options: regional_features(
        save_image(tmp_path / "3d.nii", volume), atlas, **options
    )


def record(cohort):
    return {choice.topic: choice for choice in cohort.inputs["images"].choices}


def test_pet_is_averaged_by_the_durations_in_its_sidecar(tmp_path, scan, read, features_of):
    with running(cache=tmp_path / "cache"):
        for durations in (DURATIONS, DURATIONS[::-1]):
            scan("s1_scan", sidecar={"FrameDuration": durations})
            assert np.allclose(read().data, features_of(np.average(volumes(6), 3, durations)))
    assert "weighted by their duration" in record(read())["Frames"].method


@pytest.mark.parametrize(
    ("name", "sidecar", "options"),
    [
        ("s1_pet", None, {}),
        ("s1_scan", {"TracerName": "FDG"}, {}),
        ("s1_scan", None, {"reference": "4"}),
        ("s1_scan", None, {"frames": "average"}),
        ("s1_bold", None, {"frames": "average"}),
    ],
)
@pytest.mark.parametrize("n_frames", [6, 40])
def test_pet_without_durations_has_equal_weights(scan, read, features_of, name, sidecar, options, n_frames):
    scan(name, n_frames, sidecar)
    cohort = read(**options)
    assert np.allclose(
        cohort.data, features_of(volumes(n_frames).mean(3), reference=options.get("reference"))
    )
    assert "equal weights" in record(cohort)["Frames"].method


def test_a_voxel_that_is_nan_in_one_frame_has_the_mean_of_the_others(tmp_path, read, features_of):
    frames = volumes(6)
    frames[:, 0, :, 2] = np.nan
    save_image(tmp_path / "s1_pet.nii.gz", frames)
    assert np.allclose(read().data, features_of(np.nanmean(frames, 3)))


@pytest.mark.parametrize(("n_frames", "header_tr"), [(6, None), (29, 2), (40, 60)])
def test_frames_that_cannot_be_fmri_are_asked_about_and_both_answers_work(scan, read, n_frames, header_tr):
    scan("s1_scan", n_frames, header_tr=header_tr)
    with pytest.raises(InputError, match="for fMRI.*average.*series"):
        read()
    assert read(frames="average").data.shape == (1, 4, 5)
    assert read(frames="series").data.shape == (1, 4, 4)


@pytest.mark.parametrize(
    ("name", "n_frames", "sidecar"),
    [("s1_scan", 30, None), ("s1_bold", 12, None), ("s1_scan", 12, {"RepetitionTime": 2})],
)
def test_fmri_is_a_series_without_asking(scan, read, name, n_frames, sidecar):
    scan(name, n_frames, sidecar)
    assert read().frames.tolist() == [n_frames]


def test_3d_and_4d_pet_go_together(tmp_path, scan, read):
    scan("s1_pet")
    save_image(tmp_path / "s2_pet.nii.gz", volumes(1, seed=1)[..., 0])
    assert read("s1", "s2").data.shape == (2, 4, 5)


@pytest.mark.parametrize(("usual", "odd"), [("bold", "pet"), ("pet", "bold")])
def test_a_scan_of_the_other_kind_is_named(scan, read, usual, odd):
    for seed, name in enumerate([f"s1_{usual}", f"s2_{usual}", f"s3_{odd}"]):
        scan(name, 40, seed=seed)
    with pytest.raises(InputError, match="subject s3.*unlike most"):
        read("s1", "s2", "s3")


@pytest.mark.parametrize(
    ("name", "sidecar", "options", "words"),
    [
        ("s1_pet", {"FrameDuration": [60, 60]}, {}, "lists 2 frames, but the image has 6"),
        ("s1_pet", {"FrameDuration": [60, 0, 60, 60, 60, "n/a"]}, {}, "positive"),
        ("s1_pet", {"FrameTimesStart": [0, 30, 60, 120, 240, 540]}, {}, "differ in length"),
        ("s1_pet", None, {"low_pass": 0.1}, "does not apply to frames that are averaged"),
        ("s1_bold", None, {"reference": "4"}, "is fMRI"),
        ("s1_scan", None, {"reference": "4", "frames": "series"}, "does not apply to time series"),
    ],
)
def test_contradictions_stop(scan, read, name, sidecar, options, words):
    scan(name, sidecar=sidecar)
    with pytest.raises(InputError, match=words):
        read(**options)


def test_the_sidecars_repetition_time_beats_the_headers(scan, read):
    scan("s1_bold", 80, {"RepetitionTime": 2}, header_tr=1)
    cohort = read(low_pass=0.1)
    assert np.array_equal(cohort.data, read(low_pass=0.1, tr=2).data)
    assert not np.allclose(cohort.data, read(low_pass=0.1, tr=1).data)
    assert any("2 s, not 1 s" in note for note in cohort.notes)
    assert record(cohort)["Repetition time"].value.startswith("2 s")


def test_a_sidecar_is_inherited_within_a_bids_data_set(tmp_path, scan, read):
    scan("s1_task-rest_bold", 80, header_tr=1)
    write(tmp_path / "dataset_description.json", "{}")
    write(tmp_path / "task-rest_bold.json", '{"RepetitionTime": 2}')
    write(tmp_path / "task-stop_bold.json", '{"RepetitionTime": 3}')
    assert np.array_equal(read(low_pass=0.1).data, read(low_pass=0.1, tr=2).data)


@pytest.fixture(scope="module")
def framed_pet():
    folder = ROOT / "tests/cases/framed-pet"
    return Cohort.read(folder / "p.csv", images=folder / "{id}_pet.nii.gz", atlas=folder / "atlas.nii.gz")


def test_case_framed_pet(framed_pet):
    result = evaluate(framed_pet, "dx", positive="AD", models="auto", cv="1x5")
    assert result.metrics["models"]["auto"]["auc"] == 1


def test_a_model_of_3d_scans_averages_frames(tmp_path, framed_pet):
    model = train(framed_pet, "dx", positive="AD")
    image = nibabel.load(ROOT / "tests/cases/framed-pet/sub-01_pet.nii.gz")
    nibabel.save(image, tmp_path / "s1.nii")
    cohort = Cohort.read(sheet("s1"), images=tmp_path / "{id}.nii", like=model)
    assert np.allclose(cohort.data[0], framed_pet.data[0])
