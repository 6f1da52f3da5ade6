"""Factorising and solving with matrices too small to pay for a call of LAPACK: elimination.c.

Each function overwrites its first argument, a contiguous batch of float64 matrices. Pivots are
contiguous int32s.
"""

from math import prod
from struct import pack

from trepl.core.view import View
from trepl.cpu.compiled.library import TASK_SIZE, prebuilt
from trepl.native import extension


def _launch(name: str, operands: tuple[View, ...], *options: int) -> None:
    *batch, rows, columns = operands[0].shape
    if elements := operands[0].numel:
        plan = pack(f"{3 + len(options)}q", prod(batch), rows, columns, *options)
        extension.HostLaunch(prebuilt(name), plan, 1, "q", elements * rows > TASK_SIZE)(*operands)


def lu_factor(matrices: View, pivots: View) -> None:
    _launch("lu_factor", (matrices, pivots))


def swap_columns(matrices: View, pivots: View) -> None:
    _launch("swap_columns", (matrices, pivots), pivots.shape[-1])


def cholesky(matrices: View) -> None:
    _launch("cholesky", (matrices,))


def substitute(sides: View, triangles: View, is_upper: bool, is_unit: bool) -> None:
    """`triangles` is float64 too, and has one batch dimension and any strides."""
    _launch("substitute", (sides, triangles), *triangles.strides, is_upper, is_unit)
