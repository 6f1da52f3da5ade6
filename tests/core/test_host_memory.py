import math

import pytest

from trepl.core.process import host_memory

MACHINE = "MemTotal: 20 kB\nMemFree: 1 kB\nMemAvailable:   6 kB\nSwapTotal: 4 kB\nSwapFree: 2 kB\n"
# For each version of cgroups: a process's line, the file of a limit, and 3500 bytes in use.
VERSIONS = {
    1: (
        "4:memory:/job/step\n0::/\n",
        "memory/job/memory.limit_in_bytes",
        "rss 1\nshmem 1\ntotal_cache 900\ntotal_rss 3000\ntotal_rss_huge 7\ntotal_shmem 500\n",
    ),
    2: ("0::/job/step\n", "job/memory.max", "anon 3000\nfile 900\nshmem 500\nanon_thp 7\n"),
}


@pytest.fixture
def system(monkeypatch, tmp_path):
    monkeypatch.setattr(host_memory, "_MEMINFO", tmp_path / "meminfo")
    monkeypatch.setattr(host_memory, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(host_memory, "_CGROUP", tmp_path)
    monkeypatch.setattr(host_memory, "_limits", host_memory._limits.__wrapped__)
    return tmp_path


def test_a_system_that_does_not_say_sets_no_bound(system):
    assert host_memory.available_bytes() == host_memory.total_bytes() == math.inf


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("limit", "available", "total"),
    [("max", 8192, 24576), (5000, 1500, 5000), (99999, 8192, 24576)],
)
def test_the_machine_or_an_outer_group_sets_the_bound(system, version, limit, available, total):
    own, limit_file, figures = VERSIONS[version]
    (system / "meminfo").write_text(MACHINE)
    (system / "cgroup").write_text(own)
    (system / limit_file).parent.mkdir(parents=True)
    (system / limit_file).write_text(f"{limit}\n")
    (system / limit_file).with_name("memory.stat").write_text(figures)
    assert (host_memory.available_bytes(), host_memory.total_bytes()) == (available, total)
