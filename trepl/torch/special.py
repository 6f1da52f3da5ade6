"""Special functions, under SciPy's names."""

from trepl.engine.functions import (
    digamma,
    erf,
    erfc,
    erfinv,
    exp2,
    expm1,
    log1p,
    log_softmax,
    logit,
    logsumexp,
    round,
    sinc,
    softmax,
    xlogy,
)
from trepl.engine.functions import digamma as psi
from trepl.engine.functions import lgamma as gammaln
from trepl.engine.functions import sigmoid as expit
from trepl.engine.ops.pointwise.special import log_ndtr, ndtr, ndtri
from trepl.engine.tensor.unsupported import module_getattr

__all__ = [
    "digamma",
    "erf",
    "erfc",
    "erfinv",
    "exp2",
    "expit",
    "expm1",
    "gammaln",
    "log1p",
    "log_ndtr",
    "log_softmax",
    "logit",
    "logsumexp",
    "ndtr",
    "ndtri",
    "psi",
    "round",
    "sinc",
    "softmax",
    "xlogy",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)
