"""Thresholded graphs, the entropy kernel, kernel PCA and Fisher's discriminant."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, require_choice, require_number
from eigenbrain.features.conditioning import Confounds
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.features.graphs import density_threshold, missing_pairs, threshold_graph
from eigenbrain.models.bases import kernel_basis
from eigenbrain.models.estimators.entropy_kernel import Measure, encode_graphs, kernel_matrices
from eigenbrain.models.estimators.fisher import fisher_discriminant
from eigenbrain.models.heads.linear import Weighting
from eigenbrain.models.members import Embedding, Fit, Member, Split, Views
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import tuned
from eigenbrain.spectral.entropies import ENTROPIES, UNIONS
from eigenbrain.spectral.thermodynamics import STATISTICS
from eigenbrain.storage.records import record

BETAS = (1, 3, 10)
MOST_EXACT = 1200
LANDMARKS = 500


@record("graph-maker")
class GraphMaker:
    """How input becomes rows for the kernel. Without a fixed ``cut``, each subject keeps ``density``."""

    matrices: str | None
    density: float
    cut: float | None
    weighted: bool
    union: str

    def __call__(self, data: Any) -> Array:
        if self.matrices is None:
            return encode_graphs([graph.adjacency for graph in data], self.union)
        return encode_graphs([self.graph(matrix) for matrix in data], self.union)

    def graph(self, matrix: Array) -> Array:
        strengths = as_strengths(matrix, str(self.matrices))
        cut = (
            density_threshold(strengths, missing_pairs(matrix), self.density)
            if self.cut is None
            else self.cut
        )
        return threshold_graph(strengths, cut, self.weighted)


@record("entropy-scorer")
class EntropyScorer:
    """Weights on the kernel with training ``subjects``, whose graphs it therefore keeps."""

    maker: GraphMaker
    measure: Measure
    subjects: Array
    weights: Array
    intercepts: Array

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        [kernel] = kernel_matrices(
            self.maker(views["input"]), self.subjects, self.maker.union, [self.measure]
        )
        return np.asarray(kernel @ self.weights + self.intercepts)


class EntropyKernelClassifier(StagedClassifier):
    """Fisher's discriminant on the principal components of the entropy kernel.

    ``X`` is subjects x regions x regions connectivity, which is thresholded, or a list of graphs of
    different sizes, which are taken as they are.

    Parameters
    ----------
    entropy : "bose-einstein", "fermi-dirac", "maxwell-boltzmann", "von-neumann" or "han"
    beta, n_components : a number, or several to choose from on inner folds
    n_particles : float
    density : float
        The share of pairs that become edges.
    threshold : "subject", "cohort" or a number
        Keep ``density`` in each subject; or cut all at the value that gives it over the training set, which
        needs new spectra in each fold; or cut at a fixed value.
    weighted : bool
        Keep the weights of the edges that pass.
    union : "auto", "edge", "mean" or "disjoint"
    shrinkage : "auto" or a number from 0 to 1
        Of the discriminant's covariance.
    recalibrate : bool
        Learn the decision threshold from held-out scores. False keeps Fisher's own, as published.
    landmarks : "auto", None or int
        Compare subjects with this many only (Nyström). ``"auto"`` uses 500 past 1,200 subjects.
    matrices : "auto", "correlation", "fisher-z", "covariance" or "weights"
    priors : "training", "equal", or a number for each class
    n_jobs : int or None
        Cores for the union spectra; -1 for all.
    """

    takes = ("connectomes", "graphs")
    has_vectors = False
    tag = "entropy-kernel"

    def __init__(
        self,
        entropy: str = "bose-einstein",
        beta: Any = BETAS,
        n_particles: float = 1,
        n_components: Any = (3, 10, 30),
        density: float = 0.4,
        threshold: str | float = "subject",
        weighted: bool = False,
        union: str = "auto",
        shrinkage: str | float = "auto",
        recalibrate: bool = True,
        landmarks: int | str | None = "auto",
        matrices: str = "auto",
        priors: Any = "training",
        n_jobs: int | None = None,
    ) -> None:
        self.entropy = entropy
        self.beta = beta
        self.n_particles = n_particles
        self.n_components = n_components
        self.density = density
        self.threshold = threshold
        self.weighted = weighted
        self.union = union
        self.shrinkage = shrinkage
        self.recalibrate = recalibrate
        self.landmarks = landmarks
        self.matrices = matrices
        self.priors = priors
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("entropy", self.entropy, ENTROPIES)
        require_choice("union", self.union, ("auto", *UNIONS))
        require_number("n_particles", self.n_particles)
        require_number("density", self.density, most=1)
        for name in ("weighted", "recalibrate"):
            require_choice(name, getattr(self, name), (True, False))
        for name in ("beta", "n_components"):
            for value in _several(getattr(self, name)) or [None]:
                require_number(name, value, whole=name == "n_components")
        if self.threshold not in ("subject", "cohort"):
            require_number("threshold, if not subject or cohort,", self.threshold, above=-1)
        if self.shrinkage not in ("auto", 0):
            require_number("shrinkage", self.shrinkage, most=1)
        if self.landmarks not in ("auto", None):
            require_number("landmarks", self.landmarks, above=3, whole=True)
        if not self.recalibrate and len(self._measures()) > 1:
            raise InputError(
                "Choosing beta needs held-out scores", "Give one beta, or set recalibrate to true."
            )

    def _weighting(self) -> Weighting:
        return "best" if self.recalibrate else "raw"

    def _measures(self) -> list[Measure]:
        betas = _several(self.beta) if self.entropy in STATISTICS else [1]
        return [(self.entropy, float(beta), float(self.n_particles)) for beta in betas]

    def graph_maker(self, description: Description) -> GraphMaker:
        """How this model turns input of a description into graphs."""
        if description.kind == "graphs" and self.union in ("edge", "mean"):
            raise InputError(
                f"The {self.union} union needs graphs on the same nodes", "Use the disjoint union."
            )
        natural = "disjoint" if description.kind == "graphs" else "mean" if self.weighted else "edge"
        cut = None if isinstance(self.threshold, str) else self.threshold
        union = natural if self.union == "auto" else self.union
        return GraphMaker(description.matrices, self.density, cut, self.weighted, union)

    def _views(self, data: Any, description: Description) -> Views:
        return {"input": data}

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        if self.threshold == "cohort" and description.kind == "connectomes":
            return {}
        return self._compare(views["input"], self.graph_maker(description))

    def _compare(self, data: Any, maker: GraphMaker) -> dict[str, Any]:
        graphs, measures = maker(data), self._measures()
        wanted = (
            (LANDMARKS if len(graphs) > MOST_EXACT else None) if self.landmarks == "auto" else self.landmarks
        )
        pool = np.sort(np.random.default_rng(0).permutation(len(graphs))[: int(wanted or len(graphs))])
        # The published and default models ask for the same measures, so one set of spectra serves both.
        usual = [("bose-einstein", float(beta), 1.0) for beta in BETAS]
        asked = usual if set(measures) <= set(usual) else measures
        others = graphs[pool] if len(pool) < len(graphs) else None
        kernels = dict(zip(asked, kernel_matrices(graphs, others, maker.union, asked, self.n_jobs)))
        return {"maker": maker, "graphs": graphs, "pool": pool, "kernels": {m: kernels[m] for m in measures}}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        pairs, data = embedding.pairs, embedding.views["input"]
        if not pairs:
            maker, train = self.graph_maker(embedding.description), data[split.train]
            cut = density_threshold(
                as_strengths(train, str(maker.matrices)), missing_pairs(train), self.density
            )
            pairs = self._compare(data, replace(maker, cut=cut))
        # Only landmarks that are training subjects serve in this fold.
        rows, anchors, columns = np.intersect1d(split.train, pairs["pool"], return_indices=True)
        if len(rows) < 2:
            raise InputError("A fold has fewer than two landmark subjects", "Raise landmarks.")
        counts = sorted(_several(self.n_components))
        solver = partial(fisher_discriminant, shrinkage=self.shrinkage)
        members: dict[str, Member] = {}
        for measure, kernel in pairs["kernels"].items():
            scorer = partial(EntropyScorer, pairs["maker"], measure, pairs["graphs"][rows])
            train, test = kernel[np.ix_(split.train, columns)], kernel[np.ix_(split.test, columns)]
            member = tuned(kernel_basis(train, test, scorer, anchors, counts[-1]), solver, counts)
            if len(pairs["pool"]) < len(data):
                member = partial(_noting_landmarks, member, len(pairs["pool"]))
            members[f"beta {measure[1]:g}"] = member
        return members


def _several(value: Any) -> Sequence[Any]:
    return list(value) if isinstance(value, list | tuple | np.ndarray) else [value]


def _noting_landmarks(member: Callable[[ClassTargets], Fit], count: int, targets: ClassTargets) -> Fit:
    note = f"The entropy kernel is approximate (Nyström): it uses up to {count} landmark training subjects."
    return replace(member(targets), notes=(note,))
