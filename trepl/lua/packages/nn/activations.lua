-- Activations and arithmetic, without parameters.
local define = require 'nn.define'
local fail = require('nn.errors').fail
local layer = define.layer

local INPLACE = {'inplace', false}

for _, name in ipairs{
   'Tanh', 'Sigmoid', 'LogSigmoid', 'SoftSign', 'TanhShrink', 'SoftMax', 'SoftMin', 'LogSoftMax',
   'Abs', 'Exp', 'Log', 'Square',
} do
   layer(name, {})
end

layer('SpatialSoftMax', {formula = 'SoftMax'})
layer('SpatialLogSoftMax', {formula = 'LogSoftMax'})
layer('ReLU6', {args = {INPLACE}})
layer('SoftPlus', {args = {{'beta', 1}}, fields = {threshold = 20}})
layer('SoftShrink', {args = {{'lambda', 0.5}}})
layer('HardShrink', {args = {{'lambda', 0.5}}})
layer('Sqrt', {args = {{'eps', 0}}})
layer('GatedLinearUnit', {args = {{'dim'}}})
layer('Power', {args = {'pow'}})
layer('Normalize', {args = {'p', {'eps', 1e-10}}, repr = {'(%g)', 'p'}})
layer('HardTanh', {args = {{'min_val', -1}, {'max_val', 1}, INPLACE}})
define.class('Clamp', 'nn.HardTanh', {args = {'min_val', 'max_val'}, fields = {inplace = false}})

-- In place, the gradient is taken at the output, which must lie on the input's side of the kink.
local function checkThreshold(self)
   if self.inplace and self.val > self.threshold then
      fail(self, 'in place, the value may not exceed the threshold: got %g and %g', self.val,
         self.threshold)
   end
end

layer('Threshold', {
   args = {{'threshold', 1e-6}, {'val', 0}, INPLACE},
   init = checkThreshold,
   before = checkThreshold,
})
define.class('ReLU', 'nn.Threshold', {args = {INPLACE}, fields = {threshold = 0, val = 0}})

layer('LeakyReLU', {
   args = {{'negval'}, INPLACE},
   init = function(self, negval)
      -- Torch7 accepts nn.LeakyReLU(true), and ignores the flag.
      self.negval = type(negval) == 'number' and negval or 0.01
      self.inplace = self.inplace and self.negval >= 0
   end,
   repr = {'(%g)', 'negval'},
})

local ELU = layer('ELU', {
   args = {{'alpha', 1}, INPLACE},
   before = function(self, input) self._input = self.inplace and input:clone() or nil end,
   undo = function(self) return self._input end,
   repr = {' (alpha:%f)', 'alpha'},
})

function ELU:clearState() return nn.utils.clear(self, 'output', 'gradInput', '_input') end

-- As in Torch7, these two restore the input itself, for the module that made it.
layer('AddConstant', {
   args = {{'constant_scalar'}, INPLACE},
   init = function(self, constant)
      if type(constant) ~= 'number' and not torch.isTensor(constant) then
         fail(self, 'expected a number or a tensor: got %s', tostring(constant))
      end
   end,
   undo = function(self, input)
      local constant = self.constant_scalar
      if type(constant) == 'number' then return input:csub(constant) end
      return input:csub(constant:repeatTensor(input:nElement() / constant:nElement()))
   end,
})

layer('MulConstant', {
   args = {'constant_scalar', INPLACE},
   undo = function(self, input)
      return self.constant_scalar == 0 and input or input:div(self.constant_scalar)
   end,
})
