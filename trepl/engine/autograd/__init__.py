"""The autograd graph: recording it, and running it backward."""
