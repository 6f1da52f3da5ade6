"""Repeating on the CPU what PyTorch ran on an accelerator."""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from trepl.core.arrays import Array
from trepl.core.pytree import tree_leaves, tree_map
from trepl.core.strides import span
from trepl.debug import rounding
from trepl.debug.calls import NoCpuForm
from trepl.debug.elements import describe_operand, dtype_of, first_true, host_values, operands_in
from trepl.debug.pytorch import latitude
from trepl.debug.pytorch.tensors import torch
from trepl.engine.observers import Operation
from trepl.engine.tensor.describe import size_text

if TYPE_CHECKING:
    from trepl.debug.pytorch.calls import AtenCall

_BAD_INDEX = re.compile(r"out of (range|bounds)")


class _HostMemory:
    """The memory that some tensors reach, from which to make CPU tensors that overlap as they do.

    It is fetched in whole runs, so that none of the device's kernels for strides is trusted.
    """

    def __init__(self, tensors: list[Any]) -> None:
        groups = defaultdict(list)
        for tensor in tensors:
            groups[_group(tensor)].append(tensor)
        self._runs, self._starts = {}, {}
        for key, members in groups.items():
            start = self._starts[key] = min(each.storage_offset() for each in members)
            end = max(each.storage_offset() + span(each.shape, each.stride()) for each in members)
            run = members[0].detach().as_strided((end - start,), (1,), start)
            self._runs[key] = run.to("cpu", copy=True)
        # By the time of a replay, `out=` may have resized a tensor.
        self._layouts = {
            id(each): (_group(each), each.shape, each.stride(), each.storage_offset())
            for each in tensors
        }

    def moved(self, value: Any, widen: rounding.Widen | None = None, fresh: bool = True) -> Any:
        """`value` with its tensors and devices on the CPU."""
        runs = {key: _copy(run, widen) if fresh else run for key, run in self._runs.items()}

        def on_cpu(leaf: Any) -> Any:
            if isinstance(leaf, torch.Tensor):
                key, shape, strides, offset = self._layouts[id(leaf)]
                return runs[key].as_strided(shape, strides, offset - self._starts[key])
            if widen and isinstance(leaf, torch.dtype) and leaf.is_floating_point:
                return torch.float64
            return torch.device("cpu") if isinstance(leaf, torch.device) else leaf

        return tree_map(on_cpu, value)


def _group(tensor: Any) -> object:
    memory = torch._C._storage_address(tensor) if tensor.numel() else id(tensor)
    return memory, tensor.dtype, tensor.is_conj(), tensor.is_neg()


def _copy(run: Any, widen: rounding.Widen | None) -> Any:
    if widen and run.is_complex():
        return torch.view_as_complex(_copy(torch.view_as_real(run).flatten(), widen).view(-1, 2))
    if widen and run.is_floating_point():
        return torch.from_numpy(widen(host_values(run)))
    return run.clone()


class AtenSnapshot:
    """Of a call; or, once it has finished, of the `whole` operation that the call was part of."""

    def __init__(
        self,
        call: AtenCall,
        function: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        whole: Operation | None = None,
    ) -> None:
        self._call, self._name, self._whole = call, call.name, whole
        self._function, self._args, self._kwargs = function, args, kwargs
        self._memory = _HostMemory(operands_in([args, kwargs]))

    def difference(self) -> str | None:
        if not self._whole and not latitude.is_repeatable(self._call):
            raise NoCpuForm
        self._call.synchronize()
        difference = self._first_difference()
        return difference and f"{difference}, from the primitive {self._name}"

    def _first_difference(self) -> str | None:
        try:
            expected = self._replay()
        except NoCpuForm as missing:
            if _BAD_INDEX.search(refusal := str(missing.__cause__)):
                return f"{self._call.device} gave a result but the CPU refuses: {refusal}"
            # The CPU lacks some mixtures of half and single precision.
            expected = self._replay(lambda memory: memory.astype(np.float64))
        result = self._whole.result if self._whole else self._call.result
        results = self._results(result, self._args, self._kwargs)
        pairs = zip(results, expected, strict=False)
        compared = [
            (position, got, wanted)
            for position, (got, wanted) in enumerate(pairs)
            if got is not None and wanted is not None
            if self._whole or latitude.is_specified(self._call, position)
        ]
        # A wrong position explains a wrong value, so integers come first.
        compared.sort(key=lambda each: torch.is_tensor(each[1]) and each[1].is_floating_point())
        return next(filter(None, (self._compare(*each) for each in compared)), None)

    def _replay(self, widen: rounding.Widen | None = None) -> list[Any]:
        args, kwargs = self._memory.moved((self._args, self._kwargs), widen)
        if widen and self._name in ("_softmax", "_log_softmax") and not self._whole:
            args = (*args[:2], False)  # `half_to_float`, which only CUDA has.
        try:
            with warnings.catch_warnings(action="ignore"):  # The device has given them.
                return self._results(self._function(*args, **kwargs), args, kwargs)
        except Exception as error:
            raise NoCpuForm from error

    def _results(self, result: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        """What was returned, and then the other arguments that were written."""
        returned = list(tree_leaves(result))
        if self._whole:
            return returned
        operator = self._call.operator
        given = dict(zip(operator.parameters, args, strict=False), **kwargs)
        written = tree_leaves([given.get(name) for name in operator.written + operator.statistics])
        return returned + [each for each in written if not any(each is it for it in returned)]

    def _compare(self, position: int, got: Any, wanted: Any) -> str | None:
        device = self._call.device
        if not torch.is_tensor(got):
            differs = rounding.unequal(np.asarray(got), np.asarray(wanted))
            return f"{got} on {device} but {wanted} on the CPU" if differs else None
        if not operands_in(got):
            return None
        if got.shape != wanted.shape:
            sizes = f"size {size_text(got.shape)} on {device} but {size_text(wanted.shape)}"
            return None if position else f"{sizes} on the CPU"  # Later ones may be workspaces.
        on_host = _HostMemory([got]).moved(got, fresh=False)
        gpu, cpu = host_values(on_host), host_values(wanted)
        if np.array_equal(gpu, cpu):
            return None
        wrong = self._mismatches(position, got, gpu, cpu)
        if not wrong.any():
            return None
        at, tensor = first_true(wrong), describe_operand(got)
        return rounding.mismatch_text(gpu[at], cpu[at], device, at, tensor, int(wrong.sum()))

    def _mismatches(self, position: int, got: Any, gpu: Array, cpu: Array) -> Array:
        call, is_complex = self._call, got.is_complex()
        stored = dtype_of(torch.empty(0, dtype=got.dtype.to_real(), device="cpu"))
        given = call.operator.defaults | call.arguments
        if not stored or not stored.is_floating_point or latitude.is_exact(self._name, given):
            if self._whole:
                return rounding.unequal(gpu, cpu)
            return latitude.mismatches(self._name, self._memory.moved(given), position, gpu, cpu)

        def real(array: Array) -> Array:
            return np.stack([array.real, array.imag], axis=-1) if is_complex else array

        def rerun(widen: rounding.Widen) -> Array:
            return real(host_values(self._replay(widen)[position]))

        inputs = operands_in([self._args, self._kwargs])
        precision = latitude.precision(call, stored, [*inputs, got])
        wrong = rounding.beyond_rounding(real(gpu), real(cpu), precision, rerun)
        return np.asarray(wrong.any(axis=-1)) if is_complex else wrong
