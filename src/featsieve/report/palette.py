"""The colours of the pages and figures."""

KEPT, DROPPED, ACCENT, INK, FAINT = "#1f6fb2", "#b8c0c8", "#c8553d", "#1d2733", "#5d6b79"
SERIES = (KEPT, "#e0a100", "#2a9d6f", "#8659b5", ACCENT, "#3bb3d0", "#d46aa8")
