"""The operations of ops.txt, as PyTorch's op_db knows them and as trepl spells them."""

import functools
import operator
from pathlib import Path

import torch

NAMES = [
    name
    for line in (Path(__file__).parent / "ops.txt").read_text().splitlines()
    if not line.startswith("#")
    for name in line.split()
]


@functools.cache
def variants(name):
    from torch.testing._internal import common_utils
    from torch.testing._internal.common_methods_invocations import op_db  # Takes seconds.
    from torch.testing._internal.opinfo import core

    # For each batch of samples it would search the stack for a unittest case, at 80 ms a time.
    common_utils.extract_test_fn = core.extract_test_fn = lambda: None
    return [info for info in op_db if info.name == name]


def _method(name):
    return lambda module, input, *args, **kwargs: getattr(input, name)(*args, **kwargs)


def _function(name):
    return lambda module, *args, **kwargs: operator.attrgetter(name)(module)(*args, **kwargs)


def _swapped(name):
    return lambda module, first, second, **kwargs: _function(name)(module, second, first, **kwargs)


def _attribute(name):
    return lambda module, input: getattr(input, name)


def _on_a_clone(name):
    return lambda module, input, *args, **kwargs: getattr(input.clone(), name)(*args, **kwargs)


def _stable(sort, input, dim=-1, descending=False, stable=True, **out):
    return sort(input, dim=dim, descending=descending, stable=True, **out)


def _topk(module, input, k, *args, **kwargs):
    """PyTorch's gradient may go to any of equal values. Its stable sort picks ours: the first."""
    if module is torch and input.requires_grad and input.ndim:
        dim = _argument(args, kwargs, 0, "dim", -1)
        largest = _argument(args, kwargs, 1, "largest", True)
        ordered = input.sort(dim=dim, descending=largest, stable=True)
        return torch.return_types.topk([each.narrow(dim, 0, k) for each in ordered])
    return module.topk(input, k, *args, **kwargs)


def _in_int64(name):
    """PyTorch's areas wrap in 8 bits, so its int64 result is the oracle."""

    def integral(module, *args, **kwargs):
        if module is torch:
            args = [
                each.long() if each.dtype in (torch.uint8, torch.int8) else each for each in args
            ]
        return getattr(module, name)(*args, **kwargs)

    return integral


# Where op_db's samples are not simply the function's arguments.
ADAPTED = {
    "where": lambda module, input, condition, other, **out: module.where(
        condition, input, other, **out
    ),
    "einsum": lambda module, operands, equation: module.einsum(equation, operands),
    "linalg.pinv.singular": lambda module, left, right: module.linalg.pinv(left @ right.mT),
    # Our sort is always stable; PyTorch's must be asked to be.
    "sort": lambda module, *args, **kwargs: _stable(module.sort, *args, **kwargs),
    "argsort": lambda module, *args, **kwargs: _stable(module.argsort, *args, **kwargs),
    "topk": _topk,
    # PyTorch's float16 result is garbage, so its float32 one is the oracle.
    "matrix_exp": lambda module, A: module.matrix_exp(
        A.float() if module is torch and A.dtype is torch.half else A
    ).to(A.dtype),
    **{name: _in_int64(name) for name in ("trapezoid", "trapz", "cumulative_trapezoid")},
    "zero_": _on_a_clone("zero_"),
    **{name: _on_a_clone(f"{name}_") for name in ("cauchy", "geometric", "log_normal")},
    **{name: _attribute(name) for name in ("T", "mT", "H", "mH")},
    **{name: _swapped(name) for name in ("nn.functional.embedding", "nn.functional.embedding_bag")},
}


def main_form(full_name, name):
    """A callable that takes the library, then a sample's arguments."""
    if special := ADAPTED.get(full_name) or ADAPTED.get(name):
        return special
    return _function(name) if is_function(name) else _method(name)


def is_function(name):
    return "." in name or callable(getattr(torch, name, None))


def other_forms(info):
    """The aliases and the method, which must give what the function gives."""
    forms = {alias.name: _function(alias.name) for alias in info.aliases}
    for name in (info.name, *list(forms)):
        if callable(getattr(torch.Tensor, name, None)):
            forms[f"Tensor.{name}"] = _method(name)
    if info.operator_variant:
        forms["operator"] = lambda module, *args: info.operator_variant(*args)
    return forms


def in_place_forms(info):
    names = [info.name, *(alias.name for alias in info.aliases)]
    forms = {f"{name}_": _method(f"{name}_") for name in names if hasattr(torch.Tensor, f"{name}_")}
    if info.inplace_variant and info.name.startswith("nn."):
        forms["inplace"] = lambda module, *args, **kwargs: _function(info.name)(
            module, *args, **kwargs | {"inplace": True}
        )
    if info.inplace_operator_variant:
        forms["operator"] = lambda module, *args: info.inplace_operator_variant(*args)
    return forms


def _argument(args, kwargs, position, name, default):
    return args[position] if len(args) > position else kwargs.get(name, default)


def _with_picked_values(dim_position, default_dim):
    """Equal values may stand at other positions: compare what the positions point at."""

    def canonicalize(result, args, kwargs):
        if not isinstance(result, tuple):
            return result
        input, (values, indices) = args[0], result
        dim = _argument(args, kwargs, dim_position, "dim", default_dim)
        picked = input.detach().gather(
            dim, indices if indices.ndim == input.ndim else indices.unsqueeze(dim)
        )
        if not _argument(args, kwargs, 4, "sorted", True):
            return values.sort(dim).values, picked.sort(dim).values
        return values, picked

    return canonicalize


def _svd(left, values, right):
    rank = values.shape[-1]
    shapes = [tuple(each.shape) for each in (left, values, right)]
    left, right = left[..., :rank], right[..., :rank, :]
    return shapes, left.abs(), values, right.abs(), left @ right


# Results that have more than one right answer, brought to a form that has only one.
CANONICALIZERS = {
    "topk": _with_picked_values(2, -1),
    "kthvalue": _with_picked_values(2, -1),
    "mode": _with_picked_values(1, -1),
    "median": _with_picked_values(1, None),
    "linalg.eigh": lambda result, *_: (result.eigenvalues, result.eigenvectors.abs()),
    "linalg.svd": lambda result, *_: _svd(*result),
    "svd": lambda result, *_: _svd(result.U, result.S, result.V.mT),
}
