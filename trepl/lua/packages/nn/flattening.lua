-- Moving many tensors into one storage. Those that shared memory still do.
local raise = require('trepl.traceback').raise
local flattening = {}

local function spanOf(tensor, index)
   local first = tensor:storageOffset()
   local last = first
   for dimension = 1, tensor:dim() do
      last = last + (tensor:size(dimension) - 1) * tensor:stride(dimension)
   end
   return {index = index, first = first, last = last, count = tensor:nElement()}
end

-- For each storage, in the order of first use, the ranges of it that tensors cover.
local function spansByStorage(tensors)
   local groups, groupAt = {}, {}
   for index, tensor in ipairs(tensors) do
      if tensor:type() ~= tensors[1]:type() then
         local types = tensors[1]:type() .. ' and ' .. tensor:type()
         raise('getParameters: expected one type: got ' .. types)
      end
      if tensor:nElement() > 0 then
         local key = torch.pointer(tensor:storage())
         if not groupAt[key] then
            groupAt[key] = {}
            table.insert(groups, groupAt[key])
         end
         table.insert(groupAt[key], spanOf(tensor, index))
      end
   end
   return groups
end

-- Where each tensor would start, and the length of all. Memory that none of them uses is left out.
function flattening.plan(tensors)
   local offsets, length = {}, 0
   for _, spans in ipairs(spansByStorage(tensors)) do
      table.sort(spans, function(one, other) return one.first < other.first end)
      local reached, shift, count, start = 0, nil, 0, length
      for _, span in ipairs(spans) do
         if span.first > reached then shift = length + 1 - span.first end
         offsets[span.index] = span.first + shift
         reached, count = math.max(reached, span.last), count + span.count
         length = reached + shift
      end
      if count < length - start then
         raise('getParameters: a parameter has gaps between its elements')
      end
   end
   return offsets, length
end

function flattening.flatten(tensors)
   if not tensors or #tensors == 0 then return torch.Tensor() end
   local offsets, length = flattening.plan(tensors)
   local flat = tensors[1].new(length):zero()
   for index, offset in pairs(offsets) do
      local tensor = tensors[index]
      tensor:set(flat.new(flat:storage(), offset, tensor:size(), tensor:stride()):copy(tensor))
   end
   return flat
end

return flattening
