"""Reading checkpoints: the zip archives of PyTorch 1.6 and later, and the older stream."""

from __future__ import annotations

import io
import pickle
import struct
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trepl.core.dtypes import dtype
from trepl.core.view import Storage
from trepl.engine.tensor import primitives
from trepl.engine.tensor.primitives import bytes_of
from trepl.formats import archives, binary
from trepl.formats.binary import File, RestoreLocation
from trepl.formats.checkpoint import allowlist, names
from trepl.formats.checkpoint.tensors import StorageKind, TypedStorage
from trepl.formats.checkpoint.weights_only_unpickler import WeightsOnlyUnpickler
from trepl.formats.errors import FileFormatError, damaged, parsing

PICKLE_MAGIC = b"\x80"
_STREAM_MAGIC, _STREAM_VERSION = 0x1950A86A20F9469CFC6C, 1001


@dataclass
class LoadOptions:
    """How to read a file's pickle, and how far it is trusted."""

    weights_only: bool
    trusted: Sequence[allowlist.Trusted]
    module: Any
    pickle_args: dict[str, Any]
    builders: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def load_weights_only(self, file: File, persistent_load: Callable[[Any], object] = id) -> Any:
        bounded = binary.BoundedReader(file, binary.bytes_left(file))
        own = [(each, f"{names.BUILDERS_MODULE}.{name}") for name, each in self.builders.items()]
        with parsing():
            trusted, encoding = [*own, *self.trusted], self.pickle_args["encoding"]
            return WeightsOnlyUnpickler(bounded, persistent_load, trusted, encoding).load()

    def load(self, file: File, persistent_load: Callable[[Any], object]) -> Any:
        if self.weights_only:
            return self.load_weights_only(file, persistent_load)
        builders = self.builders

        class Unpickler(self.module.Unpickler):  # type: ignore[misc,name-defined]
            def find_class(self, module: str, name: str) -> Any:
                if module == names.BUILDERS_MODULE and name in builders:
                    return builders[name]
                if not names.is_pytorch(module):
                    return super().find_class(module, name)
                known = allowlist.PYTORCH_NAMES.get((module, name))
                return names.find_class(module, name) if known is None else known

            def persistent_load(self, saved_id: Any) -> object:
                with parsing():
                    return persistent_load(saved_id)

        try:  # Any other error may be that of the user's own classes, and is left as it is.
            return Unpickler(file, **self.pickle_args).load()
        except (pickle.UnpicklingError, EOFError):
            with parsing():
                raise


def _parse_persistent_id(saved_id: Any) -> tuple[str, dtype, str, int]:
    """The key, dtype, device and bytes of the storage that a pickle refers to."""
    match saved_id:
        case ("storage", StorageKind(element), str(key), str(location), int(count), *_):
            return key, element, location, count * element.itemsize
    raise damaged("expected a storage")


def folder_of(archive: zipfile.ZipFile) -> str | None:
    """The folder that holds a checkpoint, if the archive is one."""
    pickles = (name for name in archive.namelist() if name.partition("/")[2] == "data.pkl")
    return next((name.removesuffix("data.pkl") for name in pickles), None)


def read_archive(
    archive: zipfile.ZipFile, folder: str, restore: RestoreLocation, options: LoadOptions
) -> Any:
    present = set(archive.namelist())
    if f"{folder}constants.pkl" in present:
        raise FileFormatError("TorchScript is not supported; try `trepl --pytorch`")

    def read_record(name: str) -> bytes:
        member, size = archives.open_member(archive, folder + name)
        with member:
            return member.read(size)

    with parsing():
        big_endian = f"{folder}byteorder" in present and read_record("byteorder") == b"big"
        content = io.BytesIO(read_record("data.pkl"))

    def fetch(key: str, element: dtype, nbytes: int) -> Storage:
        if f"{folder}data/{key}" not in present:
            raise damaged(f"the storage {key!r:.40} is missing")
        member, size = archives.open_member(archive, f"{folder}data/{key}")
        with member:
            if size != nbytes:
                raise damaged(f"a storage claims {nbytes:,} bytes and has {size:,}")
            swapped_size = element.itemsize if big_endian else 1
            return binary.read_into(binary.empty_storage(size), member, swapped_size)

    return read_pickle(content, fetch, restore, options)


def read_pickle(
    content: File,
    fetch: Callable[[str, dtype, int], Storage],
    restore: RestoreLocation,
    options: LoadOptions,
) -> Any:
    """`fetch` gives a storage on the CPU for its key, dtype and bytes. It is asked once."""
    storages: dict[str, Storage] = {}

    def persistent_load(saved_id: Any) -> TypedStorage:
        key, element, location, nbytes = _parse_persistent_id(saved_id)
        if key not in storages:
            storages[key] = restore(fetch(key, element, nbytes), location)
        return TypedStorage(storages[key], element)

    return options.load(content, persistent_load)


def read_stream(file: File, restore: RestoreLocation, options: LoadOptions) -> Any:
    """Five pickles, and then the storages: so tensors are made first and filled later."""
    try:
        header = [options.load_weights_only(file), options.load_weights_only(file)]
        recognised = header == [_STREAM_MAGIC, _STREAM_VERSION]
    except RuntimeError:
        recognised = False
    if not recognised:
        raise FileFormatError("expected a checkpoint, not a plain or cut-off pickle")
    options.load_weights_only(file)  # The system's details. Storages are little-endian regardless.
    storages: dict[str, TypedStorage] = {}
    remaining = binary.bytes_left(file)

    def persistent_load(saved_id: Any) -> object:
        nonlocal remaining
        match saved_id:
            case ("module", kind, *_):  # A class, followed by its source.
                return kind
        key, element, location, nbytes = _parse_persistent_id(saved_id)
        if saved_id[5] is not None:
            raise FileFormatError("views of storages, from before PyTorch 0.4, are not supported")
        if key not in storages:
            binary.check_size(nbytes, remaining)
            remaining -= nbytes
            storages[key] = TypedStorage(restore(binary.empty_storage(nbytes), location), element)
        return storages[key]

    result = options.load(file, persistent_load)
    with parsing():
        keys = options.load_weights_only(file)
        if type(keys) is not list or sorted(map(str.__str__, keys)) != sorted(storages):
            raise damaged("its storages are not those of its tensors")
        for key in keys:
            _read_storage(storages[key], file)
    return result


def _read_storage(typed: TypedStorage, file: File) -> None:
    (count,) = struct.unpack("<q", binary.read_bytes(file, 8))
    storage = typed._storage
    if count * typed.dtype.itemsize != storage.nbytes:
        raise damaged("a storage has two sizes")
    for start in range(0, storage.nbytes, binary.CHUNK_SIZE):
        size = min(binary.CHUNK_SIZE, storage.nbytes - start)
        chunk = binary.read_into(binary.empty_storage(size), file)
        primitives.copy(bytes_of(storage).narrow(0, start, size), bytes_of(chunk))
