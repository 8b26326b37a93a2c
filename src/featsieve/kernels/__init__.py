"""numba kernels. They are serial, release the GIL, and know only arrays."""
