"""What every figure shares: the style, safe labels, and the way into a page."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from markupsafe import Markup
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from rich.cells import cell_len, set_cell_size

from featsieve.evaluation.formats import one_line

KEPT, DROPPED, ACCENT, INK, FAINT = "#1f6fb2", "#b8c0c8", "#c8553d", "#1d2733", "#5d6b79"
WIDTH = 8.6  # inches
ROW_HEIGHT = 0.23
LABEL_CELLS = 30
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "SimHei")
_STYLE = {
    "text.parse_math": False,  # a column may be named cost_$_a_$
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": DROPPED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8ecef",
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, so the browser finds a font for any script
    "svg.hashsalt": "featsieve",
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw with our style, whatever the user's own settings are. Also a decorator."""
    with style.context(["default", _STYLE, {"font.family": _fonts()}]):
        yield


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed), "sans-serif"]


def canvas(height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, figure.add_subplot()


def rows_canvas(names: Iterable[object]) -> tuple[Figure, Axes]:
    """Return axes with a row for each name, the first at the top."""
    labels = [label(name) for name in names]
    figure, axes = canvas(0.9 + ROW_HEIGHT * max(len(labels), 2))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    return figure, axes


def label(name: object, cells: int = LABEL_CELLS) -> str:
    """Return the name on one line, cut in the middle, as similar names differ at their ends."""
    text = one_line(name)
    if cell_len(text) <= cells:
        return text
    tail = set_cell_size(text[::-1], cells // 3).rstrip()[::-1]
    return f"{set_cell_size(text, cells - cells // 3 - 1).rstrip()}…{tail}"


def count_axis(axes: Axes, least: float, most: float) -> None:
    """Make the x axis one of counts, logarithmic if they are far apart."""
    if most > 10 * least:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if most < 200 * least else (1,)))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}" if x >= 1 else ""))


def svg(figure: Figure) -> Markup:
    """Return the figure as an element to place in a page. Matplotlib escapes its text."""
    stream = io.StringIO()
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(stream, format="svg", metadata=metadata)
    document = stream.getvalue()
    return Markup(document[document.index("<svg") :])
