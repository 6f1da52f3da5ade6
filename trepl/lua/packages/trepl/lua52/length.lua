--[[ The `#` of Lua 5.2, which calls a table's `__len`.

`#x` is compiled as `operator^x`, which binds exactly as `#` does. The code reaches the operator by
indexing a string constant. So it needs no global and no upvalue, and works after `setfenv`,
`string.dump` and `torch.save`. Saved functions hold that spelling, so it must not change.
]]
local error, rawget, setmetatable, type = error, rawget, setmetatable, type
local getinfo, getlocal, getupvalue = debug.getinfo, debug.getlocal, debug.getupvalue
local metatableOf = debug.getmetatable
local length = {}

-- `operand` is 'name', '.field' or ''. Each has its own operator, so that an error can name it.
function length.spelling(operand) return '("")["#"]["' .. operand .. '"]^' end

local function scopeOf(name, level)
   for position = 1, math.huge do
      local found = getlocal(level + 1, position)
      if found == name then return 'local' elseif not found then break end
   end
   local frame = getinfo(level + 1, 'fu')
   for position = 1, frame.nups do
      if getupvalue(frame.func, position) == name then return 'upvalue' end
   end
   return 'global'
end

local Operator = {}

function Operator:__pow(value)
   local kind = type(value)
   if kind == 'string' then return #value end
   local class = metatableOf(value)
   local handler = class and rawget(class, '__len')
   if handler then return handler(value, value) end
   if kind == 'table' then return #value end

   local what, dot, name = ('a %s value'):format(kind), self.operand:match('^(%.?)(.+)')
   if name then
      what = ("%s '%s' (%s)"):format(dot == '.' and 'field' or scopeOf(name, 2), name, what)
   end
   error('attempt to get length of ' .. what, 2)
end

local operators = setmetatable({}, {
   __index = function(operators, operand)
      operators[operand] = setmetatable({operand = operand}, Operator)
      return operators[operand]
   end,
})
setmetatable(string, {__index = {['#'] = operators}})

-- Whether the function at a level of the stack is in the middle of a `#`.
function length.isTakenAt(level)
   for position = 1, math.huge do
      local name, value = getlocal(level + 1, position)
      if not name or metatableOf(value) == Operator then return name ~= nil end
   end
end

return length
