"""The entropy kernel beside batched NumPy, and reading edge lists beside ``numpy.loadtxt``."""

from functools import partial

import numpy as np
import peers
from common import arguments, measure, print_comparisons, same

import eigenbrain
from eigenbrain.simulate import simulate_connectomes

#: For each number of regions, enough subjects to take some seconds.
KERNEL_SUBJECTS = {19: 400, 64: 150, 116: 100, 200: 50, 400: 32, 1000: 16}
#: Those of a public set of mouse connectomes: subjects, regions and the share of pairs with an edge.
EDGE_LISTS = (32, 332, 0.66)


def simulated_graphs(regions, subjects):
    matrices = simulate_connectomes(subjects, regions).data * (1 - np.eye(regions))
    return (matrices > np.quantile(matrices, 0.6, axis=(1, 2), keepdims=True)).astype(np.float64)


def own_kernel(graphs, jobs=1):
    return eigenbrain.EntropyKernel(n_jobs=jobs).fit_transform(graphs)


def kernel(regions, data, scratch):
    graphs = simulated_graphs(regions, KERNEL_SUBJECTS[regions])
    ours = measure(own_kernel, graphs, rounds=2)
    return ours, measure(peers.numpy_entropy_kernel, graphs, threads=1, rounds=2), same(1e-9)


def two_cores(data, scratch):
    graphs = simulated_graphs(116, 300)
    return measure(own_kernel, graphs, 2), measure(own_kernel, graphs), same(1e-15)


def own_edges(paths):
    sheet = {"participant_id": [path.stem for path in paths]}
    with eigenbrain.running(jobs=1):
        return eigenbrain.Cohort.read(sheet, connectomes=paths[0].with_name("{id}.edgelist")).data[0]


def numpy_edges(paths):
    tables = [np.loadtxt(path) for path in paths]
    return tables[0]


def same_edges(matrix, table):
    first, second, weights = table.T
    return same(1e-12)(matrix[first.astype(int), second.astype(int)], weights)


def edge_lists(data, scratch):
    n_subjects, n_regions, density = EDGE_LISTS
    generator = np.random.default_rng(0)
    pairs = np.column_stack(np.triu_indices(n_regions, 1))
    paths = [scratch / f"mouse{number:02}.edgelist" for number in range(n_subjects)]
    for path in paths:
        ends = pairs[generator.random(len(pairs)) < density]
        counts = np.ceil(generator.lognormal(4, 2, len(ends)))
        np.savetxt(path, np.column_stack([ends, counts]), fmt="%d %d %.1f")
    return measure(own_edges, paths), measure(numpy_edges, paths), same_edges


JOBS = {
    f"kernel-{n}": (f"Entropy kernel, {n} regions, one core", "NumPy `eigvalsh`", partial(kernel, n))
    for n in KERNEL_SUBJECTS
} | {
    "two-cores": ("Entropy kernel, 116 regions, two cores", "our one core", two_cores),
    "edge-lists": ("32 simulated edge lists to a checked cohort, one core", "`loadtxt` alone", edge_lists),
}


def main():
    names, data = arguments(__doc__, JOBS)
    print_comparisons([JOBS[name] for name in names], data)


if __name__ == "__main__":
    main()
