"""The parts of a DataLoader, at PyTorch's private paths, from which many programs import."""
