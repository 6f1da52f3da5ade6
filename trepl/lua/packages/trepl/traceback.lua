-- Error reports: the message, then the frames of the user's code, and the calls that it makes to ours.
local getinfo = debug.getinfo
local ownSources = require('trepl.host').ownSources
local length = require 'trepl.lua52.length'
local traceback = {}

local FIRST_FRAMES, LAST_FRAMES = 12, 10

local function isInternal(frame)
   return ownSources[frame.source]
end

local function place(frame)
   if isInternal(frame) then return '[trepl]:' end
   if frame.currentline > 0 then return ('%s:%d:'):format(frame.short_src, frame.currentline) end
   return frame.short_src .. ':'
end

local function describe(frame)
   local name = frame.name ~= '?' and frame.name ~= '' and frame.name
   if name then return ("%s in function '%s'"):format(place(frame), name) end
   if isInternal(frame) or frame.what == 'C' or frame.what == 'tail' then return nil end
   if frame.what == 'main' then return place(frame) .. ' in main chunk' end
   return ('%s in function <%s:%d>'):format(place(frame), frame.short_src, frame.linedefined)
end

-- The message, after the nearest line outside the packages that come with trepl.
function traceback.located(message)
   for level = 2, math.huge do
      local frame = getinfo(level, 'Sl')
      if not frame then return message end
      if frame.currentline > 0 and not ownSources[frame.source] then
         return place(frame) .. ' ' .. message
      end
   end
end

function traceback.raise(message) error(traceback.located(message), 0) end

local lastMissing

-- Programs test for a name with `if nn.Name`, so a missing one must stay nil. The report explains.
function traceback.explainMissing(package, packageName)
   return setmetatable(package, {
      __index = function(_, key) lastMissing = {packageName = packageName, key = key} end,
   })
end

local function explained(message)
   local key = message:match("attempt to %a+ field '([%w_]+)' %(a nil value%)$")
   if not (lastMissing and lastMissing.key == key) then return message end
   return ("%s\n  trepl's %s has no %s"):format(message, lastMissing.packageName, key)
end

local function depth()
   local low, high = 1, 2
   while getinfo(high, '') do low, high = high, 2 * high end
   while high - low > 1 do
      local middle = math.floor((low + high) / 2)
      if getinfo(middle, '') then low = middle else high = middle end
   end
   return low - 1
end

-- For a message handler. The frames stop short of the function `outermost`.
function traceback.report(problem, outermost)
   local printable, message = pcall(tostring, problem)
   message = printable and explained(message) or '(an error that has no text)'
   local lines = {message .. '\nstack traceback:'}
   local level, last = 2, depth()
   while level <= last do
      local frame, caller = getinfo(level, 'Slnf'), getinfo(level + 1, 'S')
      if frame.func == outermost then break end
      -- Of our own frames, only the one that was called from outside is of interest.
      local hidden = (isInternal(frame) or frame.what == 'C') and (not caller or isInternal(caller))
      if not hidden then
         if caller and isInternal(caller) and frame.namewhat ~= 'method' then frame.name = nil end
         if frame.name == '__pow' and length.isTakenAt(level + 1) then frame.name = '__len' end
         lines[#lines + 1] = describe(frame)
      end
      if #lines == FIRST_FRAMES and level < last - LAST_FRAMES then
         lines[#lines + 1], level = '...', last - LAST_FRAMES
      end
      level = level + 1
   end
   return table.concat(lines, '\n\t')
end

return traceback
