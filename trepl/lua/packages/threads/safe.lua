-- `work` behind a mutex, which it takes with it to other threads.
return function(work, mutex)
   local threads = require 'threads'
   assert(type(work) == 'function', 'safe: expected a function and, optionally, a mutex')
   mutex = mutex or threads.Mutex()
   return function(...)
      mutex:lock()
      local outcome = table.pack(pcall(work, ...))
      mutex:unlock()
      if not outcome[1] then error(outcome[2], 0) end
      return unpack(outcome, 2, outcome.n)
   end
end
