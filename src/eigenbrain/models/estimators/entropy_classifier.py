"""Thresholded graphs, the entropy kernel, kernel PCA and Fisher's discriminant."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, require_choice, require_number
from eigenbrain.features.conditioning import Confounds
from eigenbrain.features.connectivity import as_strengths
from eigenbrain.features.graphs import density_threshold, missing_pairs, threshold_graph
from eigenbrain.models.bases import Kernel, kernel_basis
from eigenbrain.models.estimators.entropy_kernel import encode_graphs, kernel_matrices
from eigenbrain.models.estimators.fisher import fisher_discriminant
from eigenbrain.models.heads.linear import Weighting
from eigenbrain.models.members import Embedding, Fit, Member, Split, Views
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.models.targets import ClassTargets
from eigenbrain.models.tuning import require_each, several, tuned
from eigenbrain.spectral.entropies import ENTROPIES, UNIONS
from eigenbrain.spectral.thermodynamics import STATISTICS
from eigenbrain.spectral.unions import Measure
from eigenbrain.storage.records import record

BETAS = (1, 3, 10)
MOST_EXACT = 1200
LANDMARKS = 500
#: The discriminant gives every axis unit variance, which would turn a weaker one's round-off into scores.
_WEAKEST_AXIS = 1e-7
_USUAL_MEASURES = [("bose-einstein", float(beta), 1.0) for beta in BETAS]


@record("graph-maker")
class GraphMaker:
    """How input becomes rows for the kernel. Without a fixed ``cut``, each subject keeps ``density``."""

    #: What the connectomes hold; None for graphs, which are taken as they are.
    matrices: str | None
    density: float
    cut: float | None
    weighted: bool
    union: str
    #: The default is that of format 1.
    isolated_energy: float = 0.0

    def __call__(self, data: Any) -> Array:
        if self.matrices is None:
            adjacencies = [graph.adjacency for graph in data]
        else:
            adjacencies = [self.graph(matrix) for matrix in data]
        return encode_graphs(adjacencies, self.union, self.isolated_energy)

    def cut_for(self, matrices: Array) -> float:
        """The threshold that keeps ``density`` of one connectome, or of a stack."""
        strengths = as_strengths(matrices, str(self.matrices))
        return density_threshold(strengths, missing_pairs(matrices), self.density)

    def graph(self, matrix: Array) -> Array:
        """The adjacency of one connectome."""
        cut = self.cut_for(matrix) if self.cut is None else self.cut
        return threshold_graph(as_strengths(matrix, str(self.matrices)), cut, self.weighted)

    def kernels(
        self, left: Array, right: Array | None, measures: list[Measure], jobs: int | None = None
    ) -> Array:
        """``kernel_matrices`` of rows that this maker made."""
        return kernel_matrices(left, right, self.union, measures, jobs, self.isolated_energy)


@record("entropy-scorer")
class EntropyScorer:
    """Weights on the kernel with training ``subjects``, whose graphs it therefore keeps."""

    maker: GraphMaker
    measure: Measure
    subjects: Array
    weights: Array
    intercepts: Array

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        [kernel] = self.maker.kernels(self.maker(views["input"]), self.subjects, [self.measure])
        return np.asarray(kernel @ self.weights + self.intercepts)


@dataclass(frozen=True)
class _Comparison:
    """A cohort's graphs, and for each measure their subjects x landmarks kernel."""

    maker: GraphMaker
    graphs: Array
    #: The rows that every subject is compared with; all, if the kernel is exact.
    landmarks: Array
    kernels: dict[Measure, Array]


def _noting_landmarks(member: Callable[[ClassTargets], Fit], count: int, targets: ClassTargets) -> Fit:
    note = f"The entropy kernel is approximate (Nyström): it uses up to {count} landmark training subjects."
    return replace(member(targets), notes=(note,))


class EntropyKernelClassifier(StagedClassifier):
    """Fisher's discriminant on the principal components of the entropy kernel.

    ``X`` is connectivity of shape (n_subjects, n_regions, n_regions), which is thresholded, or a list of
    graphs of different sizes, which are taken as they are. A node without edges has energy 1.

    Parameters
    ----------
    entropy : {"bose-einstein", "fermi-dirac", "maxwell-boltzmann", "von-neumann", "han"}
    beta : float or sequence of float
        The inverse temperature. Several are chosen from on inner folds.
    n_particles : float
    n_components : int or sequence of int
        Several are chosen from on inner folds.
    density : float
        The share of pairs that become edges.
    threshold : {"subject", "cohort"} or float
        Keep ``density`` in each subject; or cut all at the value that gives it over the training set, which
        needs new spectra in each fold; or cut at a fixed value.
    weighted : bool
        Keep the weights of the edges that pass.
    union : {"auto", "edge", "mean", "disjoint"}
    shrinkage : "auto" or float
        Of the discriminant's covariance, from 0 to 1. ``"auto"`` is Ledoit and Wolf's.
    recalibrate : bool
        Learn the decision threshold from held-out scores. False keeps Fisher's own, as published.
    landmarks : "auto", None or int
        Compare subjects with this many only (Nyström). ``"auto"`` uses 500 past 1,200 subjects.
    matrices : {"auto", "correlation", "fisher-z", "covariance", "weights"}
        What connectomes hold.
    priors : {"training", "equal"} or array of shape (n_classes,)
    n_jobs : int, optional
        Cores for the spectra; -1 for all.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.

    References
    ----------
    Wang J, Wilson RC, Hancock ER (2016). LNCS 10029, 218-228.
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
        require_each("beta", self.beta)
        require_each("n_components", self.n_components, whole=True)
        if self.threshold not in ("subject", "cohort"):
            require_number("threshold, if not subject or cohort,", self.threshold, above=-1)
        if self.shrinkage not in ("auto", 0):
            require_number("shrinkage", self.shrinkage, most=1)
        if self.landmarks not in ("auto", None):
            require_number("landmarks", self.landmarks, above=3, whole=True)
        if not self.recalibrate and len(self._measures()) > 1:
            cause = "Choosing beta needs held-out scores"
            raise InputError(cause, "Give one beta, or set recalibrate to true.")

    def _weighting(self) -> Weighting:
        return "best" if self.recalibrate else "raw"

    def _measures(self) -> list[Measure]:
        betas = several(self.beta) if self.entropy in STATISTICS else [1]
        return [(self.entropy, float(beta), float(self.n_particles)) for beta in betas]

    def _union(self, description: Description) -> str:
        if description.kind == "graphs":
            if self.union in ("edge", "mean"):
                cause = f"The {self.union} union needs graphs on the same nodes"
                raise InputError(cause, "Use the disjoint union.")
            return "disjoint"
        if self.union != "auto":
            return self.union
        return "mean" if self.weighted else "edge"

    def graph_maker(self, description: Description) -> GraphMaker:
        """How this model turns input of a description into graphs."""
        return GraphMaker(
            matrices=description.matrices,
            density=self.density,
            cut=None if isinstance(self.threshold, str) else self.threshold,
            weighted=self.weighted,
            union=self._union(description),
            isolated_energy=1.0,
        )

    def _views(self, data: Any, description: Description) -> Views:
        return {"input": data}

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        if self.threshold == "cohort" and description.kind == "connectomes":
            return {}  # The graphs depend on the fold.
        return {"comparison": self._compare(views["input"], self.graph_maker(description))}

    def _landmarks(self, n_subjects: int) -> Array:
        count = self.landmarks
        if count == "auto":
            count = LANDMARKS if n_subjects > MOST_EXACT else None
        shuffled = np.random.default_rng(0).permutation(n_subjects)
        return np.sort(shuffled[: int(count or n_subjects)])

    def _compare(self, data: Any, maker: GraphMaker) -> _Comparison:
        graphs = maker(data)
        landmarks = self._landmarks(len(graphs))
        others = graphs[landmarks] if len(landmarks) < len(graphs) else None
        measures = self._measures()
        # The published and default models then ask for the same, so one cached set of spectra serves both.
        computed = _USUAL_MEASURES if set(measures) <= set(_USUAL_MEASURES) else measures
        kernels = dict(zip(computed, maker.kernels(graphs, others, computed, self.n_jobs)))
        return _Comparison(maker, graphs, landmarks, {measure: kernels[measure] for measure in measures})

    def _comparison(self, embedding: Embedding, split: Split) -> _Comparison:
        shared: _Comparison | None = embedding.pairs.get("comparison")
        if shared is not None:
            return shared
        matrices = embedding.views["input"]
        maker = self.graph_maker(embedding.description)
        return self._compare(matrices, replace(maker, cut=maker.cut_for(matrices[split.train])))

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        comparison = self._comparison(embedding, split)
        # Only landmarks that are training subjects serve in this fold.
        rows, anchors, columns = np.intersect1d(split.train, comparison.landmarks, return_indices=True)
        if len(rows) < 2:
            raise InputError("A fold has fewer than two landmark subjects", "Raise landmarks.")
        counts = sorted(several(self.n_components))
        solver = partial(fisher_discriminant, shrinkage=self.shrinkage)
        members: dict[str, Member] = {}
        for measure, matrix in comparison.kernels.items():
            kernel = Kernel(
                train=matrix[np.ix_(split.train, columns)],
                test=matrix[np.ix_(split.test, columns)],
                collapse=partial(EntropyScorer, comparison.maker, measure, comparison.graphs[rows]),
            )
            basis = kernel_basis(kernel, anchors=anchors, most_axes=counts[-1], tolerance=_WEAKEST_AXIS)
            member = tuned(basis, solver, counts)
            if len(comparison.landmarks) < len(comparison.graphs):
                member = partial(_noting_landmarks, member, len(comparison.landmarks))
            _, beta, _ = measure
            members[f"beta {beta:g}"] = member
        return members
