-- The trainer of Torch7's tutorials: one example at a time, in one shuffled order.
local StochasticGradient = torch.class('nn.StochasticGradient')

function StochasticGradient:__init(module, criterion)
   self.module, self.criterion = module, criterion
   self.learningRate, self.learningRateDecay, self.maxIteration = 0.01, 0, 25
   self.shuffleIndices, self.verbose = true, true
end

local function epoch(self, dataset, order, rate)
   local total = 0
   for position = 1, #order do
      local example = dataset[self.shuffleIndices and order[position] or position]
      local input, target = example[1], example[2]
      total = total + self.criterion:forward(self.module:forward(input), target)
      self.module:backwardUpdate(input, self.criterion:backward(self.module.output, target), rate)
      if self.hookExample then self:hookExample(example) end
   end
   return total / #order
end

function StochasticGradient:train(dataset)
   local order, iteration, loss = torch.LongTensor():randperm(dataset:size()):totable(), 0, nil
   print('# StochasticGradient: training')
   repeat
      iteration = iteration + 1
      local decay = iteration > 1 and iteration * self.learningRateDecay or 0
      loss = epoch(self, dataset, order, self.learningRate / (1 + decay))
      if self.hookIteration then self:hookIteration(iteration, loss) end
      if self.verbose then print('# current error = ' .. loss) end
   until self.maxIteration > 0 and iteration >= self.maxIteration
   print('# StochasticGradient: you have reached the maximum number of iterations')
   print('# training error = ' .. loss)
end
