"""trepl's version, and the toolkits that it was built with: none, since it compiles as it runs."""

__all__ = ["__version__", "cuda", "debug", "git_version", "hip", "xpu"]

__version__ = "0.1.0"

cuda = hip = xpu = git_version = None
debug = False
