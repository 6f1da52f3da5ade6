-- Directed graphs, as nngraph builds and saves them.
local raise = require('trepl.traceback').raise
graph = {}

-- Appends to a list that also maps each item to its position.
local function include(list, item)
   if not list[item] then
      table.insert(list, item)
      list[item] = #list
   end
   return list[item]
end

local Edge = torch.class('graph.Edge')

function Edge:__init(from, to)
   self.from, self.to = from, to
end

local Node = torch.class('graph.Node')

function Node:__init(data)
   self.data, self.id, self.children, self.visited, self.marked = data, 0, {}, false, false
end

function Node:add(child) include(self.children, child) end
function Node:label() return tostring(self.data) end

-- All that can be reached from here, with the edges in breadth-first order.
function Node:graph()
   local result, queue = graph.Graph(), {self, [self] = 1}
   for _, node in ipairs(queue) do
      for _, child in ipairs(node.children) do
         result:add(graph.Edge(node, child))
         include(queue, child)
      end
   end
   return result
end

local Graph = torch.class('graph.Graph')

function Graph:__init()
   self.nodes, self.edges = {}, {}
end

function Graph:add(edge)
   include(self.edges, edge)
   edge.from.id = include(self.nodes, edge.from)
   edge.to.id = include(self.nodes, edge.to)
   edge.from:add(edge.to)
end

-- A graph of new nodes that hold the same data; and the new node for each old one.
function Graph:reverse()
   local result, newOf = graph.Graph(), {}
   for _, node in ipairs(self.nodes) do newOf[node] = node.new(node.data) end
   for _, edge in ipairs(self.edges) do result:add(graph.Edge(newOf[edge.to], newOf[edge.from])) end
   return result, newOf
end

local function nodesNeverAt(self, edgeEnd)
   local seen, nodes = {}, {}
   for _, edge in ipairs(self.edges) do seen[edge[edgeEnd]] = true end
   for _, node in ipairs(self.nodes) do
      if not seen[node] then table.insert(nodes, node) end
   end
   return nodes
end

function Graph:roots() return nodesNeverAt(self, 'to') end
function Graph:leaves() return nodesNeverAt(self, 'from') end

-- Depth first from the leaves. This is Torch7's order, and so the order of a gModule's parameters.
function Graph:topsort()
   local parents, sorted, finished = {}, {}, {}
   for _, node in ipairs(self.nodes) do parents[node] = {} end
   for _, edge in ipairs(self.edges) do table.insert(parents[edge.to], edge.from) end
   local function visit(node)
      if finished[node] == false then raise('topsort: the graph has a cycle') end
      if finished[node] then return end
      finished[node] = false
      for _, parent in ipairs(parents[node]) do visit(parent) end
      finished[node] = true
      table.insert(sorted, node)
   end
   for _, node in ipairs(self:leaves()) do visit(node) end
   if #sorted < #self.nodes then raise('topsort: the graph has a cycle') end
   return sorted
end

local function quoted(text) return '"' .. text:gsub('["\\]', '\\%0'):gsub('\n', '\\n') .. '"' end

function Graph:todot(title)
   local lines = {'digraph G {', 'label=' .. quoted(title or '') .. ';'}
   for index, node in ipairs(self.nodes) do
      table.insert(lines, ('n%d [label=%s];'):format(index, quoted(node:label())))
   end
   for _, edge in ipairs(self.edges) do
      table.insert(lines, ('n%d -> n%d;'):format(self.nodes[edge.from], self.nodes[edge.to]))
   end
   return table.concat(lines, '\n') .. '\n}\n'
end

-- Writes NAME.dot for Graphviz to draw.
function graph.dot(subject, title, name)
   if not name then
      raise('dot: there is no window to draw in; give (graph, title, name) to write name.dot')
   end
   local file = assert(io.open(name .. '.dot', 'w'))
   file:write(subject:todot(title))
   file:close()
   require('trepl.bridge').import('trepl.lua.libraries.graphviz').draw(name)
end

return graph
