"""Permutations take short cuts, which must change no figure."""

import numpy as np
import pytest
from helpers import simulated_cohort

from eigenbrain.options.plan import Plan
from eigenbrain.study.candidates import make_candidate
from eigenbrain.study.crossval import Runner
from eigenbrain.study.design import make_design
from eigenbrain.study.folding import make_folds
from eigenbrain.study.splits import parse_cv


@pytest.mark.parametrize("cv", ["1x3", "loo"])
@pytest.mark.parametrize("model", ["auto", "glrt-published"])
def test_the_true_outcome_as_a_permutation_ranks_subjects_as_the_study_does(model, cv):
    design = make_design(simulated_cohort(effect=1), Plan(label="group", positive="patient"))
    folds = make_folds(design, parse_cv(cv, None))
    runner = Runner(design, make_candidate(design, model))
    whole = folds.gather([scored.scores for scored in runner.run(folds)])[0, :, 1]
    short_cut = runner.permute(folds, design.targets.values[None])[0, 0, :, 1]
    for group in np.unique(folds.groups):
        rows = folds.groups[0] == group
        assert np.array_equal(np.argsort(whole[rows]), np.argsort(short_cut[rows]))
