import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.prerequisites", "tests.sampling"]

os.environ.setdefault("TREPL_GPU", "emulator")
os.environ.setdefault("TREPL_EMULATOR_CHECKS", "1")
os.environ.setdefault("TREPL_EMULATOR_DEVICES", "2")
# Fronts under test get a home of their own, where they would download each model again.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


def pytest_addoption(parser):
    parser.addoption("--every-sample", action="store_true", help="of op_db, not a seeded choice")


@pytest.fixture
def compiled(monkeypatch):
    """Send even the smallest CPU tensor to the compiled kernels."""
    from trepl.engine.tensor.backends import CPU

    monkeypatch.setattr(CPU, "compile_from", 0)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.param
