"""A graph's Bose-Einstein gas in a few numbers, and each node's share of them."""

from typing import NamedTuple

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.spectral.laplacians import hamiltonian
from eigenbrain.spectral.thermodynamics import chemical_potential, clean_energies, occupations

#: Warm enough for every level to take part. Near β = 10, the few lowest decide everything.
BETA = 1.0
N_PARTICLES = 1.0


class Measures(NamedTuple):
    """By name: a number for the whole graph, and where there is one, an array with a value for each node."""

    whole: dict[str, float]
    by_node: dict[str, Array]


def graph_measures(adjacency: Array, is_present: Array) -> Measures:
    """The entropy, energy, chemical potential and strength of one graph, whose weights are not negative.

    Node ``i`` has the share ``Σ_k U_ik² x_k`` of a sum ``Σ_k x_k`` over the levels. A node that is absent
    has no edges and no measures, but stays in the graph, since an entropy grows with the number of nodes.
    """
    energies, modes = np.linalg.eigh(hamiltonian(adjacency))
    energies = clean_energies(energies)
    particles = occupations(energies, beta=BETA, n_particles=N_PARTICLES)
    by_level = {
        "entropy": (1 + particles) * np.log1p(particles) - particles * np.log(particles),
        "energy": particles * energies,
    }
    whole = {name: float(terms.sum()) for name, terms in by_level.items()}
    by_node = {name: modes**2 @ terms for name, terms in by_level.items()}
    whole["chemical_potential"] = float(chemical_potential(energies, beta=BETA, n_particles=N_PARTICLES))
    # A missing partner counts as an average one, so that gaps do not lower every strength.
    by_node["strength"] = adjacency.sum(1) * divide(len(adjacency) - 1, is_present.sum() - 1)
    whole["strength"] = float(by_node["strength"][is_present].mean())
    return Measures(whole, {name: np.where(is_present, values, np.nan) for name, values in by_node.items()})
