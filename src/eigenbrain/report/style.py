"""The look that all figures share."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from eigenbrain.study.result import Evaluation

Plot = Callable[[Evaluation], Figure | None]
#: Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION, GREY = COLOURS[0], COLOURS[1], "#767676"
WIDE, THIRD = 9.0, 3.0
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


def line_style(index: int) -> dict[str, Any]:
    """A colour and a dash, so that lines differ in grey print too."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": ("-", "--", "-.", ":")[index % 4]}


def point_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": "o^sDvP"[index % 6]}


def short(text: str, most: int = 34) -> str:
    """Printable text that fits beside an axis."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def canvas(
    width: float, height: float, rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, Any]:
    """A figure outside pyplot's state, with its axes."""
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def styled(plot: Plot) -> Plot:
    """Draw in the shared style, and leave the user's own settings as they were."""

    @wraps(plot)
    def draw(result: Evaluation) -> Figure | None:
        with mpl.rc_context(_SETTINGS):
            return plot(result)

    return draw


def svg(figure: Figure) -> bytes:
    with mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A glyph that the measuring font lacks is drawn by the browser.
        figure.savefig(
            buffer := io.BytesIO(),
            format="svg",
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    return buffer.getvalue()
