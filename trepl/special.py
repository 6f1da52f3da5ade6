"""Special functions, under SciPy's names."""

from trepl.engine.functions import (
    erf,
    erfc,
    exp2,
    expm1,
    log1p,
    log_softmax,
    logit,
    logsumexp,
    round,
    softmax,
    xlogy,
)
from trepl.engine.functions import lgamma as gammaln
from trepl.engine.functions import sigmoid as expit
from trepl.engine.unsupported import module_getattr

__all__ = [
    "erf",
    "erfc",
    "exp2",
    "expit",
    "expm1",
    "gammaln",
    "log1p",
    "log_softmax",
    "logit",
    "logsumexp",
    "round",
    "softmax",
    "xlogy",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
