"""The look that all figures share."""

import io
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from math import ceil
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from eigenbrain.models.outcomes import Classes, Outcome

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
#: Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE = COLOURS[0]
VERMILION = COLOURS[1]
GREY = "#767676"
#: Widths in inches: of the page, and of one of two figures in a row.
WIDE = 9.0
HALF = 4.5
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "o^sDvP"
_SETTINGS: Any = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # Searching for a title's place takes longer than drawing the axes.
    "axes.titlepad": 6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # A label such as $5 is text.
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "eigenbrain",
}


def colour(index: int) -> str:
    """The colour of one of some things without an order."""
    return COLOURS[index % len(COLOURS)]


def dash(index: int) -> str:
    """A dash to go with a colour, so that lines differ in grey print too."""
    return _DASHES[index % len(_DASHES)]


def marker(index: int) -> str:
    """A marker to go with a colour."""
    return _MARKERS[index % len(_MARKERS)]


def class_colour(outcome: Outcome, label: int) -> Any:
    """A class's colour in every figure. The positive class is red, and stages run from light to dark."""
    if not isinstance(outcome, Classes):
        return BLUE
    if outcome.kind == "ordered":
        lateness = label / (len(outcome.names) - 1)
        return mpl.colormaps["viridis"](0.8 * (1 - lateness))
    if outcome.positive is None:
        return colour(label)
    return colour(int(label == outcome.positive))


def short(text: str, most: int = 34) -> str:
    """Printable text that fits beside an axis."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}…{text[1 - half :]}"


def class_names(outcome: Outcome, most: int = 34) -> list[str]:
    """The classes in the outcome's order, shortened. A number has none."""
    if not isinstance(outcome, Classes):
        return []
    return [short(str(name), most) for name in outcome.names]


def room_for(texts: Iterable[str], size: float = 9) -> float:
    """The width in inches of the widest of some labels, with its tick."""
    font = FontProperties(size=size)
    longest = sorted(texts, key=len)[-3:]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        widths = [text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] for text in longest]
    return max(widths, default=0) / 72 + 0.2


@dataclass(frozen=True, kw_only=True)
class Margins:
    """In inches: around the axes, and the gaps ``across`` and ``down`` between them."""

    left: float = 0.65
    right: float = 0.15
    top: float = 0.3
    bottom: float = 0.47
    across: float = 0.7
    down: float = 0.75


def _gap_share(length: float, gap: float, count: int) -> float:
    """A gap as a share of one of ``count`` axes that fill a length."""
    return gap * count / (length - gap * (count - 1))


def canvas(
    width: float,
    height: float,
    rows: int = 1,
    columns: int = 1,
    *,
    margins: Margins | None = None,
    **options: Any,
) -> tuple[Figure, Any]:
    """A figure outside pyplot's state, with its axes. Without ``margins``, it is far slower to draw."""
    if margins is None:
        figure = Figure((width, height), layout="constrained")
        return figure, figure.subplots(rows, columns, **options)
    grid = {
        "left": margins.left / width,
        "right": 1 - margins.right / width,
        "bottom": margins.bottom / height,
        "top": 1 - margins.top / height,
        "wspace": _gap_share(width - margins.left - margins.right, margins.across, columns),
        "hspace": _gap_share(height - margins.top - margins.bottom, margins.down, rows),
    }
    figure = Figure((width, height))
    return figure, figure.subplots(rows, columns, gridspec_kw=grid, **options)


def colour_bar_beside(axes: Any, image: Any, label: str) -> None:
    """A colour bar in the margin to the right of some axes, which needs 0.85 inches."""
    figure = axes.figure
    place = axes.get_position()
    inch = 1 / figure.get_figwidth()
    bar = figure.add_axes((place.x1 + 0.08 * inch, place.y0, 0.11 * inch, place.height))
    figure.colorbar(image, cax=bar, label=label, ticks=MaxNLocator(4))


def name_regions(axis: Any, titles: list[str], most: int) -> None:
    """Name the regions along a heatmap's axis: all, or at ``most`` so many at even steps."""
    step = ceil(len(titles) / most)
    places = range(step // 2, len(titles), step)
    axis.set_ticks(places, [titles[place] for place in places], fontsize=7)


def styled(plot: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Draw in the shared style, and leave the user's own settings as they were."""

    @wraps(plot)
    def draw(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with mpl.rc_context(_SETTINGS):
            return plot(*arguments, **options)

    return draw


def svg(figure: Figure) -> bytes:
    """A figure as SVG, with nothing in it that differs between runs."""
    buffer = io.BytesIO()
    with mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A glyph that the measuring font lacks is drawn by the browser.
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return buffer.getvalue()
