-- Work on a tensor, or on nested tables of tensors.
local raise = require('trepl.traceback').raise
local utils = {}
nn.utils = utils

local function isTable(value) return torch.type(value) == 'table' end

local function converted(tensor, typeName, cache)
   local class = torch.getmetatable(typeName)
   if not class then raise('type: there is no tensor type ' .. tostring(typeName)) end
   if tensor:nElement() == 0 then return class.new() end
   -- The whole storage is converted once, so that its views stay views of each other.
   local storage = tensor:storage()
   local key = torch.pointer(storage)
   cache[key] = cache[key] or class.new(storage:size()):copy(tensor.new(storage)):storage()
   return class.new(cache[key], tensor:storageOffset(), tensor:size(), tensor:stride())
end

function utils.recursiveType(value, typeName, cache)
   cache = cache or {}
   if torch.isTensor(value) then
      if value:type() == typeName then return value end
      cache[value] = cache[value] or converted(value, typeName, cache)
      return cache[value]
   elseif isTable(value) then
      for key, item in pairs(value) do value[key] = utils.recursiveType(item, typeName, cache) end
   elseif torch.isTypeOf(value, 'nn.Module') or torch.isTypeOf(value, 'nn.Criterion') then
      value:type(typeName, cache)
   end
   return value
end

-- Gives `target` the structure of `source`, and calls `visit` on each pair of tensors.
local function mirror(target, source, visit)
   if torch.isTensor(source) then
      return visit(torch.isTensor(target) and target or source.new(), source)
   end
   if not isTable(source) then
      raise('expected a tensor or a table, got a ' .. torch.type(source))
   end
   target = isTable(target) and target or {}
   for key in pairs(target) do target[key] = source[key] and target[key] end
   for key, item in pairs(source) do target[key] = mirror(target[key], item, visit) end
   return target
end

local function resize(target, source) return target:resize(source:size()) end
local function copy(target, source) return resize(target, source):copy(source) end

function utils.recursiveResizeAs(target, source) return mirror(target, source, resize), source end
function utils.recursiveCopy(target, source) return mirror(target, source, copy), source end

function utils.recursiveFill(target, value)
   return mirror(target, target, function(tensor) return tensor:fill(value) end)
end

function utils.recursiveAdd(target, scale, source)
   if not source then scale, source = 1, scale end
   if not isTable(source) then return target:add(scale, source), source end
   for key, item in pairs(source) do
      target[key] = target[key] and utils.recursiveAdd(target[key], scale, item)
         or mirror(nil, item, function(total, tensor) return copy(total, tensor):mul(scale) end)
   end
   return target, source
end

-- Takes ([result], tensor, [dimension]).
function utils.addSingletonDimension(result, tensor, dimension)
   if not torch.isTensor(tensor) then result, tensor, dimension = result.new(), result, tensor end
   local sizes, strides = tensor:size():totable(), tensor:stride():totable()
   dimension = dimension or 1
   if dimension < 1 or dimension > #sizes + 1 then
      raise(('addSingletonDimension: a %d-D tensor has no dimension %d'):format(#sizes, dimension))
   end
   table.insert(sizes, dimension, 1)
   table.insert(strides, dimension, 1)
   return result:set(tensor:storage(), tensor:storageOffset(), torch.LongStorage(sizes),
      torch.LongStorage(strides))
end

function utils.contiguousView(result, tensor, ...)
   return (result or tensor.new()):view(tensor:contiguous(), ...)
end

-- Empties fields. Each gets a new object, since the old may be someone else's too.
function utils.clear(object, ...)
   for _, name in ipairs(isTable((...)) and ... or {...}) do
      local value = object[name]
      object[name] = torch.isTensor(value) and value.new() or isTable(value) and {} or nil
   end
   return object
end

return utils
