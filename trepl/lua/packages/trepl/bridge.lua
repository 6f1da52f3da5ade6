-- Calling Python. The Python half is trepl/lua/bridge.py.
local host = require 'trepl.host'
local raise = require('trepl.traceback').raise
local next, pcall, rawequal, select, newproxy = next, pcall, rawequal, select, newproxy
local type, unpack = type, unpack
local tonumber, tostring, getinfo, sethook = tonumber, tostring, debug.getinfo, debug.sethook
local classOf, setclass = debug.getmetatable, debug.setmetatable

local POLL_EVERY = 20000 -- Lua instructions between checks for Ctrl-C.

local bridge = {}
local classes = {}
local objects = setmetatable({}, {__mode = 'k'}) -- What each proxy stands for.
local proxies = setmetatable({}, {__mode = 'v'}) -- And the reverse.
bridge.classes, bridge.objects = classes, objects
bridge.wrapped = setmetatable({}, {__mode = 'k'}) -- The Python function behind each of ours.

-- A proxy is userdata, as in Torch7.
local function box(className, object)
   local proxy = proxies[object]
   if not proxy then
      proxy = newproxy()
      objects[proxy], proxies[object] = object, proxy
      setclass(proxy, classes[className])
   end
   return proxy
end
bridge.box = box

function bridge.address(value)
   local class = classOf(value)
   setclass(value, nil) -- Or `tostring` would not show the address.
   local address = tostring(value):match('0?x?(%x+)$')
   setclass(value, class)
   return tonumber('0x' .. address)
end

-- The first pass drops the proxies, and only the second what they stood for.
function bridge.collect()
   collectgarbage()
   collectgarbage()
   return collectgarbage('count') * 1024
end

local interruptible, exempt = false, {}

-- After Ctrl-C or os.exit every instruction fails, so that no pcall can keep the program going.
local function unwind(message)
   sethook(function()
      if not exempt[getinfo(2, 'f').func] then error(message, 0) end
   end, '', 1)
   error(message, 0)
end

local function fail(name, problem)
   local message, isFinal = host.describe(problem, name)
   if isFinal then unwind(message) end
   raise(message)
end

local function poll()
   local quiet, problem = pcall(host.poll)
   if not quiet then fail('', problem) end
end

function bridge.allowInterrupts()
   interruptible = true
   if jit then
      jit.off()
      jit.flush()
   end
end

-- `run` and `handler` wait for the program to end, and each calls `finish` before anything else.
function bridge.begin(run, handler)
   exempt = {[run] = true, [handler] = true, [bridge.finish] = true}
   if interruptible then sethook(poll, '', POLL_EVERY) end
end

function bridge.finish() sethook() end

-- lupa turns a whole number into an int, which has no -0. So that crosses as a token.
local NEGATIVE_ZERO = host.negativeZero
local function isNegativeZero(value) return rawequal(value, 0) and 1 / value < 0 end
local function signed(value) return isNegativeZero(value) and NEGATIVE_ZERO or value end

function bridge.item(values, key) return signed(values[key]) end

-- The table itself, or a copy with the token for each -0.
function bridge.withSigns(values)
   for _, value in next, values do
      if isNegativeZero(value) then
         local copy = {}
         for key, each in next, values do copy[key] = signed(each) end
         return copy
      end
   end
   return values
end

local function results(name, first, succeeded, className, ...)
   if not succeeded then fail(name, className) end
   if className == true then return first end
   if className then return box(className, ...) end
   return ...
end

local function wrap(name, call)
   return function(...)
      local arguments, count = {...}, select('#', ...)
      for index = 1, count do
         local value = arguments[index]
         if type(value) == 'userdata' then
            arguments[index] = objects[value] or value
         elseif value == 0 then
            arguments[index] = signed(value)
         end
      end
      return results(name, (...), pcall(call, unpack(arguments, 1, count)))
   end
end

local modules = {}

-- The public functions of a Python module, or those in its dict `tableName`, as Lua functions.
-- With an `argument`, `tableName` is a function that makes the dict from it.
-- An error names the function, or `errorName` if that is given.
function bridge.import(moduleName, tableName, errorName, argument)
   local key = table.concat({moduleName, tableName or '', argument or ''}, ' ')
   if not modules[key] then
      local imported, calls = pcall(host.functions, moduleName, tableName, argument)
      if not imported then fail('require', calls) end
      modules[key] = calls
   end
   local functions = {}
   for name, call in pairs(modules[key]) do
      functions[name] = wrap(errorName or name, call)
      bridge.wrapped[functions[name]] = call
   end
   return functions
end

return bridge
