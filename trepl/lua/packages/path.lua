-- Penlight's pl.path, which `th` has as the global `path`; or its common part, without Penlight.
local isInstalled, whole = pcall(require, 'pl.path')
if isInstalled then
   path = whole
   return path
end

local system = require('trepl.bridge').import('trepl.lua.api.system')
local lfs = require 'lfs'

path = {
   sep = package.config:sub(1, 1),
   join = system.join,
   abspath = system.absolute,
   expanduser = system.expanduser,
   splitpath = system.split,
   splitext = system.splitext,
   mkdir = lfs.mkdir,
   rmdir = lfs.rmdir,
   chdir = lfs.chdir,
   currentdir = lfs.currentdir,
   dir = lfs.dir,
}

function path.exists(name) return lfs.attributes(name) ~= nil and name end
function path.isdir(name) return lfs.attributes(name, 'mode') == 'directory' end
function path.isfile(name) return lfs.attributes(name, 'mode') == 'file' end
function path.getsize(name) return lfs.attributes(name, 'size') end
function path.getmtime(name) return lfs.attributes(name, 'modification') end
function path.dirname(name) return (system.split(name)) end
function path.basename(name) return select(2, system.split(name)) end
function path.extension(name) return select(2, system.splitext(name)) end

package.loaded['pl.path'] = path
return path
