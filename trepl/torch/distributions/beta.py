"""Where programs also import `Beta` from."""

from trepl.torch.distributions.dirichlet import Beta

__all__ = ["Beta"]
