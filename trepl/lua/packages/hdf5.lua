-- torch-hdf5. Its objects and their methods are in trepl/lua/libraries/hdf5.py.
local function import(name) return require('trepl.bridge').import('trepl.lua.libraries.hdf5', name) end
local native = import('FUNCTIONS')

hdf5 = {open = native.open}

local function defineClass(name, methods, constructor)
   local class = torch.newmetatable('hdf5.' .. name, nil, constructor)
   for key, method in pairs(import(methods)) do class[key] = method end
   return class
end

defineClass('HDF5File', 'FILE')
defineClass('HDF5Group', 'GROUP')
defineClass('DataSetOptions', 'OPTIONS', native.newOptions)
local DataSet = defineClass('HDF5DataSet', 'DATA_SET')

function DataSet:getTensorFactory() return torch.factory(self:tensorType()) end

return hdf5
