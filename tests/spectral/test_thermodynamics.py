import mpmath
import numpy as np
import pytest
from helpers import random_graph

from eigenbrain import InputError, spectral

RANDOM = random_graph(np.random.default_rng(0), 10, 0.6)
GRAPHS = {
    "empty": np.zeros((6, 6)),
    "complete": np.ones((7, 7)),
    "disconnected": np.kron(np.eye(2), RANDOM),
    "random": RANDOM,
}
ENERGIES = spectral.laplacian_spectrum(RANDOM)
STATISTICS = ("bose-einstein", "fermi-dirac", "maxwell-boltzmann")


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("beta", [0.01, 1, 1000])
@pytest.mark.parametrize("count", [0.1, 1, 10_000])
def test_bosons_match_high_precision(graph, beta, count):
    energies = spectral.laplacian_spectrum(GRAPHS[graph]).round(14).clip(0)
    energies -= energies.min()  # μ lies so close below the lowest level that only 0 leaves it its digits.
    mu = float(spectral.chemical_potential(energies, beta, count))
    with mpmath.workdps(50):
        n = [1 / mpmath.expm1(beta * (mpmath.mpf(level) - mu)) for level in energies]
        entropy = sum((1 + x) * mpmath.log1p(x) - x * mpmath.log(x) for x in n)
    assert float(sum(n)) == pytest.approx(count, rel=1e-11)
    assert spectral.thermal_entropy(energies, beta, count) == pytest.approx(float(entropy), rel=1e-11)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("beta", [0.01, 1, 1000])
@pytest.mark.parametrize("count", [0.1, 1, 2, 5.5])
def test_fermions_sum_to_their_number(graph, beta, count):
    n = spectral.occupations(spectral.laplacian_spectrum(GRAPHS[graph]), beta, count, "fermi-dirac")
    assert n.sum() == pytest.approx(count, rel=1e-9)
    assert n.max() <= 1


def test_fermions_need_room():
    with pytest.raises(InputError, match="particles"):
        spectral.occupations(ENERGIES, 1, 10, "fermi-dirac")


def slope(function, at):
    return (function(at + 1e-5) - function(at - 1e-5)) / 2e-5


@pytest.mark.parametrize("statistics", STATISTICS)
def test_potentials_are_derivatives_of_the_free_energy(statistics):
    def free(beta, count):
        return spectral.free_energy(ENERGIES, beta, count, statistics)

    state = (ENERGIES, 2.0, 3.0, statistics)
    assert spectral.thermal_entropy(*state) == pytest.approx(-slope(lambda t: free(1 / t, 3), 0.5))
    assert spectral.chemical_potential(*state) == pytest.approx(slope(lambda n: free(2, n), 3))
    assert spectral.energy(*state) == pytest.approx(slope(lambda b: b * free(b, 3), 2))


@pytest.mark.parametrize(("statistics", "sign"), [("bose-einstein", -1), ("fermi-dirac", 1)])
def test_grand_partition_function_is_a_product_over_levels(statistics, sign):
    state = (ENERGIES, 2.0, 3.0, statistics)
    factors = (1 + sign * np.exp(-2 * (ENERGIES - spectral.chemical_potential(*state)))) ** sign
    assert spectral.partition_function(*state) == pytest.approx(factors.prod())


def test_entropies_without_temperature_match_closed_forms():
    assert spectral.von_neumann_entropy(spectral.laplacian_spectrum(np.ones((7, 7)))) == pytest.approx(
        np.log(6)
    )
    assert spectral.von_neumann_entropy(np.zeros(4)) == 0
    degrees, size = RANDOM.sum(1), len(RANDOM)
    by_degrees = 1 - 1 / size - (RANDOM / np.outer(degrees, degrees)).sum() / size**2
    assert spectral.han_entropy(ENERGIES) == pytest.approx(by_degrees)
