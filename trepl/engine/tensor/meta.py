"""The back end of the meta device, whose tensors have sizes and dtypes but no memory.

Operations reach it through their usual checks, and the engine has worked out every result's size
before it calls a primitive. So the primitives have nothing left to do.
"""

from typing import NoReturn

from trepl.core.devices import device
from trepl.core.errors import NoValuesError
from trepl.core.view import View, allocate


def no_values() -> NoValuesError:
    return NoValuesError("the values are needed, and a tensor on the meta device has none")


class MetaBackend:
    """See `core.backend.Backend` for what each primitive means."""

    device = device("meta")
    emulated = False
    allocate = allocate

    def new_buffer(self, nbytes: int) -> None:
        return None

    def buffer_address(self, buffer: None) -> int:
        return 0

    def download(self, source: View) -> NoReturn:
        raise no_values()

    def random_stream(self, seed: int) -> NoReturn:
        raise NoValuesError("the meta device draws no random numbers, so it has no state to keep")

    def any(self, *arguments: object) -> bool:
        """Every check of values passes."""
        return False

    def _skip(self, *arguments: object) -> None:
        pass

    upload = synchronize = map = iota = scan = sort = random = _skip
    reduce = map_reduce = reduce_map = arg_reduce = _skip
    matmul = contract = gather = scatter = nonzero = _skip
