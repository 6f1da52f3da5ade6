"""Torch7's functions and methods, a family to a file. Loading a file adds its rows."""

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
from trepl.lua.api.signatures import CONSTRUCTORS, FUNCTIONS, METHODS, STORAGE_METHODS

__all__ = ["CONSTRUCTORS", "FUNCTIONS", "METHODS", "STORAGE_METHODS"]
