"""The tasks of the accuracy benchmark: a cohort, what is predicted, our models, and the peers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import peers
from common import autism_series, load
from sklearn.model_selection import StratifiedShuffleSplit

from eigenbrain import Cohort

AAL = "atlases/aal116/ROI_MNI_V4.nii"
MISSING_SHARE = 0.3


@dataclass(frozen=True)
class Task:
    """``read`` takes the data folder. ``peers`` takes it and the cohort, and gives titled (pipeline, X)."""

    title: str
    read: Callable
    #: For ``evaluate``.
    options: dict
    peers: Callable
    #: Besides ``auto``: a name, or a name and its settings.
    models: list = field(default_factory=list)
    measure: str = "AUC"
    #: Splits that ``evaluate`` does not make. The models then run as scikit-learn estimators.
    splitter: object = None


def listed(name, data):
    return load(name, data)[0]


def scan_paths(cohort, data):
    return [data / f"pet_alzheimer/scans_4mm/{name}.nii.gz" for name in cohort.ids]


def pet_scans(data):
    folder = data / "pet_alzheimer"
    return Cohort.read(folder / "participants.csv", images=folder / "scans_4mm/{id}.nii.gz", atlas=data / AAL)


def schizophrenia_table(data):
    """Subject c268 repeats another's values."""
    return pd.read_csv(data / "mri_schizophrenia/Chapter_19_data.csv").query("ID != 'c268'")


def schizophrenia(data):
    table = schizophrenia_table(data)
    return Cohort.from_arrays(table.iloc[:, 4:], table.iloc[:, :4].rename(columns={"ID": "participant_id"}))


def freesurfer_paths(data):
    return sorted((data / "fmri_autism/freesurfer").iterdir())


def autism_with_freesurfer(data):
    folder = data / "fmri_autism"
    return Cohort.read(
        folder / "participants.tsv",
        timeseries={"fmri": folder / "timeseries/{id}.npy"},
        regional={"mri": freesurfer_paths(data)},
    )


def autism_with_gaps(data):
    """Each input is taken from 30% of the subjects, at random. Nobody loses both."""
    cohort = autism_with_freesurfer(data)
    n_lacking = round(MISSING_SHARE * len(cohort))
    shuffled = np.random.default_rng(0).permutation(len(cohort))
    values = {name: cohort.inputs[name].values.copy() for name in ("fmri", "mri")}
    values["fmri"][shuffled[:n_lacking]] = np.nan
    values["mri"][shuffled[-n_lacking:]] = np.nan
    columns = {name: cohort.column(name) for name in ("age", "fold")}
    frames = {"fmri": cohort.inputs["fmri"].frames}
    return Cohort.from_arrays(values, {"participant_id": cohort.ids} | columns, frames=frames)


def both_tunings(title, make_pipeline, X):
    """Logistic regression with C tuned for log loss, and for AUC. Either can be far the better."""
    return {
        title: (make_pipeline("neg_log_loss"), X),
        f"{title}, tuned for AUC": (make_pipeline("roc_auc_ovr"), X),
    }


def table_logistic(cohort, data):
    values = cohort.data.reshape(len(cohort), -1)
    return both_tunings("standardise + logistic", peers.standardised_logistic, values)


def table_ridge(cohort, data):
    return {"standardise + ridge": (peers.standardised_ridge(), cohort.data.reshape(len(cohort), -1))}


def voxel_svm(cohort, data):
    kernel = peers.voxel_kernel(scan_paths(cohort, data), data / AAL)
    return {"voxel SVM": (peers.tuned_svm(scoring="roc_auc"), kernel)}


def voxel_ridge(cohort, data):
    voxels = peers.scaled_voxels(scan_paths(cohort, data), data / AAL)
    return table_ridge(cohort, data) | {"voxel ridge": (peers.tuned_ridge(), voxels)}


def series_logistic(cohort, data):
    series = autism_series(cohort.ids, data)
    on_edges = both_tunings(
        "nilearn correlation + logistic", peers.tuned_logistic, peers.nilearn_edges(series)
    )
    return on_edges | {"nilearn tangent + logistic": (peers.nilearn_logistic("tangent"), series)}


def series_ridge(cohort, data):
    series = autism_series(cohort.ids, data)
    edges = peers.nilearn_edges(series)
    return {
        "CPM": (peers.CPM(), edges),
        "nilearn correlation + ridge": (peers.tuned_ridge(), edges),
        "nilearn tangent + ridge": (peers.nilearn_ridge("tangent"), series),
    }


def joined_ridge(cohort, data):
    edges = peers.nilearn_edges(autism_series(cohort.ids, data))
    tables = [pd.read_csv(path, sep="\t", index_col=0) for path in freesurfer_paths(data)]
    measures = pd.concat(tables, axis=1).loc[cohort.ids].to_numpy(dtype=float, copy=True)
    edges[~cohort.inputs["fmri"].available] = np.nan
    measures[~cohort.inputs["mri"].available] = np.nan
    return {"ridge on everything joined": (peers.standardised_ridge(), np.hstack([edges, measures]))}


def matrix_logistic(cohort, data):
    return both_tunings("pyRiemann tangent + logistic", peers.riemann_logistic, cohort.data)


def matrix_ridge(cohort, data):
    edges = cohort.data[:, *np.triu_indices(len(cohort.regions), 1)]
    return {
        "CPM": (peers.CPM(), edges),
        "correlation + ridge": (peers.tuned_ridge(), edges),
        "pyRiemann tangent + ridge": (peers.riemann_ridge(), cohort.data),
    }


def graph_svm(cohort, data):
    return {
        "GraKeL Weisfeiler-Lehman + SVM": (peers.tuned_svm(), peers.weisfeiler_lehman_kernel(cohort.data))
    }


def no_peers(cohort, data):
    return {}


VON_NEUMANN = {"entropy": "von-neumann"}
#: In so thin a gas, the occupations are those of the heat kernel.
HEAT_KERNEL = {"n_particles": 1e-6}
ENTROPY = [
    "entropy-kernel",
    ("entropy-kernel", VON_NEUMANN),
    "entropy-kernel-published",
    ("entropy-kernel-published", VON_NEUMANN),
]
BASELINES = ["logistic", "svm", "chebnet", "gcn"]
ON_TABLES = ["glrt", "glrt-published", *BASELINES]
ON_MATRICES = ["occupation", *ENTROPY, "tangent", *BASELINES]
ON_GRAPHS = [*ENTROPY, *BASELINES]
FOR_NUMBERS = ["occupation", "tangent", "ridge", "cpm"]

PET = partial(listed, "PET")
AUTISM = partial(listed, "Autism")
DEVELOPMENT = partial(listed, "Development")
EEG = partial(listed, "EEG, 3 classes")
ALZHEIMER = {"label": "Group", "positive": "AD"}
#: The peers know nothing of sites.
AUTISTIC = {"label": "diagnosis", "positive": "autism", "site": "none"}
AUTISM_AGE = {"target": "age", "cv": "column:fold", "site": "none"}

TASKS = {
    "pet": Task("PET, table", PET, ALZHEIMER, table_logistic, ON_TABLES),
    "scans": Task("PET, scans", pet_scans, ALZHEIMER, voxel_svm, ["voxel-svm", "glrt"]),
    "scans-30": Task(
        "PET, scans, 30 training subjects",
        pet_scans,
        ALZHEIMER,
        voxel_svm,
        ["voxel-svm"],
        splitter=StratifiedShuffleSplit(40, train_size=30, random_state=0),
    ),
    "schizophrenia": Task(
        "Schizophrenia", schizophrenia, {"label": "Diagnosis", "positive": "sz"}, table_logistic, ON_TABLES
    ),
    "autism": Task("Autism", AUTISM, AUTISTIC, series_logistic, ON_MATRICES),
    "autism-folds": Task(
        "Autism, `fold` column",
        AUTISM,
        AUTISTIC | {"cv": "column:fold"},
        no_peers,
        ["occupation", ("occupation", HEAT_KERNEL), "entropy-kernel-published"],
    ),
    "development": Task(
        "Development", DEVELOPMENT, {"label": "group", "positive": "child"}, matrix_logistic, ON_MATRICES
    ),
    "eeg": Task(
        "EEG, A vs C",
        EEG,
        {"label": "Group", "classes": "A,C", "positive": "A"},
        matrix_logistic,
        ON_MATRICES,
    ),
    "eeg-3": Task("EEG, 3 classes", EEG, {"label": "Group"}, matrix_logistic, ON_MATRICES),
    "mutag": Task("MUTAG", partial(listed, "MUTAG"), {"label": "label"}, graph_svm, ON_GRAPHS, "accuracy"),
    "proteins": Task(
        "PROTEINS", partial(listed, "PROTEINS"), {"label": "label"}, graph_svm, ON_GRAPHS, "accuracy"
    ),
    "autism-age": Task("Autism cohort, age from fMRI", AUTISM, AUTISM_AGE, series_ridge, FOR_NUMBERS, "r"),
    "autism-age-both": Task(
        "Autism cohort, age from fMRI and FreeSurfer",
        autism_with_freesurfer,
        AUTISM_AGE,
        joined_ridge,
        measure="r",
    ),
    "autism-age-gaps": Task(
        "The same, each input missing for 30%", autism_with_gaps, AUTISM_AGE, joined_ridge, measure="r"
    ),
    "development-age": Task(
        "Development, age", DEVELOPMENT, {"target": "age"}, matrix_ridge, FOR_NUMBERS, "r"
    ),
    "pet-age": Task("PET, table, age", PET, {"target": "Age"}, table_ridge, ["ridge"], "r"),
    "scans-age": Task("PET, scans, age", pet_scans, {"target": "Age"}, voxel_ridge, ["ridge"], "r"),
    "eeg-mmse": Task("EEG, MMSE", EEG, {"target": "MMSE"}, matrix_ridge, FOR_NUMBERS, "r"),
}
#: Stages cut from a number at its quantiles: the title, the cohort, the column and how many stages.
STAGES = {
    "development-stages": ("Development, age quartiles", DEVELOPMENT, "age", 4),
    "pet-stages": ("PET, age quartiles", PET, "Age", 4),
    "eeg-stages": ("EEG, MMSE tertiles", EEG, "MMSE", 3),
}
