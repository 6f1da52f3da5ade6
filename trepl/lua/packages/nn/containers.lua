-- Modules made of modules.
local define = require 'nn.define'
local errors = require 'nn.errors'
local utils = nn.utils

local Container, Module = torch.class('nn.Container', 'nn.Module')

function Container:__init()
   Module.__init(self)
   self.modules = {}
end

local function checked(self, module)
   if not (torch.typename(module) and module.updateOutput) then
      errors.refuse(self, 'expected a module, such as nn.Tanh(): got %s', errors.describe(module))
   end
   return module
end

function Container:add(module)
   table.insert(self.modules, checked(self, module))
   return self
end

function Container:get(index) return self.modules[index] end
function Container:size() return #self.modules end
function Container:rethrowErrors(module, _, method, ...) return (module[method](module, ...)) end

function Container:applyToModules(visit)
   for _, module in ipairs(self.modules) do visit(module) end
end

-- The methods that go to every member, and whether they then apply to the container itself.
for method, toItself in pairs{
   zeroGradParameters = false, updateParameters = false, reset = false,
   training = true, evaluate = true, clearState = true,
} do
   Container[method] = function(self, argument)
      self:applyToModules(function(module) module[method](module, argument) end)
      if toItself then return Module[method](self) end
   end
end

function Container:share(other, ...)
   for index, module in ipairs(self.modules) do module:share(other.modules[index], ...) end
   return self
end

function Container:parameters()
   local parameters, gradients = {}, {}
   for _, module in ipairs(self.modules) do
      local own, ownGradients = module:parameters()
      for _, parameter in ipairs(own or {}) do table.insert(parameters, parameter) end
      for _, gradient in ipairs(ownGradients or {}) do table.insert(gradients, gradient) end
   end
   return parameters, gradients
end

local function memberText(self, index, indent)
   return ('(%d): %s'):format(index, (tostring(self.modules[index]):gsub('\n', '\n  ' .. indent)))
end

local function braced(self, lines) return torch.type(self) .. ' {\n  ' .. table.concat(lines, '\n  ') .. '\n}' end

local Sequential = torch.class('nn.Sequential', 'nn.Container')

local function adoptEnds(self)
   local first, last = self.modules[1], self.modules[#self.modules]
   if not first then return utils.clear(self, 'output', 'gradInput') end
   self.gradInput, self.output = first.gradInput, last.output
   return self
end

local function checkedIndex(self, index, limit)
   index = index or limit
   if index < 1 or index > limit then errors.refuse(self, 'index %d is out of range 1 to %d', index, limit) end
   return index
end

function Sequential:add(module) return adoptEnds(Container.add(self, module)) end

function Sequential:insert(module, index)
   table.insert(self.modules, checkedIndex(self, index, #self.modules + 1), checked(self, module))
   adoptEnds(self)
end

function Sequential:remove(index)
   table.remove(self.modules, checkedIndex(self, index, #self.modules))
   adoptEnds(self)
end

function Sequential:__len__() return #self.modules end

function Sequential:updateOutput(input)
   for _, module in ipairs(self.modules) do input = module:updateOutput(input) end
   self.output = input
   return input
end

-- The backward methods, and whether each makes a gradInput.
local BACKWARD = {backward = true, updateGradInput = true, accGradParameters = false, accUpdateGradParameters = false}

for method, makesGradInput in pairs(BACKWARD) do
   Sequential[method] = function(self, input, gradOutput, scale)
      for index = #self.modules, 1, -1 do
         local module, previous = self.modules[index], self.modules[index - 1]
         local gradInput = module[method](module, previous and previous.output or input, gradOutput, scale or 1)
         if makesGradInput then gradOutput = gradInput else gradOutput = module.gradInput end
      end
      if makesGradInput then
         self.gradInput = gradOutput
         return gradOutput
      end
   end
end

function Sequential:__tostring__()
   local lines = {'[input -> '}
   for index = 1, #self.modules do
      lines[1], lines[index + 1] = lines[1] .. '(' .. index .. ') -> ', memberText(self, index, '')
   end
   lines[1] = lines[1] .. 'output]'
   return braced(self, lines)
end

local function showBranches(self)
   local lines = {'input'}
   for index = 1, #self.modules do
      local isLast = index == #self.modules
      lines[index + 1] = (isLast and '   `-> ' or '  |`-> ') .. memberText(self, index, isLast and '       ' or '  |    ')
   end
   table.insert(lines, '   ... -> output')
   return braced(self, lines)
end

-- A container of branches is a way to share out the input and a way to combine the outputs.
-- Each way has `split`, which gives a branch its part, and `merge`, which is its transpose.

local whole = {}

function whole.split(self, input)
   local parts = {}
   for index = 1, #self.modules do parts[index] = input end
   return parts
end

function whole.merge(self, gradInputs)
   local total
   for index = 1, #self.modules do
      local part = gradInputs[index] -- A first layer may have had its gradInput removed.
      if part then total = total and utils.recursiveAdd(total, part) or utils.recursiveCopy(self.gradInput, part) end
   end
   return total or self.gradInput
end

local listed = {}

function listed.split(self, parts, role)
   if not torch.isTensor(parts) then errors.requireTable(self, role, parts, role == 'input' and #self.modules or nil) end
   return parts
end

function listed.merge(self, parts, field)
   local list = torch.type(self[field]) == 'table' and self[field] or {}
   for index = 1, math.max(#self.modules, #list) do list[index] = parts[index] end
   return list
end

local sliced = {}

function sliced.split(self, input)
   local count = input:size(self.inputDimension)
   if count ~= #self.modules then
      errors.refuse(self, 'expected a slice for each of %d modules: input is %s', #self.modules, errors.describe(input))
   end
   local parts = {}
   for index = 1, count do parts[index] = input:select(self.inputDimension, index) end
   return parts
end

function sliced.merge(self, gradInputs, _, input)
   for index, part in ipairs(sliced.split(self, self.gradInput:resizeAs(input))) do part:copy(gradInputs[index]) end
   return self.gradInput
end

local joined = {}

function joined.split(self, gradOutput)
   if not torch.isTensor(gradOutput) or not gradOutput:isSameSizeAs(self.output) then
      errors.refuse(self, 'inconsistent tensor size: gradOutput is %s, output is %s',
         errors.describe(gradOutput), errors.describe(self.output))
   end
   local dimension, offset, parts = self.dimension or self.outputDimension, 1, {}
   for index, module in ipairs(self.modules) do
      local part = gradOutput
      for each, length in ipairs(module.output:size():totable()) do
         -- Only in a DepthConcat may the other sizes differ: a smaller output lies in the middle.
         local start = each == dimension and offset or math.floor((part:size(each) - length) / 2) + 1
         part = part:narrow(each, start, length)
      end
      parts[index], offset = part, offset + part:size(dimension)
   end
   return parts
end

function joined.merge(self, outputs)
   return define.run(self, 'forward', self.output, 'JoinTable', false, outputs,
      self.output, self.dimension or self.outputDimension, nil)
end

local centred = {split = joined.split}

function centred.merge(self, outputs)
   local size = torch.LongStorage(outputs[1]:dim()):fill(0)
   for _, output in ipairs(outputs) do
      for each, length in ipairs(output:size():totable()) do
         size[each] = each == self.dimension and size[each] + length or math.max(size[each], length)
      end
   end
   for index, part in ipairs(joined.split(self, self.output:resize(size):zero())) do part:copy(outputs[index]) end
   return self.output
end

local function defineBranches(name, parentName, inward, outward, takes)
   local class = define.class(name, parentName, {takes = takes, init = function(self)
      self.modules = {}
      if inward == listed then self.gradInput = {} end
      if outward == listed then self.output = {} end
   end})
   class.__tostring__ = showBranches

   function class:updateOutput(input)
      local inputs, outputs = inward.split(self, input, 'input'), {}
      for index, module in ipairs(self.modules) do outputs[index] = module:updateOutput(inputs[index]) end
      self.output = outward.merge(self, outputs, 'output')
      return self.output
   end

   for method, makesGradInput in pairs(BACKWARD) do
      class[method] = function(self, input, gradOutput, scale)
         local inputs, gradOutputs = inward.split(self, input, 'input'), outward.split(self, gradOutput, 'gradOutput')
         local gradInputs = {}
         for index, module in ipairs(self.modules) do
            gradInputs[index] = module[method](module, inputs[index], gradOutputs[index], scale or 1)
         end
         if makesGradInput then
            self.gradInput = inward.merge(self, gradInputs, 'gradInput', input)
            return self.gradInput
         end
      end
   end
   -- As in Torch7, so that replacing the container's accGradParameters freezes it.
   if inward ~= whole then class.backward = nil end
end

defineBranches('Concat', 'nn.Container', whole, joined, {'dimension'})
defineBranches('DepthConcat', 'nn.Concat', whole, centred, {'dimension'})
defineBranches('ConcatTable', 'nn.Container', whole, listed)
defineBranches('ParallelTable', 'nn.Container', listed, listed)
defineBranches('Parallel', 'nn.Container', sliced, joined, {'inputDimension', 'outputDimension'})
