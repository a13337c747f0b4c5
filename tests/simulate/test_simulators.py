import numpy as np
import pytest

from eigenbrain import Cohort, InputError, predict, train
from eigenbrain.simulate import (
    simulate_atlas,
    simulate_connectomes,
    simulate_regional,
    simulate_scan,
    simulate_series,
)
from eigenbrain.simulate.files import demo_files
from eigenbrain.storage.results import ResultFolder


def test_the_effect_is_in_standard_deviations_and_only_where_planted():
    cohort = simulate_regional(4000, regions=10, features=1, effect=1.5)
    controls = cohort.data[cohort.labels == "control", :, 0]
    patients = cohort.data[cohort.labels == "patient", :, 0]
    expected = np.zeros(10)
    expected[cohort.planted] = 1.5
    assert np.allclose((controls.mean(0) - patients.mean(0)) / controls.std(0), expected, atol=0.15)


@pytest.mark.parametrize("simulate", [simulate_regional, simulate_series, simulate_connectomes])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("subjects", 0),
        ("regions", 2.5),
        ("effect", np.nan),
        ("classes", ["one"]),
        ("classes", "ab"),
        ("classes", ["a", "a"]),
        ("seed", -1),
    ],
)
def test_a_design_that_cannot_be_simulated_is_refused(simulate, name, value):
    with pytest.raises(InputError, match=name):
        simulate(**{name: value})


def test_an_atlas_has_every_region_or_is_refused():
    assert np.array_equal(np.unique(simulate_atlas(10, 8)[0]), np.arange(11))
    with pytest.raises(InputError, match="empty"):
        simulate_atlas(100, 40)


@pytest.mark.parametrize("uptake", [np.ones(9), np.ones((10, 2)), np.full(10, np.nan)])
def test_a_scan_needs_one_value_for_each_region(uptake):
    with pytest.raises(InputError, match="uptake"):
        simulate_scan(simulate_atlas(10, 8)[0], uptake)


def test_the_demos_new_subjects_include_a_clear_control_and_a_clear_patient(tmp_path):
    ResultFolder(tmp_path, "demo", []).publish(demo_files())
    folder = tmp_path / "simulated-pet"
    reading = {"images": folder / "scans/{id}.nii.gz", "atlas": folder / "atlas.nii.gz"}
    model = train(
        Cohort.read(folder / "participants.csv", **reading), "diagnosis", positive="patient", jobs=1
    )
    table = predict(model, Cohort.read(folder / "new.csv", **reading), jobs=1).predictions
    control, patient, doubtful, _ = table.probability_patient
    assert control < 0.2 < doubtful < 0.8 < patient
