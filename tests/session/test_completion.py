import builtins

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trepl
from trepl.session.completion import complete, hint


class Wary:
    plain = "text"
    _private = 1

    @property
    def computed(self):
        pytest.fail("a property ran")

    def __call__(self, first, second=2):
        pytest.fail("a call ran")

    def __getitem__(self, key):
        pytest.fail("__getitem__ ran")

    def __getattr__(self, name):
        if not name.startswith("__"):  # dir() asks for __members__ and the like.
            pytest.fail("__getattr__ ran")
        raise AttributeError(name)

    def method(self, size, *rest, scale=1, **options) -> str:
        pytest.fail("a method ran")

    @staticmethod
    def static(one):
        pytest.fail("a static method ran")


NAMES = vars(builtins) | {
    "wary": Wary(),
    "Wary": Wary,
    "table": {"key": Wary(), "kept": 1, 3: 4},
    "torch": trepl,
    "x": trepl.ones(2),
    "layer": trepl.nn.Linear(1, 1),
    "net": trepl.nn.Sequential(trepl.nn.ModuleDict({"head": trepl.nn.Linear(1, 1)})),
    "state": trepl.nn.Linear(1, 1).state_dict(),
}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("print(wa", ["wary"]),
        ("wary.", ["computed", "method", "plain", "static"]),
        ("wary._p", ["_private"]),
        ("wary.plain.up", ["upper"]),
        ("f(table['key'].pl", ["plain"]),
        ("table['ke", ["kept", "key"]),
        ("Wary().pl", ["plain"]),
        ("wary.method(')').up", ["upper"]),
        ("(x + wary()).t()[0].numel", ["numel"]),
        ("layer.wei", ["weight"]),
        ("net[-1]['head'].wei", ["weight"]),
        ("net[1].", []),
        ("state['bias'].numel", ["numel"]),
        ("from torch.optim import SGD, AdamW", ["AdamW"]),
        ("from os.path import abs", ["abspath"]),
        ("wary.method(1, sc", ["scale="]),
        ("wary.method(\n    ", ["scale=", "size="]),
        ("wary.method(scale=sc", []),
        ("wary(sec", ["second="]),
        ("wary.computed.", []),
        ("wary.absent.", []),
        ("wary().pl", []),
        ("wary().wa", []),
        ("wary[0].", []),
        ("table[wary()].", []),
        ("undefined.", []),
        ("table[1 +].", []),
        ("1 + ", []),
        ("1  # wa", []),
    ],
)
def test_completions(typed, offered):
    assert complete(typed, NAMES)[1] == offered


@pytest.mark.parametrize(
    ("typed", "current"),
    [
        ("wary.method(", "size"),
        ("wary.method((1, 2), 'a, b', ", "*rest"),
        ("wary.method(1, scale=[2, ", "scale=1"),
        ("wary.method(other=", "**options"),
        ("wary.method(x == ", "size"),
        ("Wary.method(", "self"),
        ("wary.static(", "one"),
        ("wary(1, ", "second=2"),
        ("layer(", "input"),
        ("x.t().sum(0, ", "keepdim=False"),
        ("torch.sum(", "input"),
        ("x.sum(0, True, ", None),
    ],
)
def test_the_hint_points_at_the_parameter_being_typed(typed, current):
    found = hint(typed, NAMES)
    assert (None if found.current is None else found.parameters[found.current]) == current


@pytest.mark.parametrize("typed", ["x.sum()", "'x.sum(", "if (", "undefined(", "x(", "wary()("])
def test_no_hint_outside_a_known_call(typed):
    assert hint(typed, NAMES) is None


PIECES = [*"()[]{}.,='\"\\#\n *-1\0é", "wary", "x", "table", "method", "computed", "'''"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_raises_or_runs_code(typed):
    start, offered = complete(typed, NAMES)
    assert typed.endswith(start) and all(text.startswith(start) for text in offered)
    hint(typed, NAMES)
