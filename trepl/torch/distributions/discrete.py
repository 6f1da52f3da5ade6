"""What the distributions over a few outcomes share."""

from __future__ import annotations

from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import size_text
from trepl.engine.tensor.size import Size
from trepl.torch.distributions.distribution import Distribution


class Discrete(Distribution):
    """Given by `probs` or by `logits`.

    The other is computed lazily and cached. The first use may be under no_grad, in `sample`, and a
    later one may be differentiated, so it is computed with gradients on.
    """

    has_enumerate_support = True
    _batched = ("probs", "logits", "_param")

    def _set_param(self, name: str, values: Tensor) -> None:
        self._param_name, self._param = name, values
        setattr(self, name, values)

    def _support(self) -> Tensor:
        raise NotImplementedError

    @property
    def param_shape(self) -> Size:
        return self._param.shape

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every outcome, along a first dimension before those of the batch."""
        outcomes = self._support().view(-1, *[1] * len(self.batch_shape))
        return outcomes.expand(-1, *self.batch_shape) if expand else outcomes

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._param_name} of size {size_text(self.param_shape)})"
