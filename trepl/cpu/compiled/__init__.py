"""The primitives as C kernels: prebuilt for every case. Heavily used formulas are compiled too."""
