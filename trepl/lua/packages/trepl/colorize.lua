-- `colorize.red(text)`, and so on for each of trepl.colors.
local colors = require 'trepl.colors'
local colorize = {}

for name, code in pairs(colors) do
   colorize[name] = function(text) return code .. text .. colors.none end
end

return colorize
