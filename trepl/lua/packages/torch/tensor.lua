-- The tensor, storage and generator classes. Their functions are tables in trepl/lua/api/.
local bridge = require 'trepl.bridge'
local raise = require('trepl.traceback').raise
local rawget, type, unpack, maxn = rawget, type, unpack, table.maxn

local API = 'trepl.lua.api'
local types = bridge.import(API .. '.types')
local constructors = bridge.import(API .. '.signatures', 'CONSTRUCTORS')
local subscripts = bridge.import(API .. '.subscripts', nil, 'indexing')
local tensorMethods = bridge.import(API .. '.signatures', 'METHODS')
local storageMethods = bridge.import(API .. '.signatures', 'STORAGE_METHODS')

for name, call in pairs(bridge.import(API .. '.signatures', 'FUNCTIONS')) do torch[name] = call end

local tensorClasses, storageClasses = {}, {}
function torch.isTensor(value) return tensorClasses[debug.getmetatable(value)] or false end
function torch.isStorage(value) return storageClasses[debug.getmetatable(value)] or false end
tensorMethods.isTensor = torch.isTensor

function torch.totable(value)
   if torch.isTensor(value) or torch.isStorage(value) then return value:totable() end
   raise('totable: expected a tensor or a storage, got a ' .. torch.type(value))
end

-- Torch7 matches its maths against signatures, but these methods just read the arguments that they
-- need. So `x:copy(y:max(1))` works, although `max` returns two tensors.
local TAKING = {
   [0] = function(method) return function(self) return method(self) end end,
   function(method) return function(self, a) return method(self, a) end end,
   function(method) return function(self, a, b) return method(self, a, b) end end,
   function(method) return function(self, a, b, c) return method(self, a, b, c) end end,
}

for count, names in pairs{
   [0] = [[clone contiguous dim elementSize isContiguous nDimension nElement real storage
      storageOffset t totable]],
   'copy isSameSizeAs isSetTo isSize resizeAs typeAs', 'select transpose', 'narrow unfold',
} do
   for name in names:gmatch('%S+') do tensorMethods[name] = TAKING[count](tensorMethods[name]) end
end
for name, count in pairs{totable = 0, elementSize = 0, copy = 1, fill = 1, resize = 1} do
   storageMethods[name] = TAKING[count](storageMethods[name])
end
for _, kind in ipairs(types.names()) do
   local cast = kind.tensor:match('%.(%w+)Tensor$'):gsub('^.', string.lower)
   tensorMethods[cast] = TAKING[0](tensorMethods[cast])
end

tensorMethods.copyAsync = tensorMethods.copy

local convert = tensorMethods.type
function tensorMethods.type(self, name)
   if not name then return torch.typename(self) end
   return convert(self, name)
end

-- `apply`, `map` and `map2`. One call to Python stores a result and fetches the next elements.
for name, operands in pairs{apply = 1, map = 2, map2 = 3} do
   local iterator = bridge.import(API .. '.apply', nil, name)
   tensorMethods[name] = function(self, ...)
      local visit = select(operands, ...)
      if type(visit) ~= 'function' then
         raise(('%s: expected %sa function'):format(name, ('a tensor, '):rep(operands - 1)))
      end
      local step, cursor = iterator.step, iterator.start(self, unpack({...}, 1, operands - 1))
      local function continue(...)
         if ... then return continue(step(cursor, (visit(...)))) end
      end
      continue(step(cursor))
      return self
   end
end

-- `split` and `chunk` may be given the table to fill.
for _, name in ipairs{'split', 'chunk'} do
   local pieces = torch[name]
   torch[name] = function(result, ...)
      if type(result) ~= 'table' then return pieces(result, ...) end
      local found = pieces(...)
      for key in pairs(result) do result[key] = nil end
      for position, piece in ipairs(found) do result[position] = piece end
      return result
   end
   tensorMethods[name] = torch[name]
end

-- The state is the classes, counted from 0, and their weights, and a draw is an ordinary `multinomial`.
function torch.multinomialAliasSetup(weights, state)
   state = state or {}
   state[1], state[2] = torch.LongTensor():range(0, weights:nElement() - 1), weights:clone()
   return state
end

local requireExactIndices =
   bridge.import(API .. '.parameters', nil, 'multinomialAlias').require_exact_indices

function torch.multinomialAlias(result, state)
   requireExactIndices(result, state[1]:nElement())
   return result:copy(state[2]:multinomial(result:nElement(), true))
end

local addressOf = bridge.import(API .. '.types', nil, 'data').address

-- A pointer for LuaJIT's FFI, or with `asNumber` the address. As in Torch7, nothing checks its use.
function torch.data(source, asNumber)
   local cType, address = addressOf(source)
   return asNumber and address or require('ffi').cast(cType .. '*', address)
end
tensorMethods.data, storageMethods.data = torch.data, torch.data

local read, write = subscripts.read, subscripts.write

local function newindex(self, key, value)
   if type(key) == 'table' then return write(self, value, unpack(key, 1, maxn(key))) end
   return write(self, value, key)
end

local function defineClass(name, methods)
   local construct = constructors[name:match('%w+$')]
   local class = torch.newmetatable(name, nil, construct, nil, function() return construct() end)
   for key, method in pairs(methods) do class[key] = method end
   function class.__index(self, key)
      local kind = type(key)
      if kind == 'string' then return rawget(class, key) end
      if kind == 'table' then return read(self, unpack(key, 1, maxn(key))) end
      return read(self, key)
   end
   class.__newindex = newindex
   return class
end

for _, kind in ipairs(types.names()) do
   tensorClasses[defineClass(kind.tensor, tensorMethods)] = true
   storageClasses[defineClass(kind.storage, storageMethods)] = true
end

torch.newmetatable('torch.Generator', nil, constructors.Generator, nil, constructors.Generator)

function torch.setdefaulttensortype(name)
   local tensorName, storageName = types.setdefaulttensortype(name)
   torch.Tensor = torch.getconstructortable(tensorName)
   torch.Storage = torch.getconstructortable(storageName)
end
torch.getdefaulttensortype = types.getdefaulttensortype
torch.setdefaulttensortype('torch.DoubleTensor')
