from collections import OrderedDict, namedtuple
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

import trepl as torch
from trepl.display.values import format_container, format_value


def test_a_container_has_a_line_for_each_tensor():
    Batch = namedtuple("Batch", "images labels")
    value = {
        "batch": Batch(torch.zeros(8, 3), torch.tensor([2**53 + 1, 2])),
        "state": OrderedDict(loss=torch.tensor(0.25, requires_grad=True)),
        "plain": [1, "two"],
        "more": [torch.zeros(0), None, (torch.tensor([[0.5], [float("nan")]]).bfloat16(),)],
    }
    assert format_value(value).splitlines() == [
        "{",
        "  'batch': Batch(",
        "    images=torch.FloatTensor of size 8x3,",
        "    labels=torch.LongTensor of size 2 = [9007199254740993, 2],",
        "  ),",
        "  'state': OrderedDict({",
        "    'loss': torch.FloatTensor of size () = 0.25, requires grad,",
        "  }),",
        "  'plain': [1, 'two'],",
        "  'more': [",
        "    torch.FloatTensor of size 0,",
        "    None,",
        "    (",
        "      torch.BFloat16Tensor of size 2x1 = [[0.5], [nan]],",
        "    ),",
        "  ],",
        "}",
    ]


def test_dataclasses_namespaces_and_views_of_dicts_are_containers():
    @dataclass
    class Output:
        logits: object
        extras: object
        secret: object = field(default=None, repr=False)

    @dataclass
    class OwnRepr(Output):
        def __repr__(self):
            return "my own"

    x = torch.zeros(9)
    assert format_value(Output(x, SimpleNamespace(rest={"a": x}.values()), x)).splitlines() == [
        "Output(",
        "  logits=torch.FloatTensor of size 9,",
        "  extras=SimpleNamespace(",
        "    rest=dict_values([",
        "      torch.FloatTensor of size 9,",
        "    ]),",
        "  ),",
        ")",
    ]
    assert format_value(OrderedDict(a=x).items()).startswith("odict_items([\n  (\n    'a',\n")
    for value in (OwnRepr(x, x), Output(1, 2, x), Output):
        assert format_value(value) == f"{value!r}\n"


def test_numbers_are_left_out_where_they_do_not_fit():
    value = [torch.arange(3)]
    assert (
        format_container(value, 41).splitlines()[1] == "  torch.LongTensor of size 3 = [0, 1, 2],"
    )
    assert format_container(value, 40).splitlines()[1] == "  torch.LongTensor of size 3,"


class Own(list):
    def __repr__(self):
        return "my own"


@pytest.mark.parametrize(
    "value", [[1, [2.0]], {}, "text", Own([torch.ones(1)]), torch.ones(1, 1).max(0), list]
)
def test_other_values_keep_their_repr(value):
    assert format_value(value) == repr(value) + "\n"


def test_a_list_that_holds_itself():
    value = [torch.ones(9)]
    value.append(value)
    assert format_value(value) == "[\n  torch.FloatTensor of size 9,\n  ...,\n]\n"


def test_a_very_long_list_shows_its_ends():
    lines = format_value([torch.ones(9)] * 5000 + [7]).splitlines()
    assert (len(lines), lines[11], lines[-2]) == (23, "  ... 4981 more", "  7,")
