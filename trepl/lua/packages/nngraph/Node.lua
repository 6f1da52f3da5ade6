--[[ The forward and the backward graph share a node's `data`. Its fields are Torch7's:

   module         what it runs; without one it passes its input on
   mapindex       the data of its inputs, in order
   reverseMap     the set of the nodes that take its output
   nSplitOutputs  how many items its input has, for the nodes with a `selectindex` to pick from
]]
local errors = require 'nn.errors'
local traceback = require 'trepl.traceback'
local Node, parent = torch.class('nngraph.Node', 'graph.Node')

function Node:__init(data)
   parent.__init(self, data)
   data.annotations, data.mapindex, data.reverseMap =
      data.annotations or {}, data.mapindex or {}, data.reverseMap or {}
   data.annotations._debugLabel = data.annotations._debugLabel
      or traceback.located(''):gsub(': $', '')
end

function Node:add(input, isInput)
   if isInput then
      local inputs = self.data.mapindex
      if inputs[input.data] then
         errors.fail(self, 'a node takes the same input twice; pass one through nn.Identity()')
      end
      table.insert(inputs, input.data)
      inputs[input.data], input.data.reverseMap[self] = #inputs, true
   end
   parent.add(self, input)
end

function Node.withInputs(data, inputs)
   local node = nngraph.Node(data)
   for _, input in ipairs(inputs) do node:add(input, true) end
   return node
end

function Node.checked(owner, role, nodes)
   errors.requireTable(owner, role, nodes)
   for index = 1, table.maxn(nodes) do
      local node = nodes[index]
      if torch.typename(node) ~= 'nngraph.Node' then
         local hint = torch.isTypeOf(node, 'nn.Module')
               and '; a second pair of brackets makes a node of it'
            or ''
         errors.fail(owner, 'expected an nngraph.Node: %s[%d] is %s%s', role, index,
            errors.describe(node), hint)
      end
   end
   return nodes
end

function Node:split(count)
   if count == 1 then return nn.SelectTable(1)(self) end
   local whole, parts = Node.withInputs({nSplitOutputs = count}, {self}), {}
   for index = 1, count do parts[index] = Node.withInputs({selectindex = index}, {whole}) end
   return unpack(parts)
end

function Node:annotate(annotations)
   for key, value in pairs(annotations) do self.data.annotations[key] = value end
   return self
end

function Node:label()
   local data = self.data
   local work = data.module and tostring(data.module)
      or data.selectindex and 'item ' .. data.selectindex
      or ''
   return (data.annotations.name or 'Node' .. self.id) .. '\n' .. work
end

return Node
