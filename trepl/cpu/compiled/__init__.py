"""The primitives as C kernels: prebuilt for every case, and compiled again for large tensors."""
