"""The primitives as C, for large tensors.

Each function returns whether it ran: without a compiler, NumPy does the work instead.
"""
