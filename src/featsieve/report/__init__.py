"""Self-contained HTML reports: figures and tables first, then a template around them."""

from featsieve.report.html import comparison_html, selection_html

__all__ = ["comparison_html", "selection_html"]
