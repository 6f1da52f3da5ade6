-- Layers with parameters, except convolutions. Each draws its random numbers in Torch7's order.
local define = require 'nn.define'
local fail = require('nn.errors').fail
local layer = define.layer
local weighted = {}

-- Gives `self` its parameters, of the sizes given where there are any, and their gradients.
function weighted.allocate(self, weightSize, biasSize)
   local function pair(size)
      if not size then return nil end
      if math.min(unpack(size)) < 1 then
         fail(self, 'expected positive sizes: a parameter would be %s', table.concat(size, 'x'))
      end
      return torch.zeros(unpack(size)), torch.zeros(unpack(size))
   end
   self.weight, self.gradWeight = pair(weightSize)
   self.bias, self.gradBias = pair(biasSize)
   self:reset()
end
local allocate = weighted.allocate

-- The bound of the uniform initialisation: from the fan-in, unless `reset` got a deviation.
function weighted.bound(deviation, fanIn)
   return deviation and deviation * math.sqrt(3) or 1 / math.sqrt(fanIn)
end

-- A layer whose parameters start uniform. `fanIn(self)` counts the inputs of one output.
function weighted.uniformLayer(name, fanIn, spec)
   local class = layer(name, spec)

   function class:reset(deviation)
      local bound = weighted.bound(deviation, fanIn(self))
      if self.weight then self.weight:uniform(-bound, bound) end
      if self.bias then self.bias:uniform(-bound, bound) end
      return self
   end

   function class:noBias()
      self.bias, self.gradBias = nil, nil
      return self
   end
   return class
end
local uniformLayer = weighted.uniformLayer

function weighted.biasNote(self) return self.bias and '' or ' without bias' end

uniformLayer('Linear', function(self) return self.weight:size(2) end, {
   args = {'inputSize', 'outputSize', {'bias', true}},
   unstored = true,
   init = function(self, inputSize, outputSize, bias)
      allocate(self, {outputSize, inputSize}, bias ~= false and {outputSize})
   end,
   repr = function(self)
      return ('(%d -> %d)'):format(self.weight:size(2), self.weight:size(1))
         .. weighted.biasNote(self)
   end,
})

uniformLayer('Bilinear', function(self) return self.weight:size(2) end, {
   args = {'inputSize1', 'inputSize2', 'outputSize', {'bias', true}},
   unstored = true,
   init = function(self, firstSize, secondSize, outputSize, bias)
      self.gradInput = {}
      allocate(self, {outputSize, firstSize, secondSize}, bias ~= false and {outputSize})
   end,
   repr = function(self)
      local size = self.weight:size()
      return ('(%dx%d -> %d) '):format(size[2], size[3], size[1]) .. weighted.biasNote(self)
   end,
})

local function rows(self) return self.weight:size(1) end

uniformLayer('Euclidean', rows, {
   args = {'inputSize', 'outputSize'},
   unstored = true,
   init = function(self, inputSize, outputSize) allocate(self, {inputSize, outputSize}) end,
})

uniformLayer('Cosine', rows, {
   args = {'inputSize', 'outputSize'},
   unstored = true,
   init = function(self, inputSize, outputSize) allocate(self, {outputSize, inputSize}) end,
})

local function elements(self) return (self.weight or self.bias):nElement() end

local function sized(self, ...)
   self.size = define.sizes(self, ...)
   return self.size:totable()
end

uniformLayer('Mul', elements, {formula = 'CMul', init = function(self) allocate(self, {1}) end})
uniformLayer('CMul', elements, {init = function(self, ...) allocate(self, sized(self, ...)) end})
uniformLayer('CAdd', elements,
   {formula = 'Add', init = function(self, ...) allocate(self, nil, sized(self, ...)) end})
uniformLayer('Add', function(self) return self.bias:size(1) end, {
   init = function(self, size, scalar)
      self.scalar, self._ones = scalar, torch.ones(1)
      allocate(self, nil, scalar and {1} or define.sizes(self, size):totable())
   end,
})

layer('PReLU', {
   args = {{'nOutputPlane', 0}},
   init = function(self)
      allocate(self, {math.max(self.nOutputPlane, 1)})
      self.weight:fill(0.25)
   end,
})

local LookupTable = layer('LookupTable', {
   args = {'nIndex', 'nOutput', {'paddingValue', 0}, {'maxNorm'}, {'normType'}},
   init = function(self, nIndex, nOutput)
      self.nIndex, self.nOutput = nil, nil
      allocate(self, {nIndex, nOutput})
   end,
})
LookupTable.__version = 4

function LookupTable:reset(deviation) self.weight:normal(0, deviation or 1) end

function LookupTable:updateGradInput(input)
   if torch.type(self.gradInput) ~= torch.type(input) then self.gradInput = input.new() end
   return self.gradInput:resizeAs(input):zero()
end

function LookupTable:accGradParameters(input, gradOutput, scale)
   define.run(self, 'LookupTable', 'addToRows', self.gradWeight, scale or 1, input, gradOutput,
      self.paddingValue, self.shouldScaleGradByFreq)
end

define.setters(LookupTable, {
   setPadding = {'paddingValue'},
   setMaxNorm = {'maxNorm'},
   setNormType = {'normType'},
   scaleGradByFreq = {'shouldScaleGradByFreq', true},
   accUpdateOnly = {'gradWeight'},
})

local BatchNormalization = layer('BatchNormalization', {
   args = {'nOutput', {'eps', 1e-5}, {'momentum', 0.1}, {'affine', true}},
   fields = {train = true},
   init = function(self, count)
      self.nOutput, self.running_mean, self.running_var =
         nil, torch.Tensor(count), torch.Tensor(count)
      allocate(self, self.affine and {count}, self.affine and {count})
   end,
   upgrade = function(self)
      if self.running_std and not self.running_var then -- It held 1 / sqrt(variance + eps).
         self.running_var, self.running_std = self.running_std:pow(-2):add(-self.eps), nil
      end
   end,
   repr = function(self) return (' (%dD) (%d)'):format(self.nDim, self.running_mean:size(1)) end,
})

function BatchNormalization:reset()
   if self.weight then self.weight:uniform() end
   if self.bias then self.bias:zero() end
   self.running_mean:zero()
   self.running_var:fill(1)
end

for prefix, nDim in pairs{[''] = 2, Spatial = 4, Volumetric = 5} do
   local class = prefix == '' and BatchNormalization
      or torch.class('nn.' .. prefix .. 'BatchNormalization', 'nn.BatchNormalization')
   class.nDim, class.__version = nDim, 2
end

return weighted
