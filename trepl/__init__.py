"""The `torch` of a trepl session."""

__version__ = "0.1.0"
