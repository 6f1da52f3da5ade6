"""Reading and writing by index tensors and by masks."""

from typing import Any

from trepl.core.strides import replaced
from trepl.engine.tensor import Tensor
from trepl.lua.api import memory
from trepl.lua.api.parameters import to_zero_based
from trepl.lua.api.signatures import Function, define


def _indexed(run: Function) -> Function:
    def run_zero_based(tensor: Tensor, dim: int, index: Tensor, *source: Any) -> Any:
        sources = [
            memory.copy_if_overlapping(tensor, each) if type(each) is Tensor else each
            for each in source
        ]
        return run(tensor, dim, to_zero_based(index, tensor, dim), *sources)

    return run_zero_based


def _by_slices(run: Function) -> Function:
    """Each slice of the source need only have as many elements as its target."""

    def write(tensor: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
        shape = replaced(tensor._view.shape, dim, index.numel())
        same_slices = source.shape[dim : dim + 1] == (index.numel(),)
        if same_slices and source.numel() * tensor.size(dim) == tensor.numel() * index.numel():
            rows = source.movedim(dim, 0).reshape(shape[dim], *shape[:dim], *shape[dim + 1 :])
            source = rows.movedim(0, dim)
        return run(tensor, dim, index, source)

    return _indexed(write)


def _masked(run: Function) -> Function:
    return lambda tensor, mask, *rest: run(tensor, memory.reshape_like(tensor, mask), *rest)


_METHODS: dict[str, dict[str, Function]] = {
    "index": {"[res] tensor dim index": _indexed(Tensor.index_select)},
    "indexCopy": {"self dim index src": _by_slices(Tensor.index_copy_)},
    "indexAdd": {"self dim index src": _by_slices(Tensor.index_add_)},
    "indexFill": {"self dim index value": _indexed(Tensor.index_fill_)},
    "maskedSelect": {"[res] tensor mask": _masked(Tensor.masked_select)},
    "maskedCopy": {"self mask src": _masked(Tensor.masked_scatter_)},
    "maskedFill": {"self mask value": _masked(Tensor.masked_fill_)},
}
for _name, _forms in _METHODS.items():
    define(_name, _forms, function=False)

define("gather", {"[res] tensor dim index": _indexed(Tensor.gather)})
_SCATTER = _indexed(Tensor.scatter_)
define("scatter", {"self dim index src": _SCATTER, "self dim index value": _SCATTER})
