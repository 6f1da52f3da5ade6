"""Downloading weights and models, into the cache that PyTorch uses too."""

from urllib.parse import urlparse as urlparse  # Libraries import these two from here.

from tqdm import tqdm as tqdm

from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.hub.downloads import HASH_REGEX as HASH_REGEX
from trepl.torch.hub.downloads import _get_torch_home as _get_torch_home
from trepl.torch.hub.downloads import (
    download_url_to_file,
    get_dir,
    load_state_dict_from_url,
    set_dir,
)
from trepl.torch.hub.entry_points import help, list, load

__all__ = [
    "download_url_to_file",
    "get_dir",
    "help",
    "list",
    "load",
    "load_state_dict_from_url",
    "set_dir",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
