"""The operations, a family to a folder. Loading a file publishes its functions and methods."""

import importlib
import pkgutil

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
