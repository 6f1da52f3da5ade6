"""Activation checkpointing: saving memory by recomputing part of the forward pass in backward.

The function's graph is the ordinary one, but its nodes drop the tensors that they saved, and keep a
checksum of each. When backward needs one, the function runs again, and each node takes the
tensor with its checksum. So the gradient is the first run's, or there is an error.

The second run starts from the state that the first one found, and its own side effects are then
undone: see engine/autograd/undo_log.py.
"""

from __future__ import annotations

import bisect
import functools
import pickle
import random
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from trepl.core.errors import TensorError, errors_from
from trepl.core.pytree import tree_children, tree_leaves, tree_map, with_children
from trepl.core.view import Storage, View
from trepl.engine.autograd.checksums import Checksum, Checksums, meta_of
from trepl.engine.autograd.grad_mode import inference_mode, is_grad_enabled
from trepl.engine.autograd.graph import Derivative, Edge, Node, context
from trepl.engine.autograd.recording import edge_of
from trepl.engine.autograd.saved_tensors import SavedTensor
from trepl.engine.autograd.undo_log import DictEntry, Entry, StateEntry, UndoLog, active, logging_to
from trepl.engine.dispatch import autocast
from trepl.engine.observers import unobserved
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, own_attributes, primitives, torch_function, wrap
from trepl.engine.tensor.backends import is_real
from trepl.engine.tensor.describe import size_text
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch import cuda

__all__ = ["checkpoint", "checkpoint_sequential", "noop_context_fn"]
__getattr__ = module_getattr(__name__)

_Contexts = tuple[AbstractContextManager[Any], AbstractContextManager[Any]]


class _ForwardLog(UndoLog):
    def run(self, call: Callable[[], Any]) -> Any:
        generators = {
            random: StateEntry(random.getstate, random.setstate),
            np.random: StateEntry(lambda: np.random.get_state(legacy=False), np.random.set_state),
        }
        with logging_to(*active.logs, self):
            result = call()
        # Other threads use these too, so they are left alone unless their state changed.
        for module, state in generators.items():
            if pickle.dumps(state.value) != pickle.dumps(state.snapshot().value):
                self.entries[module] = state
        # A module's old attributes would chain each step's graph to the one before.
        for entry in self.entries.values():
            if isinstance(entry, DictEntry):
                entry.items = tree_map(_without_history, entry.items)
        return result


class _VersionEntry:
    """A storage's version and write log, which the second run's writes must not change."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._saved = storage, (storage.version, storage.log, storage.tied)
        storage.log = storage.tied = None

    def restore(self) -> None:
        self._storage._version, self._storage.log, self._storage.tied = self._saved

    def snapshot(self) -> Entry:
        return _VersionEntry(self._storage)


class _RecomputeLog(UndoLog):
    def __init__(self, first: UndoLog) -> None:
        super().__init__()
        self._first = first
        self.pinned = first.pinned.copy()

    @contextmanager
    def rewound(self) -> Iterator[None]:
        for key, entry in self._first.entries.items():
            self.save(key, entry.snapshot)
        try:
            self._first.undo()
            with logging_to(self):
                yield
        finally:
            self.undo()

    def save_tensor(self, target: Tensor) -> None:
        storage = target._view.storage
        if self.must_restore(storage):
            self.save(storage, _VersionEntry, storage)
        super().save_tensor(target)

    def pin_result(self, result: View) -> None:
        for index, first in enumerate(self.pinned):
            if meta_of(first) == meta_of(result):
                primitives.copy(result, self.pinned.pop(index))
                return

    def preserved(self, view: View) -> View:
        """The view, or a copy if undoing the run could change it."""
        return primitives.cloned(view) if self.must_restore(view.storage) else view


def _unmodified_saved(log: UndoLog) -> list[tuple[SavedTensor, View]]:
    """The tensors that a run has saved and still holds, except those modified since."""
    return [
        (saved, view)
        for reference in log.saved
        if (saved := reference())
        and (view := saved.view)
        and view.numel
        and is_real(view.storage.backend)
        and saved.is_intact(view)
    ]


def _with_new_node(
    view: View, kind: type[Tensor], attributes: dict[str, Any], edge: Edge | None
) -> Tensor:
    """A tensor with a node of its own, to take the hooks that a second run registers."""
    tensor = wrap(view, kind)
    vars(tensor).update(attributes)
    Derivative("checkpoint", [edge], [lambda grad: grad], [tensor], {})
    return tensor


def _without_history(value: Any) -> Any:
    if isinstance(value, Tensor) and not value.is_leaf:
        return _with_new_node(value._view, type(value), own_attributes(value), None)
    return value


class _SavedArgument(NamedTuple):
    """A non-leaf argument. It is a saved tensor, so that an outer checkpoint can drop it."""

    saved: SavedTensor
    kind: type[Tensor]
    attributes: dict[str, Any]
    edge: Edge | None


def _map_arguments(value: Any, function: Callable[[Any], Any], memo: dict[int, Any]) -> Any:
    """Map the leaves into new lists and dicts, since the user's function may mutate those."""
    if id(value) not in memo:
        if type(value) in (list, tuple, dict):
            memo[id(value)] = with_children(
                value, [_map_arguments(each, function, memo) for each in tree_children(value) or ()]
            )
        else:
            memo[id(value)] = function(value)
    return memo[id(value)]


class _Checkpoint:
    """One call of the function. The saved tensors that it has dropped keep it alive."""

    def __init__(self, function: Callable[..., Any], arguments: Any) -> None:
        self._function, self._casts = function, autocast.state.choices
        self._handlers = torch_function.Snapshot.take()
        self._start = Node("checkpoint", ())
        self.sequence_nr = self._start.sequence_nr
        self._arguments = _map_arguments(arguments, self._packed, {})
        self._first = _ForwardLog()

    def _packed(self, value: Any) -> Any:
        if isinstance(value, Tensor) and not value.is_leaf:
            saved = SavedTensor(value, self._start)
            return _SavedArgument(saved, type(value), own_attributes(value), edge_of(value))
        return value

    @staticmethod
    def _unpacked(value: Any) -> Any:
        if isinstance(value, _SavedArgument):
            view = value.saved.materialize()
            return _with_new_node(view, value.kind, value.attributes, value.edge)
        return value

    def run(self, call: Callable[[], Any]) -> Any:
        result = self._first.run(call)
        # Dropping a tensor that existed before, such as a parameter, would free nothing.
        created = [
            each for each in _unmodified_saved(self._first) if self._first.is_new(each[1].storage)
        ]
        self._dropped = [weakref.ref(saved) for saved, _ in created]
        with unobserved():
            self._checksums = Checksums([view for _, view in created])
        self.drop()
        return result

    def drop(self) -> None:
        for reference in self._dropped:
            if saved := reference():
                saved.drop(self)

    def recompute(self) -> None:
        with unobserved():
            pairs = zip(self._dropped, self._checksums.read(), strict=True)
        needed = [(saved, each) for reference, each in pairs if (saved := reference())]
        found = self._run_again({checksum for _, checksum in needed})
        if context.recomputed is not None:
            bisect.insort(context.recomputed, self, key=lambda each: each.sequence_nr)
        for saved, checksum in needed:
            saved.hold(found[checksum])

    def _run_again(self, needed: set[Checksum]) -> dict[Checksum, View]:
        args, kwargs = _map_arguments(self._arguments, self._unpacked, {})
        second, kinds = _RecomputeLog(self._first), {each.kind for each in needed}
        with inference_mode(False), autocast.region(self._casts), second.rewound():
            try:
                with self._handlers.restored():
                    _result = self._function(*args, **kwargs)  # It keeps the graph alive.
            except Exception as error:
                error.add_note("In the second run of a checkpointed function, during backward.")
                raise
            with unobserved():
                views = [view for _, view in _unmodified_saved(second) if meta_of(view) in kinds]
                found = dict(zip(Checksums(views).read(), views, strict=True))
                if missing := needed - found.keys():
                    raise _mismatch_error(missing.pop())
                return {each: second.preserved(found[each]) for each in needed}


def _mismatch_error(missing: Checksum) -> TensorError:
    return TensorError(
        "the function did something else the second time: it did not compute again a tensor of "
        f"size {size_text(missing.kind.shape)} that backward needs. Something that it reads, such "
        "as an argument, a parameter, a cache, a global or a module's mode, has been replaced or "
        "modified by an inplace operation since the first run",
        "checkpoint",
    )


def noop_context_fn() -> _Contexts:
    """The `context_fn` that changes neither run."""
    return nullcontext(), nullcontext()


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Callable[[], _Contexts] = noop_context_fn,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, keeping for backward none of the tensors that it computes.

    Backward calls it again, with the random numbers, buffers and module attributes that it had the
    first time, and then undoes what that call changed of them. If it computes other values, that is
    an error. `context_fn` gives a context manager for each of the two runs. The other options
    change nothing.
    """
    first, second = context_fn()

    def again(*args: Any, **kwargs: Any) -> Any:
        with second:
            return function(*args, **kwargs)

    def call() -> Any:
        with first:
            return function(*args, **kwargs)

    return _Checkpoint(again, (args, kwargs)).run(call) if is_grad_enabled() else call()


def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, **kwargs: Any
) -> Any:
    """Run layers in turn, in `segments` groups, of which all but the last are checkpointed."""
    layers = list(functions)
    with errors_from("checkpoint_sequential"):
        rule = f"expected from 1 to {len(layers)} segments"
        checks.require(0 < segments <= len(layers), rule, segments=segments)
    size = len(layers) // segments

    def run_layers(start: int, end: int | None, value: Any) -> Any:
        return functools.reduce(lambda value, layer: layer(value), layers[start:end], value)

    last = size * (segments - 1)
    for start in range(0, last, size):
        input = checkpoint(run_layers, start, start + size, input, **kwargs)
    return run_layers(last, None, input)


def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """The GPUs that these tensors are on and their generators' states, to recompute by hand."""
    tensors = (each for each in tree_leaves(args) if isinstance(each, Tensor))
    devices = [cuda.gpus.index_of(each.device) for each in tensors if each.is_cuda]
    return devices, [cuda.get_rng_state(index) for index in devices]


def set_device_states(devices: list[int], states: list[Tensor]) -> None:
    """Put those generators back to what `get_device_states` gave."""
    for index, state in zip(devices, states, strict=True):
        cuda.set_rng_state(state, index)
