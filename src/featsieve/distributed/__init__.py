"""The same statistics from a Dask DataFrame or array."""
