"""Self-contained HTML reports.

A result becomes a plain summary (`summaries`), then the sections of a page with their figures
(`selection_page`), and then HTML through a template (`html`).
"""

from collections.abc import Callable
from dataclasses import replace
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
    target : str or list of str, optional
        The name of the target. By default, the name that `y` had.
    source : str, optional
        The name of the table, for the heading.
    spell : callable
        Words an option that a warning names. By default it is written as in Python.
    """
    # matplotlib takes long to import, and the command line uses `report.text` without it.
    from featsieve.report.html import document
    from featsieve.report.selection_page import selection_page
    from featsieve.report.summaries import SelectionSummary

    selection = SelectionSummary.of(selector, spell)
    if target is not None:
        names = tuple(map(str, target)) if isinstance(target, list) else (str(target),)
        if selection.design.target_kind == "survival":  # the event keeps its name, unless given
            names += selection.design.target[len(names) :]
        selection = replace(selection, design=replace(selection.design, target=names))
    return document(selection_page(selection, source))


def notebook_html(selector: Any) -> str:
    """Return the top of that report, as an element that a notebook can show."""
    from featsieve.report.html import fragment
    from featsieve.report.selection_page import notebook_page
    from featsieve.report.summaries import SelectionSummary

    return fragment(notebook_page(SelectionSummary.of(selector)))
