"""Calling a module with other parameters, and mapping a function over a batch."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any

from trepl.core import pytree
from trepl.core.errors import TensorError, errors_from
from trepl.engine.autograd import undo_log
from trepl.engine.functions import stack
from trepl.engine.generators import Generator
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.modules.module import Module

__all__ = ["functional_call", "vmap"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_Tensors = Mapping[str, Tensor]


def functional_call(
    module: Module,
    parameter_and_buffer_dicts: _Tensors | Sequence[_Tensors],
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call a module with these tensors in place of its own, which are named as in its state.

    A tensor that the module assigns to one of those names is stored in the dict, if there is one.
    """
    dicts = parameter_and_buffer_dicts
    pairs = [
        pair for each in ([dicts] if isinstance(dicts, Mapping) else dicts) for pair in each.items()
    ]
    given = dict(pairs)
    own: dict[str, Tensor] = dict(module.named_parameters(remove_duplicate=False))
    own |= dict(module.named_buffers(remove_duplicate=False))
    with errors_from("functional_call"):
        checks.require(len(given) == len(pairs), "a name is given twice", names=list(given))
        if tie_weights:
            given = _with_ties(given, own)
        differing = sorted(given.keys() ^ own.keys())
        checks.require(not (strict and differing), "names are missing or unknown", names=differing)
    replaced = []
    try:
        for path, tensor in given.items():
            owner, _, name = path.rpartition(".")
            holder = module.get_submodule(owner)
            tables: list[dict[str, Any]] = [holder._parameters, holder._buffers, vars(holder)]
            if table := next((each for each in tables if name in each), None):
                replaced.append((path, table, name, table[name]))
                table[name] = tensor
        args = () if args is None else args if isinstance(args, tuple) else (args,)
        return module(*args, **kwargs or {})
    finally:
        for path, table, name, original in reversed(replaced):
            if isinstance(dicts, MutableMapping) and path in dicts and name in table:
                dicts[path] = table[name]
            table[name] = original


def _with_ties(given: _Tensors, own: _Tensors) -> dict[str, Tensor]:
    """A tensor that the module holds under several names is replaced under all of them."""
    replacements: dict[int, Tensor] = {}
    for name in given.keys() & own.keys():
        agrees = replacements.setdefault(id(own[name]), given[name]) is given[name]
        checks.require(agrees, "tied weights are given different values", name=name)
    tied = {name: replacements[id(each)] for name, each in own.items() if id(each) in replacements}
    return {**given, **tied}


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """`func` for each slice of its arguments, with the results stacked. It is a Python loop.

    Random numbers in `func` are an "error", or are the "same" or "different" for each slice.
    """
    with errors_from("vmap"):
        checks.one_of(("error", "same", "different"), randomness=randomness)
        is_valid = chunk_size is None or chunk_size > 0
        checks.require(is_valid, "expected None, or 1 or more", chunk_size=chunk_size)

    @functools.wraps(func)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        with errors_from("vmap"):
            rows = _slices(args, in_dims)
        effects = _SideEffects(args, in_dims, may_draw=randomness != "error")
        with undo_log.logging_to(*undo_log.active.logs, effects):
            results = [func(*rows[0], **kwargs)]
        for row in rows[1:]:
            if randomness == "same":
                effects.undo()
            results.append(func(*row, **kwargs))
        with errors_from("vmap"):
            return _stacked(results, out_dims)

    return mapped


class _SideEffects(undo_log.UndoLog):
    """Watches the first call for what the loop would repeat. It can undo only random draws."""

    def __init__(self, args: tuple[Any, ...], in_dims: Any, may_draw: bool) -> None:
        super().__init__()
        leaves = _with_dims(args, in_dims)
        self._mapped = {leaf._view.storage for leaf, dim in leaves if dim is not None}
        self._may_draw = may_draw

    def save(self, key: Hashable, make: Callable[..., undo_log.Entry], *args: Any) -> None:
        if isinstance(key, Generator):
            if not self._may_draw:
                advice = "pass randomness='different' or 'same'"
                raise TensorError(f"the function under vmap draws random numbers; {advice}")
            super().save(key, make, *args)

    def save_tensor(self, target: Tensor) -> None:
        storage = target._view.storage
        if not self.is_new(storage) and storage not in self._mapped:
            rule = "a function under vmap may write only to mapped tensors and to those it makes"
            raise TensorError(f"{rule}: {arg_text(input=target)}")


def _with_dims(tree: Any, dims: Any) -> list[tuple[Any, int | None]]:
    """Each leaf with its dimension. `dims` is nested as the tree is, and may stop at any level."""
    if isinstance(dims, int | None):
        return [(leaf, dims) for leaf in pytree.tree_leaves(tree)]
    parts, nested = pytree.tree_children(tree) or [tree], pytree.tree_children(dims) or []
    checks.require(len(parts) == len(nested), f"expected {len(parts)} dimensions", dims=dims)
    if isinstance(dims, Mapping):
        nested = [dims[key] for key in tree]
    return [pair for each in zip(parts, nested, strict=True) for pair in _with_dims(*each)]


def _like(tree: Any, leaves: Iterable[Any]) -> Any:
    remaining = iter(leaves)
    return pytree.tree_map(lambda _: next(remaining), tree)


def _slices(args: tuple[Any, ...], in_dims: Any) -> list[Any]:
    """The arguments of each call."""
    leaves, sizes = _with_dims(args, in_dims), set()
    for leaf, dim in leaves:
        if dim is not None:
            checks.require(isinstance(leaf, Tensor), "only tensors can be mapped", argument=leaf)
            sizes.add(leaf.size(dim))
    rule = "the mapped dimensions must have one size, which is not 0"
    checks.require(len(sizes) == 1 and 0 not in sizes, rule, sizes=sorted(sizes))
    columns = [[leaf] * max(sizes) if dim is None else leaf.unbind(dim) for leaf, dim in leaves]
    return [_like(args, row) for row in zip(*columns, strict=True)]


def _structure(tree: Any) -> Any:
    """Its keys or positions at every level, in order."""
    children = pytree.tree_children(tree) or []
    keys = tree if isinstance(tree, Mapping) else range(len(children))
    return list(zip(keys, map(_structure, children), strict=True))


def _stacked(results: list[Any], out_dims: Any) -> Any:
    first = _structure(results[0])
    for other in map(_structure, results[1:]):
        checks.require(other == first, "the results are nested differently", one=first, other=other)
    dims = [dim for _, dim in _with_dims(results[0], out_dims)]
    columns = zip(*map(pytree.tree_leaves, results), strict=True)
    pairs = zip(columns, dims, strict=True)
    joined = (_common(*each) if dim is None else stack(each, dim) for each, dim in pairs)
    return _like(results[0], joined)


def _common(first: Any, *others: Any) -> Any:
    """A result whose entry in `out_dims` is None."""
    for other in others:
        if isinstance(first, Tensor) and not first.is_meta:
            is_same = first.shape == other.shape and first.allclose(other, 0, 0, equal_nan=True)
            checks.require(is_same, "out_dims is None for a result that varies", result=first)
    return first
