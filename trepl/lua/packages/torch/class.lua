-- Torch7's classes. A class is the metatable of its objects, and its own metatable is its parent.
local bridge = require 'trepl.bridge'
local raise = require('trepl.traceback').raise
local rawget, rawset, rawequal, type = rawget, rawset, rawequal, type
local metatableOf = debug.getmetatable

local classes = bridge.classes
local names, parents, constructors = {}, {}, {}

local function inherited(class, key)
   repeat
      local value = rawget(class, key)
      if value ~= nil then return value end
      class = parents[class]
   until not class
end

local function index(object, key)
   local class = metatableOf(object)
   local custom = not names[object] and inherited(class, '__index__')
   if custom then
      local value, handled = custom(object, key)
      if handled then return value end
   end
   return inherited(class, key)
end

local function newindex(object, key, value)
   local custom = not names[object] and inherited(metatableOf(object), '__newindex__')
   if custom and custom(object, key, value) then return end
   if type(object) ~= 'table' then raise(('a %s has no fields'):format(torch.type(object))) end
   rawset(object, key, value)
end

function torch.typename(object) return names[metatableOf(object)] end
function torch.type(object) return names[metatableOf(object)] or type(object) end

-- One storage may have several proxies.
function torch.isequal(one, other)
   if not (bridge.objects[one] and bridge.objects[other]) then return rawequal(one, other) end
   return torch.pointer(one) == torch.pointer(other)
end

-- `a + b` calls the method `__add__`, which unlike a metamethod is inherited; and so on.
local metamethods = {__index = index, __newindex = newindex}
local fallbacks = {tostring = torch.typename, eq = torch.isequal}
for operator in ('add sub mul div mod pow unm concat len eq lt le call tostring'):gmatch('%S+') do
   local methodName = '__' .. operator .. '__'
   metamethods['__' .. operator] = function(...)
      local first, second = ...
      local owner = names[metatableOf(first)] and first or second
      local method = inherited(metatableOf(owner), methodName) or fallbacks[operator]
      if not method then raise(('%s has no %s operator'):format(torch.type(owner), operator)) end
      return method(...)
   end
end

-- The table that holds a class's constructor, and its key there: `nn` and 'Linear' for nn.Linear.
local function homeOf(name, module)
   local path, key = name:match('^(.*)%.([^.]*)$')
   if module or not path then return module or _G, key or name end
   local home = _G
   for part in path:gmatch('[^.]+') do
      home = home[part]
      if type(home) ~= 'table' then raise(('class %s: there is no table %s'):format(name, path)) end
   end
   return home, key
end

-- Makes `class` a class without methods, whatever it held.
local function reset(class, name)
   setmetatable(class, nil)
   for key in pairs(class) do class[key] = nil end
   class.__typename, class.__version = name, 1
   for key, metamethod in pairs(metamethods) do class[key] = metamethod end
   class.__constructor = setmetatable({}, {
      __index = class,
      __newindex = function(_, key, value) rawset(class, key, value) end,
      __call = function(_, ...)
         if not constructors[class] then raise(name .. ' has no constructor') end
         return constructors[class](...)
      end,
      __metatable = class,
   })
   classes[name], names[class] = class, name
end

-- A class may be defined again: by a file that is run twice, or by a program from before nn had a
-- class of that name. It loses its old methods, and its objects get the new ones.
function torch.newmetatable(name, parentName, constructor, _, factory, module)
   local home, key = homeOf(name, module)
   local parent = classes[parentName]
   if parentName and not parent then
      raise(('class %s: there is no class %s to inherit from'):format(name, parentName))
   end
   local class = classes[name] or {}
   local ancestor = parent
   while ancestor do
      if ancestor == class then raise(('class %s would inherit from itself'):format(name)) end
      ancestor = parents[ancestor]
   end
   reset(class, name)
   parents[class], constructors[class] = parent, constructor
   setmetatable(class, parent)
   rawset(class, 'new', constructor)
   rawset(class, '__factory', factory)
   home[key] = class.__constructor
   return class
end

function torch.class(name, parentName, module)
   if type(parentName) == 'table' then parentName, module = nil, parentName end
   if type(name) ~= 'string' then raise('class: expected (name, [parentName], [module])') end
   local class
   local function factory() return setmetatable({}, class) end
   local function constructor(...)
      local object = factory()
      if object.__init then object:__init(...) end
      return object
   end
   class = torch.newmetatable(name, parentName, constructor, nil, factory, module)
   return class, parents[class]
end

function torch.getmetatable(name) return classes[name] end
function torch.getconstructortable(name) return classes[name] and classes[name].__constructor end
function torch.factory(name) return classes[name] and rawget(classes[name], '__factory') end
function torch.version(object) return torch.typename(object) and metatableOf(object).__version end

function torch.setmetatable(object, name)
   if not classes[name] then raise('setmetatable: there is no class ' .. tostring(name)) end
   return setmetatable(object, classes[name])
end

function torch.metatype(nameOrObject) return classes[nameOrObject] or metatableOf(nameOrObject) end

-- `wanted` is a constructor, a class's whole name, or a pattern.
function torch.isTypeOf(object, wanted)
   local wantedName = type(wanted) == 'string' and wanted or names[getmetatable(wanted)]
   if not wantedName then raise('isTypeOf: expected a class, its name or a pattern') end
   local class = getmetatable(object)
   while names[class] do
      local found = names[class]:match(wantedName)
      if names[class] == wantedName or (found and found ~= wantedName) then return true end
      class = parents[class]
   end
   return false
end

local environments = setmetatable({}, {__mode = 'k'})
function torch.setenv(object, environment) environments[object] = environment end
function torch.getenv(object)
   environments[object] = environments[object] or {}
   return environments[object]
end
