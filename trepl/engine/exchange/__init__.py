"""Sharing memory with other processes and libraries: NumPy, PyTorch, CuPy and DLPack."""
