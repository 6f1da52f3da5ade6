"""Reading and writing by position, slice, index tensor or mask."""
