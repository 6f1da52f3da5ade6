"""The gradient graph: recording it, and walking it backward."""
