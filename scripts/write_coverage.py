"""Write docs/coverage.md from the JUnit report of a full test run: `make test-full`."""

import importlib
import sys
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

PAGE = Path(__file__).resolve().parent.parent / "docs" / "coverage.md"
PATHS = ("prebuilt", "compiled", "gpu")

INTRODUCTION = """\
# Coverage

`make test-full` writes this page. It runs each operation on the samples of PyTorch 2.13's `op_db`,
in every dtype that PyTorch's CPU supports for it, and compares values, dtype, shape and
gradients: on contiguous and strided inputs, and through each alias, method, operator, in-place and
`out=` form. Floats must be within the tolerances of `tests/oracle.py`; where PyTorch's result is
further than that from the float64 one, trepl's may be up to four times as far. Where PyTorch
is [silently wrong](differences.md) in a narrow dtype, its result in a wider one is the oracle.

**{agreeing} of {total} operations agree**, on {samples:,} samples, through the CPU's prebuilt
kernels, with its formulas as compiled C, and on the GPU back end in the emulator.
{refused} error inputs are refused on both devices.

## Exceptions

{exceptions}

## Samples that agree

| operation | dtypes that PyTorch lacks | prebuilt | compiled C | emulated GPU | errors |
| --- | --- | ---: | ---: | ---: | ---: |
"""


def main(report: Path) -> None:
    agreed: dict[str, Counter[str]] = defaultdict(Counter)
    lacking: dict[str, list[str]] = defaultdict(list)
    refused: dict[str, int] = {}
    for entry in ElementTree.parse(report).iter("property"):
        name, *fields, count = entry.attrib["value"].split()
        if entry.attrib["name"] == "refused":
            refused[name] = int(count)
        elif entry.attrib["name"] == "agreed":
            path, dtype = fields
            agreed[name][path] += int(count)
            if path == "prebuilt" and count == "0":
                lacking[name].append(dtype)

    known = importlib.import_module("tests.opdb.exceptions")
    page = INTRODUCTION.format(
        agreeing=sum(all(counts[path] for path in PATHS) for counts in agreed.values()),
        total=len(refused),
        samples=sum(counts["prebuilt"] for counts in agreed.values()),
        refused=sum(refused.values()),
        exceptions="\n".join(
            f"- {', '.join(f'`{name}`' for name in each.operations)}: {each.reason}"
            for each in (*known.ON_SAMPLES, *known.ON_ERRORS)
        ),
    )
    for name in sorted(refused):
        counts = [*(agreed[name][path] for path in PATHS), refused[name]]
        page += f"| `{name}` | {' '.join(lacking[name])} | {' | '.join(map(str, counts))} |\n"
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
