import json
import sys
from pathlib import Path

from ipykernel.kernelspec import get_kernel_dict

from tests.fronts import run_trepl

SHIPPED = Path(__file__).parents[2] / "kernelspec"


def test_installed_specs_are_the_shipped_ones_with_this_interpreter(tmp_path):
    done = run_trepl(tmp_path, "install-kernel")
    [folder] = tmp_path.rglob("kernels")
    assert done.stdout == (
        f"Installed the trepl kernel in {folder / 'trepl'}\n"
        f"Installed the Lua kernel in {folder / 'itorch'}\n"
    )
    for name, file in (("trepl", "kernel.json"), ("itorch", "lua.json")):
        expected = json.loads((SHIPPED / file).read_text())
        expected["argv"][0] = sys.executable
        expected["metadata"] = get_kernel_dict()["metadata"] | expected["metadata"]
        installed = json.loads((folder / name / "kernel.json").read_text())
        assert installed == get_kernel_dict() | expected


def test_the_real_itorch_is_left_alone(tmp_path):
    real = tmp_path / "share/jupyter/kernels/itorch/kernel.json"
    real.parent.mkdir(parents=True)
    real.write_text(spec := '{"argv": ["itorch"], "display_name": "iTorch", "language": "lua"}')
    assert run_trepl(tmp_path, "install-kernel", "--prefix", ".").stdout.endswith("trepl-lua\n")
    assert real.read_text() == spec


def test_a_prefix_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    done = run_trepl(tmp_path, "install-kernel", "--prefix", "file")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("trepl: cannot install the kernel: ")
