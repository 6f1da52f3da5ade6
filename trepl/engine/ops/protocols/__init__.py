"""How a tensor meets Python, NumPy and autograd: `a + b`, `item`, `numpy`, pickle, `backward`."""
