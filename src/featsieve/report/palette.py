"""The colours of the pages and figures. `templates/report.css` uses the same ones."""

KEPT = "#1f6fb2"
DROPPED = "#b8c0c8"
ACCENT = "#c8553d"
INK = "#1d2733"  # text
FAINT = "#5d6b79"  # secondary text and lines
SERIES = (KEPT, "#e0a100", "#2a9d6f", "#8659b5", ACCENT, "#3bb3d0", "#d46aa8")
