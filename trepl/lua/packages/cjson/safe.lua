-- cjson, but a conversion that fails returns nil and the message.
local function new()
   local cjson = require('cjson').new()
   for _, name in ipairs{'encode', 'decode'} do
      local convert = cjson[name]
      cjson[name] = function(value)
         local succeeded, outcome = pcall(convert, value)
         if succeeded then return outcome end
         return nil, outcome
      end
   end
   cjson.new = new
   return cjson
end

return new()
