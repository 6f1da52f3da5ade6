-- Limited-memory BFGS. In the state, `old_dirs` holds the latest steps and `old_stps` the changes
-- of the gradient over them: the names are Torch7's.
local common = require 'optim.common'

local DEFAULTS = {maxIter = 20, tolFun = 1e-5, tolX = 1e-9, nCorrection = 100, learningRate = 1}
local MIN_CURVATURE = 1e-10

local function updateHistory(state, gradient, capacity)
   local step, change = state.d * state.t, gradient - state.g_old
   local curvature = change:dot(step)
   if curvature <= MIN_CURVATURE then return end
   for list, latest in pairs{old_dirs = step, old_stps = change, curvatures = curvature} do
      table.insert(state[list], latest)
      if #state[list] > capacity then table.remove(state[list], 1) end
   end
   state.Hdiag = curvature / change:dot(change)
end

-- The two-loop recursion: minus the gradient, times the estimate of the inverse Hessian.
local function searchDirection(state, gradient)
   local steps, changes, alphas, direction = state.old_dirs, state.old_stps, {}, -gradient
   for index = #steps, 1, -1 do
      alphas[index] = steps[index]:dot(direction) / state.curvatures[index]
      direction:add(-alphas[index], changes[index])
   end
   direction:mul(state.Hdiag)
   for index = 1, #steps do
      direction:add(alphas[index] - changes[index]:dot(direction) / state.curvatures[index],
         steps[index])
   end
   return direction
end

function optim.lbfgs(evaluate, x, config, state)
   local settings
   settings, state = common.tables(DEFAULTS, config, state)
   evaluate = common.checked('lbfgs', evaluate, x)
   local maxIter = tonumber(settings.maxIter)
   local maxEval = tonumber(settings.maxEval) or maxIter * 1.25
   local function report(reason)
      if settings.verbose then print('<optim.lbfgs> ', reason) end
   end

   local value, gradient = evaluate(x)
   local values, evaluations = {value}, 1
   state.funcEval, state.nIter = (state.funcEval or 0) + 1, state.nIter or 0
   if gradient:norm(1) <= settings.tolFun then
      report('optimality condition below tolFun')
      return x, values
   end

   for iteration = 1, maxIter do
      state.nIter = state.nIter + 1
      local isFirst = state.nIter == 1 or not state.curvatures
      if isFirst then
         state.old_dirs, state.old_stps, state.curvatures, state.Hdiag, state.t = {}, {}, {}, 1, 0
      else
         updateHistory(state, gradient, settings.nCorrection)
      end
      state.d, state.g_old, state.f_old = searchDirection(state, gradient), gradient:clone(), value
      local slope = gradient:dot(state.d)
      if slope > -settings.tolX then break end

      state.t = settings.learningRate * (isFirst and math.min(1, 1 / gradient:norm(1)) or 1)
      local calls = 0
      if type(settings.lineSearch) == 'function' then
         value, gradient, x, state.t, calls = settings.lineSearch(evaluate, x, state.t, state.d,
            value, gradient, slope, settings.lineSearchOptions)
         table.insert(values, value)
      else
         x:add(state.t, state.d)
         if iteration < maxIter then -- The next call starts by evaluating the last point.
            calls, value, gradient = 1, evaluate(x)
            table.insert(values, value)
         end
      end
      evaluations, state.funcEval = evaluations + calls, state.funcEval + calls

      local reason = iteration == maxIter and 'reached max number of iterations'
         or evaluations >= maxEval and 'max nb of function evals'
         or gradient:norm(1) <= settings.tolFun and 'optimality condition below tolFun'
         or state.d:norm(1) * math.abs(state.t) <= settings.tolX and 'step size below tolX'
         or math.abs(value - state.f_old) < settings.tolX
            and 'function value changing less than tolX'
      if reason then
         report(reason)
         break
      end
   end
   return x, values, evaluations
end
