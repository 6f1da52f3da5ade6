"""An accelerator for PyTorch's CPU build, registered from Python as the device `card`.

Its tensors go through PyTorch's real dispatcher, and their backward runs on a device thread. Like a
GPU it is correct, but differs from the CPU wherever it may: it sums in another precision, convolves
in TF32, breaks ties and orders scattered writes the other way round, has its own random numbers and
a fused attention with no CPU form, and leaves NaN in new memory. Like MPS, it has no float64.

`faults[name]` is given the operator's CPU function and arguments, and runs in its place.
Importing this changes PyTorch for good, so only a session of its own may do so.
"""

import ctypes

import torch
from torch.utils import backend_registration
from torch.utils._pytree import tree_leaves, tree_map

aten = torch.ops.aten
faults = {}

_DLPACK_CPU, _DLPACK_EXTENSION = 1, 12
_CPU_KEYS = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_WIDENED = ("mm", "addmm", "bmm", "sum", "mean", "_softmax", "_log_softmax", "tanh", "exp")
_WIDENED += ("native_layer_norm", "native_layer_norm_backward", "_softmax_backward_data")
_generator = torch.Generator().manual_seed(1)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Module(backend_registration._DummyBackendModule):
    def synchronize(self, device=None):
        pass

    def get_amp_supported_dtype(self):
        return [torch.float16, torch.bfloat16]


backend_registration._setup_privateuseone_for_python_backend("card", _Module())


def _relabelled(tensor, device_type):
    """The same memory on another device."""
    capsule = torch._C._to_dlpack(tensor.detach())
    field = _capsule_pointer(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
    ctypes.c_int32.from_address(field).value = device_type
    return torch._C._from_dlpack(capsule)


def _is_ours(value):
    return torch.is_tensor(value) and value.device.type == "card"


def _to_host(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return _relabelled(value, _DLPACK_CPU) if _is_ours(value) else value


def _to_card(value):
    if not torch.is_tensor(value):
        return value
    if value.dtype is torch.float64:
        raise TypeError("card has no float64")
    return _relabelled(value, _DLPACK_EXTENSION)


def _cast(value, source, target):
    is_source = lambda each: torch.is_tensor(each) and each.dtype is source  # noqa: E731
    return tree_map(lambda each: each.to(target) if is_source(each) else each, value)


def _tf32(tensor):
    if tensor.dtype is not torch.float32:
        return tensor
    return (tensor.contiguous().view(torch.int32) & -(2**13)).view(torch.float32)


def _last_of_equals(function, input, dim, *args, **kwargs):
    flipped = function(input.flip(dim), dim, *args, **kwargs)
    return flipped[0], input.shape[dim] - 1 - flipped[1]


def _compute(op, args, kwargs):
    name = op._schema.name.partition("::")[2]
    if name in faults:
        return faults[name](op, *args, **kwargs)
    if name in _WIDENED and not op._schema.is_mutable and args[0].dtype is torch.float32:
        wide = op(*_cast(args, torch.float32, torch.float64), **kwargs)
        return _cast(wide, torch.float64, torch.float32)
    if any(each.name == "generator" for each in op._schema.arguments):
        kwargs |= {"generator": _generator}
    if op is aten.max.dim:
        return _last_of_equals(op, *args)
    if op is aten.topk.default:
        input, k, dim = (*args, -1)[:3]
        return _last_of_equals(lambda x, dim: op(x, k, dim, *args[3:]), input, dim)
    if op is aten.scatter.src:
        return op(args[0], args[1], args[2].flip(args[1]), args[3].flip(args[1]))
    return op(*args, **kwargs)


def _kernel(op, *args, **kwargs):
    with torch._C.DisableTorchFunction():
        if op.is_view or op is aten.resize_.default:
            return op.redispatch(_CPU_KEYS, *args, **kwargs)
        hosted = tree_map(_to_host, (args, kwargs))
        if _is_ours(out := kwargs.get("out")) and not out.numel():  # Its memory cannot grow.
            out.data = _to_card(op(*hosted[0], **hosted[1] | {"out": _to_host(out).clone()}))
            return out
        given = dict(zip(map(id, tree_leaves(hosted)), tree_leaves((args, kwargs)), strict=True))
        result = _compute(op, *hosted)
        return tree_map(lambda it: given[id(it)] if id(it) in given else _to_card(it), result)


def _allocate(op, *args, **kwargs):
    memory = op(*args, **kwargs | {"device": "cpu", "pin_memory": None})
    return _to_card(memory.fill_(torch.nan) if memory.is_floating_point() else memory)


def _copy_from(source, destination, non_blocking=False):
    _to_host(destination).copy_(_to_host(source))
    return destination


def _convolution(input, weight, *rest):
    hosted = tree_map(_to_host, (input, weight, *rest))
    compute = faults.get("convolution", lambda op, *args: op(*args))
    return _to_card(compute(aten.convolution.default, *map(_tf32, hosted[:2]), *hosted[2:]))


def _convolution_backward(grad, input, weight, *rest):
    narrowed = [_tf32(_to_host(each)) for each in (grad, input, weight)]
    return tree_map(_to_card, aten.convolution_backward(*narrowed, [len(weight)], *rest))


def _attention(query, key, value, *_, **__):
    attend = torch.nn.functional.scaled_dot_product_attention
    compute = faults.get("attention", lambda op, *args: op(*args))
    return _to_card(compute(attend, *map(_to_host, (query, key, value))))


def fused_attention(query, key, value):
    """A public function over an operator that only the card has, as flash attention is on CUDA."""
    if torch.overrides.has_torch_function((query,)):
        return torch.overrides.handle_torch_function(fused_attention, (query,), query, key, value)
    on_card = torch.ops.card.attention
    attend = on_card if _is_ours(query) else torch.nn.functional.scaled_dot_product_attention
    return attend(query, key, value)


_fallback, _aten = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
_own = torch.library.Library("card", "DEF")
_own.define("attention(Tensor query, Tensor key, Tensor value) -> Tensor")
_own.impl("attention", _attention, "PrivateUse1")
_fallback.fallback(_kernel, "PrivateUse1")
_aten.impl("_copy_from", _copy_from, "PrivateUse1")
_aten.impl("convolution_overrideable", _convolution, "PrivateUse1")
_aten.impl("convolution_backward_overrideable", _convolution_backward, "PrivateUse1")
for _op in (aten.empty.memory_format, aten.empty_strided.default):
    _aten.impl(_op, lambda *args, op=_op, **kwargs: _allocate(op, *args, **kwargs), "PrivateUse1")
# PyTorch would allocate these results itself and call the `out=` form, which cannot resize here.
for _name in torch._C._dispatch_get_all_op_names():
    _has = lambda key, name=_name: torch._C._dispatch_has_kernel_for_dispatch_key(name, key)  # noqa: E731
    _is_generic = _has("CompositeExplicitAutograd") or _has(
        "CompositeExplicitAutogradNonFunctional"
    )
    if _name.startswith("aten::") and _has("CPU") and _is_generic and not _has("PrivateUse1"):
        _packet, _, _overload = _name.removeprefix("aten::").partition(".")
        _op = getattr(getattr(aten, _packet), _overload or "default")
        _aten.impl(_op, lambda *args, op=_op, **kwargs: _kernel(op, *args, **kwargs), "PrivateUse1")
