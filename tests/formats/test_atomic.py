"""Saving to a file that something else holds, and the drafts of saves that were killed."""

import errno
import os
import signal
import subprocess
import sys
import tempfile
import threading

import pytest

import trepl
from trepl.formats import atomic
from trepl.formats.atomic import replacing


def put(path, content):
    with replacing(str(path)) as draft:
        draft.write_bytes(content)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("extension", [".pt", ".t7", ".npz", ".safetensors"])
def test_an_open_temporary_file_shows_each_save(tmp_path, extension):
    with tempfile.NamedTemporaryFile(suffix=extension, dir=tmp_path) as file:
        for size in (500, 2000, 3):
            trepl.save({"a": trepl.arange(size)}, file.name)
            file.seek(0)
            assert trepl.load(file)["a"].tolist() == list(range(size))
        assert len(names(tmp_path)) == 1


def test_a_descriptor_shows_the_save_by_either_name_and_without_one(tmp_path):
    descriptor, path = tempfile.mkstemp(dir=tmp_path)
    put(path, b"by name")
    assert os.pread(descriptor, 99, 0) == b"by name"
    put(f"/dev/fd/{descriptor}", b"by number")
    assert os.pread(descriptor, 99, 0) == b"by number"
    os.unlink(path)
    put(f"/dev/fd/{descriptor}", b"nameless")
    assert (os.pread(descriptor, 99, 0), names(tmp_path)) == (b"nameless", [])
    os.close(descriptor)


@pytest.mark.slow
def test_a_child_saves_to_its_parents_file_and_to_standard_output(tmp_path):
    program = "import sys, trepl; trepl.save(1, sys.argv[1]); trepl.save(2, '/dev/stdout')"
    with tempfile.NamedTemporaryFile() as named, tempfile.TemporaryFile() as output:
        subprocess.run([sys.executable, "-c", program, named.name], stdout=output, check=True)
        assert (trepl.load(named), trepl.load(output)) == (1, 2)


def test_hard_links_stay_one_file(tmp_path):
    put(tmp_path / "a", b"the old content")
    os.link(tmp_path / "a", tmp_path / "b")
    put(tmp_path / "a", b"new")
    assert ((tmp_path / "b").read_bytes(), names(tmp_path)) == (b"new", ["a", "b"])


def test_a_reader_under_way_keeps_the_old_content(tmp_path):
    put(tmp_path / "a", b"old")
    with (tmp_path / "a").open("rb") as reader:
        put(tmp_path / "a", b"new")
        assert (reader.read(), (tmp_path / "a").read_bytes()) == (b"old", b"new")


def test_an_error_leaves_an_open_file_as_it_was(tmp_path):
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        trepl.save(1, file.name)
        with pytest.raises(TypeError, match="pickle"):
            trepl.save([trepl.ones(9), threading.Lock()], file.name)
        assert (trepl.load(file), len(names(tmp_path))) == (1, 1)


def failing_once(monkeypatch, error, turn):
    """The copy's first turn makes the file grow, and its second overwrites."""
    turns, copy = iter(range(1, 9)), atomic._copy

    def copy_half(draft, path, start, stop):
        if next(turns) != turn:
            return copy(draft, path, start, stop)
        copy(draft, path, start, (start + stop) // 2)
        raise error

    monkeypatch.setattr(atomic, "_copy", copy_half)


@pytest.mark.parametrize(
    ("error", "turn", "content"),
    [
        (OSError(errno.ENOSPC, "No space"), 1, b"old"),
        (KeyboardInterrupt(), 1, b"old"),
        (KeyboardInterrupt(), 2, b"NEW CONTENT"),
    ],
)
def test_a_copy_that_is_stopped_leaves_one_content_whole(
    tmp_path, monkeypatch, error, turn, content
):
    put(path := tmp_path / "a", b"old")
    failing_once(monkeypatch, error, turn)
    with path.open("rb+") as file, pytest.raises(type(error)):
        put(path, b"NEW CONTENT")
    assert (path.read_bytes(), names(tmp_path), file.closed) == (content, ["a"], True)


def test_the_only_good_copy_is_kept_until_its_own_file_is_saved(tmp_path, monkeypatch):
    put(path := tmp_path / "a", b"old")
    failing_once(monkeypatch, OSError(errno.EIO, "I/O error"), 2)
    with path.open("rb+"), pytest.raises(OSError, match=r"new content is in .*\.whole"):
        put(path, b"NEW CONTENT")
    put(tmp_path / "b", b"other")
    assert [each.read_bytes() for each in tmp_path.glob(".*")] == [b"NEW CONTENT"]
    put(path, b"next")
    assert names(tmp_path) == ["a", "b"]


@pytest.mark.slow
def test_a_draft_is_removed_once_its_process_is_killed_and_no_sooner(tmp_path):
    program = """if True:
        import sys, trepl
        class Waiting:
            def __reduce__(self):
                print(flush=True)
                sys.stdin.read()
        trepl.save(Waiting(), sys.argv[1])
    """
    users = [".data.20240101.part", "epoch_1.pt.part"]
    for name in users:
        (tmp_path / name).touch()
    command = [sys.executable, "-c", program, tmp_path / "epoch_1.pt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        trepl.save(2, tmp_path / "epoch_2.pt")
        assert len(list(tmp_path.glob(".epoch_1.pt.*"))) == 1
        child.send_signal(signal.SIGKILL)
        child.wait()
    trepl.save(3, tmp_path / "epoch_3.pt")
    assert names(tmp_path) == [*users, "epoch_2.pt", "epoch_3.pt"]


def test_another_machines_draft_is_removed_only_when_long_idle(tmp_path):
    (draft := tmp_path / ".a.trepl-00000000-00000000.part").touch()
    put(tmp_path / "a", b"1")
    assert draft.exists()
    os.utime(draft, (0, 0))
    put(tmp_path / "a", b"2")
    assert not draft.exists()


def test_threads_that_save_to_one_name_never_disturb_each_other_or_a_reader(tmp_path):
    put(path := tmp_path / "a", bytes(5000))
    seen = []

    def work(number):
        for _ in range(25):
            put(path, bytes([number]) * 5000)
            seen.append(len(set(path.read_bytes())))

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (seen, names(tmp_path)) == ([1] * 100, ["a"])


def test_a_crowded_folder_is_not_listed_at_every_save(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic, "_LARGE_FOLDER", 2)
    monkeypatch.setattr(atomic, "_PAUSE_PER_ENTRY", 1000)
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    for number in range(9):
        put(tmp_path / str(number), b"1")
    assert listed.count(tmp_path) == 4


@pytest.mark.parametrize("old", [None, b"", b"public"])
def test_a_private_file_is_private_from_its_draft_on(tmp_path, old):
    if old is not None:
        (tmp_path / "a").write_bytes(old)
        (tmp_path / "a").chmod(0o644)
    with replacing(str(tmp_path / "a"), private=True) as draft:
        assert draft.stat().st_mode & 0o777 == 0o600
        draft.write_bytes(b"secret")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600
