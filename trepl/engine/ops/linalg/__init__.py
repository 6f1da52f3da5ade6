"""Linear algebra: `matmul`, `einsum`, `norm`, `solve`, `svd`, `det`, `tril`, `trace`..."""
