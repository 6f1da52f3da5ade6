-- Errors that name the module, and its place in the network.
local traceback = require 'trepl.traceback'
local errors = {}

local function placeIn(container, module)
   for _, node in ipairs(rawget(container, 'forwardnodes') or {}) do
      local notes = node.data.module == module and node.data.annotations
      local label = notes and (notes.name or notes._debugLabel)
      if label then return 'the node ' .. label end
   end
   for index, member in ipairs(rawget(container, 'modules') or {}) do
      if rawequal(member, module) then return 'module ' .. index end
   end
end

-- The containers are found on the stack: catching errors in each would cut the traceback short.
function errors.rethrow(module, message)
   local level = 2
   while debug.getinfo(level, '') do
      local name, caller = debug.getlocal(level, 1)
      local place = name == 'self' and type(caller) == 'table' and placeIn(caller, module)
      if place then
         message, module = ('%s\n  in %s of %s'):format(message, place, torch.type(caller)), caller
      end
      level = level + 1
   end
   error(message, 0)
end

function errors.fail(object, format, ...)
   errors.rethrow(object, traceback.located(torch.type(object) .. ': ' .. format:format(...)))
end

function errors.describe(value)
   if torch.isTensor(value) then
      return ('%s of size %s'):format(value:type(), table.concat(value:size():totable(), 'x'))
   end
   if torch.type(value) == 'table' then return 'a table of ' .. #value end
   if type(value) == 'string' then return ("'%s'"):format(value) end
   return torch.typename(value) or tostring(value)
end

-- `count`, if given, is the least length.
function errors.requireTable(object, role, value, count)
   if torch.type(value) ~= 'table' or #value < (count or 0) then
      errors.fail(object, 'expected a table%s: %s is %s', count and ' of ' .. count or '', role,
         errors.describe(value))
   end
end

return errors
