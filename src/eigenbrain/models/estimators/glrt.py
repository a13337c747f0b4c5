"""The graph-Fourier generalised likelihood ratio test."""

from typing import Any, ClassVar

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, require_choice, require_number, require_numbers
from eigenbrain.features.graphs import as_stack, edge_weights
from eigenbrain.features.signals import GRAPHS
from eigenbrain.models.estimators.glrt_classes import SIGNAL_MODELS, Detector
from eigenbrain.models.estimators.glrt_member import glrt_member
from eigenbrain.models.estimators.regional_views import (
    RAW,
    VALUES,
    Z_SCORES,
    fit_rescaled_views,
    signal_names,
    standardised_ridge,
    value_views,
    z_score_views,
)
from eigenbrain.models.heads.linear import Weighting
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.spectral.laplacians import LAPLACIANS


class GLRTClassifier(StagedClassifier):
    """Assign a subject to the class on whose graph its regional signal is smoothest.

    ``X`` has shape (n_subjects, n_regions, n_features) or (n_subjects, n_regions). NaN is a missing value.
    A region that no training subject has a feature for is left out of that feature's graph.

    Parameters
    ----------
    alpha : "learnt", float or array of shape (n_features,)
        ``"learnt"`` tests each feature alone and weights the tests by held-out error. Numbers combine the
        z-scored features into one signal.
    signal_model : {"bandlimited", "variation", "gaussian"}
    n_frequencies : int, optional
        K, the band's width. None averages the log residual over K = 1 to min(30, regions / 2).
    graph : {"gaussian", "correlation", "knn"} or array of shape ([n_classes,] n_regions, n_regions)
        An array is one adjacency for all classes, or one for each of ``classes_``.
    laplacian : {"normalised", "combinatorial"}
    bandwidth : float, optional
        h of the Gaussian graph.
    quantile : float
        Without a ``bandwidth``, h is this quantile of the squared distances.
    n_neighbours : int
        For the ``"knn"`` graph.
    centre : bool
        Subtract the class mean from signals.
    gamma : float, optional
        Smoothing of the ``"variation"`` model. None scores the plain variation.
    noise : float
        σ² of the ``"gaussian"`` model.
    threshold : {"learnt", "zero"}
        ``"zero"`` decides on the raw log likelihood ratio, as published. It needs a given ``alpha``.
    ridge : bool
        Add ridge members on the standardised values and z-scores. This is the model ``auto``.
    priors : {"training", "equal"} or array of shape (n_classes,)
    rescale : bool
        First divide each region's positive measures by their training mean, and others by their spread, so
        that no region's unit matters.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.

    References
    ----------
    Pohl M. Graph-structured data classification based on spectral methods and the generalized likelihood
    ratio test. It builds on Hu et al. (2016), NeuroImage.

    Examples
    --------
    >>> from eigenbrain.simulate import simulate_regional
    >>> cohort = simulate_regional(subjects=60, effect=2.0)
    >>> model = GLRTClassifier().fit(cohort.data[:40], cohort.labels[:40])
    >>> model.score(cohort.data[40:], cohort.labels[40:]) > 0.8
    True
    """

    takes: ClassVar[tuple[Kind, ...]] = ("regional",)
    tag = "glrt"

    def __init__(
        self,
        alpha: Any = "learnt",
        signal_model: str = "bandlimited",
        n_frequencies: int | None = None,
        graph: Any = "gaussian",
        laplacian: str = "normalised",
        bandwidth: float | None = None,
        quantile: float = 0.1,
        n_neighbours: int = 10,
        centre: bool = True,
        gamma: float | None = None,
        noise: float = 0.1,
        threshold: str = "learnt",
        ridge: bool = False,
        priors: Any = "training",
        rescale: bool = True,
    ) -> None:
        self.alpha = alpha
        self.signal_model = signal_model
        self.n_frequencies = n_frequencies
        self.graph = graph
        self.laplacian = laplacian
        self.bandwidth = bandwidth
        self.quantile = quantile
        self.n_neighbours = n_neighbours
        self.centre = centre
        self.gamma = gamma
        self.noise = noise
        self.threshold = threshold
        self.ridge = ridge
        self.priors = priors
        self.rescale = rescale

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("signal_model", self.signal_model, SIGNAL_MODELS)
        require_choice("laplacian", self.laplacian, LAPLACIANS)
        require_choice("threshold", self.threshold, ("learnt", "zero"))
        require_number("quantile", self.quantile, most=1)
        require_number("n_neighbours", self.n_neighbours, whole=True)
        require_number("noise", self.noise)
        for name in ("centre", "ridge", "rescale"):
            require_choice(name, getattr(self, name), (True, False))
        for name in ("n_frequencies", "bandwidth", "gamma"):
            if getattr(self, name) is not None:
                require_number(name, getattr(self, name), whole=name == "n_frequencies")
        if isinstance(self.alpha, str):
            require_choice("alpha", self.alpha, ("learnt",))
        else:
            require_numbers("alpha", self.alpha)
        if isinstance(self.graph, str):
            require_choice("graph", self.graph, GRAPHS)
        elif np.ndim(self.graph) == 2 and not self.centre:
            cause = "With one graph and no class means, the classes are alike"
            raise InputError(cause, "Set centre to true.")
        if self.threshold == "zero" and (isinstance(self.alpha, str) or self.ridge):
            cause = "A zero threshold needs a single test"
            raise InputError(cause, "Give alpha, or set threshold to learnt.")

    def _weighting(self) -> Weighting:
        return "raw" if self.threshold == "zero" else "softmax"

    def _alpha(self, n_features: int) -> Array | None:
        """Each feature's weight in the one signal, or None if each is tested alone."""
        if isinstance(self.alpha, str):
            return None
        alpha = np.asarray(self.alpha, dtype=np.float64)
        if alpha.shape not in ((), (n_features,)) or not np.isfinite(alpha).all() or not alpha.any():
            raise InputError(f"alpha cannot be {self.alpha!r}", f"Give {n_features} numbers, not all zero.")
        return np.full(n_features, alpha)

    def _graph(self, n_regions: int) -> str | Array:
        if isinstance(self.graph, str):
            return self.graph
        shape = np.shape(self.graph)
        if len(shape) not in (2, 3) or shape[-2:] != (n_regions, n_regions):
            raise InputError(f"graph has shape {shape}", f"Give {n_regions} x {n_regions} weights.")
        adjacencies = as_stack(np.reshape(self.graph, (-1, n_regions, n_regions)))
        return edge_weights(adjacencies).reshape(shape)

    def _views(self, data: Array, description: Description) -> Views:
        alpha = self._alpha(data.shape[2])
        if self.rescale:  # The signals then depend on the fold.
            return value_views(data)
        return value_views(data) | z_score_views(data, alpha)

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        detector = Detector(
            signal_model=self.signal_model,
            graph=self._graph(len(description.regions)),
            laplacian=self.laplacian,
            bandwidth=self.bandwidth,
            quantile=self.quantile,
            n_neighbours=self.n_neighbours,
            n_frequencies=self.n_frequencies,
            centre=self.centre,
            gamma=self.gamma,
            noise=self.noise,
        )
        return {"detector": detector}

    def _z_score_members(self, embedding: Embedding, split: Split, signals: list[str]) -> dict[str, Member]:
        keep_gaps = self.centre and self.threshold == "learnt"
        members = {}
        for view in signals:
            member = glrt_member(embedding.pairs["detector"], embedding, view, split, keep_gaps)
            if member is not None:
                members[view] = member
        if self.ridge:
            members[Z_SCORES] = standardised_ridge(embedding, Z_SCORES, split)
        return members

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        _, n_regions, n_features = embedding.views[VALUES].shape
        alpha = self._alpha(n_features)
        signals = signal_names(n_features, alpha)
        if self.rescale:
            rescaled = fit_rescaled_views(embedding, split, alpha)
            members = self._z_score_members(rescaled.added_to(embedding), split, signals)
            members = {name: rescaled.serving(member) for name, member in members.items()}
        else:
            members = self._z_score_members(embedding, split, signals)
        if self.ridge:
            members[RAW] = standardised_ridge(embedding, RAW, split)
        if not members:
            raise InputError(
                f"Too few of the regions (n_features={n_regions}) have values that vary, so a graph of them "
                "has no frequency outside the band",
                "Give more regions, or a smaller n_frequencies.",
            )
        return members

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Scikit-learn's two-feature toys have no graph.
        return tags
