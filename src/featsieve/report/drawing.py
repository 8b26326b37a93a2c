"""What every figure shares: the style, the axes, the legend, and the conversion to SVG."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from markupsafe import Markup
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from featsieve.report.palette import DROPPED, FAINT, INK
from featsieve.report.text import LABEL_CELLS, label

WIDTH = 8.6  # inches
ROW_HEIGHT = 0.23  # inches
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
    "svg.hashsalt": "featsieve",  # so that the same figure always gives the same file
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw with our style, whatever the user's own settings are. Also a decorator."""
    with style.context(["default", _STYLE, {"font.family": _fonts()}]):
        yield


@cache
def _fonts() -> list[str]:
    """The font families to try in turn, with those for Chinese that are installed."""
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed), "sans-serif"]


def axes_or_new(ax: Axes | None, height: float = 3.2) -> Axes:
    """Return the user's axes, or those of a new figure."""
    return Figure((WIDTH, height), layout="constrained").add_subplot() if ax is None else ax


def axes_with_rows(
    ax: Axes | None, names: Iterable[object], spacing: float = 1, cells: int = LABEL_CELLS
) -> Axes:
    """Return axes with a row for each name, the first at the top. Name i is at y = i.

    A name wider than `cells` Latin letters loses its middle; a Chinese character counts as two.
    If `ax` is None, the new figure allows `spacing` times ROW_HEIGHT for each row.
    """
    labels = [label(name, cells) for name in names]
    axes = axes_or_new(ax, 0.9 + spacing * ROW_HEIGHT * max(len(labels), 2))
    # A user's axes have ticks that were made outside our style.
    axes.set_yticks(range(len(labels)), labels, parse_math=False, family=_fonts())
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    axes.set_axisbelow(True)
    return axes


def add_legend(axes: Axes, entries: Sequence[tuple[Any, str]], outside: bool) -> None:
    """Add a legend of (artist, words) entries, to the right of the axes if `outside`.

    That suits our own figures. A user's axes have no room beside them.
    """
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if outside else {}
    legend = axes.legend([handle for handle, _ in entries], [""] * len(entries), **place)
    for text, (_, words) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(words)  # set late, as a legend drops names that start with "_"


def figure_of(axes: Axes) -> Figure:
    """Return the whole figure, even if the axes are in a part of it."""
    return axes.figure.figure


def set_count_axis(axes: Axes, least: float, most: float) -> None:
    """Make the x axis one of counts, logarithmic if they are far apart."""
    if most > 10 * max(least, 1):
        # A method may keep no column, which a plain logarithm has no place for.
        if least < 1:
            axes.set_xscale("symlog", linthresh=1)
        else:
            axes.set_xscale("log")
        ticks_per_decade = (1, 2, 5) if most < 200 * least else (1,)
        axes.xaxis.set_major_locator(LogLocator(subs=ticks_per_decade))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}" if x >= 1 else ""))


def svg(figure: Figure) -> Markup:
    """Return the figure as an element to place in a page. Matplotlib escapes its text."""
    stream = io.StringIO()
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])  # None leaves each out
        figure.savefig(stream, format="svg", metadata=metadata)
    document = stream.getvalue()
    return Markup(document[document.index("<svg") :])
