"""How tensors take part in Python: operators, numbers, NumPy, pickling and autograd."""
