-- Layers that are a Sequential of others.
local define = require 'nn.define'

-- `members(self, ...)` gives the modules, from the constructor's arguments.
local function chain(name, args, members)
   define.class(name, 'nn.Sequential', {
      args = args,
      init = function(self, ...)
         self.modules = {}
         for _, module in ipairs(members(self, ...)) do self:add(module) end
      end,
   })
end

chain('SpatialLPPooling', {
   'nInputPlane', 'pnorm', 'kW', 'kH', {'dW', like = 'kW'}, {'dH', like = 'kH'},
}, function(self, _, p)
   return {
      p == 2 and nn.Square() or nn.Power(p),
      nn.SpatialAveragePooling(self.kW, self.kH, self.dW, self.dH),
      nn.MulConstant(self.kW * self.kH),
      p == 2 and nn.Sqrt() or nn.Power(1 / p),
   }
end)

chain('Maxout', {
   'inputSize', 'outputSize', 'maxoutNumber',
}, function(_, inputSize, outputSize, pieces, preprocess)
   local members = {
      nn.Linear(inputSize, outputSize * pieces),
      nn.View(pieces, outputSize):setNumInputDims(1),
      preprocess,
   }
   table.insert(members, nn.Max(1, 2))
   return members
end)

chain('LayerNormalization', {'nOutput'}, function(_, size, bias, eps, affine)
   -- Torch7 replicates along the batch, and so takes other samples' means from each sample.
   local mean = nn.Sequential():add(nn.Mean(1, 1)):add(nn.Replicate(size, 2))
   local members = {
      nn.ConcatTable():add(nn.Identity()):add(mean),
      nn.CSubTable(),
      nn.Normalize(2, eps),
      nn.MulConstant(math.sqrt(size)),
   }
   if affine ~= false then
      local shift, gain = nn.Add(size), nn.CMul(size)
      shift.bias:fill(bias or 0)
      gain.weight:fill(1)
      members[5], members[6] = gain, shift
   end
   return members
end)
