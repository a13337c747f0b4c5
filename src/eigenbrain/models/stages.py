"""The three stages that every model's work is split into, and the estimator that runs them.

Embed sees one subject or one pair, and runs once a cohort. Prepare sees the training subjects without
labels, and runs once a fold. Learn sees their labels, and runs once a fold and permutation.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from eigenbrain.arrays import Array, Kind, codes
from eigenbrain.errors import EigenbrainWarning, InputError, listing, require_choice, require_numbers
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.calibration import fit_log_odds, shrunk_frequencies
from eigenbrain.models.head import Head, fit_head, fit_length_drift, length_reveals_class
from eigenbrain.models.layout import Layout, check_input, describe
from eigenbrain.models.targets import Targets
from eigenbrain.runtime import blas_threads, worker_count
from eigenbrain.storage.records import record

#: Named arrays with a row for each subject.
Views = dict[str, Any]
#: From this many subjects, decompositions are large: they get every core, and run one at a time.
LARGE_COHORT = 2500
LENGTH_NOTE = "Scan length differs between the classes, so its effect was regressed out of the scores."


class Scorer(Protocol):
    """A fitted member, reduced to what new subjects need. Records can be saved."""

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        """Rows x classes scores."""


@dataclass(frozen=True)
class Fit:
    """What a member has learnt. Scores are rows x classes and hold no class prior."""

    test: Array
    #: Scores of the training rows from fits without their person; NaN for a row that has none.
    held_out: Callable[[], Array]
    scorer: Callable[[], Scorer]
    #: Whether the scores estimate the ±1 targets. Otherwise they are like log likelihoods.
    estimates_targets: bool = False
    notes: tuple[str, ...] = ()


#: One part of a model, prepared for a fold. Calling it is the learn stage.
Member = Callable[[Targets], Fit]


@dataclass(frozen=True)
class Embedding:
    """All that a model knows of a cohort before any split."""

    layout: Layout
    views: Views
    pairs: dict[str, Any]


@dataclass(frozen=True)
class Split:
    """The rows of one fold, with the persons of the training rows."""

    train: Array
    test: Array
    persons: Array
    confounds: Confounds = field(default_factory=Confounds)


@dataclass(frozen=True)
class Learnt:
    """A model fitted on one fold, with its evidence on the test rows and on held-out training rows."""

    head: Head
    fits: dict[str, Fit]
    evidence: Array
    held_out: Array | None
    notes: tuple[str, ...]
    #: The size of calibrated evidence on the held-out rows; 1 for raw scores, which no fold rescales.
    spread: float


@record("rule")
class Rule:
    """A fitted model: all that scoring a new subject needs."""

    layout: Layout
    scorers: dict[str, Scorer]
    head: Head


class StagedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier made of members under the shared head. A subclass gives ``_views`` and ``prepare``."""

    #: The kinds of input that the model takes.
    takes: ClassVar[tuple[Kind, ...]]
    #: Whether it has feature vectors, which covariate regression and ComBat need.
    has_vectors: ClassVar[bool] = True
    #: Whether a fitted model can be written to a model file.
    can_save: ClassVar[bool] = True
    #: Whether the head picks the best member instead of weighting them.
    _chooses_one: ClassVar[bool] = False
    priors: Any = "training"

    def _views(self, data: Any, layout: Layout) -> Views:
        raise NotImplementedError

    def _pairs(self, views: Views, layout: Layout) -> dict[str, Any]:
        return {}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        """The prepare stage: the members for one fold, by name."""
        raise NotImplementedError

    def _keeps_raw_scores(self) -> bool:
        """Whether the only member's scores decide as they are, as in the papers."""
        return False

    def check_parameters(self) -> None:
        """Refuse settings that cannot work."""
        if isinstance(self.priors, str):
            require_choice("priors", self.priors, ("training", "equal"))
        else:
            require_numbers("priors", self.priors)

    def embed(self, X: Any) -> Embedding:
        """The embed stage."""
        self.check_parameters()
        data, layout = describe(X, self.takes, self)
        views = self._views(data, layout)
        return Embedding(layout, views, self._pairs(views, layout))

    def learn(
        self, members: dict[str, Member], targets: Targets, split: Split, calibrate: bool = True
    ) -> Learnt:
        """The learn stage. Without ``calibrate``, work that only probabilities need is skipped."""
        fits = {name: member(targets) for name, member in members.items()}
        notes = [note for fit in fits.values() for note in fit.notes]
        frames, classes = split.confounds.take(split.train).frames, targets.n_classes
        drifts = length_reveals_class(frames, targets)
        head = Head(np.ones(1), np.eye(classes)[None], np.zeros(classes), self._log_priors(targets))
        held_out, spread = None, 1.0
        if calibrate or drifts or not self._keeps_raw_scores():
            scores = np.stack([fit.held_out() for fit in fits.values()], axis=1)
            known = ~np.isnan(scores).any((1, 2))
            if not known.any():
                raise InputError("Too few persons to tune or calibrate", "Give at least two in each class.")
            usable, targets = scores[known], targets if known.all() else targets.take(known)
            if drifts and frames is not None:
                drift = fit_length_drift(usable, frames[known])
                head, usable = replace(head, drift=drift), usable - drift(frames[known])
                notes.append(LENGTH_NOTE)
            head = self._fit_head(head, usable, list(fits.values()), targets)
            held_out = head.evidence(scores, frames)
            if not self._keeps_raw_scores():
                spread = float(np.sqrt(2 * held_out[known].var(0).sum())) or 1.0
        test = np.stack([fit.test for fit in fits.values()], axis=1)
        evidence = head.evidence(test, split.confounds.take(split.test).frames)
        return Learnt(head, fits, evidence, held_out, tuple(dict.fromkeys(notes)), spread)

    def _fit_head(self, head: Head, held_out: Array, fits: Sequence[Fit], targets: Targets) -> Head:
        if self._keeps_raw_scores():
            slopes, _ = fit_log_odds(held_out.swapaxes(1, 2), targets, offsets=False)
            return replace(head, temperature=max(float(slopes[0]), 1e-6))
        flags = [fit.estimates_targets for fit in fits]
        weights, mixing, offsets = fit_head(held_out, flags, targets, self._chooses_one)
        return replace(head, weights=weights, mixing=mixing, offsets=offsets)

    def _log_priors(self, targets: Targets) -> Array:
        if isinstance(self.priors, str):
            shares = (
                shrunk_frequencies(targets.counts)
                if self.priors == "training"
                else np.ones(targets.n_classes)
            )
        else:
            shares = np.asarray(self.priors, dtype=np.float64)
            if shares.shape != (targets.n_classes,) or not ((shares > 0) & np.isfinite(shares)).all():
                raise InputError(
                    f"priors cannot be {self.priors!r}",
                    f"Give {targets.n_classes} positive numbers, in the sorted order of the classes.",
                )
        return np.asarray(np.log(shares / shares.max()))

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, confounds: Confounds | None = None
    ) -> Self:
        """Run all three stages. Rows with the same ``groups`` value stay together in all tuning."""
        for note in self.fit_quietly(X, y, groups, confounds).notes:
            warnings.warn(note, EigenbrainWarning, stacklevel=2)
        return self

    def fit_quietly(self, X: Any, y: Any, groups: Any, confounds: Confounds | None) -> Learnt:
        """``fit``, with the notes and the held-out evidence returned to the caller."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        labels = column_or_1d(y, warn=True)
        embedding = self.embed(X)
        rows = np.arange(len(next(iter(embedding.views.values()))))
        persons = rows if groups is None else codes(groups)
        if not len(rows) == len(labels) == len(persons):
            raise InputError("X, y and groups differ in length", "Give one of each for every subject.")
        check_classification_targets(labels)
        classes = np.unique(labels)
        if len(classes) < 2:
            raise InputError(f"There is only one class ({listing(classes)})", "Give two or more.")
        split = Split(rows, rows[:0], persons, confounds or Confounds())
        with blas_threads(worker_count(-1) if len(rows) >= LARGE_COHORT else 1):
            learnt = self.learn(
                self.prepare(embedding, split), Targets(codes(labels), persons, len(classes)), split
            )
            head, used = learnt.head, np.flatnonzero(learnt.head.weights)
            scorers = {
                name: fit.scorer() for (name, fit), weight in zip(learnt.fits.items(), head.weights) if weight
            }
        drift = head.drift and replace(head.drift, slopes=head.drift.slopes[:, used])
        head = replace(head, weights=head.weights[used], mixing=head.mixing[used], drift=drift)
        self.restore(Rule(embedding.layout, scorers, head), classes)
        return learnt

    def restore(self, rule: Rule, classes: Array) -> Self:
        """Become the fitted estimator that a rule describes."""
        self.rule_, self.classes_ = rule, classes
        self.member_weights_ = dict(zip(rule.scorers, rule.head.weights.tolist()))
        if rule.layout.shape:
            self.n_features_in_ = rule.layout.shape[0]
        return self

    def evidence(self, X: Any, confounds: Confounds | None = None) -> Array:
        """Subjects x classes log odds at equal priors."""
        check_is_fitted(self, "rule_")
        rule, confounds = self.rule_, confounds or Confounds()
        views = self._views(check_input(X, rule.layout, self), rule.layout)
        scores = np.stack([scorer(views, confounds) for scorer in rule.scorers.values()], axis=1)
        return rule.head.evidence(scores, confounds.frames)

    def decision_function(self, X: Any) -> Array:
        """Log odds with priors: of ``classes_[1]`` for two classes, else one column a class."""
        evidence = self.evidence(X)
        return self.rule_.head.decision_function(evidence)

    def predict_proba(self, X: Any) -> Array:
        """Probabilities, calibrated on held-out training scores. The largest is the predicted class."""
        evidence = self.evidence(X)
        return self.rule_.head.probabilities(evidence)

    def predict(self, X: Any) -> Array:
        """The most probable class."""
        best = self.predict_proba(X).argmax(1)
        return np.asarray(np.take(self.classes_, best))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = "regional" in self.takes
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags
