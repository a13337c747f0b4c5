"""The entropy kernel's view of a sample of persons."""

from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.models.bases import principal_axes
from eigenbrain.models.estimators.entropy_classifier import EntropyKernelClassifier
from eigenbrain.models.estimators.entropy_kernel import kernel_matrices
from eigenbrain.models.estimators.fisher import fisher_discriminant
from eigenbrain.models.targets import ClassTargets
from eigenbrain.runtime import blas_threads
from eigenbrain.spectral import laplacian_spectrum, occupations
from eigenbrain.study.design.design import Design
from eigenbrain.study.pictures.subjects import Pictured, pictured_subjects

BETAS = (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1)
PUBLISHED_BETA = 10.0
_N_COMPONENTS = 3
#: The kernel of this many graphs of this many nodes takes a fraction of a second.
_USUAL_SUBJECTS = 72
_USUAL_NODES = 116
_LEAST_A_CLASS = 5


@dataclass(frozen=True, kw_only=True)
class EntropyViews:
    """Of a sample of persons with the input ``name``, whose classes are ``labels``."""

    name: str
    labels: Array
    #: For each entropy, persons x 3 coordinates.
    embeddings: dict[str, Array]
    #: The balanced accuracy at each of ``BETAS``.
    accuracies: list[float]
    von_neumann_accuracy: float
    #: For each class, the energies and occupations of one subject's graph.
    levels: list[tuple[Array, Array]]


def _embed(kernel: Array, train: Array) -> Array:
    """Everyone's coordinates on the first components of the training rows."""
    train_kernel = kernel[np.ix_(train, train)]
    axes = principal_axes(train_kernel)[0][:, :_N_COMPONENTS]
    coordinates = (kernel[:, train] - train_kernel.mean(0)) @ axes
    return np.pad(coordinates, ((0, 0), (0, _N_COMPONENTS - axes.shape[1])))


def _accuracy(kernel: Array, targets: ClassTargets) -> float:
    is_right = np.zeros(len(kernel))
    for train, test in targets.splits:
        points = _embed(kernel, train)
        [(weights, offsets)] = fisher_discriminant(points[train], targets.take(train), [_N_COMPONENTS], 0)
        is_right[test] = (points[test] @ weights + offsets).argmax(1) == targets.values[test]
    return float((np.bincount(targets.values, is_right) / targets.counts).mean())


def _sample(subjects: Pictured, n_classes: int) -> Array | None:
    """One row each of as many persons as are quick to compare. None if the graphs are too large."""
    n_nodes = max(len(subjects.measured.description.regions), _USUAL_NODES)
    per_class = int(_USUAL_SUBJECTS * (_USUAL_NODES / n_nodes) ** 1.5) // n_classes
    if per_class < _LEAST_A_CLASS and n_nodes > _USUAL_NODES:
        return None
    first_rows = np.unique(subjects.persons, return_index=True)[1]
    shuffled = np.random.default_rng(0).permutation(first_rows)
    by_class = [shuffled[subjects.labels[shuffled] == label] for label in range(n_classes)]
    if min(map(len, by_class)) < 2:
        return None
    return np.sort(np.concatenate([rows[: max(per_class, 3)] for rows in by_class]))


def _views(subjects: Pictured, rows: Array, n_classes: int) -> EntropyViews:
    measured = subjects.measured.take(rows)
    targets = ClassTargets(subjects.labels[rows], np.arange(len(rows)), n_classes)

    maker = EntropyKernelClassifier().graph_maker(measured.description)
    measures = [("bose-einstein", beta, 1.0) for beta in BETAS]
    measures.append(("von-neumann", 1.0, 1.0))
    *by_beta, von_neumann = kernel_matrices(maker(measured.values), None, maker.union, measures)
    shown = {"Bose-Einstein": by_beta[BETAS.index(PUBLISHED_BETA)], "von Neumann": von_neumann}

    levels = []
    for label in range(n_classes):
        example = measured.values[int(np.argmax(targets.values == label))]
        adjacency = maker.graph(example) if measured.description.shape else example.adjacency
        energies = laplacian_spectrum(adjacency)
        levels.append((energies, occupations(energies, PUBLISHED_BETA)))
    return EntropyViews(
        name=subjects.name,
        labels=targets.values,
        embeddings={title: _embed(kernel, np.arange(len(rows))) for title, kernel in shown.items()},
        accuracies=[_accuracy(kernel, targets) for kernel in by_beta],
        von_neumann_accuracy=_accuracy(von_neumann, targets),
        levels=levels,
    )


def entropy_views(design: Design) -> EntropyViews | None:
    """The published method on the first input of connectomes or graphs, if there is one."""
    n_classes = len(design.counts)
    subjects = pictured_subjects(design, kinds=("connectomes", "graphs"))
    if subjects is None:
        return None
    rows = _sample(subjects, n_classes)
    if rows is None:
        return None
    with blas_threads(1):  # Threads only slow matrices this small.
        return _views(subjects, rows, n_classes)
