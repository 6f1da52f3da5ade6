-- The global functions that `th` adds to Lua, in scripts and at the prompt.
local bridge = require 'trepl.bridge'
local show = require 'trepl.show'
local raise = require('trepl.traceback').raise
local th = {}

print_old = print

-- Lua's own, except that it shows what a table holds.
function print(...)
   local values = table.pack(...)
   for index = 1, values.n do
      local value = values[index]
      if show.isExpanded(value) and not torch.typename(value) then
         values[index] = show.table(value)
      end
   end
   return print_old(unpack(values, 1, values.n))
end

-- How many levels of nested tables `print` shows. With 0 it shows a table's address.
function setprintlevel(levels)
   if type(levels) ~= 'number' or levels < 0 then
      raise('setprintlevel: expected a number of levels, from 0: got ' .. tostring(levels))
   end
   show.maxDepth = levels
end

-- Describes a function, a class or a package. At the prompt, `?name` does the same.
function help(value)
   local describe = bridge.import('trepl.lua.help', nil, 'help').text
   io.write(describe(require('trepl.inspect').facts(value == nil and help or value)), '\n')
end

-- Makes a package's names global. Only with `replace` do they hide globals that exist.
function import(packageName, replace)
   local exports = require(packageName)
   for name, value in pairs(type(exports) == 'table' and exports or _G[packageName] or {}) do
      if replace or rawget(_G, name) == nil then _G[name] = value end
   end
end

th.systemNames = {_RESULT = true, _RESULTS = true, _LAST = true, arg = true}

-- Whatever is global now counts as the system's.
function th.markGlobals()
   for name in next, _G do th.systemNames[name] = true end
end

local function listGlobals(heading, ofSystem)
   local names, width = {}, 0
   for name in next, _G do
      if type(name) == 'string' and (th.systemNames[name] or false) == ofSystem then
         names[#names + 1], width = name, math.max(width, #name)
      end
   end
   table.sort(names)
   io.write('== ', heading, ' Variables ==\n')
   for _, name in ipairs(names) do
      local value = rawget(_G, name)
      local text = rawequal(value, package.loaded[name]) and 'package' or show.brief(value)
      io.write('[', name, ']', (' '):rep(width - #name), ' = ', text, '\n')
   end
end

-- Lists your global variables, and with `withSystem` all the others first.
function who(withSystem)
   if withSystem then listGlobals('System', true) end
   listGlobals('User', false)
   io.write('==\n')
end

return th
