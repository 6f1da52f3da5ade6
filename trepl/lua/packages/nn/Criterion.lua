local Criterion = torch.class('nn.Criterion')

function Criterion:__init()
   self.output, self.gradInput = 0, torch.Tensor()
end

function Criterion:updateOutput() end
function Criterion:updateGradInput() end

local function all(...) return ... end -- A tail call would drop the method from tracebacks.
function Criterion:forward(input, target) return all(self:updateOutput(input, target)) end
function Criterion:backward(input, target) return all(self:updateGradInput(input, target)) end

function Criterion:__call__(input, target)
   self.output = self:forward(input, target)
   self.gradInput = self:backward(input, target)
   return self.output, self.gradInput
end

for _, name in ipairs{
   'clone', 'type', 'float', 'double', 'cuda', 'cudaDouble', 'cudaHalf', 'read', 'write',
} do
   Criterion[name] = nn.Module[name]
end
