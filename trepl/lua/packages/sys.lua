-- The common part of Torch7's `sys`.
local system = require('trepl.bridge').import('trepl.lua.api.system')
local paths = require 'paths'

sys = {clock = system.now, sleep = system.sleep}
for _, name in ipairs{'concat', 'dirname', 'basename', 'filep', 'dirp'} do
   sys[name] = paths[name]
end

local started = sys.clock()
function sys.tic() started = sys.clock() end

function sys.toc(verbose)
   local seconds = sys.clock() - started
   if verbose then print(seconds) end
   return seconds
end

-- The output of a shell command, trimmed.
function sys.execute(command)
   local pipe = assert(io.popen('(' .. command .. ') 2>&1'))
   local output = pipe:read('*a')
   pipe:close()
   return output:match('^%s*(.-)%s*$')
end
sys.fexecute = sys.execute

-- The pieces between the matches of a pattern. As in `th`, there is no empty first or last piece.
function sys.split(text, pattern)
   local pieces, start = {}, 1
   while start <= #text do
      local first, last = text:find(pattern, start)
      if not first then first, last = #text + 1, #text + 1 end
      if last < first then first, last = first + 1, first end -- An empty match splits letters.
      if first > 1 then pieces[#pieces + 1] = text:sub(start, first - 1) end
      start = last + 1
   end
   return pieces
end
string.split = sys.split

function sys.ls(folder) return sys.execute('ls ' .. (folder or '')) end

-- The folder and the name of the file whose code is calling.
function sys.fpath()
   local file = paths.thisfile(nil, 3)
   if file then return paths.dirname(file), paths.basename(file) end
end

sys.COLORS = require 'trepl.colors'

return sys
