-- The terminal's codes for styles, by `th`'s names. All are empty where there is no colour.
local wanted = require('trepl.bridge').import('trepl.lua.api.console').has_colour()
local codes = {none = 0, bright = 1, dim = 2, underline = 4, blink = 5, reverse = 7, hidden = 8}

for index, name in ipairs{'black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'} do
   codes[name], codes['_' .. name] = '0;' .. 29 + index, 39 + index
   codes[name:gsub('^.', string.upper)] = '1;' .. 29 + index
end

local colors = {}
for name, code in pairs(codes) do colors[name] = wanted and '\27[' .. code .. 'm' or '' end
return colors
