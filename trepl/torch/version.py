"""The PyTorch that trepl follows, and trepl's own release. It is built with no toolkit."""

__all__ = ["__version__", "cuda", "debug", "git_version", "hip", "trepl", "xpu"]

__version__ = "2.13.0+trepl"
trepl = "0.1.0"

cuda = hip = xpu = git_version = None
debug = False
