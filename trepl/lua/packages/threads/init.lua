-- Torch7's `threads`. The package can also be called, as threads.Threads is.
local bridge = require 'trepl.bridge'
local Threads = require 'threads.threads'

local threads = {Threads = Threads, serialization = Threads.serialization}
threads.safe = require 'threads.safe'

for _, name in ipairs{'Mutex', 'Condition'} do
   local methods = bridge.import('trepl.lua.libraries.locks', name:upper())
   local class = torch.newmetatable('threads.' .. name, nil, methods.new, nil, nil, threads)
   for key, method in pairs(methods) do class[key] = method end
end

require('trepl.traceback').explainMissing(threads, 'threads')
getmetatable(threads).__call = getmetatable(Threads).__call
return threads
