-- For testing a module's gradients. A matrix has a row for each element of the input, or of the
-- parameter if one is given, and a column for each element of the output.
local Jacobian = {}
nn.Jacobian = Jacobian

-- By central differences.
function Jacobian.forward(module, input, parameter, step)
   parameter, step = parameter or input, step or 1e-6
   local original, count = parameter:clone(), parameter:nElement()
   local matrix, direction =
      torch.Tensor(count, module:forward(input):nElement()), parameter.new(count)
   for index = 1, count do
      direction:zero()[index] = step
      parameter:copy(original):add(direction)
      local above = module:forward(input):clone()
      parameter:copy(original):csub(direction)
      matrix[index]:copy(above:csub(module:forward(input)):div(2 * step))
   end
   parameter:copy(original)
   return matrix
end

-- By the module's own backward pass.
function Jacobian.backward(module, input, parameter, gradient)
   local gradOutput = module:forward(input):clone()
   local matrix = torch.Tensor((parameter or input):nElement(), gradOutput:nElement())
   for index = 1, gradOutput:nElement() do
      gradOutput:zero():view(-1)[index] = 1
      module:zeroGradParameters()
      local gradInput = module:backward(input, gradOutput)
      matrix:select(2, index):copy(gradient or gradInput)
   end
   return matrix
end

-- The largest difference between the two, at random values from `low` to `high`.
function Jacobian.testJacobianParameters(module, input, parameter, gradient, low, high, step)
   for _, tensor in ipairs{input, parameter} do tensor:uniform(low or -2, high or 2) end
   local estimate = Jacobian.forward(module, input, parameter, step)
   return estimate:csub(Jacobian.backward(module, input, parameter, gradient)):abs():max()
end

function Jacobian.testJacobian(module, input, low, high, step)
   return Jacobian.testJacobianParameters(module, input, nil, nil, low, high, step)
end
