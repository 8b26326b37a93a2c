"""Any input to one coded table: column kinds, screening, binning, and a code for gaps."""

from featsieve.table.columns import Columns
from featsieve.table.dataset import Dataset
from featsieve.table.profile import describe
from featsieve.table.reading import read_columns
from featsieve.table.targets import target_kind

__all__ = ["Columns", "Dataset", "describe", "read_columns", "target_kind"]
