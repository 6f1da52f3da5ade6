-- cunn's container for several GPUs. Here its one module takes the whole batch, on one GPU.
local Parallel, parent = torch.class('nn.DataParallelTable', 'nn.Sequential')
Parallel.__version = 3

-- A saved model holds one of these, which says how it was run.
for _, name in ipairs{'Basic', 'Threads'} do torch.class('nn.DataParallelTable.' .. name, {}) end

function Parallel:__init(dimension)
   parent.__init(self)
   self.dimension, self.gpuAssignments = dimension, {}
end

-- Either all the GPUs at once, or a replica for each in turn.
function Parallel:add(module, gpus)
   self.modules[1] = self.modules[1] or module
   for _, gpu in ipairs(type(gpus) == 'table' and gpus or {gpus}) do
      table.insert(self.gpuAssignments, gpu)
   end
   return self
end

function Parallel:threads() return self end
function Parallel:syncParameters() end

function Parallel:write(file)
   file:writeObject(self.gpuAssignments)
   parent.write(self, file)
end

function Parallel:read(file, version)
   if version >= 2 then file:readObject() end
   parent.read(self, file)
   self.modules = {self.modules[1]} -- Early versions saved every replica.
end
