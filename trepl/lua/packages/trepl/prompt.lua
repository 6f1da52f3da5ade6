-- What the prompt and the %%lua cell need of Lua.
local show = require 'trepl.show'
local console = require('trepl.bridge').import('trepl.lua.api.console', nil, 'write')

local prompt = {}

-- `head` is statements. If `tail` is an expression, the chunk returns its values as one table.
-- Returns the chunk, or nil, a message and whether more text could complete it.
function prompt.compile(head, tail, name)
   local expression, semicolons = tail:gsub('^%s*=', ''):gsub(';%s*$', '')
   local isExpression, expressionProblem = loadstring('return ' .. expression, name)
   local chunk, problem = loadstring(head .. tail, name)
   if isExpression then
      -- Not a tail call, which would lose the function's name from a traceback.
      local start = head .. 'return (table.pack(' .. expression
      local packing = loadstring(start .. '))', name) or loadstring(start .. '\n))', name)
      if packing then
         return function()
            local values = packing()
            return semicolons == 0 and values or {n = 0}
         end
      end
   end
   if chunk then return function() return table.pack(chunk()) end end
   local function isIncomplete(message)
      return message and message:find("'<eof>'$") and not message:find('unfinished string')
   end
   return nil, problem, isIncomplete(problem) or isIncomplete(expressionProblem) or false
end

function prompt.isBlank(source)
   return loadstring(source) ~= nil and loadstring('return 0 ' .. source) ~= nil
end

function prompt.text(values)
   return values.n > 0 and show.text(unpack(values, 1, values.n)) or ''
end

-- A value's own table, then those that it inherits from. No metamethod is called.
local function tablesOf(value)
   local tables, seen = {}, {}
   while value ~= nil and not seen[value] do
      seen[value] = true
      if type(value) == 'table' then tables[#tables + 1] = value end
      local class = getmetatable(value)
      if type(class) ~= 'table' then break end
      local index = rawget(class, '__index')
      value = type(index) == 'table' and index or rawget(class, '__typename') and class or nil
   end
   return tables
end

local function field(value, key)
   for _, each in ipairs(tablesOf(value)) do
      if rawget(each, key) ~= nil then return rawget(each, key) end
   end
end

-- The names in the value at a path of keys from the globals.
function prompt.names(path, onlyFunctions)
   local value, names = _G, {}
   for _, key in ipairs(path) do value = field(value, key) end
   for _, each in ipairs(tablesOf(value)) do
      for key, item in next, each do
         if type(key) == 'string' and (type(item) == 'function' or not onlyFunctions) then
            names[#names + 1] = key
         end
      end
   end
   return names
end

function prompt.tensors()
   local found = {}
   for name, value in next, _G do
      if type(name) == 'string' and torch.isTensor(value) then found[name] = value end
   end
   return found
end

-- Standard output goes through Python's, which a notebook shows, and `print` becomes `th`'s.
local fileMethods = getmetatable(io.stdout).__index
local writeToFile = fileMethods.write

function fileMethods.write(file, ...)
   if file ~= io.stdout then return writeToFile(file, ...) end
   for position = 1, select('#', ...) do
      local value = select(position, ...)
      if type(value) ~= 'string' and type(value) ~= 'number' then
         local problem = "bad argument #%d to 'write' (string expected, got %s)"
         error(problem:format(position, type(value)), 2)
      end
   end
   console.write(table.concat{...})
   return file
end

function io.write(...) return io.output():write(...) end
require 'trepl'

return prompt
