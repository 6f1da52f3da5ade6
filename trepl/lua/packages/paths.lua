-- The common part of Torch7's `paths`.
local system = require('trepl.bridge').import('trepl.lua.api.system')
local path = require 'path'

paths = {
   cwd = system.cwd,
   home = system.expanduser('~'),
   filep = path.isfile,
   dirp = path.isdir,
   mkdir = system.makedirs,
   rmdir = system.rmdir,
   tmpname = os.tmpname,
}

local function withoutLastSlash(name) return (name:gsub('(.)/+$', '%1')) end

-- Joins the parts into an absolute path.
function paths.concat(...) return system.absolute(system.join('.', ...)) end
function paths.extname(name) return name:match('%.([^./]+)$') end
function paths.dir(folder) return (system.listdir(folder)) end

function paths.dirname(name)
   local folder = path.dirname(withoutLastSlash(name))
   return folder == '' and '.' or folder
end

function paths.basename(name, suffix)
   local base = path.basename(withoutLastSlash(name))
   local ending = suffix and '.' .. suffix:gsub('^%.', '')
   return ending and base:sub(-#ending) == ending and base:sub(1, -#ending - 1) or base
end

-- `filter` is a function, or a pattern that the names must contain.
function paths.files(folder, filter)
   local nextName = path.isdir(folder) and path.dir(folder) or function() end
   return function()
      for name in nextName do
         if not filter then return name end
         if type(filter) == 'string' then
            if name:find(filter) then return name end
         elseif filter(name) then return name end
      end
   end
end

for name, isWanted in pairs{iterfiles = path.isfile, iterdirs = path.isdir} do
   paths[name] = function(folder)
      return paths.files(folder, function(entry)
         return entry ~= '.' and entry ~= '..' and isWanted(path.join(folder, entry))
      end)
   end
end

-- The file whose code is calling, or `name` in its folder.
function paths.thisfile(name, depth)
   local file = debug.getinfo(depth or 2, 'S').source:match('^@(.*)')
   if not name then return file and paths.concat(file) end
   return file and paths.concat(paths.dirname(file), name) or name
end

function paths.dofile(name, depth) return dofile(paths.thisfile(name, 1 + (depth or 2))) end
include = paths.dofile

return paths
