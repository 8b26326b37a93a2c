"""MkDocs hooks: the API reference has a section for each public name."""

import ast
from pathlib import Path

STUB = Path(__file__).parents[1] / "src/featsieve/__init__.pyi"


def public_paths():
    """The dotted path of each public name, in the order of the package's stub file."""
    for statement in ast.parse(STUB.read_bytes()).body:
        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                yield ".".join(filter(None, ["featsieve", statement.module, alias.name]))


def on_page_markdown(markdown, page, **context):
    if page.file.src_uri != "api.md":
        return markdown
    return "\n\n".join([markdown, *(f"::: {path}" for path in public_paths())])


def on_page_content(html, **context):
    return html.replace(".. [", "[")  # numpydoc's citations, which Markdown does not know
