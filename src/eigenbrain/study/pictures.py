"""The numbers behind the papers' pictures. They describe the whole cohort, and are no test of a model."""

from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.features.graphs import edge_weights
from eigenbrain.features.signals import class_graph, z_score_regions
from eigenbrain.models.bases import principal_axes
from eigenbrain.models.estimators.entropy_classifier import EntropyKernelClassifier
from eigenbrain.models.estimators.entropy_kernel import kernel_matrices
from eigenbrain.models.estimators.fisher import fisher_discriminant
from eigenbrain.models.targets import ClassTargets
from eigenbrain.spectral import fourier_basis, laplacian_spectrum, normalised_laplacian, occupations
from eigenbrain.study.design import Design

BETAS = (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1)
PUBLISHED_BETA = 10.0
_MOST_SUBJECTS = 100
_LEAST_A_CLASS = 6


@dataclass(frozen=True)
class ClassGraphs:
    """Arrays by class. ``residuals``, for regional input, is subjects' class x graph x K."""

    adjacencies: Array
    frequencies: Array
    bases: Array
    residuals: Array | None


def class_graphs(design: Design) -> ClassGraphs | None:
    """Each class's graph: the default GLRT's on the first feature, or the mean of positive connectivity."""
    if len(design.cohort.inputs) > 1 or not design.counts or not design.cohort.regions:
        return None
    cohort, members = design.cohort, [design.targets.values == label for label in range(len(design.counts))]
    if cohort.description.without_voxels().kind == "connectomes":
        means = np.array([mean_present(cohort.data[rows]) for rows in members])
        adjacencies = as_strengths(means, str(cohort.description.matrices)).clip(0)
        return ClassGraphs(adjacencies, *fourier_basis(normalised_laplacian(adjacencies)), None)
    scores = z_score_regions(cohort.data)[..., 0]
    signals = np.where(np.isnan(scores), mean_present(scores), scores)
    centres = np.array([signals[rows].mean(0) for rows in members])
    adjacencies = edge_weights(
        np.array(
            [
                class_graph(signals[rows] - centre, "gaussian", None, 0.1, 0)
                for rows, centre in zip(members, centres)
            ]
        )
    )
    frequencies, bases = fourier_basis(normalised_laplacian(adjacencies))
    energies = ((signals - centres[:, None]) @ bases) ** 2
    outside = 1 - divide(energies.cumsum(2), energies.sum(2, keepdims=True))
    return ClassGraphs(
        adjacencies, frequencies, bases, np.array([outside[:, rows].mean(1) for rows in members])
    )


@dataclass(frozen=True)
class EntropyViews:
    """On a sample of persons: 3D embeddings by entropy, balanced accuracy at ``BETAS``, and occupations."""

    labels: Array
    embeddings: dict[str, Array]
    accuracies: list[float]
    von_neumann_accuracy: float
    #: For each class, the energies and occupations of one subject's graph.
    levels: list[tuple[Array, Array]]


def _embed(kernel: Array, train: Array) -> Array:
    axes = principal_axes(kernel[np.ix_(train, train)])[0][:, :3]
    coordinates = (kernel[:, train] - kernel[np.ix_(train, train)].mean(0)) @ axes
    return np.pad(coordinates, ((0, 0), (0, 3 - axes.shape[1])))


def _accuracy(kernel: Array, targets: ClassTargets) -> float:
    right = np.zeros(len(kernel))
    for train, test in targets.splits:
        points = _embed(kernel, train)
        [(weights, offsets)] = fisher_discriminant(points[train], targets.take(train), [3], 0)
        right[test] = (points[test] @ weights + offsets).argmax(1) == targets.values[test]
    return float((np.bincount(targets.values, right) / targets.counts).mean())


def entropy_views(design: Design) -> EntropyViews | None:
    """The published method on a sample that takes about a second. None if the graphs are too large."""
    if len(design.cohort.inputs) > 1 or not design.counts or design.cohort.description.features:
        return None
    cohort, count = design.cohort, len(design.counts)
    share = int(_MOST_SUBJECTS * min(1, (116 / max(1, len(cohort.regions))) ** 1.5)) // count
    if share < _LEAST_A_CLASS and len(cohort.regions) > 116:
        return None
    first = np.random.default_rng(0).permutation(np.unique(design.targets.persons, return_index=True)[1])
    rows = np.sort(
        np.concatenate([first[design.targets.values[first] == c][: max(share, 3)] for c in range(count)])
    )
    targets = ClassTargets(design.targets.values[rows], np.arange(len(rows)), count)
    if targets.counts.min() < 2:
        return None
    model = EntropyKernelClassifier()
    data, description = cohort.take(rows).data, cohort.description
    maker = model.graph_maker(description)
    measures = [*(("bose-einstein", beta, 1.0) for beta in BETAS), ("von-neumann", 1.0, 1.0)]
    kernels = kernel_matrices(maker(data), None, maker.union, measures)
    shown = {"Bose-Einstein": kernels[BETAS.index(PUBLISHED_BETA)], "von Neumann": kernels[-1]}
    examples = [data[int(np.argmax(targets.values == label))] for label in range(count)]
    spectra = [
        laplacian_spectrum(maker.graph(item) if description.shape else item.adjacency) for item in examples
    ]
    *accuracies, von_neumann = (_accuracy(kernel, targets) for kernel in kernels)
    return EntropyViews(
        targets.values,
        {name: _embed(kernel, targets.persons) for name, kernel in shown.items()},
        accuracies,
        von_neumann,
        [(energies, occupations(energies, PUBLISHED_BETA)) for energies in spectra],
    )
