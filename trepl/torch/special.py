"""Special functions, under SciPy's names."""

from typing import TYPE_CHECKING

from trepl.core.reference import Reference as _Reference
from trepl.engine import functions as _functions
from trepl.engine.functions import (
    digamma as digamma,
    erf as erf,
    erfc as erfc,
    erfinv as erfinv,
    exp2 as exp2,
    expm1 as expm1,
    log1p as log1p,
    log_softmax as log_softmax,
    logit as logit,
    logsumexp as logsumexp,
    round as round,
    sinc as sinc,
    softmax as softmax,
    xlogy as xlogy,
)
from trepl.engine.ops.pointwise.special import log_ndtr as log_ndtr, ndtr as ndtr, ndtri as ndtri
from trepl.engine.tensor.unsupported import module_getattr as _module_getattr

psi, gammaln, expit = digamma, _functions.lgamma, _functions.sigmoid
_Reference("common").document([log_ndtr, ndtr, ndtri])

if not TYPE_CHECKING:  # Type checkers read `x as x`, and cannot read a computed list.
    __all__ = [name for name, each in vars().items() if callable(each) and name[0] != "_"]
    __dir__ = __all__.copy
__getattr__ = _module_getattr(__name__)
