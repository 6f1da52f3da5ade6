"""Numbers between Lua and Python, and indices that are held as floats."""

import math

import pytest

import trepl as torch
from trepl.lua.errors import ArgError

EXTREMES = ["-0.0", "0", "1 / 0", "-1 / 0", "0 / 0", "2^53 + 2", "2^63", "-2^63", "2^64", "5e-324"]
CROSSINGS = [
    "torch.Tensor{v}[1]",
    "torch.Tensor{{1, v}}:totable()[1][2]",
    "torch.Storage{v}[1]",
    "torch.Tensor(2):fill(v)[1]",
    "torch.Tensor(2):fill(('%.17g'):format(v))[1]",
    "(torch.ones(2) * v)[1]",
    "torch.ones(2):apply(function() return v end)[1]",
    "(function(x) x[1] = v return x[1] end)(torch.ones(2))",
    "torch.deserialize(torch.serialize({v}))[1]",
    "torch.deserialize(torch.serialize(v, 'ascii'))",
    "torch.deserialize(torch.serialize(torch.Tensor{v}, 'ascii'))[1]",
    "(function(f) f:writeDouble(v) return f:seek(1):readDouble() end)(torch.MemoryFile())",
    "nn.MulConstant(v):forward(torch.ones(1))[1]",
]


@pytest.mark.parametrize("crossing", CROSSINGS)
def test_a_number_comes_back_as_it_went(lua, crossing):
    lua("require 'nn'")
    for number in EXTREMES:
        went, came = lua(f"v = {number} return ('%a'):format(v), ('%a'):format({crossing})")
        assert came == went, number


def test_python_gets_the_sign_of_zero(lua):
    alone, listed, named = lua("return -0.0, {0, -0.0}, {a = -0.0}")
    assert [math.copysign(1, each) for each in (alone, *listed, named["a"])] == [-1, 1, -1, -1]


def test_negative_zero_will_do_for_an_integer(lua):
    assert lua("""
        require 'nn'
        local zero, image = math.ceil(-0.5), torch.ones(1, 2, 2)
        return torch.LongTensor{3}:pow(zero)[1], image[1]:tril(zero):sum(),
           nn.SpatialZeroPadding(zero, zero, zero, 1):forward(image):size(2),
           nn.SpatialMaxPooling(2, 2, 1, 1, zero, zero):forward(image):sum()
    """) == (1, 3, 3, 1)


def test_a_range_goes_past_the_largest_long(lua):
    assert lua("return torch.range(2^62, 3 * 2^62, 2^62):totable()") == [2**62, 2**63, 3 * 2**62]


def test_a_large_int_is_a_double_or_is_refused(lua):
    assert lua("return n == 2^70", n=2**70)
    for inexact in (2**53 + 1, [{"a": -(10**400)}]):
        with pytest.raises(ArgError, match="would round"):
            lua.runtime.bridge.to_lua(inexact, exactly=True)


# `x` has `n` elements, of which the one at `k` is 7, and `index` is {k} as a float.
USES = {
    "x:index(1, index)[1]": 7,
    "x:gather(1, index)[1]": 7,
    "x:indexFill(1, index, 3)[k]": 3,
    "x:indexCopy(1, index, x.new{3})[k]": 3,
    "x:indexAdd(1, index, x.new{3})[k]": 10,
    "x:scatter(1, index, 3)[k]": 3,
    "nn.Index(1):cuda():forward{x, index}[1]": 7,
    "nn.OneHot(n):cuda():forward(index)[1][k]": 1,
    "nn.ClassNLLCriterion():cuda():forward(x, index)": -7,
}


@pytest.mark.slow
def test_a_cuda_tensor_serves_as_an_index_below_2_to_the_24(lua):
    lua("require 'cunn'; n = 2^24 + 2; x = torch.CudaTensor(n)")
    for use, expected in USES.items():
        lua("k = 2^24 + 1; index = torch.LongTensor{k}:cuda()")
        message = lua.fails(f"return {use}")
        assert "index 16777216 may have been rounded" in message and ":cudaLong()" in message
        assert lua(f"k = 2^24 - 1; x[k] = 7; index:fill(k); return ({use})") == expected
    assert lua("k = 2^24 + 1; x[k] = 5; return x:index(1, torch.LongTensor{k}:cudaLong())[1]") == 5


@pytest.mark.parametrize(
    "use",
    [
        "nn.LookupTable(n, 1):forward(index)",
        "nn.LookupTable(n, 1):accGradParameters(index, torch.ones(1, 1))",
        "nn.CrossEntropyCriterion():forward(torch.ones(n), index)",
        "nn.SpatialClassNLLCriterion():forward(torch.ones(1, n, 1, 1), index:view(1, 1, 1))",
        "nn.MultiMarginCriterion():forward(torch.ones(n), index)",
        "nn.MultiLabelMarginCriterion():forward(torch.ones(n), index:expand(n))",
        "optim.ConfusionMatrix(n):batchAdd(index, index)",
    ],
)
def test_a_half_serves_as_an_index_while_it_is_exact(lua, use):
    lua("require 'nn'; require 'optim'")
    halves = {k: torch.tensor([k]).half() for k in (2047, 2048, 2049)}
    assert "index 2048 may have been rounded" in lua.fails(use, n=2050, index=halves[2049])
    lua(use, n=2050, index=halves[2047])
    lua(use, n=2048, index=halves[2048])  # No other place rounds to it.


def test_indices_are_not_returned_in_a_type_that_would_round_them(lua):
    assert "holds indices only up to 16777216" in lua.fails(
        "torch.FloatTensor():randperm(2^24 + 1)"
    )
    assert "only up to 255" in lua.fails("torch.ByteTensor():randperm(256)")
    assert "only up to 2048" in lua.fails(
        "torch.multinomialAlias(torch.HalfTensor(1), torch.multinomialAliasSetup(torch.ones(2049)))"
    )
    assert lua("return torch.HalfTensor():randperm(2048):long():sum()") == 2048 * 2049 // 2
