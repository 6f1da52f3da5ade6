-- Values as `th` shows them.
local show = {maxDepth = 5}

local MAX_BRIEF_STRING = 40

local function summary(value)
   local name = torch.type(value):gsub('^torch%.', '')
   local sizes = torch.isTensor(value) and value:size():totable() or {value:size()}
   if (sizes[1] or 0) == 0 then return name .. ' - empty' end
   return name .. ' - size: ' .. table.concat(sizes, 'x')
end

local function hasOwnText(value)
   local class = getmetatable(value)
   if type(class) ~= 'table' or not rawget(class, '__tostring') then return false end
   -- Every torch class has a `__tostring`, which without a `__tostring__` gives only its name.
   return class.__tostring__ ~= nil or tostring(value) ~= torch.typename(value)
end

local function byKindThenValue(one, other)
   if type(one) ~= type(other) then return type(one) < type(other) end
   if type(one) == 'number' or type(one) == 'string' then return one < other end
   return false
end

local function keyText(key)
   if torch.isTensor(key) or torch.isStorage(key) then return summary(key) end
   return tostring(key)
end

-- `open` holds the tables that this one lies inside.
local function tableText(value, margin, depth, open)
   local keys = {}
   for key in pairs(value) do keys[#keys + 1] = key end
   if #keys == 0 then return '{}' end
   if depth > show.maxDepth or open[value] then return '{...}' end
   table.sort(keys, byKindThenValue)
   open[value] = true
   local lines = {'{'}
   for _, key in ipairs(keys) do
      local item, text = value[key], nil
      if type(item) == 'string' then
         text = '"' .. item .. '"'
      elseif type(item) == 'table' and not hasOwnText(item) then
         text = tableText(item, margin .. '    ', depth + 1, open)
         if text:find('\n') then text = '\n    ' .. margin .. text end
      else
         text = keyText(item):gsub('\n', '\n    ' .. margin)
      end
      lines[#lines + 1] = ('%s  %s : %s'):format(margin, keyText(key), text)
   end
   open[value] = nil
   return table.concat(lines, '\n') .. '\n' .. margin .. '}'
end

function show.isExpanded(value)
   return type(value) == 'table' and show.maxDepth > 0 and not hasOwnText(value)
end

function show.table(value) return tableText(value, '', 1, {}) end

-- One short line.
function show.brief(value)
   if torch.isTensor(value) or torch.isStorage(value) then return summary(value) end
   if type(value) == 'string' then
      local start = value:sub(1, MAX_BRIEF_STRING):gsub('\n', '\\n')
      return ('string : "%s%s"'):format(start, #value > MAX_BRIEF_STRING and '...' or '')
   end
   if torch.typename(value) then return torch.typename(value) end
   if type(value) == 'table' then return 'table - size: ' .. rawlen(value) end
   return type(value) == 'function' and 'function' or tostring(value)
end

-- Whole lines. Plain values share one, each with a tab after it.
function show.text(...)
   local pieces, endsLine = {}, false
   for position = 1, select('#', ...) do
      local value = select(position, ...)
      local isTable = show.isExpanded(value)
      endsLine = isTable or getmetatable(value) ~= nil and type(value) ~= 'string'
      pieces[position] = (isTable and show.table(value) or tostring(value))
         .. (endsLine and '\n' or '\t')
   end
   return table.concat(pieces) .. (endsLine and '' or '\n')
end

return show
