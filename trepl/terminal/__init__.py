"""The terminal frontend, on prompt_toolkit."""
