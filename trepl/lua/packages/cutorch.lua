-- The CUDA tensor types are part of torch here. This adds the functions of devices.
local bridge = require 'trepl.bridge'
local raise = require('trepl.traceback').raise

local reason = bridge.import('trepl.lua.api.cuda').unavailable_reason()
if reason then error("module 'cutorch' not found: there is no GPU, because " .. reason, 0) end

cutorch = bridge.import('trepl.lua.api.cuda', 'FUNCTIONS')
cutorch.hasHalf, cutorch.magma = true, true

function cutorch.withDevice(device, work)
   local previous = cutorch.getDevice()
   cutorch.setDevice(device)
   local outcome = table.pack(pcall(work))
   cutorch.setDevice(previous)
   if not outcome[1] then error(outcome[2], 0) end
   return unpack(outcome, 2, outcome.n)
end

-- Copies wait for their end, so these need no pinned memory.
for _, kind in ipairs{'', 'Byte', 'Int', 'Long', 'Half', 'Float', 'Double'} do
   cutorch['createCudaHost' .. kind .. 'Tensor'] = function(...)
      local tensor = torch[(kind == '' and 'Float' or kind) .. 'Tensor']()
      return ... and tensor:resize(...) or tensor
   end
end

-- All work runs in the order in which it was asked for, so no stream has to wait for another.
local streamCount, currentStream = 0, 0

function cutorch.reserveStreams(count) streamCount = math.max(streamCount, count) end
function cutorch.getNumStreams() return streamCount end
function cutorch.getStream() return currentStream end
function cutorch.setDefaultStream() currentStream = 0 end

function cutorch.setStream(stream)
   if stream < 0 or stream > streamCount then
      raise(('setStream: there is no stream %d; see cutorch.reserveStreams'):format(stream))
   end
   currentStream = stream
end

local function nothing() end
for _, name in ipairs{'streamWaitFor', 'streamBarrier'} do
   cutorch[name], cutorch[name .. 'MultiDevice'] = nothing, nothing
end
function cutorch.streamSynchronize() cutorch.synchronize() end
torch.class('cutorch.Event').waitOn = nothing

return cutorch
