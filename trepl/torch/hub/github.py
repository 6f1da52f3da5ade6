"""Fetching a repository from GitHub into the cache, if the user trusts its code."""

import itertools
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from trepl.torch.hub.downloads import download_url_to_file, get_dir

_SITE, _API = "https://github.com", "https://api.github.com"
_TRUSTED_OWNERS = ("facebookincubator", "facebookresearch", "fairinternal", "pytorch")


def fetch(
    github: str, force_reload: bool, skip_validation: bool, trust_repo: bool | str, verbose: bool
) -> Path:
    """The folder of `owner/name` or `owner/name:ref`."""
    repository, _, ref = github.partition(":")
    if repository.count("/") != 1:
        raise ValueError(f"expected 'owner/name' or 'owner/name:ref', not {github!r}")
    if not isinstance(trust_repo, bool) and trust_repo != "check":
        raise ValueError(f"trust_repo must be True, False or 'check', not {trust_repo!r}")
    ref = ref or _default_branch(repository)
    folder = _folder(repository, ref)
    folder.parent.mkdir(parents=True, exist_ok=True)
    _require_trust(repository, folder, trust_repo)
    if force_reload or not folder.exists():
        if not skip_validation:
            _require_own_ref(repository, ref)
        _download(f"{_SITE}/{repository}/zipball/{ref}", folder)
    elif verbose:
        sys.stderr.write(f"Using cache found in {folder}\n")
    return folder


def _folder(repository: str, ref: str) -> Path:
    return Path(get_dir(), f"{repository}/{ref}".replace("/", "_"))


def _default_branch(repository: str) -> str:
    try:
        urlopen(f"{_SITE}/{repository}/tree/main/").close()
    except HTTPError as error:
        if error.code != 404:
            raise
        return "master"
    except URLError as error:
        for branch in ("main", "master"):
            if _folder(repository, branch).exists():
                return branch
        raise RuntimeError(f"GitHub is out of reach, and {get_dir()} lacks {repository}") from error
    return "main"


def _require_trust(repository: str, folder: Path, trust_repo: bool | str) -> None:
    """The answer is kept in PyTorch's list."""
    trusted_list, entry = folder.with_name("trusted_list"), repository.replace("/", "_")
    listed = trusted_list.exists() and entry in trusted_list.read_text().split()
    is_trusted = listed or folder.exists() or repository.split("/")[0] in _TRUSTED_OWNERS
    if trust_repo is False or (trust_repo == "check" and not is_trusted):
        answer = input(f"Loading {repository} runs its code. Trust it from now on? (y/N) ")
        if answer.strip().lower() not in ("y", "yes"):
            raise RuntimeError(f"Untrusted repository: {repository}")
    if not is_trusted:
        with trusted_list.open("a") as file:
            print(entry, file=file)


def _require_own_ref(repository: str, ref: str) -> None:
    """GitHub also serves the commits of anyone's fork under the repository's name."""
    token = os.environ.get("GITHUB_TOKEN")
    for kind in ("branches", "tags"):
        for page in itertools.count(1):
            request = Request(f"{_API}/repos/{repository}/{kind}?per_page=100&page={page}")
            if token:
                request.add_unredirected_header("Authorization", f"token {token}")
            with urlopen(request) as response:
                refs = json.load(response)
            if any(each["name"] == ref or each["commit"]["sha"].startswith(ref) for each in refs):
                return
            if not refs:
                break
    raise ValueError(
        f"Cannot find {ref} among the branches and tags of {repository}. For a fork's commit, name "
        "the fork; for an older commit, pass skip_validation=True"
    )


def _download(url: str, folder: Path) -> None:
    """The folder appears only once it is whole."""
    sys.stdout.write(f'Downloading: "{url}" to {folder}\n')
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        archive, unpacked = Path(scratch, "archive.zip"), Path(scratch, "unpacked")
        download_url_to_file(url, archive, progress=False)
        shutil.unpack_archive(archive, unpacked)
        (root,) = unpacked.iterdir()
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        root.rename(folder)
