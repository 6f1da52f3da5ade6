"""`%help`, `?`, `!`, `%run` and `%save`, in scripted sessions."""

import pytest

from tests.fronts import run_trepl, without_timings
from trepl.session import transcript
from trepl.session.magics.registry import MAGICS
from trepl.session.statements import statements_of

pytestmark = pytest.mark.slow

SESSION = '''\
> %help
...%run FILE [ARG ...]...run a script...
> %help run
%run FILE [ARG ...]
Run a Python script...
> %hlep
UsageError: %hlep: no such magic; did you mean %help?
> %vi maybe
UsageError: %vi: takes on or off: got 'maybe'
> def scale(x, by: int = 2):
>>     """Multiply."""
>>     return x * by
> scale?
Type:      function
Signature: scale(x, by: int = 2)
File:      <input ...>
Multiply.
> ??scale
...
def scale(x, by: int = 2):
    """Multiply."""
    return x * by
> len??
...Source:    not available
Return the number of items in a container.
> torch.manual_seed(0); model = nn.Sequential(nn.Linear(9, 2))
> model[0]?
Type:      Linear
Value:     Linear(in_features=9, out_features=2, bias=True)
Signature: model[0](input: ...
> model[0].weight?
Type:      torch.FloatTensor of size 2x9
...
> torch.argm*?
argmax  argmin
> absent?
UsageError: absent?: name 'absent' is not defined
> "why?"  # why?
'why?'
> model.state_dict()
OrderedDict({
  '0.weight': torch.FloatTensor of size 2x9,
  '0.bias': torch.FloatTensor of size 2...,
})
> !echo "it's {scale} (" > note.txt; cat note.txt; exit 3
it's {scale} (
[exit status 3]
> torch.set_printoptions(linewidth=44); row = model[0].bias[:1].detach()
> %who
model: Sequential, 20 parameters, 80 bytes,
  shares with row
row: torch.FloatTensor, 1, 4 bytes, shares
  with model, storage 8 bytes
total: cpu, 80 bytes
> torch.set_printoptions(linewidth=80)
> %time model[0].in_features
Wall time: ...
9
> %timeit -n2 -r2 row + row
... per loop ...
> kept = 1
> %%timeit -n2 -r2 step = 1
>> kept += step; made_here = [kept for _ in range(2)]
>> %%
... per loop ...
> kept, {"step", "made_here"} & {*dir()}
(1, set())
> %cd my scripts
/.../my scripts
> !ls caf*
café.py
> %cd ..
/...
> %cd absent
UsageError: %cd: cannot enter absent: No such file or directory
> %ls
UsageError: %ls: no such magic; did you mean !ls?
> return 1
...    return 1
    ^^^^^^^^
SyntaxError: 'return' outside function
> %profile row + row
operation ...
> lines = !echo a b; echo c
> timed = %timeit -qo -n2 -r1 lines
> lines, timed.loops
(['a b', 'c'], 2)
> %run "my scripts/café.py" one 'two words'
['my scripts/café.py', 'one', 'two words'] __main__ True
> helped, type(made) is torch.Tensor, sys.argv, "__file__" in dir(), "scripts" in str(sys.path)
('é', True, [''], False, False)
> %run my scripts/café.py
['my scripts/café.py'] __main__ True
> %run failing
Traceback (most recent call last):
...ZeroDivisionError: division by zero
> before
1
> %run leaving.py
UsageError: %run: leaving.py exited with 4
> %run absent.py
UsageError: %run: cannot read absent.py: No such file or directory
> %run "open
UsageError: %run: no closing quotation: "open
> %save note.txt
UsageError: %save: note.txt exists; %save -f replaces it
> %save absent/x
UsageError: %save: cannot write absent/x.trepl: No such file or directory
> %save -f saved
Saved the session in saved.trepl
'''
SCRIPT = """\
import sys, torch
from helper import helped
made = torch.ones(1)
print(sys.argv, __name__, __file__.endswith("é.py"))
"""


def test_the_session_runs_and_what_it_saves_replays(tmp_path):
    folder = tmp_path / "my scripts"
    folder.mkdir()
    (folder / "café.py").write_text(SCRIPT, encoding="utf-8-sig", newline="\r\n")
    (folder / "helper.py").write_text("helped = 'é'", encoding="utf-8")
    (tmp_path / "failing.py").write_text("before = 1\n1 / 0")
    (tmp_path / "leaving.py").write_text("exit(4)")

    expected = transcript.parse(SESSION)
    done = run_trepl(tmp_path, stdin="\n".join(entry.source for entry in expected))
    for wanted, got in zip(expected, transcript.parse(done.stdout), strict=True):
        assert got.source == wanted.source
        assert transcript.matches(wanted.output, got.output), "\n".join([got.source, *got.output])

    saved = (tmp_path / "saved.trepl").read_text(encoding="utf-8")
    assert saved == without_timings(saved)
    assert (tmp_path / "saved.trepl").stat().st_mode & 0o777 == 0o600
    assert [entry.source for entry in transcript.parse(saved)] == [e.source for e in expected[:-3]]
    assert run_trepl(tmp_path, "check", "saved.trepl").returncode == 0


@pytest.mark.parametrize(
    "statements",
    [
        ["%%cuda\n#include <a>\n\n\nint f() { return '}'; }\n%%", "x = 1"],
        ["%%cuda\n#define N 2\n\n#  if N\n\nMAKE(int)\n\n__global__\nvoid f() {}", "f[1, 1]()"],
        ["%%cuda\nvoid f() {\n\nx = g(\n1);\n}\n/*\n\nx = 1\n*/", "# Python", "x = 1"],
        ["%%lua\nx = 1\n\nprint(x)", "%%cuda\nint a;"],
        [
            "%time for i in x:\n    f(i)",
            "%time f(\n  1)",
            "x = !echo (",
            "!echo (",
            "f?",
            "y = (1\n% 2\n!= 3)",
        ],
    ],
)
def test_where_a_magic_ends(statements):
    assert statements_of("\n\n".join(statements)) == statements


@pytest.mark.parametrize("magic", MAGICS.values(), ids=MAGICS)
def test_every_magic_loads_and_has_help(magic):
    assert magic.load().__doc__
