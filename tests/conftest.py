import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.prerequisites", "tests.sampling"]

os.environ.setdefault("TREPL_GPU", "emulator")
os.environ.setdefault("TREPL_EMULATOR_DEVICES", "2")
# Fronts under test get a home of their own, where they would download each model again.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


def pytest_addoption(parser):
    parser.addoption("--every-sample", action="store_true", help="of op_db, not a seeded choice")


@pytest.fixture(autouse=True)
def _no_earlier_records():
    """Or a test that patches a primitive or a device would depend on the tests before it."""
    from trepl.core.replay.doors import reset_cache

    reset_cache()


@pytest.fixture
def compiled(monkeypatch):
    """Run the CPU's formulas as compiled C, as large tensors do once they are upgraded."""
    from trepl import native

    if native.is_available:
        from tests.cpu.upgrades import launch_compiled
        from trepl.cpu.compiled.interpreter import Interpreted

        monkeypatch.setattr(Interpreted, "launch", launch_compiled)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.param
