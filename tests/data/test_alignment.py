from dataclasses import replace

import nibabel
import numpy as np
import pytest
from nilearn.image import resample_img

from eigenbrain import InputError
from eigenbrain.data.alignment import feature_order, region_order, require_same_making
from eigenbrain.data.atlas import Atlas
from eigenbrain.data.description import Description
from eigenbrain.data.names import FEATURES
from eigenbrain.readers.atlas import read_atlas, read_reference

ATLAS = Atlas(np.arange(1, 4).reshape(3, 1, 1), np.eye(4), (1, 2, 7), ("a", "b", "c"))


def regions(*names, atlas_names=None):
    atlas = replace(ATLAS, names=tuple(atlas_names)) if atlas_names else None
    return Description("regional", names, atlas=atlas)


@pytest.mark.parametrize(
    ("new", "order", "noted"),
    [
        (regions(*"cab", atlas_names="cab"), [0, 1, 2], True),
        (regions(*"xyz", atlas_names="xyz"), [0, 1, 2], True),
        (regions(*"zxy", atlas_names="xyz"), [1, 2, 0], True),
        (regions(*"127", atlas_names="127"), [0, 1, 2], False),
        (regions(*"cab"), [1, 2, 0], False),
        (regions(*"CAB"), [1, 2, 0], False),
        (regions(*"712"), [1, 2, 0], False),
    ],
)
def test_label_values_decide_where_both_sides_have_the_atlas(new, order, noted):
    notes = []
    assert region_order(new, regions(*"abc", atlas_names="abc"), notes).tolist() == order
    assert bool(notes) == noted


def test_other_names_without_an_atlas_are_refused():
    with pytest.raises(InputError, match="absent: c; extra: x"):
        region_order(regions(*"abx"), regions(*"abc", atlas_names="abc"), [])


def order_of(offered, wanted):
    return feature_order(
        Description("regional", features=offered), Description("regional", features=wanted), []
    )


def test_features_go_by_name_and_by_order_only_without_names():
    assert order_of(FEATURES, ("entropy", "mean")) == [4, 0]
    assert order_of(("1", "2"), ("thickness", "area")) == [0, 1]


@pytest.mark.parametrize(
    ("offered", "wanted"),
    [(("area",), ("thickness",)), (("1", "2", "3"), ("1", "2")), (FEATURES, ("volume",))],
)
def test_features_that_differ_are_refused(offered, wanted):
    with pytest.raises(InputError, match="needs the features"):
        order_of(offered, wanted)


def ball(radius, voxel_size=1.0):
    """A mask around the origin."""
    axis = np.arange(-24, 25, voxel_size)
    inside = np.linalg.norm(np.meshgrid(axis, axis, axis), axis=0) <= radius
    affine = np.diag([voxel_size, voxel_size, voxel_size, 1])
    affine[:3, 3] = axis[0]
    return Atlas(inside.astype(np.int16), affine, (1,), ("reference",))


def scaled_by(mask):
    return Description("regional", scaling="reference", reference=mask, reference_name="mask.nii")


@pytest.mark.parametrize("voxel_size", [1.0, 1.5, 2.0, 3.0])
def test_reference_masks_are_compared_by_their_voxels(voxel_size):
    require_same_making(scaled_by(ball(20, voxel_size)), scaled_by(ball(20)))
    for radius in (18, 22):
        with pytest.raises(InputError, match="other voxels"):
            require_same_making(scaled_by(ball(radius, voxel_size)), scaled_by(ball(20)))


def test_an_atlas_with_two_small_regions_swapped_is_another():
    volume = np.ones((10, 10, 10), dtype=np.int16)
    volume[0, 0, :2] = [2, 3]
    swapped = volume.copy()
    swapped[0, 0, :2] = [3, 2]
    atlas = replace(ATLAS, volume=volume)
    assert not atlas.is_like(replace(ATLAS, volume=swapped))
    flip = np.diag([-1.0, 1, 1, 1]) + 9 * np.eye(4, k=3)
    assert atlas.is_like(replace(ATLAS, volume=volume[::-1], affine=flip))


@pytest.mark.parametrize("voxel_size", [1.5, 3, 4])
def test_a_real_atlas_and_mask_are_like_their_resampled_copies(tmp_path, data, voxel_size):
    def resampled(path):
        grid = voxel_size * np.eye(3)
        image = resample_img(path, grid, interpolation="nearest", force_resample=True, copy_header=True)
        nibabel.save(image, tmp_path / "copy.nii")
        return tmp_path / "copy.nii"

    path = data / "atlases/aal116/ROI_MNI_V4.nii"
    atlas = read_atlas(path)
    assert atlas.is_like(read_atlas(resampled(path)))
    assert not atlas.is_like(replace(atlas, volume=atlas.volume[::-1]))
    [path] = (data / "atlases/reference_masks").iterdir()
    mask = read_reference(path, atlas)
    require_same_making(scaled_by(read_reference(resampled(path), atlas)), scaled_by(mask))
    assert not mask.is_like(read_reference("Cerebelum*,Vermis*", atlas))
