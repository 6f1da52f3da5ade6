-- For each of `trepl.colors`, a function that puts text into that style.
local colors = require 'trepl.colors'
local colorize = {}

for name, code in pairs(colors) do
   colorize[name] = function(text) return code .. text .. colors.none end
end
return colorize
