import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from trepl.session.namespace import StartingNames
from trepl.terminal.completion import NameCompleter


class Wary:
    plain = "text"
    _private = 1

    @property
    def computed(self):
        pytest.fail("a property ran")

    def __call__(self):
        pytest.fail("a call ran")

    def __getitem__(self, key):
        pytest.fail("__getitem__ ran")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("print(wa", ["wary"]),
        ("wary.", ["computed", "plain"]),
        ("wary._p", ["_private"]),
        ("wary.plain.up", ["upper"]),
        ("f(table['key'].pl", ["plain"]),
        ("wary.computed.", []),
        ("wary().pl", []),
        ("wary().wa", []),
        ("wary[0].", []),
        ("table[wary()].", []),
        ("undefined.", []),
        ("table[1 +].", []),
        ("1 + ", []),
    ],
)
def test_completions(typed, offered):
    namespace = {"wary": Wary(), "table": {"key": Wary()}}
    completer = NameCompleter(namespace, StartingNames(namespace))
    completions = completer.get_completions(Document(typed), CompleteEvent())
    assert [completion.text for completion in completions] == offered
