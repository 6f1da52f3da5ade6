import pytest

from tests.fronts import Terminal


@pytest.fixture(scope="session")
def shared_terminal(tmp_path_factory):
    home = tmp_path_factory.mktemp("terminal")
    with Terminal(home, size=(60, 100), TREPL_GPU="emulator") as terminal:
        yield terminal


@pytest.fixture
def terminal(shared_terminal):
    """An empty screen, in a session that other tests have used."""
    shared_terminal.clear()
    return shared_terminal
