"""Saving a selection from Python, and applying a saved one."""

import inspect
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from featsieve import catalog
from featsieve.errors import InputError, suggestion
from featsieve.io.atomic import write_text
from featsieve.io.names import listing, match_name
from featsieve.saved.format import as_json, describe, in_output_order, read_saved, validation_record
from featsieve.table.reading import as_frame, as_matrix, is_dask, is_sparse


class SavedSelection(TransformerMixin, BaseEstimator):
    """A saved selection as a transformer that needs no fitting. `load_selection` makes one.

    Parameters
    ----------
    content : dict
        The content of the file, such as its "selected", "target" and "warnings".
    """

    def __init__(self, content: dict[str, Any]) -> None:
        self.content = content

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Do nothing, so that the selection can be a step of a Pipeline."""
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns of a frame that holds them in any order, among any others."""
        if isinstance(X, pd.DataFrame) or (is_dask(X) and hasattr(X, "columns")):
            return X.iloc[:, self._positions(list(X.columns))]
        frame = None if is_dask(X) else as_frame(X)
        if frame is not None:
            positions = self._positions(frame.columns)
            return frame.select([frame.columns[j] for j in positions]).to_native()
        X = X if is_dask(X) else as_matrix(X)
        if "positions" not in self.content or X.shape[1] != self.content.get("n_candidates"):
            raise InputError(
                "X has no column names, and is not the table that fit saw. Pass a frame."
            )
        return (X.tocsr() if is_sparse(X) else X)[:, sorted(self.content["positions"])]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` returns."""
        return np.array(in_output_order(self.content), object)

    def explain(self) -> pd.DataFrame:
        """The saved rows of the selector's `explain()`, with the kept columns first."""
        return pd.DataFrame(self.content.get("columns", []))

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def _positions(self, labels: list[Any]) -> list[int]:
        """Where the kept columns stand among these labels, in the order of the output."""
        names = list(map(str, labels))
        wanted = in_output_order(self.content)
        found = [match_name(name, names) for name in wanted]  # it overlooks case, if it must
        absent = [name for name, match in zip(wanted, found, strict=True) if match is None]
        if absent:
            hint = suggestion(absent[0], names)
            raise InputError(f"X lacks {listing(absent)}, which the selection keeps.{hint}")
        repeated = [name for name in found if names.count(str(name)) > 1]
        if repeated:
            raise InputError(f"X has more than one column named {repeated[0]!r}.")
        return [names.index(str(name)) for name in found]


def save_selection(
    selector: Any, path: str | Path, *, target: str | list[str] | None = None
) -> None:
    """Save a fitted selector's result as JSON that every later release opens.

    Parameters
    ----------
    selector : Selector
        Any fitted selector of this package.
    path : str or Path
        The file to write. It appears whole or not at all.
    target : str or list of str, optional
        The name of the target, so that `featsieve apply` writes that column too.
    """
    check_is_fitted(selector, "selected_")
    class_name = type(selector).__name__
    # The command line's name for this class, of those names that preset no option.
    methods = (key for key, method in catalog.METHODS.items() if method == (class_name, {}))
    parameters = inspect.signature(type(selector)).parameters
    changed_options = {
        name: value
        for name, value in selector.get_params(deep=False).items()
        if repr(value) != repr(parameters[name].default)
    }
    saved = describe(
        selector,
        selector.explain(),
        method=next(methods, class_name),
        options=changed_options,
        n_candidates=selector.n_features_in_,
        target=target,
        positions=selector.selected_.tolist(),
        validation=validation_record(getattr(selector, "validation_", None)),
    )
    write_text(Path(path).expanduser(), as_json(saved))


def load_selection(path: str | Path) -> SavedSelection:
    """Open a selection saved by `save_selection` or by `featsieve select --save`.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    SavedSelection
        Its `transform` takes a pandas, polars or Arrow frame that holds the kept columns.
    """
    return SavedSelection(read_saved(path))
