"""docs/libraries.md lists the versions that are tested."""

import re

from tests.libraries.environment import CHECKOUT, REQUIREMENTS


def test_the_page_has_each_pinned_version():
    page = (CHECKOUT / "docs" / "libraries.md").read_text(encoding="utf-8")
    pinned = set(re.findall(r"^(\S+)==(\S+)$", REQUIREMENTS.read_text(), re.MULTILINE))
    assert set(re.findall(r"^\| (\S+) \| ([\d.]+) \|", page, re.MULTILINE)) == pinned
    assert set(re.findall(r"(\w+)==([\d.]+)", page)) <= pinned
