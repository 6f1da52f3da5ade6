"""The terminal front, on prompt_toolkit."""
