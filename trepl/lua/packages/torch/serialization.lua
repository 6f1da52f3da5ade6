-- Lua's values as the nodes of a .t7 file, and back. Sharing and cycles are kept.
--
-- `threads` gives its files the hooks `persistentId` and `persistentLoad`, as pickle has them:
-- the first may name an object with a table, which is stored in its place.
local bridge = require 'trepl.bridge'
local raise = require('trepl.traceback').raise
local reading = bridge.import('trepl.lua.api.files', nil, 'readObject')
local writing = bridge.import('trepl.lua.api.files', nil, 'writeObject')

local PERSISTENT_ID = 'threads.PersistentId'

local objects = {}
local activeLoads = 0
local storedFunctions = setmetatable({}, {__mode = 'k'}) -- The node that each one came from.

local function isPlain(value)
   local kind = type(value)
   return not (kind == 'table' or kind == 'function' or kind == 'userdata' or kind == 'thread'
      or kind == 'cdata') or torch.isTensor(value) or torch.isStorage(value)
end

function objects.isWritable(value)
   if type(value) == 'function' then
      local origin = debug.getinfo(value, 'S') -- Those of lua52/ replace C functions.
      return origin.what ~= 'C' and not origin.source:find('^@trepl/lua52/')
   end
   return isPlain(value) or type(value) == 'table' or torch.typename(value) ~= nil
end

-- For Python to call: an error comes back as its message.
function objects.reporting(work)
   return function(...)
      local succeeded, outcome = pcall(work, ...)
      if succeeded then return outcome end
      return tostring(outcome)
   end
end

-- The same, with the file as first argument. The file holds Python's objects and they hold the
-- callback: a strong link would close a cycle that neither language's collector can see.
function objects.callback(file, work)
   local link = setmetatable({file}, {__mode = 'v'})
   local report = objects.reporting(work)
   return function(...)
      local outcome = report(link[1], ...)
      if type(outcome) == 'string' then link[1].callbackError = outcome end
      return outcome
   end
end

local function methodOf(className, name)
   local class = torch.getmetatable(className)
   return class['__' .. name] or class[name]
end

local function upvaluesOf(file, func)
   local upvalues = {}
   for position = 1, debug.getinfo(func, 'u').nups do
      local name, value = debug.getupvalue(func, position)
      local cell = debug.upvalueid and debug.upvalueid(func, position) or {}
      if not file.cells[cell] then
         file.cellCount = file.cellCount + 1
         file.cells[cell] = file.cellCount
      end
      upvalues[position] = {name = name, id = file.cells[cell], value = value}
   end
   return upvalues
end

local function persistentId(file, value)
   local kind = file.persistentId and type(value)
   return (kind == 'table' or kind == 'function' or kind == 'userdata') and file.persistentId(value)
end

local function encode(file, value, where)
   local known = file.nodes[value] or storedFunctions[value]
   if known then return known end
   local id = persistentId(file, value)
   if id then
      file.nodes[value] = writing.new_object(PERSISTENT_ID, 1, encode(file, id, where))
      return file.nodes[value]
   end
   if isPlain(value) then return value end
   if not objects.isWritable(value) then
      raise(('writeObject: a .t7 file cannot hold the %s at %s'):format(type(value), where))
   end
   local className, fields, node = torch.typename(value), value, writing.new_table()
   local write = className and methodOf(className, 'write')
   if write then
      local writeBody = objects.callback(file, function(target) write(value, target) end)
      file.nodes[value] = writing.new_object(className, torch.version(value), writeBody)
      return file.nodes[value]
   elseif className then
      file.nodes[value] = writing.new_object(className, torch.version(value), node)
   elseif type(value) == 'function' then
      file.nodes[value] = writing.new_function(string.dump(value), node)
      fields = upvaluesOf(file, value)
   else
      file.nodes[value] = node
   end
   for key, item in pairs(fields) do
      local place = type(key) == 'string' and ("'%s'"):format(key) or where
      if className and not (objects.isWritable(item) or persistentId(file, item)) then
         io.stderr:write(('writeObject: the field %s of %s is left out\n'):format(place, className))
      else
         writing.put(node, encode(file, key, where), encode(file, item, place))
      end
   end
   return file.nodes[value]
end

function objects.write(file, value)
   if not file:isReferenced() then file.nodes = {} end
   writing.write_node(file.channel, encode(file, value, 'the top'), file:isReferenced())
end

local function compile(bytecode)
   local func, problem = loadstring(bytecode)
   return func or raise('this Lua cannot run the function from the .t7 file: ' .. problem)
end

local function bind(cellOwners, func, upvalues, areNamed)
   for position, upvalue in ipairs(upvalues or {}) do
      local owner = areNamed and cellOwners[upvalue.id]
      if owner and debug.upvaluejoin then
         debug.upvaluejoin(func, position, owner.func, owner.position)
      elseif areNamed then
         debug.setupvalue(func, position, upvalue.value)
         if upvalue.id then cellOwners[upvalue.id] = {func = func, position = position} end
      else
         debug.setupvalue(func, position, upvalue)
      end
   end
   return func
end

local function newInstance(className)
   local factory = torch.factory(className)
   if factory then return factory() end
   local home = className:match('^(.*)%.')
   local reason = package.loaded[home] and ("trepl's %s lacks it; define it first"):format(home)
      or 'require its package first'
   raise(('readObject: unknown Torch class <%s>; %s'):format(className, reason))
end

local decode

local function fill(file, node)
   if type(file.values[node]) == 'function' then
      local _, _, upvalues, areNamed = reading.inspect(node)
      return bind(file.cellOwners, file.values[node], decode(file, upvalues), areNamed)
   end
   local value, entries = file.values[node], reading.entries(file.channel, node, file.filled[node])
   file.filled[node] = file.filled[node] + #entries
   for position = 1, #entries, 2 do
      rawset(value, decode(file, entries[position]), decode(file, entries[position + 1]))
   end
end

function decode(file, node)
   if isPlain(node) then return node end
   if file.values[node] then return file.values[node] end
   local kind, text, more, areNamed = reading.inspect(node)
   if kind == 'function' and file.persistentLoad then -- It comes from this very program.
      file.values[node] = compile(text)
      table.insert(file.unfinished, node)
   elseif text == PERSISTENT_ID and file.persistentLoad then
      file.values[node], file.filled[node] = {}, 0
      fill(file, node)
      file.values[node] = file.persistentLoad(file.values[node])
   elseif kind == 'function' then
      -- Its bytecode is not even looked at until the program calls it, and never during a load.
      local cellOwners, func, upvalues = file.cellOwners, nil, nil
      file.values[node] = function(...)
         if not func and activeLoads > 0 then
            raise('a function from a .t7 file is never run by loading it')
         end
         func = func or bind(cellOwners, compile(text), upvalues, areNamed)
         return func(...)
      end
      storedFunctions[file.values[node]], upvalues = node, decode(file, more)
   else
      file.values[node], file.filled[node] = kind == 'object' and newInstance(text) or {}, 0
      -- A class's `read` may reach a table that is still being read.
      if file.depth > 1 then table.insert(file.unfinished, node) end
      fill(file, node)
   end
   return file.values[node]
end

-- Offered each object before its content is read.
function objects.readCustom(file, node)
   local _, className, version = reading.inspect(node)
   if className == PERSISTENT_ID then return false end
   local instance = newInstance(className)
   local read = methodOf(className, 'read')
   if not read then return false end
   file.values[node] = instance
   read(instance, file, version)
   return true
end

function objects.read(file)
   activeLoads, file.depth = activeLoads + 1, file.depth + 1
   local succeeded, value = pcall(function()
      local value = decode(file, reading.read_node(file.channel))
      while file.depth == 1 and #file.unfinished > 0 do
         fill(file, table.remove(file.unfinished))
      end
      return value
   end)
   activeLoads, file.depth = activeLoads - 1, file.depth - 1
   -- On its way through Python, an error would gain a prefix for each enclosing object.
   local problem = file.callbackError or value
   file.callbackError = nil
   if not succeeded then error(problem, 0) end
   return value
end

function objects.prepare(file)
   file.nodes, file.cells, file.cellCount = {}, {}, 0
   file.values, file.filled, file.unfinished, file.cellOwners, file.depth = {}, {}, {}, {}, 0
end

return objects
