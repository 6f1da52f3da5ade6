-- What `th` has loaded before the first line runs.
local system = require('trepl.bridge').import('trepl.lua.api.system')

function os.exit(status)
   system.exit(status == false and 1 or tonumber(status) or 0)
end

for _, name in ipairs{'torch', 'paths', 'path', 'sys', 'xlua'} do require(name) end
if package.loaded['pl.utils'] then require 'pl' end -- Penlight is installed: `lapp` and the rest.
require('trepl.th').markGlobals()
