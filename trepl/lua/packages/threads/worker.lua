-- What a worker's Lua state runs.
local native = require('trepl.bridge').import('trepl.lua.libraries.threads', 'FUNCTIONS')
local traceback = require 'trepl.traceback'
local pack, unpack, xpcall = table.pack, unpack, xpcall

-- In Torch7 the count is each thread's own. The engine has one, which a loader must not lower.
local threadCount = torch.getnumthreads()
function torch.setnumthreads(count) threadCount = tonumber(count) or threadCount end
function torch.getnumthreads() return threadCount end

local exitStatus -- The main thread exits with it, when it takes the job's result.
function os.exit(status)
   exitStatus = status == false and 1 or tonumber(status) or 0
   error('os.exit was called', 2)
end

-- A finaliser may call torch, which it no longer could while the state is being closed.
local finalizable, plainNewproxy = setmetatable({}, {__mode = 'k'}), newproxy
function newproxy(...)
   local proxy = plainNewproxy(...)
   finalizable[proxy] = true
   return proxy
end

local function runFinalizers()
   collectgarbage()
   for proxy in pairs(finalizable) do
      local class = debug.getmetatable(proxy)
      if class and class.__gc then pcall(class.__gc, proxy) end
      debug.setmetatable(proxy, nil)
   end
end

return function(pool, index, serializerName)
   __threadid = index
   for ticket, message in function() return native.next_job(pool, index) end do
      local function run()
         local serializer = require(serializerName)
         local job = serializer.load(message)
         return (serializer.save(pack(job[1](unpack(job, 2, job.n)))))
      end
      local succeeded, outcome = xpcall(run, function(why) return traceback.report(why, run) end)
      native.report(pool, ticket, index, succeeded, outcome, exitStatus)
   end
   runFinalizers()
end
