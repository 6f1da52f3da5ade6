"""What IPython's users expect, in scripted sessions."""

import sys
from pathlib import Path

import pytest

from tests.fronts import replay_through_pipe, run_trepl
from trepl.session import transcript

pytestmark = pytest.mark.slow

FAULTS = sorted((Path(__file__).parents[1] / "transcripts").glob("*.trepl"))

# It appends $ADD to the file, or replaces the first word of $SWAP with the second.
EDITOR = """\
import os, pathlib, sys
path = pathlib.Path(sys.argv[-1])
text = path.read_text() if path.exists() else ""
old, _, new = os.environ.pop("SWAP", "").partition(" ")
path.write_text(text.replace(old, new) if old else text + os.environ["ADD"] + "\\n")
sys.exit(new == "fail")
"""

HISTORY = """\
> a = 1
> def f():
>>     return a / 0
> f()
...File "<input 2>", line 2, in f...
> %history
a = 1
def f():
    return a / 0
f()
> %hist -n 1-2
   1: a = 1
   2: def f():
          return a / 0
> %history -p 2:3 1
\\> def f():
\\>>     return a / 0
\\> a = 1
> %history -g a / ?
   2: def f():
          return a / 0
> %history -l 1
%history -g a / ?
> {"it's": [1]}["it's"][0]
1
> %history -g ["it's"][0]
   9: {"it's": [1]}["it's"][0]
> %history -u 1 3 1
f()
a = 1
> %history 1-2 -f "my file.py"
> %history 1 -f "my file.py"
UsageError: %history: my file.py exists; -y replaces it
> open("my file.py").read()
'a = 1\\ndef f():\\n    return a / 0\\n'
> %history ~1/2
UsageError: %history: takes this session's numbers, such as 4 or 1-5: got ~1/2
> %history -z
UsageError: %history: unrecognized arguments: -z; %help %history says more
"""

ENVIRONMENT = """\
> rate = 0.5
> %env RATE=$rate {rate} a=b
env: RATE=0.5 0.5 a=b
> !echo $RATE
0.5 0.5 a=b
> %env MY_TOKEN hush
env: MY_TOKEN=hush
> %env MY_TOKEN
'hush'
> %env
...
MY_TOKEN=<hidden>
...
> %env ABSENT
UsageError: %env: ABSENT is not set
> %env =1
UsageError: %env: cannot set '' to '1'
"""

RESET = """\
> import sys, weakref
> class Box: __repr__ = lambda _: "box"
> box = Box(); box.cycle = box; sys.seen = weakref.ref(box); box
box
> (lambda held: 1 / 0)(box)
...ZeroDivisionError...
> %reset
UsageError: %reset: there is no terminal to ask at; %reset -f does not ask
> %reset -f
> print([name for name in dir() if name[0] != "_"], __import__("sys").seen())
['F', 'nn', 'torch'] None
"""

UNDERSCORE = """\
> 1
1
> _ + 1
2
> import gettext; gettext.install("none")
> 3
3
> _("mine"), __
('mine', 2)
> import builtins; del builtins._
"""

AWAIT = """\
> import asyncio, contextvars, os, signal
> task = await asyncio.sleep(0, None) or asyncio.get_event_loop().create_task(asyncio.sleep(0, 7))
> asyncio.run(asyncio.sleep(0, 1))
1
> await task
7
> async def numbers():
>>     yield 1
>>     yield 2
> stream = numbers(); await anext(stream)
1
> async with asyncio.Lock():
>>     async for number in stream:
>>         print(number)
2
> setting = contextvars.ContextVar("setting"); setting.set(await asyncio.sleep(0, 3));
> setting.get()
3
> %time [n async for n in numbers()]
Wall time: ...
[1, 2]
> await asyncio.sleep(0, 1) / 0
Traceback (most recent call last):
  File "<input ...>", line 1, in <module>
    await asyncio.sleep(0, 1) / 0
    ~~~~~~~~~~~~~~~~~~~~~~~~~~^~~
ZeroDivisionError: division by zero
> asyncio.get_event_loop().close()
> await asyncio.sleep(0, 4)
4
"""

EDIT = """\
> %env ADD=def g(): return 10
...
> %edit
> g()
10
> %env SWAP=10 20
...
> %edit g
> g()
20
> class Typed:
>>     def value(self): return 10
> %edit Typed.value
> Typed().value()
20
> from library import Thing; thing = Thing()
> %edit Thing
> thing.value()
20
> code = "10 + 1"
> %edit code
21
> %env SWAP=20 fail
...
> %edit -p
UsageError: %edit: ... exited with 1, so nothing was run
> %env SWAP=fail 30
...
> %edit -p
31
> %env SWAP=
...
> %env ADD=print("ran", __name__)
...
> %edit -x new script.py
> %edit new script.py
ran __main__
ran __main__
> size = len
> %edit size
UsageError: %edit: size has no source to edit
"""

AUTORELOAD = """\
> import os, pathlib
> def write(text, second):
>>     pathlib.Path("changing.py").write_text(text); os.utime("changing.py", (second, second))
> %load_ext autoreload
> %autoreload 2
> write("class A:\\n    def f(self): return 1", 100); from changing import A; a = A()
> write("class A:\\n    def f(self): return 2", 200)
> a.f()
2
> %autoreload 0
> write("class A:\\n    def f(self): return 3", 300)
> a.f()
2
> %autoreload
> a.f()
3
> %autoreload 7
UsageError: %autoreload: takes 0, 1, 2, 3 or nothing: got '7'
> %load_ext other
UsageError: %load_ext: only autoreload loads outside a notebook: got 'other'
"""

HELP = """\
> from dataclasses import dataclass
> @dataclass
>> class Point:
>>     x: int
> Point??
...
@dataclass
class Point:
    x: int
> open("script.py", "w").write("class Plain:\\n    rate = 0.5");
> %run script.py
> Plain??
...rate = 0.5
> torch.Tensor??
...File: .../tensor.py
...class Tensor...
> class Twice:
>>     def f(self): return "first"
> first = Twice()
> class Twice:
>>     def f(self): return "second"
> first??
...return "first"
> class Hostile:
>>     "Its own words."
>>     def __getattribute__(self, name): raise OSError
>>     def __repr__(self): raise OSError
>>     def __call__(self): pass
> hostile = Hostile()
> hostile?
Type:      Hostile
...Its own words.
> hostile??
...def __call__(self): pass
> class Lazy:
>>     def __init__(self): "How to make one."
>>     @property
>>     def costly(self): "It takes an hour."; raise OSError
> lazy = Lazy()
> lazy.costly?
Type:      property
...It takes an hour.
> Lazy?
...How to make one.
"""


def replay(home, *sessions):
    """Each session is a transcript. They share one process."""
    (path := home / "session.trepl").write_text("".join(sessions), encoding="utf-8")
    replay_through_pipe(path, home)


def test_history_env_await_underscore_help_autoreload_and_reset(tmp_path):
    replay(tmp_path, HISTORY, ENVIRONMENT, AWAIT, UNDERSCORE, HELP, AUTORELOAD, RESET)


def test_reported_faults(tmp_path):
    texts = [path.read_text(encoding="utf-8") for path in FAULTS]
    assert len(texts) == 4
    replay(tmp_path, *(text[text.index("\n> ") :] for text in texts))


def test_edit_runs_what_is_saved_and_a_saved_session_needs_no_editor(tmp_path, monkeypatch):
    (tmp_path / "editor.py").write_text(EDITOR)
    (tmp_path / "library.py").write_text("class Thing:\n    def value(self): return 10\n")
    monkeypatch.setenv("VISUAL", f"{sys.executable} -IS editor.py")
    replay(tmp_path, EDIT, "> %save saved\n...\n")
    saved = [entry.source for entry in transcript.parse((tmp_path / "saved.trepl").read_text())]
    assert "def g(): return 20" in saved and not [each for each in saved if "%edit" in each]
    monkeypatch.setenv("VISUAL", "absent-editor")
    assert run_trepl(tmp_path, "check", "saved.trepl").returncode == 0
