-- Layers that rearrange or reduce a tensor.
local define = require 'nn.define'
local errors = require 'nn.errors'
local describe, layer, fail = errors.describe, define.layer, errors.fail

local function joined(size, separator)
   return '(' .. table.concat(size:totable(), separator) .. ')'
end

local function product(size)
   local count = 1
   for _, each in ipairs(size:totable()) do count = count * each end
   return count
end

local View = layer('View', {
   init = function(self, ...) self:resetSize(...) end,
   repr = function(self) return joined(self.size, ', ') end,
})

function View:resetSize(...)
   local size, free = define.sizes(self, ...), 0
   for _, each in ipairs(size:totable()) do free = free - math.min(each, 0) end
   if free > 1 then
      fail(self, 'one size may be -1, and none lower: got %s', joined(size, ', '))
   end
   self.size, self.numElements = size, math.abs(product(size))
   return self
end

layer('Reshape', {
   init = function(self, ...)
      local sizes = {...}
      if type(sizes[#sizes]) == 'boolean' then self.batchMode = table.remove(sizes) end
      self.size = define.sizes(self, unpack(sizes))
      self.nelement, self.batchsize =
         product(self.size), torch.LongStorage{0, unpack(self.size:totable())}
   end,
   repr = function(self) return joined(self.size, 'x') end,
})

layer('Squeeze', {args = {{'dim'}, {'numInputDims'}}})
layer('Unsqueeze', {args = {'pos', {'numInputDims'}}, repr = {'(dim %d)', 'pos'}})
layer('Transpose', {
   init = function(self, ...)
      self.permutations = {...}
      for _, swap in ipairs(self.permutations) do
         if type(swap) ~= 'table' or #swap ~= 2 then
            fail(self, 'expected pairs of dimensions, such as {1, 2}: got %s', describe(swap))
         end
      end
   end,
})

for _, class in ipairs{nn.View, nn.Squeeze, nn.Unsqueeze, nn.Transpose} do
   define.setters(class, {setNumInputDims = {'numInputDims'}})
end

layer('Narrow', {
   args = {'dimension', 'index', {'length', 1}},
   before = function(self, input)
      self.output, self.gradInput =
         self.output:typeAs(input), self.gradInput and self.gradInput:typeAs(input)
   end,
})

layer('Select', {args = {'dimension', 'index'}})
layer('Contiguous', {})
layer('OneHot', {args = {'outputSize'}})
layer('Replicate', {args = {'nfeatures', {'dim', 1}, {'ndim'}}})
layer('Padding', {
   args = {'dim', 'pad', {'nInputDim'}, {'value', 0}, {'index', 1}},
   init = function(self) self.outputSize = torch.LongStorage() end,
})

local DIMENSION, RANK = {'dimension', 1}, {'nInputDims'}
layer('Max', {args = {DIMENSION, RANK}})
layer('Min', {args = {DIMENSION, RANK}})
layer('Sum', {args = {DIMENSION, RANK, {'sizeAverage', false}, {'squeeze', true}}})
define.class('Mean', 'nn.Sum',
   {args = {DIMENSION, RANK}, fields = {sizeAverage = true, squeeze = true}})

local Copy = layer('Copy', {
   init = function(self, inputType, outputType, _, dontCast)
      self.gradInput = self.gradInput:type(inputType or self._type)
      self.output, self.dontCast = self.output:type(outputType or self._type), dontCast
   end,
})

function Copy:type(typeName, cache)
   if typeName and self.dontCast then return self end
   return nn.Module.type(self, typeName, cache)
end
