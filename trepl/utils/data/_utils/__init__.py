"""The private path by which many programs import `default_collate` from PyTorch."""
