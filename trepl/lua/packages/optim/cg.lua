-- Conjugate gradients, with Polak and Ribiere's directions and optim.lswolfe along each.
local calling = require 'optim.calling'

local DEFAULTS = {maxIter = 20, rho = 0.01, sig = 0.5, ratio = 100}

function optim.cg(evaluate, x, config)
   local settings = calling.tables(DEFAULTS, config)
   evaluate = calling.checked('cg', evaluate, x)
   local maxEval = math.abs(settings.maxEval or settings.maxIter * 1.25)
   local value, gradient = evaluate(x)
   local values, evaluations, direction = {value}, 1, -gradient
   local slope = gradient:dot(direction)
   local distance = 1 / (1 - slope)

   while evaluations < maxEval and slope < 0 do
      local previous, trials, spent = gradient:clone(), maxEval - evaluations - 1, nil
      value, gradient, x, distance, spent = optim.lswolfe(evaluate, x, distance, direction, value,
         previous, slope,
         {c1 = settings.rho, c2 = settings.sig, maxIter = math.min(settings.maxIter, trials)})
      evaluations = evaluations + spent
      if distance == 0 then break end
      table.insert(values, value)
      direction:mul(gradient:dot(gradient - previous) / previous:dot(previous)):csub(gradient)
      if gradient:dot(direction) >= 0 then direction = -gradient end
      local nextSlope = gradient:dot(direction)
      distance, slope = distance * math.min(settings.ratio, slope / nextSlope), nextSlope
   end
   return x, values, evaluations
end
