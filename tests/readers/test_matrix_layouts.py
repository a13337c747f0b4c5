"""Stacks with their own IDs, the layouts of tools, and the sidecars of extracted features."""

import hashlib
import json
import shutil
import struct

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, refusal, sheet, write
from scipy.io import loadmat, savemat
from series_helpers import (
    CASES,
    IDS,
    NAMES,
    correlations,
    methods,
    save_atlas,
    save_each,
    save_mat_5,
    save_mat_73,
    save_table,
    simulate_series,
)

from eigenbrain import Cohort, extract, train

PEOPLE = sheet(*IDS)
SERIES = simulate_series()
MATRICES = correlations(SERIES)
BACKWARDS = MATRICES[::-1]
SAVERS = {
    "all.npz": lambda path, variables: np.savez(path, **variables),
    "classic.mat": save_mat_5,
    "new.mat": save_mat_73,
}


@pytest.mark.parametrize("key", ["ids", "participant_id", "subjects", "SubjID", "sub_list", "names", "who"])
@pytest.mark.parametrize("name", SAVERS)
def test_a_stack_is_joined_by_its_own_ids(tmp_path, name, key):
    variables = {"fc": BACKWARDS, key: IDS[::-1], "roi_names": NAMES, "patient": np.array([0, 1, 0, 1])}
    SAVERS[name](tmp_path / name, variables)
    cohort = Cohort.read(sheet(*IDS[:3]), connectomes=tmp_path / name)
    assert np.allclose(cohort.data, MATRICES[:3])
    assert list(cohort.regions) == NAMES


@pytest.mark.parametrize(
    "ids", [np.array([104.0, 103, 102, 101]), np.array([b"104", b"103", b"102", b"101"])]
)
def test_ids_as_numbers_or_bytes(tmp_path, ids):
    np.savez(tmp_path / "all.npz", fc=BACKWARDS, subject_id=ids)
    people = sheet("sub-101", "sub-102", "sub-103", "sub-104")
    assert np.allclose(Cohort.read(people, connectomes=tmp_path / "all.npz").data, MATRICES)


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        (np.array(IDS, dtype=object), "never loaded"),
        (["w", "x", "y", "z"], "none of those is an ID of the sheet"),
        (IDS[:3], "3 IDs"),
    ],
)
def test_ids_that_cannot_be_used_never_leave_it_to_the_order(tmp_path, ids, cause):
    np.savez(tmp_path / "all.npz", fc=BACKWARDS, subjects=ids)
    assert cause in refusal(PEOPLE, connectomes=tmp_path / "all.npz")


@pytest.mark.parametrize("save", [save_mat_5, save_mat_73])
@pytest.mark.parametrize(
    "variables",
    [
        {"fc": list(BACKWARDS), "subjects": IDS[::-1], "labels": NAMES},
        {"study": {"fc": np.moveaxis(BACKWARDS, 0, 2), "id": IDS[::-1], "atlas": {"names": NAMES}}},
        {"people": [{"id": name, "fc": matrix} for name, matrix in zip(IDS[::-1], BACKWARDS)], "rois": NAMES},
    ],
)
def test_matlab_cells_and_structs(tmp_path, save, variables):
    save(tmp_path / "all.mat", variables)
    cohort = Cohort.read(PEOPLE, connectomes=tmp_path / "all.mat")
    assert np.allclose(cohort.data, MATRICES)
    assert list(cohort.regions) == NAMES


def test_an_array_of_structs_with_two_matrices_and_an_empty_entry(tmp_path):
    entries = np.empty(4, dtype=[("name", object), ("r", object), ("p", object)])
    entries[:] = [(name, matrix, matrix**2) for name, matrix in zip(IDS[::-1], BACKWARDS)]
    entries["r"][0] = np.empty((0, 0))
    savemat(tmp_path / "all.mat", {"s": entries})
    assert "s.r (4, 8, 8)" in refusal(PEOPLE, connectomes=tmp_path / "all.mat")
    for variable in ("s.r", "r"):
        cohort = Cohort.read(PEOPLE, connectomes=tmp_path / "all.mat", variable=variable, skip_missing=True)
        assert np.allclose(cohort.data, MATRICES[:3])


def append_matlab_object(path, name):
    """An object of the class string, as a classic file holds it."""

    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def flags(matlab_class):
        return element(6, struct.pack("<II", matlab_class, 0))

    handle = flags(13) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"") + element(6, bytes(4))
    texts = b"".join(element(1, text) for text in (name.encode(), b"MCOS", b"string"))
    path.write_bytes(path.read_bytes() + element(14, flags(17) + texts + element(14, handle)))


def test_a_file_that_also_holds_an_object_is_not_damaged(tmp_path):
    savemat(path := tmp_path / "all.mat", {"fc": MATRICES})
    append_matlab_object(path, "created")
    append_matlab_object(path, "settings")
    assert np.allclose(Cohort.read(PEOPLE, connectomes=path).data, MATRICES)
    append_matlab_object(path, "subjects")
    assert "cellstr" in refusal(PEOPLE, connectomes=path)


def test_case_conn_extra_columns():
    folder = CASES / "conn-extra-columns"
    expected = np.nan_to_num(np.tanh(loadmat(folder / "sub-01.mat")["Z"][:, :8]), nan=1)
    for variable in ("Z", None):
        cohort = Cohort.read(folder / "p.csv", connectomes=folder / "{id}.mat", variable=variable)
        assert list(cohort.regions) == [f"r{number}" for number in range(1, 9)]
        assert np.allclose(cohort.data[0], expected)


def test_conns_small_z_values_with_targets_in_another_order(tmp_path):
    weak = np.where(np.eye(8), np.nan, MATRICES / 2)
    targets = np.concatenate([np.zeros((4, 8, 1)), np.arctanh(weak)[:, :, ::-1]], axis=2)
    variables = {"Z": np.moveaxis(targets, 0, 2), "names": NAMES, "names2": ["Grey Matter", *NAMES[::-1]]}
    save_mat_5(tmp_path / "all.mat", variables)
    assert np.allclose(Cohort.read(PEOPLE, connectomes=tmp_path / "all.mat").data, np.nan_to_num(weak, nan=1))


def test_case_afni_matrices():
    folder = CASES / "afni-files"
    options = {"participants": folder / "p.csv", "connectomes": folder / "{id}.netcc"}
    expected = np.loadtxt(folder / "sub-01.netcc", skiprows=6, max_rows=8)
    cohort = Cohort.read(**options)
    assert np.array_equal(cohort.data[0], expected)
    assert cohort.regions[0] == "r1"
    assert np.allclose(Cohort.read(variable="FZ", **options).data[0], expected, atol=1e-4)
    assert "holds CC, FZ" in refusal(variable="PC", **options)


def test_case_edge_vectors():
    folder = CASES / "edge-vectors"
    cohort = Cohort.read(folder / "p.csv", connectomes=folder / "r.csv")
    rows, columns = np.triu_indices(8, 1)
    assert np.array_equal(cohort.data[:, rows, columns], pd.read_csv(folder / "r.csv", index_col=0))
    assert list(cohort.regions) == [f"r{number}" for number in range(1, 9)]


@pytest.mark.parametrize("heading", ["{}-{}", "{}_{}", "{}__{}", "{} to {}", "{}.{}", "fc_{}_{}"])
@pytest.mark.parametrize("pairs", [np.triu_indices(8, 1), np.tril_indices(8, -1), np.indices((8, 8))])
def test_a_row_of_named_edges_for_each_subject(tmp_path, heading, pairs):
    edges = {heading.format(NAMES[i], NAMES[j]): BACKWARDS[:, i, j] for i, j in zip(*map(np.ravel, pairs))}
    save_table(tmp_path / "edges.tsv", {"subject": IDS[::-1], "mean_fd": 0.1} | edges)
    cohort = Cohort.read(PEOPLE, connectomes=tmp_path / "edges.tsv")
    assert list(cohort.regions) == NAMES
    assert np.allclose(cohort.data, MATRICES)


@pytest.mark.parametrize(
    "pairs", [np.triu_indices(8, 1), np.tril_indices(8, -1), np.triu_indices(8), np.tril_indices(8)]
)
def test_bare_vectors_are_unfolded_the_one_way_that_fits(tmp_path, pairs):
    vectors = MATRICES[:, *pairs]
    np.save(tmp_path / "all.npy", vectors)
    savemat(tmp_path / "all.mat", {"edges": vectors.T})
    pd.DataFrame(vectors, IDS).iloc[::-1].to_csv(tmp_path / "all.csv")
    each = save_each(tmp_path, "{id}.txt", np.savetxt, vectors)
    for path in (tmp_path / "all.npy", tmp_path / "all.mat", tmp_path / "all.csv", each):
        assert np.allclose(Cohort.read(PEOPLE, connectomes=path).data, MATRICES)


def test_bare_vectors_that_fit_either_triangle_are_refused(tmp_path):
    np.save(tmp_path / "all.npy", MATRICES[:, *np.triu_indices(8, 1)] / 10)
    assert "28 edges between 8 regions" in refusal(PEOPLE, connectomes=tmp_path / "all.npy")


def test_symmetrise_averages_but_does_not_halve_a_triangle(tmp_path):
    counts = np.random.default_rng(0).poisson(50, (4, 8, 8)) * (1 - np.eye(8))
    counts[3] = np.triu(counts[3])
    pattern = save_each(tmp_path, "{id}.npy", np.save, counts)
    assert "symmetrise=True" in refusal(PEOPLE, connectomes=pattern)
    cohort = Cohort.read(PEOPLE, connectomes=pattern, symmetrise=True)
    assert np.array_equal(cohort.data[0], (counts[0] + counts[0].T) / 2)
    assert np.array_equal(cohort.data[3], counts[3] + counts[3].T)
    assert "averaged with their transposes" in methods(Cohort.read(**extract(cohort, tmp_path / "out")))


@pytest.mark.parametrize("names", [NAMES, None])
def test_sidecar_and_atlas_both_count(tmp_path, names):
    scans = simulate_series(n_scans=12)
    people = sheet(*(f"s{number}" for number in range(12)), dx=["x", "y"] * 6)
    for identifier, series in zip(people["participant_id"], scans):
        save_table(tmp_path / f"{identifier}.tsv", pd.DataFrame(series, columns=names))
    options = {"timeseries": tmp_path / "{id}.tsv", "time_axis": "rows"}
    partial = Cohort.read(people, connectivity="partial", **options)
    cohort = Cohort.read(**extract(partial, tmp_path / "out"), atlas=save_atlas(tmp_path, range(1, 9), NAMES))
    assert list(cohort.regions) == NAMES
    assert "partial correlation" in methods(cohort)
    assert "atlas8.nii" in methods(cohort)
    model = train(cohort, "dx", positive="y", model="logistic")
    assert np.allclose(Cohort.read(people, like=model, **options).data, partial.data)


def test_a_sidecar_beside_a_rewritten_file_is_not_trusted(tmp_path):
    pattern = save_each(tmp_path, "{id}.npy", np.save, SERIES)
    cohort = Cohort.read(PEOPLE, timeseries=pattern, time_axis="rows", connectivity="partial")
    paths = extract(cohort, tmp_path / "out")
    np.savez(paths["connectomes"], connectomes=np.arctanh(MATRICES * (1 - np.eye(8))), ids=IDS)
    cohort = Cohort.read(**paths)
    assert np.allclose(cohort.data, MATRICES)
    assert cohort.description.connectivity is None
    assert any("schema was not used" in note for note in cohort.notes)


def test_a_format_1_sidecar_is_checked_against_its_folders_manifest(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/format-1/connectomes", tmp_path / "old")
    path = folder / "connectomes.npz"
    for digest, is_trusted in ((hashlib.sha256(path.read_bytes()).hexdigest(), True), ("0" * 64, False)):
        write(folder / ".eigenbrain.json", json.dumps({"extract": {path.name: [digest]}}))
        notes = Cohort.read(folder / "participants.tsv", connectomes=path).notes
        assert any("schema was not used" in note for note in notes) != is_trusted


def test_several_inputs_are_extracted_without_the_subjects_who_lack_them(tmp_path):
    matrices = {
        "full": save_each(tmp_path, "{id}_full.npy", np.save, MATRICES),
        "part": save_each(tmp_path, "{id}_part.npy", np.save, MATRICES[:3] ** 3),
    }
    cohort = Cohort.read(PEOPLE, connectomes=matrices)
    again = Cohort.read(**extract(cohort, tmp_path / "out"))
    assert np.load(tmp_path / "out/part.npz")["ids"].tolist() == IDS[:3]
    for name, measured in cohort.inputs.items():
        assert np.array_equal(again.inputs[name].values, measured.values, equal_nan=True)


def test_columns_that_describe_the_regions_of_a_matrix_are_set_aside(tmp_path):
    def save(path, matrix):
        table = pd.DataFrame(matrix, columns=NAMES).assign(region=NAMES, remarks="checked")
        table.insert(0, "label", range(11, 19))
        save_table(path, table)

    cohort = Cohort.read(PEOPLE, connectomes=save_each(tmp_path, "{id}.tsv", save, MATRICES))
    assert np.allclose(cohort.data, MATRICES)


@pytest.mark.parametrize("name", SAVERS)
def test_a_variable_for_each_id(tmp_path, name):
    SAVERS[name](tmp_path / name, dict(zip(IDS[::-1], BACKWARDS)) | {"regions": NAMES})
    cohort = Cohort.read(PEOPLE, connectomes=tmp_path / name)
    assert np.allclose(cohort.data, MATRICES)
    assert list(cohort.regions) == NAMES


def test_a_matrix_of_bipolar_channels_is_no_table_of_edges(tmp_path):
    channels = ["F3-C3", "F3-P3", "C3-P3"]
    tables = (pd.DataFrame(matrix[:3, :3], channels, channels) for matrix in MATRICES)
    pattern = save_each(tmp_path, "{id}.csv", lambda path, table: table.to_csv(path), tables)
    assert np.allclose(Cohort.read(PEOPLE, connectomes=pattern).data, MATRICES[:, :3, :3])
