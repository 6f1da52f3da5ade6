-- iTorch's charts: `Plot():line(x, y, 'red', 'loss'):title('Training'):draw()`.
local bridge = require 'trepl.bridge'
local MODULE = 'trepl.lua.libraries.plots.itorch'
local plots = bridge.import(MODULE)
local Plot = {}
Plot.__index = Plot

function Plot.new() return setmetatable({_plot = plots.Plot()}, Plot) end
function Plot:toHTML() return plots.to_html(self._plot) end
function Plot:__tostring() return 'itorch.Plot' end

for name, method in pairs(bridge.import(MODULE, 'METHODS')) do
   Plot[name] = function(self, ...)
      method(self._plot, ...)
      return self
   end
end

return setmetatable(Plot, {__call = Plot.new})
