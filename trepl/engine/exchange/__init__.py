"""Sharing memory with other libraries: PyTorch, CuPy, Numba and whatever speaks DLPack."""
