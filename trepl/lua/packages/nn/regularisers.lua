-- Layers that add noise in training, or that alter only the gradient.
local define = require 'nn.define'
local fail = require('nn.errors').fail

-- `draw(self, input)` fills `self.noise`, which the formula then reads in both passes.
local function noisyLayer(name, spec, draw)
   local init = spec.init
   spec.fields = {train = true}

   function spec.init(self)
      self.noise = torch.Tensor()
      if init then init(self) end
   end

   function spec.before(self, input)
      if self.train or self.stochastic_inference then draw(self, input) end
   end

   local class = define.layer(name, spec)
   function class:clearState() return nn.utils.clear(self, 'output', 'gradInput', 'noise') end
   return class
end

local P, STOCHASTIC, INPLACE = {'p', 0.5}, {'stochastic_inference', false}, {'inplace', false}

-- The last `rank` dimensions are dropped as a whole.
local function defineDropout(name, args, rank)
   local function init(self)
      if self.p < 0 or self.p >= 1 then fail(self, 'expected 0 <= p < 1: p is %g', self.p) end
      -- With v2 it scales up in training; without, down in evaluation.
      if rank == 0 then self.v2, self.v1 = not self.v1, nil end
   end

   local function draw(self, input)
      if self.p == 0 then return end
      local size = input:size():totable()
      if rank > 0 and #size ~= rank + 1 and #size ~= rank + 2 then
         fail(self, 'expected a %d-D or %d-D tensor: input is %d-D', rank + 1, rank + 2, #size)
      end
      for dimension = #size - rank + 1, #size do size[dimension] = 1 end
      self.noise:resize(torch.LongStorage(size)):bernoulli(1 - self.p)
      if self.v2 then self.noise:div(1 - self.p) end
   end

   local spec = {formula = 'Dropout', args = args, init = init, repr = {'(%f)', 'p'}}
   define.setters(noisyLayer(name, spec, draw), {setp = {'p'}})
end

defineDropout('Dropout', {P, {'v1'}, INPLACE, STOCHASTIC}, 0)
defineDropout('SpatialDropout', {P, STOCHASTIC}, 2)
defineDropout('VolumetricDropout', {P, STOCHASTIC}, 3)

noisyLayer('WhiteNoise', {
   args = {{'mean', 0}, {'std', 0.1}},
   repr = {' mean: %f, std: %f', 'mean', 'std'},
}, function(self, input) self.noise:resize(input:size()):normal(self.mean, self.std) end)

-- As in Torch7, only the elements that are not positive draw a slope.
noisyLayer('RReLU', {
   args = {{'lower', 1 / 8}, {'upper', 1 / 3}, INPLACE},
   repr = {' (l:%f, u:%f)', 'lower', 'upper'},
}, function(self, input)
   local leaking = input:le(0)
   local slopes = self.noise.new(leaking:sum()):uniform(self.lower, self.upper)
   self.noise:resize(input:size()):fill(1):maskedCopy(leaking, slopes)
end)

local GradientReversal = define.class('GradientReversal', 'nn.Module', {args = {{'lambda', 1}}})
GradientReversal.__version = 2
define.setters(GradientReversal, {setLambda = {'lambda'}})

function GradientReversal:updateOutput(input) return self.output:set(input) end

function GradientReversal:updateGradInput(_, gradOutput)
   return self.gradInput:mul(gradOutput, -self.lambda)
end

local L1Penalty = define.class('L1Penalty', 'nn.Module',
   {args = {'l1weight', {'sizeAverage', false}, {'provideOutput', true}}})

local function rateOf(self, input)
   return self.l1weight / (self.sizeAverage and input:nElement() or 1)
end

function L1Penalty:updateOutput(input)
   self.output, self.loss = input, rateOf(self, input) * input:norm(1)
   return input
end

function L1Penalty:updateGradInput(input, gradOutput)
   self.gradInput:sign(input):mul(rateOf(self, input))
   return self.provideOutput and self.gradInput:add(gradOutput) or self.gradInput
end
