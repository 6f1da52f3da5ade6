-- Containers of parallel branches. Each has one strategy for its input, and one for its output.
-- A strategy has `split`, which gives each branch its part, and `merge`, which is its transpose.
local containers = require 'nn.containers'
local define = require 'nn.define'
local errors = require 'nn.errors'
local braced, memberText, utils = containers.braced, containers.memberText, nn.utils

local function showBranches(self)
   local lines = {'input'}
   for index = 1, #self.modules do
      local isLast = index == #self.modules
      lines[index + 1] = (isLast and '   `-> ' or '  |`-> ')
         .. memberText(self, index, isLast and '       ' or '  |    ')
   end
   table.insert(lines, '   ... -> output')
   return braced(self, lines)
end

local broadcast = {}

function broadcast.split(self, input)
   local parts = {}
   for index = 1, #self.modules do parts[index] = input end
   return parts
end

function broadcast.merge(self, gradInputs)
   local total
   for index = 1, #self.modules do
      local part = gradInputs[index] -- A first layer may have had its gradInput removed.
      if part then
         total = total and utils.recursiveAdd(total, part)
            or utils.recursiveCopy(self.gradInput, part)
      end
   end
   return total or self.gradInput
end

local asTable = {}

function asTable.split(self, parts, role)
   if not torch.isTensor(parts) then
      errors.requireTable(self, role, parts, role == 'input' and #self.modules or nil)
   end
   return parts
end

function asTable.merge(self, parts, field)
   local list = torch.type(self[field]) == 'table' and self[field] or {}
   for index = 1, math.max(#self.modules, #list) do list[index] = parts[index] end
   return list
end

local sliced = {}

function sliced.split(self, input)
   local count = input:size(self.inputDimension)
   if count ~= #self.modules then
      errors.fail(self, 'expected a slice for each of %d modules: input is %s', #self.modules,
         errors.describe(input))
   end
   local parts = {}
   for index = 1, count do parts[index] = input:select(self.inputDimension, index) end
   return parts
end

function sliced.merge(self, gradInputs, _, input)
   for index, part in ipairs(sliced.split(self, self.gradInput:resizeAs(input))) do
      part:copy(gradInputs[index])
   end
   return self.gradInput
end

local concat = {}

function concat.split(self, gradOutput)
   if not torch.isTensor(gradOutput) or not gradOutput:isSameSizeAs(self.output) then
      errors.fail(self, 'inconsistent tensor size: gradOutput is %s, output is %s',
         errors.describe(gradOutput), errors.describe(self.output))
   end
   local dimension, offset, parts = self.dimension or self.outputDimension, 1, {}
   for index, module in ipairs(self.modules) do
      local part = gradOutput
      for each, length in ipairs(module.output:size():totable()) do
         -- Only in a DepthConcat may the other sizes differ: a smaller output lies in the middle.
         local start = each == dimension and offset
            or math.floor((part:size(each) - length) / 2) + 1
         part = part:narrow(each, start, length)
      end
      parts[index], offset = part, offset + part:size(dimension)
   end
   return parts
end

function concat.merge(self, outputs)
   return define.run(self, 'JoinTable', 'forward', self.output, false, outputs, self.output,
      self.dimension or self.outputDimension, nil)
end

local centred = {split = concat.split}

function centred.merge(self, outputs)
   local size = torch.LongStorage(outputs[1]:dim()):fill(0)
   for _, output in ipairs(outputs) do
      for each, length in ipairs(output:size():totable()) do
         size[each] = each == self.dimension and size[each] + length
            or math.max(size[each], length)
      end
   end
   for index, part in ipairs(concat.split(self, self.output:resize(size):zero())) do
      part:copy(outputs[index])
   end
   return self.output
end

local function defineBranches(name, parentName, inward, outward, args)
   local class = define.class(name, parentName, {
      args = args,
      init = function(self)
         self.modules = {}
         if inward == asTable then self.gradInput = {} end
         if outward == asTable then self.output = {} end
      end,
   })
   class.__tostring__ = showBranches

   function class:updateOutput(input)
      local inputs, outputs = inward.split(self, input, 'input'), {}
      for index, module in ipairs(self.modules) do
         outputs[index] = module:updateOutput(inputs[index])
      end
      self.output = outward.merge(self, outputs, 'output')
      return self.output
   end

   for method, makesGradInput in pairs(containers.BACKWARD) do
      class[method] = function(self, input, gradOutput, scale)
         local inputs, gradOutputs =
            inward.split(self, input, 'input'), outward.split(self, gradOutput, 'gradOutput')
         local gradInputs = {}
         for index, module in ipairs(self.modules) do
            gradInputs[index] =
               module[method](module, inputs[index], gradOutputs[index], scale or 1)
            -- nn.Identity would hand on the nil, and its branch would be left out of the sum.
            if makesGradInput and not (gradOutputs[index] or gradInputs[index]) then
               errors.requireTable(self, 'gradOutput', gradOutput, #self.modules)
            end
         end
         if makesGradInput then
            self.gradInput = inward.merge(self, gradInputs, 'gradInput', input)
            return self.gradInput
         end
      end
   end
   -- As in Torch7, so that replacing the container's accGradParameters freezes it.
   if inward ~= broadcast then class.backward = nil end
end

defineBranches('Concat', 'nn.Container', broadcast, concat, {'dimension'})
defineBranches('DepthConcat', 'nn.Concat', broadcast, centred, {'dimension'})
defineBranches('ConcatTable', 'nn.Container', broadcast, asTable)
defineBranches('ParallelTable', 'nn.Container', asTable, asTable)
defineBranches('Parallel', 'nn.Container', sliced, concat, {'inputDimension', 'outputDimension'})
