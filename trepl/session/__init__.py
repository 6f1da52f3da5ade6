"""What the fronts share: running statements, timing them, transcripts and `import torch`."""
