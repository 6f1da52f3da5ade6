"""Reporting PyTorch's operations to the debug modes.

A TorchFunctionMode sees each public call, a TorchDispatchMode the ATen operators beneath it, and
hooks on the graph each step of backward.
"""

import re
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from operator import or_
from typing import Any

from trepl.core.errors import TensorError, errors_from
from trepl.debug.modes import modes_of
from trepl.debug.pytorch import graph
from trepl.debug.pytorch.calls import AtenCall, PytorchOperation, operator_of
from trepl.debug.pytorch.tensors import is_dense, torch
from trepl.engine.observers import Kind, active_observers, running

_C = torch._C

_BACKWARD = (torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad)
# These compute nothing, and are called often. Some return a view.
_QUERIES = {"__get__", "__set__", "__len__", "__hash__", "size", "dim", "numel", "stride"}
_QUERIES |= {"is_floating_point", "is_complex", "is_contiguous", "_set_grad_enabled"}
_LAYERS = (
    *("Python", "PythonTLSSnapshot", "AutogradFunctionality", "AutogradOther", "ADInplaceOrView"),
    *("FuncTorchDynamicLayerFrontMode", "FuncTorchDynamicLayerBackMode", "AutocastCPU"),
)
_OPERATOR = re.compile(r"__[ri]?(add|sub|mul|div|truediv|floordiv|mod|pow|matmul)__")
_OPERATOR_NAMES = {"truediv": "div", "floordiv": "floor_divide", "mod": "remainder"}

# By thread. Python's thread-local state may not last on the threads of PyTorch's backward.
_running: dict[int, PytorchOperation] = {}
idle_hooks: list[Callable[[], object]] = []  # Called by a thread that has outlived the modes.


# What the modes compute themselves goes straight to a kernel: past all modes, and past autograd.
_no_functions = _C.DisableTorchFunction
_no_layers = partial(
    _C._ExcludeDispatchKeyGuard,
    reduce(
        or_,
        (_C.DispatchKeySet(getattr(_C.DispatchKey, key)) for key in _LAYERS),
    ),
)


def _start(operation: PytorchOperation) -> None:
    operation.start()
    if not operation.runs_user_code:
        _running[threading.get_ident()] = operation


def _finish(operation: PytorchOperation, result: object) -> None:
    _running.pop(threading.get_ident(), None)
    operation.result = result
    # A back end that is written in Python fails an assertion under a mode that is only bypassed.
    modes = [_C._pop_torch_dispatch_stack(None) for _ in range(_C._len_torch_dispatch_stack())]
    try:
        with _no_functions(), _no_layers():
            operation.finish()
    finally:
        for mode in reversed(modes):
            _C._push_on_torch_dispatch_stack(mode)


def _observe(
    operation: PytorchOperation, run: Callable[..., Any], args: Any, kwargs: dict[str, Any]
) -> Any:
    try:
        _start(operation)
        result = run(*args, **kwargs)
    finally:
        _running.pop(threading.get_ident(), None)
    _finish(operation, result)
    return result


def _is_watching() -> bool:
    """A trace would record the checks, and a CUDA graph cannot be waited for as it is captured."""
    if torch.compiler.is_compiling() or not active_observers or running.unobserved:
        return False
    is_capturing = torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()
    return not (is_capturing or _C._is_tracing())


@cache
def _public_name(name: str) -> str:
    operator = _OPERATOR.fullmatch(name)
    return _OPERATOR_NAMES.get(operator[1], operator[1]) if operator else name


class FunctionMode(torch.overrides.TorchFunctionMode):  # type: ignore[name-defined,misc]
    def __torch_function__(
        self, function: Any, _types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(function, "__name__", "__get__")
        if name in _QUERIES or not _is_watching() or threading.get_ident() in _running:
            if not active_observers:
                for hook in idle_hooks:
                    hook()
            return function(*args, **kwargs)
        if function in _BACKWARD:
            roots = [args[:1], kwargs.get("tensors"), kwargs.get("outputs")]
            with errors_from(name):
                return _BackwardPass(self).run(roots, partial(function, *args, **kwargs))
        operation = PytorchOperation(_public_name(name), args, kwargs)
        operation.function = function
        first_number = graph.next_sequence_number()
        result = _observe(operation, function, args, kwargs)
        if graph.next_sequence_number() != first_number:
            written = args[0] if result is None and args else result  # As by `__setitem__`.
            base = getattr(written, "_base", None)  # A write to a view changes its base's node.
            graph.record_origin(operation.name, [written, base], first_number)
        elif not _C._is_fwd_grad_enabled() and not torch.is_inference_mode_enabled():
            graph.record_function_origin()
        return result


class DispatchMode(torch.utils._python_dispatch.TorchDispatchMode):  # type: ignore[name-defined,misc]
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # It would import Dynamo, which takes seconds. Nothing is being compiled.

    def __torch_dispatch__(
        self, overload: Any, _types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if not isinstance(overload, torch._ops.OpOverload) or not _is_watching():
            return overload(*args, **kwargs)
        operator = operator_of(overload)
        # Autograd takes these apart before they come here, except in inference mode.
        if operator.is_composite and all(is_dense(x) for x in args if torch.is_tensor(x)):
            with self:
                key = _C.DispatchKey.CompositeImplicitAutograd
                return overload._op_dk(key, *args, **kwargs)
        if operator.is_idle:
            return overload(*args, **kwargs)
        operation = _running.get(threading.get_ident())
        if operation is None:  # As from TorchScript, or where backward adds gradients.
            operation = PytorchOperation(operator.name, args, kwargs)
            operation.thread = _BackwardPass.caller()
            return _observe(operation, self.__torch_dispatch__, (overload, (), args, kwargs), {})
        modes = modes_of(operation)
        with _no_functions(), _no_layers():
            call = AtenCall(operator, args, kwargs)
            call.report_to(operation)
            for mode in modes:
                mode.before(operation, call)
        result = overload(*args, **kwargs)
        with _no_functions(), _no_layers():
            call.finish(result)
            try:
                for mode in reversed(modes):
                    mode.after(operation, call)
            except TensorError as error:
                if operation.kind is not Kind.GRADIENT:
                    raise
                operation.failure = operation.failure or error
        return result


class _BackwardPass:
    """Reports each node as an operation when it runs.

    What leaves a node is judged, since a formula may divide by 0 and then mask the result. PyTorch
    runs an accelerator's nodes on a thread of its own, with the caller's modes.
    """

    _callers: list[int] = []  # noqa: RUF012

    def __init__(self, function_mode: FunctionMode) -> None:
        self._function_mode = function_mode
        self._thread = self.caller()
        self._unfinished: dict[Any, tuple[int, PytorchOperation]] = {}
        self._hooks: list[Any] = []

    def run(self, roots: object, backward: Callable[[], Any]) -> Any:
        self._callers.append(self._thread)
        try:
            for node in graph.nodes_behind(graph.roots_in(roots)):
                if not graph.is_leaf(node):
                    self._hook(node)
            return backward()
        except Exception as error:
            for node, (_, operation) in self._unfinished.items():
                graph.note_origin(operation.failure or error, graph.origin_of(node))
                if operation.failure:
                    raise operation.failure from None
            raise
        finally:
            self._callers.remove(self._thread)
            for hook in self._hooks:
                hook.remove()
            for thread, operation in self._unfinished.values():
                _running.pop(thread, None)
                operation.failure = None  # Its traceback holds this frame: a cycle.

    @classmethod
    def caller(cls) -> int:
        """The thread that this one works for."""
        own = threading.get_ident()
        is_worker = own not in cls._callers and _C._current_graph_task_id() != -1
        return next(reversed(cls._callers), own) if is_worker else own

    def _hook(self, node: Any) -> None:
        def before(grads: Sequence[Any]) -> None:
            if _is_watching() and threading.get_ident() not in _running:
                self._start_node(node, grads)

        def after(results: Sequence[Any], _grads: object) -> Sequence[Any] | None:
            if node in self._unfinished and not self._finish_node(node, results):
                # A wrong count has PyTorch itself raise, and `run` swaps the errors. An exception
                # of Python's would abort the process, on a back end that is written in Python.
                return (*results, None)
            return None

        self._hooks += node.register_prehook(before), node.register_hook(after)

    def _start_node(self, node: Any, grads: Sequence[Any]) -> None:
        origin = graph.origin_of(node)
        inputs = [*grads, *graph.saved_values(node)]
        operation = PytorchOperation(origin.operation, inputs, {}, Kind.GRADIENT)
        operation.thread, operation.calls = self._thread, int(origin.is_last)
        operation.runs_user_code = graph.runs_user_code(node)
        self._unfinished[node] = threading.get_ident(), operation
        _start(operation)
        if operation.runs_user_code:  # PyTorch restores the modes after each node.
            torch.overrides._push_mode(self._function_mode)

    def _finish_node(self, node: Any, results: Sequence[Any]) -> bool:
        """False if a mode has found a fault."""
        _, operation = self._unfinished[node]
        if operation.runs_user_code:
            torch.overrides._pop_mode()
        pairs = zip(results, node.next_functions, strict=False)
        try:
            _finish(operation, [grad for grad, (earlier, _) in pairs if earlier is not None])
        except TensorError as error:
            operation.failure = operation.failure or error
        if not operation.failure:
            del self._unfinished[node]
        return not operation.failure
