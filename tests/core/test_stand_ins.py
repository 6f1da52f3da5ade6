"""The table of names that pass through, or exist only to refuse."""

import abc
import copyreg
import importlib
import pickle
import pkgutil
import subprocess
import sys
import typing

import pytest

import trepl
from trepl.core import stand_ins
from trepl.core.stand_ins.refusing import Refusing


def ours(path):
    owner, _, name = path.replace("torch", "trepl", 1).rpartition(".")
    return getattr(importlib.import_module(owner), name)


def test_every_name_is_served_from_the_table_and_is_out_of_sight():
    """One that has been given real code must leave the table."""
    for path in stand_ins.NAMES:
        owner, _, name = path.replace("torch", "trepl", 1).rpartition(".")
        assert ours(path) is stand_ins._stand_in(path), path
        assert name not in dir(sys.modules[owner]), path
    assert not {"jit", "fx", "distributed"} & set(dir(trepl))


@pytest.mark.exhaustive
def test_every_name_is_one_of_pytorchs():
    for path in stand_ins.NAMES.keys() - {"torch.nn.parallel.SyncBatchNorm"}:  # In old pickles.
        pkgutil.resolve_name(":".join(path.rsplit(".", 1)))


def test_every_refusal_says_what_is_missing_and_the_way_out():
    refusing = [path for path in stand_ins.NAMES if isinstance(ours(path), Refusing)]
    assert "torch.nn.DataParallel" in refusing
    for path in refusing:
        name = path.rpartition(".")[2]
        with pytest.raises(NotImplementedError, match=rf"^torch\S*\.{name}: .*trepl --pytorch"):
            ours(path)(trepl.nn.ReLU())


def test_a_refusing_name_serves_in_definitions():
    module = trepl.fx.GraphModule

    class Mixed(trepl.nn.Linear, module, abc.ABC):
        def forward(self, x: module | None, y: typing.Optional[module[int]]): ...  # noqa: UP045

    assert not isinstance(trepl.nn.ReLU(), module | trepl.jit.ScriptModule)
    assert module is trepl.fx.graph_module.GraphModule
    assert pickle.loads(pickle.dumps(module)) is module
    assert issubclass(trepl.jit.TracerWarning, Warning)
    for make in (lambda: Mixed(1, 1), lambda: copyreg.__newobj__(Mixed)):
        with pytest.raises(NotImplementedError, match=r"Mixed derives from torch\.fx\.GraphModule"):
            make()


def test_members_refuse_too():
    assert trepl.distributed.ReduceOp.SUM is not trepl.distributed.ReduceOp.MAX
    with pytest.raises(NotImplementedError, match="one device"):
        trepl.nn.SyncBatchNorm.convert_sync_batchnorm(trepl.nn.ReLU())
    with pytest.raises(AttributeError, match=r"DTensor\.from_local: trepl has no distributed"):
        trepl.distributed.tensor.DTensor.from_local  # noqa: B018


@pytest.mark.parametrize(("name", "kind"), [("complex64", "complex"), ("qint8", "quantised")])
def test_a_dtype_that_is_lacking_refuses(name, kind):
    dtype = getattr(trepl, name)
    for use in (lambda: trepl.zeros(1, dtype=dtype), lambda: trepl.zeros(1).to(dtype)):
        with pytest.raises(TypeError, match=f"{kind} tensors are not supported"):
            use()


def test_what_is_not_listed_is_missing():
    assert not hasattr(trepl.jit, "nothing")
    assert not hasattr(trepl, "npu")
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("trepl.fx.nothing")


def test_marked_code_runs_as_written():
    jit, layer = trepl.jit, trepl.nn.ReLU()
    marked = [
        jit.script(layer),
        jit.script(obj=layer),
        jit.ignore(drop=True)(layer),
        jit.ignore(True)(layer),
        jit.annotate(trepl.nn.Module, layer),
        trepl.compiler.disable(recursive=False)(layer),
        trepl.compiler.disable(layer, False),
        trepl.compiler.substitute_in_graph(abs)(layer),
        trepl.onnx.symbolic_helper.parse_args("v", "i")(layer),
    ]
    assert all(each is layer for each in marked)
    assert jit.is_scripting() is False
    with trepl.profiler.record_function("step"):
        assert trepl.profiler.record_function("step")(abs)(-2) == 2


def test_operators_in_cpp_are_refused_by_name():
    with pytest.raises(OSError, match=r"/vision/_C\.so: .*trepl --pytorch"):
        trepl.ops.load_library("/vision/_C.so")
    with pytest.raises(AttributeError, match=r"torch\.ops\.torchvision\.nms: .*trepl --pytorch"):
        trepl.ops.torchvision.nms()


@pytest.mark.slow
def test_the_table_loads_only_when_a_name_is_missing():
    program = """
import sys, trepl
layer = trepl.nn.Linear(1, 1)
layer(trepl.ones(1)).backward()
trepl.optim.Adam(layer.parameters()).step()
assert "trepl.core.stand_ins" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
