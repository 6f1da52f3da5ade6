"""A pytest plugin: a test skips where the machine lacks what it needs, and CI skips nothing."""

import asyncio
import os
import signal

import pytest

# pyproject.toml leaves these out on platforms for which they have no wheel.
_PLATFORM_PACKAGES = ("playwright", "torch")
_NO_EXTENSION = "this test needs trepl's C extension: `trepl doctor` says how to get it"
_EXTENSION_IMPORTS = ("cannot import name 'extension'", "No module named 'trepl.native._extension'")
_REFUSAL = "CUDA C cannot run here, because"
_NO_CXX = "this test needs a C++ compiler: install g++ or clang++, or name one in CXX"


def pytest_configure(config):
    from trepl import native
    from trepl.core.codegen.toolchain import find_compiler
    from trepl.gpu import emulator_obstacle

    config.addinivalue_line("markers", "emulator: needs the GPU emulator, and skips without it")
    if native.fault:  # NumPy would stand in, and the tests would pass without trying the C.
        raise pytest.UsageError(f"{native.fault}; {native.how_to_build()}")
    if find_compiler.__wrapped__("c++") is None:
        config.pluginmanager.register(SkipOnCompile())
    if obstacle := emulator_obstacle():
        config.pluginmanager.register(SkipWithoutEmulator(obstacle))
    if os.environ.get("CI") == "true":
        config.pluginmanager.register(FailOnSkip())


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    reasons = {
        f"No module named '{name}'": f"{name} is not installed" for name in _PLATFORM_PACKAGES
    }
    for error, reason in (reasons | dict.fromkeys(_EXTENSION_IMPORTS, _NO_EXTENSION)).items():
        if report.failed and error in report.longreprtext:
            report.outcome = "skipped"
            report.longrepr = (str(collector.path), 1, reason)
    return report


def pytest_runtest_setup(item):
    from trepl import native

    if item.get_closest_marker("native") and not native.is_available:
        pytest.skip(_NO_EXTENSION)


class SkipWithoutEmulator:
    """Skips the tests marked `emulator`, and those that fail on the refusal to run CUDA C."""

    def __init__(self, obstacle):
        self.reason = f"this test needs the emulator, but {obstacle}"

    def pytest_runtest_setup(self, item):
        if item.get_closest_marker("emulator"):
            pytest.skip(self.reason)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item):
        report = yield
        if report.failed and _REFUSAL in report.longreprtext + report.capstdout + report.capstderr:
            report.outcome, report.longrepr = "skipped", (str(item.path), 1, self.reason)
        return report


class SkipOnCompile:
    """Without a C++ compiler, skips each test at the moment that it calls for one.

    The call may come from a child process, such as a kernel. So `CXX` names a script that
    signals the test's process, and the test need not wait for an output that will never come.
    The signal is SIGURG, which does nothing if it arrives between tests.
    """

    was_called = False

    @pytest.fixture(scope="session", autouse=True)
    @classmethod
    def fake_compiler(cls, tmp_path_factory):
        script = tmp_path_factory.mktemp("bin") / "c++"
        script.write_text(f"#!/bin/sh\nkill -s URG {os.getpid()}\necho '{_NO_CXX}'\nexit 1\n")
        script.chmod(0o700)
        os.environ["CXX"] = f"'{script}'"

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self):
        SkipOnCompile.was_called = False
        signal.signal(signal.SIGURG, self._on_signal)
        try:
            return (yield)
        finally:
            signal.signal(signal.SIGURG, signal.SIG_DFL)
            skip_if_cxx_was_missed()  # Again, since the code under test may have caught it.

    pytest_runtest_setup = pytest_runtest_call

    def _on_signal(self, *_):
        SkipOnCompile.was_called = True
        if asyncio._get_running_loop() is None:  # An exception would leave its tasks running.
            skip_if_cxx_was_missed()


def skip_if_cxx_was_missed():
    """For the drivers that wait in an event loop to call afterwards."""
    if SkipOnCompile.was_called:
        pytest.skip(_NO_CXX)


class FailOnSkip:
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        report = yield
        if report.skipped and not hasattr(report, "wasxfail"):
            report.outcome = "failed"
            report.longrepr = f"CI skips nothing. {report.longrepr[2]}"
        return report

    pytest_make_collect_report = pytest_runtest_makereport
