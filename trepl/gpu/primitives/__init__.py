"""The primitives of the Backend protocol, which are methods of GpuBackend.

Each works out its launches from shapes and dtypes in a memoised plan, so that a repeated call
only allocates and launches. Nothing here reads an address, so every call can be replayed.
"""
