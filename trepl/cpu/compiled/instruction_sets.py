"""The instruction sets that the kernels are built for. The build reads this file by itself."""

import os
from typing import NamedTuple


class InstructionSet(NamedTuple):
    name: str
    flags: tuple[str, ...]
    features: tuple[str, ...]  # What the processor needs, by NumPy's names.

    @property
    def file_name(self) -> str:
        return f"kernels_{self.name}.so"

    @property
    def interpreter_name(self) -> str:
        """The GPU emulator's."""
        return f"interpreter_{self.name}.so"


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
BY_MACHINE["amd64"] = BY_MACHINE["x86_64"]  # The BSDs' name.


def runnable_here() -> list[InstructionSet]:
    """Those that this processor has, the best first."""
    from numpy._core._multiarray_umath import __cpu_features__  # An install builds without NumPy.

    known = BY_MACHINE.get(os.uname().machine, BASELINE)
    return [each for each in known if all(__cpu_features__[name] for name in each.features)]
