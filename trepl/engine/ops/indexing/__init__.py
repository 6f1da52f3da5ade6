"""Reading and writing by index or mask: `x[i]`, `narrow`, `gather`, `scatter`, `nonzero`..."""
