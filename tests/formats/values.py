"""What the tests of files share."""

import io
import zipfile
from collections import OrderedDict
from pathlib import Path

from tests.oracle import DTYPES, assert_same

DATA = Path(__file__).parent / "data"


def every_dtype(module, names=DTYPES):
    return {name: module.arange(-2, 4).view(2, 3).to(getattr(module, name)) for name in names}


def checkpoint(module):
    """The same contents in either library."""
    base = module.arange(24.0).view(4, 6)
    state = OrderedDict(base=base, row=base[2], turned=base.t(), wide=base[:, :1].expand(4, 3))
    state._metadata = {"": {"version": 1}}
    return {
        "state": state,
        "dtypes": every_dtype(module),
        "edges": [module.tensor(2.5), module.zeros(0, 3), module.ones(2, requires_grad=True)],
        "parameter": module.nn.Parameter(module.ones(2)),
        "plain": (None, True, 2**70, -1.5, "é", b"\xff\0", {1, 2}, 1j, {(1, "a"): bytearray(b"x")}),
    }


def assert_same_tree(actual, expected):
    """trepl's value against PyTorch's."""
    if isinstance(expected, dict):
        assert type(actual) is type(expected)
        assert actual.keys() == expected.keys()
        for key, value in expected.items():
            assert_same_tree(actual[key], value)
    else:
        assert_same(actual, expected, exact=True)


def saved(module, value, name="", **options):
    file = io.BytesIO()
    file.name = name
    module.save(value, file, **options)
    return file.getvalue()


def loaded(module, content, **options):
    return module.load(io.BytesIO(content), **options)


def repacked(content, change, **options):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w", **options) as new:
        for name in old.namelist():
            new.writestr(name, change(name.split("/", 1)[-1], old.read(name)))
    return file.getvalue()
