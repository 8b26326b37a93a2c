"""Turn a `Page` into HTML through the Jinja templates, which escape all text."""

from functools import cache

import jinja2

from featsieve import __version__
from featsieve.report.drawing import svg
from featsieve.report.page import Page
from featsieve.report.text import label, numeric_columns, one_line


def document(page: Page) -> str:
    """Return a whole HTML file."""
    return _templates().get_template("document.html").render(page=page, version=__version__)


def fragment(page: Page) -> str:
    """Return an element for a notebook. Its style reaches nothing outside it."""
    return _templates().get_template("page.html").render(page=page)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("featsieve.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(svg=svg, label=label, line=one_line, numeric=numeric_columns)
    return environment
