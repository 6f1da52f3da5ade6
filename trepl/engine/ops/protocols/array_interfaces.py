"""DLPack and CUDA's array interface: sharing memory with other libraries."""

from __future__ import annotations

from typing import Any

from trepl.core import dtypes
from trepl.core.errors import TensorValueError
from trepl.engine.dispatch.registry import attribute, function, method
from trepl.engine.exchange.foreign import adopt, is_foreign
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import CPU, DeviceLike, backend_for
from trepl.engine.tensor.describe import arg_text

_EMULATED = "no other library can reach the emulator's memory; call cpu() first"
_REQUIRES_GRAD = "the tensor requires grad; call detach() first"


@method()
def __dlpack_device__(input: Tensor) -> tuple[int, int]:
    """The kind of device and its number, in DLPack's terms."""
    from trepl.engine.exchange import dlpack

    return dlpack.device_of(input._view.storage.backend)


@method()
def __dlpack__(
    input: Tensor,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule of the same memory, for another library's `from_dlpack`."""
    from trepl.engine.exchange import dlpack

    def refusal(rule: str) -> BufferError:  # The protocol asks for this class.
        return BufferError(f"__dlpack__: {rule}: {arg_text(input=input)}")

    if input.requires_grad:
        raise refusal(_REQUIRES_GRAD)
    backend = input._view.storage.backend
    if dl_device is not None and tuple(dl_device) != dlpack.device_of(backend):
        if copy is False or dl_device[0] not in (dlpack.HOST, dlpack.CUDA):
            raise refusal(f"the memory is not on the DLPack device {tuple(dl_device)}")
        backend, copy = CPU if dl_device[0] == dlpack.HOST else backend_for(dl_device[1]), True
    if backend.emulated:
        raise refusal(_EMULATED)
    exported = input.to(backend.device, copy=bool(copy))
    if stream != -1:
        backend.synchronize()
    versioned = max_version is not None and max_version[0] >= 1
    return dlpack.capsule_of(exported._view, versioned, bool(copy))


@function()
def from_dlpack(
    ext_tensor: Any, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor on the memory of another library's array, or of a DLPack capsule.

    `copy` is True for always, False for never, and None for only where it must.
    """
    from trepl.engine.exchange import dlpack

    if isinstance(ext_tensor, Tensor) or is_foreign(ext_tensor):
        own: Tensor = adopt(ext_tensor)
        if own.requires_grad:
            raise BufferError(f"from_dlpack: {_REQUIRES_GRAD}: {arg_text(ext_tensor=own)}")
        result = own.clone() if copy else own.detach()
    else:
        result = dlpack.consume(ext_tensor).tensor(copy)
    if copy is False and device is not None and backend_for(device).device != result.device:
        rule = f"moving to {device} takes a copy"
        raise TensorValueError(f"{rule}: {arg_text(ext_tensor=result, copy=copy)}")
    return result.to(device=device)


@attribute
def __cuda_array_interface__(input: Tensor) -> dict[str, Any]:
    """What CuPy and Numba read to share a real GPU's memory. Other tensors lack it."""
    view = input._view
    backend = view.storage.backend
    if backend is CPU or backend.emulated:
        raise AttributeError("__cuda_array_interface__")
    if input.requires_grad:
        raise TensorValueError(f"{_REQUIRES_GRAD}: {arg_text(input=input)}")
    backend.synchronize()
    strides = tuple(stride * view.dtype.itemsize for stride in view.strides)
    return {
        "version": 3,
        "shape": view.shape,
        "typestr": "<V2" if view.dtype is dtypes.bfloat16 else view.dtype._numpy.str,
        "data": (input.data_ptr(), False),
        "strides": None if view.is_contiguous else strides,
        "stream": None,
    }
