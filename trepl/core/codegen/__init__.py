"""Arithmetic written once for NumPy, C and CUDA, and the compiling and caching of it."""
