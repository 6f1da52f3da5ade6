-- Torch7's `gnuplot`, drawn by matplotlib.
local bridge = require 'trepl.bridge'
local MODULE = 'trepl.lua.libraries.plots.gnuplot'

gnuplot = bridge.import(MODULE, 'FUNCTIONS')

if not package.loaded['trepl.prompt'] then bridge.import(MODULE).keep_windows_at_exit() end

-- Counts the elements in equal bins. Each item of the result has a bin's centre `val` and its
-- count `nb`, and `raw` is a tensor of the counts. With `raw`, that tensor is the result.
function gnuplot.histc(tensor, bins, min, max, raw)
   bins, min, max = bins or 72, min or tensor:min(), max or tensor:max()
   local counts = tensor:double():histc(bins, min, max)
   if raw then return counts end
   local histogram = {raw = counts, bins = bins, binwidth = (max - min) / bins}
   histogram.min, histogram.max = select(2, counts:min(1))[1], select(2, counts:max(1))[1]
   for bin, count in ipairs(counts:totable()) do
      histogram[bin] = {val = min + (bin - 0.5) * histogram.binwidth, nb = count}
   end
   return histogram
end

-- Plots what `gnuplot.histc` counts, and returns it.
function gnuplot.hist(tensor, bins, min, max)
   local histogram, centres = gnuplot.histc(tensor, bins, min, max), {}
   for bin, each in ipairs(histogram) do centres[bin] = each.val end
   gnuplot.bar(torch.DoubleTensor(centres), histogram.raw)
   return histogram
end

return gnuplot
