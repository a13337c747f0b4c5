"""Each class's graph, as the graph-Fourier method sees it."""

from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, mean_present
from eigenbrain.data.inputs import Input
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.features.graphs import edge_weights
from eigenbrain.features.signals import class_graph, fit_region_units, z_score_regions
from eigenbrain.runtime import blas_threads
from eigenbrain.spectral import fourier_basis, normalised_laplacian
from eigenbrain.spectral.fourier import low_band
from eigenbrain.study.design.design import Design
from eigenbrain.study.pictures.subjects import Pictured, pictured_subjects

_N_FOLDS = 3
_MOST_FREQUENCIES = 30


@dataclass(frozen=True, kw_only=True)
class ClassGraphs:
    """The graphs of one input, which is called ``name``. Each array has the classes on its first axis."""

    name: str
    adjacencies: Array
    frequencies: Array
    bases: Array
    region_titles: list[str]
    #: For regional input, classes x K x 3: the quartiles of ``_log_ratios`` among each class's subjects.
    log_ratios: Array | None = None


def _mean_connectomes(subjects: Pictured) -> ClassGraphs:
    measured = subjects.measured
    means = np.array([mean_present(measured.values[rows]) for rows in subjects.members])
    adjacencies = as_strengths(means, str(measured.description.matrices)).clip(0)
    frequencies, bases = fourier_basis(normalised_laplacian(adjacencies))
    return ClassGraphs(
        name=subjects.name,
        adjacencies=adjacencies,
        frequencies=frequencies,
        bases=bases,
        region_titles=measured.region_titles,
    )


def _first_feature(measured: Input) -> Array:
    """Subjects x regions z-scores of the first feature, with gaps filled."""
    values = measured.values[..., :1]
    scores = z_score_regions(fit_region_units(values)(values))[..., 0]
    return np.where(np.isnan(scores), mean_present(scores), scores)


def _class_models(signals: Array, members: list[Array]) -> tuple[Array, Array]:
    """Each class's mean signal, and the graph of what that leaves."""
    centres = np.array([signals[rows].mean(0) for rows in members])
    graphs = [class_graph(signals[rows] - centre) for rows, centre in zip(members, centres)]
    return centres, edge_weights(np.array(graphs))


def _log_ratios(subjects: Pictured, signals: Array) -> Array | None:
    """Rows x K: the log of the energy that K frequencies leave on the subject's own class's graph, over that
    on the others'. No subject helps to build the graphs that it is tried on.

    Energies are compared as they are, as the test does. As shares of a signal's whole energy they mislead:
    the distance to another class's mean is large and smooth, and so makes that class's share small.
    """
    n_classes = len(subjects.members)
    persons = [np.unique(subjects.persons[rows]) for rows in subjects.members]
    if min(map(len, persons)) < _N_FOLDS:
        return None
    n_kept = max(1, min(_MOST_FREQUENCIES, signals.shape[1] // 2))
    logs = np.zeros((n_classes, len(signals), n_kept))
    person_folds = np.zeros(subjects.persons.max() + 1, dtype=int)
    for class_persons in persons:
        person_folds[class_persons] = np.arange(len(class_persons)) % _N_FOLDS
    for fold in range(_N_FOLDS):
        is_tried = person_folds[subjects.persons] == fold
        centres, adjacencies = _class_models(signals, [rows[~is_tried[rows]] for rows in subjects.members])
        for label, laplacian in enumerate(normalised_laplacian(adjacencies)):
            basis, weights = low_band(laplacian, np.arange(n_kept) + 1)
            deviations = signals[is_tried] - centres[label]
            residuals = (deviations**2).sum(1, keepdims=True) - (deviations @ basis) ** 2 @ weights.T
            logs[label, is_tried] = np.log(residuals.clip(1e-12))
    own = logs[subjects.labels, np.arange(len(signals))]
    return np.asarray(own - (logs.sum(0) - own) / (n_classes - 1))


def _graphs_of_signals(subjects: Pictured) -> ClassGraphs:
    signals = _first_feature(subjects.measured)
    _, adjacencies = _class_models(signals, subjects.members)
    frequencies, bases = fourier_basis(normalised_laplacian(adjacencies))
    ratios = _log_ratios(subjects, signals)
    if ratios is not None:
        ratios = np.array(
            [np.quantile(ratios[rows], [0.25, 0.5, 0.75], axis=0).T for rows in subjects.members]
        )
    return ClassGraphs(
        name=subjects.name,
        adjacencies=adjacencies,
        frequencies=frequencies,
        bases=bases,
        region_titles=subjects.measured.region_titles,
        log_ratios=ratios,
    )


_MAKERS = {"regional": _graphs_of_signals, "connectomes": _mean_connectomes}


def class_graphs(design: Design) -> ClassGraphs | None:
    """For the first input with regions: the GLRT's graphs on its first feature, or its mean connectomes."""
    subjects = pictured_subjects(design, kinds=("regional", "connectomes"))
    if subjects is None:
        return None
    with blas_threads(1):  # Threads only slow matrices this small.
        return _MAKERS[subjects.measured.description.kind](subjects)
