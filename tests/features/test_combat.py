import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from eigenbrain import ComBat, InputError


@pytest.fixture
def sited():
    generator = np.random.default_rng(0)
    sites = np.repeat([0, 1, 2], [15, 20, 25])
    age = generator.normal(60, 8, 60)
    X = generator.normal(size=(60, 14)) * (1 + sites[:, None]) + generator.normal(size=(3, 14))[sites]
    return X + 0.05 * age[:, None], sites, age


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("with_age", [False, True])
def test_matches_neurocombat(sited, with_age):
    peer = pytest.importorskip("neuroCombat").neuroCombat
    X, sites, age = sited
    table = pd.DataFrame({"site": sites, "age": age})
    expected = peer(X.T, table, "site", continuous_cols=["age"] if with_age else [])
    ours = ComBat().fit_transform(X, sites=sites, covariates=age if with_age else None)
    assert np.allclose(ours, expected["data"].T, atol=1e-5)


def test_one_subject_alone_and_an_unseen_site(sited):
    X, sites, _ = sited
    combat = ComBat().fit(X, sites=sites)
    assert np.allclose(combat.transform(X[:1], sites=sites[:1]), combat.transform(X, sites=sites)[:1])
    assert np.array_equal(combat.transform(X[:1], sites=["new"]), X[:1])


def test_a_site_is_the_same_as_a_whole_number_or_a_float(sited):
    X, sites, _ = sited
    combat = ComBat().fit(X, sites=sites)
    assert np.array_equal(combat.transform(X, sites=sites.astype(float)), combat.transform(X, sites=sites))


@pytest.mark.parametrize("method", ["fit", "transform"])
@pytest.mark.parametrize("name", ["X", "sites", "covariates"])
@pytest.mark.parametrize("fault", ["NaN", "too short", "one value"])
def test_what_it_cannot_take_is_refused(sited, method, name, fault):
    arguments = dict(zip(["X", "sites", "covariates"], sited))
    combat = ComBat().fit(**arguments)
    with_gap = arguments[name].astype(float)
    with_gap[3] = np.nan
    arguments[name] = {"NaN": with_gap, "too short": arguments[name][1:], "one value": "a"}[fault]
    with pytest.raises(InputError):
        getattr(combat, method)(**arguments)


def test_other_columns_than_in_training_are_refused(sited):
    X, sites, age = sited
    combat = ComBat().fit(X, sites=sites, covariates=age)
    with pytest.raises(InputError, match="13 features"):
        combat.transform(X[:, 1:], sites=sites, covariates=age)
    with pytest.raises(InputError, match="covariates differ"):
        combat.transform(X, sites=sites)


@pytest.mark.parametrize("as_frame", [True, False])
def test_a_pipeline_is_scored_with_the_sites_in_a_column(sited, as_frame):
    X, sites, age = sited
    labels = X[:, 0] > np.median(X[:, 0])
    table = np.column_stack([X, age, sites])
    combat = ComBat(site_column=-1, covariate_columns=[-2])
    if as_frame:
        table = pd.DataFrame(X).add_prefix("region").assign(age=age, site=[f"site{site}" for site in sites])
        combat = ComBat(site_column="site", covariate_columns=["age"])
    splits = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, labels))
    scores = cross_val_score(
        make_pipeline(combat, LogisticRegression()), table, labels, cv=splits, scoring="roc_auc"
    )

    expected = []
    for train, test in splits:
        fitted = ComBat().fit(X[train], sites=sites[train], covariates=age[train])
        harmonised = fitted.transform(X, sites=sites, covariates=age)
        model = LogisticRegression().fit(harmonised[train], labels[train])
        expected.append(roc_auc_score(labels[test], model.decision_function(harmonised[test])))
    assert np.allclose(scores, expected)


def test_without_sites_it_says_how_a_pipeline_can_give_them(sited):
    X, sites, _ = sited
    with pytest.raises(InputError, match="site_column="):
        ComBat().fit(X, sites=sites).transform(X)
    with pytest.raises(InputError, match="all be in X"):
        ComBat(site_column=0).fit(X, sites=sites)
    with pytest.raises(InputError, match="no column 'site'"):
        ComBat(site_column="site").fit(X)
