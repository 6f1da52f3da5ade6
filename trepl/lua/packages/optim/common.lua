-- What every optimiser does with its arguments (evaluate, x, config, state).
local raise = require('trepl.traceback').raise
local common = {}

-- The settings with their defaults, and the state, which is the config unless it is given.
function common.tables(defaults, config, state)
   config = config or {}
   return setmetatable({}, {__index = function(_, name) return config[name] or defaults[name] end}),
      state or config
end

-- `evaluate`, with a check of what it returns.
function common.checked(name, evaluate, x)
   if not torch.isTensor(x) or evaluate == nil or torch.isTensor(evaluate) then
      raise(('optim.%s: expected a function and a tensor of parameters: got (%s, %s)'):format(name,
         torch.type(evaluate), torch.type(x)))
   end
   return function(point)
      local value, gradient = evaluate(point)
      if torch.type(gradient) ~= torch.type(x) or gradient:nElement() ~= x:nElement() then
         local got = torch.type(gradient)
            .. (torch.isTensor(gradient) and ' of ' .. gradient:nElement() or '')
         local rule = 'the function must return a value and a gradient'
         raise(('optim.%s: %s, a %s of %d elements: got %s'):format(name, rule, x:type(),
            x:nElement(), got))
      end
      return value, gradient
   end
end

return common
