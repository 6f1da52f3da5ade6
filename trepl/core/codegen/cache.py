"""The on-disk cache of compiled kernels."""

import atexit
import hashlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import platformdirs

from trepl.core.activity import compiling
from trepl.core.process.interrupts import uninterrupted

_DIGEST_SIZE = hashlib.sha256().digest_size


@cache
def cache_folder() -> Path:
    """`TREPL_CACHE` or the user's cache folder; failing that, one that ends with the process."""
    folder = Path(os.environ.get("TREPL_CACHE") or platformdirs.user_cache_dir("trepl")) / "kernels"
    try:
        return _private_folder(folder.absolute())
    except OSError as error:
        return _temporary_folder(f"{error}")


@cache
def _temporary_folder(reason: str) -> Path:
    warnings.warn(f"compiled kernels will not be kept: {reason}", stacklevel=1)
    folder = Path(tempfile.mkdtemp(prefix="trepl-"))
    atexit.register(_remove, folder, os.getpid())
    return folder


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child inherits the exit hook, but not the folder.
        shutil.rmtree(folder, ignore_errors=True)


def _private_folder(folder: Path) -> Path:
    """The cache holds code that we run, so nobody else may write to it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"other users can write to {folder}")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"{folder} is read-only")
    return folder


def _usable_folder() -> Path:
    try:
        return _private_folder(cache_folder())  # It may have been removed, or replaced.
    except OSError as error:
        return _temporary_folder(f"{error}")


def name_for(key: Iterable[str], suffix: str) -> str:
    """A file's name in the cache. The key is its source, flags, compiler and target."""
    return hashlib.sha256("\0".join(key).encode()).hexdigest()[:32] + suffix


def find(name: str) -> Path | None:
    """A damaged file counts as missing: loading such a library would kill the process."""
    path = _usable_folder() / name
    return path if _checksum_matches(path) else None


def store(name: str, content: bytes) -> Path:
    """A checksum is appended, which loaders of libraries and cubins ignore."""
    folder = _usable_folder()
    try:
        return _store(folder / name, content)
    except OSError as error:
        return _store(_temporary_folder(f"{error.strerror}: {folder}") / name, content)


def content_of(path: Path) -> bytes:
    """What was stored, without the checksum."""
    return path.read_bytes()[:-_DIGEST_SIZE]


def cached_file(key: Iterable[str], suffix: str, build: Callable[[Path], object]) -> Path:
    """The file that `build` writes, made once for each key."""
    name = name_for(key, suffix)
    if found := find(name):
        return found
    # Built elsewhere, so that a full cache is not taken for an error of the compiler.
    with compiling(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        build(Path(scratch) / name)
        content = (Path(scratch) / name).read_bytes()
    return store(name, content)


@uninterrupted
def _store(path: Path, content: bytes) -> Path:
    """Atomically, since other processes share the cache."""
    descriptor, partial = tempfile.mkstemp(".part", dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content + hashlib.sha256(content).digest())
        os.replace(partial, path)
    except OSError:
        os.unlink(partial)
        raise
    return path


def _checksum_matches(path: Path) -> bool:
    try:
        content = path.read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_DIGEST_SIZE]).digest() == content[-_DIGEST_SIZE:]
