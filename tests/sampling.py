"""A pytest plugin: `--at-most PATH=COUNT` runs a seeded choice of the tests under a path."""

import zlib

import pytest


def pytest_addoption(parser):
    parser.addoption("--at-most", action="append", default=[], metavar="PATH=COUNT", help=__doc__)


@pytest.hookimpl(trylast=True)  # After -k and -m.
def pytest_collection_modifyitems(config, items):
    dropped = set()
    for limit in config.getoption("--at-most"):
        path, _, count = limit.rpartition("=")
        under = [item for item in items if item.nodeid.startswith(path)]
        # By a hash of the name, so that a new test changes the choice by one at most.
        under.sort(key=lambda item: zlib.crc32(item.nodeid.encode()))
        dropped.update(under[int(count) :])
    if dropped:
        config.hook.pytest_deselected(items=list(dropped))
        items[:] = [item for item in items if item not in dropped]
