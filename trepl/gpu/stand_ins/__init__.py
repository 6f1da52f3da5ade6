"""Stand-ins for NVIDIA's libraries, over the emulator, for code that was built against them.

| file | job |
| --- | --- |
| `forwarding.py` | makes a C library whose functions are an object's methods |
| `libcuda.py`, `libcudart.py`, `libcublas.py` | the driver's API, the runtime's, and cuBLAS |
| `machine.py`, `memory.py`, `modules.py` and the rest | what those share |
| `pycuda*.py` | put the real PyCUDA on the stand-in driver, and on NVRTC |

None of them takes NVIDIA's file name, so other libraries in the process still find no card.
"""
