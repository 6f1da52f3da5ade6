import json
import sys
from pathlib import Path

from ipykernel.kernelspec import get_kernel_dict

from tests.fronts import run_trepl

SHIPPED = Path(__file__).parents[2] / "kernelspec/kernel.json"


def test_installed_spec_is_the_shipped_one_with_this_interpreter(tmp_path):
    done = run_trepl(tmp_path, "install-kernel")
    [installed] = tmp_path.rglob("kernels/trepl/kernel.json")
    assert done.stdout == f"Installed the trepl kernel in {installed.parent}\n"
    expected = json.loads(SHIPPED.read_text())
    expected["argv"][0] = sys.executable
    expected["metadata"] |= get_kernel_dict()["metadata"]
    assert json.loads(installed.read_text()) == get_kernel_dict() | expected


def test_a_prefix_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    done = run_trepl(tmp_path, "install-kernel", "--prefix", "file")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("trepl: cannot install the kernel: ")
