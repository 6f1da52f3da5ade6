-- threads.Threads, a pool of workers. Its queues are in trepl/lua/libraries/threads.py.
local native = require('trepl.bridge').import('trepl.lua.libraries.threads', 'FUNCTIONS', 'threads')
local raise = require('trepl.traceback').raise

local ANY_WORKER = 0

local Threads = {}
Threads.__index = Threads

local serializerName = 'threads.serialize'
local busy = {} -- The pools with jobs whose results have not been taken.

function Threads.serialization(name)
   if name == nil then return serializerName end
   require(name)
   serializerName = name
end

-- Each worker calls each function with its index. Also returns the results of the last one.
function Threads.new(size, ...)
   size = tonumber(size)
   if not size or size < 1 then raise('Threads: expected a positive number of workers') end
   local pool, owner = native.new(math.floor(size), serializerName)
   local self = setmetatable({
      N = math.floor(size), _pool = pool, _serializer = require(serializerName), _callbacks = {},
      _tickets = 0, _isSpecific = true, _isRunning = true, _owner = owner,
   }, Threads)
   local results = {}
   for _, setUp in ipairs(select('#', ...) > 0 and {...} or {function() end}) do
      for index = 1, self.N do
         self:addjob(index, setUp, function(...) results[index] = {...} end, index)
      end
      self:synchronize()
   end
   self:specific(false)
   return self, results
end

local function requireRunning(self, name)
   if not self._isRunning then raise(name .. ': the pool has been terminated') end
end

local function queueOf(self, name, index)
   requireRunning(self, name)
   if not self._isSpecific then return ANY_WORKER end
   if type(index) ~= 'number' or index < 1 or index > self.N or index % 1 ~= 0 then
      raise(("%s: in specific mode, expected a worker's index from 1 to %d"):format(name, self.N))
   end
   return index
end

function Threads:isrunning() return self._isRunning end
function Threads:hasjob() return next(self._callbacks) ~= nil end
function Threads:haserror() return false end -- `dojob` raises errors at once.

function Threads:acceptsjob(index)
   return native.accepts(self._pool, queueOf(self, 'acceptsjob', index))
end

function Threads:specific(flag)
   if flag == nil then return self._isSpecific end
   self:synchronize()
   self._isSpecific = flag
end

local function submit(self, index, job, callback, ...)
   local queue = queueOf(self, 'addjob', index)
   if type(job) ~= 'function' or callback ~= nil and type(callback) ~= 'function' then
      raise('addjob: expected a function for the worker, then one for its results or nil')
   end
   while not native.accepts(self._pool, queue) do self:dojob() end
   local message, ticket = self._serializer.save(table.pack(job, ...)), self._tickets + 1
   self._tickets, self._callbacks[ticket], busy[self] = ticket, callback or false, true
   native.submit(self._pool, queue, ticket, message)
end

function Threads:addjob(...)
   if self._isSpecific then submit(self, ...) else submit(self, nil, ...) end
end

-- Waits for a job to end, and gives its results to its callback.
function Threads:dojob()
   requireRunning(self, 'dojob')
   if not self:hasjob() then raise('dojob: there is no job to wait for') end
   local ticket, worker, succeeded, outcome, exitStatus = native.next_result(self._pool)
   local callback = self._callbacks[ticket]
   self._callbacks[ticket] = nil
   busy[self] = succeeded and self:hasjob() or nil
   if exitStatus then os.exit(exitStatus) end
   if not succeeded then error(('[thread %d callback] %s'):format(worker, outcome), 0) end
   if callback then
      local results = self._serializer.load(outcome)
      callback(unpack(results, 1, results.n))
   end
end

function Threads:synchronize()
   while self._isRunning and self:hasjob() do self:dojob() end
end

function Threads:terminate()
   self:synchronize()
   self._isRunning = false
   native.close(self._pool)
   native.join(self._pool)
end

-- As in Torch7, a program's last jobs are not lost when it ends without waiting for them.
table.insert(require('trepl.host').atExit, function()
   while next(busy) do next(busy):terminate() end
end)

return setmetatable(Threads, {__call = function(_, ...) return Threads.new(...) end})
