"""What the modes know of a primitive: a back end's on trepl's engine, or ATen's on PyTorch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Protocol

from trepl.core.dtypes import dtype
from trepl.debug.elements import Operand
from trepl.engine.observers import Operation


class Pointwise(NamedTuple):
    name: str
    operands: list[Any]  # Tensors and numbers, which broadcast to the result.


class Conversion(NamedTuple):
    source: Any  # A tensor or a number.
    target: dtype
    is_explicit: bool  # Else type promotion made it.


class NoCpuForm(Exception):
    """The CPU cannot repeat a call."""


class Snapshot(Protocol):
    """Host copies of a call's operands, taken before the GPU runs: an output may be read too."""

    def difference(self) -> str | None:
        """Repeat the call on the CPU, and describe the first element that disagrees."""


class Call(ABC):
    name: str
    result: Any = None
    notes: dict[object, Any]  # What each mode keeps from before the call to after.
    emulated = False

    @property
    @abstractmethod
    def inputs(self) -> list[Operand]: ...

    @property
    @abstractmethod
    def outputs(self) -> list[Operand]:
        """What it writes. Those that it allocates itself are here only once it has run."""

    @property
    @abstractmethod
    def device(self) -> str: ...

    @property
    def on_gpu(self) -> bool:
        return self.device not in ("cpu", "meta")

    @property
    @abstractmethod
    def transfer(self) -> Literal["to", "from"] | None:
        """Its direction, if it copies between the host and the GPU."""

    @property
    @abstractmethod
    def only_loads(self) -> bool:
        """Whether it only brings data in or out, on any device."""

    @property
    @abstractmethod
    def is_copy(self) -> bool: ...

    @property
    @abstractmethod
    def pointwise(self) -> Pointwise | None: ...

    @abstractmethod
    def conversions(self) -> Iterator[Conversion]: ...

    @abstractmethod
    def bytes_moved(self) -> int:
        """Each distinct element counts once for each operand that it is in."""

    @abstractmethod
    def flops(self) -> int:
        """The multiplications and additions of a product. Other primitives are memory-bound: 0."""

    @abstractmethod
    def synchronize(self) -> None: ...

    @abstractmethod
    def snapshot(self) -> Snapshot | None:
        """None if the CPU's answer need not be the same, as with random numbers."""

    def enclosing(self, operation: Operation) -> Snapshot | None:
        """The finished operation as a whole, to repeat in place of a call with no CPU form."""
        return None
