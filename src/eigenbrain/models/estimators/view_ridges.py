"""The base of models that are one ridge on each view, taken as it is. Their folds share most of the work."""

from collections.abc import Sequence
from typing import Any

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.models.bases import gram_matrix, inner_products, linear_basis
from eigenbrain.models.cohort_ridge import ridge_in_every_fold, sharing_pays
from eigenbrain.models.members import Embedding, Member, Outcomes, Solved, Split, Views
from eigenbrain.models.ridge import Ridge, fixed_penalties
from eigenbrain.models.stages import LARGE_COHORT, StagedEstimator
from eigenbrain.runtime import parallel_map, shared


def _ridge(embedding: Embedding, view: str, split: Split) -> Ridge:
    basis = linear_basis(embedding, view, split)
    mean_square = basis.mean_square or 1.0
    return Ridge(basis, split.persons, fixed_penalties(mean_square) / mean_square)


def _solve_apart(embedding: Embedding, view: str, split: Split, outcomes: Outcomes) -> Solved:
    return _ridge(embedding, view, split).solve_all(outcomes.take(split.train))


def _solve_together(
    embedding: Embedding, view: str, splits: Sequence[Split], outcomes: Outcomes
) -> list[Solved] | None:
    """None where the folds cannot share an inverse, or would gain nothing by it."""
    vectors: Array = embedding.views[view]
    if splits[0].confounds.adjusts or not sharing_pays(splits, embedding.n_subjects, vectors.shape[1]):
        return None
    gram = embedding.pairs.get(view)
    if gram is None:
        gram = inner_products(vectors)
    if gram is None:
        return None
    return ridge_in_every_fold(gram, splits, outcomes)


class ViewRidges(StagedEstimator):
    """A subclass gives ``takes`` and ``_views``. The views have no unit, because the penalties are fixed."""

    n_jobs: int | None = None

    @property
    def solves_folds(self) -> bool:
        return type(self).prepare is ViewRidges.prepare  # A subclass may have other members.

    def _pairs(self, views: Views, description: Description) -> dict[str, Any]:
        tasks = [(vectors,) for vectors in views.values()]
        return dict(zip(views, list(parallel_map(gram_matrix, tasks, "Gram matrices", self.n_jobs))))

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        return {view: _ridge(embedding, view, split) for view in embedding.views}

    def solve_folds(
        self, embedding: Embedding, splits: Sequence[Split], outcomes: Outcomes
    ) -> list[dict[str, Solved]]:
        n_features = max(vectors.shape[1] for vectors in embedding.views.values())
        is_large = min(embedding.n_subjects, n_features) >= LARGE_COHORT
        cohort = shared(embedding)
        tasks = [(cohort, view, splits, outcomes) for view in embedding.views]
        together = list(parallel_map(_solve_together, tasks, "Ridge in every fold", one_at_a_time=is_large))
        by_view = {}
        for view, solved in zip(embedding.views, together):
            if solved is None:
                folds = [(cohort, view, split, outcomes) for split in splits]
                solved = list(parallel_map(_solve_apart, folds, f"Ridge on {view}", one_at_a_time=is_large))
            by_view[view] = solved
        return [dict(zip(by_view, of_fold)) for of_fold in zip(*by_view.values())]
