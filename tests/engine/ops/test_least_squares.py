import pytest
import scipy.linalg
import torch

import trepl
from tests.oracle import agree, assert_same, to_trepl

DRIVERS = [None, "gels", "gelsy", "gelsd", "gelss"]
SHAPES = [(7, 4), (4, 4), (3, 6), (2, 6, 3)]


def graded(shape, seed):
    """Random matrices whose singular values fall by steps of 4."""
    torch.manual_seed(seed)
    left, values, right = torch.linalg.svd(torch.randn(shape).double(), full_matrices=False)
    return (left * 4.0 ** -torch.arange(values.size(-1))) @ right


def expected(A, B, rcond, driver):
    """PyTorch's "gelsy" pivots differently from call to call, so SciPy's LAPACK judges that one."""
    if driver not in (None, "gelsy"):
        return torch.linalg.lstsq(A, B, rcond, driver=driver)
    if A.ndim > 2:
        each = [expected(*system, rcond, driver) for system in zip(A, B, strict=True)]
        solutions, _, ranks, _ = map(torch.stack, zip(*each, strict=True))
        return solutions, A.new_empty(0), ranks, A.new_empty(0)
    rcond = torch.finfo(A.dtype).eps * max(A.shape) if rcond is None else rcond
    rcond = max(rcond, 0)  # The same to "gelsy", and newer SciPy refuses a negative one.
    solution, _, rank, _ = scipy.linalg.lstsq(A.numpy(), B.numpy(), rcond, lapack_driver="gelsy")
    return torch.tensor(solution), A.new_empty(0), torch.tensor(rank), A.new_empty(0)


def check(A, B, rcond, driver, device="cpu"):
    actual = trepl.linalg.lstsq(*to_trepl([A, B], device), rcond, driver=driver)
    assert_same(actual, expected(A, B, rcond, driver))


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("rcond", [None, -1, 0, 0.03, 0.08, 0.3, 2])
def test_each_driver_drops_what_lapacks_does(driver, rcond):
    for seed, shape in enumerate(SHAPES * 3):
        check(graded(shape, seed), torch.randn(*shape[:-1], 2).double(), rcond, driver)


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("rcond", [None, -1, 0])
@pytest.mark.parametrize("small", [1e-7, 1e-8])
def test_a_column_near_the_rounding_error(driver, rcond, small, device):
    check(torch.tensor([[1, 0], [0, small], [0, 0]]), torch.ones(3), rcond, driver, device)


@pytest.mark.parametrize("driver", DRIVERS)
def test_gradients(driver):
    def program(torch, device):
        torch.manual_seed(0)
        A, B = (torch.randn(5, n).double().requires_grad_() for n in (3, 2))
        solution, residuals, _, _ = torch.linalg.lstsq(A, B, driver=driver)
        (solution.square().sum() + residuals.sum()).backward()
        return A.grad, B.grad

    agree(program, "cpu")


@pytest.mark.parametrize("rows", [[[1.0, 0], [0, 0], [0, 0]], [[1.0, 3], [2, 6], [7, 21]]])
def test_only_gels_needs_full_rank(rows):
    with pytest.raises(trepl.linalg.LinAlgError, match="full rank"):
        trepl.linalg.lstsq(trepl.tensor(rows), trepl.ones(3), driver="gels")
    for driver in ("gelsy", "gelsd", "gelss"):
        check(torch.tensor(rows), torch.ones(3), None, driver)


@pytest.mark.parametrize("driver", DRIVERS)
def test_zeros_give_zeros(driver):
    result = trepl.linalg.lstsq(trepl.zeros(3, 2), trepl.ones(3), driver=driver)
    assert result.solution.tolist() == [0, 0] and not result.rank.any()
