local clocks = require('trepl.bridge').import('trepl.lua.api.system').clocks

local Timer = torch.class('torch.Timer')

function Timer:__init() self:reset().running = true end

function Timer:reset()
   self.counted, self.since = {real = 0, user = 0, sys = 0}, clocks()
   return self
end

function Timer:time()
   local now, seconds = self.running and clocks() or self.since, {}
   for name, counted in pairs(self.counted) do
      seconds[name] = counted + (now[name] - self.since[name])
   end
   return seconds
end

function Timer:stop()
   self.counted, self.running = self:time(), false
   return self
end

function Timer:resume()
   if not self.running then self.since, self.running = clocks(), true end
   return self
end

function Timer:__tostring__()
   return ('torch.Timer [status: %s]'):format(self.running and 'running' or 'stopped')
end
