-- torch.DiskFile and torch.MemoryFile, and saving and loading through them.
local bridge = require 'trepl.bridge'
local raise = require('trepl.traceback').raise
local objects = require 'torch.serialization'

local function filesAs(name) return bridge.import('trepl.lua.api.files', nil, name) end
local files = filesAs('File')

local File = torch.class('torch.File')

local function setUp(file, mode, open)
   if mode ~= 'r' and mode ~= 'w' and mode ~= 'rw' then
      raise(("%s: expected the mode 'r', 'w' or 'rw': got %s"):format(torch.type(file), mode))
   end
   file.readable, file.writable = mode ~= 'w', mode ~= 'r'
   file.isBinaryMode, file.longBytes, file.isBigEndian = false, 8, false
   file.spaced, file.keepsReferences, file.silent, file.failed = true, true, false, false
   objects.prepare(file)
   file.channel = open(objects.callback(file, objects.readCustom))
   return file
end

local function check(file, name, permission)
   if not file.channel then raise(name .. ': the file is closed') end
   if permission and not file[permission] then
      raise(('%s: the file is not %s'):format(name, permission))
   end
end

-- A quiet file notes an error and gives `fallback`.
local function attempt(file, fallback, action, ...)
   if not file.silent then return action(file.channel, ...) end
   local succeeded, result = pcall(action, file.channel, ...)
   file.failed = file.failed or not succeeded
   if succeeded then return result end
   return fallback
end

local SETTINGS = {
   binary = {'isBinaryMode', true}, ascii = {'isBinaryMode', false},
   autoSpacing = {'spaced', true}, noAutoSpacing = {'spaced', false},
   quiet = {'silent', true}, pedantic = {'silent', false}, clearError = {'failed', false},
   bigEndianEncoding = {'isBigEndian', true}, littleEndianEncoding = {'isBigEndian', false},
   nativeEndianEncoding = {'isBigEndian', false},
   referenced = {'keepsReferences'}, longSize = {'longBytes'},
}
for name, setting in pairs(SETTINGS) do
   File[name] = function(self, value)
      check(self, name)
      if #setting == 2 then value = setting[2] end
      self[setting[1]] = value
      files.set_format(self.channel, self.isBinaryMode, self.longBytes, self.isBigEndian)
      return self
   end
end

local QUERIES = {
   isBinary = 'isBinaryMode', isAutoSpacing = 'spaced', isQuiet = 'silent', hasError = 'failed',
   isReferenced = 'keepsReferences', isReadable = 'readable', isWritable = 'writable',
}
for name, field in pairs(QUERIES) do File[name] = function(self) return self[field] end end

for element in ('Byte Char Short Int Long Half Float Double'):gmatch('%S+') do
   local typeName = 'torch.' .. element .. 'Tensor'
   File['read' .. element] = function(self, wanted)
      check(self, 'read' .. element, 'readable')
      local nothing = type(wanted) == 'number' and torch[element .. 'Storage']() or 0
      return attempt(self, nothing, files.read_numbers, typeName, wanted)
   end
   File['write' .. element] = function(self, values)
      check(self, 'write' .. element, 'writable')
      return attempt(self, 0, files.write_numbers, typeName, values, self.spaced)
   end
end

function File:readBool() return self:readInt() == 1 end
function File:writeBool(value) return self:writeInt(value and 1 or 0) end

function File:readString(format)
   check(self, 'readString', 'readable')
   if format ~= '*a' and format ~= '*l' then raise("readString: expected '*a' or '*l'") end
   return attempt(self, '', files.read_text, format == '*a')
end

function File:writeString(text)
   check(self, 'writeString', 'writable')
   return attempt(self, 0, files.write_text, tostring(text))
end

for name, permission in pairs{read = 'readable', write = 'writable'} do
   File[name .. 'Object'] = function(self, value)
      check(self, name .. 'Object', permission)
      if self.isBigEndian then raise(name .. 'Object: objects are little-endian') end
      return objects[name](self, value)
   end
end
function File:isWritableObject(value) return objects.isWritable(value) end

for name, action in pairs{seek = files.seek, seekEnd = files.seek, synchronize = files.flush} do
   File[name] = function(self, ...)
      check(self, name)
      attempt(self, nil, action, ...)
      return self
   end
end

function File:position()
   check(self, 'position')
   return files.position(self.channel)
end

function File:close()
   check(self, 'close')
   files.close(self.channel)
   self.channel = false
end

function File:__tostring__()
   local mode = (self.readable and 'r' or '') .. (self.writable and 'w' or '')
   local status = self.channel and 'open' or 'closed'
   return ('%s [status: %s -- mode: %s]'):format(torch.type(self), status, mode)
end

local function checkString(name, text)
   if type(text) ~= 'string' then raise(name .. ': expected a string: got ' .. torch.type(text)) end
end

local function openOnDisk(file, path, mode, name)
   checkString(name, path)
   local open = filesAs(name).on_disk
   return setUp(file, mode, function(readCustom) return open(path, mode, readCustom) end)
end

local function openInMemory(file, content, mode)
   return setUp(file, mode, function(readCustom) return files.in_memory(content, readCustom) end)
end

local DiskFile = torch.class('torch.DiskFile', 'torch.File')
local MemoryFile = torch.class('torch.MemoryFile', 'torch.File')

function DiskFile:__init(path, mode, quiet)
   openOnDisk(self, path, mode or 'r', 'DiskFile').silent = quiet or false
end
function DiskFile.isLittleEndianCPU() return true end
function DiskFile.isBigEndianCPU() return false end

function MemoryFile:__init(storage, mode)
   if not torch.isStorage(storage) then storage, mode = nil, storage end
   openInMemory(self, storage or '', mode or 'rw')
end

function MemoryFile:storage()
   check(self, 'storage')
   return files.storage(self.channel)
end

local LONG_BYTES = {binary = 8, b64 = 8, b32 = 4, ascii = 8}

local function inMode(name, file, mode)
   if not LONG_BYTES[mode] then
      raise(("%s: expected the mode 'binary', 'ascii', 'b32' or 'b64': got %s"):format(name, mode))
   end
   file.isBinaryMode = mode ~= 'ascii'
   return file:longSize(LONG_BYTES[mode])
end

local function readAll(name, file, mode)
   local succeeded, value = pcall(function()
      local found = filesAs(name).holds_binary(file.channel) and 'binary' or 'ascii'
      return inMode(name, file, mode or found):readObject()
   end)
   file:close()
   if not succeeded then error((tostring(value):gsub('readObject: ', name .. ': ', 1)), 0) end
   return value
end

local function blank(className) return torch.factory('torch.' .. className)() end

function torch.save(path, value, mode, referenced)
   checkString('save', path)
   filesAs('save').saving(path, objects.reporting(function(channel)
      local file = setUp(blank('DiskFile'), 'w', function() return channel end)
      inMode('save', file, mode or 'binary'):referenced(referenced ~= false):writeObject(value)
   end))
end

function torch.load(path, mode)
   return readAll('load', openOnDisk(blank('DiskFile'), path, 'r', 'load'), mode)
end

function torch.serialize(value, mode)
   local file = inMode('serialize', torch.MemoryFile(), mode or 'binary')
   file:writeObject(value)
   return files.content(file.channel)
end

function torch.deserialize(text, mode)
   checkString('deserialize', text)
   return readAll('deserialize', openInMemory(blank('MemoryFile'), text, 'r'), mode)
end

function torch.serializeToStorage(...) return torch.CharStorage():string(torch.serialize(...)) end
function torch.deserializeFromStorage(bytes, ...) return torch.deserialize(bytes:string(), ...) end

local Generator = torch.getmetatable('torch.Generator')
function Generator:write(file) file:writeObject(torch.getRNGState(self)) end
function Generator:read(file) torch.setRNGState(self, file:readObject()) end
