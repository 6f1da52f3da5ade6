"""What all distributions share."""

from __future__ import annotations

from collections.abc import Sequence

from trepl.core.errors import TensorTypeError, blaming
from trepl.engine import checks
from trepl.engine.describe import culprits
from trepl.engine.exchange.foreign import adopt
from trepl.engine.grad_mode import no_grad
from trepl.engine.size import Size
from trepl.engine.tensor import Tensor


class Distribution:
    """A batch of distributions. A sample has the size `sample_shape + batch_shape + event_shape`.

    `validate_args=False` skips the checks of values, which wait for a GPU.
    """

    has_rsample = False
    has_enumerate_support = False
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
        raise self._lacks("variance")

    @property
    def stddev(self) -> Tensor:
        return self.variance.sqrt()

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Draws, through which no gradient flows."""
        with no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Draws, through which gradients reach the parameters."""
        raise self._lacks("rsample")

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the probability, or of the density."""
        raise self._lacks("log_prob")

    def entropy(self) -> Tensor:
        """In nats."""
        raise self._lacks("entropy")

    def perplexity(self) -> Tensor:
        """exp(entropy)."""
        return self.entropy().exp()

    def _lacks(self, name: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} has no {name}")

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        sizes = checks.integers(sample_shape, "sample_shape")
        return Size((*sizes, *self._batch_shape, *self._event_shape))

    def _require(self, holds: Tensor, rule: str, /, **arguments: object) -> None:
        with blaming(type(self).__name__):
            checks.require(holds.all(), rule, **arguments)

    def _sample_given(self, value: Tensor) -> Tensor:
        """`value`, once it is known to be a tensor that broadcasts with the batch."""
        value = adopt(value)
        with blaming(type(self).__name__):
            if not isinstance(value, Tensor):
                raise TensorTypeError(f"expected a tensor: {culprits(value=value)}")
            if checks.broadcast([tuple(value.shape), tuple(self._extended_shape())]) is None:
                raise checks.size_mismatch(value=value, batch_shape=tuple(self._batch_shape))
        return value
