"""A mode that cannot see the work says so once, and one that can keeps quiet."""

import sys
import threading
import warnings

import pytest
import torch as pytorch

import trepl
from tests.debug.sessions import in_script
from tests.fronts import OrdinaryKernel, run_trepl
from trepl import debug

BLIND = "sees only trepl's engine"
BLOCKS = [debug.nan, debug.verify, debug.profile, trepl.autograd.detect_anomaly]
LIBRARY = """\
import torch
ONES = torch.ones(2)
def run(): return (ONES / 0).sum().item()
"""


@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_warns_once_at_the_line_that_ran_pytorch(block):
    finders = sys.meta_path[:]
    with pytest.warns(debug.BlindModeWarning, match="the `trepl` command") as caught, block():
        trepl.ones(2).cuda()
        assert (pytorch.ones(2) + 1).sum() == 4
    assert [each.filename for each in caught] == [__file__]
    assert not pytorch.overrides._get_current_function_mode_stack()
    assert sys.meta_path == finders


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_that_sees_the_work_keeps_quiet(block, capsys):
    theirs = pytorch.ones(2)
    with block():
        assert (trepl.ones(theirs.shape) + trepl.as_tensor(theirs)).cuda().sum().item() == 4
    assert not capsys.readouterr().err


def test_a_paused_mode_keeps_quiet_and_goes_on_listening():
    with warnings.catch_warnings(record=True, action="always") as caught, debug.nan():
        with debug.nan(False):
            pytorch.ones(1)
        assert not caught
        pytorch.ones(1)
        assert len(caught) == 1


@pytest.mark.filterwarnings("ignore::trepl.debug.BlindModeWarning")
def test_pytorchs_own_modes_end_where_they_should():
    try:
        with pytorch.device("meta"), pytorch.overrides.BaseTorchFunctionMode():
            trepl.autograd.set_detect_anomaly(True)
            assert pytorch.ones(1).is_meta
        assert pytorch.ones(1).is_cpu
    finally:
        trepl.autograd.set_detect_anomaly(False)
    assert not pytorch.overrides._get_current_function_mode_stack()


def test_verify_says_once_that_it_compared_nothing(capsys):
    for _ in range(3):
        with debug.verify():
            trepl.ones(2) + 1
    [note] = capsys.readouterr().err.splitlines()
    assert note.startswith("debug.verify has compared nothing") and ".cuda()" in note


def test_a_profile_says_that_it_left_out_a_thread():
    with debug.profile(quiet=True) as found:
        thread = threading.Thread(target=trepl.ones, args=[2])
        thread.start()
        thread.join()
    assert not found.operations and "other threads" in found.table()


@pytest.mark.slow
def test_a_session_speaks_when_a_library_computes_and_not_when_it_loads(tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/library.py").write_text(LIBRARY)
    quiet = ["import trepl as torch", "%nan on", "import library"]
    quiet += ["x = torch.as_tensor(library.ONES)", "%profile x + 1"]
    loud = ["library.run()", "%profile library.run()", "%%profile\nlibrary.run()"]
    later = ["library.run();", "%verify on", "y = x + 1", "y = x + 2"]
    setup = ["import sys; sys.path.append('site-packages')"]
    shown = in_script(tmp_path, setup + quiet + loud + later, "--pytorch")
    counts = {source: text.count(BLIND) for source, text in shown.items() if BLIND in text}
    assert counts == dict.fromkeys(loud, 1)
    assert shown[None].count("%verify has compared nothing") == 1


@pytest.mark.exhaustive
def test_switching_the_engine_off_blinds_a_mode(tmp_path):
    shown = in_script(tmp_path, ["%verify on", "%engine off"])
    assert shown["%engine off"].splitlines()[1].startswith(f"%verify {BLIND}")


@pytest.mark.slow
def test_a_magic_speaks_before_pytorch_is_even_imported(tmp_path):
    shown = run_trepl(tmp_path, "--pytorch", stdin="%nan on\n%verify on\n%verify off\n%profile 1")
    assert (shown.stdout.count(BLIND), shown.stderr) == (3, "")
    with OrdinaryKernel(tmp_path) as kernel:
        kernel.run("%load_ext trepl")
        assert "%engine on" in kernel.run("%nan on").text
        assert BLIND not in kernel.run("%nan off\nimport trepl as t\n%nan on\nt.ones(1)").text
