"""Which operations `autocast` runs in 16 bits and which in 32, and the casting itself.

The lists are PyTorch's, which differ between the CPU and a GPU. Each operation comes through `call`
while a region is open. As a rule casting is off inside an operation, so its parts do not count.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any

from trepl.core import dtypes, replay
from trepl.core.dtypes import dtype
from trepl.core.errors import TensorError
from trepl.core.pytree import tree_map
from trepl.engine.tensor import Tensor

Choices = dict[str, dtype]  # The 16-bit dtype for each device type on which autocast is on.


class Rule(Enum):
    LOWER_PRECISION = auto()  # To the region's 16-bit dtype.
    FLOAT32 = auto()
    PROMOTE = auto()  # To float32, if the arguments differ.
    FALLTHROUGH = auto()  # Each operation inside it follows its own rule.
    UNSAFE = auto()


_PRODUCTS = """
    addbmm addmm baddbmm bmm conv1d conv2d conv3d conv_transpose1d conv_transpose2d
    conv_transpose3d linear matmul mm prelu scaled_dot_product_attention vecdot"""
_LOSSES = """
    binary_cross_entropy_with_logits cosine_embedding_loss cross_entropy hinge_embedding_loss
    huber_loss kl_div l1_loss margin_ranking_loss mse_loss multi_margin_loss
    multilabel_margin_loss nll_loss poisson_nll_loss smooth_l1_loss soft_margin_loss
    triplet_margin_loss"""
_NAMES = {
    "cpu": {
        Rule.LOWER_PRECISION: f"{_PRODUCTS} inner tensordot",
        Rule.FLOAT32: f"""{_LOSSES} adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d
            binary_cross_entropy cdist cholesky cholesky_inverse cholesky_solve cond ctc_loss eigh
            eigvalsh grid_sample inv inverse lstsq matrix_rank max_pool3d nanquantile pinverse prod
            qr quantile solve svd svdvals trace""",
        Rule.PROMOTE: "index_copy",
        Rule.FALLTHROUGH: "einsum multi_dot multi_head_attention_forward",
    },
    "cuda": {
        Rule.LOWER_PRECISION: f"{_PRODUCTS} addmv addr einsum multi_dot mv",
        Rule.FLOAT32: f"""{_LOSSES} acos asin cdist cosh cosine_similarity cumprod cumsum dist
            erfinv exp expm1 group_norm interpolate layer_norm log log10 log1p log2 log_softmax
            logsumexp matrix_norm norm normalize pdist pow prod reciprocal renorm rms_norm rsqrt
            sinh softmax softmin softplus square sum tan vector_norm""",
        Rule.PROMOTE: """addcdiv addcmul atan2 bilinear cross dot grid_sample index_put scatter_add
            tensordot""",
        Rule.FALLTHROUGH: "multi_head_attention_forward",
        Rule.UNSAFE: "binary_cross_entropy",
    },
}
RULES = {
    device_type: {name: rule for rule, names in lists.items() for name in names.split()}
    for device_type, lists in _NAMES.items()
}


class _State(threading.local):
    _mode = replay.Mode((), per_thread=True)

    def __init__(self) -> None:
        self.choices: Choices = {}

    def set(self, choices: Choices) -> None:
        self.choices = choices
        self._mode.set(tuple(choices.items()))


state = _State()
# An entry for each open region of any thread. Hot paths test it, which is cheaper than `state`.
open_regions: list[None] = []


@contextmanager
def region(choices: Choices) -> Iterator[None]:
    outer = state.choices
    state.set(choices)
    open_regions.append(None)
    try:
        yield
    finally:
        open_regions.pop()
        state.set(outer)


def is_castable(value: object, device_type: str) -> bool:
    """Doubles and integers are left as they are."""
    return (
        isinstance(value, Tensor)
        and value.dtype.is_floating_point
        and value.dtype is not dtypes.float64
        and value.device.type == device_type
    )


def cast(value: Any, device_type: str, target: dtype) -> Any:
    """`value` with its tensors on that device cast, in lists and dicts too."""
    return tree_map(lambda leaf: leaf.to(target) if is_castable(leaf, device_type) else leaf, value)


def call(name: str, run: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    choices = state.choices
    if not choices:
        return run(*args, **kwargs)
    state.set({})
    try:
        for device_type, half in choices.items():
            rule = RULES[device_type].get(name)
            if rule is Rule.FALLTHROUGH:
                state.set(state.choices | {device_type: half})
            elif rule and (target := _target(rule, device_type, half, args, kwargs)):
                args, kwargs = cast((args, kwargs), device_type, target)
        return run(*args, **kwargs)
    finally:
        state.set(choices)


def _target(
    rule: Rule, device_type: str, half: dtype, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dtype | None:
    values = (*args, *kwargs.values())
    if kwargs.get("out") is not None or any(isinstance(value, dtype) for value in values):
        return None  # The caller has chosen.
    if rule is Rule.LOWER_PRECISION:
        return half
    present = {value.dtype for value in values if is_castable(value, device_type)}
    if rule is Rule.UNSAFE and present:
        raise TensorError(
            "its gradient overflows 16 bits, so it is unsafe to autocast: drop the sigmoid, and "
            "use binary_cross_entropy_with_logits or nn.BCEWithLogitsLoss"
        )
    return dtypes.float32 if rule is Rule.FLOAT32 or len(present) > 1 else None
