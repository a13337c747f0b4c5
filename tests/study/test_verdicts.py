"""Verdicts, subgroups and learning curves, on studies whose answer is known."""

import networkx as nx
import numpy as np
import pytest
from helpers import DATA, simulated, simulated_cohort
from sklearn.metrics import recall_score

from eigenbrain import Cohort, InputError, evaluate, load_model, train, validate
from eigenbrain.data.participants import read_sheet
from eigenbrain.study.metrics.subgroups import groups_of

QUICK = {"models": "auto", "cv": "3x4", "jobs": 1}
NOT_SHOWN = "not shown to be better than chance"


def noise(n_subjects, seed=0, n_regions=10):
    return np.random.default_rng([seed, 7]).normal(size=(n_subjects, n_regions))


def study(values, columns, **options):
    return evaluate(Cohort.from_arrays(values, columns), **QUICK | options)


@pytest.mark.parametrize("effect", [0, 1])
def test_a_number(effect):
    generator = np.random.default_rng(0)
    score = generator.normal(size=60)
    columns = {"score": score, "age": generator.uniform(60, 80, 60)}
    result = study(
        noise(60) + effect * score[:, None], columns, target="score", covariates="age", permutations=19
    )
    assert (NOT_SHOWN not in str(result)) == bool(effect)
    assert ("Imaging adds to age" in str(result)) == bool(effect)
    assert (result.headline_metrics["p_value"] == 0.05) == bool(effect)
    assert "guessing the mean gives" in str(result)


def test_without_an_effect_the_interval_and_p_value_of_r_do_not_share_its_lean():
    results = [
        study(
            noise(40, seed, 60),
            {"score": noise(40, 100 + seed)[:, 0]},
            target="score",
            cv="2x5",
            permutations=3,
        )
        for seed in range(20)
    ]
    metrics = [result.headline_metrics for result in results]
    assert np.mean([each["r"] for each in metrics]) < 0
    assert sum(each["intervals"]["r"][0] <= 0 <= each["intervals"]["r"][1] for each in metrics) >= 17
    assert np.mean([result.study.null_values["auto"] for result in results]) == pytest.approx(0, abs=0.06)


@pytest.mark.parametrize("effect", [0, 1])
def test_stages(effect):
    stage = np.arange(60) % 3
    result = study(noise(60) + effect * stage[:, None], {"stage": stage}, label="stage", order="0,1,2")
    assert (NOT_SHOWN not in str(result)) == bool(effect)
    assert ("0 from 2 (AUC" in str(result)) == bool(effect)
    assert "weighted kappa" in str(result)


def test_several_classes_are_told_apart_by_pairs():
    labels = np.resize(["A", "C", "F"], 75)
    result = study(noise(75) + (labels == "C")[:, None], {"group": labels}, label="group")
    told, confused = result.verdict()[1].split("It is not shown to tell")
    assert "A from C" in told
    assert "C from F" in told
    assert confused.startswith(" A from F")


@pytest.mark.parametrize("effect", [0, 1])
def test_several_inputs(effect):
    ill = np.arange(80) % 2
    values = {"pet": noise(80) + effect * ill[:, None], "mri": noise(80, seed=1)}
    verdict = str(study(values, {"ill": ill}, label="ill", positive=1))
    assert ("The input pet adds to the rest" in verdict) == bool(effect)
    assert "The input mri is not shown to add" in verdict


def test_noise_adds_nothing_to_covariates_on_which_groups_were_matched():
    columns = {"ill": np.arange(60) % 2, "age": np.arange(60) // 2 + 50, "sex": np.arange(60) // 2 % 2}
    results = [
        study(noise(60, seed), columns, label="ill", positive=1, covariates="age,sex", cv="2x5", seed=seed)
        for seed in range(8)
    ]
    metrics = [result.headline_metrics for result in results]
    assert results[0].metrics["models"]["covariates"]["auc"] < 0.5
    assert min(each["covariates_auc"] for each in metrics) == pytest.approx(0.5)
    assert np.mean([each["added_auc"] for each in metrics]) < 0.02
    assert not any(each["imaging_adds"] for each in metrics)


@pytest.mark.parametrize("effect", [0, 1])
@pytest.mark.parametrize("column", ["age", "scanner"])
def test_imaging_adds_only_what_a_bent_covariate_does_not_explain(column, effect):
    generator = np.random.default_rng(0)
    columns = {"age": generator.uniform(20, 80, 150), "scanner": np.arange(150) % 3 + 1}
    risk = {"age": ((columns["age"] - 50) / 30) ** 2, "scanner": 0.2 + 0.6 * (columns["scanner"] == 2)}[
        column
    ]
    ill = generator.random(150) < risk
    values = noise(150) + (4 * risk + effect * ill)[:, None]
    result = study(values, columns | {"ill": ill}, label="ill", positive=True, covariates=column)
    assert result.beats_chance
    assert result.headline_metrics["imaging_adds"] == bool(effect)


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (np.arange(48, 88), ["under 70", "70 and over"]),
        (np.linspace(0.01, 0.28, 40), ["under 0.15", "0.15 and over"]),
        (np.linspace(18, 92, 300), ["under 50", "50 to under 70", "70 and over"]),
        (np.r_[np.zeros(30), np.arange(10) * 5 + 5], ["under 5", "5 and over"]),
        (np.arange(40) % 9 + 1, list("123456789")),
        (np.resize(["M", "female", "F"], 9), ["F", "M"]),
    ],
)
def test_a_column_is_cut_sensibly(values, names):
    groups = groups_of(read_sheet({"participant_id": np.arange(len(values)), "x": values}), "x")
    assert list(groups) == names
    assert (sum(groups.values()) == 1).all()


def test_subgroups_show_a_model_that_fails_the_old():
    ill = np.arange(120) % 2
    age = np.linspace(50, 89, 120)
    columns = {"ill": ill, "age": age, "clinic": np.resize(["a", "a", "b", "b", ""], 120)}
    values = noise(120) + (1.5 * np.maximum(ill, age >= 70))[:, None]
    result = study(values, columns, label="ill", positive=1, covariates="age", by="clinic")
    groups = result.headline_metrics["subgroups"]
    old = result.predictions.query("model == 'auto'")[np.tile(age >= 70, 3)]
    assert groups["age"]["70 and over"]["specificity"] == pytest.approx(
        recall_score(old.label, old.predicted, pos_label="0")
    )
    assert list(groups["clinic"]) == ["a", "b"]
    assert "Specificity differs with age" in str(result)
    assert "differs with clinic" not in str(result)


@pytest.mark.parametrize(("by", "message"), [("name", "has 60"), ("absent", "absent")])
def test_a_column_that_makes_no_subgroups_is_refused(by, message):
    cohort = simulated_cohort(subjects=60, name=[f"n{number}" for number in range(60)])
    with pytest.raises(InputError, match=message):
        evaluate(cohort, "group", positive="patient", by=by)


@pytest.mark.parametrize(
    ("n_regions", "effect", "answer"),
    [(600, 0.13, "would probably help"), (4, 2, "are unlikely to help much")],
)
def test_a_learning_curve_says_whether_more_subjects_would_help(n_regions, effect, answer):
    ill = np.arange(400) % 2
    values = noise(400, n_regions=n_regions) + effect * ill[:, None] * np.resize([1, -1], n_regions)
    result = study(
        values, {"ill": ill}, label="ill", positive=1, models="logistic", cv="1x4", learning_curve=True
    )
    points = result.headline_metrics["learning_curve"]["points"]
    assert [point["persons"] for point in points] == [38, 75, 150, 225, 300]
    assert points[-1]["value"] == pytest.approx(result.headline_metrics["auc"])
    assert f"More subjects {answer}: going from 150 to 300" in str(result)


def test_merged_classes_are_one_class(tmp_path):
    X, labels = simulated("regional", 48, effect=2, classes=("CN", "MCI", "MCI+", "AD"))
    cohort = Cohort.from_arrays(X, {"dx": labels, "plain": np.where(labels == "CN", "CN", "ill")})
    merged = evaluate(cohort, "dx", classes="CN,MCI+MCI++ad", positive="AD", **QUICK)
    plain = evaluate(cohort, "plain", positive="ill", **QUICK)
    assert merged.metrics["positive"] == "MCI+MCI++AD"
    assert merged.headline_metrics["auc"] == pytest.approx(plain.headline_metrics["auc"])
    assert not merged.metrics["notes"]
    train(cohort, "dx", classes="CN,MCI+,MCI+AD", order="CN,MCI+,MCI+AD", out=tmp_path / "model", jobs=1)
    model = load_model(tmp_path / "model")
    assert model.counts == {"CN": 12, "MCI+": 12, "MCI+AD": 24}
    assert list(model.outcome.values(cohort.sheet)[:4]) == [0, 2, 1, 2]
    with pytest.raises(InputError, match="AD in two classes"):
        evaluate(cohort, "dx", classes="CN+AD,MCI+AD", positive="MCI")


def test_rows_of_repeated_visits_carry_their_session():
    columns = {
        "participant_id": np.arange(40) // 2,
        "session": ["m00", "m12"] * 20,
        "ill": np.arange(40) // 2 % 2,
    }
    table = study(noise(40), columns, label="ill", positive=1, person="participant_id", cv="1x4").predictions
    assert not table.duplicated(["participant_id", "session"]).any()
    assert set(table.session) == {"m00", "m12"}


@pytest.mark.skipif(not DATA.exists(), reason="needs the public cohorts")
def test_on_pet_specificity_falls_with_age():
    folder = DATA / "pet_alzheimer"
    cohort = Cohort.read(folder / "participants.csv", regional=folder / "regional.csv")
    result = evaluate(cohort, "Group", positive="AD", by="Age", **QUICK | {"cv": "2x5"})
    groups = result.headline_metrics["subgroups"]["Age"]
    assert groups["under 70"]["specificity"] > 0.9
    assert groups["70 and over"]["specificity"] < 0.8


@pytest.mark.skipif(not DATA.exists(), reason="needs the public cohorts")
def test_on_eeg_the_two_dementias_are_not_told_apart():
    folder = DATA / "eeg_dementia"
    cohort = Cohort.read(next(folder.glob("participants.?sv")), connectomes=folder / "connectomes/{id}.csv")
    verdict = str(evaluate(cohort, "Group", **QUICK))
    assert "It tells A from C" in verdict
    assert "not shown to tell A from F" in verdict


def test_graphs_are_not_called_persons():
    graphs = [nx.watts_strogatz_graph(12 + n % 5, 4, [0.1, 0.6][n % 2], seed=n) for n in range(20)]
    cohort = Cohort.from_arrays(graphs, {"group": ["a", "b"] * 10})
    assert "in 20 graphs." in str(evaluate(cohort, "group", positive="b", models="auto", cv="1x2", jobs=1))


def test_a_fixed_model_is_judged_without_word_of_cross_validation():
    values = np.random.default_rng(0).normal(size=(80, 6))
    values[1::2, :2] += 2
    labels = np.array(["a", "b"] * 40)
    model = train(Cohort.from_arrays(values[:40], {"group": labels[:40]}), "group", positive="b", jobs=1)
    swapped = Cohort.from_arrays(values[40:], {"group": labels[40:][::-1]})
    assert "not shown to be better" in str(validate(model, swapped))
    assert "Cross-validation" not in str(validate(model, swapped))
    assert "Its sensitivity is" in str(validate(model, swapped[::2]))
