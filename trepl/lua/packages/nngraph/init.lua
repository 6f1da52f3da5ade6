require 'nn'
require 'graph'
nngraph = {}

local Node = require 'nngraph.Node'
require 'nngraph.gModule'
require 'nngraph.ModuleFromCriterion'

-- From here on, calling a module makes a node: nn.Tanh()(x), or x - nn.Tanh(), or -nn.Identity().
function nn.Module:__call__(...)
   local fail, inputs = require('nn.errors').fail, ...
   if select('#', ...) > 1 then fail(self, 'several inputs go in one table: {first, second}') end
   if torch.type(inputs) ~= 'table' then inputs = {inputs} end
   if select('#', ...) == 1 and next(inputs) == nil then
      fail(self, 'the input is nil or an empty table; a node without inputs takes no argument')
   end
   return Node.withInputs({module = self}, Node.checked(self, 'inputs', inputs))
end

function nn.Criterion:__call__(...) return nn.ModuleFromCriterion(self)(...) end
function nn.Module:__unm__() return self() end
function nn.Module.__sub__(inputs, module) return module(inputs) end
Node.__sub__ = nn.Module.__sub__

-- Names each unnamed node after the caller's local variable that holds it.
function nngraph.annotateNodes()
   for index = 1, math.huge do
      local name, value = debug.getlocal(2, index)
      if not name then return end
      if torch.typename(value) == 'nngraph.Node' and not value.data.annotations.name then
         value:annotate{name = name}
      end
   end
end

-- In Torch7 this draws the graph at an error. Here every error names its node.
function nngraph.setDebug() end

return nngraph
