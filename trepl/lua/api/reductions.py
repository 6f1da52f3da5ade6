"""Reductions, scans and sorting. A reduced dimension is kept, with size 1."""

from typing import Any

import trepl as torch
from trepl.core import dtypes
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory
from trepl.lua.api.signatures import Function, define
from trepl.lua.api.types import shape_of


def _accumulator_dtype(tensor: Tensor) -> Any:
    """The dtype in which Torch7 gives the total of a whole tensor, unless the engine does too."""
    return dtypes.float64 if tensor.is_floating_point() and tensor.element_size() < 8 else None


def _reduction_forms(reduce: Function) -> dict[str, Function]:
    return {
        "tensor": lambda tensor: reduce(tensor, dtype=_accumulator_dtype(tensor)),
        "[res] tensor dim": lambda tensor, dim: reduce(tensor, dim, True, dtype=tensor.dtype),
    }


def _variance_forms(measure: Function) -> dict[str, Function]:
    return {
        "tensor [biased=False]": lambda tensor, biased: measure(
            tensor.double(), correction=int(not biased)
        ),
        "[res] tensor dim [biased=False]": lambda tensor, dim, biased: measure(
            tensor, dim, correction=int(not biased), keepdim=True
        ),
    }


def _scan_forms(scan: Function) -> dict[str, Function]:
    return {"[res] tensor [dim=1]": lambda tensor, dim: scan(tensor, dim, dtype=tensor.dtype)}


def _keepdim(reduce: Function) -> Function:
    return lambda *arguments: reduce(*arguments, keepdim=True)


def _norm(tensor: Tensor, p: float) -> Tensor:
    return torch.linalg.vector_norm(tensor, p, dtype=dtypes.float64)


def _row_histograms(rows: Tensor, bins: int, low: float, high: float) -> Tensor:
    checks.require_rank(2, tensor=rows)
    if low == high:
        low, high = map(float, rows.aminmax())
    return torch.stack([row.histc(bins, low, high) for row in rows])


def _equal(one: Tensor, other: Tensor) -> bool:
    return shape_of(one) == shape_of(other) and (not one.numel() or torch.equal(one, other))


_ANY_TYPE: dict[str, dict[str, Function]] = {
    "sum": _reduction_forms(torch.sum),
    "prod": _reduction_forms(torch.prod),
    "cumsum": _scan_forms(torch.cumsum),
    "cumprod": _scan_forms(torch.cumprod),
    "max": {"tensor": torch.max, "[res] [indices] tensor dim": _keepdim(torch.max)},
    "min": {"tensor": torch.min, "[res] [indices] tensor dim": _keepdim(torch.min)},
    "median": {"[res] [indices] tensor [dim='last']": _keepdim(torch.median)},
    "mode": {"[res] [indices] tensor [dim='last']": _keepdim(torch.mode)},
    "kthvalue": {"[res] [indices] tensor k [dim='last']": _keepdim(torch.kthvalue)},
    "sort": {"[res] [indices] tensor [dim='last'] [descending=False]": torch.sort},
    "topk": {
        "[res] [indices] tensor [k=1] [dim='last'] [descending=False] [sorted=False]": torch.topk
    },
    "trace": {"tensor": lambda tensor: torch.trace(tensor.to(dtype=_accumulator_dtype(tensor)))},
    "all": {"tensor": lambda tensor: bool(tensor.all())},
    "any": {"tensor": lambda tensor: bool(tensor.any())},
    "equal": {"tensor tensor2": _equal},
}
_OF_FLOATS: dict[str, dict[str, Function]] = {
    "mean": _reduction_forms(torch.mean),
    "var": _variance_forms(torch.var),
    "std": _variance_forms(torch.std),
    "norm": {"tensor [p=2]": _norm, "[res] tensor p dim": _keepdim(torch.norm)},
    "dist": {"tensor tensor2 [p=2]": lambda a, b, p: _norm(a - memory.reshape_like(a, b), p)},
    "histc": {"[res] tensor [bins=100] [min=0] [max=0]": torch.histc},
    "bhistc": {"[res] tensor [bins=100] [min=0] [max=0]": _row_histograms},
}
for _name, _forms in (_ANY_TYPE | _OF_FLOATS).items():
    define(_name, _forms, floats=_name in _OF_FLOATS)
define("renorm", {"[res] tensor p dim maxnorm": Tensor.renorm}, updates=True, floats=True)
