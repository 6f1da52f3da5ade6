import pytest

from tests import replays


@pytest.fixture(autouse=True)
def empty_cache():
    with replays.recording_at_once():
        yield
