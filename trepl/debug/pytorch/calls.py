"""A call of an ATen operator, read by its schema."""

from collections.abc import Iterator
from functools import cache
from math import prod
from typing import Any, Literal

from trepl.core import dtypes
from trepl.debug.calls import Call, Conversion, Pointwise, Snapshot
from trepl.debug.elements import Operand, dtype_of, operands_in, storage_of
from trepl.debug.pytorch.snapshot import AtenSnapshot
from trepl.debug.pytorch.tensors import is_dense, torch
from trepl.engine.observers import Operation

_ITEM = "_local_scalar_dense"
_COPIES = ("_to_copy", "copy_")
# These write no element. They return uninitialised memory, another view or a choice of kernel.
_WRITE_NOTHING = (
    *("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"),
    *("resize_", "resize_as_", "set_", "_unsafe_view", "unsafe_split", "unsafe_split_with_sizes"),
    *("record_stream", "is_pinned", "_pin_memory", "_efficientzerotensor", "is_set_to"),
    *("_fused_sdp_choice", "_use_cudnn_ctc_loss", "cudnn_is_acceptable"),
)
_STATISTICS = ("running_mean", "running_var")
_GATHERS = ("embedding", "gather", "index", "index_select", "take")
_LEFT_FACTOR = {"mm": 0, "bmm": 0, "mv": 0, "dot": 0, "linear": 0}
_LEFT_FACTOR |= {"addmm": 1, "baddbmm": 1, "addmv": 1}
_ACCELERATED = ("CPU", "CUDA", "MPS", "XPU")


class Operator:
    """What is fixed for an overload, such as `aten.add.Tensor`."""

    def __init__(self, overload: Any) -> None:
        schema, tags = overload._schema, overload.tags
        self.overload = overload
        self.name: str = schema.name.partition("::")[2]
        self.parameters = [each.name for each in schema.arguments]
        self.defaults = {each.name: each.default_value for each in schema.arguments}
        written = [
            each for each in schema.arguments if each.alias_info and each.alias_info.is_write
        ]
        self.written = [each.name for each in written]
        # Batch norm's schema does not say that it writes these.
        unlisted = () if "backward" in self.name else set(self.parameters) - set(self.written)
        self.statistics = [name for name in _STATISTICS if name in unlisted]
        self.outs = [each.name for each in written if each.kwarg_only]
        self.is_pointwise = torch.Tag.pointwise in tags
        self.is_seeded = torch.Tag.nondeterministic_seeded in tags
        self.is_idle = (
            overload.is_view
            or torch.Tag.inplace_view in tags
            or self.name in _WRITE_NOTHING
            or overload.namespace in ("prim", "profiler")
        )
        self.is_composite = (
            overload.namespace == "aten"
            and torch._C._dispatch_has_kernel(overload.name())
            and overload.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd)
            and not any(
                overload.has_kernel_for_dispatch_key(getattr(torch._C.DispatchKey, key))
                for key in _ACCELERATED
            )
        )


operator_of = cache(Operator)


class PytorchOperation(Operation):
    function: Any = None  # The public function, unless it has drawn random numbers.
    failure: Exception | None = None  # A mode's error, which ends backward once the node has run.
    overwritten: frozenset[object] = frozenset()  # The storages that it has written in place.


class AtenCall(Call):
    def __init__(self, operator: Operator, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.operator, self.name, self.notes = operator, operator.name, {}
        self._args, self._kwargs = args, kwargs
        self.arguments = dict(zip(operator.parameters, args, strict=False), **kwargs)
        written = operator.written and [self.arguments.get(name) for name in operator.written]
        self._written = written and operands_in(written)
        self._statistics: list[Operand] = []
        if operator.statistics and self.arguments.get("training"):
            self._statistics = operands_in([self.arguments[name] for name in operator.statistics])
        self._outputs = self._written + self._statistics

    def finish(self, result: Any) -> None:
        self.result = result
        self._outputs = (self._written or operands_in(result)) + self._statistics

    @property
    def outputs(self) -> list[Operand]:
        return self._outputs

    @property
    def inputs(self) -> list[Operand]:
        return operands_in(self._read())

    def _read(self) -> list[Any]:
        unread = ["self"] if self.name == "copy_" else self.operator.outs
        return [value for name, value in self.arguments.items() if name not in unread]

    def _devices(self) -> list[Any]:
        """The sources', and then the destinations'."""
        given = self.arguments.get("device")
        devices = [each.device for each in (*self.inputs, *self.outputs)]
        return devices + [given] * (given is not None)

    def _device(self) -> Any:
        found = next((each for each in self._devices() if each.type != "cpu"), torch.device("cpu"))
        if found.index is None and found.type not in ("cpu", "meta"):
            return torch.empty(0, device=found).device
        return found

    @property
    def device(self) -> str:
        return str(self._device())

    @property
    def transfer(self) -> Literal["to", "from"] | None:
        if self.name == _ITEM:
            return "from" if self.on_gpu else None
        on_host = [each.type == "cpu" for each in self._devices()] if self.is_copy else []
        if not on_host or on_host[0] == on_host[-1] or not self.on_gpu:
            return None
        return "to" if on_host[0] else "from"

    @property
    def only_loads(self) -> bool:
        return (self.is_copy or self.name == _ITEM) and self.transfer is not None

    @property
    def is_copy(self) -> bool:
        return self.name in _COPIES

    @property
    def pointwise(self) -> Pointwise | None:
        if not (self.operator.is_pointwise or self.is_copy):
            return None
        operands = [
            each
            for each in self._read()
            if type(each) in (int, float, complex) or isinstance(each, torch.Tensor)
        ]
        return Pointwise(self.name.rstrip("_"), operands)

    def conversions(self) -> Iterator[Conversion]:
        sources = self.inputs
        if self.is_copy and sources:
            target = self._written[0].dtype if self._written else self.arguments.get("dtype")
            if element := dtypes.BY_NAME.get(str(target).removeprefix("torch.")):
                yield Conversion(sources[0], element, is_explicit=True)
        elif self.operator.is_pointwise and len(self._args) == len(sources) == 2:
            floats = [each for each in sources if each.is_floating_point()]
            common = str(torch.result_type(*sources)) if len(floats) == 1 else ""
            if element := dtypes.BY_NAME.get(common.removeprefix("torch.")):
                yield from (Conversion(each, element, False) for each in sources if dtype_of(each))

    def bytes_moved(self) -> int:
        if self.name in _GATHERS:  # Of the table, only what the index picks.
            return sum(map(_distinct_bytes, [*self.inputs[1:], *self.outputs * 2]))
        return sum(map(_distinct_bytes, self.inputs + self.outputs * (not self.only_loads)))

    def flops(self) -> int:
        given = self.arguments
        if not self.outputs:
            return 0
        if self.name in _LEFT_FACTOR:
            return int(2 * self.outputs[0].numel() * self._args[_LEFT_FACTOR[self.name]].shape[-1])
        if self.name in ("convolution", "convolution_backward"):
            output: Any = given.get("grad_output", self.outputs[0])
            positions = (given["input"] if given["transposed"] else output).numel()
            passes = sum(given.get("output_mask", [True])[:2])
            return int(2 * positions * prod(given["weight"].shape[1:]) * passes)
        if "attention" in self.name and "key" in given:
            products = 4 if "backward" in self.name else 2
            return int(2 * products * given["query"].numel() * given["key"].shape[-2])
        return 0

    def synchronize(self) -> None:
        if self.on_gpu:
            device = self._device()
            module = getattr(torch, device.type)
            module.synchronize(*[device] * (device.type != "mps"))

    @property
    def is_random(self) -> bool:
        """Attention and recurrent layers are tagged as random, even when they drop nothing."""
        given = self.arguments.get
        drops = given("dropout_p", given("dropout", self.operator.defaults.get("dropout_p")))
        trains = given("train", given("training"))
        return self.operator.is_seeded and drops != 0 and trains is not False

    def snapshot(self) -> Snapshot | None:
        tensors = torch.utils._pytree.tree_leaves(list(self.arguments.values()))
        if self.is_random or any(torch.is_tensor(each) and not is_dense(each) for each in tensors):
            return None
        return AtenSnapshot(self, self.operator.overload, self._args, self._kwargs)

    def enclosing(self, operation: Operation) -> Snapshot | None:
        if not isinstance(operation, PytorchOperation) or operation.function is None:
            return None
        given = operands_in([operation.args, operation.kwargs])
        if not operation.overwritten.isdisjoint(map(storage_of, given)):
            return None
        args, kwargs = tuple(operation.args), operation.kwargs
        return AtenSnapshot(self, operation.function, args, kwargs, operation)

    def report_to(self, operation: PytorchOperation) -> None:
        """Note what would keep the operation from giving the same result again."""
        if self.operator.is_seeded and self.is_random:
            operation.function = None
        if self._written:
            operation.overwritten |= set(map(storage_of, self._written))


def _distinct_bytes(tensor: Any) -> int:
    sizes = (size for size, step in zip(tensor.shape, tensor.stride(), strict=True) if step)
    return int(prod(sizes) * tensor.itemsize) if tensor.numel() else 0
