"""Arithmetic written once for NumPy, C and CUDA, and the compiler and cache that build it."""
