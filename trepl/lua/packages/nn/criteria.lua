local define = require 'nn.define'
local errors = require 'nn.errors'
local criterion, utils = define.criterion, nn.utils

local WEIGHTS, AVERAGE, AVERAGED = {'weights'}, {'sizeAverage', true}, {sizeAverage = true}

for _, name in ipairs{'MSE', 'Abs', 'SmoothL1', 'DistKLDiv', 'SoftMargin', 'MultiLabelMargin'} do
   criterion(name .. 'Criterion', {args = {AVERAGE}})
end

for name, margin in pairs{Margin = 1, HingeEmbedding = 1, MarginRanking = 1, CosineEmbedding = 0} do
   criterion(name .. 'Criterion', {args = {{'margin', margin}}, fields = AVERAGED})
end

criterion('L1HingeEmbeddingCriterion', {args = {{'margin', 1}}})
criterion('L1Cost', {})
criterion('WeightedMSECriterion', {
   fields = AVERAGED,
   init = function(self, weight)
      if not torch.isTensor(weight) then
         errors.fail(self, 'expected a tensor of weights: got %s', errors.describe(weight))
      end
      self.weight = weight:clone()
   end,
})

local function checkWeights(self)
   if self.weights and not (torch.isTensor(self.weights) and self.weights:dim() == 1) then
      errors.fail(self, 'expected a 1-D tensor of weights: got %s', errors.describe(self.weights))
   end
end

for _, name in ipairs{'BCE', 'MultiLabelSoftMargin'} do
   criterion(name .. 'Criterion', {args = {WEIGHTS, AVERAGE}, init = checkWeights})
end
criterion('MultiMarginCriterion',
   {args = {{'p', 1}, WEIGHTS, {'margin', 1}}, fields = AVERAGED, init = checkWeights})

local function prepareClasses(self)
   checkWeights(self)
   -- Torch7 needs these when it loads the criterion.
   self.output_tensor, self.total_weight_tensor, self.target =
      torch.zeros(1), torch.ones(1), torch.LongTensor{0}
end

criterion('ClassNLLCriterion',
   {args = {WEIGHTS, AVERAGE, {'ignoreIndex', -100}}, init = prepareClasses})
criterion('SpatialClassNLLCriterion', {args = {WEIGHTS, AVERAGE}, init = prepareClasses})

for _, name in ipairs{'BCE', 'ClassNLL', 'SpatialClassNLL'} do
   nn[name .. 'Criterion'].__len = function(self) return self.weights and #self.weights or 0 end
end

local CrossEntropy = define.class('CrossEntropyCriterion', 'nn.Criterion', {
   init = function(self, weights, sizeAverage)
      self.lsm, self.nll = nn.LogSoftMax(), nn.ClassNLLCriterion(weights, sizeAverage)
      self.sizeAverage, self.oldSizeAverage = self.nll.sizeAverage, self.nll.sizeAverage
   end,
})

-- Scores from a convolution, of size batch x classes x 1 x 1, count as a matrix.
local function scoresIn(self, input)
   if self.sizeAverage ~= self.oldSizeAverage then -- Programs set it here or on `nll`.
      self.nll.sizeAverage, self.oldSizeAverage = self.sizeAverage, self.sizeAverage
   end
   return torch.isTensor(input) and input:dim() > 2 and input:nElement() > 1 and input:squeeze()
      or input
end

function CrossEntropy:updateOutput(input, target)
   self.output = self.nll:updateOutput(self.lsm:updateOutput(scoresIn(self, input)), target)
   return self.output
end

function CrossEntropy:updateGradInput(input, target)
   local scores = scoresIn(self, input)
   local gradient = self.nll:updateGradInput(self.lsm:updateOutput(scores), target)
   return self.gradInput:viewAs(self.lsm:updateGradInput(scores, gradient), input)
end

-- A weighted sum of criteria. `partOf(self, index, input, target)` gives each one its share.
local function defineSum(name, spec, partOf)
   local class = define.class(name, 'nn.Criterion', spec)

   function class:add(member, weight)
      if not torch.isTypeOf(member, 'nn.Criterion') then
         errors.fail(self, 'expected a criterion: got %s', errors.describe(member))
      end
      table.insert(self.criterions, member)
      if torch.isStorage(self.weights) then self.weights:resize(#self.criterions) end
      self.weights[#self.criterions] = weight or 1
      return self
   end

   function class:updateOutput(input, target)
      self.output = 0
      for index, member in ipairs(self.criterions) do
         self.output = self.output
            + self.weights[index] * member:updateOutput(partOf(self, index, input, target))
      end
      return self.output
   end

   function class:updateGradInput(input, target)
      self.gradInput = utils.recursiveFill(utils.recursiveResizeAs(self.gradInput, input), 0)
      for index, member in ipairs(self.criterions) do
         local gradient = member:updateGradInput(partOf(self, index, input, target))
         utils.recursiveAdd((partOf(self, index, self.gradInput, target)), self.weights[index],
            gradient)
      end
      return self.gradInput
   end
end

defineSum('MultiCriterion', {
   init = function(self)
      self.criterions, self.weights = {}, torch.DoubleStorage()
   end,
}, function(_, _, input, target) return input, target end)

defineSum('ParallelCriterion', {
   args = {{'repeatTarget'}},
   init = function(self) self.criterions, self.weights, self.gradInput = {}, {}, {} end,
}, function(self, index, input, target)
   return input[index], self.repeatTarget and target or target[index]
end)
