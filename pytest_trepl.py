"""A pytest plugin: each `.trepl` or `.luarepl` transcript is a test.

It lies outside the package: pytest loads it in every run, and most need no engine.
"""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import pytest


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix in (".trepl", ".luarepl"):
        return Transcript.from_parent(parent, path=file_path)
    return None


class Transcript(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield Replay.from_parent(self, name="replay")


class Replay(pytest.Item):
    def runtest(self) -> None:
        from trepl.session.check import check_file
        from trepl.session.streams import InputError

        with redirect_stdout(io.StringIO()) as report:
            try:
                if check_file(self.path):
                    return
            except InputError as error:
                print(error)
        pytest.fail(report.getvalue(), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
