"""Tensors, their operations and their gradients."""
