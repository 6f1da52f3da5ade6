"""Lua's calls are replayed too, to the same bits."""

import pytest

from tests import replays
from trepl.core import replay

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


def test_training(lua):
    def train():
        lua(SETUP)
        return replays.snapshot([lua(f"return step({n})") for n in range(1, 13)])

    with replay.suspended():
        wanted = train()
    with replays.recording_at_once():
        replays.assert_identical(train(), wanted)


def test_a_replayed_call_fails_as_it_did_at_first(lua):
    lua("x = torch.range(1, 4)")
    with replays.recording_at_once():
        message = lua.fails("return x[5]")
        assert [lua(f"return x[{n}]") for n in (1, 2, 3, 4)] == [1, 2, 3, 4]
        assert lua.fails("return x[5]") == message
        lua("y = x + x")
        assert replays.is_replayed(lua, "y = x + x")
