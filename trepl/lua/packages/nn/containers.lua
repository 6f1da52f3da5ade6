-- Container, and Sequential.
local errors = require 'nn.errors'
local utils = nn.utils
local containers = {}

local Container, Module = torch.class('nn.Container', 'nn.Module')

function Container:__init()
   Module.__init(self)
   self.modules = {}
end

local function checked(self, module)
   if not (torch.typename(module) and module.updateOutput) then
      errors.fail(self, 'expected a module, such as nn.Tanh(): got %s', errors.describe(module))
   end
   return module
end

function Container:add(module)
   table.insert(self.modules, checked(self, module))
   return self
end

function Container:get(index) return self.modules[index] end
function Container:size() return #self.modules end
function Container:rethrowErrors(module, _, method, ...) return (module[method](module, ...)) end

function Container:applyToModules(visit)
   for _, module in ipairs(self.modules) do visit(module) end
end

-- The methods that go to every member, and whether they then apply to the container itself.
for method, toItself in pairs{
   zeroGradParameters = false, updateParameters = false, reset = false, training = true,
   evaluate = true, clearState = true,
} do
   Container[method] = function(self, argument)
      self:applyToModules(function(module) module[method](module, argument) end)
      if toItself then return Module[method](self) end
   end
end

function Container:share(other, ...)
   for index, module in ipairs(self.modules) do module:share(other.modules[index], ...) end
   return self
end

function Container:parameters()
   local parameters, gradients = {}, {}
   for _, module in ipairs(self.modules) do
      local own, ownGradients = module:parameters()
      for _, parameter in ipairs(own or {}) do table.insert(parameters, parameter) end
      for _, gradient in ipairs(ownGradients or {}) do table.insert(gradients, gradient) end
   end
   return parameters, gradients
end

function containers.memberText(self, index, indent)
   return ('(%d): %s'):format(index, (tostring(self.modules[index]):gsub('\n', '\n  ' .. indent)))
end

function containers.braced(self, lines)
   return torch.type(self) .. ' {\n  ' .. table.concat(lines, '\n  ') .. '\n}'
end

local Sequential = torch.class('nn.Sequential', 'nn.Container')

function Sequential:__len() return #self.modules end

local function linkBuffers(self)
   local first, last = self.modules[1], self.modules[#self.modules]
   if not first then return utils.clear(self, 'output', 'gradInput') end
   self.gradInput, self.output = first.gradInput, last.output
   return self
end

local function checkedIndex(self, index, limit)
   index = index or limit
   if index < 1 or index > limit then
      errors.fail(self, 'index %d is out of range 1 to %d', index, limit)
   end
   return index
end

function Sequential:add(module) return linkBuffers(Container.add(self, module)) end

function Sequential:insert(module, index)
   table.insert(self.modules, checkedIndex(self, index, #self.modules + 1), checked(self, module))
   linkBuffers(self)
end

function Sequential:remove(index)
   table.remove(self.modules, checkedIndex(self, index, #self.modules))
   linkBuffers(self)
end

function Sequential:updateOutput(input)
   for _, module in ipairs(self.modules) do input = module:updateOutput(input) end
   self.output = input
   return input
end

-- The backward methods, and whether each makes a gradInput.
containers.BACKWARD = {
   backward = true, updateGradInput = true, accGradParameters = false,
   accUpdateGradParameters = false,
}

for method, makesGradInput in pairs(containers.BACKWARD) do
   Sequential[method] = function(self, input, gradOutput, scale)
      for index = #self.modules, 1, -1 do
         local module, previous = self.modules[index], self.modules[index - 1]
         local gradInput =
            module[method](module, previous and previous.output or input, gradOutput, scale or 1)
         if makesGradInput then
            gradOutput = gradInput
         else
            gradOutput = module.gradInput
         end
      end
      if makesGradInput then
         self.gradInput = gradOutput
         return gradOutput
      end
   end
end

function Sequential:__tostring__()
   local lines = {'[input -> '}
   for index = 1, #self.modules do
      lines[1], lines[index + 1] =
         lines[1] .. '(' .. index .. ') -> ', containers.memberText(self, index, '')
   end
   lines[1] = lines[1] .. 'output]'
   return containers.braced(self, lines)
end

return containers
