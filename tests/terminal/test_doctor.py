import json
import re

import pytest

from tests.fronts import run_trepl

pytestmark = pytest.mark.slow


def findings(home, **settings):
    done = run_trepl(home, "doctor", COLUMNS="1000", JUPYTER_PATH=str(home), **settings)
    assert done.stderr == ""
    rows = re.findall(r"^(\w+) {2,}(\S+(?: \S+)?) {2,}(.*(?:\n .*)*)", done.stdout, re.MULTILINE)
    assert all(state == "ok" or "cure: " in text for state, _, text in rows)
    return done.returncode, {name: (state, text) for state, name, text in rows}


def test_a_sound_machine(tmp_path):
    status, found = findings(tmp_path)
    assert status == 0
    assert {"driver", "PyCUDA", "CUDA compiler", "GPU", "kernelspec"} < found.keys()
    assert [found[name][0] for name in ("cache", "C compiler", "C++ compiler")] == ["ok"] * 3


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
        ("C++ compiler", "none found", "set CXX"),
        ("GPU", "got 'on'", "unset TREPL_GPU"),
        ("kernelspec", "gone, which does not exist", "trepl install-kernel"),
    ]:
        state, text = found[name]
        assert state == "broken" and re.search(f"{cause}.*\n +cure: .*{cure}", text), text
