-- The first Lua to run. It lets `require` find trepl's packages, and returns how to run a chunk.
local host = ...
local xpcall, plainTraceback = xpcall, debug.traceback

-- lupa finds its wrapper of a Python object in a weak table. Between the collector's clearing a
-- slot and its running the wrapper's finaliser, lupa may answer with another object's wrapper. So
-- every collection runs whole, which is what a step multiplier of 0 means, and stays that way.
local collect = collectgarbage
collect('setstepmul', 0)
function collectgarbage(option, amount)
   return collect(option or 'collect', option == 'setstepmul' and 0 or amount)
end

python = nil -- lupa's module. Scripts reach Python through tensors alone.
package.loaded['trepl.host'] = host
host.atExit = {} -- Functions to call when a program ends without an error.
host.ownSources = {['@trepl/start.lua'] = true}
package.path = package.path .. ';./?/init.lua' .. host.installedPath
string.gfind = string.gfind or string.gmatch
io.stdout:setvbuf('line') -- So that output keeps its order with Python's, and survives Ctrl-C.

table.insert(package.loaders, 1, function(name)
   if package.preload[name] then return nil end
   local source, file = host.package(name)
   if source then
      host.ownSources['@' .. file] = true
      local chunk = assert(loadstring(source, '@' .. file))
      if name:find('.', 1, true) then return chunk end
      return function()
         local exports = chunk()
         if getmetatable(exports) then return exports end
         return exports and require('trepl.traceback').explainMissing(exports, name)
      end
   end
   return host.advice(name)
end)

-- Torch7's LuaJIT is built with LUA52COMPAT and lupa's is not, so trepl/lua52/ supplies it.
package.loaders[3] = require 'trepl.lua52.loading' -- After ours and that of `package.preload`.
require 'trepl.lua52.library'

local bridge = require 'trepl.bridge'
local traceback = require 'trepl.traceback'
local session = {}

function session.load(source, name)
   local chunk, message = loadstring(source, name)
   return chunk, message
end

function session.finish()
   for _, action in ipairs(host.atExit) do action() end
end

-- Returns the report of an error or nil, and then the results as one table.
function session.run(chunk, ...)
   local arguments = table.pack(...)
   local function program() return table.pack(chunk(unpack(arguments, 1, arguments.n))) end
   local overflowed
   local function handler(problem)
      bridge.finish()
      -- After an overflow there is no room left for a report written in Lua.
      overflowed = type(problem) == 'string' and problem:find('stack overflow$')
      if overflowed then return plainTraceback(problem, 2) end
      return traceback.report(problem, program)
   end
   bridge.begin(session.run, handler)
   local succeeded, outcome = xpcall(program, handler)
   bridge.finish()
   io.stdout:flush()
   if succeeded then return nil, outcome end
   -- An overflow within compiled code never reaches the handler.
   if outcome == 'stack overflow' then outcome = outcome .. '\nstack traceback:\n\t...' end
   if overflowed then outcome = outcome:gsub("function 'chunk'\n\ttrepl/start.*", 'main chunk') end
   return tostring(outcome), nil
end

return session
