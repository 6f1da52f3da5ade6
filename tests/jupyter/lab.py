"""JupyterLab in headless Chromium, on the loopback interface."""

import json
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.fronts import TIMEOUT, allow_ctrl_c, environment, run_trepl

_QUIET_BROWSER = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
_SERVER = {
    "ServerApp": {"ip": "127.0.0.1", "port": 0, "open_browser": False, "allow_root": True},
    "LabApp": {
        "expose_app_in_browser": True,
        # These three would go to the internet.
        "extension_manager": "readonly",
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    },
}
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "notebook-extension/tracker": {"windowingMode": "none"},  # Draw the cells off screen too.
}


@contextmanager
def jupyter_lab(home):
    """A `Lab` that serves the notebooks in `home`."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("this test needs Chromium on the PATH")
    with ExitStack() as stack:
        address = stack.enter_context(_server(home))
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET_BROWSER)
        stack.callback(browser.close)
        page = browser.new_page(viewport={"width": 1000, "height": 900})
        page.set_default_timeout(TIMEOUT * 1000)
        yield Lab(page, address)


@contextmanager
def _server(home):
    run_trepl(home, "install-kernel").check_returncode()
    (home / "lab.json").write_text(json.dumps(_SERVER))
    for plugin, settings in _SETTINGS.items():
        path = home / f".jupyter/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    runtime, log, token = home / ".runtime", home / "lab.log", secrets.token_hex()
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", "--config", home / "lab.json"],
            cwd=home,
            env=environment(home, JUPYTER_RUNTIME_DIR=str(runtime), JUPYTER_TOKEN=token),
            stdout=output,
            stderr=output,
            preexec_fn=allow_ctrl_c,
        )
    try:
        deadline = time.monotonic() + TIMEOUT
        while "is running at" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        port = json.loads((runtime / f"jpserver-{server.pid}.json").read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab?token={token}"
    finally:
        server.terminate()
        server.wait(TIMEOUT)


class Lab:
    def __init__(self, page, address):
        self.page = page
        self.notebook = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")
        page.goto(address)
        page.wait_for_function("window.jupyterapp")
        page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")

    def command(self, name, **arguments):
        """Run one of JupyterLab's commands to its end."""
        run = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(run, [name, arguments])

    def open(self, name):
        self.command("docmanager:open", path=name)
        self.page.wait_for_function(
            "name => jupyterapp.shell.currentWidget.context?.path === name", arg=name
        )
        self.page.evaluate("jupyterapp.shell.currentWidget.context.ready")

    def run_all(self):
        """Run the open notebook afresh. Return the kernel's name and the notebook's text."""
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget.sessionContext.session?.kernel?.status === 'idle'"
        )
        self.command("notebook:clear-all-cell-outputs")
        # As with Shift-Enter. "Run All" gives no sign of its end once a cell has raised.
        for _ in range(self.page.evaluate("jupyterapp.shell.currentWidget.model.cells.length") - 1):
            self.command("notebook:run-cell-and-select-next")
        self.command("notebook:run-cell")
        return self.page.evaluate(
            """() => {
                const panel = jupyterapp.shell.currentWidget
                return [panel.sessionContext.session.kernel.name, panel.model.toString()]
            }"""
        )

    def set_theme(self, shade):
        self.command("apputils:change-theme", theme=f"JupyterLab {shade}")
        self.page.wait_for_selector(
            f'body[data-jp-theme-name="JupyterLab {shade}"]', state="attached"
        )
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
