"""Folds and permutations share work and take short cuts, which must change no figure."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import simulated, simulated_cohort

from eigenbrain import Cohort, make_model
from eigenbrain.features.connectivity import connectivity
from eigenbrain.models import cohort_ridge
from eigenbrain.models.estimators import view_ridges
from eigenbrain.options.plan import Plan
from eigenbrain.study.design.candidates import make_candidate
from eigenbrain.study.design.design import make_design
from eigenbrain.study.evaluation import crossval
from eigenbrain.study.evaluation.crossval import Runner
from eigenbrain.study.evaluation.folding import make_folds
from eigenbrain.study.evaluation.splits import parse_cv

STAGES = ("none", "mild", "severe")
PLANS = {
    "two classes": {"label": "ill", "positive": "True"},
    "three classes": {"label": "stage"},
    "stages": {"label": "stage", "order": STAGES},
    "number": {"target": "score"},
}


def connectome_design(outcome, repeated=False, lengths=False, effect=1.0):
    X, stages = simulated("connectomes", 48, effect, classes=STAGES)
    generator = np.random.default_rng(0)
    levels = np.array([STAGES.index(stage) for stage in stages])
    columns = {"stage": stages, "ill": levels > 0, "score": levels + generator.normal(size=48)}
    plan = PLANS[outcome]
    if repeated:  # One, two or three scans each.
        columns["person"] = [f"{stage}{row**2 // 400}-{row // 9}" for row, stage in enumerate(stages)]
        plan = plan | {"person": "person"}
    frames = generator.integers(20, 80, 48) + 20 * levels
    if lengths:
        X = np.array(
            [connectivity(generator.multivariate_normal([0] * 12, *each)) for each in zip(X, frames)]
        )
    cohort = Cohort.from_arrays(X, columns)
    if lengths:
        cohort = replace(
            cohort, inputs={"series": replace(next(iter(cohort.inputs.values())), frames=frames)}
        )
    return make_design(cohort, Plan(**plan))


@pytest.fixture
def inverses(monkeypatch):
    """Makes even the smallest study share its inverses, and lists those that it takes."""
    taken = []
    invert = cohort_ridge.lapack.invert
    monkeypatch.setattr(view_ridges, "sharing_pays", lambda *_: True)
    monkeypatch.setattr(cohort_ridge.lapack, "invert", lambda matrix: taken.append(1) or invert(matrix))
    return taken


def fitted_apart(design, fold, values):
    """The held-out evidence and the test estimates of a model that sees the training rows alone."""
    [measured] = design.inputs.values()
    model = make_model("auto", "connectomes", outcome=design.outcome.kind)
    targets = replace(design.targets, values=values).take(fold.train)
    learnt = model.fit_outcome(
        measured.take(fold.train), design.outcome, targets, make_candidate(design, "auto").confounds
    )
    tested = measured.take(fold.test)
    return learnt.held_out, model.finish(tested, lambda head, evidence: head.scores(evidence))


@pytest.mark.parametrize("repeated", [False, True], ids=["single", "repeated"])
@pytest.mark.parametrize("outcome", PLANS)
def test_shared_folds_equal_a_separate_fit_in_each(outcome, repeated, inverses):
    design = connectome_design(outcome, repeated)
    folds = make_folds(design, parse_cv("2x3", None))
    # Some rows neither train nor are tested, as in a learning curve.
    folds.folds[0] = replace(folds.folds[0], train=folds.folds[0].train[5:])
    scored = Runner(design, make_candidate(design, "auto")).run(folds)
    assert 33 <= len(inverses) <= 36
    for fold, ours in zip(folds.folds, scored, strict=True):
        held_out, scores = fitted_apart(design, fold, design.targets.values)
        np.testing.assert_allclose(ours.held_out, held_out, atol=1e-8)
        np.testing.assert_allclose(ours.scores, scores, atol=1e-8)


@pytest.mark.parametrize("shares", [True, False], ids=["shared", "apart"])
@pytest.mark.parametrize("outcome", ["three classes", "stages", "number"])
def test_permutations_as_columns_equal_separate_fits(outcome, shares, monkeypatch):
    monkeypatch.setattr(view_ridges, "sharing_pays", lambda *_: shares)
    monkeypatch.setattr(crossval, "_SCORES_AT_ONCE", 200)  # Several tasks.
    design = connectome_design(outcome, repeated=True)
    folds = make_folds(design, parse_cv("1x3", None))
    shuffles = np.random.default_rng(0).permuted(np.tile(design.targets.values, (3, 1)), axis=1)
    permuted = Runner(design, make_candidate(design, "auto")).permute(folds, shuffles)
    for values, scores in zip(shuffles, permuted):
        for fold in folds.folds:
            np.testing.assert_allclose(scores[0, fold.test], fitted_apart(design, fold, values)[1], atol=1e-8)


@pytest.mark.parametrize("repeated", [False, True], ids=["single", "repeated"])
@pytest.mark.parametrize("lengths", [False, True], ids=["one length", "lengths"])
def test_two_classes_ranked_at_once_follow_the_whole_head(repeated, lengths, inverses, monkeypatch):
    design = connectome_design("two classes", repeated, lengths)
    folds = make_folds(design, parse_cv("1x3", None))
    shuffles = np.random.default_rng(0).permuted(np.tile(design.targets.values, (30, 1)), axis=1)
    shuffles[:2] = design.targets.values, 1 - design.targets.values
    runner = Runner(design, make_candidate(design, "auto"))
    assert any(scored.notes for scored in runner.run(folds)) == lengths
    with monkeypatch.context() as patch:
        patch.delattr(crossval, "learn_parts")
        at_once = runner.permute(folds, shuffles)
    monkeypatch.setattr(view_ridges.ViewRidges, "solves_folds", False)
    one_by_one = runner.permute(folds, shuffles)
    for fold in folds.folds:
        for ours, theirs in zip(at_once[:, 0, fold.test, 1], one_by_one[:, 0, fold.test, 1]):
            assert np.corrcoef(ours, theirs)[0, 1] == pytest.approx(1, abs=1e-12)


def test_stacks_with_lacking_inputs_and_regions_are_the_same_solved_together(inverses, monkeypatch):
    X, y = simulated("connectomes", 40, effect=1)
    counts = np.exp(6 * simulated("connectomes", 40, effect=1, seed=1)[0]).round()
    counts[::4] = np.nan
    counts[1, 3] = counts[1, :, 3] = np.nan
    cohort = Cohort.from_arrays({"fmri": X, "dwi": counts}, {"y": y})
    design = make_design(cohort, Plan(label="y", positive="patient"))
    folds = make_folds(design, parse_cv("1x3", None))
    lacking = ~design.inputs["dwi"].available
    folds.folds[0] = replace(folds.folds[0], test=folds.folds[0].test[lacking[folds.folds[0].test]])
    shuffles = np.random.default_rng(0).permuted(np.tile(design.targets.values, (2, 1)), axis=1)
    runner = Runner(design, make_candidate(design, "auto"))

    def scores():
        whole = folds.gather([each.scores for each in runner.run(folds)])
        return np.concatenate([whole[None], runner.permute(folds, shuffles)])

    together = scores()
    assert inverses
    monkeypatch.setattr(view_ridges.ViewRidges, "solves_folds", False)
    np.testing.assert_allclose(together, scores(), atol=1e-7)


def test_a_row_that_trains_twice_counts_twice(inverses):
    design = connectome_design("number")
    folds = make_folds(design, parse_cv("1x3", None))
    train = folds.folds[0].train
    folds.folds[0] = replace(folds.folds[0], train=np.append(train, train[:5]))
    ours = Runner(design, make_candidate(design, "auto")).run(folds)[0]
    np.testing.assert_allclose(ours.scores, fitted_apart(design, folds.folds[0], design.targets.values)[1])


def test_probes_are_made_when_a_fold_first_needs_them(monkeypatch):
    design = connectome_design("two classes", lengths=True)
    folds = make_folds(design, parse_cv("1x3", None))
    [measured] = design.inputs.values()
    overlap = np.flatnonzero((measured.frames > 55) & (measured.frames < 72))
    matched = replace(
        folds, folds=[replace(folds.folds[0], train=np.setdiff1d(overlap, folds.folds[0].test))]
    )
    runner = Runner(design, make_candidate(design, "auto"))
    lazy = [*runner.run(matched), *runner.run(folds)]
    assert not lazy[0].notes
    assert lazy[1].notes
    monkeypatch.setattr(crossval, "needs_probes", lambda *_: True)
    runner = Runner(design, make_candidate(design, "auto"))
    for ours, theirs in zip(lazy, [*runner.run(matched), *runner.run(folds)]):
        np.testing.assert_allclose(ours.scores, theirs.scores, atol=1e-9)


def test_a_fold_is_blind_to_the_values_and_outcomes_of_rows_that_it_does_not_train_on(inverses):
    design = connectome_design("number")
    folds = make_folds(design, parse_cv("1x3", None))
    others = folds.folds[0].test[1:]
    [(name, measured)] = design.inputs.items()
    values = measured.values.copy()
    values[others] = simulated("connectomes", len(others), effect=5, seed=1)[0]
    outcome = design.targets.values.copy()
    outcome[folds.folds[0].test] += 1000
    changed = replace(
        design,
        inputs={name: replace(measured, values=values)},
        targets=replace(design.targets, values=outcome),
    )
    before, after = (Runner(each, make_candidate(each, "auto")).run(folds)[0] for each in (design, changed))
    assert inverses
    np.testing.assert_allclose(before.held_out, after.held_out, atol=1e-8)
    np.testing.assert_allclose(before.estimates[0], after.estimates[0], atol=1e-8)


def test_folds_are_solved_apart_where_one_subject_holds_all_the_variance(inverses):
    X, _ = simulated("connectomes", 30)
    design = make_design(Cohort.from_arrays(X, {"y": np.arange(30.0)}), Plan(target="y"))
    [measured] = design.inputs.values()
    measured.values[1:] = X[1] + 1e-5 * (X[1:] - X[1])
    folds = make_folds(design, parse_cv("1x3", None))
    scored = Runner(design, make_candidate(design, "auto")).run(folds)
    assert not inverses
    assert all(np.isfinite(each.scores).all() for each in scored)


@pytest.mark.parametrize("cv", ["1x3", "loo"])
@pytest.mark.parametrize(
    ("model", "kind"), [("auto", "regional"), ("glrt-published", "regional"), ("auto", "connectomes")]
)
def test_the_true_outcome_as_a_permutation_ranks_subjects_as_the_study_does(model, kind, cv):
    design = make_design(simulated_cohort(kind, effect=1), Plan(label="group", positive="patient"))
    folds = make_folds(design, parse_cv(cv, None))
    runner = Runner(design, make_candidate(design, model))
    whole = folds.gather([scored.scores for scored in runner.run(folds)])[0, :, 1]
    short_cut = runner.permute(folds, design.targets.values[None])[0, 0, :, 1]
    for group in np.unique(folds.groups):
        rows = folds.groups[0] == group
        assert np.array_equal(np.argsort(whole[rows]), np.argsort(short_cut[rows]))
