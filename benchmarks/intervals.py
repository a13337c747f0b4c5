"""Whether intervals cover, and how often verdicts and p-values claim what is not there, in simulation.

The truth is the procedure's mean figure on fresh persons, over many training sets of the folds' size. The
ideal width is that of the middle 95% of the studies' own estimates, taken as 3.92 standard deviations.
"""

import numpy as np
import simulated_studies as studies
from common import arguments, print_header, print_row
from joblib import Parallel, delayed
from simulated_studies import Population

from eigenbrain import Cohort, evaluate

N_STUDIES = 200
N_EMPTY_STUDIES = 100
N_TRAINING_SETS = 100
N_FRESH = 1000
_TESTED = {"permutations": 19, "cv": "1x5"}
#: The population, the number of persons, and other options than the defaults.
CLASSES = {
    "no effect, 40": (Population(0), 40, {}),
    "moderate, 40": (Population(0.9), 40, {}),
    "strong, 100": (Population(1.6), 100, {}),
    "25% patients, 150": (Population(0.9, shares=(0.75, 0.25)), 150, {}),
    "moderate, 600": (Population(0.7), 600, {}),
    "three scans each, 60": (Population(0.9, n_scans=3), 60, {}),
    "three stages, 90": (Population(0.7, shares=(1 / 3,) * 3), 90, {}),
    "sensitivity=0.9, 100": (Population(0.9), 100, {"threshold": "sensitivity=0.9"}),
    "one repeat, 60": (Population(0.9), 60, {"cv": "1x5"}),
}
NUMBERS = {
    "number, no effect, 40": (Population(0, shares=()), 40, {}),
    "number, 40": (Population(0.5, shares=()), 40, {}),
    "number, 300": (Population(0.5, shares=()), 300, {}),
}
CLASS_FIGURES = (
    "auc",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "f1",
    "brier",
    "paired",
    "added_auc",
)
NUMBER_FIGURES = ("r", "r2", "mae", "rmse", "paired", "added_r2")
#: Studies in which imaging knows nothing, or nothing beyond the covariates.
EMPTY = {
    "matched groups": (studies.matched, 60, {}),
    "U-shaped age": (studies.u_shaped_age, 150, {}),
    "scanner 1, 2, 3": (studies.coded_scanner, 150, {}),
    "number through age": (studies.number_through_age, 100, {}),
    "glrt-published, loo": (studies.no_effect, 40, {"models": "glrt-published", "cv": "loo"}),
    "classes": (studies.no_effect, 40, _TESTED),
    "balanced sites": (studies.balanced_sites, 32, _TESTED),
    "number": (studies.random_number, 40, _TESTED),
    "stages": (studies.random_stages, 45, _TESTED),
    "two inputs": (studies.two_empty_inputs, 40, _TESTED),
}


def figures_of(cohort, population, names, **options):
    """Names x (estimate, lower end, upper end). ``paired`` is the main metric less that of age alone."""
    metrics = evaluate(
        cohort, **population.options, models="auto", covariates="age", jobs=1, **options
    ).metrics
    paired = metrics["comparisons"][0][names[0]]
    values = metrics["models"]["auto"] | {"paired": paired["difference"]}
    intervals = values["intervals"] | {"paired": paired["interval"]}
    return [(values[name], *intervals[name]) if name in values else (np.nan,) * 3 for name in names]


def cross_validated(scenario, names, seed):
    population, n_persons, options = scenario
    return figures_of(population.cohort(n_persons, seed), population, names, seed=seed, **options)


def on_fresh_persons(scenario, names, seed):
    population, n_persons, options = scenario
    values, columns = population.draw(n_persons * 4 // 5, seed=[seed, 1])
    new_values, new_columns = population.draw(N_FRESH, seed=[seed, 2])
    new_columns["person"] += n_persons
    sheet = {name: np.concatenate([columns[name], new_columns[name]]) for name in columns}
    sheet["split"] = ["train"] * len(values) + ["test"] * len(new_values)
    cohort = Cohort.from_arrays(np.vstack([values, new_values]), sheet)
    return figures_of(cohort, population, names, **options | {"cv": "column:split"})


def over_seeds(function, count, *inputs):
    return np.array(Parallel(-1)(delayed(function)(*inputs, seed) for seed in range(count)), dtype=float)


def print_coverage(scenarios, names):
    print_header(f"Coverage of {N_STUDIES} studies, and width over the ideal", f"True {names[0]}", *names)
    for title, scenario in scenarios.items():
        truth = over_seeds(on_fresh_persons, N_TRAINING_SETS, scenario, names)[..., 0].mean(0)
        estimates, low, high = np.moveaxis(over_seeds(cross_validated, N_STUDIES, scenario, names), 2, 0)
        covered = ((low <= truth) & (truth <= high)).mean(0)
        widths = (high - low).mean(0) / (3.92 * estimates.std(0))
        cells = [
            "-" if np.isnan(width) else f"{share:.0%}, {width:.2f}" for share, width in zip(covered, widths)
        ]
        print_row(title, f"{truth[0]:.2f}", *cells)


def claims(scenario, seed):
    make, n_persons, options = scenario
    metrics = studies.run(make, n_persons, seed, **options).headline_metrics
    main, added, chance = ("r", "added_r2", 0) if "r" in metrics else ("auc", "added_auc", 0.5)
    low, high = metrics["intervals"][main]
    p_value = metrics.get("p_value")
    is_significant = np.nan if p_value is None else p_value <= 0.05
    additions = (metrics.get(added, np.nan), metrics.get("imaging_adds", np.nan))
    return metrics[main], low > chance, high < chance, *additions, is_significant


def print_claims(scenarios):
    titles = ("Mean AUC or r", "Above chance", "Below chance", "Mean added", "Imaging adds", "p ≤ 0.05")
    styles = (".3f", ".1%", ".1%", "+.3f", ".1%", ".1%")
    print_header(f"Claims in {N_EMPTY_STUDIES} studies where imaging adds nothing", "Persons", *titles)
    for title, scenario in scenarios.items():
        means = over_seeds(claims, N_EMPTY_STUDIES, scenario).mean(0)
        cells = ["-" if np.isnan(mean) else format(mean, style) for mean, style in zip(means, styles)]
        print_row(title, scenario[1], *cells)


def main():
    chosen, _ = arguments(__doc__, [*CLASSES, *NUMBERS, *EMPTY])
    classes, numbers, empty = (
        {title: table[title] for title in table if title in chosen} for table in (CLASSES, NUMBERS, EMPTY)
    )
    if classes:
        print_coverage(classes, CLASS_FIGURES)
    if numbers:
        print_coverage(numbers, NUMBER_FIGURES)
    if empty:
        print_claims(empty)


if __name__ == "__main__":
    main()
