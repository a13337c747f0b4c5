"""Each tool's folder gives what explicit patterns give, and goes to a report and to predictions."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from bids_trees import LABELS, MNI_6, MNI_2009, Tree, people, save_atlas, save_nifti
from helpers import refusal
from nibabel.cifti2 import BrainModelAxis, Cifti2Image, LabelAxis, ParcelsAxis, SeriesAxis
from series_helpers import NAMES, choices, correlations, methods, save_table

from eigenbrain import Cohort, extract, predict, train

PEOPLE = people(20)
IDS = PEOPLE["participant_id"]
FOUR = people(4)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    trees = {tool: Tree(folder / "derivatives" / tool, tool) for tool in ("fMRIPrep", "XCP-D", "PETPrep")}
    for identifier in IDS:
        trees["fMRIPrep"].fmriprep(f"{identifier}_task-rest", spaces=(MNI_2009, "T1w"))
        trees["XCP-D"].xcp_d(f"{identifier}_task-rest")
        trees["PETPrep"].petprep(f"{identifier}_ses-baseline_trc-FDG")
    save_table(folder / "participants.tsv", PEOPLE)
    save_atlas(folder)
    return folder


def options_for(study, tool):
    options = {"bids": study / "derivatives" / tool}
    if tool != "XCP-D":
        options["atlas"] = study / "atlas.nii.gz"
    return options


PATTERNS = {
    "fMRIPrep": {
        "images": f"{{id}}/func/*_space-{MNI_2009}_desc-preproc_bold.nii.gz",
        "confounds": "{id}/func/*_desc-confounds_timeseries.tsv",
    },
    "XCP-D": {"timeseries": "{id}/func/*_timeseries.tsv"},
    "PETPrep": {"images": f"{{id}}/*/pet/*_space-{MNI_2009}_desc-preproc_pet.nii.gz"},
}


@pytest.mark.parametrize("tool", PATTERNS)
def test_a_folder_gives_what_explicit_patterns_give(study, tool):
    options = options_for(study, tool)
    found = Cohort.read(PEOPLE, **options)
    root = options.pop("bids")
    explicit = Cohort.read(PEOPLE, **options, **{name: root / each for name, each in PATTERNS[tool].items()})
    np.testing.assert_array_equal(found.data, explicit.data)
    np.testing.assert_array_equal(found.frames, explicit.frames)
    assert found.regions == explicit.regions == tuple(NAMES)
    assert f"preprocessed with {tool} 1.2.3" in methods(found)
    tables = [*root.glob("**/*confounds*.tsv"), *root.glob("**/*motion.tsv")]
    expected = [pd.read_csv(path, sep="\t").framewise_displacement.mean() for path in sorted(tables)]
    np.testing.assert_allclose(found.mean_fd, expected)


@pytest.mark.parametrize("tool", PATTERNS)
def test_a_folder_goes_to_a_report_in_one_command(study, tool, run, tmp_path):
    words = [word for name, value in options_for(study, tool).items() for word in (f"--{name}", value)]
    words += [
        "--label",
        "diagnosis",
        "--positive",
        "patient",
        "--model",
        "auto",
        "--cv",
        "1x5",
        "--jobs",
        "1",
    ]
    run("evaluate", study / "participants.tsv", *words, "--out", tmp_path)
    assert f"{tool} 1.2.3" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "metrics.json").read_text())["models"]["auto"]["auc"] > 0.9


@pytest.mark.parametrize("tool", PATTERNS)
def test_a_model_needs_only_the_folder(study, tool):
    options = options_for(study, tool)
    cohort = Cohort.read(PEOPLE, **options)
    model = train(cohort, "diagnosis", positive="patient", jobs=1)
    again = Cohort.read(PEOPLE, bids=options["bids"], like=model)
    np.testing.assert_array_equal(again.data, cohort.data)
    assert len(predict(model, again, jobs=1).flags) == len(IDS)
    for other in set(PATTERNS) - {tool}:
        assert "The model " in refusal(PEOPLE, bids=study / "derivatives" / other, like=model)


def test_several_outputs_are_listed_and_can_be_inputs_of_one_study(study):
    message = refusal(PEOPLE, bids=study)
    assert all(f"({tool})" in message for tool in PATTERNS)
    folders = {"fmri": study / "derivatives" / "XCP-D", "pet": study / "derivatives" / "PETPrep"}
    cohort = Cohort.read(PEOPLE, bids=folders, atlas={"pet": study / "atlas.nii.gz"}, task="rest")
    assert [each.available.all() for each in cohort.inputs.values()] == [True, True]


def test_what_is_no_output_folder_is_refused(tmp_path):
    assert "no such folder" in refusal(FOUR, bids=tmp_path / "absent")
    save_nifti(tmp_path / "sub-01" / "func" / "sub-01_task-rest_bold.nii.gz", LABELS)
    assert "Preprocess raw scans first" in refusal(FOUR, bids=tmp_path)


def test_fmriprep_needs_an_atlas_and_confounds(tmp_path):
    tree = Tree(tmp_path / "derivatives" / "fmriprep", "fMRIPrep")
    for identifier in IDS[:4]:
        tree.fmriprep(f"{identifier}_task-rest", suffix="regressors")
    assert "images need an atlas" in refusal(FOUR, bids=tmp_path)
    options = {"bids": tmp_path, "atlas": save_atlas(tmp_path)}
    assert Cohort.read(FOUR, **options).frames.tolist() == [59] * 4
    tree.path("sub-02_task-rest", "desc-confounds_regressors.tsv").unlink()
    assert "no *_desc-confounds" in refusal(FOUR, **options)
    assert len(Cohort.read(FOUR, **options, skip_missing=True)) == 3
    assert Cohort.read(FOUR, **options, confounds="none").frames.tolist() == [60] * 4


@pytest.mark.parametrize("name", ["atlas-Toy", "seg-Toy_stat-mean", "atlas-Toy_stat-mean"])
@pytest.mark.parametrize("interpolated", [False, True])
def test_xcp_d_of_any_release_and_mode_gives_the_correlation_of_the_kept_frames(tmp_path, name, interpolated):
    tree = Tree(tmp_path / "xcp_d", "XCP-D")
    kept = [tree.xcp_d(f"{each}_task-rest", [name], (3, 4, 20), interpolated) for each in IDS[:4]]
    cohort = Cohort.read(FOUR, bids=tree.root)
    np.testing.assert_allclose(cohort.data, correlations(kept))
    assert cohort.frames.tolist() == [57] * 4
    assert "does not apply to series that XCP-D has denoised" in refusal(FOUR, bids=tree.root, high_pass=0.01)


@pytest.mark.parametrize(
    ("image", "names"),
    [
        (f"atlases/atlas-Toy/space-{MNI_6}_atlas-Toy_res-2_dseg", "atlases/atlas-Toy/atlas-Toy_dseg"),
        (f"sourcedata/atlases/tpl-{MNI_6}/tpl-{MNI_6}_atlas-Toy_res-2_dseg",) * 2,
    ],
)
def test_xcp_ds_copy_of_its_atlas_gives_networks_and_coordinates(tmp_path, image, names):
    tree = Tree(tmp_path / "xcp_d", "XCP-D")
    for identifier in IDS[:4]:
        tree.xcp_d(f"{identifier}_task-rest")
    save_nifti(tree.root / f"{image}.nii.gz", LABELS)
    networks = ("Vis",) * 4 + ("Default",) * 4
    save_table(tree.root / f"{names}.tsv", {"index": range(1, 9), "label": NAMES, "network_label": networks})
    description = Cohort.read(FOUR, bids=tree.root).description
    assert description.networks == networks
    assert description.coordinates.shape == (8, 3)
    save_nifti(tree.root / f"{image}.nii.gz", np.minimum(LABELS, 7))
    description = Cohort.read(FOUR, bids=tree.root).description
    assert (description.regions, description.networks) == (tuple(NAMES), networks)


def test_another_atlas_is_laid_on_xcp_ds_denoised_images(tmp_path):
    tree = Tree(tmp_path / "xcp_d", "XCP-D")
    scans = [tree.series(identifier) for identifier in IDS[:4]]
    for identifier, series in zip(IDS, scans):
        tree.xcp_d(f"{identifier}_task-rest", moved=(9,))
        tree.bold(f"{identifier}_task-rest", f"space-{MNI_6}_desc-denoised", series)
        tree.bold(f"{identifier}_task-rest", f"space-{MNI_6}_desc-denoisedSmoothed", series[::-1])
    cohort = Cohort.read(FOUR, bids=tree.root, atlas=save_atlas(tmp_path))
    np.testing.assert_allclose(cohort.data, correlations(np.delete(scans, 9, axis=1)), atol=1e-6)


def test_regions_that_xcp_d_did_not_cover_are_missing(tmp_path):
    tree = Tree(tmp_path / "xcp_d", "XCP-D")
    for identifier, uncovered in zip(IDS, ([0], [0, 7], [0], [0, 3])):
        series = tree.series(identifier)
        series[:, uncovered] = np.nan
        tree.xcp_d(f"{identifier}_task-rest", series=series)
    cohort = Cohort.read(FOUR, bids=tree.root)
    assert cohort.regions == tuple(NAMES)
    assert (8 * cohort.coverage).tolist() == [7, 6, 7, 6]


def test_a_dlabel_atlas_takes_fmripreps_cifti(tmp_path):
    vertices = BrainModelAxis.from_surface(np.arange(16), 16, "CortexLeft")
    labels = np.repeat(np.arange(1, 9), 2)
    table = {value: (name, (0, 0, 0, 1)) for value, name in enumerate(["???", *NAMES])}
    atlas = tmp_path / "toy.dlabel.nii"
    Cifti2Image(labels[None].astype(np.float32), (LabelAxis(["parcels"], [table]), vertices)).to_filename(
        atlas
    )
    tree = Tree(tmp_path / "fmriprep", "fMRIPrep")
    for identifier in IDS[:4]:
        tree.fmriprep(f"{identifier}_task-rest")
    assert "an atlas in fsLR does not fit" in refusal(FOUR, bids=tree.root, atlas=atlas)
    for identifier in IDS[:4]:
        dense = Cifti2Image(100 + tree.series(identifier)[:, labels - 1], (SeriesAxis(0, 2, 60), vertices))
        dense.to_filename(tree.path(f"{identifier}_task-rest", "space-fsLR_den-91k_bold.dtseries.nii"))
    explicit = Cohort.read(
        FOUR,
        timeseries=tree.root / "{id}/func/*.dtseries.nii",
        confounds=tree.root / PATTERNS["fMRIPrep"]["confounds"],
        atlas=atlas,
    )
    np.testing.assert_array_equal(Cohort.read(FOUR, bids=tree.root, atlas=atlas).data, explicit.data)
    assert all(
        place.endswith(".nii.gz")
        for place in Cohort.read(FOUR, bids=tree.root, atlas=save_atlas(tmp_path)).places
    )


def test_an_image_unpacked_beside_its_original_is_no_second_run(tmp_path):
    tree = Tree(tmp_path / "fmriprep", "fMRIPrep")
    for identifier in IDS[:4]:
        tree.fmriprep(f"{identifier}_task-rest")
    for path in list(tree.root.glob("**/*_bold.nii.gz")):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
    assert Cohort.read(FOUR, bids=tree.root, atlas=save_atlas(tmp_path)).frames.tolist() == [59] * 4


def test_petpreps_curves_serve_without_an_atlas(tmp_path):
    tree = Tree(tmp_path / "petprep", "PETPrep")
    activity = np.array([tree.petprep(identifier) for identifier in IDS])
    assert "need a reference" in refusal(PEOPLE, bids=tree.root)
    assert "cerebellum" in refusal(PEOPLE, bids=tree.root)
    cohort = Cohort.read(PEOPLE, bids=tree.root, reference="none")
    np.testing.assert_allclose(cohort.data[..., 0], activity)
    model = train(cohort, "diagnosis", positive="patient", jobs=1)
    np.testing.assert_array_equal(Cohort.read(PEOPLE, bids=tree.root, like=model).data, cohort.data)
    assert choices(cohort, "Atlas") == ["gtm"]
    for reference in ("cerebellum", NAMES[7]):
        cohort = Cohort.read(PEOPLE, bids=tree.root, reference=reference, drop=NAMES[7])
        np.testing.assert_allclose(cohort.data[..., 0], activity[:, :7] / activity[:, 7:])
        model = train(cohort, "diagnosis", positive="patient", jobs=1)
        np.testing.assert_array_equal(Cohort.read(PEOPLE, bids=tree.root, like=model).data, cohort.data)
    assert "neither a region nor a reference curve" in refusal(PEOPLE, bids=tree.root, reference="pons")
    path = tree.path("sub-03", "desc-preproc_seg-gtm_tacs.tsv", "pet")
    path.write_text(path.read_text().replace("area_p", "other"))
    assert Cohort.read(PEOPLE, bids=tree.root, reference="none").coverage[1:4].tolist() == [1, 7 / 8, 1]
    path.write_text(path.read_text().replace("area", "other"))
    assert "lacks the regions area_p" in refusal(PEOPLE, bids=tree.root, reference="none")


def test_curves_from_outside_the_brain_change_nothing(tmp_path):
    tree = Tree(tmp_path / "petprep", "PETPrep")
    activity = np.array([tree.petprep(identifier) for identifier in IDS[:4]])
    outside = ["Head-ExtraCerebral", "CSF-ExtraCerebral", "AirCavity", "Skull"]
    for path in tree.root.glob("**/*seg-gtm_tacs.tsv"):
        table = pd.read_csv(path, sep="\t")
        table[outside] = tree.generator.uniform(1, 100, size=(3, 4))
        save_table(path, table)
    cohort = Cohort.read(FOUR, bids=tree.root, reference=NAMES[:2])
    np.testing.assert_allclose(cohort.data[..., 0], activity / activity[:, :2].mean(1, keepdims=True))
    assert "counted equally" in methods(cohort)
    with_skull = Cohort.read(FOUR, bids=tree.root, reference="cerebellum", columns="*,Skull")
    assert with_skull.regions == (*NAMES, "Skull")


@pytest.mark.parametrize("beside_text", [False, True])
def test_xcp_ds_parcellated_cifti_gives_the_frames_that_it_kept(tmp_path, beside_text):
    tree = Tree(tmp_path / "xcp_d", "XCP-D")
    vertices = [BrainModelAxis.from_surface([vertex], 8, "CortexLeft") for vertex in range(8)]
    axes = (SeriesAxis(0, 2, 60), ParcelsAxis.from_brain_models(list(zip(NAMES, vertices))))
    kept = []
    for identifier in IDS[:4]:
        stem = f"{identifier}_task-rest"
        series = tree.series(stem)
        kept.append(tree.xcp_d(stem, names=(), moved=(9, 30), series=series))
        image = Cifti2Image(series, axes)
        image.to_filename(tree.path(stem, "space-fsLR_seg-Toy_den-91k_stat-mean_timeseries.ptseries.nii"))
        if beside_text:
            table = pd.DataFrame(series, columns=NAMES)
            save_table(tree.path(stem, "space-fsLR_seg-Toy_stat-mean_timeseries.tsv"), table)
    cohort = Cohort.read(FOUR, bids=tree.root)
    np.testing.assert_allclose(cohort.data, correlations(kept), atol=1e-12)
    assert cohort.regions == tuple(NAMES)
    assert cohort.frames.tolist() == [58] * 4
    assert choices(cohort, "Files")[0].endswith(".tsv" if beside_text else ".ptseries.nii")


def test_extracted_features_keep_motion_sessions_and_methods(tmp_path):
    tree = Tree(tmp_path / "xcp_d", "XCP-D")
    for identifier in IDS[:4]:
        for session in "12":
            tree.xcp_d(f"{identifier}_ses-{session}_task-rest")
    cohort = Cohort.read(FOUR, bids=tree.root)
    out = tmp_path / "features"
    extract(cohort, out=out)
    again = Cohort.read(out / "participants.tsv", connectomes=out / "connectomes.npz")
    np.testing.assert_array_equal(again.data, cohort.data)
    np.testing.assert_allclose(again.mean_fd, cohort.mean_fd)
    assert again.sessions.tolist() == ["1", "2"] * 4
    assert "denoised by XCP-D" in methods(again)
