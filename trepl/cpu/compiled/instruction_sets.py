"""The instruction sets that the kernels are built for. The build reads this file by itself."""

from typing import NamedTuple


class InstructionSet(NamedTuple):
    name: str
    flags: tuple[str, ...]
    features: tuple[str, ...]  # What the processor needs, by NumPy's names.


# Without contraction and with wrapping integers, arithmetic is IEEE's and NumPy's to the bit.
FLAGS = (
    "-O3",
    "-ffp-contract=off",
    "-fwrapv",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fopenmp-simd",
)

_AVX2 = ("-mavx2", "-mfma", "-mf16c", "-mbmi2")
_AVX512 = (*_AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl")

BASELINE = (InstructionSet("baseline", (), ()),)
# The best comes first.
BY_MACHINE = {
    "x86_64": (
        InstructionSet("avx512", _AVX512, ("AVX512_SKX",)),
        InstructionSet("avx2", _AVX2, ("AVX2", "FMA3", "F16C")),
        *BASELINE,
    ),
}
