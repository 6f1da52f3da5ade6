-- Training steps as Torch7's programs write them. lua.py has the same models in Python.
require 'nn'
require 'optim'
torch.setdefaulttensortype('torch.FloatTensor')

local models = {}

function models.MLP()
   return nn.Sequential():add(nn.Linear(16, 32)):add(nn.ReLU()):add(nn.Linear(32, 10))
end

function models.deep()
   local model = nn.Sequential():add(nn.Linear(16, 64))
   for _ = 1, 3 do model:add(nn.BatchNormalization(64)):add(nn.Tanh()):add(nn.Linear(64, 64)) end
   return model:add(nn.Tanh()):add(nn.Linear(64, 10))
end

function models.convnet()
   return nn.Sequential()
      :add(nn.SpatialConvolution(1, 4, 3, 3)):add(nn.ReLU(true)):add(nn.SpatialMaxPooling(2, 2))
      :add(nn.View(-1, 100)):add(nn.Linear(100, 10))
end

-- Returns the parameters, and a function that takes so many steps and gives the last loss.
return function(modelName, optimiser, rate, input, classes)
   local model, criterion = models[modelName](), nn.CrossEntropyCriterion()
   local weights, gradient = model:getParameters()
   local state = {learningRate = rate}

   local function evaluate()
      gradient:zero()
      local loss = criterion:forward(model:forward(input), classes)
      model:backward(input, criterion:backward(model.output, classes))
      return loss, gradient
   end

   local function train(steps)
      local _, losses
      for _ = 1, steps do _, losses = optim[optimiser](evaluate, weights, state) end
      return losses[1]
   end
   return model:parameters(), train
end
