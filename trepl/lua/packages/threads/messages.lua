-- Values on their way to another Lua state: a .t7 file in memory, and the objects that it shares.
local bridge = require 'trepl.bridge'
local ownSources = require('trepl.host').ownSources
local messages = {}

-- A trace would keep a closure of this file alive, and with it a message's tensors.
if jit then jit.off(true, true) end

local STANDARD = {'_G', 'bit', 'coroutine', 'debug', 'ffi', 'io', 'math', 'os', 'string', 'table'}

-- Lua's packages and trepl's hold functions that no file can. They go by name, as do their fields.
local function packageNames()
   local names = {}
   for name, exports in pairs(package.loaded) do
      local isOwn = ownSources['@' .. name .. '.lua'] or ownSources['@' .. name .. '/init.lua']
      if isOwn and type(exports) == 'table' then names[exports] = {name} end
   end
   for _, name in ipairs(STANDARD) do
      if package.loaded[name] then names[package.loaded[name]] = {name} end
   end
   return names
end

local function isBuiltIn(value)
   if type(value) ~= 'function' then
      local class = type(value) == 'table' and getmetatable(value)
      return type(class) == 'table' and rawequal(rawget(class, '__constructor'), value)
   end
   local origin = debug.getinfo(value, 'S')
   return origin.what == 'C' or ownSources[origin.source]
end

local function fieldName(packages, value)
   for exports, name in pairs(packages) do
      for key, field in pairs(exports) do
         if rawequal(field, value) then return {name[1], key} end
      end
   end
end

-- Mutexes and open HDF5 files are always shared.
local function isShared(value, sharesTensors)
   if torch.isTensor(value) or torch.isStorage(value) then return sharesTensors end
   return bridge.objects[value] and torch.typename(value) ~= 'torch.Generator'
end

function messages.save(value, sharesTensors)
   local file, shared, packages = torch.MemoryFile():binary(), {}, packageNames()
   function file.persistentId(object)
      if not isShared(object, sharesTensors) then
         return packages[object] or isBuiltIn(object) and fieldName(packages, object)
      end
      table.insert(shared, object)
      return {class = torch.typename(object), position = #shared}
   end
   file:writeObject(value)
   local content = file:storage()
   file:close()
   return {content, shared}
end

function messages.load(message)
   local file, shared = torch.MemoryFile(message[1]):binary(), message[2]
   function file.persistentLoad(id)
      if not id.class then return id[2] and require(id[1])[id[2]] or require(id[1]) end
      require(id.class:match('^%w+')) -- The object may have arrived before its class.
      debug.setmetatable(shared[id.position], torch.getmetatable(id.class))
      return shared[id.position]
   end
   local value = file:readObject()
   file:close()
   return value
end

return messages
