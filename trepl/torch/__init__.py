"""PyTorch's modules. Programs import them as `trepl.nn`: see core/import_finder.py."""
