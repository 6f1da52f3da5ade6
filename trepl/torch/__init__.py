"""PyTorch's modules, at PyTorch's paths. Programs import them as `trepl.nn`: see core/finder.py."""

from trepl.core import finder

finder.install()
