"""Brain maps: a value for each region or voxel, as filled slices with a colour bar."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, Normalize
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from eigenbrain.arrays import Array
from eigenbrain.report.plots.slices import Slices
from eigenbrain.report.plots.style import WIDE, styled

#: A title, slices, and what they are to show.
Row = tuple[str, Slices, Array]
#: Blue for less, red for more, and pale for no difference.
SCALE = mpl.colormaps["RdBu_r"]
#: The same with its strong colours kept for the ends, which shows the peaks of a widespread change.
STEEP_SCALE = ListedColormap(SCALE(0.5 + 0.5 * np.linspace(-1, 1, 255) ** 3))
#: Odd, so that zero has a shade of its own.
_N_SHADES = 61
#: What follows the shades in a picture's palette.
_BACKGROUND, _MISSING, _OUTLINE, _INK = range(_N_SHADES, _N_SHADES + 4)
_GREYS = np.repeat([[255], [205], [140], [0]], 3, axis=1)
#: In inches: above each row of slices, below the last, and at each side.
_TITLE_SPACE = 0.25
_LEVEL_SPACE = 0.25
_BAR_SPACE = 0.55
_SIDE_SPACE = 0.2


def _palette(scale: Colormap) -> Array:
    shades = scale(np.linspace(0, 1, _N_SHADES), bytes=True)[:, :3]
    return np.vstack([shades, _GREYS]).astype(np.uint8)


def _shades(slices: Slices, values: Array, limit: float) -> Array:
    """Each pixel's place in the palette."""
    steps = np.rint((np.clip(values / limit, -1, 1) + 1) / 2 * (_N_SHADES - 1))
    by_label = np.r_[_BACKGROUND, np.nan_to_num(steps, nan=_MISSING), _MISSING].astype(np.uint8)
    shades = by_label[slices.labels]
    shades[slices.outlines] = _OUTLINE
    return np.asarray(shades)


def _mark_levels(figure: Figure, slices: Slices, bottom: float) -> None:
    width = WIDE - 2 * _SIDE_SPACE
    for number, level in enumerate(slices.levels):
        place = _SIDE_SPACE + width * (number + 0.5) / len(slices.levels)
        text = f"z = {level + 0:.3g}".replace("-", "−")
        figure.text(place, bottom, text, ha="center", fontsize=8, transform=figure.dpi_scale_trans)


def slice_rows(rows: Sequence[Row], *, space_below: float = 0.0) -> Figure:
    """A row for each RGB picture of some slices, under its title, with sides and heights marked."""
    width = WIDE - 2 * _SIDE_SPACE
    heights = [width * picture.shape[0] / picture.shape[1] for _, _, picture in rows]
    levels = [slices.levels.tolist() for _, slices, _ in rows]
    has_marks = [own != following for own, following in zip(levels, [*levels[1:], None])]
    total = sum(heights) + len(rows) * _TITLE_SPACE + sum(has_marks) * _LEVEL_SPACE + space_below
    figure = Figure((WIDE, total))
    inches = figure.dpi_scale_trans
    bottom = total
    for (title, slices, picture), height, is_marked in zip(rows, heights, has_marks):
        bottom -= height + _TITLE_SPACE
        box = (_SIDE_SPACE / WIDE, bottom / total, width / WIDE, height / total)
        axes = figure.add_axes(box, xticks=[], yticks=[], frame_on=False)
        axes.imshow(picture, interpolation="none", aspect="auto")
        figure.text(_SIDE_SPACE, bottom + height + 0.06, title, fontsize=10, transform=inches)
        for side, place in (("L", _SIDE_SPACE / 2), ("R", WIDE - _SIDE_SPACE / 2)):
            figure.text(place, bottom + height / 2, side, ha="center", weight="bold", transform=inches)
        if is_marked:
            _mark_levels(figure, slices, bottom - 0.16)
            bottom -= _LEVEL_SPACE
    return figure


def _add_colour_bar(figure: Figure, *, label: str, limit: float, scale: Colormap, **options: Any) -> None:
    width, height = figure.get_size_inches()
    axes = figure.add_axes((0.5 - 1.6 / width, 0.42 / height, 3.2 / width, 0.11 / height))
    colours = ScalarMappable(Normalize(-limit, limit), scale)
    figure.colorbar(colours, cax=axes, orientation="horizontal", label=label, **options)
    axes.locator_params(axis="x", nbins=5, symmetric=True)


@styled
def brain_rows(
    rows: Sequence[Row], *, label: str, limit: float | None = None, scale: Colormap = SCALE
) -> Figure:
    """``brain_maps``, where each row has slices of its own."""
    if limit is None:
        limit = max(float(np.nanmax(np.abs(values), initial=0)) for _, _, values in rows) or 1.0
    palette = _palette(scale)
    pictures = [(title, slices, palette[_shades(slices, values, limit)]) for title, slices, values in rows]
    figure = slice_rows(pictures, space_below=_BAR_SPACE)
    _add_colour_bar(figure, label=label, limit=limit, scale=scale)
    return figure


def brain_maps(
    slices: Slices, maps: Mapping[str, Array], *, label: str, limit: float | None = None
) -> Figure:
    """Draw some maps on one colour scale.

    Parameters
    ----------
    slices : Slices
        From ``region_slices`` or ``voxel_slices``.
    maps : mapping of str to ndarray of shape (n_regions,) or (n_voxels,)
        A row for each, under its title. NaN is drawn grey.
    label : str
        What the colour bar measures.
    limit : float, optional
        The colours run from minus this to this. By default, the largest size of any value.

    Returns
    -------
    Figure
    """
    return brain_rows([(title, slices, values) for title, values in maps.items()], label=label, limit=limit)


def brain_png(slices: Slices, values: Array, *, limit: float) -> bytes:
    """One map as a small PNG with its sides marked, quick enough to make for every subject."""
    image = Image.fromarray(_shades(slices, values, limit))
    image.putpalette(_palette(SCALE).tobytes())
    pen = ImageDraw.Draw(image)
    pen.line([(2, 2), (2, 10), (7, 10)], fill=_INK)
    left = image.width - 8
    strokes_of_r = [(0, 10), (0, 2), (4, 2), (5, 3), (5, 5), (4, 6), (0, 6), (2, 6), (5, 10)]
    pen.line([(left + across, down) for across, down in strokes_of_r], fill=_INK)
    buffer = io.BytesIO()
    image.save(buffer, format="png")
    return buffer.getvalue()
