import numpy as np
import pandas as pd
import pytest

from eigenbrain import ComBat


@pytest.fixture
def sited():
    generator = np.random.default_rng(0)
    sites, age = np.repeat([0, 1, 2], [15, 20, 25]), generator.normal(60, 8, 60)
    X = generator.normal(size=(60, 14)) * (1 + sites[:, None]) + generator.normal(size=(3, 14))[sites]
    return X + 0.05 * age[:, None], sites, age


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("with_age", [False, True])
def test_matches_neurocombat(sited, with_age):
    peer, (X, sites, age) = pytest.importorskip("neuroCombat").neuroCombat, sited
    expected = peer(
        X.T, pd.DataFrame({"site": sites, "age": age}), "site", continuous_cols=["age"] * with_age
    )
    ours = ComBat().fit_transform(X, sites=sites, covariates=age if with_age else None)
    assert np.allclose(ours, expected["data"].T, atol=1e-5)


def test_one_subject_alone_and_an_unseen_site(sited):
    X, sites, _ = sited
    combat = ComBat().fit(X, sites=sites)
    assert np.allclose(combat.transform(X[:1], sites=sites[:1]), combat.transform(X, sites=sites)[:1])
    assert np.array_equal(combat.transform(X[:1], sites=["new"]), X[:1])
