import math

import pytest

from trepl.core import host_memory


@pytest.mark.parametrize(("limit", "available"), [("max", 8192), ("5000", 1500), ("99999", 8192)])
def test_the_machine_or_the_container_sets_the_bound(monkeypatch, tmp_path, limit, available):
    monkeypatch.setattr(host_memory, "_MEMINFO", tmp_path / "meminfo")
    monkeypatch.setattr(host_memory, "_CGROUP", tmp_path)
    assert host_memory.available_bytes() == math.inf
    (tmp_path / "meminfo").write_text("MemFree:   1 kB\nMemAvailable:   8 kB\n")
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    (tmp_path / "memory.stat").write_text("anon 3000\nfile 900\nshmem 500\nanon_thp 7\n")
    assert host_memory.available_bytes() == available
