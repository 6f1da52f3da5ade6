-- A graph of nodes as one module.
local errors = require 'nn.errors'
local Node = require 'nngraph.Node'
local gModule, Container = torch.class('nn.gModule', 'nn.Container')
local Module, utils = nn.Module, nn.utils

local function placeOf(data) return data.annotations.name or data.annotations._debugLabel end

local function isTableOf(count, value) return torch.type(value) == 'table' and #value == count end

local function checkWiring(self, inputs, entry)
   local present = {}
   for _, node in ipairs(self.forwardnodes) do present[node.data] = true end
   for index, input in ipairs(inputs) do
      if not present[input.data] then
         errors.fail(self, 'inputs[%d] does not lead to an output', index)
      end
   end
   for _, node in ipairs(self.forwardnodes) do
      local data = node.data
      if #data.mapindex == 0 and data ~= entry.data then
         errors.fail(self, 'the node %s has no input, and is not among the inputs', placeOf(data))
      end
      if data.nSplitOutputs and data.nSplitOutputs ~= #node.children then
         errors.fail(self, '%d of the outputs of split(%d) at %s are unused',
            data.nSplitOutputs - #node.children, data.nSplitOutputs, placeOf(data))
      end
      for consumer in pairs(data.reverseMap) do
         if not present[consumer.data] then
            errors.fail(self, 'the node %s does not lead to an output', placeOf(consumer.data))
         end
      end
   end
end

function gModule:__init(inputs, outputs)
   Container.__init(self)
   Node.checked(self, 'inputs', inputs)
   Node.checked(self, 'outputs', outputs)
   if #inputs == 0 or #outputs == 0 then
      errors.fail(self, 'expected at least one input and one output')
   end
   local entry = nngraph.Node{}
   local sources = #inputs == 1 and {entry} or {entry:split(#inputs)}
   for index, input in ipairs(inputs) do
      if #input.children > 0 then errors.fail(self, 'inputs[%d] already has an input', index) end
      input:add(sources[index], true)
   end
   self.outnode = Node.withInputs({}, outputs)
   self.bg = self.outnode:graph()
   local forwardGraph, reversed = self.bg:reverse()
   self.fg, self.innode, self.nInputs, self.verbose = forwardGraph, reversed[entry], #inputs, false
   self.forwardnodes, self.backwardnodes = self.fg:topsort(), self.bg:topsort()
   checkWiring(self, inputs, entry)
   for _, node in ipairs(self.forwardnodes) do
      node.data.forwardNodeId = node.id
      if node.data.module then self:add(node.data.module) end
   end
end

-- A node with one input receives it bare.
local function inputOf(data) return #data.mapindex == 1 and data.input[1] or data.input end

function gModule:updateOutput(input)
   local count = self.nInputs or #self.innode.children
   if count > 1 and not isTableOf(count, input) then
      errors.fail(self, 'expected a table of %d inputs: input is %s', count,
         errors.describe(input))
   end
   local outputs = {[self.innode.data] = input}
   for _, node in ipairs(self.forwardnodes) do
      local data = node.data
      if data ~= self.innode.data then
         data.input = data.input or {}
         for index, source in ipairs(data.mapindex) do data.input[index] = outputs[source] end
         local value = inputOf(data)
         if data.nSplitOutputs and not isTableOf(data.nSplitOutputs, value) then
            errors.fail(self, 'split(%d) at %s cannot split %s', data.nSplitOutputs,
               placeOf(data), errors.describe(value))
         end
         if data.module then value = data.module:updateOutput(value) end
         outputs[data] = data.selectindex and value[data.selectindex] or value
      end
   end
   self.output = outputs[self.outnode.data]
   return self.output
end

-- The sum of the gradients that the node's consumers have sent.
local function summedGradient(data)
   local parts = data.gradOutput
   if #parts < 2 then return parts[1] end
   data.gradOutputBuffer = utils.recursiveCopy(data.gradOutputBuffer, parts[1])
   for index = 2, #parts do utils.recursiveAdd(data.gradOutputBuffer, parts[index]) end
   return data.gradOutputBuffer
end

local function send(data, gradient)
   if data.selectindex then
      local parts = data.mapindex[1].gradOutput
      parts[1] = parts[1] or {}
      parts[1][data.selectindex] = gradient
   elseif #data.mapindex == 1 then
      table.insert(data.mapindex[1].gradOutput, gradient)
   elseif gradient then
      for index, source in ipairs(data.mapindex) do
         table.insert(source.gradOutput, gradient[index])
      end
   end
end

-- `step(module, input, gradOutput)` gives the gradient at a module's input.
local function propagate(self, gradOutput, step)
   local exit = self.outnode.data
   if not (exit.input and exit.input[1]) then
      errors.fail(self, 'backward needs a forward pass first')
   end
   if #exit.mapindex > 1 and not isTableOf(#exit.mapindex, gradOutput) then
      errors.fail(self, 'expected a table of %d gradients: gradOutput is %s', #exit.mapindex,
         errors.describe(gradOutput))
   end
   for _, node in ipairs(self.backwardnodes) do node.data.gradOutput = {} end
   exit.gradOutput[1] = gradOutput
   for _, node in ipairs(self.backwardnodes) do
      local data = node.data
      local gradient = summedGradient(data)
      if data.module then gradient = step(data.module, inputOf(data), gradient) end
      send(data, gradient)
   end
   self.gradInput = summedGradient(self.innode.data)
end

local function updateGradInput(self, _, gradOutput)
   propagate(self, gradOutput, function(module, ...) return (module:updateGradInput(...)) end)
   return self.gradInput
end

local function accumulator(method)
   return function(self, _, _, scale)
      for _, node in ipairs(self.backwardnodes) do
         local data = node.data
         if data.module then
            local gradient = #data.gradOutput > 1 and data.gradOutputBuffer or data.gradOutput[1]
            data.module[method](data.module, inputOf(data), gradient, scale or 1)
         end
      end
   end
end

local accGradParameters = accumulator('accGradParameters')
gModule.updateGradInput, gModule.accGradParameters = updateGradInput, accGradParameters
gModule.accUpdateGradParameters = accumulator('accUpdateGradParameters')

function gModule:_backwardAtOnce(_, gradOutput, scale)
   if self.updateGradInput ~= updateGradInput or self.accGradParameters ~= accGradParameters then
      return false
   end
   propagate(self, gradOutput, function(module, input, gradient)
      if module._backwardAtOnce and module:_backwardAtOnce(input, gradient, scale) then
         return module.gradInput
      end
      local gradInput = module:updateGradInput(input, gradient)
      module:accGradParameters(input, gradient, scale)
      return gradInput
   end)
   return true
end

local function forgetPasses(self)
   for _, node in ipairs(self.forwardnodes) do
      node.data.input, node.data.gradOutput, node.data.gradOutputBuffer = nil, nil, nil
   end
end

function gModule:clearState()
   forgetPasses(self)
   return Container.clearState(self)
end

function gModule:type(typeName, cache)
   if typeName then forgetPasses(self) end
   return Module.type(self, typeName, cache)
end

local function listModules(self)
   self.modules = {}
   for _, node in ipairs(self.forwardnodes) do table.insert(self.modules, node.data.module) end
end

function gModule:replace(substitute)
   local replacement = substitute(self)
   for _, node in ipairs(self.forwardnodes) do
      node.data.module = node.data.module and node.data.module:replace(substitute)
   end
   listModules(self)
   return replacement
end

function gModule:read(file)
   Module.read(self, file)
   if not self.modules then listModules(self) end -- An early gModule was no container.
end

function gModule:__tostring__() return self.name or torch.type(self) end
