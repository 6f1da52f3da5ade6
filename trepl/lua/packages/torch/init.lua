local bridge = require 'trepl.bridge'
local raise = require('trepl.traceback').raise
local system = bridge.import('trepl.lua.api.system')
local identity = bridge.import('trepl.lua.api.types').identity

torch = {}
package.loaded.torch = torch

-- A number that two values share only if they are the same object.
function torch.pointer(object)
   if bridge.objects[object] then return identity(object) end
   local kind = type(object)
   if kind == 'nil' or kind == 'number' or kind == 'boolean' or kind == 'string' then
      raise('pointer: expected a table, a function or a torch object, got a ' .. kind)
   end
   return bridge.address(object)
end

require 'torch.class'
require 'torch.tensor'
require 'torch.Timer'
require 'torch.CmdLine'
require 'torch.File'
require 'torch.Tester'

torch.tic = system.now
function torch.toc(start) return system.now() - start end
torch.getnumthreads, torch.setnumthreads = system.getnumthreads, system.setnumthreads
torch.getnumcores = system.getnumcores

-- The collector always hears of tensors' memory, so this only keeps the setting.
function torch.setheaptracking(enabled) torch._heaptracking = enabled end
torch.setheaptracking(true)

function torch.include(packageName, file)
   return require(packageName .. '.' .. file:gsub('%.lua$', ''))
end

return torch
