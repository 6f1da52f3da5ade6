"""Lua's calls are replayed too, to the same bits."""

import pytest

import trepl as torch
from tests import replays
from tests.lua.test_nn_layers import CRITERIA, LAYERS, each
from trepl.core import replay
from trepl.lua.api import memory
from trepl.lua.errors import LuaError

pytestmark = pytest.mark.native

SETUP = """
require 'nn'; require 'optim'
torch.manualSeed(1)
model = nn.Sequential():add(nn.Linear(4, 5)):add(nn.BatchNormalization(5)):add(nn.Tanh())
model:add(nn.Dropout(0.2)):add(nn.Linear(5, 3)):add(nn.LogSoftMax())
criterion, data, labels = nn.ClassNLLCriterion(), torch.randn(20, 4), torch.LongTensor(20):random(3)
weights, gradient = model:getParameters()
state, buffer = {}, torch.Tensor()
function step(n)
   local x, y = data:narrow(1, n, 3 + n % 2), labels[{{n, n + 2 + n % 2}}]
   state.learningRate = 0.1 / n
   optim.adam(function()
      local loss = criterion:forward(model:forward(x), y)
      gradient:zero()
      model:backward(x, criterion:backward(model.output, y))
      return loss, gradient
   end, weights, state)
   data[n][2] = buffer:resize(n % 3 + 1):uniform():mul(n):add(n, data[n]:sub(1, n % 3 + 1)):sum()
   return weights:clone(), data:clone(), buffer:clone()
end
"""


def assert_replays_agree(lua, setup, step, count):
    """All that `step(n)` returns, or its error, is the same with replay as without."""

    def outcome(n):
        try:
            return replays.snapshot(step(n))
        except LuaError as error:
            return [str(error)]

    def run():
        torch.manual_seed(0)
        lua(f"require 'nn'; torch.manualSeed(1); {setup}")
        return [outcome(n) for n in range(1, count + 1)]

    with replay.suspended():
        wanted = run()
    assert len(wanted[0]) > 1, wanted[0]
    with replays.recording_at_once():
        for replayed, defined in zip(run(), wanted, strict=True):
            replays.assert_identical(replayed, defined)


def random(size):
    return torch.randn(size, dtype=torch.float64)


def test_training(lua):
    assert_replays_agree(lua, SETUP, lambda n: lua(f"return step({n})"), 12)


@pytest.mark.parametrize("part", range(4))
def test_each_layer_on_new_values(lua, part):
    for case in LAYERS.strip().split("\n")[part::4]:
        code, sizes, _ = case.split(" | ")

        def step(_, sizes=sizes):
            output = lua("return m:forward(x)", x=each(random, eval(sizes)))
            seeds = each(lambda tensor: random(tensor.shape), output)
            return output, lua("return m:backward(x, g, 0.5), x, m:parameters()", g=seeds)

        assert_replays_agree(lua, f"pooling = nn.SpatialMaxPooling(3, 2); m = nn.{code}", step, 3)


def test_each_criterion_on_new_values(lua):
    for case in CRITERIA.strip().split("\n"):
        code, target, _ = case.split(" | ")

        def step(n, target=target):
            x, values = torch.rand(2, 3, 4, dtype=torch.float64)
            classes = torch.randint(1, 5, (3,)) + 4 * (n == 5)  # The last are out of range.
            labels = torch.stack([torch.randperm(5)[:4] for _ in range(3)])
            signs = (values - 0.5).sign()
            names = {"values": values, "signs": signs, "classes": classes, "labels": labels}
            return lua("return m:forward(x, y), m:backward(x, y)", x=x, y=eval(target, names))

        assert_replays_agree(lua, f"w = torch.rand(4); m = nn.{code}", step, 5)


WITH_NUMBERS = """
x:add(v); x:add(v, y); x:csub(v); x:mul(v); x:div(v); x:fmod(v); x:remainder(v); x:pow(v)
torch.pow(v, x); x:lshift(v); x:rshift(v); x:cmax(v); x:cmin(v); x:clamp(v, 9); x:fill(v)
x:addcmul(v, y, y); x:addcdiv(v, y, y); x:lt(v); x:eq(v); x + v; v - x; x / v; x % v; x * v
torch.lerp(x:double(), y:double(), v); torch.atan2(v, 2); torch.abs(v); x:add(tostring(v))
x:bitand(v); x:addmm(v, y, y); x:resize(2, v); x:size(v); x:add(x:t(), v)
"""
NUMBERS = [2, 1, 3, 0.5, 2.5, 0, -1.5, -0.0, -3, 300, 2**40, 1e300, float("nan"), 2]


@pytest.mark.parametrize("kind", ["Float", "Byte", "Long"])
def test_numbers_that_change_from_call_to_call(lua, kind):
    for expression in replays.expressions(WITH_NUMBERS):
        if "bit" in expression and kind == "Float":
            continue

        def step(n, expression=expression):
            lua(f"x, y = torch.{kind}Tensor(2, 2):random(9), torch.{kind}Tensor(2, 2):random(9)")
            if "resize" in expression:  # Its new elements are unset.
                return lua(f"return ({expression}):fill(1)", v=min(NUMBERS[n - 1], 300))
            return lua(f"return {expression}, x", v=NUMBERS[n - 1])

        assert_replays_agree(lua, "", step, len(NUMBERS))


def test_a_training_step_runs_no_definition(lua):
    lua(SETUP)
    step = "model:backward(x, criterion:backward(model:forward(x), y)); weights:add(-v, gradient)"
    lua("model:remove(4); x, y = data:narrow(1, 1, 3), labels:narrow(1, 1, 3)")
    with replays.recording_at_once():
        for rate in (0.1, 0.2, 0.3):
            lua(step, v=rate)
        assert replays.is_replayed(lua, step, v=0.4)


def test_the_collector_hears_of_every_tensor_that_grows(lua, monkeypatch):
    sizes = []
    monkeypatch.setattr(memory.pressure, "add", sizes.append)
    with replays.recording_at_once():
        lua("for _ = 1, 5 do torch.Tensor():resize(10) end")
    assert sizes.count(80) == 5


def test_a_replayed_call_fails_as_it_did_at_first(lua):
    lua("x = torch.range(1, 4)")
    with replays.recording_at_once():
        message = lua.fails("return x[5]")
        assert [lua(f"return x[{n}]") for n in (1, 2, 3, 4)] == [1, 2, 3, 4]
        assert lua.fails("return x[5]") == message
        lua("y = x + x")
        assert replays.is_replayed(lua, "y = x + x")
