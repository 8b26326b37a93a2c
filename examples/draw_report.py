"""Redraw docs/report.png, the top of a selection's report. Needs Chromium on the PATH.

python examples/draw_report.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from featsieve import Sieve, read_table
from featsieve.report import selection_html

ROOT = Path(__file__).resolve().parents[1]
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--window-size=1000,1000",
]


def main() -> None:
    browser = next(filter(shutil.which, ["chromium", "chromium-browser", "google-chrome"]), None)
    if browser is None:
        sys.exit("Chromium is not on the PATH.")
    table = read_table(ROOT / "examples" / "patients.csv")
    y = table.pop("diagnosis")
    html = selection_html(Sieve().fit(table, y), target="diagnosis", source="patients.csv")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium refuses root its sandbox
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        page.write_text(html, "utf-8")
        picture = ROOT / "docs" / "report.png"
        command = [browser, *FLAGS, f"--user-data-dir={folder}", f"--screenshot={picture}"]
        if as_root:
            command.append("--no-sandbox")
        subprocess.run([*command, page.as_uri()], check=True, capture_output=True)


if __name__ == "__main__":
    main()
