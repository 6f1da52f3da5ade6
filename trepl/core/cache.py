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

_DIGEST_SIZE = hashlib.sha256().digest_size


@cache
def cache_folder() -> Path:
    """`TREPL_CACHE` or the user's cache folder; failing that, one that ends with the process."""
    folder = Path(os.environ.get("TREPL_CACHE") or platformdirs.user_cache_dir("trepl")) / "kernels"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _require_private(folder)
    except OSError as error:
        warnings.warn(f"compiled kernels will not be kept: {error}", stacklevel=1)
        folder = Path(tempfile.mkdtemp(prefix="trepl-"))
        atexit.register(_remove, folder, os.getpid())
    return folder


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child inherits the exit hook, but not the folder.
        shutil.rmtree(folder, ignore_errors=True)


def _require_private(folder: Path) -> None:
    """The cache holds code that we run, so nobody else may write to it."""
    status = folder.stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"other users can write to {folder}")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"{folder} is read-only")


def cached_file(key: Iterable[str], suffix: str, build: Callable[[Path], object]) -> Path:
    """The file that `build` writes, made once for each key: source, flags, compiler and target.

    A checksum is appended, which loaders of libraries and cubins ignore: loading a damaged
    library would kill the process, so it is built again instead.
    """
    path = cache_folder() / (hashlib.sha256("\0".join(key).encode()).hexdigest()[:32] + suffix)
    if _is_whole(path):
        return path
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with compiling(), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        build(draft)
        digest = hashlib.sha256(draft.read_bytes()).digest()
        with draft.open("ab") as file:
            file.write(digest)
        draft.replace(path)
    return path


def _is_whole(path: Path) -> bool:
    try:
        content = path.read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_DIGEST_SIZE]).digest() == content[-_DIGEST_SIZE:]
