-- The standard library as LUA52COMPAT changes it.
-- Bad arguments go to the plain function in a tail call, so its error has the caller's line.
local bridge = require 'trepl.bridge'
local system = bridge.import('trepl.lua.api.system')
local error, rawget, select, type = error, rawget, select, type
local tonumber, tostring = tonumber, tostring
local getfenv, setfenv, metatableOf = getfenv, setfenv, debug.getmetatable

local function isText(value) return type(value) == 'string' or type(value) == 'number' end

local function badArgument(name, position, expected, value)
   local problem = "bad argument #%d to '%s' (%s expected, got %s)"
   error(problem:format(position, name, expected, type(value)), 3)
end

-- Tables

local function withMetamethod(event, plain)
   return function(value)
      local class = metatableOf(value)
      return (class and rawget(class, event) or plain)(value)
   end
end
pairs, ipairs = withMetamethod('__pairs', pairs), withMetamethod('__ipairs', ipairs)

local getn = table.getn

function rawlen(value)
   if type(value) == 'string' then return value:len() end
   if type(value) ~= 'table' then badArgument('rawlen', 1, 'table', value) end
   return getn(value)
end

table.unpack = unpack
function table.pack(...) return {n = select('#', ...), ...} end

-- Strings: nothing is found beyond the end, not even ''.

local function withStartCheck(search)
   return function(...)
      local text, pattern, start = ...
      if start and isText(text) and isText(pattern) then
         if (tonumber(start) or 0) >= tostring(text):len() + 2 then return nil end
      end
      return search(...)
   end
end
string.find, string.match = withStartCheck(string.find), withStartCheck(string.match)

-- Files and commands

local files, fileType, output = getmetatable(io.stdout).__index, io.type, io.output

local function canWrite(file, ...)
   for position = 1, select('#', ...) do
      if not isText((select(position, ...))) then return false end
   end
   return fileType(file) == 'file'
end

local function orFailure(file, written, ...)
   if written then return file end
   return written, ...
end

local writeToFile, writeToOutput = files.write, io.write

function files.write(file, ...)
   if not canWrite(file, ...) then return writeToFile(file, ...) end
   return orFailure(file, writeToFile(file, ...))
end

function io.write(...)
   if not canWrite(output(), ...) then return writeToOutput(...) end
   return orFailure(output(), writeToOutput(...))
end

local execute, popen = os.execute, io.popen
local pipes = setmetatable({}, {__mode = 'k'})

function os.execute(command)
   if command == nil then return true end
   if not isText(command) then return execute(command) end
   return system.command_outcome(execute(command))
end

function io.popen(command, mode)
   if not (isText(command) and isText(mode or 'r')) then return popen(command, mode) end
   local pipe, problem, code = popen(command, mode)
   if not pipe then return nil, problem, code end
   pipes[pipe] = true
   return pipe
end

local function withOutcome(close)
   return function(...)
      local file = ... or output()
      if not pipes[file] or fileType(file) ~= 'file' then return close(...) end
      return system.close_pipe(bridge.address(file))
   end
end
files.close, io.close = withOutcome(files.close), withOutcome(io.close)

-- Coroutines. Lua cannot get hold of its main thread, so one that has ended stands for it.

local running, status = coroutine.running, coroutine.status
local main = coroutine.create(function() end)
coroutine.resume(main)

function coroutine.running() return running() or main, not running() end

function coroutine.status(thread)
   if thread == main then return running() and 'normal' or 'running' end
   return status(thread)
end

-- Modules

local plainModule = module
package.searchers = package.loaders

function module(name, ...)
   if not isText(name) then return plainModule(name) end
   local function enter(...) plainModule(...) end -- It gets the module as its environment.
   enter(name, ...)
   setfenv(2, getfenv(enter))
   return getfenv(enter)
end

-- Debugging

local setClass, getEnvironment, setEnvironment = debug.setmetatable, debug.getfenv, debug.setfenv

function debug.setmetatable(value, class)
   if class ~= nil and type(class) ~= 'table' then return setClass(value, class) end
   setClass(value, class)
   return value
end

function debug.getuservalue(value)
   return type(value) == 'userdata' and getEnvironment(value) or nil
end

function debug.setuservalue(value, content)
   if type(value) ~= 'userdata' then badArgument('setuservalue', 1, 'userdata', value) end
   if type(content) ~= 'table' then badArgument('setuservalue', 2, 'table', content) end
   return setEnvironment(value, content)
end
