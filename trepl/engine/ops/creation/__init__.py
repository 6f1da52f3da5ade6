"""New tensors: from data, from sizes, from ranges and at random."""
