"""Matrices on both sides of the size at which LAPACK takes over from elimination.c."""

import itertools

import pytest
import torch

import trepl
from tests.oracle import agree

SIZES = [1, 2, 7, 32, 33]


def matrices(library, *size):
    generator = torch.Generator().manual_seed(sum(size))
    values = torch.randn(size, generator=generator, dtype=torch.float64)
    return library.tensor(values.numpy())


@pytest.mark.parametrize("size", [*((n, n) for n in SIZES), (3, 9), (9, 3), (100, 2), (0, 3)])
def test_lu(size):
    def program(library, device):
        A = matrices(library, 2, 3, *size[::-1]).mT
        return library.linalg.lu(A), library.linalg.lu_factor(A)

    agree(program, "cpu")


def test_lu_passes_over_a_column_of_zeros():
    rows = [[0.0, 1, 2], [0, 4, 4], [0, 2, 8]]
    agree(lambda library, device: library.linalg.lu(library.tensor(rows)), "cpu", exact=True)
    with pytest.raises(trepl.linalg.LinAlgError, match="singular"):
        trepl.linalg.lu_factor(trepl.tensor(rows))


@pytest.mark.parametrize("size", SIZES)
def test_cholesky_reads_one_triangle(size):
    def program(library, device):
        root = matrices(library, 3, size, size)
        A = root @ root.mT + library.eye(size)
        return library.linalg.cholesky(A.tril()), library.linalg.cholesky(A.triu(), upper=True)

    agree(program, "cpu")


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=3)))
def test_triangular_systems_and_their_gradients(size, flags):
    options = dict(zip(("upper", "left", "unitriangular"), flags, strict=True))

    def program(library, device):
        A = (matrices(library, 2, 1, size, size) / size + library.eye(size) * 3).requires_grad_()
        B = matrices(library, 3, size, 4).requires_grad_()
        X = library.linalg.solve_triangular(A, B if options["left"] else B.mT, **options)
        first = library.autograd.grad(X.square().sum(), (A, B), create_graph=True)
        return X, first, library.autograd.grad(sum(each.square().sum() for each in first), (A, B))

    agree(program, "cpu")


def test_a_failure_is_reported_after_replays():
    for _ in range(10):
        trepl.linalg.cholesky(trepl.eye(3))
        trepl.linalg.solve_triangular(trepl.eye(3), trepl.ones(3, 1), upper=True)
    with pytest.raises(trepl.linalg.LinAlgError, match="not positive definite"):
        trepl.linalg.cholesky(trepl.ones(3, 3))
    with pytest.raises(trepl.linalg.LinAlgError, match="singular"):
        trepl.linalg.solve_triangular(trepl.zeros(3, 3), trepl.ones(3, 1), upper=True)


@pytest.mark.parametrize("name", ["lu", "lu_factor", "cholesky"])
def test_a_gpus_factors_have_the_cpus_bits(name):
    root = matrices(trepl, 3, 7, 7).float()
    A, factorise = root @ root.mT + trepl.eye(7), getattr(trepl.linalg, name)
    for on_gpu, on_cpu in zip(factorise(A.cuda()), factorise(A), strict=True):
        assert on_gpu.is_cuda and trepl.equal(on_gpu.cpu(), on_cpu)
