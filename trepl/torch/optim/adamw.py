"""AdamW."""

from trepl.engine.tensor import Tensor
from trepl.torch.optim.adam import Adam
from trepl.torch.optim.optimizer import Group, ParamsT
from trepl.torch.optim.updates import defaults_from


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameters directly, not through the gradient."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        options = defaults_from(locals())
        super().__init__(params, **options, decoupled_weight_decay=True)

    def _restored_group(self, own: Group, saved: Group) -> Group:
        return super()._restored_group(own, saved) | {"decoupled_weight_decay": True}
