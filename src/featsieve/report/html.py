"""A page's content through the template."""

from functools import cache
from typing import Any

import jinja2

from featsieve import __version__
from featsieve.evaluation import Comparison
from featsieve.evaluation.formats import numeric_columns, one_line
from featsieve.report.comparison_page import comparison_page
from featsieve.report.drawing import label, svg
from featsieve.report.page import Page
from featsieve.report.selection_page import selection_page


def comparison_html(result: Comparison) -> str:
    """Return the report on a comparison."""
    return _render(comparison_page(result))


def selection_html(selector: Any, target: object = None, source: object = None) -> str:
    """Return the report on a fitted selector. `target` and `source` name the column and file."""
    return _render(selection_page(selector, target, source))


def _render(page: Page) -> str:
    return _template().render(page=page, version=__version__)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("featsieve.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(svg=svg, label=label, line=one_line, numeric=numeric_columns)
    return environment.get_template("report.html")
