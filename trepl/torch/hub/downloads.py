"""The cache, and downloads that are either whole or absent."""

import hashlib
import os
import re
import sys
import warnings
import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import Request, urlopen

from tqdm import tqdm

from trepl.formats import atomic
from trepl.torch.serialization import MapLocation, load

HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")  # As in resnet18-f37072fd.pth.
_CHUNK_SIZE = 1 << 17

_hub_dir: str | None = None


def _get_torch_home() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return os.path.expanduser(os.environ.get("TORCH_HOME") or os.path.join(caches, "torch"))


def get_dir() -> str:
    """The cache's folder: `$TORCH_HOME/hub`, by default `~/.cache/torch/hub`, or `set_dir`'s."""
    return os.path.join(_get_torch_home(), "hub") if _hub_dir is None else _hub_dir


def set_dir(d: str | os.PathLike[str]) -> None:
    """Use this folder as the cache."""
    global _hub_dir
    _hub_dir = os.path.expanduser(d)


def download_url_to_file(
    url: str, dst: str | os.PathLike[str], hash_prefix: str | None = None, progress: bool = True
) -> None:
    """Download a file, whose SHA-256 must start with `hash_prefix` if that is given.

    If the download fails, is cut short or is interrupted, `dst` stays as it was.
    """
    digest, received = hashlib.sha256(), 0
    with (
        atomic.replacing(os.path.expanduser(dst)) as temporary,
        temporary.open("wb") as file,
        urlopen(Request(url, headers={"User-Agent": "torch.hub"})) as response,
    ):
        size = int(response.headers.get("Content-Length", 0))
        with tqdm(
            total=size or None, disable=not progress, unit="B", unit_scale=True, unit_divisor=1024
        ) as bar:
            while chunk := response.read(_CHUNK_SIZE):
                received += file.write(chunk)
                digest.update(chunk)
                bar.update(len(chunk))
        if received < size:  # `read` takes a closed connection for the end.
            raise ConnectionError(f"the download of {url} ended at {received} of {size} bytes")
        if not digest.hexdigest().startswith(hash_prefix or ""):
            raise RuntimeError(
                f'invalid hash value (expected "{hash_prefix}", got "{digest.hexdigest()}"): {url}'
            )


def load_state_dict_from_url(
    url: str,
    model_dir: str | os.PathLike[str] | None = None,
    map_location: MapLocation = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> Any:
    """`torch.load` a file, which is first downloaded into `model_dir` unless it is there.

    `model_dir` is by default `checkpoints` in the cache, and `file_name` the URL's last part. With
    `check_hash`, that name gives the start of the download's SHA-256, as in `model-f37072fd.pth`.
    Unless `weights_only` is set, the file can run code, as in PyTorch.
    """
    name = file_name or os.path.basename(urlparse(url).path)
    if not name:
        raise ValueError(f"url={url!r} names no file, so give a file_name")
    path = Path(get_dir(), "checkpoints", name) if model_dir is None else Path(model_dir, name)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        sys.stdout.write(f'Downloading: "{url}" to {path}\n')
        download_url_to_file(url, path, _hash_in(name) if check_hash else None, progress)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if len(members := archive.namelist()) == 1:  # A checkpoint that someone has zipped.
                with archive.open(members[0]) as file:
                    return load(file, map_location, weights_only=weights_only)
    return load(path, map_location, weights_only=weights_only)


def _hash_in(name: str) -> str | None:
    if (found := HASH_REGEX.search(name)) and found[1]:
        return found[1]
    warnings.warn(f"check_hash=True checks nothing: the name {name!r} holds no hash", stacklevel=3)
    return None
