import pytest

from trepl.core.codegen import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TREPL_CACHE", str(tmp_path / "caché folder"))
    cache.cache_folder.cache_clear()
    yield tmp_path / "caché folder" / "kernels"
    cache.cache_folder.cache_clear()


def test_a_file_is_built_once_and_again_when_damaged(folder):
    builds = []

    def fetch(key):
        return cache.cached_file([key], ".bin", lambda path: builds.append(path.write_text(key)))

    path = fetch("one")
    assert (fetch("one"), len(builds), path.parent) == (path, 1, folder)
    assert fetch("two") != path
    path.write_bytes(path.read_bytes()[:-1])
    assert fetch("one").read_bytes().startswith(b"one") and len(builds) == 3


def test_a_folder_that_others_can_write_to_is_not_used(folder):
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    with pytest.warns(UserWarning, match="other users can write"):
        assert cache.cache_folder() != folder
