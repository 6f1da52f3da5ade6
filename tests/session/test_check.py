import re

import pytest

from tests.fronts import run_trepl

STALE = """\
Notes before the first statement stay.

> print("kept, whatever comes")
kept...

> for n in range(3):
>>     print(n)
0
7
2
> {}["key"]
> 1 +
> raise ExceptionGroup("all", [KeyError(1)])
> x = 1
gone
> print("> é")
"""

UPDATED = """\
Notes before the first statement stay.

> print("kept, whatever comes")
kept...

> for n in range(3):
>>     print(n)
0
1
2
> {}["key"]
Traceback (most recent call last):
...KeyError: 'key'
> 1 +
...SyntaxError: invalid syntax
> raise ExceptionGroup("all", [KeyError(1)])
  + Exception Group Traceback (most recent call last):
...  | ExceptionGroup: all (1 sub-exception)
  +-+---------------- 1 ----------------
    | KeyError: 1
    +------------------------------------
> x = 1
> print("> é")
\\> é
"""


def test_a_difference_is_shown_with_its_place(tmp_path):
    (tmp_path / "a.trepl").write_text("> 1\n1\n> print('a\\nb\\nc')\na\nx\nc\n")
    done = run_trepl(tmp_path, "check", "a.trepl")
    assert done.returncode == 1
    assert done.stdout == (
        "a.trepl:3: - expected, + got\n> print('a\\nb\\nc')\n  a\n- x\n+ b\n  c\n\n"
        "a.trepl: differs in 1 of 2 statements\n"
    )


def test_each_file_has_a_new_session(tmp_path):
    (tmp_path / "a.trepl").write_text("> hasattr(torch, 'mark')\nFalse\n> torch.mark = 1\n")
    done = run_trepl(tmp_path, "check", "a.trepl", "a.trepl")
    assert (done.returncode, done.stdout) == (0, "a.trepl: ok, 2 statements\n" * 2)


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_update_rewrites_only_what_differs(mark, newline, tmp_path):
    file, link = tmp_path / "my café.trepl", tmp_path / "link.trepl"
    file.write_text(mark + STALE, encoding="utf-8", newline=newline)
    file.chmod(0o640)
    link.symlink_to(file)

    assert run_trepl(tmp_path, "check", link, "--update").returncode == 0
    assert file.read_bytes().decode() == mark + UPDATED.replace("\n", newline)
    assert (file.stat().st_mode & 0o777, link.is_symlink()) == (0o640, True)
    assert run_trepl(tmp_path, "check", file).returncode == 0
    assert not list(tmp_path.glob(".trepl*"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("> 1\n2\n> exit()\n> 3\n3\n", "a.trepl:3: the session ended here with status 0"),
        ("> 1\n2\n> import os; os.kill(os.getpid(), 9)\n", "a.trepl:3: the session was killed"),
    ],
)
def test_a_session_that_ends_early_fails_and_is_not_updated(text, message, tmp_path):
    (tmp_path / "a.trepl").write_text(text)
    done = run_trepl(tmp_path, "check", "--update", "a.trepl")
    assert (done.returncode, (tmp_path / "a.trepl").read_text()) == (1, text)
    assert message in done.stdout


def test_bad_files_are_refused_untouched_and_the_rest_are_checked(tmp_path):
    files = {
        "empty": b"",
        "script": b"print(1)\n",
        "typo": b"> 1\n1\n>2\n2\n",
        "stray": b"> if 1:\n\n>>     2\n",
        "utf-16": "> 1\n".encode("utf-16"),
        "good": b"> 1\n1\n",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    done = run_trepl(tmp_path, "check", "--update", "missing", ".", *files)

    assert (done.returncode, done.stdout) == (2, "good: ok, 1 statement\n")
    reasons = [
        "cannot read missing: No such file",
        "cannot read .: Is a directory",
        "empty is not a transcript",
        "script is not a transcript",
        "typo:3: a statement starts with '> '",
        "stray:3: a statement starts with '> '",
        "cannot read utf-16",
    ]
    for line, reason in zip(done.stderr.splitlines(), reasons, strict=True):
        assert line.startswith(f"trepl: {reason}")
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_edits_made_during_the_replay_are_not_overwritten(tmp_path):
    file = tmp_path / "a.trepl"
    file.write_text("> __import__('pathlib').Path('a.trepl').write_text('edited')\n")
    done = run_trepl(tmp_path, "check", "--update", "a.trepl")
    assert (done.returncode, file.read_text()) == (2, "edited")


def test_a_difference_shows_on_an_ascii_terminal(tmp_path):
    path = tmp_path / "accents.trepl"
    path.write_text('> print("é")\ne\n', encoding="utf-8")
    run = run_trepl(tmp_path, "check", path, PYTHONIOENCODING="ascii")
    assert (run.returncode, run.stderr) == (1, "")
    assert "+ \\xe9" in run.stdout


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("name", "comment", "failing"),
    [("a.trepl", "#", "raise OSError('oops')"), ("a.luarepl", "--", "error('oops')")],
)
def test_update_shows_its_changes_keeps_notes_and_names_new_errors(
    name, comment, failing, mark, newline, tmp_path
):
    text = f"> print(2)\n1\n3\n\nIs it réally?\n\n> {failing}\n\nThe end.\n"
    (tmp_path / name).write_text(mark + text, encoding="utf-8", newline=newline)
    done = run_trepl(tmp_path, "check", "--update", name)
    assert f"- 1\n- 3\n- Is it réally?\n+ 2\n+ > {comment} Is it réally?\n" in done.stdout
    assert re.fullmatch(f"{name}:6: recorded a new error: .*oops\n", done.stderr)
    updated = (tmp_path / name).read_bytes().decode()
    start = f"{mark}> print(2)\n2\n\n> {comment} Is it réally?\n\n> {failing}\n"
    assert updated.startswith(start.replace("\n", newline))
    assert updated.endswith(f"\n\n> {comment} The end.\n".replace("\n", newline))
    assert run_trepl(tmp_path, "check", name).returncode == 0
