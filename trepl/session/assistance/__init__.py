"""Completions and signature hints for half-typed Python. Nothing that was typed is called."""
