-- Containers of one module.
local containers = require 'nn.containers'
local define = require 'nn.define'
local errors = require 'nn.errors'
local Container = nn.Container

-- Bottle folds the leading dimensions into one, for a module that takes only `nInputDim`.
local Bottle = define.class('Bottle', 'nn.Container', {
   args = {{'module'}, {'nInputDim', 2}, {'nOutputDim', like = 'nInputDim'}},
   init = function(self, module)
      self.module, self.modules = nil, {}
      self:add(module)
   end,
})

local function folded(self, tensor, input)
   local extra = input:dim() - self.nInputDim
   if extra < 1 then return tensor end
   return tensor:contiguous():view(-1, unpack(tensor:size():totable(), extra + 2))
end

function Bottle:updateOutput(input)
   local output = self.modules[1]:updateOutput(folded(self, input, input))
   if input:dim() <= self.nInputDim then return self.output:set(output) end
   local sizes = {unpack(input:size():totable(), 1, input:dim() - self.nInputDim + 1)}
   for dimension = 2, output:dim() do table.insert(sizes, output:size(dimension)) end
   return self.output:view(output:contiguous(), unpack(sizes))
end

for method, makesGradInput in pairs(containers.BACKWARD) do
   Bottle[method] = function(self, input, gradOutput, scale)
      local module = self.modules[1]
      local gradInput = module[method](module, folded(self, input, input),
         folded(self, gradOutput, input), scale or 1)
      if makesGradInput then
         self.gradInput = gradInput and gradInput:contiguous():viewAs(input)
         return self.gradInput
      end
   end
end

-- MapTable runs a copy of the module on each item of a table.
local MapTable = define.class('MapTable', 'nn.Container', {
   args = {{'module'}, {'shared', true}},
   init = function(self, module)
      self.module, self.modules, self.output, self.gradInput = nil, {}, {}, {}
      if module then self:add(module) end
   end,
})

function MapTable:add(module)
   if self.module then errors.fail(self, 'it holds a module already') end
   self.module = Container.add(self, module):get(1)
   return self
end

local function extend(self, count)
   local shared = self.shared and {'weight', 'bias', 'gradWeight', 'gradBias'} or {}
   for index = #self.modules + 1, count do
      self.modules[index] = self.module:clone(unpack(shared))
   end
end

function MapTable:resize(count)
   extend(self, count)
   for index = #self.modules, count + 1, -1 do self.modules[index] = nil end
end

local function mapped(self, method, input, gradOutput, scale)
   errors.requireTable(self, 'input', input)
   extend(self, #input)
   local results = {}
   for index, item in ipairs(input) do
      local module = self.modules[index]
      results[index] = module[method](module, item, gradOutput and gradOutput[index], scale)
   end
   return results
end

function MapTable:updateOutput(input)
   self.output = mapped(self, 'updateOutput', input)
   return self.output
end

for method, makesGradInput in pairs(containers.BACKWARD) do
   MapTable[method] = function(self, input, gradOutput, scale)
      local gradInput = mapped(self, method, input, gradOutput, scale or 1)
      if makesGradInput then
         self.gradInput = gradInput
         return gradInput
      end
   end
end

function MapTable:updateParameters(rate)
   if self.shared then return self.module:updateParameters(rate) end
   return Container.updateParameters(self, rate)
end

function MapTable:clearState()
   if self.shared then self:resize(1) end
   return Container.clearState(self)
end

function MapTable:__tostring__()
   if not self.module then return torch.type(self) .. ' { }' end
   return containers.braced(self, {(tostring(self.module):gsub('\n', '\n        '))})
end
