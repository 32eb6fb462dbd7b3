"""Numba kernels over flat arrays. They know nothing of Spark."""
