-- Activations and arithmetic, without parameters.
local define = require 'nn.define'
local refuse = require('nn.errors').refuse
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
layer('ReLU6', {takes = {INPLACE}})
layer('SoftPlus', {takes = {{'beta', 1}}, fields = {threshold = 20}})
layer('SoftShrink', {takes = {{'lambda', 0.5}}})
layer('HardShrink', {takes = {{'lambda', 0.5}}})
layer('Sqrt', {takes = {{'eps', 0}}})
layer('GatedLinearUnit', {takes = {{'dim'}}})
layer('Power', {takes = {'pow'}})
layer('Normalize', {takes = {'p', {'eps', 1e-10}}, shows = {'(%g)', 'p'}})
layer('HardTanh', {takes = {{'min_val', -1}, {'max_val', 1}, INPLACE}})
define.class('Clamp', 'nn.HardTanh', {takes = {'min_val', 'max_val'}, fields = {inplace = false}})

-- In place, the gradient is taken at the output, which must lie on the input's side of the bend.
local function checkThreshold(self)
   if self.inplace and self.val > self.threshold then
      refuse(self, 'in place, the value may not exceed the threshold: got %g and %g', self.val,
         self.threshold)
   end
end

layer('Threshold', {
   takes = {{'threshold', 1e-6}, {'val', 0}, INPLACE},
   init = checkThreshold,
   before = checkThreshold,
})
define.class('ReLU', 'nn.Threshold', {takes = {INPLACE}, fields = {threshold = 0, val = 0}})

layer('LeakyReLU', {
   takes = {{'negval'}, INPLACE},
   init = function(self, negval)
      -- Torch7 accepts nn.LeakyReLU(true), and ignores the flag.
      self.negval = type(negval) == 'number' and negval or 0.01
      self.inplace = self.inplace and self.negval >= 0
   end,
   shows = {'(%g)', 'negval'},
})

local ELU = layer('ELU', {
   takes = {{'alpha', 1}, INPLACE},
   before = function(self, input) self._input = self.inplace and input:clone() or nil end,
   undo = function(self) return self._input end,
   shows = {' (alpha:%f)', 'alpha'},
})

function ELU:clearState() return nn.utils.clear(self, 'output', 'gradInput', '_input') end

-- As in Torch7, these two restore the input itself, for the module that made it.
layer('AddConstant', {
   takes = {{'constant_scalar'}, INPLACE},
   init = function(self, constant)
      if type(constant) ~= 'number' and not torch.isTensor(constant) then
         refuse(self, 'expected a number or a tensor: got %s', tostring(constant))
      end
   end,
   undo = function(self, input)
      local constant = self.constant_scalar
      if type(constant) == 'number' then return input:csub(constant) end
      return input:csub(constant:repeatTensor(input:nElement() / constant:nElement()))
   end,
})

layer('MulConstant', {
   takes = {'constant_scalar', INPLACE},
   undo = function(self, input)
      return self.constant_scalar == 0 and input or input:div(self.constant_scalar)
   end,
})
