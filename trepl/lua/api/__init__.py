"""Torch7's functions and methods, a family to a file. Each registers in signatures.py."""

from trepl.lua.api import (  # noqa: F401
    construction,
    indexing,
    lapack,
    pointwise,
    printing,
    products,
    reductions,
    sampling,
    shaping,
    storages,
    views,
)
