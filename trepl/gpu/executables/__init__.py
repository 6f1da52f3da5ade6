"""Whole CUDA programs, with `main()` and `<<<>>>`.

`build.py` compiles one with nvcc. For a card the result is an executable. For the emulator it is
a shared library, which `host.py` loads in a process of its own, over the stand-ins.
"""
