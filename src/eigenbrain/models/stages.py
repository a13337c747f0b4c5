"""The three stages that every model's work is split into, and the estimator that runs them.

Embed sees one subject or one pair, and runs once a cohort. Prepare sees the training subjects without
their outcome, and runs once a fold. Learn sees the outcome, and runs once a fold and permutation.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.errors import InputError, require_choice, require_numbers
from eigenbrain.features.conditioning import Confounds
from eigenbrain.models.coercion import new_input, training_input
from eigenbrain.models.faces import ClassifierFace, Face, Finish, RegressorFace
from eigenbrain.models.heads.linear import Head, HeadSettings, Weighting
from eigenbrain.models.learning import Learnt, combine_fits
from eigenbrain.models.members import Embedding, Member, Outcomes, Scorer, Solved, Split, Views
from eigenbrain.models.outcomes import Outcome
from eigenbrain.models.probes import Probed, with_probes
from eigenbrain.models.targets import Targets
from eigenbrain.runtime import blas_threads, core_count
from eigenbrain.storage.records import record

#: From this many subjects, decompositions are large: they get every core, and run one at a time.
LARGE_COHORT = 2500


@record("rule")
class Rule:
    """A fitted model: all that scoring a new subject needs."""

    description: Description
    scorers: dict[str, Scorer]
    head: Head
    #: For a model of 3D scans, the rule for subjects who come as regional values alone.
    regional: "Rule | None" = None

    def serving(self, measured: Input) -> "Rule":
        """The rule that can score an input."""
        if self.regional is not None and "voxels" not in measured.kinds:
            return self.regional
        return self


def _rule(description: Description, learnt: Learnt, regional: Rule | None = None) -> Rule:
    """The members that have any weight, reduced to their scorers."""
    used = np.flatnonzero(learnt.head.weights)
    names = list(learnt.fits)
    scorers = {names[member]: learnt.fits[names[member]].scorer() for member in used}
    return Rule(description, scorers, learnt.head.of_members(used), regional)


class StagedEstimator(Face, BaseEstimator):  # type: ignore[misc]
    """A model made of members under a head. A subclass gives ``takes``, ``_views`` and ``prepare``."""

    #: The kinds of input that the model takes.
    takes: ClassVar[tuple[Kind, ...]]
    #: Its name in model files, which never changes. None for a model that cannot be saved.
    tag: ClassVar[str | None] = None
    #: Whether it has feature vectors, which covariate regression and ComBat need.
    has_vectors: ClassVar[bool] = True
    priors: Any = "training"

    def _views(self, data: Any, description: Description) -> Views:
        """Named arrays with a row for each subject, each from that subject's values alone."""
        raise NotImplementedError

    def _input_views(self, measured: Input) -> Views:
        """``_views``, for a model that needs more of an input than its values."""
        return self._views(measured.values, measured.description)

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        """What folds share, such as Gram matrices."""
        return {}

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        """The prepare stage: the members for one fold, by name."""
        raise NotImplementedError

    @property
    def solves_folds(self) -> bool:
        """Whether ``solve_folds`` can stand in for ``prepare`` and its members in a study."""
        return False

    def solve_folds(
        self, embedding: Embedding, splits: Sequence[Split], outcomes: Outcomes
    ) -> list[dict[str, Solved]]:
        """For each split, what its members would learn from each of the cohort's outcomes."""
        raise NotImplementedError

    def _weighting(self) -> Weighting:
        """How the head combines the members."""
        return "softmax"

    def _regional_members(self, names: list[str]) -> list[str]:
        """For a model of 3D scans, the members that need no voxels. They score subjects who have none."""
        return []

    def head_settings(self) -> HeadSettings:
        """What this model asks of its head."""
        return HeadSettings(weighting=self._weighting(), priors=self.priors)

    def check_parameters(self) -> None:
        """Refuse settings that cannot work."""
        if isinstance(self.priors, str):
            require_choice("priors", self.priors, ("training", "equal"))
        else:
            require_numbers("priors", self.priors)

    def embed(self, X: Any, probes: bool = True) -> Embedding:
        """The embed stage. ``probes`` are needed only where scan length goes with a training outcome."""
        self.check_parameters()
        measured = training_input(X, self)
        probed = with_probes(measured) if probes else Probed(measured)
        views = self._input_views(probed.measured)
        return Embedding(
            description=measured.description,
            views=views,
            pairs=self._pairs(views, measured.description),
            n_subjects=len(measured),
            frames=probed.measured.frames,
            originals=probed.originals,
        )

    def learn(
        self,
        members: Mapping[str, Member],
        *,
        outcome: Outcome,
        targets: Targets,
        split: Split,
        calibrate: bool = True,
    ) -> Learnt:
        """The learn stage. Without ``calibrate``, work that no ranking needs is skipped."""
        fits = {name: member(targets) for name, member in members.items()}
        # A member may decline, as one that needs controls does where none are known.
        made = {name: fit for name, fit in fits.items() if fit is not None}
        settings = replace(self.head_settings(), calibrate=calibrate)
        return combine_fits(made, outcome=outcome, targets=targets, split=split, settings=settings)

    def fit_outcome(self, X: Any, outcome: Outcome, targets: Targets, confounds: Confounds) -> Learnt:
        """Run all three stages on everyone."""
        embedding = self.embed(X)
        if embedding.n_subjects != len(targets.values):
            raise InputError("X and y differ in length", "Give one of each for every subject.")
        rows = np.arange(embedding.n_subjects)
        split = embedding.split(train=rows, test=rows[:0], persons=targets.persons, confounds=confounds)
        with blas_threads(core_count() if len(rows) >= LARGE_COHORT else 1):
            learnt = self.learn(self.prepare(embedding, split), outcome=outcome, targets=targets, split=split)
            regional_fits = {name: learnt.fits[name] for name in self._regional_members(list(learnt.fits))}
            regional = None
            if regional_fits:
                settings = HeadSettings(priors=self.priors)
                part = combine_fits(
                    regional_fits, outcome=outcome, targets=targets, split=split, settings=settings
                )
                regional = _rule(embedding.description.without_voxels(), part)
            self.restore(_rule(embedding.description, learnt, regional), outcome)
        return learnt

    def restore(self, rule: Rule, outcome: Outcome) -> Self:
        """Become the fitted estimator that a rule describes."""
        self.rule_ = rule
        self.outcome_ = outcome
        self.member_weights_ = dict(zip(rule.scorers, rule.head.weights.tolist()))
        if rule.description.shape:
            self.n_features_in_ = rule.description.shape[0]
        return self

    def finish(self, X: Any, finish: Finish, confounds: Confounds | None = None) -> Array:
        check_is_fitted(self, "rule_")
        measured = new_input(X, self.rule_.description, self)
        rule = self.rule_.serving(measured)
        views = self._input_views(measured.narrowed([rule.description.kind]))
        scores = [scorer(views, confounds or Confounds()) for scorer in rule.scorers.values()]
        return finish(rule.head, rule.head.evidence(np.stack(scores, axis=1), measured.frames))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = "regional" in self.takes or "columns" in self.takes
        tags.input_tags.three_d_array = "columns" not in self.takes
        tags.input_tags.allow_nan = True
        return tags


class StagedClassifier(ClassifierFace, StagedEstimator):
    """A staged model of classes, with or without an order.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    member_weights_ : dict of str to float
        The share of each member.
    """


class StagedRegressor(RegressorFace, StagedEstimator):
    """A staged model of a number.

    Attributes
    ----------
    member_weights_ : dict of str to float
        The share of each member.
    """
