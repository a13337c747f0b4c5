"""Procedures that give publishable scores on data with no signal must end at chance, or be refused."""

import numpy as np
import pytest
from helpers import CASES, NEURAL, cohort_of, quick_settings, simulated
from model_helpers import NUMBER_CASES, simulated_scores

from eigenbrain import Cohort, InputError, connectivity, evaluate
from eigenbrain.data.inputs import Voxels
from eigenbrain.features.graphs import Graph


def noise(seed, subjects=60, regions=20):
    return np.random.default_rng(seed).normal(size=(subjects, regions))


def auto(X, columns, **options):
    options = {"positive": 1, "models": "auto", "cv": "1x5", "jobs": 1} | options
    return evaluate(X if isinstance(X, Cohort) else Cohort.from_arrays(X, columns), "y", **options).metrics[
        "models"
    ]


def test_two_scans_of_each_person():
    def study(seed, **options):
        persons = np.repeat(np.arange(40), 2)
        X = noise(seed, 40)[persons] + 0.2 * noise(seed + 99, 80)
        return auto(X, {"participant_id": persons, "y": persons % 2}, **options)["auto"]

    with pytest.raises(InputError, match="person="):
        study(0)
    results = [study(seed, person="participant_id") for seed in range(8)]
    assert np.mean([own["auc"] for own in results]) == pytest.approx(0.5, abs=0.08)
    assert sum(sum(row.values()) for row in results[0]["confusion"].values()) == pytest.approx(40)


def test_many_features_and_all_tuning_stay_at_chance():
    results = [
        auto(noise(seed, regions=60), {"y": np.arange(60) % 2}, models="logistic,svm,auto")
        for seed in range(6)
    ]
    assert np.mean([own["auc"] for result in results for own in result.values()]) == pytest.approx(
        0.5, abs=0.08
    )


@pytest.mark.parametrize(
    ("kind", "model"), [("regional", "auto"), ("connectomes", "auto"), ("connectomes", "entropy-kernel")]
)
def test_shuffled_labels_average_chance_under_leave_one_out(kind, model):
    def study(seed):
        labels = np.random.default_rng(seed).permutation(np.arange(30) < 12).astype(int)
        return auto(simulated(kind, seed=seed)[0], {"y": labels}, cv="loo", models=model)[model]["auc"]

    assert np.mean([study(seed) for seed in range(25)]) == pytest.approx(0.5, abs=0.09)


def confounded(seed):
    """Four sites that differ in their features, with 80% or 20% patients, and no disease signal."""
    sites = np.repeat(np.arange(4), 30)
    labels = (np.arange(120) % 5 > 0) == (sites % 2 == 0)
    return noise(seed, 120) + noise(seed + 99, 4)[sites], {"y": labels.astype(int), "site": sites}


@pytest.mark.parametrize(
    "options", [{}, {"harmonise": True}, {"cv": "loo", "models": "glrt-published"}], ids=str
)
def test_site_alone_explains_a_confounded_cohort(options):
    name = options.get("models", "auto")
    results = [
        auto(*confounded(seed), site="site", **options)[name] for seed in range(1 if "cv" in options else 5)
    ]
    assert not any(own["imaging_adds"] for own in results)
    assert np.mean([own["covariates_auc"] for own in results]) == pytest.approx(0.8, abs=0.07)
    assert np.mean([own["added_auc"] for own in results]) == pytest.approx(0, abs=0.07)
    assert np.mean([own["held_out_sites"]["auc"] for own in results]) == pytest.approx(0.5, abs=0.12)


def test_permutations_stay_within_site():
    own = auto(*confounded(0), site="site", permutations=19)["auto"]
    assert own["auc"] > 0.7
    assert own["p_value"] > 0.05


def test_regression_removes_an_effect_that_is_only_age():
    labels = np.arange(120) % 2
    age = 2 * labels + noise(1, 120)[:, 0]
    X, columns = noise(0, 120) + age[:, None] * noise(2, 1), {"y": labels, "age": age}
    plain, adjusted = (auto(X, columns, covariates="age", regress=flag)["auto"] for flag in (False, True))
    assert plain["auc"] > 0.8
    assert not plain["imaging_adds"]
    assert adjusted["auc"] < 0.65


def test_scan_length_does_not_pose_as_signal():
    def study(seed):
        generator, labels = np.random.default_rng(seed), np.arange(80) % 2
        frames = np.where(labels, 40, 400)
        X = [connectivity(generator.normal(size=(n, 15)) + generator.normal(size=(n, 1))) for n in frames]
        return auto(Cohort.from_arrays(np.array(X), {"y": labels}, frames=frames), None)["auto"]["auc"]

    assert np.mean([study(seed) for seed in range(4)]) == pytest.approx(0.5, abs=0.1)


def replace_first_subject(X, others):
    if isinstance(X, Voxels):
        X.values[0] = others.values[1]
        X.voxels[0] = others.voxels[1]
    else:
        X[0] = others[1]


ADJUSTED = {"site": "site", "covariates": "age", "regress": True, "harmonise": True}


@pytest.mark.parametrize(
    ("name", "kind", "settings", "options"),
    [
        *((name, kind, {}, {}) for name, kind in CASES),
        *((name, "connectomes", {}, ADJUSTED) for name in ("auto", "tangent", "covariates")),
        ("auto", "regional", {}, ADJUSTED),
        *((name, "voxels", {}, ADJUSTED) for name in ("auto", "voxel-svm")),
        ("entropy-kernel", "connectomes", {"threshold": "cohort"}, {}),
        ("entropy-kernel", "connectomes", {"landmarks": 20}, {}),
    ],
    ids=str,
)
def test_a_test_subject_changes_nothing_that_its_fold_fitted(name, kind, settings, options):
    def others(change):
        X, y = simulated(kind)
        columns = {"y": y, "fold": np.arange(30) % 3, "site": np.arange(30) // 15, "age": noise(0, 30)[:, 0]}
        if change:
            y[0] = y[1]
            columns["age"][0] = 9
            replace_first_subject(X, simulated(kind, seed=5)[0])
            if kind == "graphs" and name not in NEURAL:  # A network has an input for each node label.
                X[0] = Graph(X[0].adjacency, ("unseen",) * len(X[0].adjacency))
        chosen = {"models": name, "settings": {name: quick_settings(name) | settings}} | options
        table = evaluate(
            cohort_of(X, columns), "y", positive="patient", cv="column:fold", jobs=1, **chosen
        ).predictions
        return table[(table.fold == 0) & (table.participant_id != "1")][
            ["score", "probability_patient"]
        ].to_numpy()

    assert np.allclose(others(change=False), others(change=True), atol=1e-8)


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [
        *((name, kind, {}) for name, kind in NUMBER_CASES),
        *(("auto", kind, ADJUSTED) for kind in ("regional", "voxels", "connectomes")),
        ("cpm", "connectomes", ADJUSTED),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::eigenbrain.EigenbrainWarning")
def test_a_test_subject_changes_no_other_s_number_or_range(name, kind, options):
    def others(change):
        X, y = simulated_scores(kind)
        columns = {"y": y, "fold": np.arange(30) // 10, "site": np.arange(30) % 2, "age": noise(0, 30)[:, 0]}
        if change:
            y[0] = 5
            columns["age"][0] = 9
            replace_first_subject(X, simulated(kind, seed=5)[0])
        chosen = {"site": "none"} | options
        result = evaluate(cohort_of(X, columns), target="y", models=name, cv="column:fold", jobs=1, **chosen)
        rows = result.predictions.query("fold == 0 and participant_id != '1'")
        return rows[["predicted", "lower", "upper"]].to_numpy()

    assert np.allclose(others(change=False), others(change=True), rtol=0, atol=1e-7)


@pytest.mark.parametrize("outcome", [{"label": "y", "positive": 1}, {"target": "score"}], ids=str)
def test_scans_without_an_effect_stay_at_chance(outcome):
    def study(seed):
        scans, _ = simulated("voxels", 40, effect=0, seed=seed)
        cohort = cohort_of(scans, {"y": np.arange(40) % 2, "score": noise(seed + 99, 40)[:, 0]})
        metrics = evaluate(cohort, models="auto", cv="1x5", jobs=1, **outcome).headline_metrics
        return metrics["auc"] - 0.5 if "label" in outcome else metrics["r"] / 2

    assert np.mean([study(seed) for seed in range(12)]) == pytest.approx(0, abs=0.08)


def test_many_sites_do_not_drown_a_telling_covariate():
    columns = {
        "y": (labels := np.arange(120) % 2),
        "age": 1.2 * labels + noise(1, 120)[:, 0],
        "site": [f"s{n // 4}" for n in range(120)],
    }
    alone, with_sites = (
        auto(noise(0, 120), columns, models="covariates", covariates=c) for c in ("age", "age,site")
    )
    assert with_sites["covariates"]["auc"] == pytest.approx(alone["covariates"]["auc"], abs=0.02)
