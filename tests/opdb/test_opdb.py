import math

import pytest
import torch

from tests.opdb import catalogue, harness
from tests.oracle import DTYPES

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

CORRECT = ("float32", "int64")
OTHERS = tuple(name for name in DTYPES if name not in CORRECT)
FEW = (8, 48)  # Samples without --every-sample: on most paths, and for float32 on the CPU.
# Between them these reach every kernel template.
ONE_PER_TEMPLATE = (
    "mul", "remainder", "prod", "argmax", "cumsum", "topk", "mm", "index_select", "index_copy",
    "scatter_add", "masked_select",
)  # fmt: skip


@pytest.fixture
def check(record_property, pytestconfig):
    """Run an operation's samples, and leave what agreed for the coverage table."""

    def run(name, dtypes, device, path):
        variants = catalogue.variants(name)
        assert variants
        for dtype in dtypes:
            element = getattr(torch, dtype)
            supporting = [info for info in variants if element in info.supported_dtypes("cpu")]
            most = FEW[path == "prebuilt" and dtype == "float32"]
            if pytestconfig.getoption("every_sample"):
                most = math.inf
            agreed = sum(harness.check_samples(info, element, device, most) for info in supporting)
            assert agreed or not supporting
            record_property("agreed", f"{name} {path} {dtype} {agreed}")

    return run


def test_the_list_is_whole():
    assert len(set(catalogue.NAMES)) == len(catalogue.NAMES) >= 395


@pytest.mark.parametrize("name", catalogue.NAMES)
def test_cpu(check, name):
    check(name, DTYPES, "cpu", "prebuilt")


def _by_effort(quick_others=()):
    for name in catalogue.NAMES:
        yield pytest.param(name, CORRECT, id=f"{name}-everyday")
        marks = () if name in quick_others else pytest.mark.exhaustive
        yield pytest.param(name, OTHERS, id=f"{name}-others", marks=marks)


@pytest.mark.parametrize(("name", "dtypes"), list(_by_effort()))
def test_compiled(check, compiled, name, dtypes):
    check(name, dtypes, "cpu", "compiled")


@pytest.mark.parametrize(("name", "dtypes"), list(_by_effort(ONE_PER_TEMPLATE)))
def test_gpu(check, name, dtypes):
    check(name, dtypes, "cuda", "gpu")


def test_error_inputs(device, record_property):
    for name in catalogue.NAMES:
        refused = sum(harness.check_errors(info, device) for info in catalogue.variants(name))
        record_property("refused", f"{name} {device} {refused}")
