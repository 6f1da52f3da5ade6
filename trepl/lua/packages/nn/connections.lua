-- A convolution whose kernels each join one input plane to one output plane, as in LeNet.
-- A table of connections has a row {from, to} for each kernel.
local define = require 'nn.define'
local errors = require 'nn.errors'
local weighted = require 'nn.weighted'

-- `sourcesOf(to)` lists the input planes of an output plane.
local function connections(outputs, sourcesOf)
   local rows = {}
   for to = 1, outputs do
      for _, from in ipairs(sourcesOf(to)) do table.insert(rows, {from, to}) end
   end
   return torch.Tensor(rows)
end

nn.tables = {}

function nn.tables.full(inputs, outputs)
   return connections(outputs, function() return torch.range(1, inputs):totable() end)
end

function nn.tables.oneToOne(planes)
   return connections(planes, function(to) return {to} end)
end

-- The input planes are drawn `fanIn` at a time, and shuffled again when too few are left.
function nn.tables.random(inputs, outputs, fanIn)
   local shuffled, used = torch.randperm(inputs), 0
   return connections(outputs, function()
      local sources = shuffled:narrow(1, used + 1, fanIn):totable()
      used = used + fanIn
      if used + fanIn > inputs then shuffled, used = torch.randperm(inputs), 0 end
      return sources
   end)
end

local Map = define.layer('SpatialConvolutionMap', {
   args = {{'connTable'}, 'kW', 'kH', {'dW', 1}, {'dH', 1}},
   init = function(self, rows)
      if not (torch.isTensor(rows) and rows:dim() == 2 and rows:size(2) == 2) then
         errors.fail(self, 'expected connections, as from nn.tables.full: got %s',
            errors.describe(rows))
      end
      self.nInputPlane, self.nOutputPlane = unpack(rows:max(1)[1]:totable())
      weighted.allocate(self, {rows:size(1), self.kH, self.kW}, {self.nOutputPlane})
   end,
})

function Map:reset(deviation)
   local targets = self.connTable:select(2, 2)
   local function draw(values, to)
      local bound = weighted.bound(deviation, self.kW * self.kH * targets:eq(to):sum())
      values:uniform(-bound, bound)
   end
   for kernel, to in ipairs(targets:totable()) do draw(self.weight[kernel], to) end
   for to = 1, self.nOutputPlane do draw(self.bias:narrow(1, to, 1), to) end
end
