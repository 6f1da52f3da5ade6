-- What the prompt and the %%lua cell need of Lua.
local show = require 'trepl.show'
local tokensOf = require 'trepl.lua52.lexer'
local console = require('trepl.bridge').import('trepl.lua.api.console', nil, 'write')

local prompt = {}

local RESULTS_KEPT = 10

-- Also counts the semicolons that it drops.
local function expressionIn(source) return source:gsub('^%s*=', ''):gsub(';%s*$', '') end

-- `head` is statements. If `tail` is an expression, the chunk returns its values as one table.
-- Returns the chunk, or nil, a message and whether more text could complete it.
function prompt.compile(head, tail, name)
   local expression, semicolons = expressionIn(tail)
   local isExpression, expressionProblem = loadstring('return ' .. expression, name)
   local chunk, problem = loadstring(head .. tail, name)
   if isExpression then
      -- Not a tail call, which would lose the function's name from a traceback.
      local start = head .. 'return (table.pack(' .. expression
      local packing = loadstring(start .. '))', name) or loadstring(start .. '\n))', name)
      if packing then
         return function()
            local values = packing()
            return semicolons == 0 and values or {n = 0}
         end
      end
   end
   if chunk then return function() return table.pack(chunk()) end end
   local function isIncomplete(message)
      return message and message:find("'<eof>'$") and not message:find('unfinished string')
   end
   return nil, problem, isIncomplete(problem) or isIncomplete(expressionProblem) or false
end

function prompt.isBlank(source)
   return loadstring(source) ~= nil and loadstring('return 0 ' .. source) ~= nil
end

-- The space keeps the lexer from taking a leading `#x` for a shebang line.
local function tokensAtPrompt(source) return tokensOf(' ' .. source) end

function prompt.withoutFinalComments(source)
   local tokens = tokensAtPrompt(source)
   local ending = tokens[#tokens].space
   return prompt.isBlank(ending) and source:sub(1, -#ending - 1) or source
end

-- Whether `tail` carries on the last statement of `head`, as `:add(1)` does. Some lines, such as
-- `- 1`, could also stand alone; then valid Lua keeps its meaning.
function prompt.continues(head, tail)
   local first = tokensAtPrompt(tail)[1].text
   if first:find('^[%w_]') and first ~= 'and' and first ~= 'or' then return false end
   return loadstring(head .. tail) ~= nil or not loadstring('return ' .. expressionIn(tail))
end

-- `th` keeps every result. Here the oldest are dropped, or no tensor would ever be freed.
local resultCount = 0
local results = setmetatable({}, {__len = function() return resultCount end})

function prompt.remember(...)
   rawset(_G, '_RESULT', {...})
   rawset(_G, '_RESULTS', results)
   if ... == nil then return end
   rawset(_G, '_LAST', (...))
   resultCount = resultCount + 1
   results[resultCount], results[resultCount - RESULTS_KEPT] = ..., nil
end

function prompt.text(values)
   if values.n == 0 then return '' end
   prompt.remember(unpack(values, 1, values.n))
   return show.text(unpack(values, 1, values.n))
end

function prompt.tensors()
   local found = {}
   for name, value in next, _G do
      if type(name) == 'string' and name ~= '_LAST' and torch.isTensor(value) then
         found[name] = value
      end
   end
   return found
end

-- Standard output goes through Python's, which a notebook shows, and `print` becomes `th`'s.
local fileMethods = getmetatable(io.stdout).__index
local writeToFile = fileMethods.write

function fileMethods.write(file, ...)
   if file ~= io.stdout then return writeToFile(file, ...) end
   for position = 1, select('#', ...) do
      local value = select(position, ...)
      if type(value) ~= 'string' and type(value) ~= 'number' then
         local problem = "bad argument #%d to 'write' (string expected, got %s)"
         error(problem:format(position, type(value)), 2)
      end
   end
   console.write(table.concat{...})
   return file
end

function io.write(...) return io.output():write(...) end
require 'trepl'
prompt.remember()

return prompt
