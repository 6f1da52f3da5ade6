-- Lua source as tokens. It judges nothing: what is malformed is left for the compiler to report.
local find, match, sub = string.find, string.match, string.sub

local KEYWORDS = {}
for word in ([[
   and break do else elseif end false for function if in local nil not or repeat return then true
   until while
]]):gmatch('%S+') do
   KEYWORDS[word] = true
end

local function endOfLongBracket(source, first)
   local level = match(source, '^%[(=*)%[', first)
   if not level then return nil end
   local _, last = find(source, ']' .. level .. ']', first, true)
   return last or #source
end

local function endOfQuote(source, first, quote)
   local last = first - 1
   repeat
      last = find(source, '[\\' .. quote .. ']', last + 2)
   until not last or sub(source, last, last) == quote
   return last or #source
end

local function afterLine(source, position) return match(source, '^[^\r\n]*()', position) end

local function afterSpace(source, position)
   while true do
      position = match(source, '^%s*()', position)
      if sub(source, position, position + 1) ~= '--' then return position end
      local last = endOfLongBracket(source, position + 2)
      position = last and last + 1 or afterLine(source, position)
   end
end

local function scan(source, first)
   local text = match(source, '^[%a_\128-\255][%w_\128-\255]*', first)
   if text then return KEYWORDS[text] and text or '<name>', text end
   text = match(source, '^%.?%d[%w.]*', first)
   if text then return '<number>', text end
   text = match(source, '^%.+', first) or match(source, '^::', first) or sub(source, first, first)
   local last = (text == '"' or text == "'") and endOfQuote(source, first, text)
      or text == '[' and endOfLongBracket(source, first)
   if last then return '<string>', sub(source, first, last) end
   return text == '' and '<eof>' or text, text
end

-- Each token has a `kind`, a `text`, and the `space` before it, which includes comments and a
-- shebang line. A keyword or a symbol is its own kind. The last token is '<eof>'.
return function(source)
   local tokens, position = {}, 1
   local first = match(source, '^\239\187\191()') or 1
   if sub(source, first, first) == '#' then first = afterLine(source, first) end
   repeat
      first = afterSpace(source, first)
      local kind, text = scan(source, first)
      tokens[#tokens + 1] = {kind = kind, text = text, space = sub(source, position, first - 1)}
      first = first + #text
      position = first
   until kind == '<eof>'
   return tokens
end
