-- A line search for the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6).
-- A point on the line has a distance `t`, a `value`, a `gradient` and a `slope`.
local common = require 'optim.common'

local DEFAULTS = {c1 = 1e-4, c2 = 0.9, tolX = 1e-9, maxIter = 20}
local EDGE = 0.1 -- The share of a bracket, at each end, where a trial makes too little progress.

-- Where the cubic through two points has its local minimum, if it has one; and the cubic.
local function cubicThrough(a, b)
   local width = b.t - a.t
   local chord = (b.value - a.value) / width
   local square, cube =
      (3 * chord - 2 * a.slope - b.slope) / width, (a.slope + b.slope - 2 * chord) / width ^ 2
   local minimum = a.t - a.slope / (square + math.sqrt(square ^ 2 - 3 * cube * a.slope))
   return minimum == minimum and minimum or nil,
      function(t)
         local along = t - a.t
         return a.value + along * (a.slope + along * (square + along * cube))
      end
end

local function extrapolated(previous, latest)
   local nearest, furthest = latest.t + 0.01 * (latest.t - previous.t), 10 * latest.t
   local minimum, cubic = cubicThrough(previous, latest)
   local best = cubic(furthest) < cubic(nearest) and furthest or nearest
   local inside = minimum and nearest <= minimum and minimum <= furthest
   return inside and cubic(minimum) < cubic(best) and minimum or best
end

-- The next trial in a bracket, and whether it lies near an end, which may not happen twice running.
local function interpolated(one, other, wasNearEnd)
   local left, right = math.min(one.t, other.t), math.max(one.t, other.t)
   local t = math.min(math.max(cubicThrough(one, other) or (left + right) / 2, left), right)
   local margin = EDGE * (right - left)
   if math.min(t - left, right - t) >= margin then return t, false end
   if not wasNearEnd and left < t and t < right then return t, true end
   return right - t < t - left and right - margin or left + margin, false
end

function optim.lswolfe(evaluate, x, t, direction, value, gradient, slope, options)
   local settings, origin, evaluations = common.tables(DEFAULTS, options), x:clone(), 0
   local function pointAt(distance)
      local found, foundGradient = evaluate(x:copy(origin):add(distance, direction))
      evaluations = evaluations + 1
      return {
         t = distance,
         value = found,
         gradient = foundGradient:clone(),
         slope = foundGradient:dot(direction),
      }
   end
   local function failsArmijo(point)
      return not (point.value <= value + settings.c1 * point.t * slope)
   end
   local function meetsCurvature(point) return math.abs(point.slope) <= -settings.c2 * slope end

   local start = {t = 0, value = value, gradient = gradient:clone(), slope = slope}
   local low, high, found = start, pointAt(t), false
   while not (failsArmijo(high) or evaluations > 2 and high.value >= low.value) do
      found = meetsCurvature(high)
      if found then low = high end
      if found or high.slope >= 0 or evaluations > settings.maxIter then break end
      low, high = high, pointAt(extrapolated(low, high))
   end

   local nearEnd = false
   while not found and evaluations <= settings.maxIter do
      if high.value < low.value then low, high = high, low end
      t, nearEnd = interpolated(low, high, nearEnd)
      local trial = pointAt(t)
      if failsArmijo(trial) or trial.value >= low.value then
         high = trial
      else
         found = meetsCurvature(trial)
         if trial.slope * (high.t - low.t) >= 0 then high = low end
         low = trial
      end
      if math.abs((high.t - low.t) * trial.slope) < settings.tolX then break end
   end

   local best = high.value < low.value and high or low
   return best.value, best.gradient, x:copy(origin):add(best.t, direction), best.t, evaluations
end
