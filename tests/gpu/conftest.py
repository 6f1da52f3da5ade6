from dataclasses import replace

import pytest

from tests.gpu.harness import ON_CARD
from trepl.gpu import open_backend
from trepl.gpu.backend import GpuBackend
from trepl.gpu.emulator import Emulator, Settings

EMULATORS = [pytest.param(each, marks=pytest.mark.emulator) for each in ("forward", "reverse")]


@pytest.fixture(scope="session", params=["card"] if ON_CARD else EMULATORS)
def gpu(request):
    """The back end under test: the card under TREPL_GPU=cuda, else the emulator."""
    if request.param == "card":
        return open_backend(0)
    settings = replace(Settings.from_environment(), reverse=request.param == "reverse")
    return GpuBackend(Emulator(settings), 0)
