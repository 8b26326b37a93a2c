"""Every example in the README and the docs runs, and every link between pages holds.

A block fenced as `output` shows what the block before it prints, warnings included. To write
those anew, run `python tests/test_docs.py`, or `python tests/test_docs.py PAGE...` for some pages.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import warnings
from pathlib import Path

import pandas as pd
import pytest

from featsieve import FeatsieveWarning
from featsieve.cli.terminal import FIRST_RUN

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh|output)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"(?:^|bin/)featsieve (.*)|^python (examples/.*)", re.M)
DECIMAL = re.compile(r"(-?\d+\.\d+)")
# Whether these lines appear depends on how fast the machine is.
PROGRESS = re.compile(rf"^({re.escape(FIRST_RUN)}|[a-z ]+(: \d+ of \d+| \.\.\.))\n", re.M)
# Only where the output is not a terminal does standard error repeat a warning.
ECHO = re.compile(r"^Note: (.*)\n(?=(?s:.*)^Warning: \1$)", re.M)
WIDTH = 100


def run_python(code, namespace):
    def show(message, category, *_):
        if issubclass(category, FeatsieveWarning):
            print(f"{category.__name__}: {message}")

    wide = pd.option_context("display.width", WIDTH, "display.max_columns", None)
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings(), wide:
        warnings.simplefilter("always", FeatsieveWarning)
        warnings.showwarning = show
        exec(code, namespace)
    return printed.getvalue()


def run_shell(code):
    printed = ""
    for ours, script in COMMAND.findall(code.replace("\\\n", " ")):
        done = subprocess.run(
            [sys.executable, "-u", *shlex.split(script or f"-m featsieve {ours}", comments=True)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"COLUMNS": str(WIDTH), "PYTHONUTF8": "1"},
        )
        assert done.returncode == 0, done.stdout
        printed += PROGRESS.sub("", ECHO.sub("", done.stdout))
    return printed


def folded(line):
    """Break a long sentence, but not a row of a table."""
    return line.rstrip() if "  " in line else textwrap.fill(line, WIDTH, break_on_hyphens=False)


def outputs(page):
    """Run a page's examples; return each `output` block with what should stand in it."""
    found, printed, namespace = [], "", {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(ROOT / "examples", "examples")
        for block in BLOCK.finditer(page.read_text("utf-8")):
            if block[1] == "python":
                printed = run_python(compile(block[2], page.name, "exec"), namespace)
            elif block[1] == "sh":
                printed = run_shell(block[2])
            else:
                lines = printed.strip("\n").splitlines()
                found.append((block, "\n".join(map(folded, lines)) + "\n"))
    return found


def without_times(text):
    """Blank the column of a table that is headed "seconds"."""
    lines, span = [], None
    for line in text.splitlines():
        span = (span if line else None) or re.search(r"(?<=  )seconds(?=  |$)", line)
        lines.append(line[: span.start()] + line[span.end() :] if span else line)
    return "\n".join(lines)


def agree(shown, printed):
    """Whether the texts are the same but for spaces, times, and a step in the last decimal."""
    ours, theirs = (DECIMAL.split(" ".join(without_times(t).split())) for t in (shown, printed))
    return ours[::2] == theirs[::2] and all(
        abs(float(a) - float(b)) < 1.5 * 10 ** -len(a.partition(".")[2])
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def has_examples(page):
    return BLOCK.search(page.read_text("utf-8"))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page):
    for block, printed in outputs(page):
        assert agree(block[2], printed), f"Run python tests/test_docs.py. It prints:\n{printed}"


def test_a_stale_output_is_noticed():
    assert agree("age  0.741\n", "age 0.742")
    assert agree("a  seconds  b\n1    0.100  2", "a  seconds  b\n1    0.900  2")
    assert not agree("a  seconds  b\n1    0.100  2", "a  seconds  b\n1    0.100  3")
    assert not any(
        agree("age 0.741 3", new) for new in ("age 0.743 3", "bmi 0.741 3", "age 0.741 4")
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_hold(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        if "```output" in (text := page.read_text("utf-8")):
            for block, printed in reversed(outputs(page)):
                text = text[: block.start(2)] + printed + text[block.end(2) :]
            page.write_text(text, "utf-8")
