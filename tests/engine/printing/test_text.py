import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

import trepl
from trepl.engine.printing.text import tensor_text

# Recorded from Lua Torch7.
RECORDED = [
    json.loads(line)
    for line in (Path(__file__).parent / "torch7_outputs.jsonl").read_text().splitlines()
]


def is_kept_in_python(case):
    shape = case["shape"]
    return shape and shape[0] <= 50 and not case["lossy"] and "nan" not in case["values"]


def with_python_labels(text):
    """Torch7 counts from 1, and its first index varies fastest."""
    text = re.sub(
        r"Columns (\d+) to (\d+)", lambda m: f"Columns {int(m[1]) - 1} to {int(m[2]) - 1}", text
    )
    body, last = text.rstrip("\n").rsplit("\n", 1)
    pieces = re.split(r"\(([\d,]+),\.,\.\) = \n", body)[1:]
    slices = sorted(
        ([int(index) - 1 for index in label.split(",")], matrix.rstrip("\n"))
        for label, matrix in zip(pieces[::2], pieces[1::2], strict=True)
    )
    headed = [f"({','.join(map(str, label))},.,.) = \n{matrix}" for label, matrix in slices]
    return ("\n\n".join(headed) or body) + "\n" + last


@pytest.mark.parametrize(
    "case", list(filter(is_kept_in_python, RECORDED)), ids=lambda case: case["name"]
)
def test_prints_as_torch7_did(case):
    values = [float(value) if isinstance(value, str) else value for value in case["values"]]
    tensor = getattr(trepl, case["type"].removeprefix("torch."))(values).view(case["shape"])
    assert repr(tensor) == with_python_labels(case["text"])


def test_integers_are_exact(device):
    lines = repr(trepl.tensor([2**63 - 1, -(2**63), 0], device=device)).splitlines()
    assert lines[:3] == [" 9223372036854775807", "-9223372036854775808", " " * 19 + "0"]


def test_nan_keeps_the_columns_aligned():
    assert repr(trepl.tensor([[1.5, math.nan], [-2.0, 30.0]])).splitlines()[:2] == [
        "  1.5000      nan",
        " -2.0000  30.0000",
    ]
    assert repr(trepl.tensor([[1, math.nan]])).splitlines()[0] == "   1  nan"


def test_the_least_subnormal_is_not_shown_as_infinite():
    assert "4.9407e-324" in repr(trepl.tensor([5e-324, 1e-323], dtype=trepl.float64))


def test_last_lines():
    assert repr(trepl.zeros(0, 7, 3)) == "[torch.FloatTensor of size 0x7x3]"
    assert repr(trepl.tensor(True)) == " 1\n[torch.BoolTensor of size ()]"
    assert repr(trepl.ones(1, requires_grad=True)).endswith("size 1, requires grad]")
    assert repr(trepl.ones(1).cuda()).endswith("[torch.CudaTensor of size 1]")
    assert repr(trepl.ones(1).bfloat16().cuda()).endswith("[torch.CudaBFloat16Tensor of size 1]")


def test_a_scalar_has_no_scale_and_reads_as_a_number():
    loss = trepl.tensor(0.001234)
    assert repr(loss) == " 1.2340e-03\n[torch.FloatTensor of size ()]"
    assert (str(loss), f"{loss}", f"{loss:.2e}") == ("0.001234", "0.001234", "1.23e-03")


def test_a_large_tensor_shows_corners_and_statistics(device):
    x = trepl.arange(2000.0, device=device).view(40, 50)
    x[20, 20], x[21, 21], x[22, 22] = math.nan, math.nan, math.inf
    finite = x[x.isfinite()].double().numpy(force=True)
    lines = repr(x).splitlines()
    assert lines[0].split() == ["0", "1", "2", "...", "47", "48", "49"]
    assert lines[3].strip() == "..."
    assert lines[6].split() == ["1950", "1951", "1952", "...", "1997", "1998", "1999"]
    assert (
        lines[7]
        == f"min 0, max 1999, mean {finite.mean():.4g}, std {finite.std(ddof=1):.4g}, 2 NaN, 1 inf"
    )


@pytest.mark.parametrize(
    ("shape", "cut"),
    [((50,), False), ((51,), True), ((50, 20), False), ((7, 143), True), ((20, 5, 2), True)],
)
def test_corners_begin_past_1000_elements_or_50_rows(shape, cut):
    assert ("..." in repr(trepl.ones(shape))) == cut


def test_statistics_join_their_pieces():
    values = np.random.default_rng(0).normal(1e9, 3, (700, 1000))
    moments = f"mean {values.mean():.10g}, std {values.std(ddof=1):.4g}\n"
    assert moments in repr(trepl.from_numpy(values).t())


def test_a_constant_has_no_deviation_however_the_pieces_round():
    assert "mean 0.1, std 0\n" in repr(trepl.full((1_234_567,), 0.1, dtype=trepl.float64))


def test_a_huge_expanded_view_prints(device):
    assert "min 1, max 2, mean 1.5, std 0.5" in repr(
        trepl.tensor([1, 2], device=device).expand(10**15, 2)
    )


@pytest.mark.parametrize("width", [24, 40, 53, 80])
@pytest.mark.parametrize("shape", [(3, 20), (100, 100), (20, 20, 20)])
@pytest.mark.parametrize("scale", [1 / 7, 1e-9, 10**14])
def test_text_fits_a_width_and_loses_no_value(shape, scale, width):
    def numbers(text):
        values = re.sub(r"(?s)\n(min |\[torch).*", "", text)
        lines = [line for line in values.splitlines() if not re.search(r"Columns|[*=]", line)]
        return sorted(word for word in " ".join(lines).split() if word != "...")

    x = (trepl.arange(math.prod(shape)).view(shape) + 5000) * scale
    text = tensor_text(x, width)
    assert max(map(len, text.splitlines())) <= width
    assert numbers(text) == numbers(repr(x))


def test_corners_that_do_not_fit_come_in_blocks_with_their_true_columns():
    text = tensor_text(trepl.arange(10000).view(100, 100), 30)
    assert re.findall("Columns.*", text) == ["Columns 0 to 2", "Columns 97 to 99"]


def test_print_options():
    x = trepl.arange(2000) / 8
    try:
        trepl.set_printoptions(precision=2, edgeitems=1)
        assert repr(x).splitlines()[:3] == ["   0.00", "    ...", " 249.88"]
        trepl.set_printoptions(profile="full", sci_mode=True)
        assert repr(x).splitlines()[1000] == " 1.2500e+02"
    finally:
        trepl.set_printoptions(profile="default")
