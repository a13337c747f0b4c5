"""The site column, and the baseline that imaging has to add to."""

import numpy as np
import pandas as pd
import pytest
from helpers import simulated_cohort

from eigenbrain import Cohort, evaluate, load_model, train
from eigenbrain.options.plan import Plan
from eigenbrain.study.design.design import make_design

SITES = np.repeat(["north", "south"], 15)


def study(cohort, **options):
    return evaluate(cohort, "group", positive="patient", models="auto", cv="1x3", jobs=1, **options).metrics


@pytest.mark.parametrize("heading", ["site", "Site", "SITE_ID"])
def test_a_site_column_is_used_unless_declined(heading):
    cohort = simulated_cohort(**{heading: SITES})
    unasked = study(cohort)
    assert unasked["models"] == study(cohort, site=heading)["models"]
    assert any('site="none"' in note for note in unasked["notes"])
    assert list(study(cohort, site="none")["models"]) == ["auto"]


def test_a_site_column_can_be_the_outcome_or_a_regressor():
    cohort = simulated_cohort(site=SITES)
    assert list(evaluate(cohort, "site", positive="north", models="auto", cv="1x3").metrics["models"]) == [
        "auto"
    ]
    assert "held_out_sites" in study(cohort, covariates="site", regress=True)["models"]["auto"]


def test_subjects_without_a_site_are_kept():
    sites = np.where(np.arange(30) < 4, "NA", SITES)
    by_site = study(simulated_cohort(site=sites))["models"]["auto"]["by_site"]
    assert sum(by_site["n/a"]["persons"].values()) == 4


def bent(shape, n_subjects, seed):
    """Covariates, and a class that follows from them in a way that no line finds."""
    generator = np.random.default_rng(seed)
    age = generator.uniform(20, 80, n_subjects).round(1)
    sex = generator.choice(["F", "M"], n_subjects)
    scanner = generator.integers(1, 10, n_subjects)
    is_ill = {"U": np.abs(age - 50) > 15, "codes": scanner % 2 == 0, "crossed": (age > 50) == (sex == "F")}[
        shape
    ]
    columns = {"ill": is_ill, "age": age, "sex": sex, "scanner": scanner}
    return Cohort.from_arrays(generator.normal(size=(n_subjects, 8)), columns)


@pytest.mark.parametrize("shape", ["U", "codes", "crossed"])
def test_the_baseline_bends(tmp_path, shape):
    options = {"positive": True, "covariates": "age,sex,scanner", "model": "covariates"}
    train(bent(shape, 150, seed=0), "ill", out=tmp_path / "model", **options)
    new = bent(shape, 300, seed=1)
    assert np.mean(load_model(tmp_path / "model").predict(new) == new.column("ill")) > 0.9


def test_head_motion_joins_the_baseline_and_is_not_regressed_out():
    generator = np.random.default_rng(0)
    is_ill = np.arange(30) % 2
    sheet = {
        "participant_id": np.arange(30),
        "group": np.where(is_ill, "patient", "control"),
        "age": np.arange(30) // 2,
    }
    confounds = [
        pd.DataFrame(
            {
                "trans_x": generator.normal(size=40),
                "framewise_displacement": (1 + ill) * generator.random(40) / 5,
            }
        )
        for ill in is_ill
    ]
    cohort = Cohort.read(sheet, timeseries=generator.normal(size=(30, 40, 6)), confounds=confounds)
    assert study(cohort)["models"]["covariates"]["auc"] > 0.9
    design = make_design(cohort, Plan(label="group", positive="patient", covariates="age", regress=True))
    assert design.baseline.regions == ("age", "head motion")
    assert design.adjustment.confounds(cohort).covariates.shape == (30, 1)
    named = make_design(cohort, Plan(label="group", positive="patient", covariates="mean_fd"))
    assert named.baseline.regions == ("mean_fd",)


def test_train_says_when_covariates_are_unused():
    cohort = simulated_cohort(age=np.arange(30) + 50)
    options = {"positive": "patient", "covariates": "age"}
    assert "does not use the covariates age" in " ".join(train(cohort, "group", **options).notes)
    assert not train(cohort, "group", regress=True, **options).notes
    with pytest.raises(TypeError, match="cv"):
        train(cohort, "group", positive="patient", cv="loo")
