"""Whatever becomes of the kernel cache or the compiler, the answers are right."""

import ctypes
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fronts import TIMEOUT, environment
from tests.robustness.sessions import outputs_of

pytestmark = [pytest.mark.slow, pytest.mark.native]

# Three formulas run on a large tensor, are compiled, and run again.
RUN = "torch.zeros(1 << 16).sigmoid().sign().relu().numpy().sum().item()"
UPGRADE = "__import__('trepl.cpu.compiled.compiler', fromlist='.').finish_upgrades()"
ON_CPU = f"({RUN}, {UPGRADE}, {RUN}, {RUN})[-1]"
ON_GPU = "(torch.tensor([1, 2]).cuda() + 1).tolist()"
FILL_THE_DISK = """\
import errno, os, sys
def refuse(event, arguments):
    if event == "open" and "/kernels/" in str(arguments[0]) and arguments[2] & os.O_CREAT:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

sys.addaudithook(refuse)"""
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def compute(cache, *before):
    """Standard error of a session that gives the right answer."""
    shown, errors = outputs_of(cache.parent, [*before, ON_CPU], TREPL_CACHE=str(cache))
    assert shown[ON_CPU] == "65536.0"
    return errors


def contents(cache):
    return {path.name: path.read_bytes() for path in (cache / "kernels").iterdir()}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    cache = tmp_path_factory.mktemp("home") / "caché folder"
    assert compute(cache, "import os; os.umask(0)") == ""
    return cache


@pytest.fixture
def cache(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "cache")


def test_it_is_private_whatever_the_umask(filled):
    paths = [filled / "kernels", *(filled / "kernels").iterdir()]
    assert {path.stat().st_mode & 0o077 for path in paths} == {0}


def test_damaged_files_are_built_again(cache):
    whole = contents(cache)
    damages = [
        lambda _: b"",
        lambda data: data[:1000],
        lambda data: data[:999] + b"?" + data[1000:],
    ]
    for number, (name, data) in enumerate(sorted(whole.items())):
        (cache / "kernels" / name).write_bytes(damages[number % 3](data))
    damaged = contents(cache)
    assert compute(cache) == ""
    assert contents(cache).keys() == whole.keys()
    assert not contents(cache).items() & damaged.items()


def test_eight_processes_start_at_once(filled, tmp_path):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(compute, [tmp_path / "cache"] * 8)) == [""] * 8
    assert contents(tmp_path / "cache").keys() == contents(filled).keys()


def test_a_full_cache_is_done_without(tmp_path):
    cache = tmp_path / "cache"
    errors = compute(cache, FILL_THE_DISK)
    assert errors.count("UserWarning: compiled kernels will not be kept: No space left") == 1
    assert not contents(cache)


def as_an_ordinary_user():
    """Root gives up its right to write anywhere."""
    if os.getuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)


@pytest.mark.parametrize(
    ("mode", "reason"),
    [(0o500, "is read-only"), pytest.param(0o777, "other users", marks=pytest.mark.exhaustive)],
)
def test_a_folder_that_cannot_serve_is_left_alone(cache, mode, reason):
    (cache / "kernels").chmod(mode)
    (temporary := cache.parent / "tmp").mkdir()
    program = f"import torch; print({ON_CPU}, '/kernels/' in open('/proc/self/maps').read())"
    done = subprocess.run(
        [sys.executable, "-m", "trepl", "-c", program],
        env=environment(cache.parent, TREPL_CACHE=str(cache), TMPDIR=str(temporary)),
        preexec_fn=as_an_ordinary_user,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert done.stdout == "65536.0 False\n" and reason in done.stderr, done.stderr
    assert not list(temporary.iterdir())


@pytest.mark.emulator
def test_without_a_compiler_the_cpu_and_the_emulator_work(tmp_path):
    settings = {"PATH": "", "CC": "", "CXX": "", "TREPL_GPU": "emulator"}
    shown, errors = outputs_of(tmp_path, [ON_GPU, ON_CPU], **settings)
    assert (shown[ON_CPU], shown[ON_GPU], errors) == ("65536.0", "[2, 3]", "")
