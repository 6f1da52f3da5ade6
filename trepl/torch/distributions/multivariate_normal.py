"""The Gaussian distribution over vectors."""

from __future__ import annotations

import math
from collections.abc import Sequence

from trepl.core.errors import errors_from
from trepl.engine.dispatch import autocast
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.torch import linalg
from trepl.torch.distributions.distribution import Distribution

_LOG_TWO_PI = math.log(2 * math.pi)


class MultivariateNormal(Distribution):
    """With mean `loc`, and a covariance that is given itself, by its inverse, or by its factor.

    That factor, `scale_tril`, is lower triangular.
    """

    has_rsample = True
    _batched = ("loc",)

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        name, matrix = self._only_given(
            covariance_matrix=covariance_matrix,
            precision_matrix=precision_matrix,
            scale_tril=scale_tril,
        )
        loc, matrix = self._tensor(loc=loc), self._tensor(**{name: matrix})
        with errors_from(type(self).__name__):
            checks.same_type(loc=loc, **{name: matrix})
            batch = checks.broadcast([loc.shape[:-1], matrix.shape[:-2]])
            if batch is None or not loc.ndim or matrix.shape[-2:] != loc.shape[-1:] * 2:
                raise checks.size_mismatch(loc=loc, **{name: matrix})
        super().__init__(batch, loc.shape[-1:], validate_args)
        self.loc = loc.expand(*batch, -1)
        if self._validate_args:
            self._require(~loc.isnan(), "loc has a NaN", loc=loc)
            self._check_matrix(name, matrix)
        with errors_from(type(self).__name__):
            covariance = matrix if precision_matrix is None else linalg.inv(matrix)
            # It is not expanded, so that a batch may share one factorisation.
            self._factor: Tensor = linalg.cholesky(covariance) if scale_tril is None else matrix

    def _check_matrix(self, name: str, matrix: Tensor) -> None:
        if name == "scale_tril":
            valid = (matrix == matrix.tril()).all() & (matrix.diagonal(0, -2, -1) > 0).all()
            rule = "expected a lower triangle with a positive diagonal"
        else:
            valid, rule = matrix.isclose(matrix.mT, atol=1e-6), "expected a symmetric matrix"
        self._require(valid, rule, **{name: matrix})

    @property
    def scale_tril(self) -> Tensor:
        return self._factor.expand(*self.batch_shape, -1, -1)

    @property
    def covariance_matrix(self) -> Tensor:
        return (self._factor @ self._factor.mT).expand(*self.batch_shape, -1, -1)

    @property
    def precision_matrix(self) -> Tensor:
        inverse: Tensor = linalg.inv(self._factor)
        return (inverse.mT @ inverse).expand(*self.batch_shape, -1, -1)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return self._factor.square().sum(-1).expand_as(self.loc)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = self.loc.new_empty(self._extended_shape(sample_shape)).normal_()
        return self.loc + (noise.unsqueeze(-2) @ self._factor.mT).squeeze(-2)

    def _squared_mahalanobis(self, rows: Tensor) -> Tensor:
        """The squared length of each row of a batch of matrices, in standard deviations."""
        # With `tril`, learning the factor leaves its upper triangle at zero.
        inverse = linalg.inv(self._factor.tril()).to(rows.dtype)
        with autocast.region({}):  # This product stands for a solve, which 16 bits would spoil.
            whitened: Tensor = rows @ inverse.mT
        return whitened.square().sum(-1)

    def _half_log_det(self) -> Tensor:
        return self._factor.diagonal(0, -2, -1).log().sum(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._checked_sample(value)
        if self._validate_args:
            self._require(~value.isnan(), "value has a NaN", value=value)
        squares = self._squared_mahalanobis((value - self.loc).unsqueeze(-2)).squeeze(-1)
        return -0.5 * (squares + self.event_shape[0] * _LOG_TWO_PI) - self._half_log_det()

    def entropy(self) -> Tensor:
        entropy = self._half_log_det() + 0.5 * self.event_shape[0] * (1 + _LOG_TWO_PI)
        return entropy.expand(self.batch_shape)
