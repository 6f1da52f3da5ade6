-- lua-cjson. The conversions are in trepl/lua/libraries/cjson.py.
local native = require('trepl.bridge').import('trepl.lua.libraries.cjson', 'FUNCTIONS')

-- By the function that changes and returns them, the names of the settings.
local SETTERS = {
   encode_sparse_array = {'convert', 'ratio', 'safe'},
   encode_number_precision = {'precision'},
   encode_invalid_numbers = {'invalidNumbers'},
   encode_keep_buffer = {'keepsBuffer'},
}

local function new()
   local settings = {
      convert = false, ratio = 2, safe = 10, precision = 14, invalidNumbers = false,
      keepsBuffer = true,
   }
   local cjson = {new = new, null = native.null(), decode = native.decode}
   function cjson.encode(value) return native.encode(settings, value) end

   for setter, names in pairs(SETTERS) do
      cjson[setter] = function(...)
         local values = {...}
         for index, name in ipairs(names) do
            if values[index] ~= nil then settings[name] = values[index] ~= 'off' and values[index] end
            values[index] = settings[name]
         end
         return unpack(values, 1, #names)
      end
   end
   return cjson
end

return new()
