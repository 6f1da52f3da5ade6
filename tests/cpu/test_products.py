"""The prebuilt matrix products: every method against NumPy, and against each other to the bit."""

import ctypes
import mmap

import numpy as np
import pytest
import torch

import trepl
from trepl import native
from trepl.engine.ops.linalg.products import contract

pytestmark = pytest.mark.skipif(not native.is_available, reason="needs the C extension")

FLOATS = [trepl.float32, trepl.float64, trepl.float16, trepl.bfloat16]
INTEGERS = [trepl.uint8, trepl.int8, trepl.int16, trepl.int32, trepl.int64]
# Either side of each vector, panel, chain and block.
SIZES = [1, 1, 1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 16, 17, 31, 32, 33, 64, 127, 129, 257, 300, 530]


def scattered(rng, values, dtype):
    """A tensor of the values in a random layout. What lies between them would spoil a sum."""
    order = rng.permutation(values.ndim) if rng.random() < 0.6 else np.arange(values.ndim)
    steps = rng.choice([1, 1, 1, 1, 2], values.ndim).tolist()
    margins = rng.choice([0, 0, 3], values.ndim).tolist()
    sizes = [
        size * step + margin
        for size, step, margin in zip(values.shape, steps, margins, strict=True)
    ]
    filler = float("nan") if dtype.is_floating_point else 99
    room = trepl.full([sizes[dim] for dim in order], filler, dtype=dtype)
    cuts = tuple(slice(margin, None, step) for margin, step in zip(margins, steps, strict=True))
    return room.permute(np.argsort(order).tolist())[cuts].copy_(trepl.from_numpy(values))


def normals(rng, dtype, *shape):
    return trepl.from_numpy(rng.normal(size=shape)).to(dtype)


def bits(tensor):
    return tensor.double().numpy().view(np.int64)


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_small_whole_numbers_multiply_exactly_in_any_layout(dtype):
    rng = np.random.default_rng(0)
    for _ in range(250 if dtype.is_floating_point else 40):
        count, (height, width, depth) = rng.choice([1, 1, 3]), rng.choice(SIZES, 3)
        a = rng.integers(-4, 5, (count, height, depth))
        b = rng.integers(-4, 5, (count, depth, width))
        expected = trepl.from_numpy(a.astype(float) @ b.astype(float)).long().to(dtype)
        result = scattered(rng, a, dtype) @ scattered(rng, b, dtype)
        assert result.equal(expected), (count, height, width, depth)


@pytest.mark.parametrize("dtype", [*FLOATS, trepl.int32])
def test_each_group_may_be_any_dimensions_and_the_output_in_any_order(dtype):
    rng = np.random.default_rng(1)
    for _ in range(200):
        batch, rows, columns, inner = (
            tuple(rng.choice(sizes, rng.integers(3)).tolist())
            for sizes in ([1, 2, 3], *[[1, 2, 3, 5, 9, 20]] * 3)
        )
        a = rng.integers(-4, 5, (1, *batch, *rows, *inner))
        b = rng.integers(-4, 5, (1, *batch, *inner, *columns))
        count, depth = int(np.prod(batch)), int(np.prod(inner))
        flat = a.reshape(count, -1, depth).astype(float) @ b.reshape(count, depth, -1)
        expected = trepl.from_numpy(flat.reshape(1, *batch, *rows, *columns)).to(dtype)
        order = tuple(rng.permutation(expected.ndim).tolist())
        left, right = scattered(rng, a, dtype), scattered(rng, b, dtype)
        result = contract(left, right, 1 + len(batch), len(rows), len(columns), order)
        assert result.equal(expected), (batch, rows, columns, inner)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_wrap(dtype):
    info = trepl.iinfo(dtype)
    values = np.random.default_rng(2).integers(info.min, info.max, (2, 9, 300))
    a, b = trepl.from_numpy(values).to(dtype)
    np.testing.assert_array_equal((a @ b.T).numpy(), a.numpy() @ b.numpy().T, strict=True)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("depth", [1, 3, 16, 50, 128, 300, 4200, 8193, 25000])
def test_an_element_depends_on_its_own_row_and_column_alone(dtype, depth):
    rng = np.random.default_rng(depth)
    a, b = normals(rng, dtype, 14, depth), normals(rng, dtype, depth, 70)
    whole = bits(a @ b)
    for left in (a, a.T.contiguous().T):
        for right in (b, b.T.contiguous().T):
            for height, width in [
                (1, 1),
                (1, 3),
                (1, 9),
                (1, 70),
                (14, 1),
                (2, 2),
                (4, 4),
                (5, 33),
            ]:
                part = left[-height:] @ right[:, -width:]
                np.testing.assert_array_equal(bits(part), whole[-height:, -width:])
            dots = left[:, None] @ right.T[:14, :, None]
            np.testing.assert_array_equal(bits(dots.flatten()), whole.diagonal())


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (4, 4), (13, 40)])
@pytest.mark.parametrize("depth", [1, 20, 130])
def test_infinities_stay_in_their_row_and_zeros_have_one_sign(shape, depth):
    a, b = trepl.full((shape[0], depth), -1e-30), trepl.full((shape[1], depth), 1e-30)
    for right in (b.T, b.T.contiguous()):
        assert not bits(a @ right).any()
    a[-1, -1] = float("inf")
    for right in (b.T, b.T.contiguous()):
        result = a @ right
        assert result[-1].isposinf().all()
        assert not result[:-1].any()


@pytest.mark.parametrize("shape", [(1, 1), (3, 1), (2, 2)])
def test_a_long_sum_stays_accurate(shape):
    rng = np.random.default_rng(3)
    a, b = (rng.random((size, 3_000_001), np.float32) for size in shape)
    result = trepl.from_numpy(a) @ trepl.from_numpy(b).T
    np.testing.assert_allclose(result.numpy(), a.astype(float) @ b.astype(float).T, rtol=2e-7)


@pytest.mark.parametrize(
    "shape", [(1, 300, 530, 200), (1, 1, 5000, 300), (500, 9, 9, 9), (2, 3, 5, 40000)]
)
def test_a_product_does_not_depend_on_the_threads(shape):
    count, height, width, depth = shape
    rng, before = np.random.default_rng(4), trepl.get_num_threads()
    a = normals(rng, trepl.float32, count, height, depth)
    b = normals(rng, trepl.float32, count, depth, width)
    results = set()
    for threads in (1, 2, 3, 7, before):
        trepl.set_num_threads(threads)
        results.add((a @ b).numpy().tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("side", [5, 9, 20, 37])
@pytest.mark.parametrize("options", [{}, {"stride": 2}, {"dilation": 2}, {"groups": 4}])
def test_windows_of_a_convolution(side, options):
    rng = np.random.default_rng(5)
    shapes = (3, 4, side, side), (4, 4 // options.get("groups", 1), 3, 3)
    arrays = [rng.integers(-3, 4, shape).astype(np.float32) for shape in shapes]
    results = []
    for library in (trepl, torch):
        images, weight = (library.tensor(each, requires_grad=True) for each in arrays)
        result = library.nn.functional.conv2d(images, weight, **options)
        result.backward(result.detach().sign())
        results.append([each.detach().numpy() for each in (result, images.grad, weight.grad)])
    for ours, theirs in zip(*results, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def before_a_guard_page(tensor):
    """A copy that ends where readable memory does. Sanitizers do not see masked loads."""
    size = -(-tensor.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    end = ctypes.c_void_p(memory.ctypes.data + size)
    assert not ctypes.CDLL(None).mprotect(end, ctypes.c_size_t(mmap.PAGESIZE), 0)
    room = trepl.from_numpy(memory[size - tensor.nbytes : size])
    return room.view(tensor.dtype).view(tensor.shape).copy_(tensor)


@pytest.mark.parametrize("dtype", FLOATS)
def test_nothing_is_read_past_a_factor(dtype):
    rng = np.random.default_rng(6)
    for _ in range(150):
        count, (height, width, depth) = rng.choice([1, 1, 11]), rng.choice(SIZES[:-2], 3)
        shapes = (count, height, depth), (count, depth, width)
        a, b = (normals(rng, dtype, *shape) for shape in shapes)
        left, right = (
            before_a_guard_page(each) if rng.random() < 0.5 else before_a_guard_page(each.mT).mT
            for each in (a, b)
        )
        assert (left @ right).equal(a @ b)
