"""The graph-Fourier generalised likelihood ratio test."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.errors import InputError, require_choice, require_number, require_numbers
from eigenbrain.features.graphs import as_stack, edge_weights
from eigenbrain.features.signals import GRAPHS, z_score_regions
from eigenbrain.models.estimators.glrt_member import SIGNAL_MODELS, Detector, glrt_member
from eigenbrain.models.estimators.regional_ridge import RIDGE_VIEWS, ridge_members, ridge_views
from eigenbrain.models.heads.linear import Weighting
from eigenbrain.models.members import Embedding, Member, Split, Views
from eigenbrain.models.stages import StagedClassifier
from eigenbrain.spectral.laplacians import LAPLACIANS

MOST_CUTOFFS = 30


class GLRTClassifier(StagedClassifier):
    """Assign a subject to the class on whose graph its regional signal is smoothest.

    ``X`` is subjects x regions x features, or subjects x regions. NaN marks a missing region.

    Parameters
    ----------
    alpha : "learnt", a number, or a number for each feature
        ``"learnt"`` tests each feature alone and weights the tests by held-out error. Numbers combine the
        z-scored features into one signal.
    signal_model : "bandlimited", "variation" or "gaussian"
    n_frequencies : int or None
        K, the band's width. None averages the log residual over K = 1 to min(30, regions / 2).
    graph : "gaussian", "correlation", "knn", or an array
        An array is one adjacency for all classes, or one for each class in sorted order.
    laplacian : "normalised" or "combinatorial"
    bandwidth, quantile
        h of the Gaussian graph. None takes this quantile of the squared distances.
    n_neighbours : int
        For the ``"knn"`` graph.
    centre : bool
        Subtract the class mean from signals.
    gamma : float or None
        Smoothing of the ``"variation"`` model. None scores the plain variation.
    noise : float
        σ² of the ``"gaussian"`` model.
    threshold : "learnt" or "zero"
        ``"zero"`` decides on the raw log likelihood ratio, as published. It needs a given ``alpha``.
    ridge : bool
        Add ridge members on the standardised values and z-scores. This is the model ``auto``.
    priors : "training", "equal", or a number for each class

    Examples
    --------
    >>> from eigenbrain.simulate import simulate_regional
    >>> cohort = simulate_regional(subjects=60, effect=2.0)
    >>> model = GLRTClassifier().fit(cohort.data[:40], cohort.labels[:40])
    >>> model.score(cohort.data[40:], cohort.labels[40:]) > 0.8
    True
    """

    takes = ("regional",)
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

    def check_parameters(self) -> None:
        super().check_parameters()
        require_choice("signal_model", self.signal_model, SIGNAL_MODELS)
        require_choice("laplacian", self.laplacian, LAPLACIANS)
        require_choice("threshold", self.threshold, ("learnt", "zero"))
        require_number("quantile", self.quantile, most=1)
        require_number("n_neighbours", self.n_neighbours, whole=True)
        require_number("noise", self.noise)
        for name in ("centre", "ridge"):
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
            raise InputError(
                "With one graph and no class means, the classes are alike", "Set centre to true."
            )
        if self.threshold == "zero" and (isinstance(self.alpha, str) or self.ridge):
            raise InputError(
                "A zero threshold needs a single test", "Give alpha, or set threshold to learnt."
            )

    def _weighting(self) -> Weighting:
        return "raw" if self.threshold == "zero" else "softmax"

    def _views(self, data: Array, description: Description) -> Views:
        scores, features = z_score_regions(data), data.shape[2]
        if isinstance(self.alpha, str):
            views = {f"feature {index}": scores[..., index] for index in range(features)}
        else:
            alpha = np.asarray(self.alpha, dtype=np.float64)
            if alpha.shape not in ((), (features,)) or not np.isfinite(alpha).all() or not alpha.any():
                raise InputError(f"alpha cannot be {self.alpha!r}", f"Give {features} numbers, not all zero.")
            alpha = np.broadcast_to(alpha, features)
            views = {"signal": scores[..., alpha != 0] @ alpha[alpha != 0]}
        if self.ridge:
            views |= ridge_views(data)
        return views

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        regions, graph = description.shape[0], self.graph
        if regions <= (self.n_frequencies or 1):
            raise InputError(
                f"A graph of {regions} regions (n_features={regions}) has no frequency outside the band",
                "Give more regions, or a smaller n_frequencies.",
            )
        if not isinstance(graph, str):
            if np.ndim(graph) not in (2, 3) or np.shape(graph)[-2:] != (regions, regions):
                raise InputError(f"graph has shape {np.shape(graph)}", f"Give {regions} x {regions} weights.")
            graph = edge_weights(as_stack(np.reshape(graph, (-1, regions, regions)))).reshape(np.shape(graph))
        cutoffs = (
            [self.n_frequencies] if self.n_frequencies else range(1, min(MOST_CUTOFFS, regions // 2) + 1)
        )
        settings = (self.laplacian, self.bandwidth, self.quantile, self.n_neighbours, np.array(cutoffs))
        return {
            "detector": Detector(self.signal_model, graph, *settings, self.centre, self.gamma, self.noise)
        }

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        detector = embedding.pairs["detector"]
        signals = [view for view in embedding.views if view not in RIDGE_VIEWS]
        members = {view: glrt_member(detector, embedding, view, split) for view in signals}
        if self.ridge:
            members |= ridge_members(embedding, split)
        return members

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Scikit-learn's two-feature toys have no graph.
        return tags
