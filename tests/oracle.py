"""Carrying values between PyTorch, the oracle, and trepl."""

import torch

import trepl

DTYPES = (
    "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64",
)  # fmt: skip
TOLERANCES = {
    torch.float16: (2e-3, 1e-3),
    torch.bfloat16: (1.6e-2, 1e-2),
    torch.float32: (2e-5, 2e-5),
    torch.float64: (1e-9, 1e-9),
}


def _named(module, value):
    return getattr(module, str(value).removeprefix("torch."))


def to_trepl(value, device, seen=None):
    """The same arguments for trepl. Layouts and shared storage are kept."""
    seen = {} if seen is None else seen
    if isinstance(value, torch.Tensor):
        if id(value) not in seen:
            seen[id(value)] = _tensor_to_trepl(value, device, seen)
        return seen[id(value)]
    if isinstance(value, torch.dtype | torch.memory_format | torch.layout):
        return _named(trepl, value)
    if isinstance(value, torch.device):
        return trepl.device(device)
    if isinstance(value, torch.Size):
        return trepl.Size(value)
    if isinstance(value, list | tuple):
        return type(value)(to_trepl(item, device, seen) for item in value)
    if isinstance(value, dict):
        converted = {key: to_trepl(item, device, seen) for key, item in value.items()}
        return converted | ({"device": device} if value.get("device") else {})
    return value


def _tensor_to_trepl(tensor, device, seen):
    storage = tensor.untyped_storage()
    key = "storage", storage._cdata
    if key not in seen:
        content = torch.empty(0, dtype=torch.uint8).set_(storage).numpy()
        seen[key] = trepl.tensor(content, device=device).untyped_storage()
    result = trepl.empty(0, dtype=_named(trepl, tensor.dtype), device=device)
    result.set_(seen[key], tensor.storage_offset(), tuple(tensor.shape), tensor.stride())
    return result.requires_grad_(tensor.requires_grad)


def to_torch(value):
    if isinstance(value, trepl.Tensor):
        array = value.numpy(force=True)
        bits = torch.from_numpy(array.view(f"i{array.itemsize}").copy())
        return bits.view(_named(torch, value.dtype))
    if isinstance(value, list | tuple):
        return [to_torch(item) for item in value]
    return value


def assert_same(actual, expected, exact=False):
    """trepl's result has PyTorch's structure, dtype, shape and values."""
    if isinstance(expected, list | tuple):
        assert isinstance(actual, list | tuple)
        for own, wanted in zip(actual, expected, strict=True):
            assert_same(own, wanted, exact)
    elif isinstance(expected, torch.Tensor):
        assert isinstance(actual, trepl.Tensor)
        rtol, atol = (0, 0) if exact else TOLERANCES.get(expected.dtype, (0, 0))
        pair = to_torch(actual), expected.detach()
        if actual.dtype._is_shell:  # PyTorch cannot compare them.
            assert pair[0].dtype is expected.dtype
            pair = [each.double() if each.is_floating_point() else each.long() for each in pair]
        torch.testing.assert_close(*pair, rtol=rtol, atol=atol, equal_nan=True)
    else:
        assert type(actual) is type(expected)
        assert actual == expected or (actual != actual and expected != expected)


def agree(program, device, exact=False):
    """Run `program(module, device)` on both libraries, and compare what it returns."""
    assert_same(program(trepl, device), program(torch, "cpu"), exact)
