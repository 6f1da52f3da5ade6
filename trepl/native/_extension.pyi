from collections.abc import Callable
from typing import Any

# buffer.c
class Buffer:
    @property
    def address(self) -> int: ...

class HostBuffer(Buffer):
    def __new__(cls, nbytes: int, /) -> HostBuffer: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

# views.c
def bind_views(view: type, storage: type, /) -> None: ...

# launch.c
class Launch:
    def __call__(self, *operands: Any) -> None: ...

# host_launch.c
class HostLaunch(Launch):
    plan: bytes
    def __new__(
        cls, task: int, plan: bytes, tasks: int, scalars: str, releases_gil: bool, /
    ) -> HostLaunch: ...
    def call_after(self, runs: int, callback: Callable[[HostLaunch], object], /) -> None: ...

def set_threads(count: int, /) -> None: ...

# device_launch.c
class DeviceLaunch(Launch):
    def __new__(
        cls,
        launcher: Callable[[Any, Any, bytes], object],
        grid: object,
        block: object,
        parameters: bytes,
        fields: tuple[tuple[str, int], ...],
        /,
    ) -> DeviceLaunch: ...

class FunctionLaunch(Launch):
    def __new__(cls, function: Callable[..., object], /) -> FunctionLaunch: ...

# block_cache.c
class DeviceBuffer(Buffer): ...

class BlockCache:
    free_blocks: dict[int, list[int]]
    allocated: int
    peak: int
    def __new__(
        cls, block_size: Callable[[int], int], reserve: Callable[[int, int], int], /
    ) -> BlockCache: ...
    def __call__(self, nbytes: int, /) -> DeviceBuffer: ...
    def reset_peak(self) -> None: ...

# context_call.c
class ContextCall:
    def __new__(
        cls,
        context: object,
        lock: object,
        addresses: tuple[int, ...],
        function: Callable[..., object],
        last_arguments: tuple[object, ...],
        /,
    ) -> ContextCall: ...
    def __call__(self, *arguments: Any) -> Any: ...

# loop.c
def pack_loop(shape: tuple[int, ...], /, *operands: Any) -> bytes: ...
def pack_loop_in_order(shape: tuple[int, ...], /, *operands: Any) -> bytes: ...

# tiling.c
def plan_tiles(
    shape: tuple[int, ...], kept: tuple[int, ...] | None, /, *operands: Any
) -> tuple[bytes, tuple[tuple[Any, ...], bytes, bool, bool], int, int, int]: ...

# key.c
class Schema:
    def __new__(cls, has_functions: bool, /) -> Schema: ...
    def add(self, cls: type, fields: list[tuple[str, int, object]] | None, /) -> None: ...

# record.c
class Record:
    def __new__(
        cls, code: bytes, constants: tuple[object, ...], registers: int, nbytes: int, /
    ) -> Record: ...

def replay_numbers() -> tuple[int, int]: ...
def slot_offset(cls: type, name: str, /) -> int: ...

# cache.c
def reset_cache(threshold: int, nbytes: int, /) -> None: ...
def cache_size() -> tuple[int, int]: ...

# operation.c
class operation:
    def __new__(
        cls, definition: Callable[..., Any], schema: Schema, varying: int, policy: object, /
    ) -> operation: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

def bind_recorder(
    new_recorder: Callable[..., object],
    recorders: list[Any],
    suspensions: list[list[Any]],
    rerun_errors: tuple[type[Exception], ...],
    name_error: Callable[[Any, BaseException], object],
    /,
) -> None: ...
def set_mode(per_thread: bool, place: int, code: int, /) -> None: ...

# call_site.c
def calling_site(in_library: dict[str, bool], /) -> Any: ...
