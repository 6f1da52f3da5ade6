-- The CUDA tensor types are part of torch here. This adds the functions of devices.
local bridge = require 'trepl.bridge'

local reason = bridge.import('trepl.lua.api.cuda').unavailable_reason()
if reason then error("module 'cutorch' not found: there is no GPU, because " .. reason, 0) end

cutorch = bridge.import('trepl.lua.api.cuda', 'FUNCTIONS')
cutorch.hasHalf = true

function cutorch.withDevice(device, work)
   local previous = cutorch.getDevice()
   cutorch.setDevice(device)
   local outcome = table.pack(pcall(work))
   cutorch.setDevice(previous)
   if not outcome[1] then error(outcome[2], 0) end
   return unpack(outcome, 2, outcome.n)
end

return cutorch
