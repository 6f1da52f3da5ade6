optim = {}

require 'optim.first_order'
require 'optim.lbfgs'
require 'optim.lswolfe'
require 'optim.cg'
require 'optim.ConfusionMatrix'
require 'optim.Logger'

-- How far the gradient is from central differences; then the gradient, and the estimate.
function optim.checkgrad(evaluate, x, step)
   step = step or 1e-7
   local gradient = select(2, evaluate(x)):clone()
   local estimate = gradient:clone()
   for index = 1, x:size(1) do
      local original = x[index]
      x[index] = original + step
      local above = evaluate(x)
      x[index] = original - step
      estimate[index] = (above - evaluate(x)) / (2 * step)
      x[index] = original
   end
   return (gradient - estimate):norm() / (gradient + estimate):norm(), gradient, estimate
end

return optim
