import numpy as np
import pytest
from helpers import save_image, sheet

from eigenbrain import Cohort
from eigenbrain.data.atlas import Atlas, transformed
from eigenbrain.readers.images.grid import MOST_POINTS, voxel_grid
from eigenbrain.simulate import simulate_atlas

VOLUME, AFFINE = simulate_atlas(6)
TURNED = np.array([[0, -2.9, 0.4, 0], [2.8, 0, 0, 0], [0, 0.4, 2.9, 0], [0, 0, 0, 1]])


def as_atlas(volume, affine):
    values = tuple(range(1, volume.max() + 1))
    return Atlas(volume, affine, values, tuple(map(str, values)))


def ramp(points):
    """Linear in space, so that trilinear interpolation is exact."""
    return 500 + points @ [1.0, 2.0, -1.5]


def ramp_image(shape, affine):
    return ramp(transformed(np.indices(shape).reshape(3, -1).T, affine)).reshape(shape)


@pytest.fixture
def read(tmp_path):
    atlas = save_image(tmp_path / "atlas.nii", VOLUME, AFFINE)

    def images(volume, affine=AFFINE, **options):
        save_image(tmp_path / "s1.nii", volume, affine)
        return Cohort.read(sheet("s1"), images=tmp_path / "{id}.nii", atlas=atlas, **options).inputs["images"]

    return images


def test_scans_on_any_grid_are_sampled_at_the_same_points(read):
    affine = TURNED.copy()
    affine[:3, 3] = [0, -18, 18] - TURNED[:3, :3] @ [35, 35, 35]
    for images in (
        read(ramp_image(VOLUME.shape, AFFINE), reference="none"),
        read(ramp_image((70, 70, 70), affine), affine, reference="none"),
    ):
        assert images.description.kind == "voxels"
        assert images.voxels.dtype == np.float32
        assert np.allclose(images.voxels[0], ramp(images.description.grid.points))


@pytest.mark.parametrize("reference", [None, "2"])
def test_voxels_are_scaled_like_the_regional_means(read, reference):
    scan = ramp_image(VOLUME.shape, AFFINE)
    stored = read(scan, reference="none")
    scaled = read(scan, reference=reference)
    assert np.allclose(stored.voxels / scaled.voxels, stored.values[0, 0, 0] / scaled.values[0, 0, 0])


@pytest.mark.parametrize("gap", ["zero", "NaN", "cropped"])
def test_background_is_nan_and_does_not_dim_its_neighbours(read, gap):
    scan = np.full(VOLUME.shape, 7.0)
    scan[25:] = 0 if gap == "zero" else np.nan
    images = read(scan[:25] if gap == "cropped" else scan, reference="none")
    beyond = images.description.grid.points[:, 0] > AFFINE[0, 3] + 4 * 24.5
    assert beyond.any()
    assert np.isnan(images.voxels[0, beyond]).all()
    assert np.allclose(images.voxels[0, ~beyond], 7)


@pytest.mark.parametrize("voxel_size", [0.1, 1, 2, 3, 8])
@pytest.mark.parametrize("offset", [-4.3, -4, 3])
def test_a_tiny_atlas_has_points_in_every_region_and_a_box_that_mirrors(voxel_size, offset):
    labels = np.repeat(np.arange(1, 13), 36).reshape(12, 6, 6)
    affine = np.diag([voxel_size, voxel_size, voxel_size, 1.0])
    affine[:3, 3] = offset * voxel_size
    grid = voxel_grid(as_atlas(labels, affine))
    indices = np.floor(transformed(grid.points, np.linalg.inv(affine)) + 0.500001).astype(int)
    assert set(labels[tuple(indices.T)]) == set(range(1, 13))
    x = grid.affine[0, 3] + grid.step * np.arange(len(grid.mask))
    assert grid.is_mirrored == (offset < 0) == np.allclose(x, -x[::-1])


def test_a_missed_region_or_a_huge_atlas_never_makes_the_grid_large():
    volume, affine = simulate_atlas(6, voxel_size=2)
    volume[0, 0, 0] = 7
    assert voxel_grid(as_atlas(volume, affine)).step == 4
    huge = voxel_grid(as_atlas(volume, np.diag([10, 10, 10, 1]) @ affine))
    assert 1000 < len(huge.points) <= MOST_POINTS


def test_real_scans_agree_with_their_subsamples(data):
    folder = data / "pet_alzheimer"
    atlas = data / "atlases/aal116/ROI_MNI_V4.nii"
    full, subsampled = (
        Cohort.read(folder / "participants_with_scans.csv", images=folder / pattern, atlas=atlas).inputs[
            "images"
        ]
        for pattern in ("scans/smw{Subject}.hdr", "scans_4mm/{Subject}.nii.gz")
    )
    assert full.description.grid.step == 4
    assert full.description.grid.is_mirrored
    assert np.abs(full.voxels - subsampled.voxels).mean() < 0.1 * full.voxels.std(0).mean()
