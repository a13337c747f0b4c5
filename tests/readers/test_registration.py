import nibabel
import numpy as np
import pytest
from helpers import sheet

from eigenbrain import Cohort
from eigenbrain.data.atlas import transformed

AFFINE = np.array([[-4.0, 0, 0, 46], [0, 4, 0, -46], [0, 0, 4, -46], [0, 0, 0, 1]])
POINTS = transformed(np.indices((24, 24, 24)).reshape(3, -1).T, AFFINE).reshape(24, 24, 24, 3)
BRAIN = np.linalg.norm(POINTS, axis=3) < 32
IS_LEFT = POINTS[..., 0] < 0
ATLAS = nibabel.Nifti1Image((BRAIN * (1 + IS_LEFT)).astype(np.int16), AFFINE)


def scan(seed, frames, level):
    """Three times as bright on the left as on the right."""
    volume = level * BRAIN * (1 + 2 * IS_LEFT)
    noise = np.random.default_rng(seed).normal(1, 0.02, size=(*BRAIN.shape, frames))
    return np.where(BRAIN[..., None], volume[..., None] * noise, np.nan)


def at(volume, affine, point):
    return volume[tuple(np.rint(transformed(np.array(point), np.linalg.inv(affine))).astype(int))]


@pytest.mark.parametrize("frames", [1, 30])
def test_the_scan_out_of_register_is_the_worst_and_not_the_dim_one(frames):
    scans = {name: scan(seed, frames, level=500) for seed, name in enumerate("abcde")}
    scans["b"] /= 350
    scans["d"] = np.roll(scans["d"], 2, axis=1)
    images = {name: nibabel.Nifti1Image(values, AFFINE) for name, values in scans.items()}
    measured = Cohort.read(sheet(*"abcde"), images=images, atlas=ATLAS).only_input
    registration = measured.registration
    assert (registration.worst_id, registration.n_scans) == ("d", 5)
    assert registration.worst_fit < 0.95 < registration.usual_fit

    mean = [at(registration.mean, registration.affine, [x, 0, 0]) for x in (-14, 14, 36)]
    assert np.allclose(mean, [1.5, 0.5, 0], atol=0.05)
    assert at(registration.worst, registration.affine, [-2, 36, 2]) > 1
    assert at(registration.worst, registration.affine, [-2, -28, 2]) == 0
    assert measured.take(np.array([1, 0])).narrowed(["regional", "connectomes"]).registration is registration
