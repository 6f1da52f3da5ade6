"""Every operation on the shell dtypes gives what a wider dtype gives, or says which cast to make.

The samples are op_db's for int64 and float32, narrowed. PyTorch runs on them as they are, since it
has few kernels for these dtypes. Where it has one, trepl may not refuse.
"""

import random
import re

import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map

import trepl
from tests.opdb import catalogue, harness
from tests.opdb.exceptions import ON_SAMPLES, deviation
from tests.oracle import assert_same, to_torch, to_trepl
from trepl.core import dtypes
from trepl.core.errors import TensorError

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

SHELL = [each._name for each in dtypes.WIDE_UNSIGNED + dtypes.FLOAT8_TYPES]
_RULES = (
    r"cast with (float|long|to)\(\) first",
    "expected float32 or float64",
    r"expected one of None, torch\.int32, torch\.int64",
    "would wrap|needs bounds of 0 or more|has no negative values|not fit torch.uint\\d+",
)
REFUSAL = re.compile(rf"[\w.]+: .*({'|'.join(_RULES)}): \S+ is ")
SEARCHES = ("bucketize", "searchsorted")
# Their values are sizes, or PyTorch takes them through float32.
KEPT_SMALL = (
    "bincount", "repeat_interleave", "nn.functional.one_hot", "unravel_index", "isclose", "ldexp",
)  # fmt: skip
FLOAT8_MUST_WORK = """
    abs cat chunk clone contiguous empty_like eq equal expand flatten flip full_like gather
    index_copy index_put index_select isnan masked_fill narrow ne ones_like permute repeat reshape
    roll select split squeeze stack take transpose unbind unsqueeze view where zeros_like
    __getitem__
""".split()  # noqa: SIM905


def _mapped(function, arguments):
    return tree_map(function, arguments, is_leaf=lambda value: isinstance(value, torch.Size))


def _narrowed(name, sample, partner, shell):
    """The arguments in `shell`, and the same values in a wide dtype.

    `partner` is the same sample in another dtype: what did not change with it is an index.
    """
    arguments = [sample.input, *sample.args], dict(sample.kwargs)
    others = iter(tree_leaves(([partner.input, *partner.args], dict(partner.kwargs))))
    pairs = []
    for value in tree_leaves(arguments):
        other = next(others, None)
        own, theirs = (getattr(each, "dtype", each) for each in (value, other))
        if isinstance(own, torch.dtype) and own is not theirs and own is _wide(shell):
            if value is own:
                pairs.append((shell, own))
            else:
                narrow = (value if shell.is_floating_point else _unsigned(name, value, shell)).to(
                    shell
                )
                if name in SEARCHES:
                    narrow = narrow.to(own).sort().values.to(shell)
                pairs.append((narrow, narrow.to(own)))
        else:
            pairs.append((value, value))
    spec = torch.utils._pytree.tree_structure(arguments)
    return [spec.unflatten([pair[side] for pair in pairs]) for side in (0, 1)]


def _unsigned(name, values, shell):
    """Odd values get the top bit, where int64 can hold it."""
    has_room = shell is not torch.uint64 and name not in KEPT_SMALL
    return values.abs() + has_room * (values & 1) * (1 << 8 * min(shell.itemsize, 4) - 1)


def _wide(shell):
    return torch.float32 if shell.is_floating_point else torch.int64


def _like(expected, actual, shell):
    """The wide result, narrowed wherever ours is narrow."""
    if isinstance(expected, list | tuple):
        return [_like(*pair, shell) for pair in zip(expected, actual, strict=True)]
    if isinstance(expected, torch.Tensor) and to_torch(actual).dtype is shell:
        return expected.to(shell)
    return expected


def _outcome(trial, module, arguments):
    return trial.outcome(module, arguments)[1]


def _attempt(trial, arguments):
    try:
        return [_outcome(trial, torch, arguments)]
    except (RuntimeError, TypeError, ValueError, IndexError, OverflowError, AssertionError):
        return []


def check_sample(info, sample, partner, shell, device, calls):
    """Return whether it computed. The last of the calls counts."""
    if sample.kwargs.get("sorter") is not None:
        return False  # It is for the order before narrowing.
    narrow, wide = _narrowed(info.name, sample, partner, shell)
    trial = harness.Trial(info, sample, device)
    if deviation(ON_SAMPLES, info.name, device, *wide):
        return False
    exact, widened = _attempt(trial, narrow), _attempt(trial, wide)
    if shell.is_floating_point and narrow[1].get("accumulate"):
        exact = []  # PyTorch rounds after each term.
    if info.name == "arange" and any(isinstance(each, float) for each in tree_leaves(wide)):
        return False  # Fractional bounds have a rule of their own in int64.
    try:
        for _ in range(calls):
            actual = _outcome(trial, trepl, to_trepl(narrow, device))
    except TensorError as error:
        if exact and not shell.is_floating_point and info.name != "linspace":  # Of no steps.
            raise
        assert not widened or REFUSAL.match(str(error)), str(error)
        assert not (exact and info.name in FLOAT8_MUST_WORK), str(error)
        return False
    if exact:
        assert_same(actual, exact[0])
    elif widened:
        assert_same(actual, _like(widened[0], actual, shell))
    return True


def check(name, element, device, most, calls=1):
    shell, computed = getattr(torch, element), 0
    for info in catalogue.variants(name):
        kinds = _wide(shell), torch.float64 if shell.is_floating_point else torch.int32
        if not set(kinds) <= info.supported_dtypes("cpu"):
            continue
        harness._seed(torch)
        both = [list(info.sample_inputs("cpu", each, set_seed=False)) for each in kinds]
        pairs = list(zip(*both, strict=False))
        for sample, partner in random.Random(element).sample(pairs, min(len(pairs), most)):
            with harness.with_note(f"{info.full_name}, {shell}: {sample.summary()}"):
                computed += check_sample(info, sample, partner, shell, device, calls)
    return computed


@pytest.mark.exhaustive
@pytest.mark.parametrize("element", SHELL)
@pytest.mark.parametrize("name", catalogue.NAMES)
def test_every_operation(name, element, device):
    check(name, element, device, most=12 if device == "cpu" else 3)


@pytest.mark.exhaustive
@pytest.mark.parametrize("element", ["uint16", "uint64", "float8_e4m3fn"])
@pytest.mark.parametrize("name", catalogue.NAMES)
def test_compiled_and_replayed(name, element, compiled):
    check(name, element, "cpu", most=2, calls=8)


@pytest.mark.parametrize("element", SHELL)
def test_a_seeded_few(element):
    names = ["gather", *random.Random(element).sample(catalogue.NAMES, 30)]
    assert sum(check(name, element, "cpu", most=3) for name in names)
