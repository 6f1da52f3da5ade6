-- What completion, `?name` and `who` need to know of a value. No metamethod is called.
local bridge = require 'trepl.bridge'
local inspect = {}

-- A value's own table, then those that it inherits from.
local function tablesOf(value)
   local tables, seen = {}, {}
   while value ~= nil and not seen[value] do
      seen[value] = true
      if type(value) == 'table' then tables[#tables + 1] = value end
      local class = getmetatable(value)
      if type(class) ~= 'table' then break end
      local index = rawget(class, '__index')
      value = type(index) == 'table' and index or rawget(class, '__typename') and class or nil
   end
   return tables
end

local function field(value, key)
   for _, each in ipairs(tablesOf(value)) do
      if rawget(each, key) ~= nil then return rawget(each, key) end
   end
end

local function valueAt(path)
   local value = _G
   for _, key in ipairs(path) do value = field(value, key) end
   return value
end

local function namesIn(value, onlyFunctions)
   local names = {}
   for _, each in ipairs(tablesOf(value)) do
      for key, item in next, each do
         if type(key) == 'string' and (type(item) == 'function' or not onlyFunctions) then
            names[#names + 1] = key
         end
      end
   end
   return names
end

-- The names in the value at a path of keys from the globals.
function inspect.names(path, onlyFunctions) return namesIn(valueAt(path), onlyFunctions) end

local function keyOf(value, holder)
   local found
   for key, item in next, holder do
      if rawequal(item, value) and type(key) == 'string' and (not found or key < found) then
         found = key
      end
   end
   return found
end

-- Where a function is at home, and its name there: 'torch.' and 'randn', or 'Tensor:' and 'add'.
local function homeOf(value)
   local homes = {}
   for name, class in next, bridge.classes do
      homes[(name:find('^torch%..*Tensor$') and 'Tensor' or name) .. ':'] = class
   end
   for name, each in next, package.loaded do
      if type(each) == 'table' and rawget(_G, name) == each and each ~= _G then
         homes[name .. '.'] = each
      end
   end
   local home, name = '', keyOf(value, _G)
   for prefix, holder in next, homes do
      local key = keyOf(value, holder)
      if key and prefix > home then home, name = prefix, key end
   end
   return home, name
end

local function parametersOf(f)
   local define = package.loaded['nn.define']
   local declared = define and define.parameters[f]
   if type(declared) == 'table' then return declared end
   f = declared or f
   local info, names = debug.getinfo(f, 'uS'), {}
   if info.what == 'C' or not info.nparams then return {'...'} end -- Only LuaJIT can tell.
   for index = 1, info.nparams do names[index] = debug.getlocal(f, index) end
   if names[1] == 'self' then table.remove(names, 1) end
   names[#names + 1] = info.isvararg and '...' or nil
   return names
end

local function addDefinition(facts, f)
   facts.python = bridge.wrapped[f]
   if facts.python then return facts end
   local info = debug.getinfo(f, 'S')
   facts.parameters, facts.source = parametersOf(f), info.what == 'Lua' and info.source or nil
   facts.first, facts.last = info.linedefined, info.lastlinedefined
   return facts
end

-- The fields are those of `Facts` in trepl/lua/help/.
function inspect.facts(value)
   if type(value) == 'function' then
      local home, name = homeOf(value)
      return addDefinition({kind = 'function', home = home, name = name}, value)
   end
   local class = getmetatable(value)
   local className = type(class) == 'table' and rawget(class, '__typename')
   if not className then
      local home, name = homeOf(value)
      return {kind = type(value), home = home, name = name, names = namesIn(value)}
   end
   local home, name = className:match('^(.-)([^.]*)$')
   local facts = {kind = 'object', home = home, name = name}
   if rawequal(value, class.__constructor) then facts.kind = 'class' end
   local initialise = field(class, '__init')
   return initialise and addDefinition(facts, initialise) or facts
end

function inspect.factsAt(path)
   local value = valueAt(path)
   if value == nil then return nil end
   local facts = inspect.facts(value)
   -- Several packages may have one function, as `paths` and `sys` do.
   local isInPackage = #path == 2 and rawequal(package.loaded[path[1]], valueAt{path[1]})
   if facts.kind == 'function' and isInPackage then
      facts.home, facts.name = path[1] .. '.', path[2]
   end
   return facts
end

return inspect
