-- The optimisers that take one step for each gradient. Their state has Torch7's fields.
local common = require 'optim.common'
local raise = require('trepl.traceback').raise

local DEFAULTS = {
   sgd = {learningRate = 1e-3, momentum = 0, weightDecay = 0},
   nag = {learningRate = 1e-3, momentum = 0.9},
   adagrad = {learningRate = 1e-3},
   rmsprop = {learningRate = 1e-2, alpha = 0.99, epsilon = 1e-8},
   adadelta = {rho = 0.9, eps = 1e-6},
   adam = {learningRate = 1e-3, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8},
   adamax = {learningRate = 2e-3, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-38},
}

-- `update(x, gradient, settings, state)` moves x. `prepare(x, settings, state)` runs first.
local function define(name, update, prepare)
   optim[name] = function(evaluate, x, config, state)
      local settings
      settings, state = common.tables(DEFAULTS[name], config, state)
      evaluate = common.checked(name, evaluate, x)
      if prepare then prepare(x, settings, state) end
      local value, gradient = evaluate(x)
      if (settings.weightDecay or 0) ~= 0 then gradient:add(settings.weightDecay, x) end
      update(x, gradient, settings, state)
      return x, {value}
   end
end

-- A tensor of the state, made at its first use.
local function buffer(state, name, like, filling)
   state[name] = state[name] or like.new(like:size()):fill(filling or 0)
   return state[name]
end

-- Counts a step, and gives its learning rate.
local function nextRate(settings, state, counter)
   local earlier = state[counter] or 0
   state[counter] = earlier + 1
   return settings.learningRate / (1 + earlier * (settings.learningRateDecay or 0))
end

local function averageSquares(average, decay, values)
   return average:mul(decay):addcmul(1 - decay, values, values)
end

local function scaledByRates(gradient, settings, state)
   local rates = settings.learningRates
   if not rates then return gradient end
   return buffer(state, 'deltaParameters', gradient):copy(rates):cmul(gradient)
end

define('sgd', function(x, gradient, settings, state)
   local momentum = settings.momentum
   if settings.weightDecays and settings.weightDecay == 0 then
      gradient:add(buffer(state, 'decayParameters', gradient):copy(settings.weightDecays):cmul(x))
   end
   if momentum ~= 0 then
      local gain = 1 - (settings.dampening or momentum)
      state.dfdx = state.dfdx and state.dfdx:mul(momentum):add(gain, gradient)
         or gradient:clone()
      gradient = settings.nesterov and gradient:add(momentum, state.dfdx) or state.dfdx
   end
   x:add(-nextRate(settings, state, 'evalCounter'), scaledByRates(gradient, settings, state))
end, function(_, settings)
   if settings.nesterov and not (settings.momentum > 0 and settings.dampening == 0) then
      raise('optim.sgd: nesterov needs a momentum, and dampening = 0')
   end
end)

define('nag', function(x, gradient, settings, state)
   local rate, step =
      nextRate(settings, state, 'evalCounter'), scaledByRates(gradient, settings, state)
   x:add(-rate, step)
   buffer(state, 'dfdx', gradient):mul(settings.momentum):add(-rate, step)
end, function(x, settings, state)
   if settings.momentum <= 0 then
      raise('optim.nag: expected a positive momentum: got ' .. settings.momentum)
   end
   if state.dfdx then x:add(settings.momentum, state.dfdx) end
end)

define('adagrad', function(x, gradient, settings, state)
   local squares = buffer(state, 'paramVariance', gradient):addcmul(gradient, gradient)
   local denom = buffer(state, 'paramStd', gradient):sqrt(squares):add(1e-10)
   x:addcdiv(-nextRate(settings, state, 'evalCounter'), gradient, denom)
end)

define('rmsprop', function(x, gradient, settings, state)
   local squares =
      averageSquares(buffer(state, 'm', gradient, settings.initialMean), settings.alpha, gradient)
   x:addcdiv(-settings.learningRate, gradient,
      buffer(state, 'tmp', gradient):sqrt(squares):add(settings.epsilon))
end)

define('adadelta', function(x, gradient, settings, state)
   local squares = averageSquares(buffer(state, 'paramVariance', gradient), settings.rho, gradient)
   local denom = buffer(state, 'paramStd', gradient):add(squares, settings.eps):sqrt()
   local steps = buffer(state, 'accDelta', gradient)
   local step =
      buffer(state, 'delta', gradient):add(steps, settings.eps):sqrt():cdiv(denom):cmul(gradient)
   x:add(-1, step)
   averageSquares(steps, settings.rho, step)
   state.evalCounter = (state.evalCounter or 0) + 1
end)

local function averageGradient(gradient, settings, state)
   return buffer(state, 'm', gradient):mul(settings.beta1):add(1 - settings.beta1, gradient)
end

define('adam', function(x, gradient, settings, state)
   local rate = nextRate(settings, state, 't')
   local squares = averageSquares(buffer(state, 'v', gradient), settings.beta2, gradient)
   local denom = buffer(state, 'denom', gradient):sqrt(squares):add(settings.epsilon)
   local biasCorrection = math.sqrt(1 - settings.beta2 ^ state.t) / (1 - settings.beta1 ^ state.t)
   x:addcdiv(-rate * biasCorrection, averageGradient(gradient, settings, state), denom)
end)

define('adamax', function(x, gradient, settings, state)
   state.t = (state.t or 0) + 1
   local sizes = torch.abs(gradient):add(settings.epsilon)
   local infNorm = buffer(state, 'u', gradient):mul(settings.beta2):cmax(sizes)
   x:addcdiv(-settings.learningRate / (1 - settings.beta1 ^ state.t),
      averageGradient(gradient, settings, state), infNorm)
end)

local ASGD = {eta0 = 1e-4, lambda = 1e-4, alpha = 0.75, t0 = 1e6}

-- Also returns the average of the points since step `t0`.
function optim.asgd(evaluate, x, config, state)
   local settings
   settings, state = common.tables(ASGD, config, state)
   local value, gradient = common.checked('asgd', evaluate, x)(x)
   local rate, average = state.eta_t or settings.eta0, buffer(state, 'ax', x)
   x:mul(1 - settings.lambda * rate):add(-rate, gradient)
   average:lerp(x, state.mu_t or 1)
   state.t = (state.t or 0) + 1
   state.eta_t = settings.eta0 / (1 + settings.lambda * settings.eta0 * state.t) ^ settings.alpha
   state.mu_t = 1 / math.max(1, state.t - settings.t0)
   return x, {value}, average
end

local RPROP = {
   stepsize = 0.1, etaplus = 1.2, etaminus = 0.5, stepsizemin = 1e-6, stepsizemax = 50, niter = 1,
}

function optim.rprop(evaluate, x, config, state)
   local settings, values = nil, {}
   settings, state = common.tables(RPROP, config, state)
   evaluate = common.checked('rprop', evaluate, x)
   -- Where the config is the state too, `stepsize` is a number only until the first step.
   if not state.delta then state.stepsize = x.new(x:size()):fill(settings.stepsize) end
   for iteration = 1, settings.niter do
      local value, gradient = evaluate(x)
      local previous = buffer(state, 'delta', gradient)
      local agreement = torch.cmul(gradient, previous)
      local steady, turned = agreement:gt(0), agreement:lt(0)
      agreement:fill(1):maskedFill(steady, settings.etaplus):maskedFill(turned, settings.etaminus)
      state.stepsize:cmul(agreement):clamp(settings.stepsizemin, settings.stepsizemax)
      x:addcmul(-1, torch.sign(previous:copy(gradient):maskedFill(turned, 0)), state.stepsize)
      values[iteration] = value
   end
   return x, values
end
