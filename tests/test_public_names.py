"""What an editor, a type checker and `help` make of the public names."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import jedi
import pytest
from sklearn.base import BaseEstimator
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

import featsieve
from featsieve.catalog import METHODS
from featsieve.selectors import Selector

PUBLIC = [getattr(featsieve, name) for name in featsieve.__all__]
ESTIMATORS = [kind for kind in PUBLIC if isinstance(kind, type) and issubclass(kind, BaseEstimator)]
ESTIMATORS.remove(featsieve.SavedSelection)  # it learns nothing
each_estimator = pytest.mark.parametrize("kind", ESTIMATORS, ids=lambda kind: kind.__name__)


def entries(kind, section):
    text = re.search(rf"{section}\n-+\n(.*?)\n\n", inspect.getdoc(kind), re.S)[1]
    return re.findall(r"^(\w+) : ", text, re.M)


def test_the_catalogue_has_every_selector_and_nothing_else():
    selectors = {kind.__name__ for kind in ESTIMATORS if issubclass(kind, Selector)}
    selectors -= {"SieveCV"}  # it needs a model, so it is no method by itself
    assert {class_name for class_name, _ in METHODS.values()} == selectors
    assert {"sieve", "su-p", "cca-reduct", "rmfs-o", "ig"} < set(METHODS)


@each_estimator
def test_the_docstring_lists_the_parameters_and_attributes(kind):
    assert entries(kind, "Parameters") == list(inspect.signature(kind).parameters)
    required = [GaussianNB()] if "estimator" in inspect.signature(kind).parameters else []
    fitted = kind(*required).fit(*load_wine(return_X_y=True, as_frame=True))
    learned = {name for name in dir(fitted) if re.fullmatch("[a-z].*_", name)}
    assert set(entries(kind, "Attributes")) == learned
    assert "References\n" in kind.__doc__


@each_estimator
def test_the_example_gives_its_output(kind):
    (example,) = doctest.DocTestFinder(recurse=False).find(kind, globs={})
    assert any(step.want for step in example.examples)
    assert not doctest.DocTestRunner().run(example).failed


@each_estimator
def test_an_editor_shows_the_parameters_and_the_docstring(kind):
    code = f"from featsieve import {kind.__name__}\n{kind.__name__}("
    (shown,) = jedi.Script(code, environment=jedi.InterpreterEnvironment()).get_signatures()
    assert [p.name for p in shown.params] == list(inspect.signature(kind).parameters)
    assert kind.__doc__.splitlines()[0] in shown.docstring()


def test_a_type_checker_rejects_a_misspelt_name_and_a_wrong_option(tmp_path):
    lines = [
        "from featsieve import MRMR, Sieve",
        "Sieve(3, missing='fill', categorical=['a'], keep=[0]).fit([[1]], [1]).explain()",
        "from featsieve import Seive",
        "Sieve(missing='drop')",
        "Sieve(categorical='al')",
        "MRMR(form='ratio')",
        "MRMR(k=3)",
    ]
    code = "\n".join(lines)
    flags = ["--config-file=", "--no-site-packages", "--ignore-missing-imports"]  # much quicker
    command = [sys.executable, "-m", "mypy", *flags, "--follow-imports=silent", "-c", code]
    paths = {"MYPYPATH": str(Path(__file__).parents[1] / "src"), "MYPY_CACHE_DIR": str(tmp_path)}
    found = subprocess.run(command, capture_output=True, text=True, env=os.environ | paths).stdout
    assert re.findall(r"^<string>:(\d+): error", found, re.M) == list("34567"), found
