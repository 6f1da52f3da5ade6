-- Layers for images and sequences.
local define = require 'nn.define'
local errors = require 'nn.errors'
local weighted = require 'nn.weighted'
local layer, allocate = define.layer, weighted.allocate
local describe, fail = errors.describe, errors.fail

local function pairUnless(usual, width, height)
   return (width ~= usual or height ~= usual) and (', %d,%d'):format(width, height) or ''
end

local function showConvolution(self)
   local padding = pairUnless(0, self.padW, self.padH)
   return ('(%d -> %d, %dx%d%s%s%s%s)%s'):format(self.nInputPlane, self.nOutputPlane, self.kW,
      self.kH, pairUnless(padding == '' and 1, self.dW, self.dH), padding,
      pairUnless(0, self.adjW or 0, self.adjH or 0),
      self.dilationW and pairUnless(nil, self.dilationW, self.dilationH) or '',
      weighted.biasNote(self))
end

local function convolutionArguments(...)
   return {'nInputPlane', 'nOutputPlane', 'kW', 'kH', {'dW', 1}, {'dH', 1}, {'padW', 0}, ...}
end

local function fanIn(self) return self.kW * self.kH * self.nInputPlane end
local function upgradePadding(self)
   if self.padding then self.padW, self.padH, self.padding = self.padding, self.padding, nil end
end

local function allocateFilters(self)
   allocate(self, {self.nOutputPlane, self.nInputPlane, self.kH, self.kW}, {self.nOutputPlane})
end

local PAD_H = {'padH', like = 'padW'}

weighted.uniformLayer('SpatialConvolution', fanIn, {
   args = convolutionArguments(PAD_H),
   init = allocateFilters,
   upgrade = upgradePadding,
   repr = showConvolution,
})

define.class('SpatialDilatedConvolution', 'nn.SpatialConvolution', {
   args = convolutionArguments(PAD_H, {'dilationW', 1}, {'dilationH', 1}),
   init = allocateFilters,
})

weighted.uniformLayer('SpatialConvolutionMM', fanIn, {
   formula = 'SpatialConvolution',
   args = convolutionArguments(PAD_H),
   init = function(self) allocate(self, {self.nOutputPlane, fanIn(self)}, {self.nOutputPlane}) end,
   upgrade = upgradePadding,
   repr = showConvolution,
})

weighted.uniformLayer('SpatialFullConvolution', fanIn, {
   args = convolutionArguments({'padH', 0}, {'adjW', 0}, {'adjH', 0}),
   init = function(self)
      if self.adjW >= self.dW or self.adjH >= self.dH then
         fail(self, 'adjW and adjH must be less than dW and dH: got %d,%d and %d,%d', self.adjW,
            self.adjH, self.dW, self.dH)
      end
      allocate(self, {self.nInputPlane, self.nOutputPlane, self.kH, self.kW}, {self.nOutputPlane})
   end,
   repr = showConvolution,
})

local function windowSize(self) return self.kW * self.inputFrameSize end

weighted.uniformLayer('TemporalConvolution', windowSize, {
   args = {'inputFrameSize', 'outputFrameSize', 'kW', {'dW', 1}},
   init = function(self)
      allocate(self, {self.outputFrameSize, windowSize(self)}, {self.outputFrameSize})
   end,
})

weighted.uniformLayer('SpatialSubSampling', function(self) return self.kW * self.kH end, {
   args = {'nInputPlane', 'kW', 'kH', {'dW', 1}, {'dH', 1}},
   init = function(self) allocate(self, {self.nInputPlane}, {self.nInputPlane}) end,
})

local function showPooling(self)
   return ('(%dx%d, %d,%d%s)'):format(self.kW, self.kH, self.dW, self.dH,
      pairUnless(0, self.padW, self.padH))
end

local function maxPoolingArguments(...)
   return {'kW', 'kH', {'dW', like = 'kW'}, {'dH', like = 'kH'}, {'padW', 0}, {'padH', 0}, ...}
end

local poolingFields = define.reader('MaxPoolIndices')

layer('SpatialMaxPooling', {
   args = maxPoolingArguments(),
   fields = {ceil_mode = false},
   before = function(self, input)
      if not self._isUnpooled then return end
      self.indices =
         define.run(self, 'MaxPoolIndices', 'forward', nil, false, input, poolingFields(self))
      self.iheight, self.iwidth = input:size(input:dim() - 1), input:size(input:dim())
   end,
   repr = showPooling,
})

define.class('SpatialDilatedMaxPooling', 'nn.SpatialMaxPooling', {
   args = maxPoolingArguments({'dilationW', 1}, {'dilationH', 1}),
   fields = {ceil_mode = false},
   repr = function(self)
      return showPooling(self):sub(1, -2) .. pairUnless(nil, self.dilationW, self.dilationH) .. ')'
   end,
})

local function followPooling(self)
   if torch.type(self.pooling) ~= 'nn.SpatialMaxPooling' then
      fail(self, 'expected an nn.SpatialMaxPooling: got %s', describe(self.pooling))
   end
   self.pooling._isUnpooled = true
end

layer('SpatialMaxUnpooling', {
   args = {{'pooling'}},
   init = followPooling,
   upgrade = followPooling,
   before = function(self)
      local pooling = self.pooling
      if not pooling.indices then fail(self, 'its pooling layer must run first') end
      self.indices, self.oheight, self.owidth = pooling.indices, pooling.iheight, pooling.iwidth
   end,
   repr = function(self) return ' associated to ' .. tostring(self.pooling) end,
})

layer('SpatialAveragePooling', {
   args = {'kW', 'kH', {'dW', 1}, {'dH', 1}, {'padW', 0}, {'padH', 0}},
   fields = {ceil_mode = false, count_include_pad = true},
   init = function(self) self.divide = true end, -- Not a default: saved without it, the layer sums.
   repr = showPooling,
})

define.setters(nn.SpatialMaxPooling, define.ROUNDING)
define.setters(nn.SpatialAveragePooling, define.ROUNDING)
define.setters(nn.SpatialAveragePooling, {
   setCountIncludePad = {'count_include_pad', true},
   setCountExcludePad = {'count_include_pad', false},
})

for _, kind in ipairs{'Zero', 'Reflection', 'Replication'} do
   layer('Spatial' .. kind .. 'Padding', {
      args = {
         'pad_l', {'pad_r', like = 'pad_l'}, {'pad_t', like = 'pad_l'}, {'pad_b', like = 'pad_l'},
      },
      repr = {'(l=%d, r=%d, t=%d, b=%d)', 'pad_l', 'pad_r', 'pad_t', 'pad_b'},
   })
end

local function checkKernel(self)
   self.kernel = self.kernel or torch.ones(9, 9)
   local rank = torch.isTensor(self.kernel) and self.kernel:dim()
   if rank ~= 1 and rank ~= 2 or self.kernel:nElement() % 2 == 0 then
      fail(self, 'expected a 1-D or 2-D kernel of odd sizes: got %s', describe(self.kernel))
   end
end

local PLANES, KERNEL = {'nInputPlane', 1}, {'kernel'}
layer('SpatialSubtractiveNormalization', {args = {PLANES, KERNEL}, init = checkKernel})
for _, kind in ipairs{'Divisive', 'Contrastive'} do
   layer('Spatial' .. kind .. 'Normalization', {
      args = {PLANES, KERNEL, {'threshold', 1e-4}, {'thresval', like = 'threshold'}},
      init = checkKernel,
   })
end

layer('SpatialUpSamplingBilinear', {
   init = function(self, size)
      if type(size) == 'table' and size.owidth and size.oheight then
         self.owidth, self.oheight = size.owidth, size.oheight
      else
         self.scale_factor = tonumber(size)
            or fail(self, 'expected a factor, or {owidth = W, oheight = H}')
      end
   end,
})

layer('SpatialAdaptiveMaxPooling', {args = {'W', 'H'}})
layer('SpatialAdaptiveAveragePooling', {args = {'W', 'H'}})
layer('TemporalMaxPooling', {args = {'kW', {'dW', like = 'kW'}}})
layer('SpatialUpSamplingNearest', {args = {'scale_factor'}})
layer('SpatialCrossMapLRN', {args = {'size', {'alpha', 1e-4}, {'beta', 0.75}, {'k', 1}}})
layer('PixelShuffle', {args = {'upscaleFactor'}})
