import numpy as np
import pytest

from eigenbrain import Cohort
from eigenbrain.maps.reference import find_reference

N_REGIONS = 40


def uptake(n_affected, change, *, n_subjects=80, unevenness=0.4, seed=0):
    """Simulated scans, in which patients' first regions change, each by its own amount."""
    generator = np.random.default_rng(seed)
    is_ill = np.arange(n_subjects) % 2
    values = np.linspace(0.8, 1.2, N_REGIONS) * generator.normal(1, 0.03, (n_subjects, N_REGIONS))
    extent = generator.normal(1, unevenness, (n_subjects, n_affected))
    values[:, :n_affected] *= 1 + change * is_ill[:, None] * extent
    return values, is_ill.astype(float)


def as_shares(values):
    sizes = np.linspace(1, 5, N_REGIONS)
    return Cohort.from_arrays(values / np.average(values, axis=1, weights=sizes)[:, None]).only_input


def changes(measured, is_ill):
    levels = measured.values[..., 0]
    return levels[is_ill == 1].mean(0) / levels[is_ill == 0].mean(0) - 1


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("n_affected", "change"), [(16, -0.2), (28, -0.2), (28, 0.3)])
def test_the_true_change_is_recovered_from_shares(n_affected, change, sign):
    values, is_ill = uptake(n_affected, change)
    shares = as_shares(values)
    truth = np.where(np.arange(N_REGIONS) < n_affected, change, 0)
    reference = find_reference(shares, sign * is_ill)
    assert reference.is_spared
    assert np.abs(changes(shares, is_ill) - truth).mean() > 0.025
    assert np.abs(changes(reference.applied(shares), is_ill) - truth).mean() < 0.015


def test_patients_who_are_all_alike_are_set_against_the_middle_regions():
    values, is_ill = uptake(8, -0.3, unevenness=0)
    shares = as_shares(values)
    assert np.abs(changes(find_reference(shares, is_ill).applied(shares), is_ill)[8:]).mean() < 0.01


@pytest.mark.parametrize("n_subjects", [12, 200])
def test_values_in_their_own_units_keep_a_global_change(n_subjects):
    values, is_ill = uptake(N_REGIONS, -0.1, n_subjects=n_subjects)
    assert find_reference(Cohort.from_arrays(values).only_input, is_ill) is None
