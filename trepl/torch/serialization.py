"""`torch.save` and `torch.load`."""

from __future__ import annotations

import io
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from trepl.core.devices import device
from trepl.core.errors import DeviceError, TensorTypeError, errors_from
from trepl.core.view import Storage
from trepl.engine.ops.shape.storage import UntypedStorage
from trepl.engine.rules import checks
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.unsupported import module_getattr
from trepl.formats import atomic, binary, dispatch
from trepl.formats.checkpoint.allowlist import Trusted
from trepl.formats.checkpoint.reader import LoadOptions
from trepl.formats.checkpoint.writer import SaveOptions
from trepl.formats.errors import FileFormatError, naming_file, user_callback
from trepl.formats.t7.python import Record

__all__ = [
    "FileFormatError",
    "Record",
    "add_safe_globals",
    "clear_safe_globals",
    "get_safe_globals",
    "load",
    "safe_globals",
    "save",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

FileLike = str | os.PathLike[str] | IO[bytes]
MapLocation = (
    str | device | Mapping[str, str] | Callable[[UntypedStorage, str], UntypedStorage | None] | None
)

_trusted: list[Trusted] = []


def save(
    obj: object,
    f: FileLike,
    pickle_module: Any = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Write `obj` to a path or a binary file, as a PyTorch checkpoint.

    A name that ends in .safetensors, .npy, .npz or .t7 chooses that format instead, and `load`
    still returns what was given. A path is replaced only once the new file is whole.
    """
    options = SaveOptions(pickle_module, pickle_protocol)
    with errors_from("save"):
        path, name = _path_and_name(f, "write")
    with naming_file("save", name):
        if path is None:
            dispatch.write(obj, f, name, options)  # type: ignore[arg-type]
        else:
            with atomic.replacing(path) as temporary, temporary.open("wb") as file:
                dispatch.write(obj, file, name, options)


def load(
    f: FileLike,
    map_location: MapLocation = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    **pickle_load_args: Any,
) -> Any:
    """Read a PyTorch checkpoint, safetensors, .npy, .npz or .t7, from a path or a binary file.

    `map_location` is a device, a dict from saved devices to others, or a function of a storage and
    its saved device. No code from the file runs, unless `weights_only` is False.
    """
    with errors_from("load"):
        path, name = _path_and_name(f, "read")
        restore = _restore_location(map_location)
        rule = "a pickle_module runs code from the file, so it needs weights_only=False"
        checks.require(
            pickle_module is None or weights_only is False, rule, weights_only=weights_only
        )
        if unknown := pickle_load_args.keys() - {"encoding", "errors", "fix_imports", "buffers"}:
            raise TensorTypeError(f"wrong arguments: unexpected keyword {min(unknown)!r}")
    pickle_args = {"encoding": "utf-8"} | pickle_load_args
    options = LoadOptions(
        weights_only is not False, list(_trusted), pickle_module or pickle, pickle_args
    )
    with naming_file("load", name), ExitStack() as stack:
        file: Any = f if path is None else stack.enter_context(open(path, "rb"))
        if not getattr(file, "seekable", lambda: hasattr(file, "seek"))():  # A pipe or a download.
            source, file, path = file, stack.enter_context(tempfile.TemporaryFile()), None
            shutil.copyfileobj(source, file)
            file.seek(0)
        return dispatch.read(file, path, restore, options)


def _path_and_name(f: Any, method: str) -> tuple[str | None, str]:
    if isinstance(f, str | os.PathLike):
        return os.fsdecode(f), os.fsdecode(f)
    if isinstance(f, io.TextIOBase) or not hasattr(f, method):
        raise TensorTypeError(f"expected a path or a file in binary mode: {arg_text(f=f)}")
    name = getattr(f, "name", None)
    return None, name if isinstance(name, str) else f"<{type(f).__name__}>"


def _restore_location(map_location: MapLocation) -> binary.RestoreLocation:
    if isinstance(map_location, str):
        map_location = device(map_location)
    if not (isinstance(map_location, device | Mapping | None) or callable(map_location)):
        rule = "expected a device, a dict or a function"
        raise TensorTypeError(f"{rule}: {arg_text(map_location=map_location)}")

    def restore(storage: Storage, location: str) -> Storage:
        if callable(map_location):
            with user_callback():
                chosen = map_location(UntypedStorage(storage), location)
                if chosen is not None:
                    if not isinstance(chosen, UntypedStorage) or len(chosen) != storage.nbytes:
                        rule = "expected map_location to give the storage, moved, or None"
                        raise TensorTypeError(f"{rule}: {arg_text(result=chosen)}")
                    return chosen._storage
        elif isinstance(map_location, Mapping):
            location = str(map_location.get(location, location))
        elif map_location is not None:
            location = str(map_location)
        try:
            return binary.to_device(storage, location)
        except DeviceError as error:
            raise DeviceError(f"{error._reason}; pass map_location='cpu'") from None

    return restore


def add_safe_globals(safe_globals: Iterable[Trusted]) -> None:
    """Let `load` use these classes and functions under `weights_only`.

    An item may also be a pair of one and the dotted name that files know it by.
    """
    for entry in safe_globals:
        if not callable(entry[0] if isinstance(entry, tuple) and len(entry) == 2 else entry):
            rule = "expected a class or a function"
            raise TensorTypeError(f"{rule}: {arg_text(item=entry)}", "add_safe_globals")
        if entry not in _trusted:
            _trusted.append(entry)


def get_safe_globals() -> list[Trusted]:
    """What `add_safe_globals` has allowed."""
    return list(_trusted)


def clear_safe_globals() -> None:
    """Forget what `add_safe_globals` has allowed."""
    _trusted.clear()


@contextmanager
def safe_globals(safe_globals: Iterable[Trusted]) -> Iterator[None]:
    """`add_safe_globals`, for the length of a `with` block."""
    added = [entry for entry in safe_globals if entry not in _trusted]
    try:
        add_safe_globals(added)
        yield
    finally:
        _trusted[:] = [entry for entry in _trusted if entry not in added]
