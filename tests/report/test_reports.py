"""The HTML reports and the figures in them."""

import re
from html.parser import HTMLParser
from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from rich.cells import cell_len
from sklearn.feature_selection import SelectKBest

import featsieve
from featsieve import OptionError, compare, plot
from featsieve.catalog import METHODS, make_selector
from featsieve.report import selection_html
from featsieve.report.palette import KEPT
from featsieve.report.text import label

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning", "ignore:Glyph")
AWKWARD = ["<script>alert(1)</script>", "cost_$_a_$", "收缩压", '"><img src=x>', "_a & b"]


class Parsed(HTMLParser):
    """The tags and attributes of a page, and its text inside and outside figures."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault(self.lasttag, []).append(data)


def assert_inert(html):
    page = Parsed(html)
    assert not page.tags & {"script", "img", "link", "iframe", "image", "a"}
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    assert all(link.startswith("#") for link in links)
    assert not re.search(r"url\((?!#)|@import|[\x00-\x08\x1b\u202e]", html)


@pytest.fixture(scope="module")
def table():
    """Five signals with awkward names, a near-copy of each, noise, and gaps."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    signals = rng.normal(size=(400, 5)) + 1.1 * y[:, None]
    values = np.hstack(
        [signals, signals + rng.normal(0, 0.02, (400, 5)), rng.normal(size=(400, 30))]
    )
    names = [*AWKWARD, *(f"复制的很长的列名 {i} " * 9 for i in range(5))]
    names += [f"noise\x1b\u202e\n{i}" for i in range(30)]
    return pd.DataFrame(values, columns=names).mask(rng.random((400, 40)) < 0.03), y


@pytest.fixture(scope="module")
def several(table):
    X, y = table
    methods = {**dict(zip(AWKWARD, METHODS, strict=False)), "fails": SelectKBest(k=-1)}
    tables = {name: (X[i::2], y[i::2]) for i, name in enumerate(AWKWARD[:2])}
    return compare(tables, methods=methods, classifiers="nb", cv=3)


@pytest.mark.parametrize(
    ("method", "extra"),
    [
        ("sieve", "Gaps"),
        ("fcbf", "Which column stands for which"),
        ("rmfs", "Spectrum"),
        ("cca-reduct", "Canonical correlations"),
    ],
)
def test_selection_report_shows_names_as_text(table, method, extra):
    selector = make_selector(method).fit(*table)
    html = selection_html(selector, target="<b>sick</b>", source="<i>a.csv")
    page = Parsed(html)
    assert_inert(html)
    assert (
        f"keeps {len(selector.selected_)} of 40 columns to predict <b>sick</b>"
        in page.texts["h1"][0]
    )
    assert {"Selection path", "Relevance", extra} <= {*page.texts["h2"]}
    assert {*AWKWARD} <= {*page.texts["td"]} & {*page.texts["text"]}


def test_a_report_opens_with_the_leak_then_the_kept_columns_and_a_picture_of_each(table):
    X, y = table
    X = X.assign(paid=np.where(y, np.arange(400) % 7, np.nan))
    selector = featsieve.InfoGain(4).fit(X, y)
    html = selection_html(selector)
    page, kept = Parsed(html), selector.explain().iloc[selector.selected_]
    assert "paid" in page.texts["li"][0]
    assert html.index("<li>") < html.index("<h1>") < html.index("<table") < html.index("<svg")
    assert page.texts["th"][:4] == ["rank", "column", "stability", "gain"]
    assert {"odds ratio", "p-value", "IV"} <= {*page.texts["th"]}
    unexplained = {*page.texts["th"]} - {*page.texts["dt"]}
    assert unexplained == {"rank", "column", "why", "remark", "item", "value"}
    assert (
        f"{selector.validation_.kept:.3f} ± {selector.validation_.error:.3f}" in page.texts["p"][1]
    )
    assert {f"{kept['gain'].iloc[0]:.4f}", kept["remark"].iloc[0]} <= {*page.texts["td"]}
    assert page.texts["b"][::2] == [label(name.strip(), 60) for name in kept["column"]]


def test_a_report_records_the_design(table):
    X, y = table
    X = X.iloc[:, :8].assign(clinic=np.arange(400) // 4, age=np.arange(400) % 50)
    y = pd.Series(y, name="sick").mask(np.arange(400) < 7)
    weights = pd.Series(1 + np.arange(400) % 3 / 2, name="survey")
    selector = featsieve.InfoGain(2, adjust=[9]).fit(X, y, weights, groups="clinic")
    page = Parsed(selection_html(selector))
    cells = page.texts["td"][-20:]
    assert dict(zip(cells[::2], cells[1::2], strict=True)) == {
        "target": "sick (classes)",
        "groups": "clinic",
        "order": "none",
        "adjusted for": "age",
        "weights": "survey",
        "rows used": "393",
        "rows left out for a missing target": "7",
        "candidate columns": "8",
        "selector": "InfoGain(adjust=['age'], n_features=2)",
        "version": f"featsieve {featsieve.__version__}",
    }
    methods = page.texts["p"][-1]
    for words in ("grouped by clinic", "adjusted for age", "unseen groups", "clustered by group"):
        assert words in methods


def test_the_relevance_figure_holds_every_kept_column(table):
    X, y = table
    weakest = list(X.columns[-2:])
    for selector in (featsieve.InfoGain(3, keep=weakest), featsieve.InfoGain(35)):
        shown = plot.relevance(selector.fit(X, y)).axes[0].get_yticklabels()
        marked = {text.get_text() for text in shown if text.get_color() == KEPT}
        assert marked == set(map(label, selector.get_feature_names_out()))


def test_a_notebook_shows_the_result_once_there_is_one(table, several):
    selector = featsieve.FCBF()
    assert "keeps" not in selector._repr_mimebundle_()["text/html"]
    html = selector.fit(*table)._repr_mimebundle_()["text/html"]
    assert html == selector._repr_html_()
    assert Parsed(html).texts["h1"][0].startswith("FCBF keeps")
    for shown in (html, several._repr_html_()):
        assert_inert(shown)
        assert not Parsed(shown).tags & {"html", "body"}
        rules = re.findall(r"^\s*([^@\s}][^{\n]*) {", Parsed(shown).texts["style"][0], re.M)
        assert {rule.split()[0] for rule in rules} == {".featsieve"}


def test_a_report_on_a_bare_array_with_no_signal():
    rng = np.random.default_rng(0)
    for method in ("sieve", "rmfs", "cca-reduct", "relieff"):
        selector = make_selector(method).fit(rng.normal(size=(50, 1)), rng.normal(size=50))
        page = Parsed(selection_html(selector))
        assert page.texts["h1"][0].endswith("keeps 1 of 1 column: x0.")
        assert page.texts["li"] == [*selector.warnings_, selector.stop_]


def test_comparison_report_opens_with_the_verdict(table, tmp_path):
    X, y = table
    result = compare(X, y, methods=["sieve", "fcbf"], classifiers=["nb", "1nn"], cv=3)
    html = result.to_html(tmp_path / "report.html")
    page = Parsed(html)
    assert (tmp_path / "report.html").read_text("utf-8") == html
    assert result.verdict().startswith(page.texts["h1"][0])
    assert {*result.frequency().query("share == 1")["column"]} & {*AWKWARD} <= {*page.texts["td"]}
    assert_inert(html)


def test_a_report_on_several_tables_ranks_them_and_shows_failures(several):
    html = several.to_html()
    page = Parsed(html)
    assert_inert(html)
    assert "Ranks" in page.texts["h2"]
    assert page.texts["li"][0].startswith("fails failed on 3 of 3 folds of <script>")
    assert {*AWKWARD} <= {*page.texts["text"]}
    assert any(text.startswith("_a & b: ") for text in page.texts["text"])


def test_reports_stay_small_at_20_000_columns():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    values = rng.normal(size=(60, 20_000)) + 2 * y[:, None]
    values[rng.random(values.shape) < 0.02] = np.nan
    X = pd.DataFrame(values).add_prefix("a rather long name for a column, number ")
    selector = make_selector("ig", n_features=10_000).fit(X, y)
    result = compare(X, y, methods="ig", n_features=10_000, classifiers="nb", cv=2)
    for html in (selection_html(selector), result.to_html()):
        assert len(html.encode()) < 1_000_000
        assert "are shown" in html


def drawn_texts(figure):
    """Every label with its box, as it is drawn."""
    renderer, drawn = FigureCanvasAgg(figure).get_renderer(), {}
    figure.draw_without_rendering()
    draw_text = renderer.draw_text

    def record(*arguments, mtext=None, **options):
        drawn[mtext] = mtext.get_window_extent(renderer)
        draw_text(*arguments, mtext=mtext, **options)

    renderer.draw_text = record
    figure.draw(renderer)
    return drawn


def subject_of(name, table, several):
    subjects = {
        "accuracy_against_size": lambda: (several, AWKWARD[0]),
        "score_against_size": lambda: (several, AWKWARD[1]),
        "size_curve": lambda: (featsieve.SieveCV("nb", cv=2).fit(*table),),
        "critical_difference": lambda: (several,),
        "correlations": lambda: (featsieve.CCAFusion().fit(*table),),
    }
    return subjects.get(name, lambda: (featsieve.RMFS().fit(*table),))()


@pytest.mark.parametrize("name", plot.__all__)
def test_a_figure_is_drawn_on_the_axes_that_are_given(table, several, name):
    figure = Figure()
    other, axes = figure.subfigures(2)[1].subplots(2)
    assert getattr(plot, name)(*subject_of(name, table, several), ax=axes) is figure
    assert (axes.has_data(), other.has_data()) == (True, False)
    figure.draw_without_rendering()  # a name with $ in it must not be read as a formula


@pytest.mark.parametrize("name", plot.__all__)
def test_labels_neither_overlap_nor_leave_the_figure(table, several, name):
    arguments = subject_of(name, table, several)
    with matplotlib.rc_context({"font.size": 30}):  # the user's own settings must not matter
        figure = getattr(plot, name)(*arguments)
    drawn = drawn_texts(figure)
    assert len(drawn) > 5
    page = figure.bbox.padded(1)
    assert [
        t for t, box in drawn.items() if not all(page.contains(*p) for p in box.corners())
    ] == []
    assert [(a, b) for a, b in combinations(drawn, 2) if drawn[a].overlaps(drawn[b])] == []


def test_figures_show_the_selector_s_own_numbers(table):
    selector = featsieve.RMFS().fit(*table)
    order = np.argsort(-selector.scores_, kind="stable")[:30]
    bars = plot.relevance(selector).axes[0].patches
    assert [bar.get_width() for bar in bars] == pytest.approx(selector.scores_[order])
    assert [to_hex(b.get_facecolor()) == KEPT for b in bars] == list(selector.get_support()[order])
    assert plot.path(selector).axes[0].lines[0].get_xdata() == pytest.approx(selector.path_)
    signal, _, edge = plot.spectrum(selector).axes[0].lines
    assert len(signal.get_ydata()) == selector.rank_
    assert edge.get_ydata()[0] == selector.noise_edge_ < min(signal.get_ydata())
    counts = [bar.get_width() for bar in plot.redundancy(selector).axes[0].patches]
    assert sum(counts) == (selector.explain()["reason"] == "redundant").sum()


def test_a_figure_that_cannot_be_drawn_says_why(table, several):
    with pytest.raises(OptionError, match="Fit it first"):
        plot.relevance(featsieve.Sieve())
    with pytest.raises(OptionError, match="eigenvalues_"):
        plot.spectrum(featsieve.FCBF().fit(*table))
    with pytest.raises(OptionError, match="which table"):
        plot.accuracy_against_size(several)


def test_long_labels_keep_both_ends():
    assert label("sensor_" + "x" * 50 + "_0042") == "sensor_xxxxxxxxxxxx…xxxxx_0042"
    assert cell_len(label("压" * 50)) <= 30


def test_a_report_on_an_empty_selection():
    rng = np.random.default_rng(0)
    selector = featsieve.AllRelevant().fit(rng.normal(size=(80, 40)), np.arange(80) % 2)
    assert Parsed(selection_html(selector)).texts["h1"] == ["AllRelevant keeps none of 40 columns."]
    with pytest.raises(OptionError, match="no breakdown"):
        plot.breakdown(selector)


def test_no_number_in_the_name_of_a_bin_is_cut():
    X = pd.DataFrame({"sales": np.random.default_rng(0).lognormal(22, 3, 500)})
    selector = featsieve.InfoGain(1).fit(X, np.log(X["sales"]))
    html = selection_html(selector)
    names = selector.breakdown()["bin"]
    assert names.str.len().max() > 30
    assert all(f">{name}<" in html for name in names)


def test_prune_is_refused_with_the_reason():
    with pytest.raises(OptionError, match=r"Prune has no report.*explain"):
        selection_html(featsieve.Prune().fit(np.eye(5)))
