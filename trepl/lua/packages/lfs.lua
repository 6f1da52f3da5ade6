-- The common part of LuaFileSystem.
local system = require('trepl.bridge').import('trepl.lua.api.system')

lfs = {mkdir = system.mkdir, rmdir = system.rmdir, chdir = system.chdir, currentdir = system.cwd}

function lfs.attributes(path, name)
   local attributes, reason = system.attributes(path)
   if not attributes then return nil, reason end
   if name then return attributes[name] end
   return attributes
end

function lfs.dir(path)
   local names, position = assert(system.listdir(path)), 0
   return function()
      position = position + 1
      return names[position]
   end
end

return lfs
