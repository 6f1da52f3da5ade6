"""`torch.cuda.compile`: the user's own CUDA C, its kernels and its variables."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import partial
from math import prod
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.codegen.toolchain import CompileError
from trepl.core.errors import SizeError, TensorTypeError, errors_from
from trepl.core.units import counted
from trepl.engine import functions
from trepl.engine.observers import observed_launch
from trepl.engine.tensor import Tensor, backends, primitives
from trepl.engine.tensor.describe import describe, size_text
from trepl.gpu.driver import Dim3
from trepl.gpu.observers import clock, observers, report
from trepl.gpu.programs.probes import Field, fields_of
from trepl.gpu.programs.program import Call, Effects
from trepl.torch.cuda.arguments import ANY_DTYPE, Arguments, as_tensor, dtypes_for
from trepl.torch.cuda.library import Instance, Library
from trepl.torch.cuda.streams import Stream
from trepl.torch.cuda.templates import template_arguments, to_c

_MAX_DIMS = {"grid": (2**31 - 1, 65535, 65535), "block": (1024, 1024, 64)}
_MAX_THREADS = 1024
_MAX_ALIGNMENT = 16  # Beyond it, where a parameter lies differs from card to card.
_FORM = "[grid, block](...), or with bytes of shared memory as [grid, block, bytes](...)"


def compile(source: str) -> Module:
    """Compile CUDA C. Its kernels and its variables are the attributes of the result.

    Launch a kernel as `kernel[grid, block](tensor, 100)`.
    """
    with errors_from("torch.cuda.compile"):
        if not isinstance(source, str):
            raise TensorTypeError(f"the source must be a string: got {describe(source)}")
        library = Library(source, backends.backend_for("cuda"))
    if not library.kernels:
        raise CompileError("the source has no kernel: declare one as `__global__ void name(...)`")
    return Module(library)


class Module:
    """The kernels and variables of one source, as attributes."""

    __module__ = "trepl.cuda"

    def __init__(self, library: Library) -> None:
        for numbers, kind in ((library.variables, Variable), (library.kernels, Kernel)):
            for number in numbers:
                setattr(self, library.declarations[number].name, kind(library, number))

    def __getattr__(self, name: str) -> Any:
        known = ", ".join(vars(self))
        raise AttributeError(
            f"the source has no kernel {name}: it has {known}", name=name, obj=self
        )

    def __repr__(self) -> str:
        return f"<CUDA module with {', '.join(vars(self))}>"


class Kernel:
    """A `__global__` function. Launch it as `kernel[grid, block](arguments)`.

    The grid and the block are each an int, or a tuple of up to three. A third item gives the bytes
    of `extern __shared__` memory, and a fourth the stream.
    """

    __module__ = "trepl.cuda"

    def __init__(self, library: Library, number: int, chosen: Mapping[str, str] = {}) -> None:
        self._library, self._number, self._chosen = library, number, chosen
        self._declared = library.declarations[number]
        self.__name__ = self._declared.name
        self._signatures: dict[Instance, tuple[Field, ...]] = {}

    def __repr__(self) -> str:
        template = ", ".join(self._chosen.get(p.name, p.text) for p in self._declared.template)
        brackets = f"<{template}>" if template else ""
        return f"<CUDA kernel {self.__name__}{brackets}({self._parameter_list()})>"

    def instantiate(self, *arguments: object, **named: object) -> Kernel:
        """A template with these arguments: dtypes, ints, bools, or C as a string.

        A type that is left out comes from the tensors of each launch.
        """
        names = [each.name for each in self._declared.template]
        with errors_from(self.__name__):
            if len(arguments) > len(names) or not set(named) <= set(names[len(arguments) :]):
                has = f"its template takes <{', '.join(names)}>" if names else "it is no template"
                raise TensorTypeError(f"{has}: got {(*arguments, *named)}")
            given = dict(zip(names, arguments, strict=False)) | named
            chosen = {name: to_c(value) for name, value in given.items()}
        return Kernel(self._library, self._number, {**self._chosen, **chosen})

    def __call__(self, *arguments: object, **named: object) -> None:
        raise TensorTypeError(f"a launch needs its shape: {self.__name__}{_FORM}", self.__name__)

    def __getitem__(self, shape: tuple[Any, ...]) -> Callable[..., None]:
        with errors_from(self.__name__):
            if not isinstance(shape, tuple) or len(shape) not in (2, 3, 4):
                raise TensorTypeError(f"launch as {self.__name__}{_FORM}: got [{shape!r}]")
            grid, block = _dim3("grid", shape[0]), _dim3("block", shape[1])
            shared = _as_int("shared memory", shape[2]) if len(shape) > 2 else 0
            if len(shape) > 3 and shape[3] and not isinstance(shape[3], Stream):
                rule = "the fourth item is a torch.cuda.Stream, or 0"
                raise TensorTypeError(f"{rule}: got {describe(shape[3])}")
            if prod(block) > _MAX_THREADS:
                raise SizeError(f"a block has at most {_MAX_THREADS} threads: block is {shape[1]}")
            if not 0 <= shared < 2**31:
                raise SizeError(f"shared memory is a number of bytes: got {shared}")
        return partial(self._launch, grid, block, shared)

    def _launch(self, grid: Dim3, block: Dim3, shared: int, /, *given: Any, **named: Any) -> None:
        with errors_from(self.__name__):
            values = self._bind(given, named)
            instance = self._instance(values)
            arguments = Arguments(self._signature(instance), values, backends.backend_for("cuda"))
        call = Call(self.__name__, grid, block, shared, bytes(arguments.packed), arguments.extents)
        with (
            self._library.ready(arguments.backend, instance) as program,
            observed_launch(self.__name__, values),
        ):
            _run(partial(program.launch, self._number), call, arguments, instance)

    def _bind(self, given: tuple[object, ...], named: dict[str, object]) -> list[object]:
        parameters = self._declared.parameters
        rest = [each.name for each in parameters[len(given) :]]
        if len(given) > len(parameters) or set(named) != set(rest):
            count = counted(len(parameters), "argument")
            got = ", ".join([str(len(given)), *named])
            raise TensorTypeError(f"the kernel takes {count} ({self._parameter_list()}): got {got}")
        return [*given, *(named[name] for name in rest)]

    def _instance(self, values: list[object]) -> Instance:
        if not self._declared.template:
            return None
        written = [each for name, each in self._library.instances if name == self.__name__]
        return self._number, template_arguments(self._declared, self._chosen, values, written)

    def _signature(self, instance: Instance) -> tuple[Field, ...]:
        if instance not in self._signatures:
            types = self._library.types(self._number, instance) or []
            if len(types) != len(self._declared.parameters):
                rule = "each parameter must be written out, not made by a macro or a pack"
                raise TensorTypeError(f"{rule}: got ({self._parameter_list()})")
            fields = fields_of(self._declared, types)
            for field in fields:
                if field.type.alignment > _MAX_ALIGNMENT:
                    rule = f"a parameter is aligned to at most {_MAX_ALIGNMENT} bytes"
                    raise TensorTypeError(f"{rule}, so pass a pointer: got `{field.text}`")
            self._signatures[instance] = fields
        return self._signatures[instance]

    def _parameter_list(self) -> str:
        return ", ".join(each.text for each in self._declared.parameters)


def _run(
    launch: Callable[[Call, Effects], None], call: Call, arguments: Arguments, instance: Instance
) -> None:
    effects = Effects(is_profiled=bool(observers))
    if observers:
        arguments.backend.synchronize()
    start = clock()
    try:
        launch(call, effects)
    finally:
        arguments.mark_written(effects.written)
    if observers or arguments.has_other_stream():
        arguments.backend.synchronize()
    if effects.profile:
        effects.profile.template_arguments = instance[1] if instance else ""
        report(effects.profile, start)


def _as_int(what: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        hint = ", so divide with //" if isinstance(value, float) else ""
        raise TensorTypeError(f"{what} is counted in ints{hint}: got {describe(value)}") from None


def _dim3(what: str, value: object) -> Dim3:
    sizes = value if isinstance(value, tuple | list) else (value,)
    if not 1 <= len(sizes) <= 3:
        raise SizeError(f"a {what} has 1 to 3 dimensions: {what} is {value}")
    x, y, z = (_as_int(f"a {what}", size) for size in (*sizes, 1, 1)[:3])
    if not all(1 <= size <= most for size, most in zip((x, y, z), _MAX_DIMS[what], strict=True)):
        raise SizeError(f"a {what} runs from 1 to {_MAX_DIMS[what]}: {what} is {value}")
    return x, y, z


class Variable:
    """A `__constant__` or `__device__` variable. Each GPU has its own: these use the current."""

    __module__ = "trepl.cuda"

    def __init__(self, library: Library, number: int) -> None:
        self._library, self._number = library, number
        self._name = library.declarations[number].name
        self._type = ctype = library.variables[number]
        allowed = dtypes_for(ctype)
        self._is_numeric = allowed is not ANY_DTYPE and not ctype.pointers
        self._dtype = allowed[0] if self._is_numeric else dtypes.uint8
        lanes = ctype.size // self._dtype.itemsize // prod(ctype.extents)
        self._shape = (*ctype.extents, *[lanes] * (lanes > 1))

    def __repr__(self) -> str:
        return f"<CUDA variable {self._name}: {self._dtype} of size {size_text(self._shape)}>"

    def get(self) -> Tensor:
        """A copy, on the CPU. A struct of mixed types comes as its bytes."""
        with self._library.ready(backends.backend_for("cuda")) as program:
            content = bytearray(program.read(self._number, self._type.size))
        return functions.from_numpy(np.frombuffer(content, self._dtype._numpy).reshape(self._shape))

    def set(self, value: Any) -> None:
        """As cudaMemcpyToSymbol: from a tensor on any device, a number, or lists of them.

        A tensor or a flat list may fill just the start of an array.
        """
        backend = backends.backend_for("cuda")
        with errors_from(f"{self._name}.set"):
            if self._type.is_const or self._type.pointers:
                raise TensorTypeError("the variable is const, or a pointer")
            tensor = as_tensor(value)
            content = self._pack_values(value) if tensor is None else self._pack_tensor(tensor)
        with self._library.ready(backend) as program:
            program.write(self._number, content)

    def _pack_tensor(self, tensor: Tensor) -> bytes:
        if tensor.dtype not in dtypes_for(self._type):
            raise TensorTypeError(f"the variable holds {self._dtype}: value is {describe(tensor)}")
        view = tensor._view
        is_flat = tensor.ndim < 2 or len(self._shape) < 2
        rows_fit = is_flat or view.shape[1 - len(self._shape) :] == self._shape[1:]
        if view.numel * view.dtype.itemsize > self._type.size or not rows_fit:
            size = size_text(self._shape)
            raise SizeError(f"the variable is of size {size}: value is {describe(tensor)}")
        return primitives.to_host(view).tobytes()

    def _pack_values(self, value: Any) -> bytes:
        ctype = self._type
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if ctype.extents and isinstance(value, list | tuple) and value:
            is_flat = not isinstance(value[0], list | tuple | dict)
            rows = (prod(ctype.extents),) if is_flat else ctype.extents
            if len(value) <= rows[0]:
                size = ctype.size // rows[0] * len(value)
                ctype = ctype._replace(size=size, extents=(len(value), *rows[1:]))
        field = Field(self._name, self._name, 0, ctype)
        arguments = Arguments([field], [value], self._library.default_backend)
        if arguments.extents:
            raise TensorTypeError("a variable cannot point to a tensor, which may be freed")
        return bytes(arguments.packed)
