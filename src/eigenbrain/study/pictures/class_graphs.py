"""Each class's graph, as the graph-Fourier method sees it."""

from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.data.inputs import Input
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.features.graphs import edge_weights
from eigenbrain.features.signals import class_graph, z_score_regions
from eigenbrain.spectral import fourier_basis, normalised_laplacian
from eigenbrain.study.design import Design
from eigenbrain.study.pictures.subjects import Pictured, pictured_subjects


@dataclass(frozen=True, kw_only=True)
class ClassGraphs:
    """The graphs of one input, which is called ``name``. Each array has the classes on its first axis."""

    name: str
    adjacencies: Array
    frequencies: Array
    bases: Array
    #: For regional input, subjects' class x graph x K: the share of energy outside K frequencies.
    residuals: Array | None = None


def _mean_connectomes(subjects: Pictured) -> ClassGraphs:
    measured = subjects.measured
    means = np.array([mean_present(measured.values[rows]) for rows in subjects.members])
    adjacencies = as_strengths(means, str(measured.description.matrices)).clip(0)
    frequencies, bases = fourier_basis(normalised_laplacian(adjacencies))
    return ClassGraphs(name=subjects.name, adjacencies=adjacencies, frequencies=frequencies, bases=bases)


def _first_feature(measured: Input) -> Array:
    """Subjects x regions z-scores of the first feature, with gaps filled."""
    scores = z_score_regions(measured.values)[..., 0]
    return np.where(np.isnan(scores), mean_present(scores), scores)


def _graphs_of_signals(subjects: Pictured) -> ClassGraphs:
    signals = _first_feature(subjects.measured)
    centres = np.array([signals[rows].mean(0) for rows in subjects.members])
    graphs = [
        class_graph(signals[rows] - centre, "gaussian", None, 0.1, 0)
        for rows, centre in zip(subjects.members, centres)
    ]
    adjacencies = edge_weights(np.array(graphs))
    frequencies, bases = fourier_basis(normalised_laplacian(adjacencies))
    energies = ((signals - centres[:, None]) @ bases) ** 2
    outside = 1 - divide(energies.cumsum(2), energies.sum(2, keepdims=True))
    residuals = np.array([outside[:, rows].mean(1) for rows in subjects.members])
    return ClassGraphs(
        name=subjects.name, adjacencies=adjacencies, frequencies=frequencies, bases=bases, residuals=residuals
    )


_MAKERS = {"regional": _graphs_of_signals, "connectomes": _mean_connectomes}


def class_graphs(design: Design) -> ClassGraphs | None:
    """For the first input with regions: the GLRT's graphs on its first feature, or its mean connectomes."""
    subjects = pictured_subjects(design, kinds=("regional", "connectomes"))
    if subjects is None:
        return None
    return _MAKERS[subjects.measured.description.kind](subjects)
