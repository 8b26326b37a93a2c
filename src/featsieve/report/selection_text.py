"""The sentences about a selection: its score, its design, and a methods paragraph.

A `Design` gives the target, groups, order and weights of a fit by name. A name is UNNAMED if the
user gave bare values, and None if the fit had no such role. In a `Validation`, `kept`, `all` and
`baseline` are the held-out scores of the kept columns, of all usable ones and of no candidate.
"""

import math

from featsieve import __version__
from featsieve.explanation.results import UNNAMED, Design
from featsieve.report.summaries import SelectionSummary
from featsieve.report.text import Scale, counted, listing

_TEST_ROWS = {"rows": "unseen rows", "groups": "unseen groups", "later rows": "later rows"}
_TARGET_KINDS = {"numeric": "a number", "survival": "a survival time"}
_REGRESSIONS = {
    "classes": "Odds ratios come from a logistic regression",
    "numeric": "Slopes come from a linear regression",
    "survival": "Hazard ratios come from a Cox regression (Breslow's ties)",
}


def score_text(selection: SelectionSummary) -> str:
    """How well the kept columns predict rows that took no part in choosing them."""
    validation = selection.validation
    if selection.kept.empty:
        return ""
    if math.isnan(validation.kept):
        return "The table is too small to score the selection on unseen rows."
    scale = Scale(validation.metric)
    score = scale.text(validation.kept)
    if not math.isnan(validation.error):
        score += f" ± {scale.text(validation.error)}"
    kept = "column scores" if len(selection.kept) == 1 else "columns score"
    without = "the adjusted ones alone" if selection.design.adjusted else "a guess"
    return (
        f"On {_TEST_ROWS[validation.split]}, the kept {kept} {score} ({validation.metric}). "
        f"All columns score {scale.text(validation.all)}, "
        f"and {without} {scale.text(validation.baseline)}."
    )


def target_text(design: Design) -> str:
    """The target and how it was read, such as "months (a survival time, with events in died)"."""
    names = [name for name in design.target if name != UNNAMED]
    if design.target_kind == "several":
        return f"{listing(names or ['y'], most=5)} ({counted(len(design.target), 'target')})"
    kind = _TARGET_KINDS.get(design.target_kind, design.target_kind)
    if len(names) == 2:  # a survival target: its time and its event
        kind += f", with events in {names[1]}"
    return f"{names[0] if names else 'y'} ({kind})"


def design_facts(selection: SelectionSummary) -> dict[str, str]:
    """What a reader needs in order to repeat the selection, by subject."""
    design = selection.design
    return {
        "target": target_text(design),
        "groups": design.groups or "none",
        "order": design.order or "none",
        "adjusted for": listing(design.adjusted) or "nothing",
        "weights": design.weights or "none",
        "rows used": f"{design.n_rows:,}",
        "rows left out for a missing target": f"{design.n_rows_left_out:,}",
        "candidate columns": f"{selection.n_candidates:,}",
        "selector": selection.settings,
        "version": f"featsieve {__version__}",
    }


def methods_paragraph(selection: SelectionSummary) -> str:
    """What was done, in the past tense, for the methods section of a paper."""
    design = selection.design
    sentences = [
        f"{selection.method} (featsieve {__version__}) selected {len(selection.kept):,} of "
        f"{counted(selection.n_candidates, 'candidate column')} for {target_text(design)}, "
        f"from {counted(design.n_rows, 'row')}.",
        *_design_sentences(design),
        *_validation_sentences(selection),
        *_inference_sentences(selection),
    ]
    return " ".join(sentences)


def _design_sentences(design: Design) -> list[str]:
    def by(name: str) -> str:
        return "" if name == UNNAMED else f" by {name}"

    sentences = []
    if design.n_rows_left_out:
        rows = counted(design.n_rows_left_out, "further row")
        sentences.append(f"It left out {rows} for a missing target.")
    if design.groups:
        sentences.append(f"Rows were grouped{by(design.groups)}, and not taken as independent.")
    if design.order:
        sentences.append(f"Rows were ordered in time{by(design.order)}.")
    if design.weights:
        sentences.append(f"Rows were weighted{by(design.weights)}.")
    if design.adjusted:
        sentences.append(f"The analysis was adjusted for {listing(design.adjusted)}.")
    return sentences


def _validation_sentences(selection: SelectionSummary) -> list[str]:
    validation = selection.validation
    if selection.kept.empty or math.isnan(validation.kept):
        return []
    return [
        "To estimate performance, the selection was repeated on the training rows of "
        f"{counted(validation.n_folds, 'fold')}, and least-squares and boosted-tree models of the "
        f"columns kept there predicted {validation.n_rows:,} held-out rows.",
        score_text(selection),
        "The ± is a standard error.",
    ]


def _inference_sentences(selection: SelectionSummary) -> list[str]:
    """How the q-values were found and, if any kept column has one, the effects."""
    design = selection.design
    sentences = [
        "Each column was tested against the target by itself, and q-values control the false "
        "discovery rate over all candidates (Benjamini and Hochberg)."
    ]
    if selection.kept["effect"].isna().all():
        return sentences

    terms = ["each kept column"]
    if design.adjusted:
        terms.append("the adjusted columns")
    if design.order:
        terms.append("a trend in time")
    pooled = ", pooled across groups" if design.groups else ""
    sentences.append(
        f"{_REGRESSIONS[design.target_kind]} on {listing(terms)}{pooled}, "
        "without the rows that have a gap in it."
    )
    if design.groups or design.order or design.weights:
        clusters = ["group"] if design.groups else []
        if design.order:
            clusters.append("block of time")
        clustered = f", clustered by {' or '.join(clusters)}," if clusters else ""
        sentences.append(
            f"Their 95% intervals use sandwich errors{clustered} with a small-sample correction."
        )
    if selection.breakdown["is_estimate"].any():
        sentences.append("They were estimated from a sample of the rows.")
    sentences.append("Effects and intervals are not corrected for the selection.")
    return sentences
