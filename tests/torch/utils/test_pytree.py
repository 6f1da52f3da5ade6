"""`torch.utils._pytree`, against PyTorch's."""

import enum
import gc
import os
import pickle
import weakref
from collections import OrderedDict, UserDict, defaultdict, deque, namedtuple
from dataclasses import dataclass

import pytest
import torch
from torch.utils import _pytree as theirs
from trepl.utils import _pytree as ours

import trepl

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
both = pytest.mark.parametrize("pytree", [theirs, ours], ids=["pytorch", "trepl"])

Point = namedtuple("Point", "x y")


class Colour(enum.Enum):
    RED = 1


class Sublist(list):
    pass


@dataclass
class Batch:
    inputs: object
    mask: object = None
    labels: object = 0


@dataclass(frozen=True)
class Settings:
    rate: float


@dataclass
class Tagged:
    tag: object
    items: list


@pytest.fixture(autouse=True)
def _registered():
    for pytree in (theirs, ours):
        pytree.register_dataclass(Batch, serialized_type_name="tests.Batch")
        pytree.register_constant(Settings)
        pytree.register_pytree_node(
            Tagged,
            lambda each: (each.items, each.tag),
            lambda items, tag: Tagged(tag, list(items)),
            serialized_type_name="tests.Tagged",
            to_dumpable_context=lambda tag: {"tag": tag},
            from_dumpable_context=lambda fields: fields["tag"],
            flatten_with_keys_fn=lambda each, key=pytree.SequenceKey: (
                [(key(at), item) for at, item in enumerate(each.items)],
                each.tag,
            ),
        )
    yield
    for pytree in (theirs, ours):
        for cls in (Batch, Settings, Tagged):
            pytree._deregister_pytree_node(cls)


SERIALISABLE = [
    1,
    None,
    [],
    [(), {}, [[]]],
    [1, None, "text", (2, [3.0])],
    {"b": 1, "a": {"z": (2, 3), 0: None}},
    {Colour.RED: 1},
    OrderedDict(y=[1], x=2),
    defaultdict(list, k=[1, 2], j=3),
    deque([1, (2, 3)], maxlen=4),
    Batch([1, 2], labels={"a": 3}),
    Tagged("t", [1, Batch(2, 3), [4]]),
    [Sublist([1]), UserDict(a=1), {1, 2}, range(2), os.terminal_size((1, 2))],
]
TREES = [*SERIALISABLE, Point(1, [2, Point(3, 4)]), [Settings(0.1), 1]]


@pytest.mark.parametrize("is_leaf", [None, lambda each: type(each) is tuple])
@pytest.mark.parametrize("tree", TREES, ids=repr)
def test_a_tree_is_walked_as_in_pytorch(tree, is_leaf):
    def observe(pytree):
        leaves, spec = pytree.tree_flatten(tree, is_leaf)
        with_paths, same_spec = pytree.tree_flatten_with_path(tree, is_leaf)
        assert spec == same_spec == pytree.tree_structure(tree, is_leaf)
        assert hash(spec) == hash(same_spec) and spec != pytree.tree_structure([tree])
        assert leaves == pytree.tree_leaves(tree, is_leaf) == [leaf for _, leaf in with_paths]
        return [
            leaves,
            (spec.type, spec.num_leaves, spec.num_nodes, spec.num_children, spec.is_leaf()),
            (spec, spec.children(), pytree.treespec_pprint(spec)),
            pytree.tree_is_leaf(tree, is_leaf),
            pytree.tree_unflatten(iter(range(len(leaves))), spec),
            [(path, pytree.keystr(path)) for path, _ in with_paths],
            pytree.tree_map(lambda *pair: pair, tree, tree, is_leaf=is_leaf),
            pytree.tree_map_with_path(lambda *all: all, tree, tree, is_leaf=is_leaf),
            pytree.tree_map_only(int | float, str, tree, is_leaf),
            pytree.tree_map_only(lambda leaf: leaf == 2, str, tree, is_leaf),
            (pytree.tree_all(bool, tree, is_leaf), pytree.tree_any(bool, tree, is_leaf)),
            pytree.tree_all_only(int, lambda leaf: leaf < 3, tree, is_leaf),
            pytree.tree_any_only(int, lambda leaf: leaf > 2, tree, is_leaf),
            pytree.arg_tree_leaves(tree, 5, key=tree),
        ]

    assert list(map(repr, observe(ours))) == list(map(repr, observe(theirs)))


@pytest.mark.parametrize("tree", SERIALISABLE, ids=repr)
def test_a_structure_is_serialised_as_in_pytorch(tree):
    spec, text = ours.tree_structure(tree), theirs.treespec_dumps(theirs.tree_structure(tree))
    assert ours.treespec_dumps(spec) == text
    assert ours.treespec_loads(text) == spec == pickle.loads(pickle.dumps(spec))


def test_results_of_operations_keep_their_class():
    def observe(library, pytree):
        result = library.tensor([[1, 5], [7, 2]]).max(1)
        doubled = pytree.tree_map(lambda each: each * 2, result)
        assert type(doubled) is library.return_types.max
        paths = [pytree.keystr(path) for path, _ in pytree.tree_leaves_with_path(result)]
        kinds = [
            (pytree.is_namedtuple(each), pytree.is_structseq(each))
            for each in (result, type(result), Point, Point(1, 2), os.stat_result, ())
        ]
        sizes = pytree.tree_map(str, result.values.shape)
        return doubled.values.tolist(), doubled.indices.tolist(), paths, kinds, sizes

    assert observe(trepl, ours) == observe(torch, theirs)


@both
def test_paths_lead_to_their_leaves(pytree):
    tree = {"a": [Point(1, 2)], "b": Batch(deque([3]))}
    paths = [path for path, _ in pytree.tree_leaves_with_path(tree)]
    assert [pytree.key_get(tree, path) for path in paths] == [1, 2, 3, 0]


@both
def test_other_trees_match_by_key_and_may_be_deeper(pytree):
    first, second = {"a": 1, "b": deque([2], 3)}, OrderedDict(b=deque([[5]]), a=(4,))
    seen = []
    assert pytree.tree_map_(lambda *pair: seen.append(pair), first, second) is first
    assert pytree.tree_map_only_(int, seen.append, second) is second
    assert seen == [(1, (4,)), (2, [5]), 5, 4]


@both
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1], (1,)),
        ([1], 1),
        ([1], [1, 2]),
        ({"a": 1}, {"b": 1}),
        (Point(1, 2), namedtuple("Other", "x y")(1, 2)),
        (Tagged("a", [1]), Tagged("b", [1])),
    ],
)
def test_other_trees_must_match(pytree, first, second):
    with pytest.raises(ValueError, match="mismatch"):
        pytree.tree_map(max, first, second)


@both
def test_misuse_is_refused(pytree):
    class Plain:
        pass

    def register(cls, **options):
        pytree.register_pytree_node(cls, lambda _: ([], None), lambda *_: cls(), **options)

    with pytest.raises(ValueError, match="already registered"):
        register(Batch)
    with pytest.raises(ValueError, match="field_names"):
        pytree.register_dataclass(Plain)
    with pytest.raises(ValueError, match="mask"):
        pytree.register_dataclass(Batch, field_names=["inputs", "labels"])
    with pytest.raises(TypeError, match="__eq__"):
        pytree.register_constant(Plain)
    with pytest.raises(ValueError, match="`leaves` has length 2"):
        pytree.tree_unflatten([1, 2], pytree.tree_structure([1]))
    with pytest.raises(TypeError, match="treespec"):
        pytree.tree_unflatten([1], [1])
    with pytest.raises(NotImplementedError, match="Unknown"):
        pytree.treespec_loads('[1, {"type": "tests.Unknown", "context": 0, "children_spec": []}]')
    register(Plain)
    with pytest.raises(ValueError, match="flatten_with_keys_fn"):
        pytree.tree_leaves_with_path(Plain())
    with pytest.raises(NotImplementedError, match="serialized_type_name"):
        pytree.treespec_dumps(pytree.tree_structure(Plain()))


def test_leaves_are_freed_without_the_collector():
    tensor = trepl.ones(1)
    alive = weakref.ref(tensor)
    gc.disable()
    try:
        ours.tree_map(abs, {"a": [tensor]})
        del tensor
        assert alive() is None
    finally:
        gc.enable()


def test_the_engine_enters_registered_classes(device):
    @trepl.fuse
    def scale(batch):
        return Batch(batch.inputs * 2 + batch.labels)

    ones = trepl.ones(2, device=device)
    assert scale(Batch(ones, labels=ones)).inputs.tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="fuse"):
        trepl.fuse(lambda batch: batch.inputs.cumsum(0))(Batch(ones))
