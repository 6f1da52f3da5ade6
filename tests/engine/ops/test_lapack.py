"""The host's factorisations when they are replayed: new values, new failures, and every shape."""

import numpy as np
import pytest
import torch

import trepl
from trepl import linalg, native
from trepl.engine.ops.linalg import lapack

CALLS = 6  # Enough for a call to be recorded and replayed.
NAN = [[np.nan, 1.0], [1.0, np.nan]]
ONES = [[1.0, 1.0], [1.0, 1.0]]


def positive_definite(seed):
    values = np.random.default_rng(seed).normal(size=(2, 2))
    return values @ values.T + np.eye(2)


@pytest.mark.parametrize(
    ("call", "bad", "reason"),
    [
        (linalg.inv, ONES, "inv: singular matrix: A is"),
        (lambda A: linalg.solve(A, A), ONES, "solve: singular matrix: A is .*B is"),
        (linalg.cholesky, ONES, "cholesky: matrix is not positive definite: A is"),
        (linalg.cholesky, NAN, "cholesky: matrix is not positive definite: A is"),
        (lambda A: linalg.svd(A).S, NAN, "svd: the SVD did not converge: A is"),
        (lambda A: linalg.lu_factor(A).LU, ONES, "lu_factor: singular matrix: A is"),
        (lambda A: linalg.lstsq(A, A, driver="gels").solution, ONES, "needs a matrix of full rank"),
    ],
)
def test_a_failure_is_raised_between_successes(call, bad, reason, device):
    good = [trepl.tensor(positive_definite(seed), device=device) for seed in range(CALLS)]
    before = [call(each).tolist() for each in good]
    for _ in range(CALLS):
        with pytest.raises(linalg.LinAlgError, match=reason):
            call(good[0].new_tensor(bad))
    assert [call(each).tolist() for each in good] == before


@pytest.mark.parametrize("shape", [(3, 3), (2, 4, 3), (2, 1, 3, 5), (0, 3, 3), (2, 0, 0), (3, 0)])
@pytest.mark.parametrize(
    "code",
    [
        "L.qr(A)",
        "L.qr(A, 'complete')",
        "L.svd(A, False)[1:2]",
        "[each * 0 for each in L.svd(A)]",
        "[L.svdvals(A)]",
        "L.lu(A)",
        "L.lu_factor(A)",
        "L.slogdet(A @ A.mT + t.eye(A.size(-2)))",
        "[L.eigvalsh(A @ A.mT)]",
        "[L.pinv(A)]",
    ],
)
def test_each_call_gives_pytorchs_results(code, shape):
    for seed in range(CALLS):
        values = np.random.default_rng(seed).normal(size=shape)
        ours, theirs = (
            eval(code, {"t": t, "L": t.linalg, "A": t.tensor(values)}) for t in (trepl, torch)
        )
        for own, expected in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(own.numpy(), expected.numpy(), atol=1e-10, strict=True)


@pytest.mark.skipif(not native.is_available, reason="needs the C extension")
def test_a_replay_skips_all_but_the_routine(monkeypatch):
    matrices = [positive_definite(seed) for seed in range(CALLS + 1)]
    *first, last = map(trepl.tensor, matrices)
    for matrix in first:
        linalg.inv(matrix)
    monkeypatch.delattr(lapack, "read_element")
    np.testing.assert_array_equal(linalg.inv(last).numpy(), np.linalg.inv(matrices[-1]))
