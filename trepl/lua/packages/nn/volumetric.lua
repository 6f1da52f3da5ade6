-- Layers for videos and volumes. Their arguments name the time, the width and then the height.
local define = require 'nn.define'
local weighted = require 'nn.weighted'

-- The three fields such as `dT`, `dW` and `dH`; or nothing, if all are `usual`.
local function tripleUnless(usual, self, prefix)
   local time, width, height = self[prefix .. 'T'], self[prefix .. 'W'], self[prefix .. 'H']
   if not time or time == usual and width == usual and height == usual then return '' end
   return (', %d,%d,%d'):format(time, width, height)
end

local function showConvolution(self)
   local padding = tripleUnless(0, self, 'pad')
   return ('(%d -> %d, %dx%dx%d%s%s%s)'):format(self.nInputPlane, self.nOutputPlane, self.kT,
      self.kW, self.kH, tripleUnless(padding == '' and 1, self, 'd'), padding,
      tripleUnless(0, self, 'adj'))
end

local function convolutionArguments(...)
   return {
      'nInputPlane', 'nOutputPlane', 'kT', 'kW', 'kH', {'dT', 1}, {'dW', 1}, {'dH', 1}, {'padT', 0},
      ...
   }
end

local function fanIn(self) return self.kT * self.kW * self.kH * self.nInputPlane end

local function allocate(self, outer, inner)
   weighted.allocate(self, {outer, inner, self.kT, self.kH, self.kW}, {self.nOutputPlane})
end

weighted.uniformLayer('VolumetricConvolution', fanIn, {
   args = convolutionArguments({'padW', like = 'padT'}, {'padH', like = 'padW'}),
   init = function(self) allocate(self, self.nOutputPlane, self.nInputPlane) end,
   repr = showConvolution,
})

weighted.uniformLayer('VolumetricFullConvolution', fanIn, {
   args = convolutionArguments({'padW', 0}, {'padH', 0}, {'adjT', 0}, {'adjW', 0}, {'adjH', 0}),
   init = function(self) allocate(self, self.nInputPlane, self.nOutputPlane) end,
   upgrade = function(self)
      if self.adjW then return end
      self.weight = self.weight:transpose(1, 2):contiguous()
      self.gradWeight = self.gradWeight and self.gradWeight:transpose(1, 2):contiguous()
      self.padT, self.padW, self.padH = self.pT, self.pW, self.pH
   end,
   repr = showConvolution,
})

local function showPooling(self)
   return ('(%dx%dx%d%s%s)'):format(self.kT, self.kW, self.kH, tripleUnless(nil, self, 'd'),
      tripleUnless(0, self, 'pad'))
end

local function poolingArguments(...)
   return {'kT', 'kW', 'kH', {'dT', like = 'kT'}, {'dW', like = 'kW'}, {'dH', like = 'kH'}, ...}
end

define.layer('VolumetricAveragePooling', {args = poolingArguments(), repr = showPooling})

local MaxPooling = define.layer('VolumetricMaxPooling', {
   args = poolingArguments({'padT', 0}, {'padW', 0}, {'padH', 0}),
   fields = {ceil_mode = false},
   repr = showPooling,
})
MaxPooling.__version = 2
define.setters(MaxPooling, define.ROUNDING)
