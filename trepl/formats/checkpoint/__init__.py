"""PyTorch's checkpoints: a pickle, with the storages beside it."""
