"""The CPU back end: NumPy, and compiled C where NumPy is slow."""
