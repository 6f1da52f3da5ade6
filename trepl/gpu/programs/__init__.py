"""Users' CUDA C: reading it, and what a driver does with it. `trepl.cuda` adds the tensors."""
