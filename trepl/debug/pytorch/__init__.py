"""Real PyTorch as a source of operations for the debug modes, which judge them as they do trepl's.

A public function is an operation, and the ATen operators beneath it are its primitives. These
modules are imported only once PyTorch is loaded.
"""
