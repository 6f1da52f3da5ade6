local errors = require 'nn.errors'
local utils = nn.utils

-- A criterion as a module from {prediction, target} to a tensor of one element.
local ModuleFromCriterion, parent = torch.class('nn.ModuleFromCriterion', 'nn.Module')

function ModuleFromCriterion:__init(criterion)
   parent.__init(self)
   self.criterion, self.gradInput = criterion, {}
end

function ModuleFromCriterion:updateOutput(input)
   errors.requireTable(self, 'input', input, 2)
   return self.output:resize(1):fill((self.criterion:updateOutput(input[1], input[2])))
end

function ModuleFromCriterion:updateGradInput(input, gradOutput)
   self.gradInput = utils.recursiveFill(utils.recursiveResizeAs(self.gradInput, input), 0)
   utils.recursiveAdd(self.gradInput[1], gradOutput[1],
      self.criterion:updateGradInput(input[1], input[2]))
   return self.gradInput
end
