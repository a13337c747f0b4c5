"""Trained models: their files, and what they do with new subjects."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SAVABLE, quick_settings, simulated, simulated_cohort

from eigenbrain import (
    Cohort,
    GLRTClassifier,
    InputError,
    connectivity,
    load_model,
    make_model,
    predict,
    save_model,
    train,
)
from eigenbrain.models.catalogue import BY_TAG
from eigenbrain.storage.upgrades import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"
NAMES = [f"r{n}" for n in range(12)]


def trained(cohort, **options):
    return train(cohort, "group", positive="patient", jobs=1, **options)


def stored_cases():
    for path in sorted(FIXTURES.glob("format-*/expected.json")):
        for name, case in json.loads(path.read_text()).items():
            yield pytest.param(path.with_name(name), case, id=f"{path.parent.name}-{name}")


@pytest.mark.parametrize(("path", "case"), list(stored_cases()))
def test_saved_files_open_with_the_same_scores(path, case, monkeypatch):
    monkeypatch.chdir(path.parent)
    model = load_model(path)
    cohort = Cohort.read(case["participants"], like=model, **case["read"])
    table = predict(model, cohort).predictions
    estimates = table.filter(
        regex="^probability_" if "probabilities" in case else "^(predicted|lower|upper)$"
    )
    # That file holds weights of 1e11, which show each processor's own round-off.
    tolerance = 1e-4 if path.name == "isolated-graphs.entropy-kernel.eigenbrain" else 1e-9
    assert np.allclose(estimates, case.get("probabilities") or case["ranges"], rtol=0, atol=tolerance)


@pytest.mark.parametrize(("name", "kind"), SAVABLE)
def test_an_estimator_survives_its_file(tmp_path, name, kind):
    X, y = simulated(kind, classes=("a", "b", "c"))
    save_model(estimator := make_model(name, kind).fit(X, y), tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert np.allclose(model.predict_proba(X), estimator.predict_proba(X), atol=1e-12)
    assert np.array_equal(model.predict(X), estimator.predict(X))


def test_every_estimator_has_a_file_of_the_current_format():
    models = map(load_model, FIXTURES.glob(f"format-{FORMAT_VERSION}/*.eigenbrain"))
    assert {part.estimator for model in models for part in model.parts.values()} == set(BY_TAG)


@pytest.mark.parametrize(("name", "kept"), [("auto", 0), ("tangent", 0), ("svm", 0), ("entropy-kernel", 31)])
def test_a_file_holds_no_id_and_subjects_only_for_kernels(tmp_path, name, kept):
    cohort = simulated_cohort("connectomes", 31, participant_id=[f"secret{n}" for n in range(31)])
    assert trained(cohort, model=name, out=tmp_path / "model").kept_subjects == kept
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not any(b"secret" in archive.read(part) for part in archive.namelist())
        shapes = [np.load(archive.open(part)).shape for part in archive.namelist() if part.endswith(".npy")]
    shapes.remove((31, 32))  # The fingerprints.
    assert any(31 in shape for shape in shapes) == bool(kept)


def test_damaged_newer_and_foreign_files(tmp_path):
    model = trained(simulated_cohort(), out=(path := tmp_path / "model"))
    content = path.read_bytes()
    for damaged in (content[:-50], content[:200] + bytes(8) + content[208:], b"text"):
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            load_model(tmp_path / "damaged")
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("eigenbrain.json", json.dumps({"format_version": 99, "written_by": "9.0"}))
    with pytest.raises(InputError, match="newer"):
        load_model(tmp_path / "newer")
    with pytest.raises(InputError, match="not an eigenbrain model"):
        save_model(model, tmp_path / "damaged")
    assert (tmp_path / "damaged").read_bytes() == b"text"


def test_neural_baselines_are_not_saved():
    with pytest.raises(InputError, match="evaluation only"):
        trained(simulated_cohort(), model="gcn", settings={"gcn": quick_settings("gcn")})


@pytest.mark.parametrize("kind", ["regional", "connectomes"])
def test_regions_are_aligned_by_name(kind):
    X, y = simulated(kind)
    model = trained(Cohort.from_arrays(X, {"group": y}, regions=NAMES))
    turned = X[:, ::-1, ::-1] if kind == "connectomes" else X[:, ::-1]
    assert np.allclose(
        model.predict_proba(Cohort.from_arrays(turned, regions=NAMES[::-1])), model.predict_proba(X)
    )
    with pytest.raises(InputError, match="absent: r0; extra: other"):
        model.predict(Cohort.from_arrays(X, regions=["other", *NAMES[1:]]))


def test_dataframes_are_aligned_by_column(tmp_path):
    X, y = simulated("regional")
    frame = pd.DataFrame(X[..., 0], columns=NAMES)
    save_model(estimator := GLRTClassifier().fit(frame, y), tmp_path / "model")
    assert np.allclose(
        load_model(tmp_path / "model").predict_proba(frame[NAMES[::-1]]), estimator.predict_proba(frame)
    )


def test_flags_mark_only_the_odd_subjects():
    model = trained(simulated_cohort(subjects=60, site=np.arange(60) // 30), site="site")
    X, _ = simulated("regional", 40, seed=1)
    X[1, :3], X[2] = np.nan, X[2] * 3
    flags = predict(model, Cohort.from_arrays(X, {"site": ["new"] + ["0"] * 39})).flags
    assert flags[:3] == [
        ["unseen site (new)"],
        ["poor coverage (75% of regions)"],
        ["unlike the training set"],
    ]
    assert sum(map(bool, flags[3:])) <= 1


@pytest.mark.parametrize("name", ["auto", "tangent", "entropy-kernel"])
def test_singular_matrices_work_at_prediction_only(name):
    short = connectivity(np.random.default_rng(0).normal(size=(6, 12)))
    assert np.isfinite(trained(simulated_cohort("connectomes"), model=name).predict_proba(short[None])).all()


def test_weak_z_values_are_read_alike_alone_and_in_a_batch():
    X, y = simulated("connectomes")
    z = np.arctanh(X * (1 - np.eye(12)))
    z[0, 0, 1] = z[0, 1, 0] = 1.5
    model = trained(cohort := Cohort.from_arrays(z, {"group": y}))
    assert np.allclose(
        model.predict_proba(Cohort.from_arrays(z[1:2], like=model)), model.predict_proba(cohort)[1]
    )


def test_a_model_of_whole_headings_takes_a_table_that_was_read_as_regions_and_features():
    X, y = simulated("regional")
    headings = [f"{region} {feature}" for region in NAMES for feature in ("volume", "thickness")]
    model = trained(Cohort.from_arrays(X.reshape(30, -1), {"group": y}, regions=headings, columns="*"))
    split = Cohort.from_arrays(X[:, ::-1], regions=NAMES[::-1], features=("volume", "thickness"))
    assert model.imaging["regional"].regions == tuple(headings)
    assert np.allclose(model.predict_proba(split), model.predict_proba(X.reshape(30, -1)))
