"""``extract --measures``, against plain references."""

import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import plain_entropy, plain_spectrum, read_tsv, simulated, simulated_cohort
from scipy.linalg import expm, logm

from eigenbrain import Cohort, InputError, extract


def test_measures_are_those_of_the_positive_weights(tmp_path):
    cohort = simulated_cohort("connectomes", subjects=6)
    back = Cohort.read(**extract(cohort, tmp_path, measures="all"))
    whole = back.inputs["measures"]
    by_region = back.inputs["measures_by_region"]
    assert whole.description.features == ("entropy", "energy", "chemical_potential", "strength")
    assert by_region.description.features == ("entropy", "energy", "strength")
    assert (tmp_path / "connectomes.npz").exists()
    identity = np.eye(12)
    for matrix, [(entropy, energy, potential, strength)], shares in zip(
        cohort.data, whole.values, by_region.values
    ):
        weights = matrix.clip(0) * (1 - identity)
        hamiltonian = identity - weights / np.sqrt(np.outer(weights.sum(0), weights.sum(0)))
        particles = np.linalg.inv(expm(hamiltonian - potential * identity) - identity)
        assert np.trace(particles) == pytest.approx(1)
        assert entropy == pytest.approx(plain_entropy(weights, beta=1))
        assert energy == pytest.approx(np.trace(particles @ hamiltonian))
        assert strength == pytest.approx(weights.sum() / 12)
        entropies = (identity + particles) @ logm(identity + particles) - particles @ logm(particles)
        expected = [np.diag(entropies), np.diag(particles @ hamiltonian), weights.sum(1)]
        assert pytest.approx(np.array(expected)) == shares.T


def test_a_missing_region_has_no_measures_and_lowers_no_strength(tmp_path):
    matrices = np.array([0.3, 0.4, 0.5])[:, None, None] * (1 - np.eye(5)) + np.eye(5)
    matrices[0, 2] = matrices[0, :, 2] = np.nan
    extract(Cohort.from_arrays(matrices), tmp_path, measures=["Strength"])
    table = pd.read_csv(tmp_path / "measures_by_region.csv", index_col=0)
    assert table.iloc[0].tolist() == pytest.approx([1.2, 1.2, np.nan, 1.2, 1.2], nan_ok=True)
    assert pd.read_csv(tmp_path / "measures.csv").graph__strength.tolist() == pytest.approx([1.2, 1.6, 2])


def test_graphs_on_unrelated_nodes_have_whole_measures_only(tmp_path):
    graphs, _ = simulated("graphs", subjects=5)
    back = Cohort.read(**extract(Cohort.from_arrays(graphs), tmp_path, measures="chemical-potential"))
    for graph, potential in zip(graphs, back.data.ravel(), strict=True):
        assert (1 / np.expm1(plain_spectrum(graph.adjacency) - potential)).sum() == pytest.approx(1)


def test_each_input_with_graphs_gets_its_own_tables(tmp_path):
    first, second = (simulated("connectomes", subjects=8, seed=seed)[0] for seed in (0, 1))
    second[:2] = np.nan
    cohort = Cohort.from_arrays({"aal": first, "ho": second, "pet": simulated("regional", subjects=8)[0]})
    back = Cohort.read(**extract(cohort, tmp_path, measures="entropy"))
    assert list(back.inputs) == [
        "aal_measures",
        "aal_measures_by_region",
        "ho_measures",
        "ho_measures_by_region",
    ]
    assert back.inputs["ho_measures"].available.tolist() == [False] * 2 + [True] * 6


def test_what_has_no_measure_is_refused(tmp_path):
    with pytest.raises(InputError, match="only regional values"):
        extract(simulated_cohort(), tmp_path, measures="entropy")
    with pytest.raises(InputError, match="cannot be 'degree'"):
        extract(simulated_cohort("connectomes"), tmp_path, measures="degree")
    assert not list(tmp_path.iterdir())


def test_the_printed_command_compares_the_measures(run, tmp_path):
    extract(simulated_cohort("connectomes", subjects=40), tmp_path / "in")
    cohort = [tmp_path / "in/participants.tsv", "--connectomes", tmp_path / "in/connectomes.npz"]
    printed = run(
        "extract", *cohort, "--measures", "entropy,strength", "--jobs", 1, "--out", tmp_path / "out"
    )
    words = shlex.split(printed.splitlines()[-1])[1:]
    run(
        *words, "--label", "group", "--positive", "patient", "--permutations", 99, "--out", tmp_path / "tests"
    )
    table = read_tsv(tmp_path / "tests/statistics.tsv")
    assert table.input.value_counts().to_dict() == {"measures_by_region": 24, "measures": 2}
    assert table.p_fwe.min() == 0.01
