"""Brain maps put each value where it belongs."""

import io

import numpy as np
import pytest
from PIL import Image

from eigenbrain.data.atlas import Atlas, VoxelGrid
from eigenbrain.data.description import Description
from eigenbrain.report.plots.brain import brain_maps, brain_png
from eigenbrain.report.plots.slices import COARSE, N_SLICES, region_slices, voxel_slices


def quarters(flipped):
    """A box of four regions. The file may run from right to left, as many do."""
    volume = np.zeros((20, 20, 20), dtype=np.int16)
    volume[2:10, 10:18, 2:18] = 1
    volume[10:18, 10:18, 2:18] = 2
    volume[2:10, 2:10, 2:18] = 3
    volume[10:18, 2:10, 2:18] = 4
    affine = np.diag([4.0, 4, 4, 1])
    affine[:3, 3] = -38
    if flipped:
        volume = volume[::-1]
        affine[0] *= -1
    return Atlas(volume, affine, (1, 2, 3, 4), ("left front", "right front", "left back", "right back"))


def colours_of_quarters(picture):
    """In one slice, as the picture is read: top left, top right, bottom left, bottom right."""
    one_slice = np.hsplit(np.asarray(picture, dtype=int), N_SLICES)[3]
    height, width, _ = one_slice.shape
    pixels = [one_slice[row * height // 3, column * width // 3] for row in (1, 2) for column in (1, 2)]
    names = {-1: "blue", 0: "grey", 1: "red"}
    return [names[np.sign(red - blue)] for red, _, blue in pixels]


@pytest.mark.parametrize("flipped", [False, True])
def test_left_is_drawn_on_the_left_whatever_the_order_of_voxels_and_regions(flipped):
    description = Description("regional", ("right back", "left front", "left back"), atlas=quarters(flipped))
    values = np.array([-2, 2, np.nan])
    figure = brain_maps(region_slices(description), {"map": values}, label="z")
    png = brain_png(region_slices(description, COARSE), values, limit=2)
    for picture in (figure.axes[0].images[0].get_array(), Image.open(io.BytesIO(png)).convert("RGB")):
        assert colours_of_quarters(picture) == ["red", "grey", "grey", "blue"]
    sides = {text.get_text(): text.get_position()[0] for text in figure.texts}
    assert sides["L"] < sides["R"]
    assert figure.axes[-1].get_xlim() == (-2, 2)


def test_voxels_are_drawn_at_their_places():
    atlas = quarters(flipped=False)
    grid = VoxelGrid(atlas.volume > 0, atlas.affine)
    is_left_front = (grid.points[:, 0] < 0) & (grid.points[:, 1] > 0)
    figure = brain_maps(voxel_slices(atlas, grid), {"map": np.where(is_left_front, 1, -1)}, label="z")
    assert colours_of_quarters(figure.axes[0].images[0].get_array()) == ["red", "blue", "blue", "blue"]
