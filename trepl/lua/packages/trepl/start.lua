-- The first Lua to run. It lets `require` find trepl's packages, and returns how to run a chunk.
local host = ...
local xpcall, getinfo = xpcall, debug.getinfo

python = nil -- lupa's module. Scripts reach Python through tensors alone.
package.loaded['trepl.host'] = host
package.path = package.path .. ';./?/init.lua'
table.unpack = unpack
string.gfind = string.gfind or string.gmatch
function table.pack(...) return {n = select('#', ...), ...} end
io.stdout:setvbuf('line') -- So that output keeps its order with Python's, and survives Ctrl-C.

table.insert(package.loaders, 1, function(name)
   if package.preload[name] then return nil end
   local source, file = host.package(name)
   if source then return assert(loadstring(source, '@' .. file)) end
   return ("\n\ttrepl has no package '%s'; it has %s"):format(name, host.packageNames())
end)

local bridge = require 'trepl.bridge'
local traceback = require 'trepl.traceback'
local session = {}

function session.load(source, name)
   local chunk, message = loadstring(source, name)
   return chunk, message
end

-- Whether it succeeded, a filler so that Python always gets a tuple, then the results or the report.
function session.run(chunk, ...)
   local arguments = table.pack(...)
   local function program() return table.pack(chunk(unpack(arguments, 1, arguments.n))) end
   bridge.begin(getinfo(1, 'f').func)
   local succeeded, outcome = xpcall(program, function(problem)
      return traceback.report(problem, program)
   end)
   bridge.finish()
   io.stdout:flush()
   if succeeded then return true, true, unpack(outcome, 1, outcome.n) end
   return false, false, outcome
end

return session
