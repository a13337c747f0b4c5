"""A saved model on a new cohort."""

import json
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, simulated
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_absolute_error, recall_score, roc_auc_score

from eigenbrain import (
    Cohort,
    GLRTClassifier,
    InputError,
    evaluate,
    load_model,
    predict,
    save_model,
    train,
    validate,
)
from eigenbrain.simulate import simulate_regional

SIMULATED = simulate_regional(subjects=200, effect=0.8)
SHEET = pd.DataFrame(
    {
        "participant_id": [f"s{row}" for row in range(200)],
        "group": SIMULATED.labels,
        "age": 60 + np.arange(200) % 17 + 15 * (np.arange(200) >= 100),
        "sex": np.take(["F", "M"], np.arange(200) // 3 % 2),
        "score": SIMULATED.data[:, :3, 0].sum(1),
    }
)
OLD = np.arange(100)
NEW = np.arange(100, 200)


def cohort_of(rows, data=SIMULATED.data, **columns):
    return Cohort.from_arrays(data[rows], SHEET.iloc[rows].assign(**columns))


@pytest.fixture(scope="module")
def model():
    return train(cohort_of(OLD), "group", positive="patient", covariates="age,sex")


@pytest.fixture(scope="module")
def result(model):
    return validate(model, cohort_of(NEW))


def test_metrics_are_scikit_learns_on_the_models_own_predictions(model, result):
    is_patient = SIMULATED.labels[NEW] == "patient"
    probabilities = model.predict_proba(cohort_of(NEW))[:, 1]
    log_odds = np.log(probabilities / (1 - probabilities))
    metrics = result.metrics["models"]["auto"]
    assert metrics["auc"] == pytest.approx(roc_auc_score(is_patient, probabilities))
    assert metrics["sensitivity"] == pytest.approx(recall_score(is_patient, probabilities > 0.5))
    slope = LogisticRegression(C=np.inf, tol=1e-8).fit(log_odds[:, None], is_patient).coef_[0, 0]
    assert metrics["calibration_slope"] == pytest.approx(slope, abs=0.01)
    assert list(metrics["subgroups"]) == ["age", "sex"]
    assert list(result.predictions.columns[:4]) == ["participant_id", "model", "label", "predicted"]


def test_without_an_effect_it_is_not_said_to_beat_chance(model, result):
    shuffled = np.random.default_rng(0).permutation(SIMULATED.labels[NEW])
    assert "not shown to be better" in validate(model, cohort_of(NEW, group=shuffled)).verdict()[0]
    assert "not shown" not in result.verdict()[0]


def test_the_cohorts_differences_are_measured(result):
    [age] = [row for row in result.metrics["cohorts"]["traits"] if row["name"] == "age"]
    old = SHEET.age[OLD]
    new = SHEET.age[NEW]
    expected = (new.mean() - old.mean()) / np.sqrt((new.var(ddof=0) + old.var(ddof=0)) / 2)
    assert age["standardised_difference"] == pytest.approx(expected)
    assert "This cohort differs from the training set in age." in result.verdict()


def test_another_scanner_shows_as_a_shift(model):
    shifted = SIMULATED.data + 1.5 * SIMULATED.data.std(0)
    result = validate(model, cohort_of(NEW, shifted))
    [shift] = result.metrics["cohorts"]["imaging_shift"].values()
    assert shift["median"] == pytest.approx(1.5, abs=0.15)
    assert "the values of" in str(result)


@pytest.mark.parametrize("kind", ["regional", "connectomes"])
@pytest.mark.parametrize("decimals", [15, 4])
def test_one_training_subject_is_found_under_another_id_and_rounded(kind, decimals):
    data, labels = simulated(kind, 60)
    model = train(Cohort.from_arrays(data[:40], {"group": labels[:40]}), "group", positive=labels[1])
    rows = [7, *range(40, 60)]
    sheet = {"participant_id": [f"new{row}" for row in rows], "group": labels[rows]}
    with pytest.raises(InputError, match=r"trained on 1 of these scans.*: new7\."):
        validate(model, Cohort.from_arrays(data[rows].round(decimals), sheet))
    assert "none of these" in validate(model, Cohort.from_arrays(data[40:], {"group": labels[40:]})).overlap


def test_a_lone_training_subject_is_found(model):
    with pytest.raises(InputError, match="trained on 1"):
        validate(model, cohort_of([3]))


def test_resampled_scans_of_training_subjects_are_found(data):
    folder = data / "pet_alzheimer"
    sheet = pd.read_csv(folder / "participants.csv")
    scans = folder / "scans_4mm/{id}.nii.gz"
    model = train(Cohort.read(sheet[::2], regional=folder / "regional.csv"), "Group", positive="AD")
    cohort = Cohort.read(sheet, images=scans, atlas=data / "atlases/aal116/ROI_MNI_V4.nii")
    with pytest.raises(InputError, match="trained on 65 of"):
        validate(model, cohort)
    assert validate(model, cohort[1::2]).model_metrics["auc"] > 0.85


def test_several_finer_scans_of_a_small_training_set_are_found(data):
    folder = data / "pet_alzheimer"
    sheet = pd.read_csv(folder / "participants.csv").query("fold < 4")
    atlas = data / "atlases/aal116/ROI_MNI_V4.nii"
    coarse = Cohort.read(sheet, images=folder / "scans_4mm/{id}.nii.gz", atlas=atlas)
    model = train(coarse, "Group", positive="AD", model="glrt")
    fine = Cohort.read(
        folder / "participants_with_scans.csv", images=folder / "scans/smw{id}.hdr", like=model
    )
    with pytest.raises(InputError, match="trained on 11 of"):
        validate(model, fine)


def test_small_graphs_that_are_equal_by_chance_do_not_stop_it(data):
    cohort = Cohort.read(graphs=data / "graphs/MUTAG")
    model = train(cohort[::2])
    assert validate(model, cohort[1::2]).model_metrics["auc"] > 0.8
    with pytest.raises(InputError, match="trained on"):
        validate(model, cohort[::2])


def test_the_file_holds_no_id_and_too_few_numbers_to_give_a_subject_back(model, tmp_path):
    save_model(model, tmp_path / "model")
    [fingerprints] = load_model(tmp_path / "model").training_set.fingerprints.values()
    assert fingerprints.subjects.shape[1] <= SIMULATED.data[0].size / 2
    assert "s17" not in repr(model.training_set)


def test_notes_that_name_subjects_stay_out_of_the_file(tmp_path):
    cohort = replace(cohort_of(OLD), notes=("Files with no row in the sheet: s999.nii",))
    model = train(cohort, "group", positive="patient", out=tmp_path / "model")
    assert "s999" in model.cohort_notes[0]
    with ZipFile(tmp_path / "model") as archive:
        assert not [name for name in archive.namelist() if b"s999" in archive.read(name)]


def test_a_format_1_model_says_that_it_cannot_check(monkeypatch):
    monkeypatch.chdir(ROOT / "tests/fixtures/format-1")
    name, case = next(
        item
        for item in json.loads(Path("expected.json").read_text()).items()
        if "regional" in item[1]["read"]
    )
    model = load_model(name)
    cohort = Cohort.read(case["participants"], like=model, **case["read"])
    labels = np.resize(model.classes_, len(cohort))
    cohort = replace(cohort, sheet=cohort.sheet.with_columns({"truth": labels}))
    assert "cannot check" in validate(model, cohort, "truth").verdict()[-1]


def test_a_bare_estimator_needs_the_name_of_its_outcome(tmp_path):
    labels = (SIMULATED.labels == "patient").astype(int)
    save_model(GLRTClassifier().fit(SIMULATED.data[OLD], labels[OLD]), tmp_path / "model")
    cohort = cohort_of(NEW, group=labels[NEW])
    with pytest.raises(InputError, match="Name it with label="):
        validate(tmp_path / "model", cohort)
    assert validate(tmp_path / "model", cohort, "group", out=tmp_path / "out").model_metrics["auc"] > 0.7


def test_a_number_is_validated(tmp_path):
    model = train(cohort_of(OLD), target="score")
    result = validate(model, cohort_of(NEW), out=tmp_path)
    expected = mean_absolute_error(SHEET.score[NEW], model.predict(cohort_of(NEW)))
    assert result.model_metrics["mae"] == pytest.approx(expected)
    with pytest.raises(InputError, match="target="):
        validate(model, cohort_of(NEW), "group")


def test_labels_that_the_model_does_not_know_stop_it_until_they_are_left_out(model, result):
    labels = np.char.upper(SIMULATED.labels[NEW].astype(str))
    assert validate(model, cohort_of(NEW, group=labels)).model_metrics["auc"] == result.model_metrics["auc"]
    labels[:10] = "MCI"
    with pytest.raises(InputError, match='has MCI.*classes="control,patient"'):
        validate(model, cohort_of(NEW, group=labels))
    assert len(validate(model, cohort_of(NEW, group=labels), classes="control,patient").predictions) == 90


def test_a_cohort_of_patients_alone_has_a_sensitivity_and_no_auc(model, tmp_path):
    result = validate(model, cohort_of(NEW[SIMULATED.labels[NEW] == "patient"]), out=tmp_path)
    assert "sensitivity" in result.model_metrics
    assert "auc" not in result.model_metrics


def test_the_command_writes_what_python_returns(model, result, run, tmp_path):
    save_model(model, tmp_path / "model")
    SHEET.iloc[NEW].assign(sex="<b>").to_csv(tmp_path / "sheet.csv", index=False)
    regions = cohort_of(NEW).description
    columns = [f"{region}__{feature}" for region in regions.regions for feature in regions.features]
    table = pd.DataFrame(SIMULATED.data[NEW].reshape(100, -1), SHEET.participant_id[NEW], columns)
    table.to_csv(tmp_path / "values.csv")
    files = [tmp_path / "model", tmp_path / "sheet.csv", "--regional", tmp_path / "values.csv"]
    printed = run("validate", *files, "--out", tmp_path / "out")
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["models"]["auto"]["auc"] == pytest.approx(result.model_metrics["auc"])
    assert metrics["command"].startswith(f"eigenbrain validate {tmp_path / 'model'} ")
    assert "sex: <b>" in printed
    assert "sex: &lt;b&gt;" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_results_show_as_tables_in_a_notebook(model):
    cohort = cohort_of(NEW, group=np.char.add(SIMULATED.labels[NEW].astype(str), "<i>"))
    evaluation = evaluate(cohort, "group", positive="patient<i>", models="glrt", cv="1x3")
    for shown in (evaluation, validate(model, cohort_of(NEW)), predict(model, cohort)):
        assert "<table" in shown._repr_html_()
        assert "<i>" not in shown._repr_html_()
    assert f"{evaluation.headline_metrics['auc']:.3f} (" in evaluation._repr_html_().partition("<table")[2]


def test_an_outcome_under_another_heading_is_asked_for(model):
    cohort = Cohort.from_arrays(SIMULATED.data[NEW], SHEET.iloc[NEW].rename(columns={"group": "dx"}))
    with pytest.raises(InputError, match="no column group.*label="):
        validate(model, cohort)
    assert validate(model, cohort, "dx").model_metrics["auc"] > 0.7
