"""What all distributions share."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

from trepl.core.errors import TensorTypeError, errors_from
from trepl.core.process.real_pytorch import refuse_pytorch_objects
from trepl.engine.autograd.grad_mode import no_grad
from trepl.engine.functions import broadcast_tensors, get_default_dtype, tensor
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text, size_text
from trepl.engine.tensor.size import Size


class Distribution:
    """A batch of distributions. A sample has the size `sample_shape + batch_shape + event_shape`.

    `validate_args=False` skips the checks of values, which wait for a GPU.
    """

    has_rsample = False
    has_enumerate_support = False
    _batched: tuple[str, ...] = ()  # The attributes whose first dimensions are the batch.
    _validate_args = True

    def __init__(
        self,
        batch_shape: Sequence[int] = (),
        event_shape: Sequence[int] = (),
        validate_args: bool | None = None,
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Whether distributions check values unless they are told otherwise."""
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> Size:
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        return self._event_shape

    @property
    def variance(self) -> Tensor:
        raise self._not_implemented("variance")

    @property
    def stddev(self) -> Tensor:
        return self.variance.sqrt()

    def expand(self, batch_shape: Sequence[int]) -> Distribution:
        """The same distributions, repeated to fill a larger batch."""
        if not self._batched:
            raise self._not_implemented("expand")
        expanded, rank = copy.copy(self), len(self._batch_shape)
        expanded._batch_shape = Size(batch_shape)
        for name in vars(self).keys() & self._batched:
            values = getattr(self, name)
            setattr(expanded, name, values.expand((*batch_shape, *values.shape[rank:])))
        return expanded

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Draws, through which no gradient flows."""
        with no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Draws, through which gradients reach the parameters."""
        raise self._not_implemented("rsample")

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the probability, or of the density."""
        raise self._not_implemented("log_prob")

    def entropy(self) -> Tensor:
        """In nats."""
        raise self._not_implemented("entropy")

    def perplexity(self) -> Tensor:
        """exp(entropy)."""
        return self.entropy().exp()

    def _not_implemented(self, name: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} has no {name}")

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        sizes = checks.integers(sample_shape, "sample_shape")
        return Size((*sizes, *self._batch_shape, *self._event_shape))

    def _require(self, holds: Tensor, rule: str, /, **arguments: object) -> None:
        with errors_from(type(self).__name__):
            checks.require(holds.all(), rule, **arguments)

    def _only_given(self, **choices: object) -> tuple[str, Any]:
        """The name and the value of the one argument that is not None."""
        given = [pair for pair in choices.items() if pair[1] is not None]
        with errors_from(type(self).__name__):
            checks.require(len(given) == 1, "expected just one", **choices)
        return given[0]

    def _tensor(self, **argument: object) -> Tensor:
        (value,) = argument.values()
        if not isinstance(value, Tensor):
            raise TensorTypeError(f"expected a tensor: {arg_text(**argument)}", type(self).__name__)
        return value

    def _broadcast(self, **parameters: Tensor | float) -> Sequence[Tensor]:
        """Tensors of one size. Numbers take the first tensor's device, and its dtype if a float."""
        given = dict[str, Any](parameters)
        like = next((each for each in given.values() if isinstance(each, Tensor)), None)
        floats = like is not None and like.is_floating_point()
        dtype = like.dtype if like is not None and floats else get_default_dtype()
        device = None if like is None else like.device
        with errors_from(type(self).__name__):
            for name, each in given.items():
                if not isinstance(each, Tensor):
                    refuse_pytorch_objects(**{name: each})
                    given[name] = tensor(each, dtype=dtype, device=device)
            checks.common_shape(**given)
        return broadcast_tensors(*given.values())

    def _checked_sample(self, value: Tensor) -> Tensor:
        """`value`, once it is known to hold whole events, and to broadcast with the batch."""
        value, event = self._tensor(value=value), self._event_shape
        whole = value.shape[value.ndim - len(event) :] == event
        if not whole or checks.broadcast([value.shape, self._extended_shape()]) is None:
            with errors_from(type(self).__name__):
                shapes = {"batch_shape": tuple(self._batch_shape), "event_shape": tuple(event)}
                raise checks.size_mismatch(value=value, **shapes)
        return value

    def __repr__(self) -> str:
        size = self._extended_shape() if self._batched else ()
        if size:
            parts = f"{' and '.join(self._batched)} of size {size_text(size)}"
        else:
            parts = ", ".join(f"{name}: {getattr(self, name)}" for name in self._batched)
        return f"{type(self).__name__}({parts})"
