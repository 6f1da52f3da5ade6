-- Writes rows of figures to a file, or to standard output, with tabs between them.
local paths = require 'paths'
local Logger = torch.class('optim.Logger')

function Logger:__init(name, timestamp)
   self.name, self.file, self.symbols = name or 'stdout', io.stdout, {}
   if name then
      paths.mkdir(paths.dirname(name))
      name = name .. (timestamp and os.date('-%Y_%m_%d_%X') or '')
      self.file, self.epsfile = assert(io.open(name, 'w')), name .. '.eps'
   end
end

-- `keys` lists the columns, as `add` will name them.
local function writeRow(self, cells)
   for _, key in ipairs(self.keys) do
      local cell = cells[key]
      self.file:write(type(cell) == 'number' and ('%11.4e'):format(cell) or cell or '', '\t')
   end
   self.file:write('\n')
   self.file:flush()
end

function Logger:setNames(names)
   self.names, self.keys = names, {}
   for key in pairs(names) do
      table.insert(self.keys, key)
      self.symbols[key] = {}
   end
   writeRow(self, names)
   return self
end

function Logger:add(values)
   if not self.names then
      local names = {}
      for key in pairs(values) do names[key] = tostring(key) end
      self:setNames(names)
   end
   local row = {}
   for key, name in pairs(self.names) do
      row[key] = values[key] or values[name]
      table.insert(self.symbols[key], row[key])
   end
   writeRow(self, row)
end

-- Gives columns, by name or by position, a format of gnuplot.plot, such as '-'. Only they are drawn.
function Logger:style(formats)
   self.styles = self.styles or {}
   for key, format in pairs(formats) do
      self.styles[key] = type(format) == 'table' and format[1] or format
   end
   return self
end

-- Whether `plot` shows its chart, besides saving it.
function Logger:display(shown)
   self.showPlot = shown
   return self
end

function Logger:setlogscale(wanted)
   self.logscale = wanted
   return self
end

local function curvesOf(self)
   local curves, styles = {}, self.styles or {}
   for _, key in ipairs(self.keys or {}) do
      local name, values = self.names[key], self.symbols[key]
      local format = styles[key] or styles[name]
      if format and #values > 0 then
         table.insert(curves, {name, torch.DoubleTensor(values), format})
      end
   end
   return curves
end

-- Draws the columns that have a style, and saves the chart beside the log as an .eps file.
function Logger:plot()
   local curves = curvesOf(self)
   if #curves == 0 then return end
   local gnuplot = require 'gnuplot'
   local function draw()
      gnuplot.grid(true)
      gnuplot.logscale(self.logscale)
      gnuplot.title(self.name)
      gnuplot.plot(curves)
   end
   if self.showPlot ~= false then
      self.figure = gnuplot.figure(self.figure)
      draw()
   end
   if self.epsfile then
      gnuplot.epsfigure(self.epsfile)
      draw()
      gnuplot.close()
   end
end
