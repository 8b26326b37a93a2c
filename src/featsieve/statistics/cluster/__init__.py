"""The same statistics from a Dask DataFrame or array. Only this package imports Dask."""
