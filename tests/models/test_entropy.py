import networkx as nx
import numpy as np
import pytest
from helpers import plain_entropy, random_graph, simulated
from model_helpers import modular
from scipy import sparse
from scipy.linalg import block_diag
from sklearn.metrics import roc_auc_score

from eigenbrain import EigenbrainWarning, EntropyKernel, EntropyKernelClassifier, make_model
from eigenbrain.models.bases import principal_axes
from eigenbrain.spectral import jensen_shannon_divergence
from eigenbrain.spectral.entropies import ENTROPIES

GENERATOR = np.random.default_rng(0)
GRAPHS = np.array([random_graph(GENERATOR, 9, density) for density in np.linspace(0, 1, 11)])


def plain_kernel(graphs, unite):
    own = np.array([plain_entropy(graph) for graph in graphs])
    unions = np.array([[plain_entropy(unite(first, second)) for second in graphs] for first in graphs])
    return np.log(2) - unions + (own + own[:, None]) / 2


@pytest.mark.parametrize(
    ("graphs", "unite"),
    [
        (GRAPHS, np.maximum),
        (GRAPHS * np.add.outer(np.arange(9), np.arange(9)), np.add),
        ([graph[: 3 + n % 6, : 3 + n % 6] for n, graph in enumerate(GRAPHS)], block_diag),
    ],
    ids=["binary", "weighted", "different sizes"],
)
def test_kernel_matches_a_plain_reference(graphs, unite):
    kernel, expected = EntropyKernel(), plain_kernel(graphs, unite)
    assert np.abs(kernel.fit_transform(graphs) - expected).max() < 1e-9
    assert np.abs(kernel.transform(graphs[2:4]) - expected[2:4]).max() < 1e-9


@pytest.mark.parametrize("entropy", ENTROPIES)
@pytest.mark.parametrize("union", ["edge", "mean", "disjoint"])
def test_kernel_is_log_two_less_the_divergence(entropy, union):
    divergences = jensen_shannon_divergence(GRAPHS[:-1], GRAPHS[1:], entropy, 3, 2, union)
    kernel = EntropyKernel(entropy, 3, 2, union, n_jobs=2).fit_transform(GRAPHS)
    assert np.allclose(np.diagonal(kernel, 1), np.log(2) - divergences)


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.coo_matrix, nx.from_numpy_array, np.triu])
def test_graphs_in_any_form(convert):
    assert np.allclose(
        EntropyKernel().fit_transform([convert(g) for g in GRAPHS]), EntropyKernel().fit_transform(GRAPHS)
    )


def test_a_negative_kernel_keeps_its_components():
    points = GENERATOR.normal(size=(12, 2))
    points -= points.mean(0)
    coordinates = -points @ points.T @ principal_axes(-points @ points.T)[0]
    assert np.allclose(coordinates @ coordinates.T, points @ points.T)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"threshold": "cohort"},
        {"threshold": 0.2},
        {"weighted": True},
        {"entropy": "han"},
        {"recalibrate": False, "beta": 10},
    ],
)
def test_each_variant_finds_a_difference_in_structure(settings):
    new, labels = modular(1)
    assert (
        roc_auc_score(labels, EntropyKernelClassifier(**settings).fit(*modular(0)).decision_function(new))
        > 0.9
    )


def test_landmarks_are_announced_and_keep_the_signal():
    with pytest.warns(EigenbrainWarning, match="Nyström"):
        model = EntropyKernelClassifier(landmarks=12).fit(*modular(0))
    assert len(next(iter(model.rule_.scorers.values())).subjects) == 12
    assert model.score(*modular(1)) > 0.85


def test_all_subjects_as_landmarks_is_exact():
    X, y = simulated("connectomes")
    exact, every = (
        EntropyKernelClassifier(landmarks=n).fit(X, y).decision_function(X) for n in (None, len(X))
    )
    assert np.allclose(exact, every)


@pytest.mark.parametrize("name", ["auto", "entropy-kernel"])
def test_an_isolated_node_has_energy_one(name):
    """A star's leaves have energy 1 too: with one leaf cut off, it keeps its spectrum."""
    star = nx.to_numpy_array(nx.star_graph(5))
    cut = star.copy()
    cut[0, 5] = cut[5, 0] = 0
    embedding = make_model(name, "graphs").embed([star, cut, GRAPHS[5]])
    rows = embedding.views["entropies"] if name == "auto" else embedding.pairs["comparison"].graphs
    assert np.allclose(rows[0], rows[1])
