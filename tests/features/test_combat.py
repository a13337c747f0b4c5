import numpy as np
import pandas as pd
import pytest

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
