import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trepl.session.transcript import matches, parse
from trepl.session.transcript_update import revise

TRACEBACK = 'Traceback (most recent call last):|  File "<input 1>", line 1, in <module>|'
LASTING = "Traceback (most recent call last):|..."


def revised(old, actual):
    return revise(old.split("|") if old else [], actual.split("|") if actual else [])


@pytest.mark.parametrize(
    ("old", "actual", "new"),
    [
        ("1||Why it is one.|", "1", "1||> # Why it is one.|"),
        ("1||Why.||And why not.", "2", "2||> # Why.||> # And why not."),
        ("|A note on silence", "", "|> # A note on silence"),
        ("# above|1|# below", "2", "2|> # above|> # below"),
        ("# epoch 1", "# epoch 2", "# epoch 2"),
        ("1|", "2", "2|"),
        ("gone", "", ""),
        ("loss 0.5||loss 0.25", "loss 0.4", "loss 0.4"),
        ("1||2|[torch.LongTensor of size 1]||Prose", "3|", "3||> # Prose"),
        ("at 0x...|size 1", "at 0x7f|size 2", "at 0x...|size 2"),
        ("size 1|at 0x...", "size 2|more|at 0x7f", "size 2|more|at 0x..."),
        ("start 1|...|end 1", "start 2|a|b|end 2", "start 2|...|end 2"),
        ("a...d|same|1", "a|b|c|d|same|2", "a...d|same|2"),
        ("(<object ...>, 1)", "(<object object at 0x7f>, 2)", "(<object ...>, 2)"),
        ("step 1 took ...s at 0x...", "step 2 took 0.31s at 0x7f", "step 2 took ...s at 0x..."),
        ("at 0x...|1", "nowhere|1", "nowhere|1"),
    ],
)
def test_notes_and_wildcards_are_kept(old, actual, new):
    assert "|".join(revised(old, actual).lines("#")) == new


@pytest.mark.parametrize(
    ("old", "actual", "error"),
    [
        ("1", TRACEBACK + "KeyError: 1", "KeyError: 1"),
        ("...|done", TRACEBACK + "KeyError: 1", "KeyError: 1"),
        (LASTING + "KeyError: 1", TRACEBACK + "NameError: x", "NameError: x"),
        ("1|" + LASTING + "KeyError: ...", "2|" + TRACEBACK + "KeyError: 1", None),
        ("", '  File "<input 1>", line 1|    1 +|SyntaxError: bad', "SyntaxError: bad"),
        ("", "UsageError: %x: no such magic", "UsageError: %x: no such magic"),
        ("", "a.lua:1: x|stack traceback:|\t[C]: ?", "a.lua:1: x"),
        ("", "input 2:1: unexpected symbol", "input 2:1: unexpected symbol"),
        ("1", "2", None),
    ],
)
def test_a_new_error_is_found_and_written_out(old, actual, error):
    revision = revised(old, actual)
    assert revision.new_error == error
    assert (error or "") in "|".join(revision.output)


LINES = st.lists(st.sampled_from(["", "1", "2", "...", "ab...", "abc", "# c", "Some prose"]))


@settings(deadline=None, derandomize=True, max_examples=300)
@given(LINES, LINES)
def test_whatever_was_there_the_new_text_passes(old, actual):
    statement, *comments = parse("\n".join(["> x", *revise(old, actual).lines("#")]))
    assert matches(statement.output, actual)
    assert all(matches(each.output, []) and each.source.startswith("#") for each in comments)
