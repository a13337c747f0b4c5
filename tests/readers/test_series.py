import nibabel
import numpy as np
import pandas as pd
import pytest
from helpers import refusal, sheet, write
from nibabel import cifti2
from scipy.io import savemat
from series_helpers import save_mat_73

from eigenbrain import Cohort, InputError

NAMES = ["left", "right", "front", "back", "top"]
GENERATOR = np.random.default_rng(0)
SERIES = {
    name: GENERATOR.normal(size=(frames, 5)) + GENERATOR.normal(size=(frames, 1))
    for name, frames in zip("abc", (30, 41, 25))
}
MATRICES = np.array([np.corrcoef(series.T) for series in SERIES.values()])
PEOPLE = sheet(*SERIES)


def save_cifti(path, values):
    parts = [cifti2.BrainModelAxis.from_surface([n], 5, "CortexLeft") for n in range(5)]
    axes = (
        cifti2.SeriesAxis(0, 2, len(values)),
        cifti2.ParcelsAxis.from_brain_models(list(zip(NAMES, parts))),
    )
    nibabel.save(cifti2.Cifti2Image(values, axes), path)


def frame(values):
    return pd.DataFrame(values, columns=NAMES)


CONTAINERS = {
    "plain.txt": np.savetxt,
    "plain.csv": lambda path, v: np.savetxt(path, v, delimiter=","),
    "german.csv": lambda path, v: pd.DataFrame(v).to_csv(
        path, sep=";", decimal=",", index=False, header=False
    ),
    "header.tsv": lambda path, v: frame(v).to_csv(path, sep="\t", index=False),
    "pandas.csv": lambda path, v: pd.DataFrame(v).to_csv(path),
    "afni.1D": lambda path, v: np.savetxt(
        path, v, delimiter="\t", header="#" + "\t#".join("12345"), comments=""
    ),
    "numpy.npy": np.save,
    "numpy.npz": np.savez,
    "classic.mat": lambda path, v: savemat(path, {"x": v, "tr": 2.0}),
    "new.mat": lambda path, v: save_mat_73(path, {"x": v}),
    "book.xlsx": lambda path, v: frame(v).to_excel(path, index=False),
}
SERIES_FORMS = CONTAINERS | {
    "parcels.ptseries.nii": save_cifti,
    "turned.npy": lambda path, v: np.save(path, v.T),
    "turned.csv": lambda path, v: frame(v).T.to_csv(path),
    "timed.csv": lambda path, v: (
        frame(v).set_index(pd.Index(np.arange(len(v)) * 0.8, name="time")).to_csv(path)
    ),
    "shuffled.csv": lambda path, v: frame(v)[NAMES[::-1] if len(v) == 41 else NAMES].to_csv(
        path, index=False
    ),
}


def with_diagonal(values, diagonal):
    return np.where(np.eye(5), diagonal, values)


def edge_list(path, values, names=range(5)):
    write(
        path, "\n".join(f"{names[i]} {names[j]} {values[i, j]:.17g}" for i, j in zip(*np.triu_indices(5, 1)))
    )


MATRIX_FORMS = CONTAINERS | {
    "labelled.csv": lambda path, v: pd.DataFrame(v, NAMES, NAMES).iloc[::-1].to_csv(path),
    "upper.npy": lambda path, v: np.save(path, np.triu(v, 1)),
    "lower.csv": lambda path, v: pd.DataFrame(np.where(np.tri(5), v, np.nan), NAMES, NAMES).to_csv(path),
    "ragged.txt": lambda path, v: write(path, "\n".join(" ".join(map(str, v[n, n + 1 :])) for n in range(4))),
    "zero.npy": lambda path, v: np.save(path, with_diagonal(v, 0)),
    "nan.txt": lambda path, v: np.savetxt(path, with_diagonal(v, np.nan)),
    "z.txt": lambda path, v: np.savetxt(path, with_diagonal(np.arctanh(with_diagonal(v, 0)), np.inf)),
    "edges.txt": edge_list,
    "headed.csv": lambda path, v: pd.DataFrame(
        [(v[i, j], "", i, j) for i, j in np.ndindex(5, 5)], columns=["weight", "note", "source", "target"]
    ).to_csv(path),
    "from one.edgelist": lambda path, v: edge_list(path, v, range(1, 6)),
}


def saved(folder, name, save, arrays):
    for subject, values in zip(SERIES, arrays):
        save(folder / f"{subject}_{name}", values)
    return folder / f"{{id}}_{name}"


@pytest.mark.parametrize("name", SERIES_FORMS)
def test_series_in_every_form(tmp_path, name):
    cohort = Cohort.read(PEOPLE, timeseries=saved(tmp_path, name, SERIES_FORMS[name], SERIES.values()))
    assert np.allclose(cohort.data, MATRICES)
    assert cohort.frames.tolist() == [30, 41, 25]


@pytest.mark.parametrize("name", MATRIX_FORMS)
def test_matrices_in_every_form(tmp_path, name):
    cohort = Cohort.read(PEOPLE, connectomes=saved(tmp_path, name, MATRIX_FORMS[name], MATRICES))
    assert np.allclose(cohort.data, MATRICES)
    assert cohort.description.matrices == "correlation"


def test_orientation_is_never_guessed(tmp_path):
    pattern = saved(tmp_path, "x.npy", np.save, [series[:20].T for series in SERIES.values()])
    assert "time_axis=" in refusal(PEOPLE, timeseries=pattern)
    names = write(tmp_path / "names.txt", "\n".join(NAMES))
    for option in ({"time_axis": "columns"}, {"atlas_labels": names}):
        assert np.allclose(
            Cohort.read(PEOPLE, timeseries=pattern, **option).data[0], np.corrcoef(SERIES["a"][:20].T)
        )


def test_headings_that_name_regions_outrank_a_stated_axis(tmp_path):
    pattern = saved(tmp_path, "x.tsv", CONTAINERS["header.tsv"], SERIES.values())
    assert "contradicts time_axis=" in refusal(PEOPLE, timeseries=pattern, time_axis="columns")


def test_a_lost_region_does_not_turn_a_cohort_on_its_side(tmp_path):
    pattern = saved(tmp_path, "x.npy", np.save, [SERIES["a"][:20], SERIES["b"][:20], SERIES["c"][:20, :4]])
    assert "time_axis=" in refusal(PEOPLE, timeseries=pattern)
    assert "subject c: There are 4 regions" in refusal(PEOPLE, timeseries=pattern, time_axis="rows")


@pytest.mark.parametrize("filler", [0, 7, np.nan])
def test_a_constant_or_empty_region_is_missing_and_reported(tmp_path, filler):
    arrays = [np.where(np.arange(5) == 4, filler, SERIES["a"]), SERIES["b"], SERIES["c"]]
    cohort = Cohort.read(PEOPLE, timeseries=saved(tmp_path, "x.csv", CONTAINERS["header.tsv"], arrays))
    assert np.isnan(cohort.data[0, 4]).all()
    assert cohort.coverage.tolist() == [0.8, 1, 1]
    assert "top (1)" in cohort.notes[0]


@pytest.mark.parametrize("count", [1, 3, 5])
@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("name", ["numpy.npy", "classic.mat", "new.mat"])
def test_stacks_with_the_subject_axis_first_or_last(tmp_path, name, axis, count):
    stack = np.concatenate([MATRICES, MATRICES**3])[:count]
    CONTAINERS[name](tmp_path / name, np.moveaxis(stack, 0, axis))
    cohort = Cohort.read(sheet(*"edcba"[:count]), connectomes=tmp_path / name)
    assert np.allclose(cohort.data, stack)
    assert "by order" in cohort.notes[0]


def test_a_stack_counts_unlabelled_rows_and_must_match_the_sheet(tmp_path):
    np.save(path := tmp_path / "all.npy", MATRICES)
    assert np.allclose(
        Cohort.read(PEOPLE | {"dx": ["", "x", "y"]}, connectomes=path, label="dx").data, MATRICES[1:]
    )
    assert "3 matrices, and the sheet 2 rows" in refusal(sheet("a", "b"), connectomes=path)


def test_counts_and_large_z_values_are_read_as_what_they_are(tmp_path):
    np.save(path := tmp_path / "all.npy", counts := with_diagonal((MATRICES * 900).round(), 0))
    cohort = Cohort.read(PEOPLE, connectomes=path)
    assert cohort.description.matrices == "weights"
    assert np.array_equal(cohort.data, counts)
    strong = 0.7 + 0.3 * MATRICES
    np.save(path, np.arctanh(with_diagonal(strong, 0)))
    assert np.allclose(Cohort.read(PEOPLE, connectomes=path).data, strong)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (MATRICES[1] + np.eye(5, k=1), "not symmetric"),
        (MATRICES[1][:4], "not square"),
        (MATRICES[1][:4, :4], "4 regions"),
        (np.where(np.abs(MATRICES[1] - MATRICES[1, 0, 1]) < 1e-12, np.nan, MATRICES[1]), "has no value"),
        (MATRICES[1] * 500, "not a correlation"),
        (np.array([{}, {}]), "pickled"),
    ],
)
def test_bad_matrices_are_named(tmp_path, values, cause):
    message = refusal(
        PEOPLE, connectomes=saved(tmp_path, "x.npy", np.save, [MATRICES[0], values, MATRICES[2]])
    )
    assert cause in message
    assert "b_x.npy: subject b" in message


def test_a_huge_array_is_refused_from_its_header(tmp_path):
    with (tmp_path / "all.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (3, 10**6, 10**6)}
        )
    assert "past the limit" in refusal(PEOPLE, connectomes=tmp_path / "all.npy")


def test_several_variables_need_a_name(tmp_path):
    savemat(path := tmp_path / "all.mat", {"r": MATRICES, "p": MATRICES**2})
    assert "variable=" in refusal(PEOPLE, connectomes=path)
    assert np.allclose(Cohort.read(PEOPLE, connectomes=path, variable="r").data, MATRICES)


def test_a_spreadsheet_error_is_not_a_comment(tmp_path):
    write(tmp_path / "a.csv", "x,y,z\n#DIV/0!,1,2\n" + "1.5,2,3\n" * 9)
    assert "Line 2, column x" in refusal(sheet("a"), timeseries=tmp_path / "{id}.csv")


def test_series_in_memory_do_not_pass_for_regional_values():
    with pytest.raises(InputError, match="could be time series"):
        Cohort.from_arrays(np.ones((3, 50, 20)))


def test_correlations_with_an_infinite_diagonal_are_not_taken_for_z(tmp_path):
    np.save(path := tmp_path / "all.npy", with_diagonal(strong := 0.8 + 0.2 * MATRICES, np.inf))
    assert np.allclose(Cohort.read(PEOPLE, connectomes=path).data, strong)
    np.save(path, with_diagonal(MATRICES, np.inf))
    assert np.allclose(Cohort.read(PEOPLE, connectomes=path, matrices="correlation").data, MATRICES)
