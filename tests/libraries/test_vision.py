"""The parts of torchvision that are C++ say what to do. programs/vision.py has the rest."""

import pytest

from tests.libraries.environment import run_trepl

pytestmark = pytest.mark.slow

CALLS = [
    "torchvision.ops.nms(torch.rand(2, 4), torch.rand(2), 0.5)",
    "torchvision.ops.roi_pool(torch.rand(1, 1, 4, 4), torch.zeros(1, 5), 2)",
    "torchvision.io.decode_image(torch.zeros(9, dtype=torch.uint8))",
    "torchvision.io.read_image('cat.png')",
]


def test_each_error_from_a_missing_library_names_the_flag_and_no_other_does(tmp_path):
    lines = ["import torchvision", *CALLS, "torchvision.transforms.Resize('big')"]
    done = run_trepl(cwd=tmp_path, input="\n".join(lines))
    *missing, unrelated = (done.stdout + done.stderr).split("Traceback")[1:]
    assert ["`trepl --pytorch`" in each for each in missing] == [True] * len(CALLS)
    assert "ValueError" in unrelated and "--pytorch" not in unrelated
