"""A pickle names only public paths, so that it outlasts a move of the engine's files."""

import pickle
import pickletools

import pytest
from trepl.utils.hooks import RemovableHandle

import trepl


def _globals(value: object) -> set[str]:
    opcodes = pickletools.genops(pickle.dumps(value, 2))
    return {str(name) for opcode, name, _ in opcodes if opcode.name == "GLOBAL"}


def test_a_tensor_names_only_the_top_of_the_package() -> None:
    tensor = trepl.arange(3.0, requires_grad=True)
    ours = {name for name in _globals(tensor) if name.startswith("trepl")}
    assert ours == {"trepl _rebuild_tensor", "trepl Tensor"}
    loaded = pickle.loads(pickle.dumps(tensor))
    assert loaded.requires_grad
    assert loaded.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("kind", "module"),
    [
        (RemovableHandle, "trepl.utils.hooks"),
        (trepl.UntypedStorage, "trepl"),
        (trepl.linalg.LinAlgError, "trepl.linalg"),
    ],
)
def test_a_class_prints_and_pickles_under_its_public_path(kind: type, module: str) -> None:
    assert repr(kind) == f"<class '{module}.{kind.__name__}'>"
    assert _globals(kind) == {f"{module} {kind.__name__}"}
    assert pickle.loads(pickle.dumps(kind)) is kind
