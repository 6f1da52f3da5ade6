"""What holds for every format: atomic saves, bounded memory, and files that open for ever."""

import errno
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest

import trepl
from tests.formats.values import DATA, loaded, saved

EXTENSIONS = [".pt", ".safetensors", ".npy", ".npz", ".t7"]
every_format = pytest.mark.parametrize("extension", EXTENSIONS)


def holding(tensor, extension):
    return tensor if extension == ".npy" else {"a": tensor}


def held(value):
    return value["a"] if isinstance(value, dict) else value


@every_format
def test_a_file_saved_by_version_0_1_opens(extension):
    tensor = held(trepl.load(DATA / f"saved{extension}"))
    assert (tensor.dtype, tensor.tolist()) == (trepl.float32, [[0, 3], [1, 4], [2, 5]])


def test_a_pickle_and_a_whole_module_saved_by_version_0_1_open():
    pickled = pickle.loads((DATA / "saved.pickle").read_bytes())
    assert (pickled["a"].tolist(), pickled["a"].dtype) == ([[0, 3], [1, 4], [2, 5]], trepl.float32)
    assert pickled["about"] == (trepl.Size([3, 2]), trepl.float32, trepl.device("cpu"))
    for model in (pickled["model"], trepl.load(DATA / "module.pt", weights_only=False)):
        assert model(trepl.tensor([1.0, 2.0])).tolist() == [3.5]


@every_format
def test_the_content_tells_the_format(tmp_path, extension):
    path = tmp_path / "no extension é"
    path.write_bytes((DATA / f"saved{extension}").read_bytes())
    assert held(trepl.load(str(path))).shape == (3, 2)


@every_format
def test_a_full_disk_leaves_the_old_file(tmp_path, extension):
    path = tmp_path / f"a{extension}"
    trepl.save(holding(trepl.ones(2), extension), path)
    larger, limits = trepl.empty(1 << 20), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 21, limits[1]))
    try:
        with pytest.raises(OSError, match=path.name) as failure:
            trepl.save(holding(larger, extension), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.errno == errno.EFBIG
    assert held(trepl.load(path)).tolist() == [1, 1]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
def test_a_crash_in_mid_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.pt"
    trepl.save(trepl.ones(2), path)
    program = """if True:
        import resource, signal, sys, trepl
        save = trepl.save
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        save(trepl.empty(1 << 20), sys.argv[1])
    """
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGXFSZ
    assert trepl.load(path).tolist() == [1, 1]


def test_an_interrupt_leaves_the_old_file(tmp_path):
    class Interrupting:
        def __reduce__(self):
            raise KeyboardInterrupt

    trepl.save(1, path := tmp_path / "a.pt")
    with pytest.raises(KeyboardInterrupt):
        trepl.save([trepl.ones(1), Interrupting()], path)
    assert (trepl.load(path), list(tmp_path.iterdir())) == (1, [path])


@every_format
def test_saving_keeps_links_and_permissions(tmp_path, extension):
    real, link, plain = tmp_path / "real", tmp_path / f"link{extension}", tmp_path / "plain"
    link.symlink_to(real)
    plain.touch()
    trepl.save(holding(trepl.ones(1), extension), link)
    assert real.stat().st_mode == plain.stat().st_mode
    real.chmod(0o640)
    trepl.save(holding(trepl.zeros(1), extension), link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert held(trepl.load(real)).tolist() == [0]


@every_format
def test_a_pipe_works_at_both_ends(tmp_path, extension):
    os.mkfifo(path := tmp_path / f"pipe{extension}")
    value = holding(trepl.ones(2), extension)
    writer = threading.Thread(target=trepl.save, args=(value, path), daemon=True)
    writer.start()
    assert held(trepl.load(path)).tolist() == [1, 1]
    writer.join()
    assert path.is_fifo()


def test_a_wrong_place_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing/a\.pt'$"):
        trepl.save(1, tmp_path / "missing" / "a.pt")
    with pytest.raises(IsADirectoryError):
        trepl.save(1, tmp_path)
    with pytest.raises(FileNotFoundError, match=r"a\.pt"):
        trepl.load(tmp_path / "a.pt")
    with pytest.raises(TypeError, match="save: expected a path or a file in binary mode"):
        trepl.save("a.pt", trepl.ones(1))
    with (tmp_path / "a.pt").open("w") as text, pytest.raises(TypeError, match="binary mode"):
        trepl.save(1, text)


@every_format
def test_neither_saving_nor_loading_takes_a_second_copy(tmp_path, extension):
    path, nbytes = tmp_path / f"a{extension}", 48 << 20
    value = holding(trepl.from_numpy(np.ones(nbytes // 8)), extension)
    loaded(trepl, saved(trepl, holding(trepl.ones(1), extension), extension))  # For the imports.
    tracemalloc.start()
    try:
        trepl.save(value, path)
        saving = tracemalloc.get_traced_memory()[1]
        assert held(trepl.load(path)).nbytes == nbytes
        loading = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert saving < 0.4 * nbytes and loading < 1.1 * nbytes
