local errors = require 'nn.errors'
local flattening = require 'nn.flattening'
local Module = torch.class('nn.Module')

function Module:__init()
   self.output, self.gradInput = torch.Tensor(), torch.Tensor()
   self._type = self.output:type()
end

-- What a subclass defines.

function Module:updateOutput() return self.output end
function Module:updateGradInput() return self.gradInput end
function Module:accGradParameters() end
function Module:reset() end

-- The passes.

function Module:forward(input) return (self:updateOutput(input)) end

function Module:backward(input, gradOutput, scale)
   if not (self._backwardAtOnce and self:_backwardAtOnce(input, gradOutput, scale or 1)) then
      self:updateGradInput(input, gradOutput)
      self:accGradParameters(input, gradOutput, scale or 1)
   end
   return self.gradInput
end

function Module:__call__(input, gradOutput)
   self:forward(input)
   if not gradOutput then return self.output end
   self:backward(input, gradOutput)
   return self.output, self.gradInput
end

function Module:backwardUpdate(input, gradOutput, rate)
   self:updateGradInput(input, gradOutput)
   self:accUpdateGradParameters(input, gradOutput, rate)
   return self.gradInput
end

function Module:accUpdateGradParameters(input, gradOutput, rate)
   local update = self.shared and self.sharedAccUpdateGradParameters
      or self.defaultAccUpdateGradParameters
   update(self, input, gradOutput, rate)
end

-- The gradient fields point at the parameters, so accumulating applies the step.
function Module:defaultAccUpdateGradParameters(input, gradOutput, rate)
   local gradWeight, gradBias = self.gradWeight, self.gradBias
   self.gradWeight, self.gradBias = self.weight, self.bias
   local succeeded, problem = pcall(self.accGradParameters, self, input, gradOutput, -rate)
   self.gradWeight, self.gradBias = gradWeight, gradBias
   if not succeeded then error(problem, 0) end
end

function Module:sharedAccUpdateGradParameters(input, gradOutput, rate)
   self:zeroGradParameters()
   self:accGradParameters(input, gradOutput, 1)
   self:updateParameters(rate)
end

function Module:training() self.train = true end
function Module:evaluate() self.train = false end

-- Parameters.

function Module:parameters()
   if self.weight then
      return {self.weight, self.bias}, {self.gradWeight, self.bias and self.gradBias}
   end
   if self.bias then return {self.bias}, {self.gradBias} end
end

function Module:zeroGradParameters()
   local _, gradients = self:parameters()
   for _, gradient in ipairs(gradients or {}) do gradient:zero() end
end

function Module:updateParameters(rate)
   if not tonumber(rate) then errors.fail(self, 'updateParameters needs a learning rate') end
   local parameters, gradients = self:parameters()
   for index, parameter in ipairs(parameters or {}) do parameter:add(-rate, gradients[index]) end
end

Module.flatten = flattening.flatten

function Module:getParameters()
   local parameters, gradients = self:parameters()
   local offsets, gradientOffsets =
      flattening.plan(parameters or {}), flattening.plan(gradients or {})
   for index, offset in pairs(offsets) do
      if gradientOffsets[index] ~= offset then
         local fix = 'share gradWeight and gradBias wherever weight and bias are shared'
         errors.fail(self, 'parameter %d and its gradient are misaligned: %s', index, fix)
      end
   end
   return Module.flatten(parameters), Module.flatten(gradients)
end

function Module:share(other, ...)
   for _, name in ipairs{...} do
      if self[name] ~= nil then
         self[name]:set(other[name])
         self.shared, other.shared = true, true
      end
   end
   return self
end

-- Copies and types.

function Module:clone(...)
   local file = torch.MemoryFile():binary()
   file:writeObject(self)
   local copy = file:seek(1):readObject()
   file:close()
   if ... then copy:share(self, ...) end
   return copy
end

function Module:type(typeName, cache)
   if not typeName then return self._type end
   cache = cache or {}
   for key, value in pairs(self) do self[key] = nn.utils.recursiveType(value, typeName, cache) end
   self._type = typeName
   return self
end

for method, kind in pairs{
   float = 'Float', double = 'Double', cuda = 'Cuda', cudaDouble = 'CudaDouble',
   cudaHalf = 'CudaHalf',
} do
   Module[method] = function(self, ...) return self:type('torch.' .. kind .. 'Tensor', ...) end
end

function Module:write(file)
   local fields = {}
   for key, value in pairs(self) do fields[key] = value end
   file:writeObject(fields)
end

function Module:read(file)
   for key, value in pairs(file:readObject()) do self[key] = value end
end

function Module:clearState() return nn.utils.clear(self, 'output', 'gradInput') end

-- The tree of modules.

function Module:apply(visit)
   visit(self)
   for _, module in ipairs(self.modules or {}) do module:apply(visit) end
end

function Module:replace(substitute)
   local replacement = substitute(self)
   for index, module in ipairs(self.modules or {}) do
      self.modules[index] = module:replace(substitute)
   end
   return replacement
end

function Module:listModules()
   local modules = {}
   self:apply(function(module) table.insert(modules, module) end)
   return modules
end

function Module:findModules(className, container)
   local found, containers = {}, {}
   local function search(module, holder)
      if torch.typename(module) == className then
         table.insert(found, module)
         table.insert(containers, holder)
      end
      for _, member in ipairs(module.modules or {}) do search(member, module) end
   end
   search(self, container or self)
   return found, containers
end
