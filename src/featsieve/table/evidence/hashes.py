"""The former home of `table.duplicates`."""

from featsieve.table.duplicates import row_hashes as row_keys
from featsieve.table.duplicates import target_hashes as target_keys

__all__ = ["row_keys", "target_keys"]
