-- The argument parser of Torch7's `dok`, which `xlua` shares.
local raise = require('trepl.traceback').raise

dok = {}

function dok.error(message, where) raise(where and where .. ': ' .. message or message) end

-- Each of `...` is a table {arg = name, req =, default =, defaulta = an earlier name}.
-- Returns the values by name, and then one by one.
function dok.unpack(given, functionName, _, ...)
   local first = given[1]
   local isNamed = #given == 1 and torch.type(first) == 'table' and #first == 0
   local byName, values = {}, {}
   for index, parameter in ipairs{...} do
      local value
      if isNamed then value = first[parameter.arg] else value = given[index] end
      if value == nil and parameter.req then
         dok.error('missing argument ' .. parameter.arg, functionName)
      end
      if value == nil then value = parameter.default end
      if value == nil then value = byName[parameter.defaulta] end
      byName[parameter.arg], values[index] = value, value
   end
   return byName, unpack(values, 1, select('#', ...))
end

function dok.unpack_class(object, ...)
   for name, value in pairs((dok.unpack(...))) do object[name] = value end
end

return dok
