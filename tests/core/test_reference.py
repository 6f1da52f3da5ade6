"""Every layer, loss, optimiser and operation explains its arguments, and its example is true."""

import functools
import inspect
import pydoc
import re
import textwrap
from pathlib import Path

import pytest
from trepl.utils.data import DataLoader

import trepl
from tests.fronts import run_trepl
from trepl import nn, optim
from trepl.core import reference
from trepl.engine.dispatch.registry import FUNCTIONS
from trepl.engine.tensor.methods import TensorMethods

TOPICS = sorted(path.stem for path in Path(reference.__file__).parent.glob("*.txt"))
# They have no `forward`.
CONTAINERS = {"Module", "ModuleDict", "ModuleList", "ParameterDict", "ParameterList"}
# They return no tensor, or none of a shape that follows from their arguments.
WITHOUT_SHAPE = """
    allclose backward broadcast_shapes is_contiguous is_set_to is_tensor new record_stream
    register_hook register_post_accumulate_grad_hook result_type set_default_device
    set_default_dtype set_default_tensor_type set_num_threads size stride
""".split()  # noqa: SIM905


def public(prefix, members, keep=inspect.isroutine):
    return {prefix + name: each for name, each in members if name[0] != "_" and keep(each)}


def derived_from(base):
    return lambda each: inspect.isclass(each) and issubclass(each, base)


OPERATIONS = {
    **public("torch.", FUNCTIONS.items()),
    **public("Tensor.", vars(TensorMethods).items()),
    **public("F.", inspect.getmembers(nn.functional)),
    **public("linalg.", inspect.getmembers(trepl.linalg)),
    **public("special.", inspect.getmembers(trepl.special)),
}
LAYERS = public("nn.", inspect.getmembers(nn), derived_from(nn.Module))
SCHEDULER = optim.lr_scheduler.LRScheduler
EVERYTHING = {
    **OPERATIONS,
    **LAYERS,
    **public("init.", inspect.getmembers(nn.init)),
    **public("optim.", inspect.getmembers(optim), derived_from(optim.Optimizer)),
    **public("optim.", inspect.getmembers(optim.lr_scheduler), derived_from(SCHEDULER)),
    "DataLoader": DataLoader,
}


def section(member, heading):
    found = re.search(rf"^{heading}:\n((?:(?:    .*)?(?:\n|$))*)", inspect.getdoc(member), re.M)
    return textwrap.dedent(found[1]) if found else ""


def documented(member):
    entries = re.findall(r"^(\S.*?):", section(member, "Args"), re.M)
    return sorted(name.lstrip("*") for entry in entries for name in entry.split(", "))


def parameters(name, member):
    """A method's first is the tensor itself."""
    return sorted(list(inspect.signature(member).parameters)[name.startswith("Tensor.") :])


def test_exactly_the_parameters_are_explained():
    assert len(EVERYTHING) > 1000
    wrong = {
        name: (documented(member), expected)
        for name, member in EVERYTHING.items()
        if documented(member) != (expected := parameters(name, member))
        and (documented(member) or expected != ["input"])
    }
    assert not wrong


def test_layers_losses_and_operations_with_options_give_their_sizes():
    layers = {name: each for name, each in LAYERS.items() if each.__name__ not in CONTAINERS}
    with_options = {
        name: each
        for name, each in OPERATIONS.items()
        if set(parameters(name, each)) - {"input", "other", "out"}
        and each.__name__ not in WITHOUT_SHAPE
    }
    assert not [
        name for name, each in (layers | with_options).items() if not section(each, "Shape")
    ]


@pytest.mark.parametrize("topic", TOPICS)
def test_no_section_is_for_a_name_that_does_not_exist(topic):
    names = {member.__name__ for member in EVERYTHING.values()}
    assert not set(reference.Reference(topic).sections) - names


def test_a_family_shares_its_text_and_has_its_own_sizes():
    assert "(N, C_in, L)" in section(nn.Conv1d, "Shape")
    assert "(N, C_out, D_out, H_out, W_out)" in section(nn.functional.conv3d, "Shape")
    assert not [name for name, member in EVERYTHING.items() if "$" in member.__doc__]


def test_a_wrapper_gets_the_whole_text():
    assert "keepdim: " in functools.wraps(trepl.sum)(lambda: None).__doc__


def test_help_shows_the_whole_text():
    for member in (nn.Conv2d, nn.functional.cross_entropy, trepl.gather, trepl.ones(1).scatter_):
        shown = pydoc.render_doc(member, renderer=pydoc.plaintext)
        assert "Shape:" in shown
        assert all(line.strip() in shown for line in inspect.getdoc(member).splitlines())


@pytest.mark.slow
def test_the_examples_are_true(tmp_path):
    examples = sorted({section(member, "Example") for member in EVERYTHING.values()} - {""})
    assert len(examples) >= 60
    (tmp_path / "examples.trepl").write_text("\n".join(examples), encoding="utf-8")
    done = run_trepl(tmp_path, "check", "examples.trepl")
    assert done.returncode == 0, done.stdout + done.stderr
