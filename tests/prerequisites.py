"""A pytest plugin: a test skips where the machine lacks what it needs, and CI skips nothing."""

import os

import pytest

# pyproject.toml leaves these out on platforms for which they have no wheel.
_PLATFORM_PACKAGES = ("playwright", "torch")
_NO_EXTENSION = "this test needs trepl's C extension: `trepl doctor` says how to get it"
_EXTENSION_IMPORTS = ("cannot import name 'extension'", "No module named 'trepl.native._extension'")
_REFUSAL = "CUDA C cannot run here, because"


def pytest_configure(config):
    from trepl import native
    from trepl.gpu import emulator_obstacle

    config.addinivalue_line("markers", "emulator: needs the GPU emulator, and skips without it")
    if native.fault:  # NumPy would stand in, and the tests would pass without trying the C.
        raise pytest.UsageError(f"{native.fault}; {native.how_to_build()}")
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


class FailOnSkip:
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        report = yield
        if report.skipped and not hasattr(report, "wasxfail"):
            report.outcome = "failed"
            report.longrepr = f"CI skips nothing. {report.longrepr[2]}"
        return report

    pytest_make_collect_report = pytest_runtest_makereport
