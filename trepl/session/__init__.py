"""What the frontends share: running statements, timing them, transcripts and `import torch`."""
