-- Conjugate gradients, with Polak and Ribiere's directions and optim.lswolfe along each.
local common = require 'optim.common'

local DEFAULTS = {maxIter = 20, rho = 0.01, sig = 0.5, ratio = 100}

function optim.cg(evaluate, x, config)
   local settings = common.tables(DEFAULTS, config)
   evaluate = common.checked('cg', evaluate, x)
   local maxEval = math.abs(settings.maxEval or settings.maxIter * 1.25)
   local value, gradient = evaluate(x)
   local values, evaluations, direction = {value}, 1, -gradient
   local slope = gradient:dot(direction)
   local step = 1 / (1 - slope)

   while evaluations < maxEval and slope < 0 do
      local previous, trials, calls = gradient:clone(), maxEval - evaluations - 1, nil
      value, gradient, x, step, calls = optim.lswolfe(evaluate, x, step, direction, value,
         previous, slope,
         {c1 = settings.rho, c2 = settings.sig, maxIter = math.min(settings.maxIter, trials)})
      evaluations = evaluations + calls
      if step == 0 then break end
      table.insert(values, value)
      direction:mul(gradient:dot(gradient - previous) / previous:dot(previous)):csub(gradient)
      if gradient:dot(direction) >= 0 then direction = -gradient end
      local nextSlope = gradient:dot(direction)
      step, slope = step * math.min(settings.ratio, slope / nextSlope), nextSlope
   end
   return x, values, evaluations
end
