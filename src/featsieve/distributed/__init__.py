"""Code a Dask DataFrame or array, and count on it, with the same results as in memory.

`coding.ClusterSource` reads the table three times: `survey` finds each column's type and a grid of
its values, `grid_counts` counts the classes on those grids, and `coded_parts` turns the partitions
into codes that stay on the workers. `provider` then runs each method's work on them.
"""
