"""MkDocs hooks: the API reference has a section for each public name."""

import runpy
from pathlib import Path

HOMES = runpy.run_path(str(Path(__file__).parents[1] / "src/featsieve/exports.py"))["HOMES"]


def on_page_markdown(markdown, page, **context):
    if page.file.src_uri != "api.md":
        return markdown
    return "\n\n".join([markdown, *(f"::: {home}.{name}" for name, home in HOMES.items())])


def on_page_content(html, **context):
    return html.replace(".. [", "[")  # numpydoc's citations, which Markdown does not know
