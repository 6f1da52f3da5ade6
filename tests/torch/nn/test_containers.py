import textwrap

import pytest

from tests.oracle import agree

SEQUENCE_EDITS = """
    del c[0]
    del c[1:]
    c.insert(1, layer(9)); c.insert(4, layer(8))
    result = repr(c.pop(-2))
    c[-1] = layer(9)
    c.append(layer(9)).extend([layer(9), layer(9), layer(1)])
    c += c[:2]
    c = c + c[::-1]
    result = len(c), [repr(each) for each in reversed(c)], c[1] in c, repr(c[1:])
"""
EDITS = {
    "nn.Sequential(*map(layer, (1, 2, 3)))": SEQUENCE_EDITS
    + "    c = 2 * c; c *= 2; c.insert(-1, layer(7))",
    "nn.ModuleList(map(layer, (1, 2, 3)))": SEQUENCE_EDITS + "    c[0] = None",
    "nn.ModuleDict({'b': layer(1), 'a': layer(2)})": """
        c.update([('z', layer(3))]); c.update(nn.ModuleDict({'a': layer(4)})); del c['b']
        result = repr(c.pop('b')), list(c), 'a' in c, len(c), repr(list(c.items())), repr(c.a)
        c.clear()
    """,
    "nn.ParameterList([torch.ones(2, 3), nn.Parameter(torch.ones(1)), 'text'])": """
        c.append(torch.zeros(2)); c += [torch.ones(4)]; c[-1] = torch.ones(5)
        result = len(c), list(c), repr(c[1:]), c[0].requires_grad
    """,
    "nn.ParameterDict({'b': torch.ones(2), 'a': torch.ones(1, 3)})": """
        c.update([('z', torch.ones(1)), ('y', None)]); del c['a']; c.setdefault('k', torch.ones(4))
        result = c.popitem(), c.get('q', 1), list(c.items()), 'a' in c, list(reversed(c.copy()))
        c = c | nn.ParameterDict({'c': torch.ones(1)}); result = c.pop('a')
        c.clear()
    """,
}


@pytest.mark.parametrize(
    ("start", "edit"),
    [
        (start, edit)
        for start in EDITS
        for edit in textwrap.dedent(EDITS[start]).strip().split("\n")
    ],
)
def test_an_edit_does_what_it_does_in_pytorch(start, edit):
    def program(library, device):
        names = {"torch": library, "nn": library.nn, "layer": library.nn.PReLU, "result": None}
        exec(f"c = {start}; {edit}", names)
        return repr(names["c"]), list(names["c"].state_dict().items()), names["result"]

    agree(program, "cpu")
