-- Counts of predictions: a row for each true class, and a column for each predicted one.
local raise = require('trepl.traceback').raise
local asLong = require('trepl.bridge').import('trepl.lua.api.parameters', nil, 'batchAdd').as_long
local ConfusionMatrix = torch.class('optim.ConfusionMatrix')

function ConfusionMatrix:__init(count, classes)
   if type(count) == 'table' then count, classes = #count, count end
   self.nclasses, self.classes, self.mat = count, classes or {}, torch.LongTensor(count, count)
   self.valids, self.unionvalids = torch.FloatTensor(count), torch.FloatTensor(count)
   self:zero()
end

function ConfusionMatrix:zero()
   for _, tensor in ipairs{self.mat, self.valids, self.unionvalids} do tensor:zero() end
   self.totalValid, self.averageValid = 0, 0
end

-- A class, or the class with the best score.
local function classOf(value)
   return type(value) == 'number' and value or select(2, value:max(1))[1]
end

function ConfusionMatrix:add(prediction, target)
   local cell = {classOf(target), classOf(prediction)}
   if cell[1] > 0 then self.mat[cell] = self.mat[cell] + 1 end -- A target of 0 is unknown.
end

local function classesOf(batch, count)
   local areScores = batch:dim() == 2 and batch:size(2) > 1
   local classes = areScores and select(2, batch:max(2)) or asLong(batch, count)
   return classes:contiguous():view(-1):totable()
end

function ConfusionMatrix:batchAdd(predictions, targets)
   predictions, targets = classesOf(predictions, self.nclasses), classesOf(targets, self.nclasses)
   if #predictions ~= #targets then
      raise(('batchAdd: got %d targets for %d predictions'):format(#targets, #predictions))
   end
   for index, target in ipairs(targets) do self:add(predictions[index], target) end
end

local function nanMean(rates)
   local total, count = 0, 0
   for _, rate in ipairs(rates:totable()) do
      if rate == rate then total, count = total + rate, count + 1 end
   end
   return total / count
end

function ConfusionMatrix:updateValids()
   local counts = self.mat:double()
   local right, actual, predicted = counts:diag(), counts:sum(2), counts:sum(1)
   self.valids:copy(torch.cdiv(right, actual))
   self.unionvalids:copy(torch.cdiv(right, actual + predicted - right))
   self.totalValid, self.averageValid = right:sum() / counts:sum(), nanMean(self.valids)
   self.averageUnionValid =
      nanMean(self.unionvalids:clone():maskedFill(self.valids:ne(self.valids), 0 / 0))
end

function ConfusionMatrix:__tostring__()
   self:updateValids()
   local lines = {'ConfusionMatrix:'}
   local cell = '%' .. math.max(8, 1 + math.ceil(math.log10(self.mat:max()))) .. 'd'
   for class, row in ipairs(self.mat:totable()) do
      lines[class + 1] = ('%s[%s]%s  %2.3f%% %s'):format(class == 1 and '[' or ' ',
         cell:rep(#row):format(unpack(row)), class == self.nclasses and ']' or ' ',
         100 * self.valids[class],
         self.classes[1] and '\t[class: ' .. (self.classes[class] or '') .. ']' or '')
   end
   table.insert(lines, ' + average row correct: ' .. 100 * self.averageValid .. '% ')
   table.insert(lines,
      ' + average rowUcol correct (VOC measure): ' .. 100 * self.averageUnionValid .. '% ')
   table.insert(lines, ' + global correct: ' .. 100 * self.totalValid .. '%')
   return table.concat(lines, '\n')
end
