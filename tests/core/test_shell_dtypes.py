"""uint16, uint32, uint64 and float8. tests/opdb/test_shell_dtypes.py sweeps the operations."""

import copy
import math
import operator
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
import safetensors.torch
import torch

import trepl
from tests.oracle import DTYPES, agree, assert_same, to_torch, to_trepl
from trepl.core import dtypes
from trepl.core.errors import NonFiniteError, TensorTypeError, TensorValueError
from trepl.cpu.backend import NumpyBackend
from trepl.debug.casts import CastWarning
from trepl.display.hints import mismatch_hint
from trepl.display.html import tensor_bundle
from trepl.engine.printing.printable import printable_tensor
from trepl.engine.tensor import primitives, wrap

UNSIGNED = [each._name for each in dtypes.WIDE_UNSIGNED]
FLOAT8 = [each._name for each in dtypes.FLOAT8_TYPES]
SHELL = UNSIGNED + FLOAT8
E4M3 = trepl.float8_e4m3fn


def each_of(names, quick):
    """All on the CPU, and `quick` on the GPU too, where each case compiles its kernels."""
    cases = [(name, "cpu") for name in names] + [
        pytest.param(name, "cuda", marks=() if name in quick else pytest.mark.exhaustive)
        for name in names
    ]
    return pytest.mark.parametrize(("name", "device"), cases)


def codes(name):
    return torch.arange(256).to(torch.uint8).view(getattr(torch, name))


def edges(name):
    """Unsigned numbers on both sides of the top bit, and of where floats begin to round."""
    top = torch.iinfo(getattr(torch, name)).max
    half = top // 2 + 1
    beside_a_tie = [half + (half >> bits) + step for bits in (24, 53) for step in (0, 1)]
    return [top, 0, half, 1, half - 1, 7, top - 1, half + 1, 7, 300, *beside_a_tie]


def values_of(name):
    if name in UNSIGNED:
        return torch.tensor(edges(name), dtype=getattr(torch, name))
    return codes(name)


def near_ties():
    """Every bfloat16, and so every float8 and every tie between two, with the floats beside it."""
    bits = (torch.arange(2**16) << 16)[:, None] + torch.tensor([-1, 0, 1])
    return bits.flatten().to(torch.int32).view(torch.float32)


def assert_same_bits(actual, expected):
    assert str(actual.dtype) == str(expected.dtype)
    assert_same(actual.flatten().view(trepl.uint8), expected.flatten().view(torch.uint8))


@each_of(FLOAT8, quick=["float8_e4m3fn"])
def test_float8_casts_give_pytorchs_bits(name, device):
    floats, theirs, ours = near_ties(), getattr(torch, name), getattr(trepl, name)
    assert_same_bits(to_trepl(floats, device).to(ours), floats.to(theirs))
    assert_same_bits(to_trepl(codes(name), device).float(), codes(name).float())
    assert_same_bits(trepl.tensor(floats.numpy(), dtype=ours, device=device), floats.to(theirs))


@pytest.mark.parametrize("name", SHELL)
def test_numpys_back_end_casts_alike(name):
    backend = NumpyBackend()

    def cast(values, element):
        source = primitives.moved(to_trepl(values, "cpu")._view, backend)
        return wrap(primitives.moved(primitives.cloned(source, element), primitives.CPU))

    floats = near_ties() if name in FLOAT8 else values_of(name).double().nextafter(torch.zeros(()))
    assert_same_bits(cast(floats, getattr(trepl, name)), floats.to(getattr(torch, name)))
    assert_same_bits(cast(values_of(name), trepl.float32), values_of(name).float())


@each_of(SHELL, quick=[])
def test_casts_to_and_from_every_dtype(name, device):
    values, own = values_of(name), getattr(torch, name)
    for other in (getattr(torch, each) for each in (*DTYPES, *SHELL)):
        there = _defined_for(values, other)
        assert_same(to_trepl(there, device).to(to_trepl(other, device)), there.to(other), True)
        back = _defined_for(there.to(other), own)
        assert_same(to_trepl(back, device).to(to_trepl(own, device)), back.to(own), True)


def _defined_for(values, target):
    """C does not define the cast of a float that the integer type cannot hold."""
    if not values.is_floating_point() or target.is_floating_point or target is torch.bool:
        return values
    wide, limits = values.double(), torch.iinfo(target)
    return wide[(wide >= limits.min) & (wide < float(limits.max))].to(values.dtype)


@pytest.mark.parametrize("name", SHELL)
def test_limits(name):
    kind, fields = ("iinfo", "") if name in UNSIGNED else ("finfo", "eps tiny resolution")
    ours, theirs = (getattr(each, kind)(getattr(each, name)) for each in (trepl, torch))
    for field in ("bits", "min", "max", "dtype", *fields.split()):
        if (name, field) != ("float8_e5m2fnuz", "eps"):
            assert getattr(ours, field) == getattr(theirs, field)
    assert getattr(trepl, name).is_signed == getattr(torch, name).is_signed
    if name in FLOAT8:  # PyTorch's is wrong for that one.
        floats = codes(name).float()
        assert ours.eps == floats[floats > 1].min() - 1


def test_promotion_is_pytorchs():
    for first in SHELL:
        for second in (*DTYPES, *SHELL):
            pair = getattr(trepl, first), getattr(trepl, second)
            try:
                expected = torch.promote_types(getattr(torch, first), getattr(torch, second))
            except RuntimeError:
                with pytest.raises(TensorTypeError, match="do not promote"):
                    trepl.promote_types(*pair)
            else:
                assert str(trepl.promote_types(*pair)) == str(expected)


_OPERATORS = "add sub mul floordiv mod and_ or_ xor eq ne lt le gt ge"


@each_of(UNSIGNED, quick=[])
def test_unsigned_arithmetic_is_pythons_modulo_the_width(name, device):
    numbers, element = edges(name), getattr(trepl, name)
    count, divisors = trepl.iinfo(element).max + 1, [each for each in numbers if each]
    x, y = (trepl.tensor(each, dtype=element, device=device) for each in (numbers, divisors))
    pairs = [(getattr(operator, each),) * 2 for each in _OPERATORS.split()]
    pairs += [(trepl.maximum, max), (trepl.minimum, min), (trepl.fmod, operator.mod)]
    pairs.append((trepl.pow, lambda a, b: pow(a, b, count)))
    pairs.append((operator.rshift, lambda a, b: a >> min(b, 64)))
    pairs.append((operator.lshift, lambda a, b: a << min(b, 64)))
    for ours, exact in pairs:
        expected = [[exact(a, b) % count for b in divisors] for a in numbers]
        assert ours(x[:, None], y).tolist() == expected, ours
    assert (x + (count - 1)).tolist() == (x + -1).tolist() == [(a - 1) % count for a in numbers]
    assert (~x).tolist() == [count - 1 - a for a in numbers]
    assert x.abs().tolist() == numbers
    assert x.sign().tolist() == [min(a, 1) for a in numbers]
    assert x.clamp(5, count - 2).tolist() == [min(max(a, 5), count - 2) for a in numbers]
    assert (x > -1).all() and (x < count).all() and not (x == -1).any()
    assert (x > trepl.tensor(-1)).all() and (x == trepl.tensor(7)).sum() == 2
    assert (trepl.tensor([-1], device=device) != x[0]).all()
    assert_same(x / 2, to_torch(x) / 2, exact=True)


@each_of(UNSIGNED, quick=["uint64"])
def test_the_top_bit_is_no_sign(name, device):
    numbers = edges(name)
    x, ordered = trepl.tensor(numbers, dtype=getattr(trepl, name), device=device), sorted(numbers)
    assert x.sort().values.tolist() == ordered
    assert (x.max().item(), x.min().item()) == (ordered[-1], 0)
    if device == "cpu":
        assert (x.argmax(), x.argmin(), x.median()) == (0, 1, ordered[(len(x) - 1) // 2])
        assert x.topk(3).values.tolist() == ordered[:-4:-1]
        assert x.unique().tolist() == sorted(set(numbers))
        assert (
            x.flip(0).cummax(0).values.tolist() == [max(numbers[i:]) for i in range(len(x))][::-1]
        )
        assert x.cummin(0).indices.tolist() == [0] + [1] * (len(x) - 1)
        for copies in (1, 30):  # All pairs, and bisection.
            found = trepl.searchsorted(x.sort().values, x.repeat(copies))
            assert found.tolist() == [ordered.index(each) for each in numbers] * copies
        assert trepl.searchsorted(x.sort().values, numbers[2]) == ordered.index(numbers[2])
        assert trepl.isin(x, x[2]).tolist() == [each == numbers[2] for each in numbers]
        assert_same([x.sum(), x.cumsum(0)], [to_torch(x).sum(), to_torch(x).cumsum(0)])


def test_a_negative_number_never_passes_for_a_huge_one():
    x = trepl.tensor([2**64 - 1, 5], dtype=trepl.uint64)
    for call in (
        lambda: x.clamp(min=-1),
        lambda: x // -1,
        lambda: trepl.nn.functional.threshold(x, -1, 0),
        lambda: trepl.isin(x, -1),
        lambda: trepl.tensor([1]) + x[0],
        lambda: x.to(trepl.uint16).clamp(max=-1),
        lambda: x.to(trepl.uint16) + 2**16,
    ):
        with pytest.raises(TensorValueError, match=r"does not fit|no negative"):
            call()
    assert x.to(trepl.uint32).clamp(min=-1).tolist() == [2**32 - 1, 5]


def test_uint64_is_not_taken_for_int64_on_the_way():
    top = 2**64 - 1
    x = trepl.arange(top, top - 3, -1, dtype=trepl.uint64)
    assert x.tolist() == [top, top - 1, top - 2]
    assert trepl.linspace(top - 4, top, 3, dtype=trepl.uint64).tolist() == [top - 4, top - 2, top]
    assert trepl.trapezoid(x) == 2.0**65
    assert trepl.ones(3).ldexp(x).isinf().all()
    assert trepl.unravel_index(x[0], (7,))[0] == top % 7
    assert trepl.nn.functional.pad(x[:1], (0, 1), value=top - 5).tolist() == [top, top - 5]
    assert x.new_zeros(1).index_add(0, trepl.tensor([0]), x[:1]).item() == top


@pytest.mark.parametrize("name", UNSIGNED)
def test_random_integers_are_pytorchs(name):
    high = min(torch.iinfo(getattr(torch, name)).max + 1, 2**63 - 1)

    def draw(module, device):
        module.manual_seed(3)
        return module.randint(5, high, (50,), dtype=getattr(module, name))

    agree(draw, "cpu")


def test_random_integers_reach_the_top_of_uint64():
    trepl.manual_seed(0)
    x = trepl.empty(200, dtype=trepl.uint64)
    assert set(x.random_(2**64 - 3, 2**64).tolist()) == {2**64 - 3, 2**64 - 2, 2**64 - 1}
    assert 60 < (x.random_() >= 2**63).sum() < 140


@each_of(["uint64", "float8_e5m2"], quick=["float8_e5m2"])
def test_data_moves_bit_for_bit(name, device):
    values = values_of(name)
    x, bits = to_trepl(values, device), values.view(getattr(torch, f"int{8 * values.itemsize}"))

    def move(x, module):
        y = module.stack([x, x.flip(0)]).t().clone()
        y[[1, 3]] = y[[4, 0]]
        return module.cat([y[::2].flatten(), x.roll(3)])

    assert_same_bits(move(x, trepl), move(bits, torch).view(values.dtype))
    assert_same(x[::2].cpu(), values[::2], exact=True)


@pytest.mark.parametrize("name", SHELL)
def test_python_and_other_libraries_get_the_values(name):
    values = values_of(name)
    x = to_trepl(values, "cpu")
    np.testing.assert_equal(x.tolist(), values.tolist())
    assert_same(x[6].item(), values[6].item())
    assert_same(trepl.tensor(x.tolist(), dtype=x.dtype), values, exact=True)
    assert_same(trepl.full((2,), x[6].item(), dtype=x.dtype), values[6].expand(2), exact=True)
    for copied in (
        trepl.from_numpy(x.numpy()),
        trepl.frombuffer(bytearray(x.numpy().tobytes()), dtype=x.dtype),
        trepl.from_dlpack(torch.from_dlpack(x)),
        trepl.as_tensor(values),
        pickle.loads(pickle.dumps(x)),
        copy.deepcopy(x).share_memory_(),
        trepl.utils.data.default_collate(list(x.numpy())),
    ):
        assert_same_bits(copied, values)


def test_workers_send_them():
    tokens = np.array([[65535, 1], [40000, 2]], np.uint16)
    data = trepl.utils.data.TensorDataset(trepl.from_numpy(tokens), trepl.tensor([0.5, 3]).to(E4M3))
    [(first, second)] = trepl.utils.data.DataLoader(data, 2, num_workers=1)
    assert (first.dtype, first.tolist()) == (trepl.uint16, tokens.tolist())
    assert (second.dtype, second.tolist()) == (E4M3, [0.5, 3])


def test_printing():
    assert repr(trepl.tensor([2**64 - 1], dtype=trepl.uint64)).splitlines() == [
        " 18446744073709551615",
        "[torch.UInt64Tensor of size 1]",
    ]
    assert repr(trepl.tensor([0.3, 2]).to(E4M3)).split("\n") == [
        " 0.3125",
        " 2.0000",
        "[torch.Float8_e4m3fnTensor of size 2]",
    ]
    assert str(trepl.tensor(0.3).to(E4M3)) == "0.3125"


@pytest.mark.parametrize("name", FLOAT8)
def test_statistics_and_html(name):
    x = to_trepl(codes(name), "cpu").repeat(8, 1)
    assert repr(x).splitlines()[-2] == repr(x.float()).splitlines()[-2]
    narrow, wide = (tensor_bundle(printable_tensor(each))["text/html"] for each in (x, x.float()))
    assert narrow.replace(x.dtype._torch7_name, "Float") == wide


@pytest.mark.parametrize("suffix", ["pt", "safetensors", "t7", "npz"])
def test_files(suffix, device, tmp_path):
    path, names = tmp_path / f"x.{suffix}", UNSIGNED if suffix == "npz" else SHELL
    theirs = {name: values_of(name)[2:] for name in names}
    ours = to_trepl(theirs, device)
    trepl.save(ours, path)
    for name, loaded in trepl.load(path).items():
        assert loaded.device == ours[name].device
        assert_same_bits(loaded, theirs.pop(name))
    assert not theirs


@pytest.mark.parametrize("suffix", ["pt", "safetensors"])
def test_files_go_to_and_from_pytorch(suffix, tmp_path):
    path, theirs = tmp_path / f"x.{suffix}", {name: values_of(name) for name in SHELL}
    save, load = safetensors.torch.save_file, safetensors.torch.load_file
    if suffix == "pt":
        save, load = torch.save, torch.load
    save(theirs, path)
    ours = trepl.load(path)
    trepl.save(ours, path)
    back = load(path)
    for name in SHELL:
        assert_same_bits(ours[name], theirs[name])
        assert_same_bits(ours[name], back[name])


def test_numpys_files_refuse_float8(tmp_path):
    with pytest.raises(TensorTypeError, match="NumPy's files have no float8_e4m3fn"):
        trepl.save(trepl.ones(2, dtype=E4M3), tmp_path / "x.npy")


def test_gradients_pass_through_casts_rounded(device):
    def program(module, device):
        x = module.tensor([1.3, 2.0, -0.1], device=device, requires_grad=True)
        narrow = x.to(module.float8_e4m3fn)
        narrow.retain_grad()
        (narrow.float() * module.tensor([1.3, 1000, -3], device=device)).sum().backward()
        return x.grad, narrow.grad

    agree(program, device, exact=True)


def test_float8_compares_with_numbers():
    x = trepl.tensor([0.3, 448, math.nan]).to(E4M3)
    assert (x == 0.3).tolist() == (x == trepl.tensor(0.3)).tolist() == [True, False, False]
    assert (x < 1000).tolist() == (x < math.inf).tolist() == [True, True, False]
    assert not (x == 1000).any()


def test_a_refusal_names_the_operation_the_argument_and_the_cast():
    x, n = trepl.ones(3, dtype=E4M3), trepl.ones(2, dtype=trepl.uint64)
    eight, wide = "torch.Float8_e4m3fnTensor of size 3", "torch.UInt64Tensor of size 2"
    storage = "torch.float8_e4m3fn is only for storage and casts; cast with float() first"
    for call, message in (
        (lambda: x.mul_(2), f"mul_: {storage}: input is {eight}"),
        (lambda: x.softmax(0), f"softmax: {storage}: input is {eight}"),
        (lambda: trepl.randn(2, dtype=E4M3), f"randn: {storage}: dtype is torch.float8_e4m3fn"),
        (
            lambda: n.gcd(n),
            "gcd: this is not supported for torch.uint64; cast with long() first: "
            f"input is {wide}, other is {wide}",
        ),
        (
            lambda: trepl.cat([n, x.long()]),
            "cat: torch.uint64 and torch.int64 do not promote; cast with to() first: "
            f"tensors[0] is {wide}, tensors[1] is torch.LongTensor of size 3",
        ),
    ):
        with pytest.raises(TensorTypeError) as refusal:
            call()
        assert str(refusal.value) == message
    with pytest.raises(TensorTypeError, match="do not promote"):
        trepl.where(x == 1, x, x.long())
    with pytest.raises(TensorValueError, match="only for storage"):
        trepl.set_default_dtype(E4M3)
    assert x.tolist() == [1, 1, 1]


def test_a_hint_casts_with_to():
    x, n = trepl.ones(2, dtype=trepl.uint16), trepl.ones(2, dtype=trepl.uint8)
    with pytest.raises(TensorTypeError) as refusal:
        x.dot(n)
    hint = mismatch_hint("dot", refusal.value._mismatch, {id(x): "x", id(n): "n"}, None)
    assert hint == "n.to(torch.uint16) would have the dtype of x"


@pytest.mark.parametrize("name", ["complex64", "cfloat", "qint8"])
def test_the_dtypes_that_we_lack_are_refused_by_name(name):
    with pytest.raises(Exception, match=rf"zeros: .*(complex|quantised) tensors.*{name}"):
        trepl.zeros(1, dtype=getattr(trepl, name))


def test_replays_follow_the_numbers():
    x, y = trepl.tensor([2**63 + 1, 3], dtype=trepl.uint64), trepl.zeros(2, dtype=E4M3)
    for step in range(40):
        number = (step + 2, 2**63 + step, 2**64 - 1 - step)[step % 3 if step > 12 else 0]
        assert (x + number).tolist() == [(2**63 + 1 + number) % 2**64, (3 + number) % 2**64]
        assert (x < number).tolist() == [number > 2**63 + 1, number > 3]
        assert x.clone().fill_(number)[1].item() == number
        assert trepl.tensor([number], dtype=trepl.uint64).item() == number
        assert (x.to(trepl.uint16) * (step - 20)).tolist()[1] == 3 * (step - 20) % 2**16
        expected = torch.tensor(step * 1.1).to(torch.float8_e4m3fn).item()
        assert y.fill_(step * 1.1)[0].item() == expected
        assert (y == step * 1.1).all()


def test_fuse():
    x = trepl.tensor([65535, 2], dtype=trepl.uint16)
    assert trepl.fuse(lambda x: (x + 1) // 2 + x)(x).tolist() == [65535, 3]
    scale = trepl.fuse(lambda w: (w.float() * 1.1).to(E4M3).float() + 1)
    assert scale(trepl.tensor([1, 448]).to(E4M3)).tolist() == [2.125, 449]


def test_assert_close_compares_across_dtypes():
    x = trepl.tensor([1, 2])
    for element in (trepl.uint16, E4M3):
        trepl.testing.assert_close(x.to(element), x, check_dtype=False)
        with pytest.raises(AssertionError, match="Mismatched elements: 2"):
            trepl.testing.assert_close(x.to(element), x + 1, check_dtype=False)


def test_the_debug_modes_see_values():
    big = trepl.tensor([1.0, 1000.0])
    with trepl.debug.nan(), pytest.raises(NonFiniteError, match=r"e4m3fnuz\(1000\) is nan"):
        big.to(trepl.float8_e4m3fnuz)
    with trepl.debug.verify(), warnings.catch_warnings():
        warnings.simplefilter("error", CastWarning)
        x = trepl.tensor([40000, 1]).cuda().to(trepl.uint64)
        assert x.max().item() == 40000
        assert big.cuda().div(3).to(E4M3).float().tolist() == [0.34375, 320]
        with pytest.raises(CastWarning, match="int64 to uint16 changes 70000 into 4464"):
            trepl.tensor([40000, 70000]).to(trepl.uint16)


def test_a_kernel_takes_unsigned_pointers():
    library = trepl.cuda.compile("""
        __global__ void sum(unsigned short* a, unsigned* b, unsigned long long* c) {
          *c += *a + *b;
        }
        template <class T> __global__ void halve(T* x) { *x /= 2; }
    """)
    numbers = {"uint16": 60000, "uint32": 2**31, "uint64": 2**63}
    a, b, c = (trepl.tensor([numbers[x]], dtype=getattr(trepl, x), device="cuda") for x in UNSIGNED)
    library.sum[1, 1](a, b, c)
    library.halve[1, 1](c)
    assert c.item() == sum(numbers.values()) // 2
    with pytest.raises(TensorTypeError, match=r"use view\(torch.uint8\)"):
        library.halve[1, 1](trepl.empty(1, dtype=E4M3, device="cuda"))


def test_meta_tensors():
    x = trepl.empty(2, 3, device="meta").to(E4M3)
    assert (x.t().float().to(trepl.uint64) + 1).sort().values.shape == (3, 2)
    with pytest.raises(TensorTypeError, match="only for storage"):
        x + x


def test_casts_need_no_ml_dtypes():
    program = """if True:
        import sys, trepl
        assert trepl.ones(2).to(trepl.float8_e5m2).float().tolist() == [1, 1]
        assert "ml_dtypes" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)
