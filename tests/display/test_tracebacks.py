import re
import sys

import pytest

from tests.fronts import run_trepl, without_colour, without_timings
from trepl.display.tracebacks import format_traceback
from trepl.session.transcript import parse

SETUP = """\
a, b = torch.ones(2), torch.ones(3).double()
def fail(*_): raise ValueError("no")
def ping(x): return pong(x)
def pong(x): return ping(x)
def down(x): return down(x)
class Wary:
    __slots__ = ("kept", "empty")
    @property
    def computed(self): print("RAN"); return a
    def __getattr__(self, name): print("RAN"); return a
    def __getitem__(self, key): print("RAN"); return a
    def __repr__(self): return a + b
wary = Wary(); wary.kept = b
batch, pair, n = {"x": a}, (a, b), 1
net = nn.Module(); net.head = nn.Linear(2, 4)
leaf = torch.ones(2, requires_grad=True); leaf.sum().backward()
"""

A, B = "torch.FloatTensor of size 2", "torch.DoubleTensor of size 3"
NAMED = {
    "fail(b, a, b, n)": [f"b: {B}", f"a: {A}"],
    "b = fail(a)": [f"a: {A}"],
    "b += fail()": [f"b: {B}"],
    "fail(\n    b,\n)": [f"b: {B}"],
    "fail(batch['x'], pair[n], pair[-2])": [f"batch['x']: {A}", f"pair[n]: {B}", f"pair[-2]: {A}"],
    "fail(net.head.bias)": ["net.head.bias: torch.FloatTensor of size 4"],
    "fail(leaf.grad)": [f"leaf: {A}", f"leaf.grad: {A}"],
    "fail() + wary.kept + wary.computed + wary.empty + wary.other + wary[0]": [f"wary.kept: {B}"],
    "fail() + pair[5] + batch['y'] + undefined": [],
    "fail(lambda a: a, 'b')": [],
    "[*(fail(a) for a in [b])]": [f"b: {B}", f"a: {B}"],
    "[fail(a) for a in [b]]": [f"b: {B}"] + [f"a: {B}"] * (sys.version_info < (3, 12)),
    "for _ in map(fail, [a]):\n    print(b)": [f"a: {A}"],
}
ENGINE = "(lambda x: x + b)(a)"
CHAIN = "try: fail(a)\nexcept ValueError as error: raise KeyError(len(b)) from error"
GROUP = "try: a + b\nexcept Exception as error: raise ExceptionGroup('all', [error]) from None"
OTHERS = [ENGINE, CHAIN, GROUP, "ping(a)", "down(a)", "1 +* 2", "wary", "import torch.missing"]


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    done = run_trepl(tmp_path_factory.mktemp("home"), stdin=SETUP + "\n".join([*NAMED, *OTHERS]))
    return {entry.source: without_timings("\n".join(entry.output)) for entry in parse(done.stdout)}


def notes(report):
    return re.findall(r"^[ |]{6,}(\S+: torch\.\w+ of size \w+)", report, re.MULTILINE)


@pytest.mark.parametrize("source", NAMED)
def test_tensors_are_named_without_running_anything(reports, source):
    assert sorted(notes(reports[source])) == sorted(NAMED[source])
    assert "RAN" not in reports[source]


def test_tensors_come_in_the_order_of_the_line(reports):
    assert notes(reports["fail(b, a, b, n)"]) == [f"b: {B}", f"a: {A}"]


def test_every_frame_from_the_users_line_down_has_its_source(reports):
    lines = reports[ENGINE].splitlines()
    assert lines[0] == "Traceback (most recent call last):"
    assert re.fullmatch(r'  File "<input \d+>", line 1, in <module>', lines[1])
    assert lines[2] == f"    {ENGINE}"
    assert re.fullmatch(r"  \[\d frames of trepl folded; %tb shows all\]", lines[-2])
    assert notes(reports[ENGINE]) == [f"a: {A}", f"x: {A}", f"b: {B}"]
    assert lines[-1].startswith("SizeError: add: ")


def test_no_frame_of_a_front_is_shown(reports):
    assert "in __repr__" in reports["wary"]
    assert not re.search(r"trepl/(session|display|cli|__main__)", "".join(reports.values()))


def test_chains_and_groups_name_tensors_in_each_part(reports):
    first, second = reports[CHAIN].split("The above exception was the direct cause")
    assert (notes(first), notes(second)) == ([f"a: {A}"], [f"b: {B}"])
    assert notes(reports[GROUP]) == [f"a: {A}", f"b: {B}"]
    assert "    | SizeError: add: " in reports[GROUP]


@pytest.mark.parametrize(("source", "what"), [("ping(a)", "2 frames"), ("down(a)", "line")])
def test_recursion_is_folded(reports, source, what):
    assert re.search(rf"\[Previous {what} repeated \d\d\d more times\]", reports[source])
    assert reports[source].count("File") < 10


def test_a_syntax_error_points_at_its_place(reports):
    assert reports["1 +* 2"].splitlines()[1:] == [
        "    1 +* 2",
        "       ^",
        "SyntaxError: invalid syntax",
    ]


def test_a_script_gets_the_same_traceback(tmp_path):
    (tmp_path / "é.py").write_text("import torch\né = torch.ones(2)\né + torch.ones(3)", "utf-8")
    lines = run_trepl(tmp_path, "é.py").stderr.splitlines()
    assert lines[1] == f'  File "{tmp_path / "é.py"}", line 3, in <module>'
    assert f"      é: {A}" in lines
    assert lines[-2].endswith("folded; TREPL_TRACEBACK=full shows all]")
    assert lines[-1].startswith("SizeError: add: ")
    full = run_trepl(tmp_path, "é.py", TREPL_TRACEBACK="full").stderr
    assert "folded" not in full and "raise " in full


def test_colour_changes_no_text_and_a_circular_chain_ends():
    first, second = ValueError("first\nline"), KeyError("second")
    first.__cause__, second.__cause__ = second, first
    with pytest.raises(ValueError) as raised:
        raise first
    coloured = format_traceback(raised.value, colour=True)
    assert without_colour(coloured) == format_traceback(raised.value) != coloured
