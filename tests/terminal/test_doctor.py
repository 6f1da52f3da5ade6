import json
import re
import shutil
from pathlib import Path

import pytest

import trepl
from tests.fronts import run_trepl
from trepl.cpu.compiled.instruction_sets import runnable_here
from trepl.gpu import emulator_obstacle

pytestmark = pytest.mark.slow


def findings(home, warning="", **settings):
    done = run_trepl(home, "doctor", COLUMNS="1000", JUPYTER_PATH=str(home), **settings)
    assert warning in done.stderr if warning else done.stderr == ""
    rows = re.findall(r"^(\w+) {2,}(\S+(?: \S+)?) {2,}(.*(?:\n .*)*)", done.stdout, re.MULTILINE)
    assert all(state == "ok" or "cure: " in text for state, _, text in rows)
    return done.returncode, {name: (state, text) for state, name, text in rows}


def test_a_sound_machine(tmp_path):
    status, found = findings(tmp_path)
    assert status == 0
    assert {"driver", "PyCUDA", "CUDA compiler", "GPU", "kernelspec"} < found.keys()
    assert [found[name][0] for name in ("cache", "C compiler")] == ["ok"] * 2
    assert found["emulator"][0] == ("absent" if emulator_obstacle() else "ok")


def test_each_fault_is_named_with_its_cure(tmp_path):
    (tmp_path / "a file").touch()
    spec = tmp_path / "kernels" / "trepl" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [str(tmp_path / "gone")], "display_name": "trepl"}))
    status, found = findings(
        tmp_path, CC="false", CXX="absent++", TREPL_CACHE=str(tmp_path / "a file"), TREPL_GPU="on"
    )
    assert status == 1
    for name, cause, cure in [
        ("cache", "a file", "TREPL_CACHE"),
        ("C compiler", "cannot build", "set CC"),
        ("GPU", "got 'on'", "unset TREPL_GPU"),
        ("kernelspec", "gone, which does not exist", "trepl install-kernel"),
    ]:
        state, text = found[name]
        assert state == "broken" and re.search(f"{cause}.*\n +cure: .*{cure}", text), text
    assert found["C++ compiler"][0] == "absent" and "set CXX" in found["C++ compiler"][1]


@pytest.fixture
def package(tmp_path):
    """A copy of trepl, which is the one that runs in `tmp_path`."""
    return shutil.copytree(Path(trepl.__file__).parent, tmp_path / "trepl")


@pytest.mark.native
def test_the_instruction_set_is_named(tmp_path, package):
    best = runnable_here()[0]
    assert findings(tmp_path)[1]["C extension"] == ("ok", f"loaded, with the {best.name} kernels")
    if best.name != "baseline":
        folder = package / "cpu/compiled"
        (folder / best.file_name).replace(folder / "kernels_baseline.so")
        state, text = findings(tmp_path)[1]["C extension"]
        assert state == "absent" and f"could run the faster {best.name}" in text


def test_without_the_extension_it_says_what_is_lost(tmp_path, package):
    _, found = findings(tmp_path, TREPL_NATIVE="0")
    state, text = found["emulator"]
    assert state == "absent" and "the CPU's back end stands in" in text
    state, text = found["C extension"]
    assert state == "absent" and re.search("small operations.*\n +cure: unset TREPL_NATIVE", text)
    for binary in package.rglob("*.so"):
        binary.unlink()
    state, text = findings(tmp_path, CC="absent-cc")[1]["C extension"]
    assert state == "absent" and re.search("no C compiler.*\n +cure: install gcc.*again", text)
    refusal = run_trepl(tmp_path, "-c", "", TREPL_NATIVE="1").stderr
    assert "TREPL_NATIVE=1 needs the C extension, but it was not built" in refusal


@pytest.mark.native
@pytest.mark.parametrize(
    ("pattern", "cause"), [("c/module.c", "is stale"), ("_extension*.so", "_extension")]
)
def test_an_unfit_extension_gives_a_warning_and_numpy_stands_in(tmp_path, package, pattern, cause):
    for path in (package / "native").glob(pattern):
        path.write_text("// Something else.\n")
    done = run_trepl(tmp_path, "-c", "import torch; print(torch.ones(3).sum().item())")
    assert done.stdout == "3.0\n" and cause in done.stderr
    status, found = findings(tmp_path, warning="runs without its C extension")
    state, text = found["C extension"]
    assert status == 1 and state == "broken" and re.search(f"{cause}.*\n +cure: install", text)


def test_a_bad_setting_is_refused(tmp_path):
    refusal = run_trepl(tmp_path, "doctor", TREPL_NATIVE="no").stderr
    assert refusal.endswith("TREPL_NATIVE must be 0, 1 or empty: got 'no'\n")
