"""The five faults that trepl was built to rule out, at full size, through every front."""

import pytest

from tests.fronts import REPLAYS, TRANSCRIPTS, run_trepl


@pytest.mark.parametrize("replay", REPLAYS, ids=lambda replay: replay.__name__.split("_")[-1])
@pytest.mark.parametrize("session", TRANSCRIPTS, ids=lambda session: session.stem)
def test_session_replays(session, replay, tmp_path):
    replay(session, tmp_path)


@pytest.mark.parametrize("settings", [{}, {"TREPL_GPU": "emulator"}], ids=["auto", "emulator"])
def test_check_accepts_all_five(settings, tmp_path):
    done = run_trepl(tmp_path, "check", *TRANSCRIPTS, **settings)
    assert (done.returncode, done.stdout.count(": ok, ")) == (0, 5), done.stdout + done.stderr
