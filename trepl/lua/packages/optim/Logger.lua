-- Writes rows of figures to a file, or to standard output, with tabs between them.
local paths = require 'paths'
local Logger = torch.class('optim.Logger')

function Logger:__init(name, timestamp)
   self.name, self.file, self.symbols = name or 'stdout', io.stdout, {}
   if name then
      paths.mkdir(paths.dirname(name))
      self.file = assert(io.open(name .. (timestamp and os.date('-%Y_%m_%d_%X') or ''), 'w'))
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

-- These concern only the plot.
for _, method in ipairs{'style', 'display', 'setlogscale'} do
   Logger[method] = function(self) return self end
end

function Logger:plot()
   if not self.warned then
      io.stderr:write('optim.Logger: there is no gnuplot; the figures are in ', self.name, '\n')
   end
   self.warned = true
end
