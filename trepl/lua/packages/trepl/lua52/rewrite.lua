-- Source for Torch7's LuaJIT, as source for ours. Every line keeps its number.
local tokenize = require 'trepl.lua52.lexer'
local length = require 'trepl.lua52.length'
local concat, find, match, ipairs = table.concat, string.find, string.match, ipairs
local rewrite = {}

local function set(words)
   local members = {}
   for word in words:gmatch('%S+') do members[word] = true end
   return members
end

local STARTS_STATEMENT = set 'do then else repeat ; :: <parameters> <start>'
local ENDS_CALLEE = set '<name> <string> ) ] }'
local ENDS_STATEMENT = set '<name> <string> ) ] } <number> ... nil true false end break'
local IN_FUNCTION_HEAD = set '<name> . : ( , ...'
local NESTING = {['('] = 1, ['['] = 1, ['{'] = 1, [')'] = -1, [']'] = -1, ['}'] = -1}

local function joined(tokens)
   local pieces = {}
   for index, token in ipairs(tokens) do pieces[index] = token.space .. token.text end
   return concat(pieces)
end

-- Allows empty statements, `break` within a block, and a call's `(` on a later line.
function rewrite.statements(source)
   local tokens, previous, inHead = tokenize(source), '<start>', false
   for _, token in ipairs(tokens) do
      local kind = token.kind
      if kind == ';' and STARTS_STATEMENT[previous] then
         token.text = ' '
      elseif kind == 'break' and (STARTS_STATEMENT[previous] or ENDS_STATEMENT[previous]) then
         token.text = 'do break end'
      elseif kind == '(' and ENDS_CALLEE[previous] then
         token.space, token.text = '(', token.space
      end
      previous = inHead and kind == ')' and '<parameters>' or kind
      inHead = kind == 'function' or inHead and IN_FUNCTION_HEAD[kind]
   end
   return joined(tokens)
end

local function afterBrackets(tokens, index)
   local depth = 0
   repeat
      depth, index = depth + (NESTING[tokens[index].kind] or 0), index + 1
   until depth == 0
   return index
end

-- What an error calls the operand at `index`: 'name', '.field' or ''. Also the index after it.
local function operandAt(tokens, index)
   local name, last = '', nil
   if tokens[index].kind == '<name>' then
      name, index = tokens[index].text, index + 1
   elseif tokens[index].kind == '(' then
      name, last = operandAt(tokens, index + 1)
      index = afterBrackets(tokens, index)
      if last ~= index - 1 then name = '' end
   else
      return name, index
   end
   while true do
      local kind, following = tokens[index].kind, tokens[index + 1]
      if (kind == '.' or kind == ':') and following.kind == '<name>' then
         name, index = '.' .. following.text, index + 2
      elseif kind == '<string>' or NESTING[kind] == 1 then
         local key = kind == '[' and match(following.text, '^["\']([%w_]+).$')
         name = key and tokens[index + 2].kind == ']' and '.' .. key or ''
         index = afterBrackets(tokens, index)
      else
         return kind == '^' and '' or name, index
      end
   end
end

-- Makes `#` ask tables for their `__len`. The source must be one that compiles.
function rewrite.lengths(source)
   if not find(source, '#', 1, true) then return source end
   local tokens = tokenize(source)
   for index, token in ipairs(tokens) do
      if token.kind == '#' then token.text = length.spelling((operandAt(tokens, index + 1))) end
   end
   return joined(tokens)
end

return rewrite
