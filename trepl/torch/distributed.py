"""trepl runs in one process. Scripts can import this module and ask; its operations refuse."""

from enum import Enum
from typing import Any, NoReturn

from trepl.core.errors import TensorError
from trepl.engine.tensor.unsupported import module_getattr

__all__ = [
    "ReduceOp",
    "is_available",
    "is_gloo_available",
    "is_initialized",
    "is_mpi_available",
    "is_nccl_available",
    "is_torchelastic_launched",
]
__dir__ = __all__.copy

ReduceOp = Enum("ReduceOp", "SUM AVG PRODUCT MIN MAX BAND BOR BXOR")

_OPERATIONS = """
    all_gather all_gather_into_tensor all_gather_object all_reduce all_to_all all_to_all_single
    barrier batch_isend_irecv broadcast broadcast_object_list destroy_process_group gather
    gather_object get_backend get_process_group_ranks get_rank get_world_size init_device_mesh
    init_process_group irecv isend monitored_barrier new_group recv reduce reduce_scatter
    reduce_scatter_tensor scatter scatter_object_list send FileStore ProcessGroup TCPStore"""


def unsupported(name: str) -> TensorError:
    reason = "trepl has no distributed training: run in one process, or under `trepl --pytorch`"
    return TensorError(reason, name)


def is_available() -> bool:
    """False, so that scripts take their path for one process."""
    return False


def is_initialized() -> bool:
    """False: there is never a process group."""
    return False


is_gloo_available = is_mpi_available = is_nccl_available = is_available
is_torchelastic_launched = is_initialized


def __getattr__(name: str) -> Any:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise unsupported(f"torch.distributed.{name}")

    return refuse if name in _OPERATIONS.split() else module_getattr(__name__)(name)
