-- cudnn's layers, as nn's under the names, defaults and fields that saved models have.
require 'cutorch'
local nn = require 'nn'
local define = require 'nn.define'
local errors = require 'nn.errors'
local weighted = require 'nn.weighted'

-- Programs read or set these. There is one algorithm for each layer, and it is deterministic.
cudnn = {version = 5110, benchmark = false, fastest = false, verbose = false}

-- With a `spec`, the class has a constructor or a formula of its own.
local function derive(name, spec, parentName)
   local className, parent = 'cudnn.' .. name, 'nn.' .. (parentName or name)
   if not spec then return (torch.class(className, parent)) end
   return spec.formula and define.layer(className, spec) or define.class(className, parent, spec)
end

for _, name in ipairs{
   'BatchNormalization', 'SpatialBatchNormalization', 'VolumetricBatchNormalization',
   'SpatialFullConvolution', 'VolumetricConvolution', 'VolumetricFullConvolution',
   'SpatialMaxPooling', 'VolumetricMaxPooling', 'ReLU', 'Tanh', 'Sigmoid', 'SpatialSoftMax',
   'SpatialLogSoftMax',
} do
   derive(name)
end

derive('SpatialConvolution', {
   args = {
      'nInputPlane', 'nOutputPlane', 'kW', 'kH', {'dW', 1}, {'dH', 1}, {'padW', 0}, {'padH', 0},
      {'groups', 1},
   },
   init = function(self)
      local inputs, outputs, groups = self.nInputPlane, self.nOutputPlane, self.groups
      if inputs % groups ~= 0 or outputs % groups ~= 0 then
         errors.fail(self, '%d groups must divide %d and %d planes', groups, inputs, outputs)
      end
      weighted.allocate(self, {outputs, inputs / groups, self.kH, self.kW}, {outputs})
   end,
})

for _, prefix in ipairs{'', 'Spatial', 'Volumetric'} do
   cudnn[prefix .. 'BatchNormalization'].__version = 2
end

-- It is stored as a SpatialConvolution whose height is the time.
local Temporal = derive('TemporalConvolution', {
   formula = 'PaddedTemporalConvolution',
   args = {'inputFrameSize', 'outputFrameSize', 'kH', {'dH', 1}, {'padH', 0}},
   fields = {nInputPlane = 1, dW = 1, padW = 0, groups = 1},
   init = function(self, inputs, outputs)
      self.kW, self.nOutputPlane = inputs, outputs
      weighted.allocate(self, {outputs, inputs * self.kH}, {outputs})
   end,
})
Temporal.reset, Temporal.noBias = nn.SpatialConvolution.reset, nn.SpatialConvolution.noBias

derive('SpatialAveragePooling', {
   args = {'kW', 'kH', {'dW', like = 'kW'}, {'dH', like = 'kH'}, {'padW', 0}, {'padH', 0}},
   fields = {ceil_mode = false, count_include_pad = true, divide = true},
})

define.setters(derive('VolumetricAveragePooling', {
   args = {
      'kT', 'kW', 'kH', {'dT', like = 'kT'}, {'dW', like = 'kW'}, {'dH', like = 'kH'}, {'padT', 0},
      {'padW', 0}, {'padH', 0},
   },
   fields = {ceil_mode = false},
}), define.ROUNDING)

derive('SpatialCrossMapLRN', {args = {{'size', 5}, {'alpha', 1e-4}, {'beta', 0.75}, {'k', 1}}})

local function clipAtCeiling(self) self.min_val, self.max_val = 0, self.ceiling end
derive('ClippedReLU',
   {args = {'ceiling', {'inplace', false}}, init = clipAtCeiling, upgrade = clipAtCeiling},
   'HardTanh')

for _, name in ipairs{'SoftMax', 'LogSoftMax'} do
   derive(name, {formula = 'Instance' .. name})
   derive('Volumetric' .. name, {formula = 'Volumetric' .. name})
end

local CrossEntropy = derive('SpatialCrossEntropyCriterion', {
   fields = {sizeAverage = true},
   init = function(self, weights)
      self.slsm, self.nll = cudnn.SpatialLogSoftMax(), nn.SpatialClassNLLCriterion(weights)
   end,
}, 'Criterion')

function CrossEntropy:updateOutput(input, target)
   self.nll.sizeAverage = self.sizeAverage
   self.output = self.nll:updateOutput(self.slsm:updateOutput(input), target)
   return self.output
end

function CrossEntropy:updateGradInput(input, target)
   self.nll.sizeAverage = self.sizeAverage
   local gradOutput = self.nll:updateGradInput(self.slsm:updateOutput(input), target)
   self.gradInput = self.slsm:updateGradInput(input, gradOutput)
   return self.gradInput
end

-- The methods that choose an algorithm, or free cuDNN's descriptors.
local function unchanged(self) return self end
for name, class in pairs(cudnn) do
   if type(class) == 'table' then class.clearDesc = unchanged end
   if name:find('Convolution') then
      class.fastest, class.setMode, class.resetMode = unchanged, unchanged, unchanged
   end
end

-- These have the same fields in both packages.
local CONVERTIBLE = {SpatialConvolutionMM = 'SpatialConvolution'}
for name in ([[
   BatchNormalization SpatialBatchNormalization VolumetricBatchNormalization SpatialConvolution
   SpatialFullConvolution VolumetricConvolution VolumetricFullConvolution SpatialMaxPooling
   SpatialAveragePooling VolumetricMaxPooling VolumetricAveragePooling SpatialCrossMapLRN ReLU Tanh
   Sigmoid SoftMax LogSoftMax
]]):gmatch('%S+') do
   CONVERTIBLE[name] = name
end

-- `backend` is `cudnn` or `nn`. The new layers share their tensors with the old.
function cudnn.convert(net, backend, isExcluded)
   local from, to = 'nn', 'cudnn'
   if backend == nn then from, to = to, from end
   return net:replace(function(module)
      local name = CONVERTIBLE[torch.type(module):match('^' .. from .. '%.(%w+)$')]
      if not name or isExcluded and isExcluded(module) then return module end
      local converted = {}
      for key, value in pairs(module) do converted[key] = value end
      return torch.setmetatable(converted, to .. '.' .. name)
   end)
end

return cudnn
