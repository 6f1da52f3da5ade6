"""`torch.hub`, against a server on this machine that also plays GitHub."""

import hashlib
import io
import json
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import HTTPError

import pytest
import torch
from trepl.utils import model_zoo

import trepl
from trepl import hub
from trepl.torch.hub import downloads, github

HUBCONF = '''
dependencies = ["json"]
from hub_neighbour import FACTOR

def scaled(value, plus=0):
    """Twice as much."""
    return value * FACTOR + plus

def _private(): ...
'''


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        if "unsized" not in self.path:
            self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if "short" in self.path else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("TORCH_HOME", str(tmp_path))
        monkeypatch.delenv("GITHUB_TOKEN", raising=False)
        monkeypatch.setattr(github, "_SITE", server.url)
        monkeypatch.setattr(github, "_API", server.url)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def publish(server, name, body):
    server.files[f"/{name}"] = body
    return f"{server.url}/{name}"


def checkpoint(**options):
    file = io.BytesIO()
    torch.save({"weight": torch.arange(3.0)}, file, **options)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return file.getvalue()


@pytest.mark.parametrize(
    "variables", [{}, {"XDG_CACHE_HOME": "/x"}, {"XDG_CACHE_HOME": "/x", "TORCH_HOME": "~/t"}]
)
def test_the_cache_is_where_pytorch_has_it(monkeypatch, variables):
    for name in ("XDG_CACHE_HOME", "TORCH_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert hub.get_dir() == torch.hub.get_dir()
    monkeypatch.setattr(downloads, "_hub_dir", None)  # So that it is put back.
    monkeypatch.setenv("HOME", "/home/me")
    hub.set_dir("~/models")
    assert hub.get_dir() == "/home/me/models"


@pytest.mark.parametrize("form", ["zip", "legacy", "zipped"])
def test_weights_are_downloaded_once(server, capsys, device, form):
    body = checkpoint(_use_new_zipfile_serialization=form == "zip")
    body = zipped({"inner.pth": body}) if form == "zipped" else body
    url = publish(server, f"net-{hashlib.sha256(body).hexdigest()[:8]}.pth", body)
    for load in (hub.load_state_dict_from_url, model_zoo.load_url):
        weight = load(url, map_location=device, check_hash=True)["weight"]
        assert isinstance(weight, trepl.Tensor) and weight.device.type == device
        assert weight.tolist() == [0, 1, 2]
    assert len(server.requests) == 1
    printed = capsys.readouterr()
    assert printed.out.count("Downloading") == 1 and "100%" in printed.err


def test_the_cache_is_shared_with_pytorch(server):
    first, second = (publish(server, name, checkpoint()) for name in ("a.pth", "b.pth?raw=1"))
    for url, libraries in ((first, (torch, trepl)), (second, (trepl, torch))):
        for library in libraries:
            assert library.hub.load_state_dict_from_url(url)["weight"].tolist() == [0, 1, 2]
    assert server.requests == ["/a.pth", "/b.pth?raw=1"]


def test_the_place_and_the_bar_can_be_chosen(server, tmp_path, capsys):
    url = publish(server, "unsized.pth", checkpoint())
    with pytest.warns(UserWarning, match="'mine.pt' holds no hash"):
        hub.load_state_dict_from_url(url, tmp_path / "new", None, False, True, "mine.pt")
    assert (tmp_path / "new" / "mine.pt").read_bytes() == server.files["/unsized.pth"]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("net-0123abcd.pth", RuntimeError, 'invalid hash value .expected "0123abcd"'),
        ("short-0123abcd.pth", ConnectionError, r"ended at 500 of 1000 bytes"),
        ("absent-0123abcd.pth", HTTPError, "404"),
    ],
)
def test_a_bad_download_leaves_nothing(server, tmp_path, name, error, message):
    server.files = {"/net-0123abcd.pth": bytes(1000), "/short-0123abcd.pth": bytes(1000)}
    with pytest.raises(error, match=message):
        hub.load_state_dict_from_url(f"{server.url}/{name}", check_hash=True)
    assert not list((tmp_path / "hub" / "checkpoints").iterdir())


def test_an_interrupted_download_leaves_the_old_file(server, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(downloads.tqdm, "update", interrupt)
    (file := tmp_path / "data").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        hub.download_url_to_file(publish(server, "data", b"new"), file)
    assert list(tmp_path.iterdir()) == [file] and file.read_text() == "old"


@pytest.fixture
def repository(server):
    files = {"me-net-1/hubconf.py": HUBCONF, "me-net-1/hub_neighbour.py": "FACTOR = 2"}
    for ref in ("master", "v1", "f04c"):
        publish(server, f"me/net/zipball/{ref}", zipped(files))
    for kind, name in (("branches", "master"), ("tags", "v1")):
        for page, refs in ((1, [{"name": name, "commit": {"sha": "abcd"}}]), (2, [])):
            path = f"repos/me/net/{kind}?per_page=100&page={page}"
            publish(server, path, json.dumps(refs).encode())
    yield "me/net"
    sys.modules.pop("hub_neighbour", None)


def test_a_repository_is_fetched_once_and_its_functions_run(server, repository, tmp_path):
    path = list(sys.path)
    assert hub.load(repository, "scaled", 3, plus=1, trust_repo=True) == 7
    assert hub.list(repository) == ["scaled"]
    assert hub.help(repository, "scaled") == "Twice as much."
    assert torch.hub.load(f"{repository}:master", "scaled", 4) == 8
    assert hub.load(tmp_path / "hub" / "me_net_master", "scaled", 5, source="local") == 10
    assert server.requests.count("/me/net/zipball/master") == 1
    assert hub.list(repository, force_reload=True) == ["scaled"]
    assert server.requests.count("/me/net/zipball/master") == 2
    assert sys.path == path
    with pytest.raises(RuntimeError, match=r"Cannot find callable other .* \['scaled'\]"):
        hub.load(repository, "other")


def test_a_strangers_code_runs_only_after_a_yes(server, repository, monkeypatch):
    answers = ["", "y", "n"]
    monkeypatch.setattr("builtins.input", lambda _: answers.pop(0))
    with pytest.raises(RuntimeError, match="Untrusted repository: me/net"):
        hub.list(f"{repository}:v1")
    assert not server.requests
    assert hub.list(f"{repository}:v1") == hub.list(f"{repository}:master") == ["scaled"]
    assert answers == ["n"]
    with pytest.raises(RuntimeError, match="Untrusted"):
        hub.list(f"{repository}:v1", trust_repo=False)
    with pytest.raises(ValueError, match="trust_repo must be"):
        hub.list(repository, trust_repo="no")


def test_a_forks_commit_is_refused(repository):
    with pytest.raises(ValueError, match="Cannot find f04c among the branches and tags"):
        hub.list(f"{repository}:f04c", trust_repo=True)
    assert hub.list(f"{repository}:f04c", skip_validation=True) == ["scaled"]


def test_without_github_the_cache_serves(server, repository):
    hub.list(repository, trust_repo=True)
    server.shutdown()
    server.server_close()
    assert hub.list(repository) == ["scaled"]
    with pytest.raises(RuntimeError, match="GitHub is out of reach"):
        hub.list("me/other")


def test_missing_dependencies_are_named(tmp_path):
    (tmp_path / "hubconf.py").write_text("dependencies = ['json', 'not_installed']")
    with pytest.raises(RuntimeError, match=r"Missing dependencies: not_installed$"):
        hub.load(tmp_path, "model", source="local")
