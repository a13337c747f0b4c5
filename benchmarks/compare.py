"""``compare`` beside nilearn and bctpy, and its error rates where nothing differs.

The peers take minutes, so they run a share of the permutations, and their time is scaled up.
"""

import contextlib
import io

import numpy as np
import pandas as pd
from common import arguments, hardware, load, measure, print_header, print_row
from scipy import stats

import eigenbrain
from eigenbrain.options.comparison import EDGE_P, PERMUTATIONS

NILEARN_PERMUTATIONS = 1000
BCTPY_PERMUTATIONS = 50
NULL_STUDIES = 1000
COVARIATES = ["age", "sex", "mean_fd"]


def complete_autism(data):
    """The autism cohort without the regions that anyone lacks, which the peers cannot take."""
    cohort, _ = load("Autism", data)
    sheet = pd.DataFrame({name: cohort.column(name) for name in ["diagnosis", "site", *COVARIATES]})
    sheet = sheet.astype({"age": float, "mean_fd": float})
    is_complete = cohort.only_input.present.all(0)
    return cohort.data[:, is_complete][:, :, is_complete], sheet


def own(matrices, sheet, options):
    cohort = eigenbrain.Cohort.from_arrays(matrices, sheet)
    result = eigenbrain.compare(cohort, "diagnosis", positive="autism", **options)
    return result.statistics, result.components


def nilearn(matrices, sheet, adjusted, count, jobs):
    from nilearn.mass_univariate import permuted_ols

    confounds = None
    if adjusted:
        confounds = pd.get_dummies(sheet[["site", *COVARIATES]], drop_first=True).to_numpy(float)
    edges = matrices[:, *np.triu_indices(matrices.shape[1], 1)]
    tested = (sheet.diagnosis == "autism").to_numpy(float)
    found = permuted_ols(
        tested, edges, confounds, n_perm=count, random_state=0, n_jobs=jobs, output_type="dict"
    )
    return found["t"][0], 10 ** -found["logp_max_t"][0]


def bctpy(matrices, sheet, count):
    import bct

    is_patient = (sheet.diagnosis == "autism").to_numpy()
    threshold = stats.t.isf(EDGE_P / 2, len(sheet) - 2)
    with contextlib.redirect_stdout(io.StringIO()):
        groups = (matrices[is_patient].T, matrices[~is_patient].T)
        marked = bct.nbs_bct(*groups, threshold, k=count, tail="left", seed=0)[1]
    return np.bincount(marked[np.triu_indices(len(marked), 1)].astype(int))[1:].max()


def scaled_up(run, count):
    """The time of all permutations, from that of a tenth of ``count`` and of all; and the latter's result."""
    few = count // 10
    start = run(few)
    longer = run(count)
    return start.seconds + (longer.seconds - start.seconds) * (PERMUTATIONS - few) / (
        count - few
    ), longer.result


def print_times(job, peer, ours, seconds, agreement):
    print_row(job, peer, f"{ours.seconds:.3g}", f"{seconds:.3g}", f"{seconds / ours.seconds:.0f}x", agreement)


def edges(data):
    print_header("Job", "Peer", "Ours (s)", "Peer (s)", "Ratio", "Results")
    matrices, sheet = complete_autism(data)
    cases = {"no covariates": {"site": "none"}, "site and three covariates": {"covariates": COVARIATES}}
    for title, options in cases.items():
        ours = measure(own, matrices, sheet, options, rounds=1)
        inputs = (matrices, sheet, "covariates" in options)
        # The peer gets the better of a process on each core, and one process with every BLAS thread.
        runs = [
            scaled_up(
                lambda count, jobs=jobs, inputs=inputs: measure(nilearn, *inputs, count, jobs, rounds=1),
                NILEARN_PERMUTATIONS,
            )
            for jobs in (-1, 1)
        ]
        seconds, (t, p_fwe) = min(runs, key=lambda run: run[0])
        table = ours.result[0]
        agreement = (
            f"t within {np.abs(table.t - t).max():.0e}; "
            f"{(table.p_fwe <= 0.05).sum()} against {(p_fwe <= 0.05).sum()} edges pass"
        )
        print_times(f"{len(table):,} edges, {title}", "`permuted_ols`", ours, seconds, agreement)


def components(data):
    print_header("Job", "Peer", "Ours (s)", "Peer (s)", "Ratio", "Results")
    matrices, sheet = complete_autism(data)
    ours = measure(own, matrices, sheet, {"site": "none", "jobs": 1}, rounds=1)
    seconds, size = scaled_up(
        lambda count: measure(bctpy, matrices, sheet, count, rounds=0), BCTPY_PERMUTATIONS
    )
    own_size = ours.result[1].query("mean_effect < 0").connections.max()
    agreement = f"largest component {own_size} against {size} edges"
    print_times("The network-based statistic, one core", "`nbs_bct`", ours, seconds, agreement)


def shuffled_sites(matrices, sheet, generator):
    """Real scans with their gaps. Labels are drawn at a rate that differs by site and rises with age."""
    rows = generator.choice(len(sheet), 120, replace=False)
    sheet = sheet.iloc[rows]
    rates = generator.normal(size=sheet.site.nunique())[pd.factorize(sheet.site)[0]] + stats.zscore(sheet.age)
    return matrices[rows], sheet.assign(patient=generator.logistic(rates) > 0, person=rows)


def _repeated(matrices, sheet, generator, rows, n_scans):
    """Simulated repeats: each person's matrix, averaged with that of another who is used nowhere else."""
    persons = rows[: len(n_scans)].repeat(n_scans)
    others = rows[len(n_scans) :][: len(persons)]
    return (matrices[persons] + matrices[others]) / 2, sheet.iloc[persons].assign(person=persons)


def shuffled_repeats(matrices, sheet, generator):
    n_scans = generator.integers(1, 4, 80)
    scans, sheet = _repeated(matrices, sheet, generator, generator.permutation(len(sheet)), n_scans)
    return scans, sheet.assign(patient=(generator.random(80) < 0.5).repeat(n_scans))


def lopsided_repeats(matrices, sheet, generator):
    is_patient = np.arange(80) < 20
    n_scans = np.where(is_patient, 1, 3)
    scans, sheet = _repeated(matrices, sheet, generator, generator.permutation(len(sheet)), n_scans)
    return scans, sheet.assign(patient=is_patient.repeat(n_scans))


def paired(matrices, sheet, generator):
    scans, sheet = _repeated(matrices, sheet, generator, generator.permutation(len(sheet)), np.full(40, 2))
    return scans, sheet.assign(patient=np.arange(80) % 2 == 1)


NULLS = {
    "120 persons; labels go with site and age": shuffled_sites,
    "80 persons with 1 to 3 scans each": shuffled_repeats,
    "20 patients with 1 scan, 60 controls with 3": lopsided_repeats,
    "40 persons, before and after": paired,
}


def errors(data):
    print_header(
        "Random labels", "Studies", "Any p_fwe ≤ 0.05", "Any component", "Any p_fdr ≤ 0.05", "p ≤ 0.05"
    )
    cohort, _ = load("Autism", data)
    matrices = cohort.data[:, 2::4, 2::4]
    sheet = pd.DataFrame({"site": cohort.column("site"), "age": cohort.column("age").astype(float)})
    options = {"covariates": "age", "person": "person", "permutations": 199, "edge_p": 0.01, "jobs": 1}
    for title, draw in NULLS.items():
        generator = np.random.default_rng(0)
        found = []
        for seed in range(NULL_STUDIES):
            study = eigenbrain.Cohort.from_arrays(*draw(matrices, sheet, generator))
            result = eigenbrain.compare(study, "patient", positive=True, seed=seed, **options)
            table = result.statistics.dropna(subset="p")
            passing = [(p <= 0.05).any() for p in (table.p_fwe, result.components.p_fwe, table.p_fdr)]
            found.append([*passing, (table.p <= 0.05).mean()])
        print_row(title, NULL_STUDIES, *(f"{share:.1%}" for share in np.mean(found, axis=0)))


JOBS = {"edges": edges, "components": components, "errors": errors}


def main():
    names, data = arguments(__doc__, JOBS)
    print(hardware())
    for name in names:
        JOBS[name](data)


if __name__ == "__main__":
    main()
