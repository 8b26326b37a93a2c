"""Self-contained HTML reports: a plain summary, then figures and tables, then a template."""

from collections.abc import Callable
from typing import Any

from featsieve.errors import Option

__all__ = ["notebook_html", "selection_html"]


def selection_html(
    selector: Any,
    target: object = None,
    source: object = None,
    *,
    spell: Callable[[Option], str] = str,
) -> str:
    """Return the report on a fitted selector, as one page that needs no other file.

    Parameters
    ----------
    selector : fitted selector
    target, source : str, optional
        The names of the target and of the table, for the heading.
    spell : callable
        Words an option that a warning names. By default it is written as in Python.
    """
    # Drawing takes long to import, and `report.text` is used without it.
    from featsieve.report.html import document
    from featsieve.report.selection_page import selection_page
    from featsieve.report.summaries import SelectionSummary

    return document(selection_page(SelectionSummary.of(selector, spell), target, source))


def notebook_html(selector: Any) -> str:
    """Return the top of that report, as an element that a notebook can show."""
    from featsieve.report.html import fragment
    from featsieve.report.selection_page import notebook_page
    from featsieve.report.summaries import SelectionSummary

    return fragment(notebook_page(SelectionSummary.of(selector)))
