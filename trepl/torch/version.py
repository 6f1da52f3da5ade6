"""The toolkits that PyTorch was built with. trepl is built with none: it compiles as it runs."""

from trepl import __version__

__all__ = ["__version__", "cuda", "debug", "git_version", "hip", "xpu"]

cuda = hip = xpu = git_version = None
debug = False
