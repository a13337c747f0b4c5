"""Files as real tools write them."""

import h5py
import nibabel
import numpy as np
import pandas as pd
import pytest
from helpers import refusal, save_image, sheet
from scipy.io import loadmat
from scipy.stats import zscore

from eigenbrain import Cohort
from eigenbrain.data.cleaning import Cleaning
from eigenbrain.data.participants import read_sheet
from eigenbrain.formats.headings.confound_names import MOTION
from eigenbrain.readers.atlas import read_atlas
from eigenbrain.readers.timeseries.confounds import read_confounds


def test_bids_participants(data):
    path = data / "formats/bids_participants/participants.tsv"
    assert read_sheet(path).categories("diagnosis").tolist() == pd.read_csv(path, sep="\t").diagnosis.tolist()


def test_cpac_series(data):
    files = sorted((data / "formats/cpac_1D").iterdir())
    ids = [file.name.split("_")[-3].lstrip("0") for file in files]
    cohort = Cohort.read(sheet(*ids), timeseries=data / "formats/cpac_1D/*_{id}_rois_ho.1D")
    with np.errstate(invalid="ignore"):
        assert np.allclose(cohort.data, [np.corrcoef(np.loadtxt(file).T) for file in files], equal_nan=True)


def test_edge_lists(data):
    cohort = Cohort.read(sheet("sub-54776"), connectomes=data / "formats/edge_lists/{id}_*.edgelist")
    first, second, weights = np.loadtxt(cohort.places[0]).T
    assert np.array_equal(cohort.data[0, second.astype(int), first.astype(int)], weights)
    assert cohort.data.sum() == 2 * weights.sum()


def test_mrtrix_triangle(data):
    upper = np.loadtxt(path := data / "formats/mrtrix_connectome/out.csv")
    assert np.array_equal(
        Cohort.read(sheet("a"), connectomes=path).data[0], np.triu(upper, 1) + np.triu(upper, 1).T
    )


def test_matlab_73(data):
    with h5py.File(path := data / "formats/matlab_v73/simulation.mat") as file:
        assert np.allclose(Cohort.read(sheet("a", "b"), connectomes=path).data, file["R"][()])
        cohort = Cohort.read(sheet("simulation"), timeseries=path.with_stem("{id}"), time_axis="rows")
        assert np.allclose(cohort.data[0], np.corrcoef(file["ts_sim"][()]))


def test_freesurfer(data):
    folder = data / "formats/freesurfer_tables"
    cohort = Cohort.read(folder / "participants.tsv", regional=sorted(folder.glob("data-*")))
    right = pd.read_csv(max(folder.glob("data-*")), sep="\t", index_col=0)
    assert np.array_equal(cohort.data[:, 34:, 0], right.loc[cohort.ids].iloc[:, :34])


def test_cifti_of_two_maps_is_no_series(data):
    assert "only 2 frames" in refusal(sheet("Conte69"), timeseries=data / "formats/cifti_ptseries/{id}.*.nii")


def test_fmriprep_confounds(data):
    path = data / "formats/fmriprep_confounds/test_desc-confounds_regressors.tsv"
    confounds = read_confounds(path, Cleaning())
    assert np.allclose(confounds.regressors[:, 0], pd.read_csv(path, sep="\t").trans_x)
    assert np.flatnonzero(~confounds.kept).tolist() == [0]


def test_a_series_is_cleaned_by_fmripreps_confounds(data, tmp_path):
    path = data / "formats/fmriprep_confounds/test_desc-confounds_regressors.tsv"
    table = pd.read_csv(path, sep="\t")
    regressors = table[[*MOTION, "csf", "white_matter", *table.filter(regex="^cosine")]].to_numpy()
    generator = np.random.default_rng(0)
    shared_noise = 5 * zscore(table[["trans_y", "csf"]].to_numpy()) @ generator.uniform(1, 2, size=(2, 8))
    series = generator.normal(size=(len(table), 8)) + shared_noise
    np.savetxt(tmp_path / "test.txt", series)
    cohort = Cohort.read(
        sheet("test"),
        timeseries=tmp_path / "{id}.txt",
        time_axis="rows",
        confounds=path.with_name("{id}_desc-confounds_regressors.tsv"),
    )
    # The first frame is not yet in the steady state, and no other moved too far.
    trend = np.vander(np.arange(len(table) - 1), 2)
    design = np.column_stack([trend, zscore(regressors[1:])])
    residuals = series[1:] - design @ np.linalg.lstsq(design, series[1:])[0]
    np.testing.assert_allclose(cohort.data[0], np.corrcoef(residuals.T), atol=1e-8)
    assert cohort.frames.tolist() == [len(table) - 1]
    assert cohort.mean_fd[0] == pytest.approx(table.framewise_displacement.mean())


def test_displacement_from_motion_is_fmripreps(data, tmp_path):
    table = pd.read_csv(data / "formats/fmriprep_confounds/test_desc-confounds_regressors.tsv", sep="\t")
    np.savetxt(tmp_path / "rp_a.txt", table[list(MOTION)])
    limit = table.framewise_displacement.median() + 1e-4
    confounds = read_confounds(tmp_path / "rp_a.txt", Cleaning(fd_limit=limit), must_censor=True)
    assert np.array_equal(confounds.moved, table.framewise_displacement > limit)


def test_asymmetric_tractography_works_with_the_option_that_is_named(data):
    pattern = data / "formats/tractography_asymmetric/{id}_DTI_CM.mat"
    people = sheet("NAP_001", "NAP_002")
    assert "symmetrise=True" in refusal(people, connectomes=pattern)
    cohort = Cohort.read(people, connectomes=pattern, symmetrise=True)
    counts = loadmat(cohort.places[0])["sc"]
    assert np.array_equal(cohort.data[0], (counts + counts.T) / 2)
    assert cohort.description.matrices == "weights"


@pytest.mark.parametrize("scale", [np.max, np.sum, lambda counts: counts.sum(1, keepdims=True)])
def test_scaled_tractography_is_weights(data, tmp_path, scale):
    counts = loadmat(data / "formats/tractography_asymmetric/NAP_001_DTI_CM.mat")["sc"]
    np.save(tmp_path / "a.npy", counts / scale(counts))
    cohort = Cohort.read(sheet("a"), connectomes=tmp_path / "{id}.npy", symmetrise=True)
    assert cohort.description.matrices == "weights"


@pytest.mark.parametrize(("name", "count"), [("fs_default.txt", 84), ("fs_a2009s.txt", 164)])
def test_mrtrix_lookup_tables_name_a_connectome(data, tmp_path, name, count):
    counts = np.random.default_rng(0).poisson(20, (count, count))
    np.savetxt(tmp_path / "a.csv", np.triu(counts), "%d", ",")
    labels = data / "formats/mrtrix_lookup" / name
    cohort = Cohort.read(sheet("a"), connectomes=tmp_path / "{id}.csv", atlas_labels=labels)
    assert len(set(cohort.regions)) == count
    assert "lh" in cohort.regions[0]


def test_real_scans_as_long_as_a_wrong_atlas_are_not_transposed(data):
    files = sorted((data / "fmri_autism/timeseries").iterdir())
    ids = [file.stem for file in files if np.load(file, mmap_mode="r").shape[0] == 116]
    options = {
        "timeseries": data / "fmri_autism/timeseries/{id}.npy",
        "atlas": data / "atlases/aal116/ROI_MNI_V4.nii",
    }
    for some in (ids, ids[:1]):
        assert "show them to be the frames of 111 other regions" in refusal(sheet(*some), **options)


def test_oblique_bold_crops(data, tmp_path):
    pattern, image = (
        data / "formats/bold_crops/fmri{id}.nii.gz",
        nibabel.load(data / "formats/bold_crops/fmri1.nii.gz"),
    )
    assert "barely overlaps" in refusal(
        sheet("1"), images=pattern, atlas=data / "atlases/aal116/ROI_MNI_V4.nii"
    )
    labels = (np.indices(image.shape[:3])[2] // 6 + 1).astype(np.int16)
    cohort = Cohort.read(
        sheet("1"), images=pattern, atlas=save_image(tmp_path / "atlas.nii", labels, image.affine)
    )
    assert np.allclose(
        cohort.data[0], np.corrcoef([image.get_fdata()[labels == n].mean(0) for n in (1, 2, 3)])
    )


def test_atlases(data):
    aal, schaefer = data / "atlases/aal116/ROI_MNI_V4.nii", data / "atlases/schaefer100"
    assert read_atlas(aal, aal.with_suffix(".txt")).names == read_atlas(aal, aal.with_suffix(".xml")).names
    atlas = read_atlas(next(schaefer.glob("*.gz")), table := next(schaefer.glob("*.tsv")))
    expected = pd.read_csv(table, sep="\t")
    assert list(atlas.names) == expected["ROI Name"].tolist()
    assert np.abs(atlas.centres - expected.iloc[:, 2:].to_numpy()).mean() < 2


def test_tu_folder(data):
    cohort = Cohort.read(graphs=data / "graphs/MUTAG")
    assert (len(cohort), sum(graph.adjacency.sum() for graph in cohort.data)) == (188, 7442)
    assert cohort.notes == ("12 graphs are identical to another. All are kept.",)
