"""PyTorch's modules. Programs import them as `trepl.nn`: see core/import_finder.py."""

from trepl.core import import_finder

import_finder.install()
