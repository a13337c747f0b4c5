"""Dense CIFTI files with a dlabel atlas."""

import json

import nibabel
import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv, refusal, save_image, sheet, write
from nibabel.cifti2 import BrainModelAxis, LabelAxis, ScalarAxis, SeriesAxis

from eigenbrain import Cohort, extract, running

MESH = 60
#: The label of each vertex on the left, each on the right, and each voxel.
LEFT = np.repeat([0, 1, 2, 5], 15)
RIGHT = np.repeat([6, 0, 7], 20)
VOXELS = np.array([9, 9, 9, 9, 0, 0, 0, 0])
LABELS = np.concatenate([LEFT, RIGHT, VOXELS])
NAMES = {0: "???", 1: "a", 2: "b", 5: "c", 6: "d", 7: "e", 8: "unused", 9: "thalamus"}
USED = (1, 2, 5, 6, 7, 9)


def brain(mesh=MESH, voxel_size=2):
    affine = np.diag([voxel_size] * 3 + [1])
    return (
        BrainModelAxis.from_surface(np.arange(MESH), mesh, "CortexLeft")
        + BrainModelAxis.from_surface(np.arange(MESH), mesh, "CortexRight")
        + BrainModelAxis.from_mask(np.ones((2, 2, 2)), "ThalamusLeft", affine)
    )


def dense(values, rows=None, columns=slice(None), **geometry):
    rows = rows or SeriesAxis(0, 2, len(values))
    return nibabel.Cifti2Image(values[:, columns].astype(np.float32), (rows, brain(**geometry)[columns]))


def dlabel(labels=LABELS):
    table = {value: (name, (0, 0, 0, 1)) for value, name in NAMES.items()}
    return dense(labels[None], LabelAxis(["parcels"], [table]))


def maps(values, *names):
    return dense(values, ScalarAxis(names))


def simulated(n_rows, seed=0):
    return np.random.default_rng(seed).normal(10, size=(n_rows, len(LABELS))).astype(np.float32)


def means(values):
    return np.column_stack([np.nanmean(values[:, label == LABELS], axis=1, dtype=float) for label in USED])


@pytest.fixture
def atlas(tmp_path):
    nibabel.save(dlabel(), tmp_path / "atlas.dlabel.nii")
    return tmp_path / "atlas.dlabel.nii"


def test_a_dtseries_gives_the_connectome_of_its_parcel_means(tmp_path, atlas):
    values = simulated(40)
    nibabel.save(dense(values), tmp_path / "a.dtseries.nii")
    cohort = Cohort.read(sheet("a"), images=tmp_path / "{id}.dtseries.nii", atlas=atlas, low_pass=0.2)
    expected = Cohort.read(sheet("a"), timeseries=[means(values)], low_pass=0.2, tr=2)
    assert cohort.regions == ("a", "b", "c", "d", "e", "thalamus")
    assert np.allclose(cohort.data, expected.data)
    as_series = Cohort.read(sheet("a"), timeseries=tmp_path / "{id}.dtseries.nii", atlas=atlas, low_pass=0.2)
    assert np.array_equal(as_series.data, cohort.data)
    in_memory = Cohort.read(sheet("a"), images=[dense(values)], atlas=dlabel(), low_pass=0.2)
    assert np.array_equal(in_memory.data, cohort.data)


def test_columns_are_matched_by_structure_and_vertex(atlas):
    values = simulated(1)
    # Voxels first, then right before left, backwards, and without most of parcel a, as if it were the wall.
    columns = np.delete(np.arange(len(LABELS)), np.arange(15, 27))[::-1]
    cohort = Cohort.read(sheet("a"), images=[dense(values, ScalarAxis(["x"]), columns)], atlas=atlas)
    values[:, 15:27] = np.nan
    assert np.allclose(cohort.data[0], means(values).T)
    assert cohort.description.features == ("mean",)


def test_background_and_absent_structures_are_missing(atlas):
    values = simulated(2)
    values[0, 15:18] = 0
    values[1, 30:40] = np.nan
    cortex = dense(values, ScalarAxis(["x", "y"]), slice(2 * MESH))
    expected = means(np.where(values == 0, np.nan, values))
    expected[1, 1] = np.nan
    expected[:, -1] = np.nan
    assert np.allclose(
        Cohort.read(sheet("a"), images=[cortex], atlas=atlas).data[0], expected.T, equal_nan=True
    )


def test_maps_are_matched_by_name(atlas):
    first = simulated(2)
    second = simulated(2, seed=1)
    images = [maps(first, "101_myelin", "101_thickness"), maps(second[::-1], "102_thickness", "102_myelin")]
    cohort = Cohort.read(sheet("101", "102"), images=images, atlas=atlas)
    assert cohort.description.features == ("myelin", "thickness")
    assert np.allclose(cohort.data, [means(first).T, means(second).T])
    images[1] = maps(second, "myelin", "curvature")
    assert "maps are myelin, curvature" in refusal(sheet("101", "102"), images=images, atlas=atlas)


def test_frames_says_what_the_rows_are(atlas):
    values = simulated(40)
    averaged = Cohort.read(sheet("a"), images=[dense(values)], atlas=atlas, frames="average")
    assert np.allclose(averaged.data[0, :, 0], means(values).mean(0))
    as_maps = Cohort.read(sheet("a"), images=[maps(values, *[""] * 40)], atlas=atlas, frames="series")
    assert np.array_equal(as_maps.data, Cohort.read(sheet("a"), images=[dense(values)], atlas=atlas).data)


def test_the_sidecar_gives_the_repetition_time(tmp_path, atlas):
    nibabel.save(dense(simulated(60)), tmp_path / "a_bold.dtseries.nii")
    write(tmp_path / "a_bold.json", json.dumps({"RepetitionTime": 0.8}))
    cohort = Cohort.read(sheet("a"), images=tmp_path / "{id}_bold.dtseries.nii", atlas=atlas, low_pass=0.4)
    assert cohort.description.cleaning.repetition_times == (0.8,)


def test_what_does_not_fit_is_refused(tmp_path, atlas):
    values = simulated(40)
    volume = save_image(tmp_path / "volume.nii", np.arange(8, dtype=np.int16).reshape(2, 2, 2))

    def message(*images, **options):
        return refusal(sheet(*"abc"[: len(images)]), images=list(images), **{"atlas": atlas} | options)

    assert "mesh of CORTEX_LEFT has 80 vertices, and the atlas's 60" in message(dense(values, mesh=80))
    assert "another grid" in message(dense(values, voxel_size=3))
    assert 'frames="average"' in message(dense(values[:2]))
    assert "barely overlaps" in message(dense(0 * values))
    assert "the atlas is of surfaces" in message(volume)
    assert "need a .dlabel.nii" in message(dense(values), atlas=volume)
    assert "holds no dense labels" in message(dense(values), atlas=dense(values))
    assert "neither a dtseries nor a dscalar" in message(dlabel())
    assert "dscalar, unlike most" in message(dense(values), dense(values + 1), maps(values[:1], "x"))
    assert "does not apply to CIFTI" in message(maps(values[:1], "x"), reference="a")
    assert "does not apply to maps" in message(maps(values[:1], "x"), low_pass=0.1)
    (tmp_path / "old.nii").write_bytes(dense(values).to_bytes().replace(b'Version="2', b'Version="1'))
    assert "CIFTI-1" in message(tmp_path / "old.nii")
    nibabel.save(dense(values), tmp_path / "cut.dtseries.nii")
    (tmp_path / "cut.dtseries.nii").write_bytes((tmp_path / "cut.dtseries.nii").read_bytes()[:-100])
    assert "truncated or damaged" in message(tmp_path / "cut.dtseries.nii")
    assert "truncated or damaged" in message(nibabel.load(tmp_path / "cut.dtseries.nii"))
    assert "stack of volumes" in refusal(sheet("a"), images=dense(values), atlas=atlas, frames="subjects")


def test_the_cache_tells_atlases_and_values_apart(tmp_path):
    def read(seed, labels):
        nibabel.save(maps(simulated(1, seed), "x"), tmp_path / "a.dscalar.nii")
        return Cohort.read(sheet("a"), images=tmp_path / "{id}.dscalar.nii", atlas=dlabel(labels)).data

    expected = [read(0, LABELS), read(1, LABELS), read(0, LABELS[::-1])]
    with running(cache=tmp_path / "cache"):
        for _ in range(2):
            assert np.array_equal([read(0, LABELS), read(1, LABELS), read(0, LABELS[::-1])], expected)


def test_extracted_features_keep_their_atlas(tmp_path, atlas):
    cohort = Cohort.read(
        sheet("a"), images=[maps(simulated(2), "MyelinMap", "cortical  thickness")], atlas=atlas
    )
    again = Cohort.read(**extract(cohort, tmp_path / "out"), atlas=atlas)
    assert again.description.surface.is_like(cohort.description.surface)
    assert np.array_equal(again.data, cohort.data)


@pytest.mark.parametrize("kind", ["dtseries", "dscalar"])
def test_every_command_takes_them_and_the_model_keeps_the_atlas(tmp_path, atlas, run, kind):
    ids = [f"s{number}" for number in range(20)]
    groups = ["control", "patient"] * 10
    for seed, (name, group) in enumerate(zip(ids, groups)):
        values = simulated(40, seed)
        if group == "patient":
            values[:, np.isin(LABELS, [1, 7])] += 2 + np.sin(np.arange(40))[:, None]
        image = dense(values) if kind == "dtseries" else maps(values[:2], "x", "y")
        nibabel.save(image, tmp_path / f"{name}.{kind}.nii")
    pd.DataFrame(sheet(*ids, group=groups)).to_csv(tmp_path / "people.csv", index=False)
    cohort = [tmp_path / "people.csv", "--images", tmp_path / f"{{id}}.{kind}.nii"]
    study = [*cohort, "--atlas", atlas, "--label", "group", "--positive", "patient", "--jobs", 1]

    assert "atlas.dlabel.nii, 6 regions" in run("check", *cohort, "--atlas", atlas)
    run("evaluate", *study, "--cv", "1x2", "--out", tmp_path / "results")
    assert "by brain structure and vertex" in (tmp_path / "results/report.html").read_text()
    run("train", *study, "--out", tmp_path / "m.eigenbrain")
    nibabel.save(dlabel(LABELS[::-1]), atlas)
    predict = ["predict", tmp_path / "m.eigenbrain", *cohort, "--out", tmp_path / "new"]
    assert "not the one that the model" in run(*predict, "--atlas", atlas, status=2)
    run(*predict)
    assert read_tsv(tmp_path / "new/predictions.tsv")["predicted"].tolist() == groups


@pytest.mark.parametrize("kind", ["dtseries", "dscalar"])
def test_public_files_give_the_means_of_connectome_workbench(data, kind):
    folder = data / "formats/cifti_dense"
    parcellated = nibabel.load(next((data / "formats/cifti_ptseries").glob("*.nii")))
    cohort = Cohort.read(
        sheet("Conte69"),
        images=folder / f"{{id}}.*.{kind}.nii",
        atlas=next(folder.glob("*.dlabel.nii")),
        frames="average" if kind == "dtseries" else None,
    )
    expected = parcellated.get_fdata().T
    if kind == "dtseries":
        expected = expected.mean(1, keepdims=True)
    assert cohort.regions == tuple(parcellated.header.get_axis(1).name)
    assert np.allclose(cohort.data[0], expected, rtol=1e-6)


def test_a_table_beside_the_atlas_gives_networks_and_other_text_is_passed_over(tmp_path, atlas):
    options = {"images": [maps(simulated(1), "x")], "atlas": atlas}
    write(tmp_path / "atlas.txt", "1 one\n2 two")
    assert Cohort.read(sheet("a"), **options).regions[:2] == ("a", "b")
    rows = "".join(f"{value}\tp{value}\tn{value % 2}\n" for value in USED)
    write(tmp_path / "atlas.tsv", f"index\tlabel\tnetwork_label\n{rows}")
    assert Cohort.read(sheet("a"), **options).description.networks == ("n1", "n0", "n1", "n0", "n1", "n1")
