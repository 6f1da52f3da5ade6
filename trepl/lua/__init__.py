"""The Torch7 dialect: real Lua over trepl's tensors.

`api/` holds Torch7's names and argument conventions as tables over the engine, `packages/` the Lua
that `require` finds, and `bridge.py` the values that cross between the two languages.
"""
