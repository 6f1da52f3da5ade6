"""Which operations a `__torch_function__` is offered, as in PyTorch. See Note [overrides]."""

from collections.abc import Sequence
from typing import Any

from trepl.engine.tensor.torch_function import (
    DisableTorchFunction,
    DisableTorchFunctionSubclass,
    Function,
    handle_torch_function,
    overloaded_arguments,
    state,
)

# Handlers see the calls that these make, in place of their own. Most call the user's function.
TRANSPARENT = frozenset({"__iter__", "__str__", "hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"})
# They take a tensor for its values alone, if at all.
_FOR_MODES_ONLY = frozenset("""
    arange as_tensor asarray bartlett_window blackman_window empty empty_strided eye full
    hamming_window hann_window ones rand randint randn randperm scalar_tensor tensor tril_indices
    triu_indices zeros
""".split())  # fmt: skip # noqa: SIM905
_FOR_SELF_ONLY = ("new", "new_tensor", "set_")
_NEVER_OFFERED = frozenset("""
    Tensor __copy__ __sizeof__ as_subclass broadcast_shapes from_dlpack from_numpy frombuffer
    get_default_device get_default_dtype get_num_threads is_tensor set_default_device
    set_default_dtype set_default_tensor_type set_num_threads
""".split())  # fmt: skip # noqa: SIM905


def divert(name: str, public: Function, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Give a call that `has_torch_function` to its handlers, with `public` as their `func`."""
    if name in _NEVER_OFFERED:
        with DisableTorchFunction():
            return public(*args, **kwargs)
    ignores_classes = name in _FOR_MODES_ONLY or (
        name in _FOR_SELF_ONLY and not overloaded_arguments(args[:1])
    )
    if ignores_classes and state.subclasses_enabled:
        with DisableTorchFunctionSubclass():
            return public(*args, **kwargs)
    return handle_torch_function(public, (*args, *kwargs.values()), *args, **kwargs)
