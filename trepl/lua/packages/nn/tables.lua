-- Layers that take or give a table of tensors.
local define = require 'nn.define'
local errors = require 'nn.errors'
local layer, utils = define.layer, nn.utils

local function takesTable(self) self.gradInput = {} end

for name, args in pairs{
   CAddTable = {{'inplace', false}},
   CSubTable = {},
   CMulTable = {},
   CDivTable = {},
   CMaxTable = {},
   CMinTable = {},
   Index = {'dimension'},
   DotProduct = {},
   CosineDistance = {},
   PairwiseDistance = {{'norm', 2}},
   MM = {{'transA', false}, {'transB', false}},
   MV = {{'trans', false}},
} do
   layer(name, {args = args, init = takesTable})
end

layer('SplitTable', {args = {'dimension', {'nInputDims'}}})
layer('JoinTable', {
   args = {'dimension', {'nInputDims'}},
   init = function(self)
      self.gradInput, self.size = {}, torch.LongStorage()
   end,
})

-- The rest hand tensors on, and compute nothing.

local Identity = torch.class('nn.Identity', 'nn.Module')

function Identity:updateOutput(input)
   self.output = input
   return input
end

function Identity:updateGradInput(_, gradOutput)
   self.gradInput = gradOutput
   return gradOutput
end

local function zeroGradInput(self, input)
   self.gradInput = utils.recursiveFill(utils.recursiveResizeAs(self.gradInput, input), 0)
   return self.gradInput
end

local SelectTable = define.class('SelectTable', 'nn.Module', {
   args = {{'index'}},
   init = takesTable,
   repr = {'(%s)', 'index'},
})

local function keyIn(self, input)
   errors.requireTable(self, 'input', input)
   local key = type(self.index) == 'number' and self.index < 0 and #input + self.index + 1
      or self.index
   if input[key] == nil then
      errors.fail(self, 'index %s is out of range for %s', tostring(self.index),
         errors.describe(input))
   end
   return key
end

function SelectTable:updateOutput(input)
   self.output = input[keyIn(self, input)]
   return self.output
end

function SelectTable:updateGradInput(input, gradOutput)
   local key = keyIn(self, input)
   utils.recursiveAdd(zeroGradInput(self, input)[key], gradOutput)
   return self.gradInput
end

local NarrowTable = define.class('NarrowTable', 'nn.Module',
   {args = {'offset', {'length', 1}}, init = takesTable})

function NarrowTable:updateOutput(input)
   local last = self.offset + self.length - 1
   errors.requireTable(self, 'input', input, last)
   self.output = {unpack(input, self.offset, last)}
   return self.output
end

function NarrowTable:updateGradInput(input, gradOutput)
   errors.requireTable(self, 'gradOutput', gradOutput, self.length)
   zeroGradInput(self, input)
   for index = 1, self.length do
      utils.recursiveAdd(self.gradInput[self.offset + index - 1], gradOutput[index])
   end
   return self.gradInput
end

local FlattenTable = define.class('FlattenTable', 'nn.Module', {init = takesTable})

-- The structure of `nested`, with what `visit` makes of each tensor, in order.
local function mapped(nested, visit)
   if torch.type(nested) ~= 'table' then return visit(nested) end
   local result = {}
   for index, item in ipairs(nested) do result[index] = mapped(item, visit) end
   return result
end

function FlattenTable:updateOutput(input)
   errors.requireTable(self, 'input', input)
   self.output = torch.type(self.output) == 'table' and self.output or {}
   for index in ipairs(self.output) do self.output[index] = nil end
   mapped(input, function(tensor) table.insert(self.output, tensor) end)
   return self.output
end

function FlattenTable:updateGradInput(input, gradOutput)
   errors.requireTable(self, 'gradOutput', gradOutput, #self.output)
   local count = 0
   self.gradInput = mapped(input, function()
      count = count + 1
      return gradOutput[count]
   end)
   return self.gradInput
end
