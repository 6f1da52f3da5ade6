-- The progress bar and the helpers of Torch7's `xlua`.
local sys = require 'sys'
local dok = require 'dok'

xlua = {error = dok.error, unpack = dok.unpack, unpack_class = dok.unpack_class}

-- The package, or else false and a warning.
function xlua.require(name)
   local found, exports = pcall(require, name)
   if found then return exports end
   io.stderr:write('warning: ', tostring(exports):match('[^\n]*'), '\n')
   return false
end

local BAR_WIDTH, SECONDS_BETWEEN_DRAWS = 40, 0.1
local started, drawn, previous = 0, 0, math.huge

function xlua.formatTime(seconds)
   if seconds < 1 then return ('%dms'):format(seconds * 1000) end
   if seconds < 60 then return ('%.1fs'):format(seconds) end
   if seconds < 3600 then return ('%dm%ds'):format(seconds / 60, seconds % 60) end
   return ('%dh%dm'):format(seconds / 3600, seconds % 3600 / 60)
end

function xlua.progress(current, goal)
   local now, finished = sys.clock(), current >= goal
   if current < previous then started, drawn = now, 0 end
   previous = finished and math.huge or current
   if not finished and now - drawn < SECONDS_BETWEEN_DRAWS then return end
   drawn = now
   local share = finished and 1 or math.max(current / goal, 0)
   local filled, spent = math.floor(share * BAR_WIDTH), now - started
   local bar = ('='):rep(filled) .. ('.'):rep(BAR_WIDTH - filled)
   local time = finished and 'Tot: ' .. xlua.formatTime(spent)
      or share > 0 and 'ETA: ' .. xlua.formatTime(spent / share - spent) or ''
   io.write(('\r [%s] %d/%d %-12s'):format(bar, current, goal, time), finished and '\n' or '')
   io.flush()
end

return xlua
