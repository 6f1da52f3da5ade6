"""A pytest plugin for scripts/run_on_card.py: it keeps the tests that would use a real GPU."""

import inspect
import re

import pytest

_USES_A_GPU = re.compile(r"cuda|\bgpu\b")


def pytest_ignore_collect(collection_path):
    """Files that never name a device may import what the machine lacks."""
    if not collection_path.match("test_*.py"):
        return None
    names_a_device = re.search("cuda|gpu|device", collection_path.read_text(encoding="utf-8"))
    return None if names_a_device else True


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    kept = [item for item in items if _would_use_the_card(item)]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


def _would_use_the_card(item):
    if item.get_closest_marker("emulator"):
        return False
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if "device" in parameters:
        return parameters["device"] != "cpu"
    if item.nodeid.startswith("tests/gpu/"):  # The rest bring a driver of their own, or need none.
        return parameters.get("gpu") == "card" or item.path.name == "test_huge.py"
    return bool(_USES_A_GPU.search(item.nodeid + inspect.getsource(item.function)))
