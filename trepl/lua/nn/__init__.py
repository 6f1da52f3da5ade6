"""The arithmetic of Lua's `nn`. The classes are in packages/nn/."""
