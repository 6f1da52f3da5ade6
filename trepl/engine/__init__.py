"""Tensors, their operations and their gradients. Imports point down: see docs/architecture.md."""
