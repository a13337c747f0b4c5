"""The look that all figures share."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from matplotlib.figure import Figure

from eigenbrain.study.result import Evaluation

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
#: Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE = COLOURS[0]
VERMILION = COLOURS[1]
GREY = "#767676"
#: Widths in inches: of the page, and of one of three figures in a row.
WIDE = 9.0
THIRD = 3.0
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "o^sDvP"
_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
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


def class_colour(result: Evaluation, label: int) -> Any:
    """A class's colour in every figure. Stages run from light to dark."""
    if result.design.outcome.kind != "ordered":
        return colour(label)
    lateness = label / (len(result.design.counts) - 1)
    return mpl.colormaps["viridis"](0.8 * (1 - lateness))


def short(text: str, most: int = 34) -> str:
    """Printable text that fits beside an axis."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}…{text[1 - half :]}"


def class_names(result: Evaluation, most: int = 34) -> list[str]:
    """The classes in the outcome's order, shortened."""
    return [short(str(name), most) for name in result.design.counts]


def canvas(
    width: float, height: float, rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, Any]:
    """A figure outside pyplot's state, with its axes."""
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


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
