"""Elementwise operations: `add`, `exp`, `eq`, `clamp`, `where`, `round`..."""
