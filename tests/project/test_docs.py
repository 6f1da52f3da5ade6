"""Every example on every page is true, and every link leads somewhere.

The words after a block's fence say how it is checked: docs/testing.md lists them.
"""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest

from tests.fronts import TIMEOUT, Kernel, OrdinaryKernel, environment, run_trepl
from tests.gpu.fake_card import require_toolkit
from tests.project.pages import MANUAL, PAGES, ROOT, Block, anchors, blocks, links
from trepl.session import transcript

# Commands of `sh` blocks that a test cannot run. What they name in the project must still exist.
NOT_RUN = re.compile(
    r"""
      (uv\ )?pip\ install | uv\ build       # They need an index: test_wheel.py.
    | trepl\ install-gpu                    # Likewise: `make test` runs it.
    | ssh | jupyter\ lab                    # They serve another machine.
    | \S*python\S*\ -m\ scripts.run_on_card # It needs a card.
    | make | \S*pytest | \S*python\S*\ -m\ pytest  # CI itself.
    | python\ -m\ benchmarks                # Minutes each: test_benchmarks.py runs it small.
    """,
    re.VERBOSE,
)
NEEDS_TOOLKIT = re.compile(r"\bint main\(|\bpycuda\.autoinit")


def replay_sessions(examples, home, suffix=".trepl"):
    """A page is one session. Each line keeps its number, so a difference names its place."""
    lines = []
    for example in examples:
        assert example.text.startswith(transcript.PROMPT), f"{example} is no session: give its kind"
        lines += [""] * (example.line_number - 1 - len(lines)) + example.text.splitlines()
    (home / f"page{suffix}").write_text("\n".join(lines), encoding="utf-8")
    done = run_trepl(home, "check", f"page{suffix}", TREPL_GPU="emulator")
    assert done.returncode == 0, done.stdout + done.stderr


def run_cells(examples, home):
    loads_extension = examples[0].text.startswith("%load_ext trepl")
    with OrdinaryKernel(home) if loads_extension else Kernel(home) as kernel:
        for example in examples:
            response = kernel.run(example.text)
            assert response.reply["content"]["status"] == "ok", response.text


def run_in_shell(command, home):
    variables = environment(home)
    variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
    return subprocess.run(
        command,
        shell=True,
        cwd=home,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT,
    )


def replay_consoles(examples, home):
    for example in examples:
        _, *entries = re.split(r"(?m)^\$ ", example.text)
        assert entries, f"{example} has no command"
        for command, *expected in map(str.splitlines, entries):
            output = run_in_shell(command, home).stdout
            assert transcript.matches(expected, output.splitlines()), output


def run_commands(examples, home):
    for line in (line for example in examples for line in example.text.splitlines()):
        words = [word for word in shlex.split(line, comments=True) if not re.match(r"\w+=", word)]
        if NOT_RUN.match(command := " ".join(words)):
            assert not missing_from_project(command), line
        else:
            done = run_in_shell(line, home)
            assert done.returncode == 0, done.stdout


def missing_from_project(command):
    """The files, modules, make targets and extras that a command names in vain."""
    paths = re.findall(r"\b(?:tests|scripts|benchmarks)/\S*", command)
    paths += [f"scripts/{name}.py" for name in re.findall(r"-m scripts\.(\w+)", command)]
    extras = re.findall(r"[\w-]+", " ".join(re.findall(r"\[(.*?)\]", command)))
    targets = command.split()[1:] if command.startswith("make ") else []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    return [
        *(path for path in paths if not (ROOT / path).exists()),
        *(extra for extra in extras if extra not in project["optional-dependencies"]),
        *(target for target in targets if f"\n{target}:" not in makefile),
    ]


@cache
def source_code():
    files = [path for suffix in ("py", "lua") for path in (ROOT / "trepl").rglob(f"*.{suffix}")]
    return " ".join(" ".join(path.read_text(encoding="utf-8").split()) for path in files)


def find_excerpts(examples, _home):
    assert not [each for each in examples if " ".join(each.text.split()) not in source_code()]


CHECKS = {
    "": replay_sessions,
    "luarepl": lambda examples, home: replay_sessions(examples, home, ".luarepl"),
    "python": run_cells,
    "console": replay_consoles,
    "sh": run_commands,
    "python excerpt": find_excerpts,
    "lua excerpt": find_excerpts,
    "json": lambda examples, _home: [json.loads(example.text) for example in examples],
}


def examples_of(page):
    """The blocks to check, by kind."""
    found = {}
    for block in blocks(page):
        if block.kind == "text" and block.text.startswith(transcript.PROMPT):
            block = first_words(block)
        if block.kind != "text":
            found.setdefault(block.kind, []).append(block)
    return found


def first_words(block):
    """A session whose output is measured, as one that checks only how each output starts."""
    text = ""
    for entry in transcript.parse(block.text):
        words = " ".join(entry.output).split()
        text += transcript.format_statement(entry.source) + (f"{words[0]}...\n" if words else "")
    return Block("", block.line_number, text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "examples"),
    [
        pytest.param(kind, examples, id=f"{page.name} {kind or 'session'}")
        for page in PAGES
        for kind, examples in examples_of(page).items()
    ],
)
def test_the_examples_are_true(kind, examples, tmp_path):
    assert kind in CHECKS, f"nothing checks {examples[0]}"
    if any(NEEDS_TOOLKIT.search(example.text) for example in examples):
        require_toolkit()
    CHECKS[kind](examples, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(MANUAL) <= listed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("", "> 1 + 1\n3\n"),
        ("", "print(1)\n"),
        ("console", "$ echo 1\n2\n"),
        ("sh", "false\n"),
        ("sh", "make nothing\n"),
        ("sh", "pip install '.[lua,nothing]'\n"),
        ("sh", "CC=clang pytest tests/nothing\n"),
        ("python excerpt", "def nothing(at, all):\n"),
    ],
)
def test_a_false_example_is_caught(kind, text, tmp_path):
    with pytest.raises(AssertionError):
        CHECKS[kind]([Block(kind, 1, text)], tmp_path)
